"""Words, as they arrive, to lines that are final."""

from collections.abc import Sequence
from dataclasses import replace

from core.engines.transcribe.interface import HeardLine
from core.engines.transcribe.sentences import Span, Word, cut_lines, group_words
from core.engines.transcribe.speakers import Speakers

_LEAD_MS = 200


class Transcript:
    """Holds the last line back, since the words still to come may belong to it."""

    def __init__(self, speakers: Speakers, silences: Sequence[Span], resume_ms: int = 0) -> None:
        self._speakers, self._silences = speakers, silences
        self._done_ms = resume_ms
        self._held: list[Word] = []

    def add(self, words: Sequence[Word], until_ms: int, last: bool) -> tuple[tuple[HeardLine, ...], int]:
        """`words` are all that was said up to `until_ms`. Gives the new lines, and the time from which to resume."""
        floor_ms = self._done_ms  # a server's words can overlap those of the chunk before
        new = [
            replace(word, start_ms=max(word.start_ms, floor_ms), end_ms=max(word.end_ms, floor_ms)) for word in words
        ]
        pending = self._speakers.label(self._held + new)
        lines = cut_lines(pending, self._silences, floor_ms)
        self._held = [] if last or not lines else group_words(pending)[-1]
        if self._held:
            until_ms = lines.pop().start_ms - _LEAD_MS
        self._done_ms = max(until_ms, lines[-1].end_ms if lines else floor_ms)
        return tuple(lines), self._done_ms
