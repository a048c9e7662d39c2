"""The reading rules, in their order. Each leaves alone whatever it is unsure of, for the voice to read as written."""

import unicodedata

import regex

from core.engines.voice.reading.abbreviations import read_abbreviations, read_idioms, read_initials
from core.engines.voice.reading.addresses import read_addresses
from core.engines.voice.reading.capitals import is_shouted, read_capitals
from core.engines.voice.reading.context import SETTLED
from core.engines.voice.reading.conventions import language_of
from core.engines.voice.reading.dates import read_days, read_numeric_dates, read_years
from core.engines.voice.reading.emoji import without_emoji
from core.engines.voice.reading.german import read_dotted_ordinals
from core.engines.voice.reading.money import read_money, read_scales
from core.engines.voice.reading.numbers import read_numbers, read_phone_numbers, read_ranges
from core.engines.voice.reading.ordinals import read_ordinals, read_roman_numerals
from core.engines.voice.reading.times import read_times
from core.engines.voice.reading.units import read_units

_FOR_WORDS = (read_addresses, read_abbreviations, read_roman_numerals, read_initials)
# The most specific form comes first: a date before the range that its dashes suggest, and an amount before a year.
_FOR_DIGITS = (
    read_numeric_dates,
    read_phone_numbers,
    read_ranges,
    read_money,
    read_times,
    read_units,
    read_scales,
    read_days,
    read_dotted_ordinals,
    read_ordinals,
    read_years,
    read_numbers,
)


def read_aloud(text: str, tag: str) -> str:
    language = language_of(tag)
    written = " ".join(unicodedata.normalize("NFC", text).split())
    text = without_emoji(read_idioms(written, language))
    for rule in _FOR_WORDS:
        text = rule(text, language)
    if regex.search("[0-9]", text):
        for rule in _FOR_DIGITS:
            text = rule(text, language)
    return read_capitals(text, language, is_shouted(written)).replace(SETTLED, "")
