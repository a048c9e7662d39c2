"""One quick pass over the whole sound, ahead of recognition. It comes out the same when a run is resumed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.engines.transcribe.interface import no_speech
from core.engines.transcribe.speakers import Speakers, find_speakers
from core.engines.transcribe.speech import Speech, scan
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints
from core.media.decode import speech_blocks


@dataclass(frozen=True, slots=True)
class Survey:
    speech: Speech
    speakers: Speakers
    silences: list[tuple[int, int]]


def survey(
    source: Path, track: int | None, speaker_count: int | None, check: Callable[[], None] = lambda: None
) -> Survey:
    """`check` is called every half minute of sound, and can raise to stop the survey."""
    parts, prints, first_frame = [], [], 0
    for frames, found in scan(speech_blocks(source, track)):
        check()
        parts.append(found)
        prints.append(take_voiceprints(frames, found.voiced(), first_frame))
        first_frame += len(frames)
    speech = Speech.join(parts)
    if not speech.voiced().any():
        raise no_speech(source)
    return Survey(speech, find_speakers(Voiceprints.join(prints), speaker_count), speech.silences())
