"""Speech recognised by a provider. Finding speech, speakers and lines stays on this computer, so silence isn't sent.

The windows are the same in every run, and a cloud's answers are kept. So none is paid for again by a resumed run, by
one with another number of speakers, or by the command line dubbing the video into another language.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.engines.models.whisper_languages import LANGUAGES, language_tag, whisper_code
from core.engines.providers import openai, refusals
from core.engines.providers.answers import Answers, answer_key
from core.engines.providers.concurrency import concurrently
from core.engines.providers.connection import Connection
from core.engines.providers.registry import ProviderModel
from core.engines.providers.word_times import timed_words
from core.engines.transcribe.interface import Heard, TranscribeRequest
from core.engines.transcribe.sentences import LONGEST_LINE_MS, Word, cut_lines
from core.engines.transcribe.speech import FRAME_MS
from core.engines.transcribe.survey import Survey, survey
from core.engines.transcribe.windows import Window, plan_windows, spread_over
from core.errors import Code
from core.languages import english_name
from core.media.decode import SPEECH_RATE
from core.media.input_file import file_identity
from core.media.samples import Samples, wav_bytes
from core.messages import mark

TIMED_WINDOW_MS = 120_000
"""A window of this length is under 4 MB as WAV, and OpenAI accepts 25 MB."""
_DOUBTFUL_LOGPROB = -1.0
_WHISPER_NAMES = {"bengali": "bn", "myanmar": "my", "nynorsk": "nn", "moldavian": "ro", "maori": "mi"}


@dataclass(frozen=True, slots=True)
class _Part:
    number: int
    count: int
    samples: frozenset[int]
    """The numbers of the parts that tell the main language. They are sent first."""
    window: Window
    key: str
    survey: Survey


def transcribe(
    connection: Connection, engine: ProviderModel, request: TranscribeRequest, answers: Answers
) -> Iterator[Heard]:
    code = whisper_code(request.language) if request.language else ""

    def work(task: tuple[_Part, Samples]) -> list[tuple[_Part, openai.Transcription]]:
        part, sound = task
        if kept := answers.find([part.key]).get(part.key):
            return [(part, connection.parse(openai.Transcription, kept))]
        answer = openai.transcribe(connection, engine.model, wav_bytes(sound.ravel(), SPEECH_RATE), code, request.hints)
        answers.keep({part.key: answer.model_dump_json().encode()})
        return [(part, answer)]

    arrived: dict[int, tuple[_Part, openai.Transcription]] = {}
    number, main = 0, request.language or ""
    for part, answer in concurrently(connection, _parts(connection, engine, request), work, late=lambda _: None):
        arrived[part.number] = part, answer
        if not main and part.samples <= arrived.keys():
            main = _main_language(engine, [arrived[sample] for sample in sorted(part.samples)])
        while main and number in arrived:
            part, answer = arrived.pop(number)
            number += 1
            speakers = part.survey.speakers
            words = speakers.label(_words(answer, part.window, request.language or _language(answer) or main))
            lines = cut_lines(words, part.survey.silences, part.window.start_ms)
            yield Heard(main, tuple(lines), part.window.end_ms, number / part.count, speakers.pitches_hz)
            # A person's own server is free, and may run another model under this name tomorrow.
            if not engine.provider.is_cloud:
                answers.forget([part.key])


def _parts(
    connection: Connection, engine: ProviderModel, request: TranscribeRequest
) -> Iterator[tuple[_Part, Samples]]:
    """This is a generator, so that the survey runs on the requests' threads and doesn't delay a stop."""
    found = survey(request.source, request.audio_track, request.speaker_count, connection.check_wanted)
    planned = plan_windows(found.speech, TIMED_WINDOW_MS if openai.gives_times(engine.model) else LONGEST_LINE_MS)
    rests = (window[int(np.searchsorted(window.frames, request.resume_ms / FRAME_MS)) :] for window in planned)
    windows = [window for window in rests if window.voiced.any()]
    asked = replace(request, resume_ms=0, speaker_count=None), file_identity(request.source)
    numbers = {window.span_ms: number for number, window in enumerate(windows)}
    sampled = [] if request.language else spread_over(windows)
    samples = frozenset(numbers[window.span_ms] for window in sampled)
    others = [window for number, window in enumerate(windows) if number not in samples]
    for window in sampled + others:
        key = answer_key((asked, window.span_ms))
        yield _Part(numbers[window.span_ms], len(windows), samples, window, key, found), found.sound.read(window.frames)


def _main_language(engine: ProviderModel, samples: list[tuple[_Part, openai.Transcription]]) -> str:
    frames: Counter[str] = Counter()
    for part, answer in samples:
        if language := _language(answer):
            frames[language] += int(part.window.voiced.sum())
    if not frames:
        message = mark("{name} didn't say which language it heard. Choose the source language and try again.")
        raise refusals.failure(engine.provider, Code.UNSUPPORTED_LANGUAGE, message)
    return frames.most_common(1)[0][0]


def _language(answer: openai.Transcription) -> str:
    said = (answer.languages[0].code if answer.languages else answer.language or "").lower()
    names = {english_name(tag).lower(): tag for tag in LANGUAGES} | _WHISPER_NAMES
    tag = names.get(said) or language_tag(said.partition("-")[0])
    return tag if tag in LANGUAGES else ""


def _words(answer: openai.Transcription, window: Window, language: str) -> list[Word]:
    passages = answer.segments or [openai.TimedText(start=0, end=len(window) * FRAME_MS / 1000, text=answer.text)]
    words: list[Word] = []
    stop = 0
    for passage in passages:
        # A recogniser's times may overlap, run backwards or pass the end of the sound.
        start = min(max(stop, round(passage.start * 1000 / FRAME_MS)), len(window) - 1)
        stop = max(start + 1, round(passage.end * 1000 / FRAME_MS))
        doubtful = (passage.avg_logprob or 0) < _DOUBTFUL_LOGPROB
        words += timed_words(passage.text, window[start:stop], language, doubtful)
    return words
