"""Short episodes in which real synthetic voices take turns, each with its subtitles beside it."""

from functools import cache

import numpy as np
from piper import PiperVoice, SynthesisConfig

from core.commands.projects.settings import EditProject, RenameSpeaker
from tests.support.media import write_wav
from tests.support.models import real_models

VOICES = {
    "woman": "piper:en_US-ljspeech-medium",
    "man": "piper:en_US-john-medium",
    "guest": "piper:en_US-kristin-medium",
}
SENTENCES = [
    "We left the harbour before sunrise, with a steady wind behind us and the hold full of grain.",
    "My brother told me a very different story about that voyage when he came home in the winter.",
]
_RATE = 22050


@cache
def _sentences(who):
    folder = real_models(VOICES[who]).path(VOICES[who])
    voice = PiperVoice.load(folder / "voice.onnx", folder / "voice.json")
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    return [np.concatenate([one.audio_float_array for one in voice.synthesize(text, steady)]) / 2 for text in SENTENCES]


def write_episode(path, people, sentence=0, labels=None):
    """Each of `people` says one sentence. Episodes that differ in neither people nor sentence are the same file."""
    parts, cues, at_ms = [], [], 0
    for number, who in enumerate(people):
        parts += [_sentences(who)[sentence], np.zeros(_RATE // 2, np.float32)]
        end_ms = at_ms + len(parts[-2]) * 1000 // _RATE
        times = " --> ".join(f"00:00:{ms // 1000:02},{ms % 1000:03}" for ms in (at_ms, end_ms))
        label = f"<v {labels[who]}>" if labels else ""
        cues.append(f"{number + 1}\n{times}\n{label}The house of the {who} is small.\n")
        at_ms = end_ms + 500
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".srt").write_text("\n".join(cues), encoding="utf-8")
    return write_wav(path, np.concatenate(parts), _RATE)


def names_of(project):
    """Each line's speaker, in time order."""
    return [project.speakers[segment.speaker_id].name for segment in project.segments]


def parts_of(project, language):
    dub = project.in_language(language).dub
    return {one.name: (dub.part(key).voice, dub.part(key).pitch_shift) for key, one in project.speakers.items()}


def rename(library, project, **names):
    speakers = [RenameSpeaker(name=old, new_name=new) for new, old in names.items()]
    library.bus.call(EditProject(project_id=project.id, speakers=speakers))
    return library.projects.get(project.id)


def cast_of(library, series_id):
    return [one.name for one in library.series.get(series_id).cast]
