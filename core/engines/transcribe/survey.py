"""One quick pass over the whole sound, ahead of recognition. It comes out the same when a run is resumed."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from core.engines.transcribe.interface import no_speech
from core.engines.transcribe.speakers import Speakers, find_speakers
from core.engines.transcribe.speech import Speech, scan
from core.engines.transcribe.spool import Spool
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints
from core.media.decode import speech_blocks
from core.model.spans import Span

_MOST_WAITING_BLOCKS = 16
"""The scan gets no further ahead of the voiceprints, so that a long sound never piles up in memory."""


@dataclass(frozen=True, slots=True)
class Survey:
    speech: Speech
    silences: list[Span]
    sound: Spool
    _speakers: Future[Speakers]

    @property
    def speakers(self) -> Speakers:
        """They are told apart in the background, so that recognition can start meanwhile."""
        return self._speakers.result()


def survey(
    source: Path, track: int | None, speaker_count: int | None, check: Callable[[], None] = lambda: None
) -> Survey:
    """`check` is called every half minute of sound, and can raise to stop the survey."""
    parts, first_frame, sound = [], 0, Spool()
    prints: list[Future[Voiceprints]] = []
    helper = ThreadPoolExecutor(1, "voiceprints")
    try:
        for frames, found in scan(speech_blocks(source, track)):
            check()
            parts.append(found)
            sound.append(frames)
            prints.append(helper.submit(take_voiceprints, frames, found.voiced(), first_frame))
            first_frame += len(frames)
            if len(prints) > _MOST_WAITING_BLOCKS:
                prints[-_MOST_WAITING_BLOCKS - 1].result()
        speech = Speech.join(parts)
        if not speech.voiced().any():
            raise no_speech(source)
        speakers = helper.submit(
            lambda: find_speakers(Voiceprints.join([one.result() for one in prints]), speaker_count)
        )
    finally:
        helper.shutdown(wait=False)
    return Survey(speech, speech.silences(), sound, speakers)
