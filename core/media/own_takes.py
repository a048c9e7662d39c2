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
from core.media.decode import mono_speech
from core.media.fades import fade_ends
from core.media.loudness import PER_MS, RATE
from core.media.probe import probe
from core.media.recording_marks import with_marks
from core.media.samples import Samples, wav_bytes
from core.media.truncation import check_whole
from core.messages import tr
from core.model.limits import MAX_TAKE_MS

Interval = tuple[int, int]
"""A start and an end, in milliseconds or in frames."""
Phrases = list[tuple[Samples, int]]
"""Each phrase's sound, and how many milliseconds of silence follow it."""

_FRAME_MS = 10
_FRAME = _FRAME_MS * PER_MS
_RUMBLE_HZ = (45, 80)
"""Everything below the first is removed, and nothing above the second."""
_ABOVE_NOISE_DB = 6
_VOWEL_MS, _VOWEL_DB = 60, -22
"""A vowel holds its level for this long, and lies no further than this below the take's loudest one."""
_ECHO_MS, _DYING_DB = 100, 11
"""Sound that lies this far below a peak of the last moment is dying away, as a click does in a room."""
_QUIETEST_DB = -46
"""Speech lies no further than this below the loudest vowel. A final "f" or "th" lies 35 to 45 dB below it."""
_PAUSE_DB = -42
"""Between two phrases, anything below this is silence, however quiet the room is."""
_ONSET_MS, _RELEASE_MS = 300, 450
"""How long consonants and weak syllables may last before a line's first vowel, and after its last."""
_CLOSURE_MS = 150
"""The silence inside a word, as before a final "t", is no longer than this."""
_ROOM_MS = 300
"""The room's noise is measured over this long, just beyond the reach of the speech."""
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
    return mono_speech(path, None, RATE)


def is_clipped(sound: Samples) -> bool:
    return bool(np.count_nonzero(np.abs(sound) > 0.999) > _CLIPPED_SHARE * len(sound))


def spoken_phrases(sound: Samples) -> Phrases:
    """The speech in mono sound at the mixer's rate, at a recording's level. It is empty if nobody speaks."""
    if len(sound) < _VOWEL_MS * PER_MS:
        return []
    sound = _without_rumble(sound)
    spans = _speech(sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME).var(axis=1))
    padded: list[Interval] = []
    for first, stop in spans:
        start_ms, end_ms = max(0, first * _FRAME_MS - _LEAD_MS), stop * _FRAME_MS + _TRAIL_MS
        padded.append((start_ms, min(end_ms, len(sound) // PER_MS)))
    if not (pieces := [sound[start_ms * PER_MS : end_ms * PER_MS] for start_ms, end_ms in padded]):
        return []
    speech = np.concatenate(pieces)
    gain = min(_LEVEL / float(speech.std()), _PEAK / float(np.abs(speech).max()))
    pauses_ms = [following[0] - span[1] for span, following in pairwise(padded)]
    phrases = (fade_ends(piece * np.float32(gain), _FADE_MS * PER_MS) for piece in pieces)
    return list(zip(phrases, [*pauses_ms, 0], strict=True))


def tightened(phrases: Phrases, room_ms: int) -> Phrases:
    """The phrases with their long pauses shortened, and more so if the line would otherwise be sped up."""
    for longest_ms in _LONGEST_PAUSES_MS:
        shorter = [(sound, min(pause_ms, longest_ms)) for sound, pause_ms in phrases]
        if length_ms(shorter) <= room_ms:
            break
    return shorter


def length_ms(phrases: Phrases) -> int:
    return sum(len(sound) // PER_MS + pause_ms for sound, pause_ms in phrases) - phrases[-1][1]


def phrases_between(sound: Samples, pauses: Sequence[Interval]) -> Phrases:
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


def _speech(power: Samples) -> list[Interval]:
    """The first frame of each phrase, and the frame after its last."""
    levels_db = 10 * np.log10(power + 1e-12)
    length, echo = _VOWEL_MS // _FRAME_MS, _ECHO_MS // _FRAME_MS
    held_db = sliding_window_view(levels_db, length).min(axis=1)
    peaks_db = sliding_window_view(np.pad(levels_db, (echo, 0), mode="edge"), echo + length).max(axis=1)
    steady_db = np.where(held_db > peaks_db - _DYING_DB, held_db, -120)
    if (loud_db := float(steady_db.max())) < _FAINTEST_DBFS:
        return []
    # A device gives exact silence while it starts, which says nothing of the room.
    floor_db = float(np.percentile(levels_db[: len(held_db)][held_db > -100], 10))
    if loud_db - floor_db < _LEAST_CONTRAST_DB:
        if loud_db < _FAINTEST_STEADY_DBFS:
            return []
        floor_db = loud_db - 3 * _LEAST_CONTRAST_DB
    vowels = np.flatnonzero(steady_db > max(loud_db + _VOWEL_DB, floor_db + _ABOVE_NOISE_DB))
    first = int(vowels[0]) - _reach(levels_db[: vowels[0]][::-1], _ONSET_MS, loud_db)
    stop = int(vowels[-1]) + length
    stop += _reach(levels_db[stop:], _RELEASE_MS, loud_db)
    # The floor of speech that was already trimmed is its own softest sounds, so pauses go by the room around it.
    room = _ROOM_MS // _FRAME_MS
    around_db = np.concatenate([levels_db[:first][-room:], levels_db[stop:][:room]])
    room_db = float(np.median(around_db)) if len(around_db) >= room else -120
    silent_db = max(loud_db + _PAUSE_DB, min(room_db + _ABOVE_NOISE_DB, loud_db + _VOWEL_DB))
    frames = np.union1d(first + np.flatnonzero(levels_db[first:stop] > silent_db), (first, stop - 1))
    breaks = np.flatnonzero(np.diff(frames) > _CLOSURE_MS // _FRAME_MS + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in np.split(frames, breaks + 1)]


def _reach(outwards_db: NDArray[np.floating], most_ms: int, loud_db: float) -> int:
    """How many of these frames, which lead away from the line's outermost vowel, still belong to its speech."""
    most, least_db = most_ms // _FRAME_MS, loud_db + _QUIETEST_DB
    if len(room_db := outwards_db[most : most + _ROOM_MS // _FRAME_MS]):
        least_db = max(least_db, float(np.median(room_db)) + _ABOVE_NOISE_DB)
    count = 0
    for frame in np.flatnonzero(outwards_db[:most] > least_db):
        if frame - count > _CLOSURE_MS // _FRAME_MS:
            break
        count = int(frame) + 1
    return count


def _without_rumble(sound: Samples) -> Samples:
    size = (len(sound) // RATE + 2) * RATE  # The padding keeps the filter's ringing from wrapping round.
    spectrum = np.fft.rfft(sound - sound.mean(), size)
    low = _RUMBLE_HZ[1] * size // RATE
    spectrum[:low] *= np.sin(np.interp(np.arange(low) * RATE / size, _RUMBLE_HZ, (0, np.pi / 2))) ** 2
    return np.asarray(np.fft.irfft(spectrum, size)[: len(sound)], np.float32)
