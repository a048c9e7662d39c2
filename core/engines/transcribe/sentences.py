"""Timed words to lines: whole sentences, or clauses where a sentence is too long to dub. Light to import."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from core.engines.transcribe.interface import HeardLine
from core.languages import base_language
from core.scripts import uses_no_spaces

LONGEST_LINE_MS = 12_000
_BREAKING_PAUSE_MS = 1500
_SHORTEST_LINE_MS = 700
_JOINING_PAUSE_MS = 250

_CLOSERS = r"[\s\"'”“’»«›)\]」』）》]*$"
_SENTENCE_END = re.compile(rf"[.!?…。！？｡؟۔।॥։።။។]{_CLOSERS}")
_CLAUSE_END = re.compile(rf"[,;:—–，、；：،؛]{_CLOSERS}")
_ABBREVIATION = re.compile(
    r"\W*((?!I\.)[A-ZÀ-ÞА-Я]|([^\W\d]\.)+[^\W\d]|z|Mrs?|Ms|Dra?|Prof|St|Mt|Sra?|Srta|Sig|Mme|Mlle|Hr|Fr|Nr|vs|bzw|ca)\."
)
_HAN_OR_KANA = "[\u3041-\u30ff\u3400-\u9fff]"
_NARROW_MARK = re.compile(rf"(?:(?<={_HAN_OR_KANA})|(?=. *{_HAN_OR_KANA}))([,;:?!]) *")
_ORDINAL = re.compile(r"\d{1,2}\.")
_DOTTED_ORDINALS = {"cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nn", "no", "pl", "sk", "sl", "sr", "tr"}


@dataclass(frozen=True, slots=True)
class Word:
    start_ms: int
    end_ms: int
    text: str
    """With its punctuation, and with the space before it, if any: a line is its words' texts joined as they are."""
    language: str
    speaker: int = 0
    doubtful: bool = False


def cut_lines(words: Sequence[Word]) -> list[HeardLine]:
    """`words` are in time order. The lines never overlap, even if the words do."""
    lines: list[HeardLine] = []
    for group in group_words(words):
        first = group[0]
        start_ms = max(first.start_ms, lines[-1].end_ms if lines else 0)
        text = _with_wide_marks("".join(word.text for word in group).strip(), first.language)
        doubtful = any(word.doubtful for word in group)
        end_ms = max(group[-1].end_ms, start_ms + 1)
        lines.append(HeardLine(start_ms, end_ms, text, first.language, first.speaker, doubtful))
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
    if not _SENTENCE_END.search(word.text):
        return False
    paused = following.start_ms - word.end_ms >= 2 * _JOINING_PAUSE_MS
    text = word.text.strip()
    if _ABBREVIATION.fullmatch(text) or (word.language[:2] in _DOTTED_ORDINALS and _ORDINAL.fullmatch(text)):
        return paused
    return paused or not following.text.lstrip()[:1].islower()


def ends_clause(word: Word) -> bool:
    return bool(_CLAUSE_END.search(word.text))


def break_after(text: str) -> float:
    """1 after a sentence's punctuation, 0.5 after a clause's, and otherwise 0."""
    if _SENTENCE_END.search(text) and not _ABBREVIATION.fullmatch(text.strip()):
        return 1
    return 0.5 if _CLAUSE_END.search(text) else 0


def _with_wide_marks(text: str, language: str) -> str:
    """Whisper puts Latin commas and question marks into Chinese and Japanese."""
    if not uses_no_spaces(language):
        return text
    wide = dict(zip(",;:?!", "、；：？！" if base_language(language) == "ja" else "，；：？！", strict=True))
    return _NARROW_MARK.sub(lambda mark: wide[mark[1]], text)


def _must_part(word: Word, following: Word) -> bool:
    changed = (word.speaker, word.language) != (following.speaker, following.language)
    return changed or following.start_ms - word.end_ms >= _BREAKING_PAUSE_MS


def _length_ms(words: Sequence[Word]) -> int:
    return words[-1].end_ms - words[0].start_ms


def _clauses(sentence: list[Word]) -> Iterator[list[Word]]:
    """Takes clauses off the front, so that hours of speech without punctuation cost no more than linear time."""
    first = 0
    while (left_ms := sentence[-1].end_ms - sentence[first].start_ms) > LONGEST_LINE_MS and first < len(sentence) - 1:
        ideal_ms = min(left_ms / 2, LONGEST_LINE_MS * 0.7)
        merits = {first + 1: float("-inf")}
        for cut in range(first + 1, len(sentence)):
            word = sentence[cut - 1]
            if (length_ms := word.end_ms - sentence[first].start_ms) > LONGEST_LINE_MS:
                break
            pause = min(max(sentence[cut].start_ms - word.end_ms, 0) / 500, 1.5)
            merits[cut] = pause + 2 * break_after(word.text) - 2 * ((length_ms - ideal_ms) / ideal_ms) ** 2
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
