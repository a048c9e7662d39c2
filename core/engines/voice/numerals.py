"""Numbers as words, by CLDR's rules, for voices that can't read them as digits."""

import re
from functools import cache

from babel.numbers import get_decimal_symbol, get_group_symbol
from unicode_rbnf import RbnfEngine

from core.engines.voice.readers import MOST_DIGITS, Reader
from core.engines.voice.reading.spelling import number_rules
from core.languages import base_language


def with_numbers_spelled(text: str, reader: Reader) -> str:
    """`text` with words in place of the numbers that the reader wouldn't say in full."""
    language = base_language(reader.language)
    if not re.search("[0-9]", text):
        return text
    if language not in RbnfEngine.get_supported_languages():
        return re.sub("[0-9]+", lambda match: match[0] if reader.reads_number(match[0]) else " ".join(match[0]), text)

    def spelled(match: re.Match[str]) -> str:
        whole, fraction = re.sub("[^0-9]", "", match["whole"]), match["fraction"]
        if reader.reads_number(whole) and reader.reads_number(fraction or whole):
            return match[0]
        number = ("-" if match["minus"] else "") + whole + (f".{fraction}" if fraction else "")
        words = _in_words(number, language)
        before, after = text[: match.start()][-1:], text[match.end() :][:1]
        return " " * before.isalnum() + words + " " * after.isalnum()

    return _number_pattern(language).sub(spelled, text)


@cache
def _number_pattern(language: str) -> re.Pattern[str]:
    group, point = re.escape(get_group_symbol(language)), re.escape(get_decimal_symbol(language))
    return re.compile(
        r"(?P<minus>(?<![^\s(])[-−])?"
        r"(?P<in_date>(?<=[0-9]\.))?"
        rf"(?P<whole>[1-9][0-9]{{0,2}}(?:[ {group}][0-9]{{3}})+(?![0-9])|[0-9]+)"
        rf"(?(in_date)|(?:(?:{point}|(?!{group})\.)(?P<fraction>[0-9]+)(?![0-9]|\.[0-9]))?)"
    )


def _in_words(number: str, language: str) -> str:
    is_code = re.match("0[0-9]", number) or len(number.lstrip("-").partition(".")[0]) > MOST_DIGITS
    parts = re.findall("[0-9]", number) if is_code else [number]
    return " ".join(number_rules(language).format_number(part).text for part in parts)
