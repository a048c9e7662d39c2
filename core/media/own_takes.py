"""A person's raw sound to a recording: without rumble, without the room and the clicks around the speech, and level.

Unlike a synthetic voice, a microphone hears a floor of noise and the key that started and stopped it. So speech is
sound that stands above that floor and is sustained, which a click is not. The speaker's own pauses are kept.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.errors import Code, DubroomError
from core.media.decode import dialogue_of, downmixed_blocks
from core.media.loudness import PER_MS, RATE
from core.media.probe import probe
from core.media.recording_marks import with_marks
from core.media.samples import Samples, wav_bytes
from core.media.truncation import check_whole
from core.messages import tr
from core.model.limits import MAX_TAKE_MS

Span = tuple[int, int]
Phrases = list[tuple[Samples, int]]
"""Each phrase's sound, and how many milliseconds of silence follow it."""

_FRAME_MS = 10
_FRAME = _FRAME_MS * PER_MS
_RUMBLE_HZ = (45, 80)
"""Everything below the first is removed, and nothing above the second."""
_ABOVE_NOISE_DB = 6
_QUIETEST_DB = -48
"""Against the take's loud frames. A final "f" or "th" lies 35 to 45 dB below them."""
_VOWEL_MS, _VOWEL_DB = 60, -18
_MURMUR_MS, _MURMUR_DB = 150, -28
"""Sound is speech if it stays as loud as a vowel for a moment, or as loud as a murmur for longer."""
_CLOSURE_MS = 150
"""The silence inside a word, as before a final "t", is no longer than this."""
_LEAST_CONTRAST_DB = 9
_FAINTEST_DBFS, _FAINTEST_STEADY_DBFS = -62, -34
"""Sound that never rises above its own floor is the room's, unless it is as loud as the second of these."""
_LEAD_MS, _TRAIL_MS, _FADE_MS = 30, 50, 20
_SHORTEST_PAUSE_MS = 40
"""What is left of a pause between the margins of two phrases."""
_LONGEST_PAUSES_MS = (900, 450, 180)
"""A take keeps pauses up to the first of these lengths that lets it fit its line."""
_LEVEL, _PEAK = 0.14, 0.95
_CLIPPED_SHARE = 0.002


def read_sound(path: Path) -> Samples:
    """A file's sound as mono at the mixer's rate. Refuses one that is too long before decoding any of it."""
    check_whole(path)
    info = probe(path)
    if not ((track := info.audio_track(None)) and track.channels):
        message = tr("{name} has no sound that can be read. Choose another file.", name=path.name)
        raise DubroomError(Code.NO_AUDIO, message)
    if info.duration_ms > MAX_TAKE_MS:
        message = tr(
            "{name} is longer than {minutes} minutes, which is too long for one line. Cut the line out of it first.",
            name=path.name,
            minutes=MAX_TAKE_MS // 60_000,
        )
        raise DubroomError(Code.INVALID_INPUT, message, rule="maximumDuration", maximum=MAX_TAKE_MS)
    blocks = downmixed_blocks(path, None, RATE, dialogue_of(path, None))
    left, right = np.concatenate([np.zeros((0, 2), np.float32), *blocks]).T
    # A miswired microphone puts the channels out of phase, and their sum is then silence.
    return np.asarray((left + np.copysign(1, (left * right).sum()) * right) / 2, np.float32)


def is_clipped(sound: Samples) -> bool:
    return bool(np.count_nonzero(np.abs(sound) > 0.999) > _CLIPPED_SHARE * len(sound))


