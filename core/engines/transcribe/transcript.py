"""Batches of words to lines that are final.

A batch's first and last lines may run on into its neighbours, so they wait for those. Everything between them depends
on that batch alone, which is why the lines come out the same wherever recognition starts.
"""

from collections.abc import Sequence
from dataclasses import replace

from core.engines.transcribe.interface import HeardLine
from core.engines.transcribe.sentences import Word, cut_lines, group_words
from core.engines.transcribe.speakers import Speakers
from core.model.spans import Span

_LEAD_MS = 200

_Spoken = tuple[HeardLine, list[Word]]


class Transcript:
    def __init__(self, speakers: Speakers, silences: Sequence[Span], wanted: Span, is_at_start: bool = True) -> None:
        """Only speech within `wanted` gives lines. Unless `is_at_start`, the first line lacks its beginning."""
        self.from_ms = 0 if is_at_start else None
        """Where the next lines begin. It is None until the first line, which is left out, has ended."""
        self._speakers, self._silences, self._wanted = speakers, silences, wanted
        self._held: list[Word] = []

    def add(self, words: Sequence[Word], end_ms: int | None = None) -> tuple[tuple[HeardLine, ...], Span] | None:
        """The lines that the next batch completes, and the time that they cover. The last batch has an `end_ms`."""
        own = self._cut(words, 0)
        if len(own) < 2 and end_ms is None:
            self._held += words
            return None
        head_ms, tail_ms = (_between(own, 1), _between(own, len(own) - 1)) if len(own) > 1 else (end_ms or 0,) * 2
        if self.from_ms is None:
            self.from_ms, seam = head_ms, []
        elif self._held:
            joined = self._cut([*self._held, *(own[0][1] if own else ())], self.from_ms)
            seam = [(_ending_by(line, head_ms), group) for line, group in joined]
        else:
            seam = own[:1]
        spoken, done_ms = (seam + own[1:-1], tail_ms) if end_ms is None else (seam + own[1:], end_ms)
        start_ms, stop_ms = self._wanted
        span = min(max(self.from_ms, start_ms), stop_ms), max(min(done_ms, stop_ms), start_ms)
        self.from_ms, self._held = done_ms, own[-1][1] if own else []
        return tuple(line for one in spoken for line in self._wanted_part(*one)), span

    def _cut(self, words: Sequence[Word], floor_ms: int) -> list[_Spoken]:
        labelled = self._speakers.label(words)
        return list(zip(cut_lines(labelled, self._silences, floor_ms), group_words(labelled), strict=True))

    def _wanted_part(self, line: HeardLine, words: list[Word]) -> list[HeardLine]:
        """The wanted time ends inside a line only if another model, or other hints, gave the lines beyond it."""
        start_ms, end_ms = self._wanted
        if start_ms <= line.start_ms and line.end_ms <= end_ms:
            return [line]
        if line.end_ms <= start_ms or end_ms <= line.start_ms:
            return []  # Word times are loose, so one of its words may still seem to lie in the wanted time.
        inside = [word for word in words if start_ms <= (word.start_ms + word.end_ms) // 2 < end_ms]
        return [_ending_by(one, end_ms) for one in cut_lines(inside, self._silences, start_ms)]


def _between(spoken: list[_Spoken], index: int) -> int:
    """A time in the pause before the line with this index."""
    return max(spoken[index - 1][0].end_ms, spoken[index][0].start_ms - _LEAD_MS)


def _ending_by(line: HeardLine, end_ms: int) -> HeardLine:
    if line.end_ms <= end_ms:
        return line
    pauses = tuple(one for one in line.pauses if one.end_ms < end_ms)
    return replace(line, start_ms=min(line.start_ms, end_ms - 1), end_ms=end_ms, pauses=pauses)
