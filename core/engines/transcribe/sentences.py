"""Timed words to lines: whole sentences, or clauses where a sentence is too long to dub. Light to import."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from core.engines.transcribe.interface import HeardLine
from core.languages import base_language
from core.model.phrases import ABBREVIATION, CLAUSE_END, INSIDE_A_PHRASE, SENTENCE_END, phrase_breaks
from core.model.segment import Pause
from core.model.spans import Span
from core.scripts import uses_no_spaces

LONGEST_LINE_MS = 12_000
_BREAKING_PAUSE_MS = 1500
_SHORTEST_LINE_MS = 700
_JOINING_PAUSE_MS = 250
_SHORTEST_PAUSE_MS = 250
_EDGE_REACH_MS = 300
"""A line's edge moves outwards by up to this much to meet a silence."""

_HAN_OR_KANA = "[\u3041-\u30ff\u3400-\u9fff]"
_NARROW_MARK = re.compile(rf"(?:(?<={_HAN_OR_KANA})|(?=. *{_HAN_OR_KANA}))([,;:?!]) *")
_ORDINAL = re.compile(r"\d{1,2}\.")
_DOTTED_ORDINALS = {"cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nn", "no", "pl", "sk", "sl", "sr", "tr"}


@dataclass(frozen=True, slots=True)
class Word:
    start_ms: int
    end_ms: int
    text: str
    """It includes the punctuation and any space before the word, so a line is its words' texts joined as they are."""
    language: str
    speaker: int = 0
    doubtful: bool = False


def cut_lines(words: Sequence[Word], silences: Sequence[Span] = (), from_ms: int = 0) -> list[HeardLine]:
    """`words` and the sound's `silences` are in time order. The lines never overlap, even if the words do."""
    lines: list[HeardLine] = []
    groups = group_words(words)
    for number, group in enumerate(groups, 1):
        first, floor_ms = group[0], lines[-1].end_ms if lines else from_ms
        text = _with_wide_marks("".join(word.text for word in group).strip(), first.language)
        places = _places(group, text)
        ceiling_ms = groups[number][0].start_ms if number < len(groups) else math.inf
        start_ms, end_ms, gaps = _on_speech(group, silences, floor_ms, ceiling_ms)
        pauses = tuple(
            Pause(start, end, places[before - 1][1] / len(text))
            for before, (start, end) in gaps.items()
            if end - start >= _SHORTEST_PAUSE_MS
        )
        doubts = tuple(_bare(text, *place) for word, place in zip(group, places, strict=True) if word.doubtful)
        lines.append(HeardLine(start_ms, end_ms, text, first.language, first.speaker, bool(doubts), pauses, doubts))
    return lines


def group_words(words: Sequence[Word]) -> list[list[Word]]:
    """The words of each line. Words that come later can change only the last group."""
    sentences = [[word] for word in words[:1]]
    for word, following in pairwise(words):
        if _must_part(word, following) or ends_sentence(word, following):
            sentences.append([])
        sentences[-1].append(following)
    groups: list[list[Word]] = []
    for clause in (clause for sentence in sentences for clause in _clauses(sentence)):
        if groups and _belong_together(groups[-1], clause):
            groups[-1] += clause
        else:
            groups.append(clause)
    return groups


def ends_sentence(word: Word, following: Word) -> bool:
    if not SENTENCE_END.search(word.text):
        return False
    paused = following.start_ms - word.end_ms >= 2 * _JOINING_PAUSE_MS
    text = word.text.strip()
    if ABBREVIATION.fullmatch(text) or (word.language[:2] in _DOTTED_ORDINALS and _ORDINAL.fullmatch(text)):
        return paused
    return paused or not following.text.lstrip()[:1].islower()


def ends_clause(word: Word) -> bool:
    return bool(CLAUSE_END.search(word.text))


def break_after(text: str) -> float:
    """1 after a sentence's punctuation, 0.5 after a clause's, and otherwise 0."""
    if SENTENCE_END.search(text) and not ABBREVIATION.fullmatch(text.strip()):
        return 1
    return 0.5 if CLAUSE_END.search(text) else 0


def _with_wide_marks(text: str, language: str) -> str:
    """Whisper puts Latin commas and question marks into Chinese and Japanese."""
    if not uses_no_spaces(language):
        return text
    wide = dict(zip(",;:?!", "、；：？！" if base_language(language) == "ja" else "，；：？！", strict=True))
    return _NARROW_MARK.sub(lambda mark: wide[mark[1]], text)


