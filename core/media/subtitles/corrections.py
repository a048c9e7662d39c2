"""Carries the corrections in a subtitle file back to the texts that its cues were cut from.

The file is compared with the cues as they were exported, so an untouched file changes nothing however the captions
were laid out. Only words count: a reviewer may move, divide, join and wrap cues freely.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from core.media.subtitles.cue_text import shared_ms
from core.scripts import DIRECTION_MARKS, SPACED_LETTER, is_chinese_or_japanese

_UNSEEN = rf"\s\x00-\x1f\x7f\u200b\u2060\ufeff{DIRECTION_MARKS}"
_SEEN = re.compile(f"[^{_UNSEEN}]")
_GAP = re.compile(f"[{_UNSEEN}]+")
_TOKEN = re.compile(rf"{SPACED_LETTER}+|[^{_UNSEEN}]|\n")
_BRACES = str.maketrans("｛｝", "{}")
"""Subtitle files get wide braces in place of plain ones."""
_BUCKET_MS = 5000
_MOST_BUCKETS = 120
"""A cue that is shown for hours is looked for only in its first ten minutes."""
_MOST_RETIMED_MS = 3000
_MOST_TWINS = 8
_MOST_TOKENS = 3000
"""Comparing costs more than linear time, so a longer run of changed cues is left out."""


class ShownCue(NamedTuple):
    """A cue, with a line break between its rows."""

    start_ms: int
    end_ms: int
    text: str


class ShownText(NamedTuple):
    """One text of a line, and the span in which its cues are shown."""

    start_ms: int
    end_ms: int
    text: str


@dataclass(frozen=True, slots=True)
class Corrected:
    texts: dict[int, str]
    """The corrected texts, under the index of the `ShownText` that each replaces."""
    retimed: int
    missing: int
    unplaced: list[ShownCue]
    """The cues whose new words belong to no passage."""


class _Token(NamedTuple):
    text: str
    passage: int | None = None
    start: int = 0
    end: int = 0
    """With `start`, its place in the passage's text."""


def squeezed(text: str) -> str:
    return _GAP.sub("", text).translate(_BRACES)


def corrected(passages: Sequence[ShownText], exported: Sequence[ShownCue], returned: Sequence[ShownCue]) -> Corrected:
    """Both lists of cues are in order of start."""
    shift_ms = _shift_ms(exported, returned)
    moved = [ShownCue(one.start_ms - shift_ms, one.end_ms - shift_ms, one.text) for one in returned]
    old, new, retimed = _unmatched(exported, moved)
    groups = list(_groups(exported, old, new))
    places = _places(passages, exported) if new else []
    edits: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
    unplaced: list[ShownCue] = []
    for positions, cues in groups:
        before = [token for at in positions for token in _tokens(exported[at].text, places[at], passages)]
        text = "\n".join(cue.text for cue in cues)
        if all(token.passage is None for token in before) or len(before) + len(text) // 4 > _MOST_TOKENS:
            unplaced += (cue._replace(start_ms=cue.start_ms + shift_ms) for cue in cues)
            continue
        for passage, edit in _edits(before, text, passages):
            edits[passage].append(edit)
    texts = {at: _edited(passages[at].text, found) for at, found in edits.items()}
    missing = len(old) - sum(len(positions) for positions, _ in groups)
    return Corrected(texts, len(returned) if shift_ms else retimed, missing, unplaced)


def _shift_ms(exported: Sequence[ShownCue], returned: Sequence[ShownCue]) -> int:
    """How far the whole file has been moved, going by the texts that occur once."""
    counts = Counter(one.text for one in exported)
    starts = {one.text: one.start_ms for one in exported if counts[one.text] == 1}
    return median_low([one.start_ms - starts[one.text] for one in returned if one.text in starts] or [0])


