"""Translators that run on this computer.

Every sentence of a line is translated on its own, so none is dropped. A result that is blank, loops or is cut short
is tried again in parts, and so is one that only repeats the source. If any part still fails, the line has no
translation. Terms always come out as given, and a sentence in capitals is read in lower case.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from core.engines.models.catalog import translators_for, wrong_translator
from core.engines.models.folder import ModelFolder, known_model
from core.engines.models.loaded import LoadedModels
from core.engines.translate.echoes import WORD, echoes, plain_words
from core.engines.translate.interface import SourceLine, TranslateRequest, Translation
from core.engines.translate.networks import T5, Argos, Candidate, TranslationNetwork
from core.engines.translate.sentences import halves, join_parts, split_sentences
from core.engines.translate.terms import Terms, unmasked
from core.model.pace import RUSHED, spoken_chars, spoken_ms

_LINES_AT_ONCE = 64
_WIDE_BEAM = 4
# How far below the best's mean log-probability a shorter candidate may lie.
_NEAR_BEST = 0.05
# Less than this share of a sentence isn't heard, and more is usually a part of its meaning.
_LEAST_SAVING, _MOST_SAVING = 0.03, 0.15
# A translation's spoken length against its source's, beyond which words were lost or made up.
_SHORTEST, _LONGEST, _LEEWAY_MS = 0.6, 2.0, 700
_MAKESHIFT = -100.0  # the score of what was pieced together, below that of any whole translation
_FAILED = Candidate("", 2 * _MAKESHIFT)
_NUMBER = re.compile(r"\d+")
_LOOP = re.compile(r"(\S.{0,30}?)\1{3}")

_networks = LoadedModels[TranslationNetwork]("translator", most=2)


def load(model_id: str, models: ModelFolder) -> None:
    _legs(model_id, models)


def translate(request: TranslateRequest, models: ModelFolder) -> Iterator[list[Translation]]:
    _check_pair(request)
    terms = Terms(request.glossary, request.terms)
    route = _Route(_legs(request.translator, models), request.source_language, request.target_language, terms)
    wanted = (line for line in request.lines if line.wanted)
    while lines := list(islice(wanted, _LINES_AT_ONCE)):
        yield _translate_lines(lines, route)


def _check_pair(request: TranslateRequest) -> None:
    source, target = request.source_language, request.target_language
    if known_model(request.translator).id not in (model.id for model in translators_for(source, target)):
        raise wrong_translator(request.translator, source, target)


def _legs(model_id: str, models: ModelFolder) -> list[TranslationNetwork]:
    network = Argos if model_id.startswith("argos-") else T5
    return [_networks.get(model_id, folder, network) for folder in models.paths(model_id)]


@dataclass(frozen=True, slots=True)
class _Route:
    """One network, or two that meet in English."""

    legs: list[TranslationNetwork]
    source: str
    target: str
    terms: Terms

    def candidates(self, sentences: Sequence[str], wide: bool = False) -> list[list[Candidate]]:
        """At least one for each sentence, the best first, all with their terms."""
        results = [
            [replace(one, text=text) for one in found if (text := self.terms.respelled(sentence, one.text))]
            for sentence, found in zip(sentences, self._plain(sentences, wide), strict=True)
        ]
        masks = {at: self.terms.masked(sentences[at]) for at, found in enumerate(results) if not found}
        for (at, (_, targets)), found in zip(
            masks.items(), self._plain([text for text, _ in masks.values()], wide=True), strict=True
        ):
            results[at] = [replace(one, text=text) for one in found if (text := unmasked(one.text, targets))]
            results[at] = results[at] or [_makeshift(self._around_terms(sentences[at]))]
        return results

    def _around_terms(self, sentence: str) -> str:
        between = [part.strip() for part in self.terms.pattern.split(sentence)]
        translated = [found[0].text for found in self._plain(between)]
        if any(part and not text for part, text in zip(between, translated, strict=True)):
            return ""
        terms = [self.terms.target(phrase) for phrase in self.terms.pattern.findall(sentence)]
        parts = [part for pair in zip(translated, [*terms, ""], strict=True) for part in pair]
        return re.sub(r" ([.,])", r"\1", join_parts(parts, self.target))

    def _plain(self, sentences: Sequence[str], wide: bool = False) -> list[list[Candidate]]:
        source = self.source
        for network in self.legs[:-1]:
            sentences = [found[0].text for found in _checked(network, sentences, source, "en", network.beam)]
            source = "en"
        return _checked(self.legs[-1], sentences, source, self.target, _WIDE_BEAM if wide else self.legs[-1].beam)


def _checked(
    network: TranslationNetwork, sentences: Sequence[str], source: str, target: str, beam: int, cuts: int = 2
) -> list[list[Candidate]]:
    """At least one candidate for each sentence. Text without a letter, such as "..." or "3, 2, 1", stays as it is."""
    worded = list(dict.fromkeys(text for text in sentences if any(map(str.isalpha, text))))
    results: dict[str, list[Candidate]] = {}
    answers = network.translate(list(map(_unshouted, worded)), source, target, beam) if worded else ()
    for text, found in zip(worded, answers, strict=True):
        found = [replace(one, text=_tidied(one.text, text)) for one in found]
        found = [one for one in found if not _is_garbled(one.text, target, text, source)]
        least_ms = _SHORTEST * spoken_ms(text, source) - _LEEWAY_MS
        results[text] = [one for one in found if spoken_ms(one.text, target) >= least_ms]
        if not results[text] and cuts and len(parts := halves(text, source)) > 1:
            pieces = [part[0].text for part in _checked(network, parts, source, target, beam, cuts - 1)]
            joined = join_parts(pieces, target)
            # If the parts say no more than the whole did, the whole was merely terse.
            if (
                all(pieces)
                and not echoes(joined, text, any_case=True)
                and (not found or len(joined) > 1.25 * len(found[0].text))
            ):
                found = [Candidate(joined, _MAKESHIFT)]
        elif not found and text != text.lower():
            # A lone word may pass for an abbreviation: T5 continues "No." with a number, and translates "no.".
            [found] = _checked(network, [text.lower()], source, target, beam, cuts=0)
            found = [replace(one, text=_tidied(one.text, text)) for one in found]
        results[text] = results[text] or found or [_FAILED]
    return [results.get(text) or [_makeshift(text)] for text in sentences]


def _makeshift(text: str) -> Candidate:
    return Candidate(text, _MAKESHIFT) if text else _FAILED


def _unshouted(text: str) -> str:
    """The networks have seen few sentences in capitals, and copy or garble them. A lone word may be an acronym."""
    if not text.isupper() or len(plain_words(text)) < 2:
        return text
    return WORD.sub(lambda first: first[0].capitalize(), text.lower(), count=1)


def _tidied(translation: str, text: str) -> str:
    translation = " ".join(translation.split())
    if text.isupper() and translation.upper() == text:
        return text
    return translation[:1].upper() + translation[1:] if text[0].isupper() else translation


def _is_garbled(translation: str, target: str, text: str, source: str) -> bool:
    return (
        not any(map(str.isalnum, translation))
        or spoken_ms(translation, target) > _LONGEST * spoken_ms(text, source) + 2 * _LEEWAY_MS
        or (_loops(translation) and not _loops(text))
        or echoes(translation, text, any_case=True)
    )


def _loops(text: str) -> bool:
    return any(any(map(str.isalpha, match[1])) for match in _LOOP.finditer(text))


def _translate_lines(lines: list[SourceLine], route: _Route) -> list[Translation]:
    sentences = [split_sentences(line.text, route.source, route.terms.pattern) for line in lines]
    all_sentences = list(dict.fromkeys(text for line in sentences for text in line))
    candidates = dict(zip(all_sentences, route.candidates(all_sentences), strict=True))

    def wording(at: int) -> str:
        return _fitted([candidates[text] for text in sentences[at]], lines[at].budget_chars, route.target)

    rushed = [
        text
        for at, line in enumerate(lines)
        if line.budget_chars and spoken_chars(wording(at), route.target) > RUSHED * line.budget_chars
        for text in sentences[at]
    ]
    if route.legs[-1].beam < _WIDE_BEAM:
        for text, found in zip(rushed, route.candidates(rushed, wide=True), strict=True):
            candidates[text] = sorted({*candidates[text], *found}, key=lambda one: (-one.score, one.text))
    return [Translation(line.id, wording(at)) for at, line in enumerate(lines)]


def _fitted(sentences: list[list[Candidate]], budget_chars: int | None, language: str) -> str:
    """The best wording, with near-best sentences swapped in, cheapest first, only until it fits the budget."""
    chosen = [found[0] for found in sentences]
    if _FAILED in chosen:
        return ""

    def length(candidate: Candidate) -> float:
        return spoken_chars(candidate.text, language)

    while budget_chars is not None and sum(map(length, chosen)) + len(chosen) - 1 > budget_chars:
        swaps = [
            ((chosen[at].score - one.score) / saved, at, one)
            for at, found in enumerate(sentences)
            for one in found
            if _may_replace(one, found[0], language) and (saved := length(chosen[at]) - length(one)) > 0
        ]
        if not swaps:
            break
        _, at, one = min(swaps, key=lambda swap: swap[0])
        chosen[at] = one
    return join_parts([one.text for one in chosen], language)


def _may_replace(candidate: Candidate, best: Candidate, language: str) -> bool:
    saving = 1 - spoken_chars(candidate.text, language) / max(spoken_chars(best.text, language), 1)
    same_numbers = sorted(_NUMBER.findall(candidate.text)) == sorted(_NUMBER.findall(best.text))
    return same_numbers and _LEAST_SAVING <= saving <= _MOST_SAVING and candidate.score >= best.score - _NEAR_BEST
