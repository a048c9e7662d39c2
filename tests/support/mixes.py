"""Mix plans for tests and benchmarks, and FFmpeg's loudness meter to check them by."""

import hashlib
from contextlib import suppress

import av
import numpy as np
from av.filter import Graph

from core.media.decode import audio_frame
from core.media.plans import MixPlan, PlacedRecording, Span
from core.media.probe import probe
from tests.support.media import RATE, write_wav


def clip(folder, sound, start_ms, acceleration=1.0, rate=RATE):
    path = write_wav(folder / f"{hashlib.sha256(sound.tobytes()).hexdigest()[:16]}.wav", sound, rate)
    return PlacedRecording(path, start_ms, round(1000 * len(sound) / rate), acceleration)


def mix_plan(source, clips=(), speech=(), mode="duck", kept=(), track=None, **options):
    """`speech` and `kept` are pairs of milliseconds."""
    speech, kept = (tuple(Span(*span) for span in spans) for spans in (speech, kept))
    cache = source.parent / "cache"
    return MixPlan(source, track, probe(source).duration_ms, mode, tuple(clips), speech, kept, cache, **options)


def metered(sound):
    """Integrated loudness in LUFS and true peak in dBTP of 48 kHz sound, by FFmpeg's `ebur128`."""
    sound = sound.reshape(len(sound), -1).astype(np.float32)
    graph = Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=RATE, format="fltp", layout=f"{sound.shape[1]}c"),
        graph.add("ebur128", "metadata=1:peak=true"),
        graph.add("abuffersink"),
    ).configure()
    figures = {}
    for first in range(0, len(sound), 4800):
        graph.push(audio_frame(sound[first : first + 4800], RATE, first))
        with suppress(av.BlockingIOError):
            figures |= graph.pull().metadata
    return float(figures["lavfi.r128.I"]), 20 * np.log10(float(figures["lavfi.r128.true_peak"]))
