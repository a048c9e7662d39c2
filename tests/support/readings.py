"""Recordings whose words a test chooses, whatever their lines say."""

from functools import cache

import numpy as np
from piper import PiperVoice, SynthesisConfig

from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetText
from core.media.samples import wav_bytes
from tests.support.models import real_models
from tests.support.projects import add_project

VOICE = "piper:en_US-ljspeech-medium"
TEXTS = (
    "We walked to the old station in the morning.",
    "She bought 25 apples at the market.",
    "Please close the window before you leave.",
    "The children are playing in the garden.",
)
MISREADING = "Please close the banana before you leave."


@cache
def _voice():
    folder = real_models(VOICE).path(VOICE)
    return PiperVoice.load(folder / "voice.onnx", folder / "voice.json")


@cache
def said(text):
    """A WAV file, which is the same on every run."""
    chunks = _voice().synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    return wav_bytes(np.concatenate([chunk.audio_float_array for chunk in chunks]) / 2, _voice().config.sample_rate)


def read_out(library, project_id, words):
    """Give lines recordings that say these words, by segment id."""
    project = library.projects.get(project_id)
    recordings = library.recordings.of(project)
    for segment_id, text in words.items():
        recordings.save(recordings.address(project.segments.get(segment_id)), said(text))


def misread_project(library, **options):
    """Four recorded English lines, of which the third says a wrong word. No edit voices a line anew."""
    real_models("whisper-tiny")
    settings = {"target_language": "en", "source_language": "de", "model": "whisper-tiny", "voice": "server:alto"}
    project = add_project(library, len(TEXTS), **settings | options)
    operations = [SetText(id=key, target_text=text) for key, text in enumerate(TEXTS, 1)]
    library.bus.call(EditSegments(project_id=project.id, operations=operations))
    read_out(library, project.id, dict(enumerate(TEXTS, 1)) | {3: MISREADING})
    return project.id
