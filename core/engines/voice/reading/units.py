"""Units of measurement after a number, by their CLDR names in the right plural."""

from decimal import Decimal
from functools import cache

import regex
from babel.units import format_unit

from core.engines.voice.reading import german
from core.engines.voice.reading.context import END, START, Match, any_of, rewrite, word_after, words_before
from core.engines.voice.reading.conventions import Language
from core.engines.voice.reading.numbers import counting, in_digits, number_pattern, value_of

_SYMBOLS = {
    "concentr-percent": "%",
    "length-kilometer": "km Km KM kms",
    "length-meter": "m",
    "length-centimeter": "cm",
    "length-millimeter": "mm",
    "length-nanometer": "nm",
    "area-square-kilometer": "km² km2",
    "area-square-meter": "m² m2",
    "area-square-centimeter": "cm² cm2",
    "area-hectare": "ha",
    "volume-cubic-meter": "m³ m3",
    "volume-cubic-centimeter": "cm³ cm3",
    "volume-liter": "l L",
    "volume-centiliter": "cl",
    "volume-milliliter": "ml mL",
    "mass-kilogram": "kg Kg KG kgs",
    "mass-gram": "g",
    "mass-milligram": "mg",
    "mass-microgram": "µg μg",
    "speed-kilometer-per-hour": "km/h Km/h KM/H kph",
    "speed-meter-per-second": "m/s",
    "speed-mile-per-hour": "mph MPH",
    "temperature-celsius": "°C ºC ℃",
    "temperature-fahrenheit": "°F ºF ℉",
    "duration-hour": "h",
    "duration-minute": "min",
    "duration-second": "s",
    "duration-millisecond": "ms",
    "digital-kilobyte": "kB KB",
    "digital-megabyte": "MB",
    "digital-gigabyte": "GB",
    "digital-terabyte": "TB",
    "frequency-hertz": "Hz",
    "frequency-kilohertz": "kHz",
    "frequency-megahertz": "MHz",
    "frequency-gigahertz": "GHz",
    "power-watt": "W",
    "power-kilowatt": "kW",
    "power-megawatt": "MW",
    "power-gigawatt": "GW",
    "energy-kilowatt-hour": "kWh",
    "energy-kilocalorie": "kcal",
    "electric-volt": "V",
}
_COUNTS = {"two", "three", "four", "five", "six", "ten", "some", "several", "many", "few", "of", "in"}
_ROMANCE_VERB = "ha"
_RACES = {"100", "200", "400", "800", "1500", "5000", "10,000"}
_DIMENSIONS = {"long", "tall", "high", "wide", "deep", "away", "above", "below", "sprint", "race", "freestyle", "final"}


def read_units(text: str, language: Language) -> str:
    units = _units(language)

    def read(match: Match) -> str | None:
        value, before = value_of(match["number"], language), words_before(match)
        if value is None or _is_something_else(match, language):
            return None
        count = Decimal(1) if match["gap"] == "-" or is_adjective(match, language) else value
        phrase = _phrase(count, units[match["symbol"].replace(" ", "")], language)
        if phrase is None:
            return None
        opening, digits, name = phrase
        if language.code == "de" and value != 1:
            name = " " + german.in_its_case(name.strip(), before)
        if match["minus"]:
            return opening + match["minus"] + in_digits(value, language) + name
        number = counting(value, name.strip().partition(" ")[0], before, language)
        return opening + (number if digits else "") + name

    return rewrite(_pattern(language), text, read)


def is_adjective(match: Match, language: Language) -> bool:
    """English keeps the singular in "a 5 km walk", "the $2 million deal" and "two $20 bills"."""
    before, after = words_before(match)[0].lower(), word_after(match)
    if language.code == "en" and before in ("one", "each", "every"):
        return language.may_be_noun(after)
    if language.code == "en" and before in _COUNTS:
        return language.is_plural(after)
    if language.code != "en" or before not in language.conventions.articles:
        return False
    return before in ("a", "an") or (language.may_be_noun(after) and not after.endswith("ed"))


@cache
def _units(language: Language) -> dict[str, str]:
    """The unit of each symbol: the international ones, and the language's own in another script, such as "км"."""
    units = {symbol: unit for unit, symbols in _SYMBOLS.items() for symbol in symbols.split()}
    for unit in _SYMBOLS:
        own = regex.sub(r"[0\s]", "", format_unit(0, unit, "short", "0", language.locale))
        # One letter is too often a word, or the abbreviation of one: the Russian "г" is a gram and a year.
        if regex.fullmatch(r"[\p{Cyrillic}\p{Greek}/²³]{2,}|м", own):
            units[own] = unit
    return units | language.conventions.units


@cache
def _pattern(language: Language) -> str:
    symbols = any_of([*_units(language), "° C", "° F", "º C"])
    number = rf"(?P<minus>(?<![^ (])[-−])?{START}(?P<number>{number_pattern(language)})"
    return rf"{number}(?P<gap>[ -]?)(?P<symbol>{symbols}){END}(?![/²³'’])(?:\.(?= \p{{Ll}}))?"


def _is_something_else(match: Match, language: Language) -> bool:
    """A single letter may be a word, a label or a million: "the 1990s", "seat 4L", "5m people"."""
    symbol, after = match["symbol"], word_after(match)
    if symbol == _ROMANCE_VERB:
        return language.code not in ("en", "de", "fr", "pt") and after not in ("", "de", "di")
    if len(symbol) > 1 or symbol == "%":
        return False
    if match.string.startswith("-", match.end()):
        return True
    if words_before(match)[0].lower() in language.conventions.labels:
        return True
    if symbol == "m" and language.code == "en" and not match["gap"]:
        is_race = words_before(match)[0].lower() in ("the", "s") and match["number"] in _RACES
        return after.lower() not in _DIMENSIONS and not (is_race and not language.is_plural(after))
    if symbol == "s":
        return not match["gap"] and match["number"].isdigit()
    # In other languages, some of these letters are prepositions or abbreviate other words.
    return symbol not in "mм" and not language.conventions.articles


def _phrase(count: Decimal, unit: str, language: Language) -> tuple[str, str, str] | None:
    """What comes before the number, its digits, and what follows. None if CLDR has no word for the unit."""
    phrase = format_unit(count, unit, "long", "0", language.locale)
    if phrase == format_unit(count, unit, "long", "0", "root"):
        return None
    parts = regex.fullmatch(r"(\D*)([0-9]*)(\D*)", " ".join(phrase.split()))
    if not parts or regex.search(r"[%°/²³.]", phrase):
        return None
    return parts[1], parts[2], parts[3]
