"""Titles, initials and other abbreviations. Their dots would end the sentence, and make the voice pause."""

from functools import cache

import regex

from core.engines.voice.reading.context import (
    Match,
    any_of,
    follows_name,
    full_stop,
    rewrite,
    word_after,
    word_before,
)
from core.engines.voice.reading.conventions import Language
from core.model.phrases import ABBREVIATION

_START = r"(?<![\w.&/@-])"


def read_idioms(text: str, language: Language) -> str:
    for pattern, words in language.conventions.idioms.items():
        text = regex.sub(pattern, words, text)
    return text


def read_abbreviations(text: str, language: Language) -> str:
    """Each is matched as it is listed, with a capital first, or all in capitals if it has a dot."""
    conventions = language.conventions

    def read(match: Match) -> str | None:
        short, after = _forms(language)[match[0]], word_after(match)
        ends_name = follows_name(match, language) or word_before(match).endswith(("st", "nd", "rd", "th"))
        if short in conventions.titles and (language.is_name(after) or (after.istitle() and not ends_name)):
            return conventions.titles[short]
        if short in conventions.before_numbers and regex.match(" ?[0-9]", match.string, pos=match.end()):
            return conventions.before_numbers[short] + " " * match.string[match.end()].isdigit()
        words = conventions.abbreviations.get(short)
        if short in conventions.after_names and word_before(match)[:1].isupper():
            words = conventions.after_names[short]
        return words and words + full_stop(match, language)

    return rewrite(_pattern(language), text, read)


@cache
def _forms(language: Language) -> dict[str, str]:
    """Each way to write an abbreviation, with the way that it is listed. A title may go without its dot."""
    conventions = language.conventions
    listed = [*conventions.titles, *conventions.after_names, *conventions.before_numbers, *conventions.abbreviations]
    forms = {short.upper(): short for short in listed if short.endswith(".") and len(short) > 2}
    forms |= {short.removesuffix("."): short for short in conventions.titles if short in conventions.undotted}
    forms |= {short[0].upper() + short[1:]: short for short in listed if len(short) > 2}
    forms |= {short.replace(". ", "."): short for short in listed}
    return forms | {short: short for short in listed}


@cache
def _pattern(language: Language) -> str:
    return rf"{_START}{any_of(_forms(language))}(?!\p{{L}}|(?<!\.)[&'’-])"


def read_initials(text: str, language: Language) -> str:
    """Takes the dot from "J. K. Rowling", from "U.S. Army", and from the titles of languages that have no list."""
    conventions = language.conventions

    def read(match: Match) -> str | None:
        short, before = match["short"], word_before(match)
        is_initial = match["next"].endswith(".") and len(match["next"]) == 2
        if not (is_initial or language.is_name(match["next"].rstrip("."))) or not ABBREVIATION.fullmatch(f"{short}."):
            return None
        if len(short) == 1:
            # "Take vitamin C. Doctors agree" and "an A. Mum was proud" end their sentences.
            may_precede = not before or before[0].isupper() or language.is_small_word(before) or is_initial
            if not may_precede or before.lower() in conventions.labels or before.lower() in conventions.articles:
                return None
        elif "." not in short and conventions.titles:
            return None
        # Alone, an "A" would be read as the article.
        return short.replace(".", "-") + ("-" if short == "A" else " ")

    pattern = rf"{_START}(?<!\w['’])(?P<short>(?:[A-Z]\.)*\p{{Latin}}{{1,4}})\. (?=(?P<next>\p{{Lu}}[\p{{L}}'’]*\.?))"
    return rewrite(pattern, text, read)
