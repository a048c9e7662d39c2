"""A sound's speech in batches of windows, which are recognised in any order, each at most once.

The survey alone decides what a batch holds, and each window's sound is read by itself. So a batch has the same words
whether it is heard first, last or after a restart. Only the windows that are being worked on are held as sound.
"""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice

from core.engines.transcribe.interface import TranscribeRequest
from core.engines.transcribe.loading import LoadedWhisper
from core.engines.transcribe.recogniser import Excerpt, Recogniser
from core.engines.transcribe.sentences import Word
from core.engines.transcribe.survey import Survey
from core.engines.transcribe.windows import Window, plan_windows, spread_over, window_sounds
from core.model.spans import Span


class Batches:
    def __init__(self, request: TranscribeRequest, found: Survey, engine: LoadedWhisper, pool: Executor) -> None:
        """Unless the request names the language, this takes the time to hear it in a few windows."""
        self.survey, self.engine = found, engine
        self.words: dict[int, list[Word]] = {}
        """The words of each batch that has been heard, by its number."""
        self._request = request
        self._recogniser = Recogniser(engine.network, engine.vocabulary, request.hints)
        windows = plan_windows(found.speech)
        rest = iter(windows)
        self._batches = [list(islice(rest, size)) for size in batch_sizes(len(windows), engine.workers, engine.batch)]
        self._sampled: dict[Span, Excerpt] = {}
        self.language = request.language or self._main_language(windows, pool)

    def __len__(self) -> int:
        return len(self._batches)

    def number_at(self, time_ms: int) -> int:
        """The last batch that starts by this time, or else the first."""
        return max(bisect_right(self._batches, time_ms, key=lambda batch: batch[0].start_ms) - 1, 0)

    def hear(self, numbers: Iterable[int], pool: Executor) -> Iterator[None]:
        """Yields as each of these batches, in turn, gets its `words`."""

        def submitted(number: int) -> Future[None]:
            excerpts = [pool.submit(self._excerpt, window) for window in self._batches[number]]
            return pool.submit(self._decode, number, excerpts)

        waiting, working = map(submitted, numbers), deque[Future[None]]()
        while True:
            # The workers have enough in hand to go on while the caller is busy with a batch.
            working.extend(islice(waiting, 2 * self.engine.workers - len(working)))
            if not working:
                return
            yield working.popleft().result()

    def _decode(self, number: int, excerpts: list[Future[Excerpt]]) -> None:
        # The pool starts its tasks in order, so these are under way and waiting for them can't deadlock.
        encoded = [excerpt.result() for excerpt in excerpts]
        self.words[number] = self._recogniser.words(encoded, self.language, bool(self._request.language))

    def _excerpt(self, window: Window) -> Excerpt:
        if sampled := self._sampled.pop(window.span_ms, None):
            return sampled
        [sound] = window_sounds(self._request.source, self._request.audio_track, self.survey.speech, [window])
        return self._recogniser.listen(window, sound)

    def _main_language(self, windows: list[Window], pool: Executor) -> str:
        """The encoded samples wait for their batches' turn. Workers that they would leave idle start on the rest."""
        voters = spread_over(windows)
        voting = {window.span_ms for window in voters}
        others = [window for window in windows if window.span_ms not in voting][: -len(voters) % self.engine.workers]
        excerpts = list(pool.map(self._excerpt, voters + others))
        self._sampled = {excerpt.window.span_ms: excerpt for excerpt in excerpts}
        return self._recogniser.main_language(excerpts[: len(voters)])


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
