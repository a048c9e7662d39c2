"""What recognition has heard of a source. Each batch is saved under its input, so a later job takes up from there."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import astuple, replace
from operator import attrgetter

from pydantic import TypeAdapter

from core.engines.engine import Engine
from core.engines.providers.answers import Answers
from core.engines.transcribe.interface import Heard, HeardLine, TranscribeRequest
from core.fingerprint import fingerprint
from core.jobs.run import Run
from core.languages import same_language
from core.media.input_file import file_identity
from core.model.spans import Span, merged
from core.model.transcript import TimedLine
from core.store.results import OwnedResults

_HEARD = TypeAdapter(Heard | None)
"""None marks the end of a finished transcript."""
_start_ms = attrgetter("start_ms")


def hear(
    run: Run,
    engine: Engine[TranscribeRequest, Heard],
    request: TranscribeRequest,
    results: OwnedResults,
    answers: Answers,
) -> Iterator[Heard]:
    """The whole transcript in order, starting with any part that an earlier job saved. It is kept until `forget`.

    Only one job at a time may hear a file for one owner of results, which the job's resources must see to.
    """
    key = _key(request)
    saved = results.appended(_HEARD, key)
    yield from filter(None, saved)
    if None in saved:
        return
    rest = replace(request, resume_ms=max((heard.done_ms for heard in saved if heard), default=0))
    for heard in engine.run(rest, run, answers):
        results.append(_HEARD, key, [heard])
        run.advance(heard.progress)
        yield heard
    run.check()
    results.append(_HEARD, key, [None])


def forget(request: TranscribeRequest, results: OwnedResults) -> None:
    """A provider's own answers stay, so hearing the file again costs nothing."""
    results.clear(_key(request))
    results.clear(_scattered_key(request))


def timed_line(line: HeardLine, language: str) -> TimedLine:
    return TimedLine(
        line.start_ms,
        line.end_ms,
        line.text,
        speaker=line.speaker,
        doubtful=line.doubtful,
        language="" if same_language(line.language, language) else line.language,
        pauses=line.pauses,
        doubts=line.doubts,
    )


class HeardStretches:
    """The stretches of a source that have been heard, in any order."""

    def __init__(self, request: TranscribeRequest, results: OwnedResults, duration_ms: int) -> None:
        self.request = request
        self.spans: list[Span] = []
        self.language = ""
        self.pitches_hz: tuple[float | None, ...] = ()
        self._results, self._duration_ms = results, duration_ms
        self._batches: list[Heard] = []
        self._lines: list[TimedLine] = []
        for key in (_key(request), _scattered_key(request)):
            for heard in results.appended(_HEARD, key):
                self._take(heard or Heard(self.language, (), duration_ms, 1))

    @property
    def heard_ms(self) -> int:
        return sum(end_ms - start_ms for start_ms, end_ms in self.spans)

    def add(self, heard: Heard) -> None:
        """What is heard in order from the start is saved where `hear` finds it too."""
        self._results.append(_HEARD, _scattered_key(self.request), [heard])
        self._take(heard)

    def hand_over(self) -> None:
        """Save what has been heard from the start, without a break, where `hear` finds it."""
        key, done_ms = _key(self.request), self.spans[0][1] if self.spans and not self.spans[0][0] else 0
        unbroken = sorted((one for one in self._batches if one.done_ms <= done_ms), key=attrgetter("done_ms"))
        forget(self.request, self._results)
        self._results.append(_HEARD, key, [*unbroken, *([None] if done_ms == self._duration_ms else [])])

    def within(self, span: Span, context: int = 0) -> list[TimedLine]:
        """The lines that start in the span, and up to `context` more on each side."""
        first, stop = (bisect_left(self._lines, edge, key=_start_ms) for edge in span)
        return self._lines[max(first - context, 0) : stop + context]

    def _take(self, heard: Heard) -> None:
        self._batches.append(heard := replace(heard, done_ms=min(heard.done_ms, self._duration_ms)))
        self.language = self.language or self.request.language or heard.language
        self.pitches_hz = heard.speaker_pitches_hz or self.pitches_hz
        for line in heard.lines:
            if line.start_ms < self._duration_ms and not self.within((line.start_ms, line.end_ms)):
                insort(self._lines, timed_line(line, self.language), key=_start_ms)
        self.spans = merged([*self.spans, (heard.from_ms, heard.done_ms)])


def _key(request: TranscribeRequest) -> str:
    return "heard:" + fingerprint(str(request.source), file_identity(request.source), astuple(request)[1:-1])


def _scattered_key(request: TranscribeRequest) -> str:
    return _key(request) + ":scattered"
