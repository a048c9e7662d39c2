"""Sound that stands in for a person at a microphone, and lines that have it as their own take."""

import numpy as np

from core.commands.segments.own_takes import RecordTake
from tests.support.media import RATE, silence, tone


def spoken(*seconds, hz=300.0, level=0.2):
    """Phrases and the pauses between them, in turn. Each phrase is 100 Hz higher than the last, to tell them apart."""
    parts = (silence(one) if at % 2 else tone(one, hz + 50 * at, level) for at, one in enumerate(seconds))
    return np.concatenate(list(parts))


def click(level=0.7):
    """A key going down and up, and dying away in a room."""
    times = np.arange(RATE // 3) / RATE
    sound = np.random.default_rng(1).standard_normal(len(times)) * (np.exp(-times / 0.004) + np.exp(-times / 0.06) / 20)
    sound[4000:] += 0.7 * sound[:-4000].copy()
    return (level * sound / np.abs(sound).max()).astype(np.float32)


def in_a_room(sound, before_s=1.0, after_s=1.0, noise_db=-55):
    """With hiss, hum and an offset throughout, and a click at each end."""
    whole = np.concatenate([click(), silence(before_s), sound, silence(after_s), click()])
    hiss = np.random.default_rng(2).standard_normal(len(whole)) * 10 ** (noise_db / 20)
    return (whole + hiss + 0.02 + tone(len(whole) / RATE, 50, 0.003)).astype(np.float32)


def pcm(sound):
    return np.rint(sound.clip(-1, 1) * 32767).astype("<i2").tobytes()


def record_take(library, project_id, segment_id, sound, language=None):
    return library.bus.call(RecordTake(project_id=project_id, language=language, id=segment_id, pcm=pcm(sound)))
