"""Which voices sound most like a video's speakers. Light to import."""

import math
import re
from collections.abc import Sequence

from core.engines.catalog import find_model, is_basic_voice

_SIMILAR_SEMITONES = 4
_SLOWNESS_STEPS = 1.25  # more than one step of pitch, and less than a change of register
_LOW_VOICES_BELOW_HZ = 150
_ENOUGH_VOICES = 5  # with this many, one more person of their own is not worth a voice that takes eight times as long


def cast_voices(candidates: Sequence[str], pitches_hz: Sequence[float | None]) -> list[str]:
    """A voice for each speaker, from at least one candidate.

    Speakers get different voices while there are any, each the first candidate of about their pitch, and a fast one
    before a slow one, which is left out if there are enough others. eSpeak NG is cast only if there is nothing
    else.
    """
    voices = [voice for voice in candidates if not is_basic_voice(voice)] or candidates[:1]
    if len(fast := [voice for voice in voices if not _is_slow(voice)]) >= _ENOUGH_VOICES:
        voices = fast
    voice_pitches = [model.pitch_hz if (model := find_model(voice)) else None for voice in voices]
    matches = sorted(
        (_pitch_distance(pitch_hz, voice_hz) + _SLOWNESS_STEPS * _is_slow(voices[rank]), speaker, rank)
        for speaker, pitch_hz in enumerate(pitches_hz)
        for rank, voice_hz in enumerate(voice_pitches)
    )
    cast: dict[int, str] = {}
    while matches and len(cast) < len(pitches_hz):  # each round uses a person's voice once
        taken = set()
        for _, speaker, rank in matches:
            if speaker not in cast and (person := _person(voices[rank])) not in taken:
                cast[speaker] = voices[rank]
                taken.add(person)
    return [cast[speaker] for speaker in range(len(pitches_hz))]


def _pitch_distance(first_hz: float | None, second_hz: float | None) -> float:
    """In steps wide enough that quality decides among similar voices. An unknown pitch beats only a far one."""
    if not first_hz or not second_hz:
        return 1.5
    other_register = (first_hz < _LOW_VOICES_BELOW_HZ) != (second_hz < _LOW_VOICES_BELOW_HZ)
    return abs(12 * math.log2(first_hz / second_hz)) // _SIMILAR_SEMITONES + 2 * other_register


def _is_slow(voice: str) -> bool:
    return voice.startswith("kokoro:") or "-high" in voice


def _person(voice: str) -> str:
    """One person's recordings often make several Piper models, which sound alike."""
    return re.sub(r"-(x_low|low|medium|high)\b", "", voice)
