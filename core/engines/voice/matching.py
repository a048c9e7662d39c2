"""Which voices sound most like a video's speakers. Light to import."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from core.engines.models.catalog import ModelInfo, find_model, is_basic_voice, preferred_voices, register_of
from core.engines.voice.shifts import semitones

_SIMILAR_SEMITONES = 4
_SLOWNESS_STEPS = 1.25  # more than one step of pitch
# With this many fast voices, one more person of their own is not worth a voice that takes eight times as long.
_ENOUGH_VOICES, _ENOUGH_IN_A_REGISTER = 5, 2


def cast_voices(
    candidates: Sequence[str], pitches_hz: Sequence[float | None], language: str = "", taken: Iterable[str] = ()
) -> list[str]:
    """A voice for each speaker, from at least one candidate of the catalog. Other speakers have the voices in `taken`.

    A speaker gets a voice of their own register, low or high, if any candidate has it, and one that is cleared for
    commercial use if that register has any. Within that, speakers get different voices while there are any, each the
    first candidate of about their pitch, and a fast one before a slow one, which is left out if there are enough
    others. eSpeak NG is cast only if there is nothing else.
    """
    natural = [voice for voice in candidates if not is_basic_voice(voice)] or candidates[:1]
    voices = list(filter(None, map(find_model, natural)))
    matches = sorted(
        (_pitch_distance(pitch_hz, voice.pitch_hz) + _SLOWNESS_STEPS * _is_slow(voice.id), speaker, rank, voice.id)
        for speaker, pitch_hz in enumerate(pitches_hz)
        for rank, voice in enumerate(_suitable(voices, pitch_hz, language))
    )
    cast: dict[int, str] = {}
    uses, most = Counter(map(person_of, taken)), 0
    while matches and len(cast) < len(pitches_hz):
        most += 1  # Each round lets a person's voice serve one more speaker.
        for _, speaker, _, voice in matches:
            if speaker not in cast and uses[person_of(voice)] < most:
                cast[speaker] = voice
                uses[person_of(voice)] += 1
    return [cast[speaker] for speaker in range(len(pitches_hz))]


def can_stand_in(voices: Sequence[str], wanted: Sequence[str], enough: int) -> bool:
    """Whether `voices` has a natural one in each register of those wanted, and as many as they are, or `enough`.

    Only a voice that is cleared for commercial use stands in for one that is.
    """

    def registers(ids: Sequence[str]) -> set[tuple[str, bool]]:
        models = (model for model in map(find_model, ids) if model and model.register)
        return {(model.register, cleared) for model in models for cleared in (False, model.cleared)}

    natural = [voice for voice in voices if not is_basic_voice(voice)]
    return len(natural) >= min(len(wanted), enough) and registers(natural) >= registers(wanted)


def _suitable(voices: Sequence[ModelInfo], pitch_hz: float | None, language: str) -> list[ModelInfo]:
    alike = [voice for voice in voices if pitch_hz and voice.register == register_of(pitch_hz)]
    suitable = preferred_voices(alike or voices, language)
    fast = [voice for voice in suitable if not _is_slow(voice.id)]
    is_rich = sum(not _is_slow(voice.id) for voice in voices) >= _ENOUGH_VOICES
    return fast if is_rich and len({person_of(voice.id) for voice in fast}) >= _ENOUGH_IN_A_REGISTER else suitable


def _pitch_distance(first_hz: float | None, second_hz: float | None) -> float:
    """In steps wide enough that quality decides among similar voices. An unknown pitch beats only a far one."""
    if not first_hz or not second_hz:
        return 1.5
    other_register = register_of(first_hz) != register_of(second_hz)
    return abs(semitones(first_hz, second_hz)) // _SIMILAR_SEMITONES + 2 * other_register


def _is_slow(voice: str) -> bool:
    return voice.startswith("kokoro:") or "-high" in voice


def person_of(voice: str) -> str:
    """One person's recordings often make several Piper models, which sound alike."""
    return re.sub(r"-(x_low|low|medium|high)\b", "", voice)
