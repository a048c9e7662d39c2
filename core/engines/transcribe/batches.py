"""A sound's speech in batches of windows, which are recognised in any order, each at most once.

The survey alone decides what a batch holds, and keeps each window's sound in its spool. So a batch has the same words
whether it is heard first, last or after a restart. Only the windows that are being worked on are held in memory.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from core.engines.transcribe.interface import TranscribeRequest
from core.engines.transcribe.loading import LoadedWhisper
from core.engines.transcribe.recogniser import EncodedWindow, Recogniser
from core.engines.transcribe.sentences import Word
from core.engines.transcribe.survey import Survey
from core.engines.transcribe.windows import Window, plan_windows, spread_over
from core.futures import results_in_order
from core.model.spans import Span


@dataclass(slots=True)
class Batches:
    """What is known of a sound so far. It holds no model, so it can be kept while other stages need the memory."""

    survey: Survey
    windows: list[list[Window]]
    """The windows of each batch."""
    language: str = ""
    words: dict[int, list[Word]] = field(default_factory=dict)
    """The words of each batch that has been heard, by its number."""

    def __len__(self) -> int:
        return len(self.windows)

    def number_at(self, time_ms: int) -> int:
        """The last batch that starts by this time, or else the first."""
        return max(bisect_right(self.windows, time_ms, key=lambda batch: batch[0].start_ms) - 1, 0)


def plan_batches(found: Survey, engine: LoadedWhisper) -> Batches:
    windows = plan_windows(found.speech)
    rest, sizes = iter(windows), batch_sizes(len(windows), engine.workers, engine.batch)
    return Batches(found, [list(islice(rest, size)) for size in sizes])


class Hearing:
    """A loaded recogniser at work on a sound's batches."""

    def __init__(self, request: TranscribeRequest, batches: Batches, engine: LoadedWhisper, pool: Executor) -> None:
        """Unless the language is known, this takes the time to hear it in a few windows."""
        self.batches, self.workers = batches, engine.workers
        self._request, self._pool = request, pool
        self._recogniser = Recogniser(engine.network, engine.vocabulary, request.hints)
        self._sampled: dict[Span, EncodedWindow] = {}
        batches.language = batches.language or request.language or self._main_language()

    def hear(self, numbers: Sequence[int]) -> Iterator[None]:
        """Yields as each of these batches, in turn, gets its `words`."""
        # The workers have enough in hand to go on while the caller is busy with a batch.
        return results_in_order(self._submitted(numbers), 2 * self.workers)

    def _submitted(self, numbers: Sequence[int]) -> Iterator[Future[None]]:
        """The encoder runs a window ahead for each other worker, so that none waits for a batch's last window."""
        windows = self.batches.windows
        encodings = (self._pool.submit(self._excerpt, window) for number in numbers for window in windows[number])
        ahead = list(islice(encodings, self.workers - 1))
        for number in numbers:
            ahead += islice(encodings, size := len(windows[number]))
            own, ahead = ahead[:size], ahead[size:]
            yield self._pool.submit(self._decode, number, own)

    def _decode(self, number: int, excerpts: list[Future[EncodedWindow]]) -> None:
        # The pool starts its tasks in order, so these are under way and waiting for them can't deadlock.
        encoded = [excerpt.result() for excerpt in excerpts]
        self.batches.words[number] = self._recogniser.words(
            encoded, self.batches.language, bool(self._request.language)
        )

    def _excerpt(self, window: Window) -> EncodedWindow:
        if sampled := self._sampled.pop(window.span_ms, None):
            return sampled
        return self._recogniser.listen(window, self.batches.survey.sound.read(window.frames))

    def _main_language(self) -> str:
        """A few windows vote for the language, and voting stops early once the rest can't change the result.

        The windows that were encoded for the vote are kept, so that their batches needn't encode them again.
        """
        windows = [window for batch in self.batches.windows for window in batch]
        voters, heard = spread_over(windows), list[EncodedWindow]()
        voting = {window.span_ms for window in voters}
        # Workers that the voters would leave idle start on the other windows.
        waiting = iter(voters + [window for window in windows if window.span_ms not in voting])
        while len(heard) < len(voters) and not is_settled(heard, sum(map(len, voters[len(heard) :]))):
            heard += self._pool.map(self._excerpt, islice(waiting, self.workers))
        self._sampled = {excerpt.window.span_ms: excerpt for excerpt in heard}
        return self._recogniser.main_language(heard[: len(voters)])


def is_settled(heard: list[EncodedWindow], frames_left: int) -> bool:
    """Whether one language leads every other by more frames than are left to vote."""
    if not heard:
        return False
    *others, best = np.sort(np.sum([excerpt.votes() for excerpt in heard], axis=0))
    return bool(best - max(others, default=0) > frames_left)


def batch_sizes(windows: int, workers: int, most: int) -> list[int]:
    """How many windows each batch has. Larger batches are cheaper, and smaller ones give their lines sooner.

    So every worker's first batch has one window, and its second two. The rest are shared out evenly, with the smallest
    last, so that the workers finish together.
    """
    sizes: list[int] = []
    for size in range(1, most):
        if windows - sum(sizes) >= size * workers:
            sizes += [size] * workers
    left = windows - sum(sizes)
    count = min(left, workers * math.ceil(left / (workers * most)))
    return sizes + [len(range(first, left, count)) for first in range(count)]
