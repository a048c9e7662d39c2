"""Words in Latin letters, for the Ukrainian and Hebrew voices that have none. They are pronounced as English."""

import re

from core.engines.voice.phonemes import espeak_phonemes

LATIN_WORD = re.compile(r"([A-Za-z]+(?:['’][A-Za-z]+)*)")

# Each sound of eSpeak NG's British English, then the nearest in Ukrainian letters and in Hebrew's phonemes.
_ROWS = """
    p п p, b б b, t т t, d д d, k к k, ɡ ґ g, f ф f, v в v, θ т t, ð з d, s с s, z з z, ʃ ш ʃ, ʒ ж ʒ, h х h, x х χ,
    m м m, n н n, ŋ нґ ng, ŋɡ нґ ng, ŋk нк nk, l л l, ɬ л l, ɹ р ʁ, r р ʁ, w в u, j й j, ʔ т t, tʃ ч tʃ, ju ю ju,
    i і i, ɪ і i, e е e, ɛ е e, a а a, æ е e, ɐ а a, ʌ а a, ɑ а a, ɒ о o, ɔ о o, o о o, u у u, ʊ у u, ə е e, ɜ ер eʁ,
    aɪ ай aj, eɪ ей ej, ɔɪ ой oj, əʊ оу o
"""
_SOUNDS = {sound: nearest for sound, *nearest in map(str.split, _ROWS.split(","))}
_SOUND = re.compile("|".join(["ˈ", " ", *sorted(_SOUNDS, key=len, reverse=True)]))


def in_ukrainian_letters(word: str) -> str:
    sounds = _SOUND.findall(_english(word).replace("ˈ", ""))
    return "".join(_SOUNDS[sound][0] if sound in _SOUNDS else sound for sound in sounds)


def in_hebrew_phonemes(word: str) -> str:
    return "".join(_SOUNDS[sound][1] if sound in _SOUNDS else sound for sound in _SOUND.findall(_english(word)))


def _english(word: str) -> str:
    return " ".join(espeak_phonemes(word, "en"))
