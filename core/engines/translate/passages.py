"""Sentences that are cut into several lines. Each is translated whole, and shared out at phrase boundaries.

Only the lines that were asked for get their share, and no share is empty: if the translation has too few words, or
fails, the lines are translated apart. Captions without punctuation are joined only where a cut tears a phrase.
"""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import accumulate, pairwise

from core.engines.translate.echoes import WORD
from core.engines.translate.interface import SourceLine, TranslateRequest, Translation
from core.engines.translate.sentences import join_parts
from core.languages import base_language
from core.model.continuation_marks import run_on
from core.model.function_words import function_words
from core.model.glossary import PhrasePattern, phrase_pattern
from core.model.pace import spoken_chars, spoken_ms
from core.model.phrases import AFTER_CLAUSE, AFTER_SENTENCE, INSIDE_A_PHRASE, SENTENCE_END, break_cost, share_out
from core.scripts import is_unspaced

_MOST_LINES = 6
_LONGEST_MS = 20_000
_MOST_LINES_WITHOUT_A_STOP = 12
"""Text that runs on for more lines than this is taken to have no punctuation."""
_TRAILING_DOTS = re.compile(r"\s*(?:\.{3}|…)$")
_LEADING_DOTS = re.compile(r"^(?:\.{3}|…)\s*")
_NEW_TURN = re.compile(r"[-–—>]")
_HELD_SPACE, _JOINER = "\ue000", "\u2060"

Translator = Callable[[TranslateRequest], Generator[list[Translation], None, None]]


def in_whole_sentences(request: TranslateRequest, translate: Translator) -> Iterator[list[Translation]]:
    """For a translator that sees one line at a time."""
    source = request.source_language
    found = {passage[0].id: passage for passage in passages(request.lines, source)}
    terms = phrase_pattern((*request.terms, *(entry.target for entry in request.glossary)))
    apart: set[int] = set()
    with closing(translate(replace(request, lines=tuple(joined(one, source) for one in found.values())))) as batches:
        for batch in batches:
            shared = []
            for whole in batch:
                lines = found[whole.id]
                parts = _shares(whole.text, lines, request, terms) if len(lines) > 1 else [whole.text]
                if len(lines) == 1 or all(any(map(str.isalnum, part)) for part in parts):
                    shared += [Translation(one.id, part) for one, part in zip(lines, parts, strict=True) if one.wanted]
                else:
                    apart |= {line.id for line in lines if line.wanted}
            if shared:
                yield shared
    if apart:
        yield from translate(
            replace(request, lines=tuple(replace(one, wanted=one.id in apart) for one in request.lines))
        )


def passages(lines: Sequence[SourceLine], language: str) -> Iterator[list[SourceLine]]:
    """The lines in order, in groups that are each translated as one text."""
    for run in _groups(lines, lambda line, following: _runs_on(line, following, language)):
        if len(run) == 1 or _is_one_sentence(run):
            yield from _bounded(run, language)
        else:
            for phrase in _groups(run, lambda line, following: _cost(line, following, language) >= INSIDE_A_PHRASE):
                yield from _bounded(phrase, language)


def _groups(lines: Sequence[SourceLine], joins: Callable[[SourceLine, SourceLine], bool]) -> list[list[SourceLine]]:
    groups = [[line] for line in lines[:1]]
    for line, following in pairwise(lines):
        if not joins(line, following):
            groups.append([])
        groups[-1].append(following)
    return groups


def _runs_on(line: SourceLine, following: SourceLine, language: str) -> bool:
    if not following.follows_on or _NEW_TURN.match(following.text) or not (first := WORD.search(following.text)):
        return False
    word = first[0]
    if _TRAILING_DOTS.search(line.text):
        return word.islower() or bool(_LEADING_DOTS.match(following.text))
    if (cost := _cost(line, following, language)) == AFTER_SENTENCE:
        return False
    if SENTENCE_END.search(line.text):  # The stop may be that of an abbreviation or an ordinal, or may not.
        return word.islower() or (cost >= INSIDE_A_PHRASE and len(line.text.split()[-1]) > 2 and word.istitle())
    if not word[0].isupper() or following.text.isupper() or cost == AFTER_CLAUSE or cost >= INSIDE_A_PHRASE:
        return True
    # A capital after a line with no stop most often begins a new sentence, as after a heading.
    if base_language(language) == "de":
        return line.text.split()[-1].islower() and word.lower() not in function_words(language).never_last
    return word == "I" and base_language(language) == "en"


def _cost(line: SourceLine, following: SourceLine, language: str) -> float:
    return break_cost(line.text.split()[-1], following.text.split()[0], language)


def _is_one_sentence(run: list[SourceLine]) -> bool:
    """It ends with a stop, or else only its first line begins with a capital."""
    first, *rest = (next(filter(str.isalpha, line.text), "") for line in run)
    is_marked = SENTENCE_END.search(run[-1].text) or (first.isupper() and all(map(str.islower, rest)))
    return bool(is_marked) and len(run) <= _MOST_LINES_WITHOUT_A_STOP


def _bounded(run: list[SourceLine], language: str) -> Iterator[list[SourceLine]]:
    """A run that is too long for a network is divided where its phrases suffer least."""
    start = 0
    while start < len(run):
        lengths_ms = accumulate(spoken_ms(line.text, language) for line in run[start : start + _MOST_LINES])
        end = start + max(1, sum(length_ms <= _LONGEST_MS for length_ms in lengths_ms))
        if end < len(run):
            end = min(range(end, start, -1), key=lambda at: _cost(run[at - 1], run[at], language))
        yield run[start:end]
        start = end


def joined(lines: list[SourceLine], language: str) -> SourceLine:
    """The one text that a translator is given for a passage, under its first line's id."""
    if len(lines) == 1:
        return lines[0]
    first, *inner, last = (line.text for line in lines)
    texts = [_TRAILING_DOTS.sub("", text) for text in (first, *inner)] + [last]
    text = run_on(join_parts([texts[0], *(_LEADING_DOTS.sub("", text) for text in texts[1:])], language))
    budgets = [line.budget_chars for line in lines]
    budget_chars = None if None in budgets else sum(filter(None, budgets))
    least_chars, wanted = sum(line.least_chars for line in lines), any(line.wanted for line in lines)
    return replace(lines[0], text=text, budget_chars=budget_chars, least_chars=least_chars, wanted=wanted)


def _shares(text: str, lines: list[SourceLine], request: TranslateRequest, terms: PhrasePattern) -> list[str]:
    """Each line gets about as large a part as it had of the source. No term is divided."""

    def held_together(term: re.Match[str]) -> str:
        return (_JOINER if is_unspaced(term[0][0]) else "").join(term[0].replace(" ", _HELD_SPACE))

    *ends, length = accumulate(max(1, spoken_chars(line.text, request.source_language)) for line in lines)
    parts = share_out(terms.sub(held_together, text), [end / length for end in ends], request.target_language)
    return [part.replace(_HELD_SPACE, " ").replace(_JOINER, "") for part in parts]