def _places(words: Sequence[Word], text: str) -> list[Span]:
    """Each word's start and end in the line's text, which may have lost some of the words' spaces."""
    printed = [at for at, character in enumerate(text) if not character.isspace()]
    counts = accumulate((len("".join(word.text.split())) for word in words), initial=0)
    return [(printed[first], printed[stop - 1] + 1) for first, stop in pairwise(counts)]


def _bare(text: str, start: int, end: int) -> Span:
    """The span without the punctuation around its word."""
    inner = [at for at in range(start, end) if unicodedata.category(text[at])[0] not in "PZ"]
    return (inner[0], inner[-1] + 1) if inner else (start, end)


def _on_speech(
    words: Sequence[Word], silences: Sequence[Span], floor_ms: int, ceiling_ms: float
) -> tuple[int, int, dict[int, Span]]:
    """A line's start and end, and the silences inside it by the number of words before each.

    A recogniser's word times are loose, so they only choose among the silences, whose edges are known well.
    """
    start_ms, end_ms = max(words[0].start_ms, floor_ms), words[-1].end_ms
    middles = [(word.start_ms + word.end_ms) / 2 for word in words]
    first = bisect_left(silences, max(start_ms - _EDGE_REACH_MS, floor_ms), key=lambda silence: silence[1])
    stop = bisect_left(silences, min(end_ms + _EDGE_REACH_MS, ceiling_ms) + 1, key=lambda silence: silence[0])
    gaps: dict[int, Span] = {}
    for start, end in silences[first:stop]:
        before = sum(middle < (start + end) / 2 for middle in middles)
        # A breath or an "um" between two silences is no word, so they make one pause.
        gaps[before] = gaps.get(before, (start, end))[0], end
    if (opening := gaps.pop(0, None)) and opening[1] < end_ms:
        start_ms = opening[1]
    if (closing := gaps.pop(len(words), None)) and closing[0] > start_ms:
        end_ms = closing[0]
    inner = {before: gap for before, gap in gaps.items() if start_ms < gap[0] and gap[1] < end_ms}
    return start_ms, max(end_ms, start_ms + 1), inner


def _must_part(word: Word, following: Word) -> bool:
    changed = (word.speaker, word.language) != (following.speaker, following.language)
    return changed or following.start_ms - word.end_ms >= _BREAKING_PAUSE_MS


def _length_ms(words: Sequence[Word]) -> int:
    return words[-1].end_ms - words[0].start_ms


def _clauses(sentence: list[Word]) -> Iterator[list[Word]]:
    """Takes clauses off the front, so that hours of speech without punctuation cost no more than linear time."""
    if _length_ms(sentence) <= LONGEST_LINE_MS:
        yield sentence
        return
    text = "".join(word.text for word in sentence)
    costs = dict(phrase_breaks(text, sentence[0].language))
    ends = [end for _, end in _places(sentence, text)]
    first = 0
    while (left_ms := sentence[-1].end_ms - sentence[first].start_ms) > LONGEST_LINE_MS and first < len(sentence) - 1:
        ideal_ms = min(left_ms / 2, LONGEST_LINE_MS * 0.7)
        merits = {first + 1: float("-inf")}
        for cut in range(first + 1, len(sentence)):
            word = sentence[cut - 1]
            if (length_ms := word.end_ms - sentence[first].start_ms) > LONGEST_LINE_MS:
                break
            pause = min(max(sentence[cut].start_ms - word.end_ms, 0) / 500, 1.5)
            cost = costs.get(ends[cut - 1], 2 * INSIDE_A_PHRASE)
            merits[cut] = pause - cost - 2 * ((length_ms - ideal_ms) / ideal_ms) ** 2
        cut = max(merits, key=merits.__getitem__)
        yield sentence[first:cut]
        first = cut
    yield sentence[first:]


def _belong_together(left: list[Word], right: list[Word]) -> bool:
    """An "Oh." that runs into its neighbour has no room for a dub of its own."""
    return (
        min(_length_ms(left), _length_ms(right)) < _SHORTEST_LINE_MS
        and right[0].start_ms - left[-1].end_ms < _JOINING_PAUSE_MS
        and right[-1].end_ms - left[0].start_ms <= LONGEST_LINE_MS
        and not _must_part(left[-1], right[0])
    )
