"""Numbers in running text: their separators, their agreement with a noun, ranges, scores and phone numbers.

A number stays in digits wherever its dictionary form is right, because eSpeak NG says digits better than long words.
"""

from decimal import Decimal

import regex
from babel.numbers import get_decimal_symbol, get_group_symbol

from core.engines.voice.reading import german
from core.engines.voice.reading.context import (
    END,
    START,
    Match,
    follows_name,
    rewrite,
    settled,
    word_after,
    words_before,
)
from core.engines.voice.reading.conventions import Language
from core.engines.voice.reading.spelling import spelled

_MOST_DIGITS = 15
_GROUPED = regex.compile(r"([1-9][0-9]{0,2}([., '’])(?:[0-9]{2,3}\2)*[0-9]{3})(?:(?!\2)[.,]([0-9]+))?")
_UNGROUPED = regex.compile(r"(0|[1-9][0-9]*)(?:[.,]([0-9]+))?")
_BETWEEN_TIMES = r"(?<=[0-9](?:[:h][0-9]{2}|h| ?[ap]m)) ?[-–] ?(?=[0-9]{1,2}(?:[:h][0-9]{2}|h\b| ?[ap]m\b))"
_ITALIAN_UNO = regex.compile(r"s[^aeiou]|[zxy]|gn|ps")
_NORTH_AMERICAN_PHONE = (
    r"(?:\+?1[ -])?(?:\([0-9]{3}\) ?|[0-9]{3}[-.])[0-9]{3}[-.][0-9]{4}|[0-9]{3}-(?![0-9]{2}00)[0-9]{4}"
)


def number_pattern(language: Language) -> str:
    """English doesn't group digits with spaces, so its "5 100 m races" holds two numbers."""
    spaced = "" if language.code == "en" else r"(?<![0-9] )[1-9][0-9]{0,2}(?: [0-9]{3})+(?![0-9])(?:[.,][0-9]+)?|"
    return rf"(?>{spaced}[0-9]+(?:[.,'’][0-9]+)*)"


def value_of(written: str, language: Language) -> Decimal | None:
    """None for what only looks like a number, such as 007 or 1.2.3."""
    if len(regex.sub("[^0-9]", "", written)) > _MOST_DIGITS:
        return None
    if (grouped := _GROUPED.fullmatch(written)) and not _is_decimal(written, language):
        return Decimal(regex.sub("[^0-9]", "", grouped[1]) + (f".{grouped[3]}" if grouped[3] else ""))
    return Decimal(written.replace(",", ".")) if _UNGROUPED.fullmatch(written) else None


def _is_decimal(written: str, language: Language) -> bool:
    """Three digits after the region's decimal sign are decimals, unless they are zeros that nobody would write there.

    Spanish is written with both signs, and translators often keep the English one.
    """
    whole, _, decimals = written.partition(get_decimal_symbol(language.locale))
    zeros = "00" if language.code == "es" else "000"
    return whole.isdigit() and decimals.isdigit() and not decimals.endswith(zeros)


def in_digits(value: Decimal, language: Language) -> str:
    """In the form that the voice reads, whatever the region: eSpeak NG knows one decimal sign for each language."""
    point = get_decimal_symbol(language.locale)
    if language.code == "es" and point == ".":
        point = " punto "
    return settled(f"{value:f}".replace(".", point if point in (",", " punto ") else "."))


def counting(value: Decimal, noun: str, before: list[str], language: Language) -> str:
    """The number as it is said before a noun. `before` holds the words before it."""
    return _agreeing(value, noun, before, language) or in_digits(value, language)


def _agreeing(value: Decimal, noun: str, before: list[str], language: Language) -> str | None:
    """The number in words, if the noun changes it."""
    if not language.conventions.feminine or value.as_tuple().exponent != 0 or not language.may_be_noun(noun):
        return None
    if language.code in ("de", "it") and value != 1:
        return None
    if language.code == "de":
        return german.one(noun, before, language)
    is_feminine = language.is_feminine(noun)
    if language.code == "it" and not is_feminine and _ITALIAN_UNO.match(noun.lower()):
        return None
    words = spelled(int(value), "cardinal-feminine" if is_feminine else "cardinal-masculine", language)
    return None if words == spelled(int(value), "numbering", language) else words


