"""Fits a voice's own reading to its line, which sounds better than stretching or dividing the recording afterwards.

A line is spoken once. Its length is foreseen from its text and from how fast the voice is known to speak, and the mixer
makes up the small difference that remains.
"""

import io
import math
import threading
import wave
from bisect import bisect, insort
from collections.abc import Sequence

import numpy as np

from core.engines.models.catalog import find_model
from core.media.recording_marks import MOST_PAUSES, with_marks
from core.media.samples import Samples, from_pcm
from core.model.delivery import SLOWEST, UNNOTICED
from core.model.function_words import function_words
from core.model.pace import spoken_ms
from core.model.phrases import (
    AFTER_CLAUSE,
    BEFORE_ARTICLE,
    BEFORE_PREPOSITION,
    BETWEEN_WORDS,
    Break,
    phrase_breaks,
    share_out,
)
from core.model.speech import Utterance
from core.scripts import uses_no_spaces

_FURTHEST_SHARE = 0.15
"""A break in the translation stands for a pause of the speaker's if it lies within this share of the text from it."""
_SHORTEST_PHRASE_MS = 700
_BEFORE_OBJECT = 1.8
"""An article often opens a verb's object, so a breath goes there last."""
_LONG_WORD_LETTERS = 5
_GENITIVES = {"of", "de", "del", "des", "di", "dello", "della", "dei", "degli", "delle", "do", "da", "dos", "du", "van"}
"""These bind two nouns into one phrase."""
_BREATH_MS = 500
"""What a comma adds to a slow line: its pause, and the drawing out of the word before it."""
_ENOUGH_HEARD_MS = 1200
_MEASURED_WEIGHT_MS = 15_000
"""The catalog's rate counts as this much speech, since a few words can be a fifth faster or slower than the rest."""
_TRIAL_MS = 2500
_FRAME_MS = 10
_SILENT_DB = -32
_SHORTEST_PAUSE_MS = 110
"""The closure of a consonant such as "t" is silent too, but shorter than this."""


class Pacer:
    """Learns how long one voice takes, against the usual rate of its language. It is safe on any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._expected_ms = self._taken_ms = 0.0

    def trial(self, utterance: Utterance, text: str) -> str:
        """The words that an unknown voice should try first, if the line is long enough for its rate to matter."""
        length_ms = spoken_ms(text, utterance.language)
        if self._slowness(utterance.voice) or not utterance.aim_ms or length_ms < 2 * _TRIAL_MS:
            return ""
        return share_out(text, [_TRIAL_MS / length_ms], utterance.language)[0]

    def paced(self, utterance: Utterance, text: str) -> tuple[str, float]:
        """The text with commas where the voice should pause, and the speed that it should add to the speaker's."""
        language, aim_ms = utterance.language, utterance.aim_ms
        slowness = self._slowness(utterance.voice)
        natural_ms = spoken_ms(text, language) * (slowness or 1)
        text = with_pauses(text, language, utterance.pause_shares)
        if not aim_ms:
            return text, 1.0
        # A line that is too short even when it is slowed takes breaths between its phrases, as a slow reader does.
        text = with_breaths(text, language, math.ceil((aim_ms - natural_ms / SLOWEST) / _BREATH_MS))
        return text, round(min(max(natural_ms / aim_ms, SLOWEST), UNNOTICED), 2) if slowness else 1.0

    def learn(self, text: str, language: str, natural_ms: float, breaths: int = 0) -> None:
        """`breaths` counts the commas that `paced` added, which would make the voice seem slower than it is."""
        natural_ms = max(natural_ms / 2, natural_ms - breaths * _BREATH_MS * SLOWEST)
        if expected_ms := spoken_ms(text, language):
            with self._lock:
                self._expected_ms += expected_ms
                self._taken_ms += natural_ms

    def _slowness(self, voice: str) -> float | None:
        """How long the voice takes, as a share of what is usual. None until it has been measured or heard."""
        measured = model.slowness if (model := find_model(voice)) else None
        with self._lock:
            if measured:
                return (measured * _MEASURED_WEIGHT_MS + self._taken_ms) / (_MEASURED_WEIGHT_MS + self._expected_ms)
            return self._taken_ms / self._expected_ms if self._taken_ms >= _ENOUGH_HEARD_MS else None