def _unmatched(exported: Sequence[ShownCue], returned: Sequence[ShownCue]) -> tuple[list[int], list[ShownCue], int]:
    """The exported cues, by position, and the returned ones that have no twin, and how many twins were retimed."""
    positions: dict[str, list[int]] = defaultdict(list)
    for at, cue in enumerate(exported):
        positions[" ".join(cue.text.split())].append(at)
    free = set(range(len(exported)))

    def has_twin(cue: ShownCue, is_exact: bool) -> bool:
        """Whether an unclaimed exported cue has the same text at this time. If so, that cue is claimed."""
        alike = positions.get(" ".join(cue.text.split()), [])
        earliest_ms = cue.start_ms if is_exact else cue.start_ms - _MOST_RETIMED_MS
        first = bisect_left(alike, earliest_ms, key=lambda at: exported[at].start_ms)
        for at in alike[first : first + _MOST_TWINS]:
            if at in free and (exported[at][:2] == cue[:2] if is_exact else shared_ms(exported[at], cue) > 0):
                free.remove(at)
                return True
        return False

    inexact = [cue for cue in returned if not has_twin(cue, is_exact=True)]
    left = [cue for cue in inexact if not has_twin(cue, is_exact=False)]
    return sorted(free), left, len(inexact) - len(left)


def _groups(
    exported: Sequence[ShownCue], old: list[int], new: list[ShownCue]
) -> Iterator[tuple[list[int], list[ShownCue]]]:
    """Each run of returned cues with the exported ones that it stands for, which may be none."""
    old_at, new_at = _Timetable([exported[at] for at in old]), _Timetable(new)
    groups: dict[int, tuple[list[int], list[ShownCue]]] = {}
    leaders: dict[int, int] = {}
    for number, cue in enumerate(new):
        # People who speak at once have cues with the same times, which only their words tell apart.
        words = set(cue.text.split())
        met = old_at.meeting(cue)
        ranked = {at: (shared_ms(one := exported[old[at]], cue), len(words & set(one.text.split()))) for at in met}
        if (leader := max(ranked, key=lambda at: (ranked[at][1] > 0, ranked[at]), default=None)) is None:
            yield [], [cue]
        else:
            leaders[number] = leader
            groups.setdefault(leader, ([old[leader]], []))[1].append(cue)
    for at, position in enumerate(old):
        cue = exported[position]
        for number in [] if at in groups else new_at.meeting(cue)[:1]:
            if 2 * shared_ms(cue, new[number]) > cue.end_ms - cue.start_ms:  # It was joined to its neighbour.
                groups[leaders[number]][0].append(position)
    yield from ((sorted(positions), cues) for positions, cues in groups.values())


class _Timetable:
    def __init__(self, spans: Sequence[ShownCue | ShownText]) -> None:
        self._spans = spans
        self._buckets: dict[int, list[int]] = defaultdict(list)
        for at, span in enumerate(spans):
            for bucket in _buckets(span, 0):
                self._buckets[bucket].append(at)

    def meeting(self, cue: ShownCue, slack_ms: int = 0) -> list[int]:
        """The positions of the spans that share time with the cue, those that share the most first."""
        buckets = _buckets(cue, slack_ms)
        shared = {at: shared_ms(self._spans[at], cue) for one in buckets for at in self._buckets.get(one, ())}
        return sorted((at for at in shared if shared[at] > -slack_ms), key=lambda at: (-shared[at], at))