def read_numbers(text: str, language: Language) -> str:
    """The numbers that no other rule has taken."""

    def read(match: Match) -> str | None:
        if (value := value_of(match[0], language)) is None:
            return None
        before, noun = words_before(match), word_after(match)
        if _counts(match, value, noun, language) and (words := _agreeing(value, noun, before, language)):
            return words
        grouped = _GROUPED.fullmatch(match[0])
        if not grouped or (grouped[2] == get_group_symbol(language.code) and not _is_decimal(match[0], language)):
            return None
        is_phone = regex.fullmatch("[0-9]{3} [0-9]{3} (?!000)[0-9]{3}", match[0]) and not language.is_plural(noun)
        return None if is_phone else in_digits(value, language)

    if not language.conventions.articles:
        return text
    return rewrite(rf"{START}(?<![-−+#]|\+[0-9]+ ){number_pattern(language)}{END}", text, read)


def _counts(match: Match, value: Decimal, noun: str, language: Language) -> bool:
    """In "chapter 1 tells" and "Apollo 1 burned", the next word is not what the number counts."""
    conventions, before = language.conventions, words_before(match)[0].lower()
    if before in conventions.labels or before in conventions.articles or before in language.months:
        return False
    if value != 1:
        return language.is_plural(noun)
    is_label = language.code != "de" and (follows_name(match, language) or noun.istitle())
    return not is_label


def read_phone_numbers(text: str, language: Language) -> str:
    """English says them digit by digit. The other languages say their groups as numbers, as eSpeak NG does."""

    def read(match: Match) -> str:
        groups = (" ".join(map(settled, group)) for group in regex.findall("[0-9]+", match[0]))
        return "plus " * match[0].startswith("+") + ", ".join(groups)

    if language.code != "en":
        return text
    grouped = r"(?:\+[0-9]{1,3}|0[0-9]{2,4})(?:[ -][0-9]{2,6}){2,4}|0[0-9]{4} [0-9]{6}"
    return rewrite(rf"{START}(?<![-$£€])(?:{_NORTH_AMERICAN_PHONE}|{grouped}){END}(?!-[0-9])", text, read)


def read_ranges(text: str, language: Language) -> str:
    """The dash of "10-15" and "3-2" and the cross of "20x30", which would be called by their names."""
    conventions = language.conventions

    def read(match: Match) -> str | None:
        first, second = value_of(match[1], language), value_of(match[2], language)
        if first is None or second is None:
            return None
        are_years = 1000 <= first < second < 2100
        if match[2].isdigit() and len(match[2]) > 3 and second % 50 and not are_years:
            return None  # This is a phone number or a code.
        if first < second:
            return f"{match[1]} {conventions.range} "
        if first < 200:
            return f"{match[1]} {conventions.score} "
        if not 1000 < first < 2100:
            return None
        # "1990-95" is a span of years, and a season such as "2019-20" is said without the word.
        return f"{match[1]} {conventions.range} " if first % 100 + 1 < second < 100 else f"{match[1]} "

    if not conventions.range:
        return text
    number = number_pattern(language)
    crossed = rf"{START}[1-9][0-9]*(?:x[1-9][0-9]*)+(?![0-9]| ?=)"
    text = rewrite(crossed, text, lambda match: match[0].replace("x", f" {conventions.by} "))
    text = regex.sub(_BETWEEN_TIMES, f" {conventions.range} ", text)
    text = rewrite(rf"{START}(?<![-–])({number})[-–](?=[$£€]?({number})(?![-–/:][0-9]))", text, read)
    return regex.sub(" +", " ", text)
