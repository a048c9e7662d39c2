"""Dates and years."""

from datetime import date

import regex
from babel.dates import format_date

from core.engines.voice.reading.context import (
    END,
    START,
    Match,
    any_of,
    full_stop,
    rewrite,
    settled,
    word_after,
    word_before,
    words_before,
)
from core.engines.voice.reading.conventions import Language
from core.engines.voice.reading.spelling import ordinal, spelled

_DAY = "(?:[12][0-9]|3[01]|0?[1-9])"
_YEAR = "(?:1[0-9]|20)[0-9]{2}"
_ENGLISH_DAY = rf"(?P<day>{_DAY})(?i:st|nd|rd|th)?"


def read_numeric_dates(text: str, language: Language) -> str:
    """Gives 2020-05-03 and 3/5/2020 their month's name. The rules for days and years then read them."""

    def read(match: Match) -> str | None:
        first, second, year = int(match["first"]), int(match["second"]), int(match["year"])
        if match[0].startswith(match["year"]) or second > 12:
            return _in_full(year, first, second, language)
        if first <= 12 and first != second:
            if language.tag == "en":  # Without a region, either could be the month.
                return f"{settled(first)} {settled(second)} {year}"
            if regex.match("[^d]*M", language.locale.date_formats["short"].pattern):
                return _in_full(year, first, second, language)
        return _in_full(year, second, first, language)

    year, first, second = f"(?P<year>{_YEAR})", f"(?P<first>{_DAY})", f"(?P<second>{_DAY})"
    forms = rf"{year}(?P<by>[-/]){first}(?P=by){second}|{first}(?P<by>[-/.]){second}(?P=by){year}"
    text = rewrite(
        rf"{START}(?<!-)(?:{forms}){END}(?!-[0-9])", text, lambda m: None if _is_label(m, language) else read(m)
    )
    if language.code != "de":
        return text
    names = language.locale.months["format"]["wide"]
    without_year = rf"(?<=\b(?i:am|vom|zum|bis|ab|dem|den) )({_DAY})\.(1[0-2]|0?[1-9])\.(?![0-9])"
    return rewrite(without_year, text, lambda m: f"{int(m[1])}. {names[int(m[2])]}{full_stop(m, language)}")


def _is_label(match: Match, language: Language) -> bool:
    return word_before(match).lower() in language.conventions.labels


def _in_full(year: int, month: int, day: int, language: Language) -> str | None:
    try:
        written = format_date(date(year, month, day), "long", language.locale)
    except ValueError:
        return None
    # Elsewhere a dot marks an ordinal or an abbreviation that no rule here can read, and "M05" is no month's name.
    return written if language.code == "de" or not regex.search(r"\.|M[0-9]", written) else None


def read_days(text: str, language: Language) -> str:
    """A day beside its month, whose name may be abbreviated."""
    if not language.conventions.articles:
        return text
    text = _with_full_months(text, language)
    months = f"(?i:{any_of(language.months)})"
    if first_day := language.conventions.first_day:
        return rewrite(rf"{START}0?1[º°]?(?= (?:de )?{months}\b)", text, lambda match: first_day)
    if language.code != "en":
        return rewrite(rf"{START}0([1-9])(?=\.? (?:de )?{months}\b)", text, lambda match: match[1])

    def month_first(match: Match) -> str | None:
        if word_before(match).lower() == "in" and language.is_plural(word_after(match)):
            return None  # "In May 20 people died."
        return ordinal(int(match["day"]), language)

    def day_first(match: Match) -> str | None:
        if _is_label(match, language):
            return None
        article = "" if word_before(match).lower() == "the" else "the "
        return f"{article}{ordinal(int(match['day']), language)} of {match['month']}"

    month = rf"(?=\p{{Lu}}){months}"
    text = rewrite(rf"{START}{_ENGLISH_DAY}(?: of)? (?P<month>{month})\b", text, day_first)
    pattern = rf"\b(?P<month>{month}) {_ENGLISH_DAY}{END}(?: to (?P<last>{_DAY}){END})?"

    def span(match: Match) -> str | None:
        last = f" to {ordinal(int(match['last']), language)}" if match["last"] else ""
        return f"{match['month']} {day}{last}" if (day := month_first(match)) else None

    return rewrite(pattern, text, span)


def _with_full_months(text: str, language: Language) -> str:
    names = language.locale.months["format"]
    full = {short.rstrip(".").lower(): names["wide"][number] for number, short in names["abbreviated"].items()}
    full = {short: name for short, name in (full | {"sept": names["wide"][9]}).items() if short != name.lower()}
    short = rf"\b((?i:{any_of(full)}))\b"
    # Only English puts the month first. "Mar", "set" and "ago" are words too, so the others need a dot or a year.
    if language.code == "en":
        pattern = rf"(?=\p{{Lu}})(?:{short}\.?(?= [0-9])|(?<=\b{_DAY}(?:st|nd|rd|th)? ){short}\.?)"
    else:
        pattern = rf"(?<=\b{_DAY}(?:\.|er)? (?:de )?)(?:{short}\.|{short}(?= (?:de )?{_YEAR}))"
    return rewrite(pattern, text, lambda match: full[(match[1] or match[2]).lower()] + full_stop(match, language))


def read_years(text: str, language: Language) -> str:
    """Only where a year is not read like any other number."""
    if language.code == "zh":
        years = rf"(?<![0-9])(?<!了|约|約|有|近|达|達|过|過){_YEAR}(?=年(?!前|的?[历歷]史))"
        return rewrite(years, text, lambda m: "".join(spelled(int(one), "cardinal", language) for one in m[0]))
    if not language.conventions.before_years:
        return text

    def read(match: Match) -> str | None:
        return _year(int(match[0]), language) if _is_year(match, language) else None

    def decade(match: Match) -> str | None:
        if language.code == "de":
            return _year(int(match[1]), language) + match[2]
        return regex.sub("y$", "ie", _year(int(match[1]), language)) + "s"

    ending = "(ern?)" if language.code == "de" else "['’]?[sS]"
    text = rewrite(rf"{START}['’]?((?:1[0-9]|20)?[0-9]0){ending}{END}", text, decade)
    return rewrite(rf"{START}(?<![+#=×]|[0-9]-|[+=×] ){_YEAR}{END}(?!-[0-9]| ?[+=×°])", text, read)


def _year(year: int, language: Language) -> str:
    return spelled(year, "numbering-year", language).replace("oh-", "oh ")


def _is_year(match: Match, language: Language) -> bool:
    """Four digits without a separator are a year, unless they count something: "1500 people", "about 1200"."""
    conventions, year = language.conventions, int(match[0])
    before, after = words_before(match)[0].lower(), word_after(match)
    if (year < 1100 and not (year == 1066 or before in conventions.before_years)) or year == 1000:
        return False
    if language.code == "de" and not 1100 <= year < 2000:
        return False
    if before in language.months:
        return True
    counts = language.is_plural(after)
    if before in conventions.before_years or before in conventions.articles:
        return not (counts and year % 50 == 0 and year != 1950)
    return not counts and before not in conventions.before_quantities