def _buckets(span: ShownCue | ShownText, slack_ms: int) -> range:
    return range((span.start_ms - slack_ms) // _BUCKET_MS, (span.end_ms + slack_ms) // _BUCKET_MS + 1)[:_MOST_BUCKETS]


def _places(passages: Sequence[ShownText], exported: Sequence[ShownCue]) -> list[list[tuple[int, int] | None]]:
    """For each row of each cue, its passage and where it starts in that passage's squeezed text."""
    texts, cursors, timetable = [squeezed(one.text) for one in passages], [0] * len(passages), _Timetable(passages)

    def place(row: str, near: list[int]) -> tuple[int, int] | None:
        # The layout may open a row with a dash of its own, and may show a row twice.
        for words in filter(None, (row, row.removeprefix("-"))):
            for at in (at for at in near if texts[at].startswith(words, cursors[at])):
                cursors[at] += len(words)
                return at, cursors[at] - len(row)
        for words in filter(None, (row, row.removeprefix("-"))):
            for at in (at for at in near if words in texts[at]):
                return at, texts[at].index(words) + len(words) - len(row)
        return None

    nearby = (timetable.meeting(cue, _BUCKET_MS) for cue in exported)
    return [
        [place(squeezed(row), near) for row in cue.text.split("\n")] for cue, near in zip(exported, nearby, strict=True)
    ]


def _tokens(cue: str, places: Sequence[tuple[int, int] | None], passages: Sequence[ShownText]) -> Iterator[_Token]:
    for row, place in zip(cue.split("\n"), places, strict=True):
        passage, at = place or (0, 0)
        text = passages[passage].text if place else ""
        seen = [match.start() for match in _SEEN.finditer(text)]
        for word in _TOKEN.findall(row):
            start, end = (seen[at], seen[at + len(word) - 1] + 1) if place and at >= 0 else (0, 0)
            yield _Token(word, passage, start, end) if squeezed(text[start:end]) == squeezed(word) else _Token(word)
            at += len(word)
        yield _Token("\n")


def _edits(old: list[_Token], text: str, passages: Sequence[ShownText]) -> Iterator[tuple[int, tuple[int, int, str]]]:
    """For each passage whose words change, a span of its text and what replaces that."""
    owners = {token.passage for token in old} - {None}
    # Rows keep the passages of one cue apart, as in a bilingual file. Within one passage they mean nothing.
    old = [token for token in old if token.text != "\n" or len(owners) > 1]
    new = [match for match in _TOKEN.finditer(f"{text}\n") if match[0] != "\n" or len(owners) > 1]
    words: dict[int, list[tuple[re.Match[str], _Token | None]]] = defaultdict(list)
    changed: set[int | None] = set()
    for kind, first, last, start, stop in _opcodes([token.text for token in old], [match[0] for match in new]):
        if kind == "equal":
            for token, match in zip(old[first:last], new[start:stop], strict=True):
                if token.passage is not None:
                    words[token.passage].append((match, token))
            continue
        replaced = [token.passage for token in old[first:last] if token.passage is not None]
        changed.update(replaced)
        if not replaced:
            earlier, later = old[:first][::-1], old[last:]
            opens_row = first == 0 or old[first - 1].text == "\n"
            around = (*later, *earlier) if opens_row else (*earlier, *later)
            replaced = [next(token.passage for token in around if token.passage is not None)]
        for number, match in enumerate(new[start:stop]):
            if match[0] != "\n":
                changed.add(passage := replaced[number * len(replaced) // (stop - start)])
                stood_for = old[first + number] if last - first == stop - start else None
                words[passage].append((match, stood_for if stood_for and stood_for.passage == passage else None))
    for passage in (one for one in changed if one is not None):
        spans = [token for token in old if token.passage == passage]
        span = min(one.start for one in spans), max(one.end for one in spans)
        yield passage, (*span, "".join(_joined(words[passage], passages[passage].text)))


def _opcodes(old: list[str], new: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    """As `SequenceMatcher` gives them. Texts with equally many rows are compared row by row."""
    ends = [[at + 1 for at, word in enumerate(words) if word == "\n"] for words in (old, new)]
    if not ends[0] or len(ends[0]) != len(ends[1]):
        ends = [[len(old)], [len(new)]]
    for (first, last), (start, stop) in zip(pairwise([0, *ends[0]]), pairwise([0, *ends[1]]), strict=True):
        for kind, *edges in SequenceMatcher(None, old[first:last], new[start:stop], autojunk=False).get_opcodes():
            yield kind, first + edges[0], first + edges[1], start + edges[2], start + edges[3]


def _joined(words: Sequence[tuple[re.Match[str], _Token | None]], original: str) -> Iterator[str]:
    """Each word comes with the one that it stands for. Neighbours keep their old space, which may be a special one."""
    for number, (match, token) in enumerate(words):
        if number:
            earlier, earlier_token = words[number - 1]
            kept = original[earlier_token.end : token.start] if token and earlier_token else None
            gap = match.string[earlier.end() : match.start()]
            if kept is not None and not squeezed(kept) and (bool(kept) == bool(gap) or "\n" in gap):
                yield kept
            elif "\n" in gap:
                yield "" if is_chinese_or_japanese(earlier[0][-1]) and is_chinese_or_japanese(match[0][0]) else " "
            else:
                yield " " if squeezed(gap) else gap
        yield original[token.start : token.end] if token and token.text == match[0] else match[0]


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    """Of two edits to a row that was shown twice, the first counts."""
    pieces, free = [], 0
    for start, end, words in sorted(edits):
        if start >= free:
            pieces += [text[free:start] if words else text[free:start].rstrip(), words]
            free = end
    return ("".join(pieces) + text[free:]).strip()
