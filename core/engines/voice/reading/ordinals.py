"""Ordinals in digits, and Roman numerals."""

from functools import cache

from core.engines.voice.reading import german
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
    words_before,
)
from core.engines.voice.reading.conventions import Language
from core.engines.voice.reading.spelling import ordinal, spelled

_ROMAN = r"(?<![\w&/.-])(?P<roman>[IVXL]+)"
_TENS = ("", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX")
_ONES = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_HIGHEST_REGNAL = 30
_SIZES = {"L", "XL"}
# After a name, these are more often a rating, a model or another name than a number.
_NOT_NUMERALS = {"XXX", "LI", "LV", "LX", "LIV"}
_BEFORE_ORDINALS = {"secolo", "millennio", "legislatura", "edizione", "congresso"}
_AFTER_FIRST = {"of", "and", "or", "was", "is", "has", "reigned", "ruled", "became", "died", "came"}


def read_ordinals(text: str, language: Language) -> str:
    endings = language.conventions.ordinals

    def read(match: Match) -> str | None:
        number, ending = int(match[1]), match[2].lower()
        if ending in ("°", "º") and _is_degrees(match, number, language):
            return f"{number}°"
        rule_set = endings[ending]
        if rule_set == "ordinal-masculine" and language.is_feminine(word_after(match)) and ending in ("e", "°"):
            rule_set = "ordinal-feminine"
        if language.code == "es" and rule_set == "ordinal-masculine" and language.may_be_noun(word_after(match)):
            rule_set += "-adjective"
        return spelled(number, rule_set, language)

    any_case = "(?i)" if language.code == "en" else ""
    return rewrite(rf"{any_case}{START}([1-9][0-9]{{0,3}})\.?({any_of(endings)}){END}", text, read)


def _is_degrees(match: Match, number: int, language: Language) -> bool:
    """The degree sign and the ordinal's "º" are typed for each other: "il 3° posto", but "hace 30º"."""
    conventions, after = language.conventions, word_after(match)
    if word_before(match).lower() in conventions.articles or after.lower() in conventions.labels or "." in match[0]:
        return False
    return match[2] == "°" or (number > 10 and not language.may_be_noun(after))


def read_roman_numerals(text: str, language: Language) -> str:
    """After a ruler's name, another name or a word such as "chapter". Other capitals are left alone."""
    conventions = language.conventions
    if not conventions.kings:
        return text

    def read(match: Match) -> str | None:
        written, before, after = match["roman"], words_before(match), word_after(match)
        if (number := _values().get(written)) is None:
            return None
        dot = "." if match[0].endswith(".") else ""
        if _is_edition(match, language):
            return ordinal(number, language, language.is_feminine(after))
        if _is_regnal(match, number, language):
            return _regnal(number, before, language) + full_stop(match, language)
        name = before[0].lower()
        if written in _SIZES and name not in conventions.centuries and name not in ("bowl", "chapter"):
            return None
        if name in conventions.labels and (len(written) > 1 or _is_lone_numeral(match, language)):
            is_ordinal = name in conventions.centuries and number <= conventions.last_regnal_ordinal
            return (ordinal(number, language) if is_ordinal else settled(number)) + dot
        if len(written) == 1 or written in _NOT_NUMERALS or (before[0].isupper() and written in ("VI", "XI")):
            return None
        if dot and not full_stop(match, language):
            return f"{number}."  # This is a German ordinal, which the next rule reads.
        if language.code == "en" and number <= 4 and before[1].lower() in conventions.kings and before[1].istitle():
            return _regnal(number, before, language)  # "John Smith III" is the third of that name.
        is_counted = language.is_name(before[0]) or (language.code == "en" and name in ("and", "or", "to"))
        return settled(number) + dot if is_counted and written != "XI" else None

    if language.code == "fr":
        with_ending = rf"{_ROMAN}(?<!\bL)(?P<ending>{any_of(conventions.ordinals)})\b"
        text = rewrite(with_ending, text, lambda match: _with_ending(match, language))
    dot = r"\.?" if language.code == "de" else ""
    return rewrite(rf"{_ROMAN}(?![\w&/°-]|\.\w|['’](?!s\b)){dot}", text, read)


def _is_edition(match: Match, language: Language) -> bool:
    """An ordinal before its noun: "la II Guerra Mundial", "il XX secolo"."""
    after = word_after(match)
    if language.code == "it" and after.lower() in _BEFORE_ORDINALS:
        return True
    has_article = word_before(match).lower() in language.conventions.articles
    is_numeral = len(match["roman"]) > 1 and match["roman"] not in _SIZES
    return language.code in ("es", "it", "pt") and has_article and is_numeral and after.istitle()


def _with_ending(match: Match, language: Language) -> str | None:
    """As in "XIXe siècle" and "Napoléon Ier". The endings of "first" fit no other number: "Ver" and "Vie" are words."""
    number, rule_set = _values().get(match["roman"]), language.conventions.ordinals[match["ending"]]
    if number is None or (number == 1) != ("r" in match["ending"]):
        return None
    return spelled(number, rule_set, language)


def _is_regnal(match: Match, number: int, language: Language) -> bool:
    conventions, (name, title, *_) = language.conventions, words_before(match)
    rulers = conventions.kings | conventions.queens
    is_titled = title.lower() in conventions.royal_titles
    is_known = name.lower() in rulers or (language.code == "de" and name.lower().removesuffix("s") in rulers)
    if not language.is_name(name) or name.lower() in conventions.royal_titles or number > _HIGHEST_REGNAL:
        return False
    if match["roman"] == "I" and language.code == "en":
        # "I told Henry I was late" has the pronoun, and so has "Mary, I" without its comma.
        after = word_after(match).lower()
        opens_clause = language.is_small_word(title) or not title
        fits = after in ("", "of") or (after in _AFTER_FIRST and opens_clause and title.lower() != "to")
        return (is_titled and (fits or after in _AFTER_FIRST or after.endswith("ed"))) or (is_known and fits)
    is_initial = len(match["roman"]) == 1 and match.string[match.end() :][:2] == ". " and not is_titled
    return (is_known or is_titled) and not (is_initial and _names_follow(match, language))


def _names_follow(match: Match, language: Language) -> bool:
    return language.is_name(match.string[match.end() + 2 :].partition(" ")[0])


def _regnal(number: int, before: list[str], language: Language) -> str:
    conventions, name = language.conventions, before[0].lower()
    is_feminine = bool({name, name.removesuffix("s"), before[1].lower()} & conventions.queens)
    if language.code == "de":
        governing = next(
            word for word in before[1:] if word.lower() not in conventions.kings | conventions.royal_titles
        )
        return german.regnal(number, is_feminine, before[0], governing, language)
    if number > conventions.last_regnal_ordinal:
        return settled(number)
    return conventions.regnal.format(ordinal(number, language, is_feminine))


def _is_lone_numeral(match: Match, language: Language) -> bool:
    """One letter after a label: "Part I" and "siglo V", but not "the part I like" or "plan X"."""
    if match["roman"] != "I" or language.code != "en":
        return match["roman"] in ("I", "V") or word_before(match).lower() in language.conventions.centuries
    before = word_before(match)
    return before.istitle() and (follows_name(match, language) or word_after(match).lower() in {"", *_AFTER_FIRST})


@cache
def _values() -> dict[str, int]:
    numerals = (tens + ones for tens in _TENS for ones in _ONES)
    return {numeral: number for number, numeral in enumerate(numerals) if numeral}
