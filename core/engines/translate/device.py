"""Translators that run on this computer.

A sentence that is cut into several lines is translated whole, and every sentence on its own, so none is dropped. A
result that is blank, loops or is cut short is tried again in parts, and so is one that only repeats the source. If any
part still fails, the line has no translation. Terms always come out as given, and capitals are read in sentence case.
"""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import regex

from core.engines.models.catalog import translators_for, wrong_translator
from core.engines.models.folder import ModelFolder, known_model
from core.engines.models.loaded import LoadedModels
from core.engines.translate.capitals import Truecaser
from core.engines.translate.echoes import echoes, has_same_words
from core.engines.translate.firefox import Firefox
from core.engines.translate.garbling import is_cut_short, is_garbled
from core.engines.translate.interface import SourceLine, TranslateRequest, Translation
from core.engines.translate.lengths import filled_out, length_of, shortened
from core.engines.translate.networks import T5, Argos, Candidate, TranslationNetwork
from core.engines.translate.passages import in_whole_sentences
from core.engines.translate.sentences import halves, is_description, join_parts, split_sentences
from core.engines.translate.terms import Terms, unmasked
from core.model.lyrics import with_notes_of
from core.model.pace import RUSHED, chars_per_second, spoken_ms
from core.model.web_addresses import WEB_ADDRESS
from core.scripts import uses_no_spaces

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_LINES_AT_ONCE = 64
_THIN = 0.9
"""A translation that takes less than this share of its source's speaking time may have left something out."""
_MAKESHIFT = -100.0
"""A translation that was pieced together has this score, which is below that of any whole one."""
_FAILED = Candidate("", 2 * _MAKESHIFT)

_FAMILIES: dict[str, Callable[[Path], TranslationNetwork]] = {"firefox": Firefox, "argos": Argos}
_networks = LoadedModels[TranslationNetwork]("translator", most=2)


def load(model_id: str, models: ModelFolder) -> None:
    _legs(model_id, models)


def translate(request: TranslateRequest, models: ModelFolder) -> Iterator[list[Translation]]:
    _check_pair(request)
    legs, source, target = _legs(request.translator, models), request.source_language, request.target_language
    source_casing = Truecaser(source, legs[0].vocabulary(source), [line.text for line in request.lines])
    target_casing = Truecaser(target, legs[-1].vocabulary(target))
    addresses = (address[0] for line in request.lines for address in WEB_ADDRESS.finditer(line.text))
    terms = Terms(request.glossary, (*addresses, *_foreign_words(request, legs[0]), *request.terms))
    route = _Route(legs, source, target, terms, source_casing, target_casing)
    yield from in_whole_sentences(request, partial(_in_batches, route))


def _foreign_words(request: TranslateRequest, network: TranslationNetwork) -> set[str]:
    """Words in a script that the network can't read. It would drop them, so they are kept as terms are."""
    vocabulary = network.vocabulary(request.source_language)
    if not vocabulary or uses_no_spaces(request.source_language):
        return set()
    foreign: set[str] = set()
    for words in (set(_LETTERS.findall(line.text)) for line in request.lines if not line.text.isascii()):
        # A line with nothing else in it is in another language, and must fail.
        if (unread := {word for word in words if not vocabulary.readable(word)}) != words:
            foreign |= unread
    return foreign


def _in_batches(route: "_Route", request: TranslateRequest) -> Generator[list[Translation], None, None]:
    wanted = (line for line in request.lines if line.wanted)
    while lines := list(islice(wanted, _LINES_AT_ONCE)):
        yield _translate_lines(lines, route)


def network_of(model_id: str) -> Callable[[Path], TranslationNetwork]:
    return _FAMILIES.get(model_id.partition("-")[0], T5)


def _check_pair(request: TranslateRequest) -> None:
    source, target = request.source_language, request.target_language
    if known_model(request.translator).id not in (model.id for model in translators_for(source, target)):
        raise wrong_translator(request.translator, source, target)


def _legs(model_id: str, models: ModelFolder) -> list[TranslationNetwork]:
    return [_networks.get(model_id, folder, network_of(model_id)) for folder in models.paths(model_id)]


