"""Recognition on this computer. Memory stays flat: only the windows that are being worked on are held as sound."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, pairwise

from core.engines.folder import ModelFolder
from core.engines.transcribe.interface import Heard, TranscribeRequest
from core.engines.transcribe.languages import whisper_code
from core.engines.transcribe.loading import Engine, load_engine
from core.engines.transcribe.recogniser import Clip, Recogniser
from core.engines.transcribe.sentences import Word
from core.engines.transcribe.speech import FRAME_MS
from core.engines.transcribe.survey import Survey, no_speech, survey
from core.engines.transcribe.transcript import Transcript
from core.engines.transcribe.windows import Window, plan_windows, window_sounds
from core.media.decode import Samples

_Batch = list[tuple[Window, Samples]]


def transcribe(request: TranscribeRequest, models: ModelFolder) -> Iterator[Heard]:
    """The first batch has no lines: it tells the language, as soon as that is known."""
    # Both refuse, if they must, before the sound is read.
    whisper_code(request.language or "en")
    models.path(request.model)
    with ThreadPoolExecutor(1, "loading") as loader:
        loading = loader.submit(load_engine, models, request.model)
        found = survey(request.source, request.audio_track, request.speaker_count)
    engine = loading.result()
    pool = ThreadPoolExecutor(engine.workers, "recognition")
    try:
        yield from _recognise(request, found, engine, pool)
    finally:
        pool.shutdown(cancel_futures=True)


def _recognise(request: TranscribeRequest, found: Survey, engine: Engine, pool: ThreadPoolExecutor) -> Iterator[Heard]:
    recogniser = Recogniser(engine.network, engine.vocabulary, request.hints)
    total_ms = len(found.speech.gain) * FRAME_MS
    windows = plan_windows(found.speech, request.resume_ms)
    batches = _batches(request, found, windows, engine)
    if request.language:
        language, started = request.language, []
    else:
        # A resumed run has to find the same language, so it too listens to the beginning.
        opening = _batches(request, found, plan_windows(found.speech), engine) if request.resume_ms else batches
        first = list(islice(opening, 2))
        clips = list(pool.map(lambda batch: recogniser.listen(*batch[0]), first))
        language = recogniser.main_language(clips)
        started = [] if request.resume_ms else list(zip(first, clips, strict=True))
        del first, clips

    def work(batch: _Batch, listened: list[Clip]) -> tuple[list[Word], int]:
        listened += [recogniser.listen(*window) for window in batch[len(listened) :]]
        return recogniser.words(listened, language, bool(request.language)), batch[-1][0].end_ms

    working: deque[Future[tuple[list[Word], int]]] = deque(pool.submit(work, batch, [clip]) for batch, clip in started)
    del started
    transcript = Transcript(found.speakers, request.resume_ms)
    heard = Heard(language, (), request.resume_ms, request.resume_ms / total_ms, found.speakers.pitches_hz)
    silent = not request.resume_ms
    while True:
        # The workers have enough in hand to go on while the caller translates and voices a batch.
        working.extend(pool.submit(work, batch, []) for batch in islice(batches, 2 * engine.workers - len(working)))
        yield heard
        if not working:
            return
        words, until_ms = working.popleft().result()
        last = until_ms == windows[-1].end_ms
        silent = silent and not words
        if last and silent:
            raise no_speech(request.source)
        lines, done_ms = transcript.add(words, total_ms if last else until_ms, last)
        heard = Heard(language, lines, done_ms, min(done_ms / total_ms, 1), found.speakers.pitches_hz)


def _batches(request: TranscribeRequest, found: Survey, windows: list[Window], engine: Engine) -> Iterator[_Batch]:
    """As large as the engine takes, and as many for each worker, so that all finish together."""
    count = min(len(windows), engine.workers * math.ceil(len(windows) / (engine.workers * engine.batch)))
    sounds = zip(windows, window_sounds(request.source, request.audio_track, found.speech, windows), strict=True)
    for start, stop in pairwise(len(windows) * number // max(count, 1) for number in range(count + 1)):
        yield list(islice(sounds, stop - start))
