"""Which voices sound most like a video's speakers. Light to import."""

import math
import re
from collections.abc import Mapping, Sequence

from core.engines.models.catalog import find_model, is_basic_voice

_SIMILAR_SEMITONES = 4
_SLOWNESS_STEPS = 1.25  # more than one step of pitch
_LOW_VOICES_BELOW_HZ = 150
# With this many fast voices, one more person of their own is not worth a voice that takes eight times as long.
_ENOUGH_VOICES, _ENOUGH_IN_A_REGISTER = 5, 2


def cast_voices(candidates: Sequence[str], pitches_hz: Sequence[float | None]) -> list[str]:
    """A voice for each speaker, from at least one candidate.

    A speaker gets a voice of their own register, low or high, if any candidate has it. Within that, speakers get
    different voices while there are any, each the first candidate of about their pitch, and a fast one before a slow
    one, which is left out if there are enough others. eSpeak NG is cast only if there is nothing else.
    """
    natural = [voice for voice in candidates if not is_basic_voice(voice)] or candidates[:1]
    voice_hz = {voice: model.pitch_hz if (model := find_model(voice)) else None for voice in natural}
    matches = sorted(
        (_pitch_distance(pitch_hz, voice_hz[voice]) + _SLOWNESS_STEPS * _is_slow(voice), speaker, rank, voice)
        for speaker, pitch_hz in enumerate(pitches_hz)
        for rank, voice in enumerate(_suitable(voice_hz, pitch_hz))
    )
    cast: dict[int, str] = {}
    while matches and len(cast) < len(pitches_hz):  # each round uses a person's voice once
        taken = set()
        for _, speaker, _, voice in matches:
            if speaker not in cast and (person := _person(voice)) not in taken:
                cast[speaker] = voice
                taken.add(person)
    return [cast[speaker] for speaker in range(len(pitches_hz))]


def can_stand_in(voices: Sequence[str], wanted: Sequence[str], enough: int) -> bool:
    """Whether `voices` has a natural one in each register of those wanted, and as many as they are, or `enough`."""

    def registers(ids: Sequence[str]) -> set[bool]:
        return {_is_low(model.pitch_hz) for model in map(find_model, ids) if model and model.pitch_hz}

    natural = [voice for voice in voices if not is_basic_voice(voice)]
    return len(natural) >= min(len(wanted), enough) and registers(natural) >= registers(wanted)


def _suitable(voice_hz: Mapping[str, float | None], pitch_hz: float | None) -> list[str]:
    alike = [voice for voice, hz in voice_hz.items() if hz and pitch_hz and _is_low(hz) == _is_low(pitch_hz)]
    voices = alike or list(voice_hz)
    fast = [voice for voice in voices if not _is_slow(voice)]
    is_rich = sum(not _is_slow(voice) for voice in voice_hz) >= _ENOUGH_VOICES
    return fast if is_rich and len(set(map(_person, fast))) >= _ENOUGH_IN_A_REGISTER else voices


def _is_low(pitch_hz: float) -> bool:
    return pitch_hz < _LOW_VOICES_BELOW_HZ


def _pitch_distance(first_hz: float | None, second_hz: float | None) -> float:
    """In steps wide enough that quality decides among similar voices. An unknown pitch beats only a far one."""
    if not first_hz or not second_hz:
        return 1.5
    other_register = _is_low(first_hz) != _is_low(second_hz)
    return abs(12 * math.log2(first_hz / second_hz)) // _SIMILAR_SEMITONES + 2 * other_register


def _is_slow(voice: str) -> bool:
    return voice.startswith("kokoro:") or "-high" in voice


def _person(voice: str) -> str:
    """One person's recordings often make several Piper models, which sound alike."""
    return re.sub(r"-(x_low|low|medium|high)\b", "", voice)
