"""Where a dub's windows come from when nobody has placed them in that language. They never overlap."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from core.model.limits import MIN_NEW_WINDOW_MS
from core.model.segment import DubRow, DubRows, Line, SegmentId
from core.model.speech import speakable

_OWN_START_MS = 500
"""A line that starts sooner than this after the one it overlaps is spoken with it, so they share the time."""


def blank_rows(lines: Iterable[Line], duration_ms: int) -> list[DubRow]:
    """Untranslated rows, each with the window in which its line was spoken."""
    ordered = sorted(lines, key=lambda line: (line.spoken_start_ms, line.id))
    spans = [(line.spoken_start_ms, line.spoken_end_ms, line.source_text) for line in ordered]
    return [DubRow(line.id, *window) for line, window in zip(ordered, first_windows(spans, duration_ms), strict=True)]


def first_windows(spans: Sequence[tuple[int, int, str]], duration_ms: int) -> list[tuple[int, int]]:
    """A window for each start, end and text. Where they overlap, speech takes the time from cues like "(music)"."""
    windows: list[tuple[int, int]] = []
    for index, (start_ms, end_ms, text) in enumerate(spans):
        end_ms = min(end_ms, duration_ms) if start_ms < duration_ms else end_ms
        if windows and start_ms < windows[-1][1]:
            before_start_ms, before_end_ms = windows[-1]
            follows_speech = speakable(spans[index - 1][2])
            if follows_speech and not speakable(text):
                next_start_ms = spans[index + 1][0] if index + 1 < len(spans) else duration_ms
                start_ms = min(before_end_ms, next_start_ms - 1)
            elif follows_speech and start_ms - before_start_ms < _OWN_START_MS:
                start_ms = (before_start_ms + max(before_end_ms, end_ms)) // 2
            start_ms = max(start_ms, before_start_ms + 1)
            end_ms = max(end_ms, before_end_ms)
            windows[-1] = before_start_ms, min(before_end_ms, start_ms)
        windows.append((start_ms, max(end_ms, start_ms + 1)))
    if spans and spans[-1][0] < duration_ms:
        pushed = _pushed_back(windows, max(duration_ms, len(windows)))
        windows[len(windows) - len(pushed) :] = pushed
    return windows


def with_room(rows: DubRows, wanted: Mapping[SegmentId, DubRow | None]) -> dict[SegmentId, DubRow | None]:
    """`wanted`, and whichever other rows must give up time so that no windows overlap.

    A line that is added, merged or moved in one language may land where another language has stretched a neighbour.
    """
    if _have_room(rows, wanted):  # This is the usual case, and it needs no copy of the rows.
        return dict(wanted)
    placed, result = rows.changed(wanted), dict(wanted)
    ordered, stop = placed.ordered, 0
    for position in sorted(placed.position(row) for row in wanted.values() if row):
        if position < stop:
            continue
        first = position - (position > stop and ordered[position - 1].end_ms > ordered[position].start_ms)
        stop, end_ms = first + 1, ordered[first].end_ms
        # Each row needs a millisecond, so a group that is too crowded for its time takes in the next row as well.
        while stop < len(ordered) and ordered[stop].start_ms < max(end_ms, ordered[first].start_ms + stop - first):
            stop, end_ms = stop + 1, max(end_ms, ordered[stop].end_ms)
        if stop - first > 1:
            end_ms = max(end_ms, ordered[first].start_ms + stop - first)
            result |= {row.id: row for row in _shared(ordered[first:stop], end_ms, wanted)}
            if stop == len(ordered):  # The last group has no next row, and may not run on past the video's end.
                crowded = rows.changed(result).ordered
                limit_ms = max(len(ordered), *(row.end_ms for row in ordered))
                pushed = _pushed_back([(row.start_ms, row.end_ms) for row in crowded], limit_ms)
                for row, (start_ms, end_ms) in zip(reversed(crowded), reversed(pushed), strict=False):
                    result[row.id] = row._replace(start_ms=start_ms, end_ms=end_ms)
    return result


def _have_room(rows: DubRows, wanted: Mapping[SegmentId, DubRow | None]) -> bool:
    placed = DubRows(filter(None, wanted.values())).ordered
    are_apart = all(before.end_ms <= after.start_ms for before, after in pairwise(placed))
    return are_apart and all(met.id in wanted for row in placed for met in rows.between(row.start_ms, row.end_ms))


def _pushed_back(windows: Sequence[tuple[int, int]], limit_ms: int) -> list[tuple[int, int]]:
    """New places for as many of the last windows as must give way, so that none ends after `limit_ms`."""
    pushed = []
    for start_ms, end_ms in reversed(windows):
        if end_ms <= limit_ms:
            break
        end_ms, limit_ms = limit_ms, min(start_ms, limit_ms - 1)
        pushed.append((limit_ms, end_ms))
    return pushed[::-1]


def _shared(group: list[DubRow], end_ms: int, wanted: Mapping[SegmentId, object]) -> list[DubRow]:
    """Divide the time of overlapping rows among them. Where two meet, the one in `wanted` keeps its edge."""
    free_ms = group[0].start_ms
    least_ms = min(MIN_NEW_WINDOW_MS, (end_ms - free_ms) // len(group))
    group = sorted(group, key=lambda row: row.start_ms + row.end_ms)
    shared = []
    for index, row in enumerate(group):
        later = group[index + 1 :]
        limit_ms = end_ms - least_ms * len(later)
        start_ms = min(max(row.start_ms, free_ms), limit_ms - least_ms)
        yields = later and (later[0].id in wanted or row.id not in wanted)
        own_end_ms = min(row.end_ms, later[0].start_ms) if yields else row.end_ms
        free_ms = min(max(own_end_ms, start_ms + least_ms), limit_ms)
        shared.append(row._replace(start_ms=start_ms, end_ms=free_ms))
    return shared
