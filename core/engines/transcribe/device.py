"""Recognition on this computer: of a whole sound, or of the stretch of it that is wanted next."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from core.engines.models.catalog import recognisers
from core.engines.models.folder import ModelFolder
from core.engines.models.whisper_languages import whisper_code
from core.engines.transcribe.batches import Batches, Hearing, plan_batches
from core.engines.transcribe.interface import Heard, TranscribeRequest, no_speech
from core.engines.transcribe.loading import load_whisper, unused_card_notice
from core.engines.transcribe.sentences import Word
from core.engines.transcribe.speech import FRAME_MS
from core.engines.transcribe.survey import survey
from core.engines.transcribe.transcript import Transcript
from core.media.input_file import file_identity
from core.notices import notify

_under_way: dict[object, Batches] = {}
"""The sound of which a stretch was last asked for. The next stretch of it then needs no survey."""


def load(model_id: str, models: ModelFolder) -> None:
    """An empty id loads the recogniser that a dub takes by default."""
    load_whisper(models, model_id or recognisers(models.is_installed)[0].id)


def transcribe(request: TranscribeRequest, models: ModelFolder) -> Iterator[Heard]:
    """The first batch has no lines: it tells the language, as soon as that is known."""
    # Both refuse, if they must, before the sound is read.
    whisper_code(request.language or "en")
    models.path(request.model)
    key = replace(request, resume_ms=0, stretch=None), file_identity(request.source)
    batches = _under_way.pop(key, None)
    _under_way.clear()
    with ThreadPoolExecutor(1, "loading") as loader:
        loading = loader.submit(load_whisper, models, request.model)
        found = batches.survey if batches else survey(request.source, request.audio_track, request.speaker_count)
    engine = loading.result()
    if engine.cuda_failure:
        notify(unused_card_notice(engine.cuda_failure))
    batches = batches or plan_batches(found, engine)
    engine.network.share_among(min(engine.workers, len(batches)))
    pool = ThreadPoolExecutor(engine.workers, "recognition")
    try:
        yield from _recognise(request, Hearing(request, batches, engine, pool))
    finally:
        pool.shutdown(cancel_futures=True)
        engine.network.rest()
        if request.stretch and len(batches.words) < len(batches):
            _under_way[key] = batches


def _recognise(request: TranscribeRequest, hearing: Hearing) -> Iterator[Heard]:
    batches = hearing.batches
    found, stretch = batches.survey, request.stretch
    total_ms = len(found.speech.gain) * FRAME_MS
    first_ms, end_ms = (stretch.first_ms, stretch.limit_ms) if stretch else (request.resume_ms, total_ms)
    first = batches.number_at(first_ms)
    planned = _planned(request, batches, first, hearing.workers)
    arriving = hearing.hear(planned)

    def words_of(number: int) -> list[Word]:
        while number not in batches.words:
            next(arriving if number in planned else hearing.hear([number]))
        return batches.words[number]

    def opened(number: int) -> Transcript:
        return Transcript(found.speakers, found.silences, (request.resume_ms, end_ms), is_at_start=not number)

    def begins_by(number: int, time_ms: int) -> bool:
        completed = opened(number).add(words_of(number))
        return completed is not None and completed[1][0] <= time_ms

    pitches_hz = found.speakers.pitches_hz
    yield Heard(batches.language, (), first_ms, min(first_ms / total_ms, 1), pitches_hz, first_ms)
    if first_ms >= end_ms:
        return
    while first and not begins_by(first, first_ms):
        first -= 1
    transcript = opened(first)
    for number in range(first, len(batches)):
        is_last = number == len(batches) - 1
        words = words_of(number)
        if is_last and len(batches.words) == len(batches) and not any(batches.words.values()):
            raise no_speech(request.source)
        if completed := transcript.add(words, max(total_ms, end_ms) if is_last else None):
            lines, (from_ms, done_ms) = completed
            yield Heard(batches.language, lines, done_ms, min(done_ms / total_ms, 1), pitches_hz, from_ms)
            if done_ms >= end_ms or (stretch and done_ms > first_ms and number >= max(planned, default=0)):
                return


def _planned(request: TranscribeRequest, batches: Batches, first: int, workers: int) -> list[int]:
    """The batches to hear. A stretch gets at least as many as it asks for, and the same number for each worker."""
    stretch = request.stretch
    stop = batches.number_at(stretch.limit_ms) + 1 if stretch else len(batches)
    unheard = [number for number in range(first, stop) if number not in batches.words]
    if not stretch:
        return unheard
    needed = max(1, sum(number <= batches.number_at(stretch.enough_ms) for number in unheard))
    return unheard[: needed + -needed % workers]