def spoken_phrases(sound: Samples) -> Phrases:
    """The speech in mono sound at the mixer's rate, at a recording's level. It is empty if nobody speaks."""
    if len(sound) < _VOWEL_MS * PER_MS:
        return []
    sound = _without_rumble(sound)
    spans = _speech(sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME).var(axis=1))
    padded: list[Span] = []
    for first, stop in spans:
        start_ms, end_ms = max(0, first * _FRAME_MS - _LEAD_MS), stop * _FRAME_MS + _TRAIL_MS
        padded.append((start_ms, min(end_ms, len(sound) // PER_MS)))
    if not (pieces := [sound[start_ms * PER_MS : end_ms * PER_MS] for start_ms, end_ms in padded]):
        return []
    speech = np.concatenate(pieces)
    gain = min(_LEVEL / float(speech.std()), _PEAK / float(np.abs(speech).max()))
    pauses_ms = [following[0] - span[1] for span, following in pairwise(padded)]
    return [(_faded(piece * np.float32(gain)), ms) for piece, ms in zip(pieces, [*pauses_ms, 0], strict=True)]


def tightened(phrases: Phrases, room_ms: int) -> Phrases:
    """The phrases with their long pauses shortened, and more so if the line would otherwise be sped up."""
    for longest_ms in _LONGEST_PAUSES_MS:
        shorter = [(sound, min(pause_ms, longest_ms)) for sound, pause_ms in phrases]
        if length_ms(shorter) <= room_ms:
            break
    return shorter


def length_ms(phrases: Phrases) -> int:
    return sum(len(sound) // PER_MS + pause_ms for sound, pause_ms in phrases) - phrases[-1][1]


def phrases_between(sound: Samples, pauses: Sequence[Span]) -> Phrases:
    """A finished take's phrases, from its marked pauses."""
    starts, ends = [0, *(end_ms for _, end_ms in pauses)], [*pauses, (len(sound) // PER_MS,) * 2]
    return [(sound[at * PER_MS : start * PER_MS], end - start) for at, (start, end) in zip(starts, ends, strict=True)]


def take_wav(phrases: Phrases) -> bytes:
    """A recording of the phrases, marked with the pauses between them."""
    pieces, pauses, at_ms = [], [], 0
    for sound, pause_ms in phrases[:-1]:
        pause_ms, at_ms = max(pause_ms, _SHORTEST_PAUSE_MS), at_ms + len(sound) // PER_MS
        pieces += [sound, np.zeros(pause_ms * PER_MS, np.float32)]
        pauses.append((at_ms, at_ms := at_ms + pause_ms))
    return with_marks(wav_bytes(np.concatenate([*pieces, phrases[-1][0]]), RATE), 1.0, pauses)


def _speech(power: Samples) -> list[Span]:
    """The first frame of each phrase, and the frame after its last."""
    levels_db = 10 * np.log10(power + 1e-12)
    loud_db = float(_sustained(levels_db, _VOWEL_MS).max(initial=-120))
    if loud_db < _FAINTEST_DBFS:
        return []
    # A device gives exact silence while it starts, which says nothing of the room.
    live = _sustained(levels_db, _VOWEL_MS) > -100
    floor_db = float(np.percentile(levels_db[: len(live)][live], 10))
    if loud_db - floor_db < _LEAST_CONTRAST_DB:
        if loud_db < _FAINTEST_STEADY_DBFS:
            return []
        floor_db = loud_db - 2 * _LEAST_CONTRAST_DB
    # Speech that was already trimmed has no floor but its own softest sounds, which must not be taken for the room.
    has_lull = (_sustained(-levels_db, 2 * _CLOSURE_MS) > -floor_db - _ABOVE_NOISE_DB).any()
    sounding = levels_db > max(floor_db + _ABOVE_NOISE_DB if has_lull else -120, loud_db + _QUIETEST_DB)
    frames = np.flatnonzero(sounding)
    breaks = np.flatnonzero(np.diff(frames) > _CLOSURE_MS // _FRAME_MS + 1)
    islands = [(int(run[0]), int(run[-1]) + 1) for run in np.split(frames, breaks + 1) if len(run)]

    relative_db = np.where(sounding, levels_db, -120) - loud_db

    def is_speech(island: Span) -> bool:
        own_db = relative_db[slice(*island)]
        tests = ((_VOWEL_MS, _VOWEL_DB), (_MURMUR_MS, _MURMUR_DB))
        return any((_sustained(own_db, ms) > least_db).any() for ms, least_db in tests)

    spoken = [number for number, island in enumerate(islands) if is_speech(island)]
    # A faint sound between two phrases may be a word, so only those before the first and after the last are dropped.
    return islands[spoken[0] : spoken[-1] + 1] if spoken else []


def _sustained(levels_db: NDArray[np.floating], ms: int) -> NDArray[np.floating]:
    """For each frame, the level that is kept up for this long from it."""
    count = ms // _FRAME_MS
    return sliding_window_view(levels_db, count).min(axis=1) if len(levels_db) >= count else levels_db[:0]


def _without_rumble(sound: Samples) -> Samples:
    size = (len(sound) // RATE + 2) * RATE  # The padding keeps the filter's ringing from wrapping round.
    spectrum = np.fft.rfft(sound - sound.mean(), size)
    low = _RUMBLE_HZ[1] * size // RATE
    spectrum[:low] *= np.sin(np.interp(np.arange(low) * RATE / size, _RUMBLE_HZ, (0, np.pi / 2))) ** 2
    return np.asarray(np.fft.irfft(spectrum, size)[: len(sound)], np.float32)


def _faded(sound: Samples) -> Samples:
    fade = np.linspace(0, 1, min(_FADE_MS * PER_MS, len(sound) // 2), dtype=np.float32)
    sound[: len(fade)] *= fade
    sound[len(sound) - len(fade) :] *= fade[::-1]
    return sound
