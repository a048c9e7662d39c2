"""Readable cues: lines of even length that break at punctuation, and at most two of them for each language."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from core.languages import base_language
from core.media.plans import Cue
from core.model.captions.direction import keep_direction
from core.scripts import DIRECTION_MARKS, SENTENCE_ENDS, is_chinese_or_japanese

LINE_COLUMNS = 42
WIDE_LINE_COLUMNS = 32
"""Sixteen characters of Chinese, Japanese or Korean."""
LINES_PER_CUE = 2

_HIRAGANA = re.compile("[\u3041-\u309f]")
_KATAKANA_PAIR = re.compile("[\u30a1-\u30ff]{2}")
_NEVER_FIRST = frozenset("、。，．・：；？！…ー〜）」』】〕〉》”’,.:;?!)]»%々ぁぃぅぇぉっゃゅょァィゥェォッャュョ")
_NEVER_LAST = frozenset("（「『【〔〈《“‘([«¿¡")
_CLAUSE_END = frozenset(",;:、，；：،")
_LINE_COST = 10_000
_INSIDE_WORD_COST = 100_000


def join_lines(lines: Iterable[str]) -> str:
    """Undoes wrapping: a break becomes a space, except between characters of a script that has none."""
    kept = [" ".join(words) for line in lines if (words := line.split())]
    gaps = ("" if is_chinese_or_japanese(a[-1]) and is_chinese_or_japanese(b[0]) else " " for a, b in pairwise(kept))
    return "".join(line + next(gaps, "") for line in kept)


def wrap(text: str, language: str) -> list[str]:
    """The fewest lines that hold `text`, as even as its punctuation allows."""
    text = re.sub(r"[^\S\xa0\u202f]+", " ", text).strip()
    wide = base_language(language) in ("zh", "yue", "ja", "ko") and any(_columns(each) == 2 for each in text)
    limit = WIDE_LINE_COLUMNS if wide else LINE_COLUMNS
    columns = [0, *accumulate(map(_columns, text))]
    if columns[-1] <= limit:
        return [text] if text else []
    # For each place where a line may start: the least cost of all that precedes it, and where that line started.
    best = {0: (0, 0)}
    starts, japanese = [0], bool(_HIRAGANA.search(text))
    for end in range(1, len(text) + 1):
        if (cost := _break_cost(text, end, japanese)) is None:
            continue
        right = columns[end - (text[end - 1] == " ")]
        starts = [start for start in starts if right - columns[start] <= limit] or starts[-1:]
        best[end] = min(
            (best[start][0] + _LINE_COST + cost + (limit - right + columns[start]) ** 2, start) for start in starts
        )
        starts.append(end)
    cuts = [len(text)]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return keep_direction([line for start, end in pairwise(reversed(cuts)) if (line := text[start:end].strip())])


def fit_cues(cues: Iterable[Cue], language: str) -> Iterator[Cue]:
    """The cues as they are shown: wrapped, and divided where one is too long for the screen. Blank ones are dropped."""
    for cue in cues:
        blocks = [lines for text in cue.text.splitlines() if (lines := wrap(text, language))]
        count = math.ceil(max(map(len, blocks), default=0) / LINES_PER_CUE)
        pages = ("\n".join(line for lines in blocks for line in _share(lines, page, count)) for page in range(count))
        yield from divide([replace(cue, text=page) for page in pages])


def divide(parts: Sequence[Cue]) -> Iterator[Cue]:
    """Parts that all have one cue's times take turns within them, each for as long as its text deserves."""
    ends = [0, *accumulate(len(part.text) for part in parts)]
    for part, (start, end) in zip(parts, pairwise(ends), strict=True):
        duration_ms = part.end_ms - part.start_ms
        start_ms, end_ms = (part.start_ms + duration_ms * length // ends[-1] for length in (start, end))
        yield Cue(start_ms, end_ms, part.text, part.speaker)


def _share(lines: list[str], page: int, count: int) -> list[str]:
    """The shorter language of a bilingual cue may have fewer lines than pages: its line then stays up."""
    first = page * len(lines) // count
    return lines[first : max(first + 1, (page + 1) * len(lines) // count)]


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _break_cost(text: str, position: int, japanese: bool) -> int | None:
    """Of starting a line at `position`. None where that would tear a letter from its marks."""
    if position == len(text):
        return 0
    before, after = text[position - 1], text[position]
    spaced = before == " "
    if spaced and after in DIRECTION_MARKS:
        after = text[position:].lstrip(DIRECTION_MARKS)[:1] or " "
    if after == " " or unicodedata.category(after) in ("Mn", "Mc", "Me", "Cf") or before in f"\u200d{DIRECTION_MARKS}":
        return None
    if spaced:
        before = text[: position - 1].rstrip(DIRECTION_MARKS)[-1:] or " "
    if (after in _NEVER_FIRST and not (spaced and after in ".…")) or before in _NEVER_LAST:
        return 2 * _INSIDE_WORD_COST
    if not (spaced or is_chinese_or_japanese(before) or is_chinese_or_japanese(after)):
        return _INSIDE_WORD_COST
    if before in SENTENCE_ENDS:
        return 0
    if before in _CLAUSE_END:
        return 100
    if before in "-–—" and text[position - 3 : position - 2] in ("", " "):
        return 1000  # The dash that opens another speaker's words belongs with them.
    if spaced or not japanese:
        return 300
    # A Japanese phrase ends in the hiragana of its particle or ending. Keeping it whole is worth another line.
    if _HIRAGANA.match(after):
        return _LINE_COST + (2000 if _HIRAGANA.match(before) else 4000)
    return 200 if _HIRAGANA.match(before) else _LINE_COST + (6000 if _KATAKANA_PAIR.match(before + after) else 3000)