@dataclass(frozen=True, slots=True)
class _Route:
    """One network, or two that meet in English."""

    legs: list[TranslationNetwork]
    source: str
    target: str
    terms: Terms
    source_casing: Truecaser
    target_casing: Truecaser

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

    def reworded(self, sentences: Sequence[str]) -> dict[str, list[Candidate]]:
        """Another try for those that came back as they went in, which a title or a phrase with no full stop often does.

        Whatever may be a name is left alone.
        """
        results = {}
        for text in sentences:
            lowered = self.source_casing.without_title_case(text)
            if lowered == text and (not self.source_casing.is_plain(text) or self.source_casing.is_lone_name(text)):
                continue
            stopped = lowered + "." * text[-1].isalnum()
            for variant in dict.fromkeys(one for one in (lowered, stopped, stopped.lower()) if one != text):
                best = self.candidates([variant])[0][0]
                if best.text and not has_same_words(best.text, text):
                    wording = best.text.removesuffix(".") if text[-1].isalnum() else best.text
                    results[text] = [replace(best, text=_tidied(wording, text))]
                    break
        return results

    def described(self, descriptions: Sequence[str]) -> dict[str, list[Candidate]]:
        """Each keeps its brackets, without which it would be spoken. One that can't be translated stays as it is."""
        inner = [text[1:-1].strip() for text in descriptions]
        return {
            text: [replace(best, text=text[0] + best.text + text[-1]) if best.text else _makeshift(text)]
            for text, (best, *_) in zip(descriptions, self.candidates(inner), strict=True)
        }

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
        last = self.legs[-1]
        return _checked(last, sentences, source, self.target, last.widest_beam if wide else last.beam)


def _checked(
    network: TranslationNetwork, sentences: Sequence[str], source: str, target: str, beam: int, cuts: int = 2
) -> list[list[Candidate]]:
    """At least one candidate for each sentence. Text without a letter, such as "..." or "3, 2, 1", stays as it is."""
    worded = list(dict.fromkeys(text for text in sentences if any(map(str.isalpha, text))))
    results: dict[str, list[Candidate]] = {}
    answers = network.translate(worded, source, target, beam) if worded else ()
    for text, found in zip(worded, answers, strict=True):
        found = [replace(one, text=_tidied(one.text, text)) for one in found]
        found = [one for one in found if not is_garbled(one.text, target, text, source)]
        results[text] = [one for one in found if not is_cut_short(one.text, target, text, source)]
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


def _tidied(translation: str, text: str) -> str:
    translation = " ".join(translation.split())
    return translation[:1].upper() + translation[1:] if text[0].isupper() else translation


def _translate_lines(lines: list[SourceLine], route: _Route) -> list[Translation]:
    texts = [route.source_casing.sentence_case(line.text) for line in lines]
    sentences = [split_sentences(text, route.source, route.terms.pattern) for text in texts]
    pieces = dict.fromkeys(text for line in sentences for text in line)
    all_sentences = [text for text in pieces if not is_description(text)]
    candidates = dict(zip(all_sentences, route.candidates(all_sentences), strict=True))
    candidates |= route.reworded([text for text, found in candidates.items() if has_same_words(found[0].text, text)])
    candidates |= route.described([text for text in pieces if is_description(text)])

    def chosen(at: int) -> list[Candidate]:
        found, line = [candidates[text] for text in sentences[at]], lines[at]
        if _is_thin([one[0] for one in found], line, route):
            return filled_out(found, line.least_chars, route.target)
        return shortened(found, line.budget_chars, route.target)

    def wording(at: int) -> str:
        if any(candidates[text][0] == _FAILED for text in sentences[at]):
            return ""
        return join_parts([one.text for one in chosen(at)], route.target)

    def misfits(at: int) -> bool:
        budget_chars = lines[at].budget_chars
        is_rushed = budget_chars and length_of(chosen(at), route.target) > RUSHED * budget_chars
        return bool(wording(at) and (is_rushed or _is_thin(chosen(at), lines[at], route)))

    if route.legs[-1].beam < route.legs[-1].widest_beam:
        again = [text for at in filter(misfits, range(len(lines))) for text in sentences[at]]
        again = [text for text in again if not is_description(text)]
        for text, found in zip(again, route.candidates(again, wide=True), strict=True):
            candidates[text] = sorted({*candidates[text], *found}, key=lambda one: (-one.score, one.text))
    cased = (
        wording(at) if texts[at] == line.text else _with_capitals(wording(at), line.text, route)
        for at, line in enumerate(lines)
    )
    return [Translation(line.id, with_notes_of(line.text, text)) for line, text in zip(lines, cased, strict=True)]


def _is_thin(chosen: list[Candidate], line: SourceLine, route: _Route) -> bool:
    """Whether the wording would end before its speaker, and is short enough to have left something out."""
    length = length_of(chosen, route.target)
    share = length / chars_per_second(route.target) * 1000 / max(1, spoken_ms(line.text, route.source))
    return length < line.least_chars and share < _THIN


def _with_capitals(translation: str, text: str, route: _Route) -> str:
    """A line of acronyms keeps its capitals, and the names in any other line that was recased get theirs back."""
    if text.isupper() and translation.upper() == text:
        return text
    named = route.target_casing.with_names(translation, route.terms.pattern.sub("", text))
    return route.terms.respelled(text, named) or named
