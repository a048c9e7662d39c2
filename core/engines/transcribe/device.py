"""Recognition on this computer. Memory stays flat: only the windows that are being worked on are held as sound."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from core.engines.models.catalog import recognisers
from core.engines.models.folder import ModelFolder
from core.engines.models.whisper_languages import whisper_code
from core.engines.transcribe.interface import Heard, HeardLine, TranscribeRequest, no_speech
from core.engines.transcribe.loading import LoadedWhisper, load_whisper, unused_card_notice
from core.engines.transcribe.recogniser import Excerpt, Recogniser
from core.engines.transcribe.sentences import Word
from core.engines.transcribe.speech import FRAME_MS
from core.engines.transcribe.survey import Survey, survey
from core.engines.transcribe.transcript import Transcript
from core.engines.transcribe.windows import Window, plan_windows, spread_over, window_sounds
from core.notices import notify


def load(model_id: str, models: ModelFolder) -> None:
    """An empty id loads the recogniser that a dub takes by default."""
    load_whisper(models, model_id or recognisers(models.is_installed)[0].id)


def transcribe(request: TranscribeRequest, models: ModelFolder) -> Iterator[Heard]:
    """The first batch has no lines: it tells the language, as soon as that is known."""
    # Both refuse, if they must, before the sound is read.
    whisper_code(request.language or "en")
    models.path(request.model)
    with ThreadPoolExecutor(1, "loading") as loader:
        loading = loader.submit(load_whisper, models, request.model)
        found = survey(request.source, request.audio_track, request.speaker_count)
    engine = loading.result()
    if engine.cuda_failure:
        notify(unused_card_notice(engine.cuda_failure))
    pool = ThreadPoolExecutor(engine.workers, "recognition")
    try:
        yield from _recognise(request, found, engine, pool)
    finally:
        pool.shutdown(cancel_futures=True)
    engine.network.rest()


def _recognise(
    request: TranscribeRequest, found: Survey, engine: LoadedWhisper, pool: ThreadPoolExecutor
) -> Iterator[Heard]:
    recogniser = Recogniser(engine.network, engine.vocabulary, request.hints)

    def listen(windows: list[Window]) -> Iterator[Future[Excerpt]]:
        sounds = window_sounds(request.source, request.audio_track, found.speech, windows)
        for window, sound in zip(windows, sounds, strict=True):
            span = window.span_ms
            yield sampled.pop(span) if span in sampled else pool.submit(recogniser.listen, window, sound)

    def decode(batch: list[Future[Excerpt]]) -> tuple[list[Word], int]:
        # The pool starts its tasks in order, so these are under way and waiting for them can't deadlock.
        listened = [excerpt.result() for excerpt in batch]
        return recogniser.words(listened, language, bool(request.language)), listened[-1].window.end_ms

    windows = plan_windows(found.speech, request.resume_ms)
    sampled: dict[tuple[int, int], Future[Excerpt]] = {}
    if not (language := request.language or ""):
        # A resumed run has to find the same language, so it too samples the whole. The samples wait for their turn.
        for window in spread_over(plan_windows(found.speech) if request.resume_ms else windows):
            sampled[window.span_ms] = next(listen([window]))
        voters = list(sampled.values())
        # Workers that the samples would leave idle make a start on the rest.
        for window in [one for one in windows if one.span_ms not in sampled][: -len(voters) % engine.workers]:
            sampled[window.span_ms] = next(listen([window]))
        language = recogniser.main_language([excerpt.result() for excerpt in voters])
    excerpts = listen(windows)
    batches = (pool.submit(decode, list(islice(excerpts, size))) for size in _batch_sizes(len(windows), engine))

    total_ms = len(found.speech.gain) * FRAME_MS
    transcript = Transcript(found.speakers, found.silences, request.resume_ms)
    working: deque[Future[tuple[list[Word], int]]] = deque()
    lines: tuple[HeardLine, ...] = ()
    done_ms, silent = request.resume_ms, not request.resume_ms
    while True:
        # The workers have enough in hand to go on while the caller is busy with a batch.
        working.extend(islice(batches, 2 * engine.workers - len(working)))
        yield Heard(language, lines, done_ms, min(done_ms / total_ms, 1), found.speakers.pitches_hz)
        if not working:
            return
        words, until_ms = working.popleft().result()
        last = until_ms == windows[-1].end_ms
        silent = silent and not words
        if last and silent:
            raise no_speech(request.source)
        lines, done_ms = transcript.add(words, total_ms if last else until_ms, last)


def _batch_sizes(windows: int, engine: LoadedWhisper) -> list[int]:
    """As many for each worker and the smallest last, so that the workers finish together."""
    count = min(windows, engine.workers * math.ceil(windows / (engine.workers * engine.batch)))
    return [len(range(first, windows, count)) for first in range(count)]
