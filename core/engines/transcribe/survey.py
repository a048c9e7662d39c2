"""One quick pass over the whole sound, ahead of recognition. It comes out the same when a run is resumed."""

from dataclasses import dataclass
from pathlib import Path

from core.engines.transcribe.speakers import Speakers
from core.engines.transcribe.speech import Speech, scan
from core.errors import Code, DubroomError
from core.media.decode import speech_blocks
from core.messages import tr


@dataclass(frozen=True, slots=True)
class Survey:
    speech: Speech
    speakers: Speakers


def survey(source: Path, track: int | None, speaker_count: int | None) -> Survey:
    speech = Speech.join([found for _, found in scan(speech_blocks(source, track))])
    if not speech.voiced().any():
        raise no_speech(source)
    return Survey(speech, Speakers())


def no_speech(source: Path) -> DubroomError:
    message = tr(
        "No speech was found in {name}. Choose another audio track, or dub it from a subtitle file.", name=source.name
    )
    return DubroomError(Code.NO_SPEECH, message)
