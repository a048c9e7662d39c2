"""Breaks that somebody placed.

They are stored as the text itself, in which a line break ends a line and a blank line ends a caption. So they record
the words that they were made for: a small correction keeps them, and a new text gets automatic ones.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from core.scripts import DIRECTION_MARKS

_UNSEEN = re.compile(rf"[\s{DIRECTION_MARKS}]")
_BLANK_LINE = re.compile(r"\n\s*\n")
_LEAST_LIKENESS = 0.8
_LONGEST_COMPARED = 1000
"""Comparing costs more than linear time, so a longer text loses its breaks at any change."""


def same_words(breaks: str, text: str) -> bool:
    return _UNSEEN.sub("", breaks) == _UNSEEN.sub("", text)


def as_breaks(captions: Iterable[Sequence[str]]) -> str:
    """The stored form of captions, each of which is given as its lines."""
    return "\n\n".join(map("\n".join, captions))


def moved_breaks(breaks: str, text: str) -> dict[int, bool] | None:
    """For each index in `text` at which a line ends, whether its caption ends too. None if they are another text's."""
    ends: dict[int, bool] = {}
    then = ""
    for caption in _BLANK_LINE.split(breaks):
        for line in caption.splitlines():
            then += _UNSEEN.sub("", line)
            ends.setdefault(len(then), False)
        ends[len(then)] = True
    now = _UNSEEN.sub("", text)
    if then != now:
        if max(len(then), len(now)) > _LONGEST_COMPARED:
            return None
        matcher = SequenceMatcher(None, then, now, autojunk=False)
        if matcher.ratio() < _LEAST_LIKENESS:
            return None
        ends = {_carried(end, matcher): ends_caption for end, ends_caption in ends.items() if 0 < end < len(then)}
    indexes = _indexes(text)
    return {indexes[end]: ends_caption for end, ends_caption in ends.items() if 0 < end < len(now)}


def index_after(start: str, text: str) -> int:
    """Where `start` ends in `text`, which opens with the same words however they are broken."""
    indexes = _indexes(text)
    return indexes[min(len(_UNSEEN.sub("", start)), len(indexes) - 1)]


def _indexes(text: str) -> list[int]:
    """For each count of visible characters, the index after that many."""
    return [0, *(index for index, character in enumerate(text, 1) if not _UNSEEN.match(character))]


def _carried(end: int, matcher: "SequenceMatcher[str]") -> int:
    """The place in the corrected text. What was typed at a line's end, such as a comma, stays on that line."""
    _, first, _, start, stop = next(one for one in matcher.get_opcodes() if one[1] <= end < one[2])
    return min(stop, start + end - first)
