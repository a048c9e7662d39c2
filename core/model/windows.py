"""Where a dub's windows come from when nobody has placed them in that language. They never overlap."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from core.model.limits import MIN_NEW_WINDOW_MS
from core.model.lyrics import is_spoken, is_sung
from core.model.segment import DubRow, DubRows, Line, SegmentId, SpeakerId

_SLOPPY_OVERLAP_MS = 1000
"""Where two lines of one speaker overlap by less than this, their times are only loose, and they take turns."""


def blank_rows(lines: Iterable[Line], duration_ms: int) -> list[DubRow]:
    """Untranslated rows in order, each with the time in which its line was spoken.

    Where two lines were spoken at once, the first one's window ends as the second's starts, and it talks on past it.
    """
    ordered = sorted(lines, key=lambda line: (line.spoken_start_ms, line.id))
    rows = [
        DubRow(line.id, *window, keep_original=is_sung(line.source_text))
        for line, window in zip(ordered, _first_windows(ordered, duration_ms), strict=True)
    ]
    own_next_ms: dict[SpeakerId, int] = {}
    for index in reversed(range(len(rows))):
        line, row = ordered[index], rows[index]
        end_ms = min(line.spoken_end_ms, duration_ms)
        if 0 < end_ms - own_next_ms.get(line.speaker_id, end_ms) < _SLOPPY_OVERLAP_MS:
            end_ms = own_next_ms[line.speaker_id]
        if is_spoken(line.source_text):
            rows[index] = row._replace(overlap_ms=max(0, end_ms - row.end_ms))
            own_next_ms[line.speaker_id] = row.start_ms
    return rows


def _first_windows(lines: Sequence[Line], duration_ms: int) -> list[tuple[int, int]]:
    """Where lines overlap, speech takes the time from songs and from cues like "(music)"."""
    windows: list[tuple[int, int]] = []
    for index, line in enumerate(lines):
        start_ms, end_ms = line.spoken_start_ms, line.spoken_end_ms
        end_ms = min(end_ms, duration_ms) if start_ms < duration_ms else end_ms
        if windows and start_ms < windows[-1][1]:
            before_start_ms, before_end_ms = windows[-1]
            if is_spoken(lines[index - 1].source_text) and not is_spoken(line.source_text):
                next_start_ms = lines[index + 1].spoken_start_ms if index + 1 < len(lines) else duration_ms
                start_ms = min(before_end_ms, next_start_ms - 1)
            else:
                start_ms = max(start_ms, min(before_start_ms + MIN_NEW_WINDOW_MS, end_ms - 1))
            start_ms = max(start_ms, before_start_ms + 1)
            windows[-1] = before_start_ms, min(before_end_ms, start_ms)
        windows.append((start_ms, max(end_ms, start_ms + 1)))
    if lines and lines[-1].spoken_start_ms < duration_ms:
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
