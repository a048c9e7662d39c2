"""A recording as it is heard in the mix: stretched and shifted, with its rests, and at a given loudness."""

import wave
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.filter import Graph

from core.errors import Code, DubroomError
from core.media.decode import audio_frame
from core.media.fades import fade_ends
from core.media.loudness import PER_MS, RATE, limit, loudness, step_powers
from core.media.samples import Samples, read_wav, shifted_rate
from core.messages import tr

TAIL_MS = 60
"""How far past its planned length a stretched recording may end, as its pieces overlap where waves match."""

_FADE = 3 * PER_MS
_MOST_GAIN_DB = 40
_PIECE = 8192  # Filters get this many samples at a time, since FFmpeg reuses only small buffers.


@lru_cache(maxsize=8)
def recording_sound(
    path: Path, acceleration: float, lufs: float, rests: tuple[tuple[int, int], ...] = (), pitch_shift: float = 0.0
) -> Samples:
    """Mono at 48 kHz, measuring `lufs` when played on two channels. Shared between callers: don't write to it."""
    sound, rate = _read(path)
    played_rate = shifted_rate(rate, pitch_shift)
    sound = stretch(sound, played_rate, acceleration * (rate / played_rate))
    phrases = np.split(sound, [round(at_ms * PER_MS / acceleration) for at_ms, _ in rests])
    for number, (_, rest_ms) in enumerate(rests):
        if rest_ms < 0:  # The middle of the pause is left out.
            half, before = -rest_ms * PER_MS // 2, phrases[number]
            phrases[number : number + 2] = before[: max(0, len(before) - half)], phrases[number + 1][half:]
    for phrase in phrases:
        fade_ends(phrase, _FADE)
    if rests:
        padded = (np.pad(phrase, (0, max(0, ms) * PER_MS)) for phrase, (_, ms) in zip(phrases, rests, strict=False))
        sound = np.concatenate([*padded, phrases[-1]])
    for _ in range(4):  # The limiter takes some loudness back from a loud line.
        measured = loudness(2 * step_powers(sound[:, None])) if len(sound) else None
        if measured is None or abs(lufs - measured) < 0.1:
            break
        raised = (sound * np.float32(10 ** (min(lufs - measured, _MOST_GAIN_DB) / 20)))[:, None]
        limited = limit(raised)
        sound = limited[:, 0]
        if limited is raised:
            break
    return sound


def _read(path: Path) -> tuple[Samples, int]:
    try:
        return read_wav(path)
    except (OSError, EOFError, ValueError, wave.Error) as error:
        message = tr("A line's recording is missing or damaged. Generate the voices again.")
        raise DubroomError(Code.MEDIA_FAILED, message) from error


def stretch(sound: Samples, rate: int, acceleration: float) -> Samples:
    # atempo drops the end of its input, and above 2x skips samples: so it gets silence to drop, and two stages.
    tempos = [] if acceleration == 1 else [acceleration] if 0.5 <= acceleration <= 2 else [acceleration**0.5] * 2
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_abuffer(sample_rate=rate, format="fltp", layout="mono"),
        *(graph.add("atempo", f"{tempo:.6f}") for tempo in tempos),
        graph.add("aresample", str(RATE)),
        graph.add("abuffersink"),
    ).configure()
    padded, pieces = np.pad(sound, (0, rate // 2 if tempos else 0)), [np.zeros(0, np.float32)]
    for first in [*range(0, len(padded), _PIECE), None]:
        graph.push(None if first is None else audio_frame(padded[first : first + _PIECE, None], rate, first))
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                pieces.append(np.asarray(graph.pull().to_ndarray()[0], np.float32))
    planned = round(len(sound) * RATE / rate / acceleration)
    stretched = np.concatenate(pieces)[: planned + (TAIL_MS * PER_MS if tempos else 0)]
    late = np.flatnonzero(np.abs(stretched[planned:]) > 1e-4)
    return stretched[: planned + (late[-1] + _FADE if len(late) else 0)]
