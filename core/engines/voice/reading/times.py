"""Times of day."""

from decimal import Decimal

from babel.units import format_unit

from core.engines.voice.reading.context import (
    END,
    START,
    Match,
    any_of,
    follows_name,
    full_stop,
    rewrite,
    settled,
    word_after,
    word_before,
)
from core.engines.voice.reading.conventions import Language
from core.engines.voice.reading.numbers import counting

_HOUR = "(?P<hour>2[0-4]|[01]?[0-9])"
_MINUTES = "(?P<minutes>[0-5][0-9])"
_HALF_OF_DAY = r"(?P<half>[ap])(?:\. ?m\.?|m)"


def read_times(text: str, language: Language) -> str:
    conventions = language.conventions
    if not conventions.full_hour:
        return text

    def read(match: Match) -> str | None:
        hour, minutes = int(match["hour"]), int(match["minutes"] or 0)
        if match["half"]:
            half = f"{match['half'].upper()}-M{full_stop(match, language)}"
            return f"{_clock(hour, minutes, language) if minutes else _hour(hour, language)} {half}"
        if not _is_time(match, language):
            return None
        if not minutes and language.code == "en" and (hour > 12 or hour == 0):
            return f"{settled(hour)} hundred" if hour else "midnight"
        if not minutes and language.code == "es" and (match["mark"] or hour > 12):
            return _hours(hour, language)
        return _clock(hour, minutes, language)

    # Only English and Spanish write "a.m.", and the German "am" is a preposition.
    half = rf" ?(?i:{_HALF_OF_DAY})" + ("" if language.code in ("en", "es") else "(?!)")
    mark = rf" ?(?P<mark>(?i:{any_of(conventions.hour_marks)}))"
    minutes = rf"(?P<by>[:.]|h| h ){_MINUTES}(?:min)?"
    text = rewrite(rf"{START}{_HOUR}(?:{minutes}(?:{half}|{mark})?|(?<!2[0-4]|1[3-9]){half}){END}", text, read)
    if language.code != "de":
        return text
    text = rewrite(rf"{START}1(?= Uhr\b)", text, lambda match: "ein")
    score = rf"{START}([0-9]{{1,3}}):([1-9]?[0-9]{{1,2}}){END}"
    return rewrite(score, text, lambda match: f"{settled(match[1])} {conventions.score} {settled(match[2])}")


def _is_time(match: Match, language: Language) -> bool:
    """The same digits may be a verse, a ratio or a score, or with a dot a decimal."""
    if match["mark"] and (match["by"] != "." or language.code == "de" or _is_announced(match, language)):
        return True
    if "h" in match["by"]:
        return language.code != "en"
    if match["by"] == ".":
        is_amount = language.may_be_noun(word_after(match)) or match.string[match.end() :].lstrip()[:1] in tuple("%€$")
        return language.code in ("es", "it") and _is_announced(match, language) and not is_amount
    if match["minutes"].startswith("0") or _is_announced(match, language):
        return True
    if language.code == "de":
        return not word_before(match) and not word_after(match)
    return not follows_name(match, language) and word_before(match).lower() not in language.conventions.labels


def _is_announced(match: Match, language: Language) -> bool:
    return word_before(match).lower() in language.conventions.before_times


def _clock(hour: int, minutes: int, language: Language) -> str:
    conventions = language.conventions
    h = "ein" if language.code == "de" and hour == 1 else _hour(hour, language)
    m = f"oh {settled(minutes)}" if language.code == "en" and minutes < 10 else settled(minutes)
    return (conventions.past_hour if minutes else conventions.full_hour).format(h=h, m=m, hours=_hours(hour, language))


def _hour(hour: int, language: Language) -> str:
    """In the Romance languages it agrees with the word for "hour", even where that is left unsaid."""
    return counting(Decimal(hour), _unit(hour, language), [""], language) if language.code != "de" else settled(hour)


def _hours(hour: int, language: Language) -> str:
    return f"{_hour(hour, language)} {_unit(hour, language)}"


def _unit(hour: int, language: Language) -> str:
    return format_unit(hour, "duration-hour", "long", locale=language.locale).split()[-1]
