"""How far apart two wordings sound. "Marlow" and "Marlowe", or "2" and "two", are not apart at all."""

import re
import unicodedata
from functools import cache

from core.engines.models.packages import catalog_data
from core.engines.voice.espeak import espeak_ipa
from core.engines.voice.reading.words import spoken_words
from core.languages import base_language

_LANGUAGE_SWITCH = re.compile(r"\([^)]*\)")
_VOWELS = "aeiouyæøœɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻ"
_ALIKE = (
    _VOWELS,
    "pb",
    "tdɾʈɖʔ",
    "kɡgqc",
    "fvβθð",
    "szθʃʒɕʑʂʐ",
    "mnŋɲɳɱ",
    "rɹɾʁʀɻɚɝ",
    "lɫɭʎ",
    "hxχçɣɦ",
    "jiɪʝ",
    "wuʊʋ",
)
"""Groups of sounds that are easily taken for each other."""
_SLIGHT = 0.5
"""What it costs to hear a sound as one like it, or to miss a vowel. Any other difference costs 1."""


def phonemes_of(text: str, language: str) -> str:
    """One character for each phoneme, without stress, length or tone. Letters stand in if eSpeak NG has no rules."""
    said = spoken_words(text, language, "espeak:").casefold()
    if known := _espeak_language(language):
        said = _LANGUAGE_SWITCH.sub("", espeak_ipa(known, re.sub(r"[\x00-\x1f\[\]]", " ", said)))
        return "".join(one for one in unicodedata.normalize("NFD", said) if unicodedata.category(one) in ("Ll", "Lo"))
    return "".join(one for one in unicodedata.normalize("NFKD", said) if unicodedata.category(one)[0] in "LMN")


def distance(one: str, other: str) -> float:
    """A weighted edit distance between two strings of phonemes."""
    costs = [0.0]
    for sound in other:
        costs.append(costs[-1] + _weight(sound))
    for first in one:
        above, costs = costs, [costs[0] + _weight(first)]
        for at, second in enumerate(other):
            changed = above[at] + _difference(first, second)
            costs.append(min(changed, above[at + 1] + _weight(first), costs[at] + _weight(second)))
    return costs[-1]


def _weight(sound: str) -> float:
    return _SLIGHT if sound in _VOWELS else 1


@cache
def _difference(one: str, other: str) -> float:
    return 0 if one == other else _SLIGHT if any(one in group and other in group for group in _ALIKE) else 1


@cache
def _espeak_language(language: str) -> str | None:
    known = catalog_data("espeak")
    return next((tag for tag in (language, base_language(language)) if tag in known), None)