def with_pauses(text: str, language: str, shares: Sequence[float]) -> str:
    """The text with a comma near each of these shares of it, where a phrase ends and no mark shows it."""
    breaks = [one for one in phrase_breaks(text, language) if one.cost <= BEFORE_PREPOSITION] if shares else []
    pauses = {0, len(text), *(one.at for one in breaks if one.cost <= AFTER_CLAUSE)}
    added = []
    for share in shares:
        distances = ((abs(one.at / len(text) - share) / _FURTHEST_SHARE, one) for one in breaks)
        for _, at in sorted((distance + one.cost, one.at) for distance, one in distances if distance <= 1):
            if at in pauses:
                break
            sides = text[max(one for one in pauses if one < at) : at], text[at : min(one for one in pauses if one > at)]
            if min(spoken_ms(side, language) for side in sides) >= _SHORTEST_PHRASE_MS:
                pauses.add(at)
                added.append(at)
                break
    return _with_commas(text, language, added)


def with_breaths(text: str, language: str, count: int) -> str:
    """The text with up to this many more commas. Each divides a long phrase evenly, at as natural a place as it has."""
    breaks = phrase_breaks(text, language) if count > 0 else []
    pauses = [0, *(one.at for one in breaks if one.cost <= AFTER_CLAUSE), len(text)]
    places = (one for one in breaks if one.cost > AFTER_CLAUSE and _ends_word_group(text, language, one))
    costs = {one.at: _BEFORE_OBJECT if one.cost == BEFORE_ARTICLE else one.cost for one in places}
    ms_each, added = spoken_ms(text, language) / max(1, len(text)), list[int]()

    def shorter_side_ms(at: int) -> float:
        following = bisect(pauses, at)
        return min(at - pauses[following - 1], pauses[following] - at) * ms_each

    for _ in range(min(count, MOST_PAUSES)):
        sides_ms = ((at, shorter_side_ms(at)) for at in costs)
        if not (merits := {at: math.log(ms) - costs[at] for at, ms in sides_ms if ms >= _SHORTEST_PHRASE_MS}):
            break
        added.append(max(merits, key=merits.__getitem__))
        insort(pauses, added[-1])
    return _with_commas(text, language, added)


def _ends_word_group(text: str, language: str, place: Break) -> bool:
    """A slow reader also stops between a long word and the small words after it, as in "students, can define"."""
    if place.cost <= BEFORE_PREPOSITION or place.cost > BETWEEN_WORDS:
        return place.cost <= BEFORE_PREPOSITION
    before, after = text[: place.at].rsplit(maxsplit=1)[-1], text[place.at :].split(maxsplit=1)[0]
    return len(before) >= _LONG_WORD_LETTERS and after.casefold() in function_words(language).never_last - _GENITIVES


def _with_commas(text: str, language: str, places: Sequence[int]) -> str:
    for at in sorted(places, reverse=True):
        text = text[:at] + ("，" if uses_no_spaces(language) else ",") + text[at:]
    return text


def marked(wav: bytes, text: str, language: str, pace: float = 1.0) -> bytes:
    """The recording with its pace, and with the silence that it has at each of the text's commas and full stops."""
    with wave.open(io.BytesIO(wav)) as file:
        samples, rate = from_pcm(file.readframes(file.getnframes())), file.getframerate()
    silences, duration_ms = _silences(samples, rate), 1000 * len(samples) / rate
    reach_ms = max(_FURTHEST_SHARE * duration_ms, _SHORTEST_PHRASE_MS)
    pauses: list[tuple[int, int]] = []
    for one in phrase_breaks(text, language) if silences else ():
        expected_ms, after_ms = duration_ms * one.at / len(text), pauses[-1][1] if pauses else 0
        merits = {
            (start_ms, end_ms): (end_ms - start_ms) * (1 - abs((start_ms + end_ms) / 2 - expected_ms) / reach_ms)
            for start_ms, end_ms in (silences if one.cost <= AFTER_CLAUSE else ())
            if start_ms > after_ms
        }
        if merits and merits[best := max(merits, key=merits.__getitem__)] > 0:
            pauses.append(best)
    return with_marks(wav, pace, pauses)


def _silences(samples: Samples, rate: int) -> list[tuple[int, int]]:
    size = rate * _FRAME_MS // 1000
    power = samples[: len(samples) // size * size].reshape(-1, size).var(axis=1)
    if not power.any():
        return []
    sounding = np.flatnonzero(power > np.percentile(power, 90) * 10 ** (_SILENT_DB / 10))
    gaps = np.flatnonzero(np.diff(sounding) > _SHORTEST_PAUSE_MS // _FRAME_MS)
    frame_ms = 1000 * size / rate
    return [(round((sounding[gap] + 1) * frame_ms), round(sounding[gap + 1] * frame_ms)) for gap in gaps]
