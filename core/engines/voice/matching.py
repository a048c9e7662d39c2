"""Which voices sound most like a video's speakers. Light to import."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations, zip_longest
from typing import NamedTuple

from core.engines.models.catalog import ModelInfo, find_model, is_basic_voice, preferred_voices, register_of
from core.engines.voice.shifts import semitones

_SIMILAR_SEMITONES = 4
# Costs are in steps of pitch, each of that many semitones.
_NO_GAIN = 1e-9
_RANK_STEPS = 1e-4
_MOST_PACE_STEPS = 3
_SLOW_ENGINE_STEPS = 4.25  # This outweighs any difference in pace with one step of pitch.
_OTHER_ACCENT_STEPS = 3.25
_SHARING_STEPS = 20
_OTHER_REGISTER = 10_000
_USUAL_PACE_SPREAD = 0.12
_NEARBY_PITCHES = (2 ** (-2 / 12), 2 ** (2 / 12))
_MOST_TOLD_APART = 4
"""Any more speakers who share a voice are less than two semitones apart."""
# With this many fast voices, one more person of their own is not worth a voice that takes eight times as long.
_ENOUGH_VOICES, _ENOUGH_IN_A_REGISTER = 5, 2


class Pace(NamedTuple):
    slowness: float
    """How long the speaker takes, as a share of what is usual in their language."""
    weight: float
    """How much they say, as a share of what the main speaker says."""


def cast_voices(
    candidates: Sequence[str],
    pitches_hz: Sequence[float | None],
    language: str = "",
    taken: Iterable[str] = (),
    paces: Sequence[Pace | None] = (),
) -> list[str]:
    """A voice for each speaker, from at least one candidate of the catalog. Other speakers have the voices in `taken`.

    A speaker gets a voice of their own register, low or high, if any candidate has it, and one that is cleared for
    commercial use if that register has any. Within that, speakers get different voices while there are any: a fast
    one before a slow one, which is left out if there are enough others, then one of the region, then one of about
    their pace and pitch, and then the first. eSpeak NG is cast only if there is nothing else.
    """
    natural = [voice for voice in candidates if not is_basic_voice(voice)] or candidates[:1]
    voices = list(filter(None, map(find_model, natural)))
    costs = [_costs(voices, pitch_hz, pace, language) for pitch_hz, pace in zip_longest(pitches_hz, paces)]
    return _assigned(costs, Counter(map(person_of, taken)))


def _costs(voices: Sequence[ModelInfo], pitch_hz: float | None, pace: Pace | None, language: str) -> dict[str, float]:
    """How badly each voice that the speaker may have would suit them."""
    own = _suitable(voices, pitch_hz, language)
    # Either register suits a pitch near their border, since the shift makes up the difference.
    others = [one for ratio in _NEARBY_PITCHES for one in _suitable(voices, pitch_hz and pitch_hz * ratio, language)]
    allowed = {voice.id for voice in preferred_voices([*own, *others], language)}
    extras = {one.id: _OTHER_REGISTER for one in others if one.id in allowed} | {one.id: 0 for one in own}
    return {
        voice.id: extras[voice.id]
        + _SLOW_ENGINE_STEPS * _is_slow(voice.id)
        + _OTHER_ACCENT_STEPS * (voice.accent != language)
        + _pace_distance(pace, voice.slowness)
        + _pitch_distance(pitch_hz, voice.pitch_hz)
        + rank * _RANK_STEPS
        for rank, voice in enumerate(voices)
        if voice.id in extras
    }


def _assigned(costs: Sequence[Mapping[str, float]], uses: Counter[str]) -> list[str]:
    """Each speaker takes their cheapest voice in turn. Then they move and swap for as long as the whole cast gains."""
    cast, is_settled = [""] * len(costs), False
    while not is_settled:
        before = list(cast)
        for speaker, own in enumerate(costs):
            uses[person_of(cast[speaker])] -= 1
            prices = {voice: cost + _sharing_cost(uses[person_of(voice)]) for voice, cost in own.items()}
            if prices[best := min(prices, key=prices.__getitem__)] < prices.get(cast[speaker], math.inf) - _NO_GAIN:
                cast[speaker] = best
            uses[person_of(cast[speaker])] += 1
        for one, other in combinations(range(len(cast)), 2):
            swapped = costs[one].get(cast[other], math.inf) + costs[other].get(cast[one], math.inf)
            if swapped < costs[one][cast[one]] + costs[other][cast[other]] - _NO_GAIN:
                cast[one], cast[other] = cast[other], cast[one]
        is_settled = cast == before
    return cast


def _sharing_cost(speakers: int) -> float:
    """The cost of a voice that this many others have. It outweighs a wrong register once they can't be told apart."""
    return _SHARING_STEPS * speakers + 2 * _OTHER_REGISTER * (speakers >= _MOST_TOLD_APART)


def _pace_distance(pace: Pace | None, slowness: float | None) -> float:
    """A voice that nobody has measured is taken to be as far from the usual pace as voices tend to be."""
    if not pace:
        return 0
    mismatch = math.hypot(math.log(pace.slowness / (slowness or 1)), 0 if slowness else _USUAL_PACE_SPREAD)
    return pace.weight * _MOST_PACE_STEPS * math.tanh(mismatch / _USUAL_PACE_SPREAD / 2)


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


@cache
def person_of(voice: str) -> str:
    """One person's recordings often make several Piper models, which sound alike."""
    return re.sub(r"-(x_low|low|medium|high)\b", "", voice)
