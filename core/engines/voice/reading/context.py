"""What the reading rules share: the edges of a token, its neighbours, and replacing it."""

from collections.abc import Callable, Iterable

import regex

from core.engines.voice.reading.conventions import Language

Match = regex.Match[str]

SETTLED = "\u2060"
"""Stands on both sides of digits that a rule has dealt with, so that no later rule takes them for a year or a time."""
_PART_OF_TOKEN = rf"[\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}\d_@{SETTLED}]"
START = rf"(?<!{_PART_OF_TOKEN}|\d[.,:/]|\p{{Latin}}/)"
END = rf"(?!{_PART_OF_TOKEN}|[.,:/]\d)"

_REACH = 80
_WORD = r"\p{L}+(?:['’]\p{L}+)*"
_WORDS_BEFORE = regex.compile(r"(?r)(?:(\p{L}+)[ '’-])+$")
_WORD_AFTER = regex.compile(rf" ({_WORD})")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?…][\"”»]? )[\"“«„¿¡(]*$")
_SENTENCE_BREAK = regex.compile(r"[\"”»)]*$| [\"“«„¿¡]")


def rewrite(pattern: str, text: str, read: Callable[[Match], str | None]) -> str:
    """Replaces each match with its reading. A reading of None leaves the match as it is written."""

    def replacement(match: Match) -> str:
        words = read(match)
        if words is None:
            return match[0]
        # eSpeak NG takes a full stop before a small letter for an abbreviation's.
        return words[:1].upper() + words[1:] if starts_sentence(text, match.start()) else words

    return regex.sub(pattern, replacement, text)


def any_of(texts: Iterable[str]) -> str:
    """A pattern for the longest of these that fits. With no texts, it matches nothing."""
    escaped = (regex.escape(text, literal_spaces=True) for text in sorted(texts, key=len, reverse=True))
    return f"(?:{'|'.join(escaped) or '(?!)'})"


def settled(digits: object) -> str:
    return f"{SETTLED}{digits}{SETTLED}"


def words_before(match: Match) -> list[str]:
    """The words before a match, nearest first, as far as any punctuation. Empty strings make it at least three."""
    found = _WORDS_BEFORE.search(match.string[max(0, match.start() - _REACH) : match.start()])
    return [*(found.captures(1) if found else ()), "", "", ""]


def word_before(match: Match) -> str:
    return words_before(match)[0]


def word_after(match: Match) -> str:
    found = _WORD_AFTER.match(match.string, match.end())
    return found[1] if found else ""


def starts_sentence(text: str, at: int) -> bool:
    return bool(_SENTENCE_START.search(text[max(0, at - _REACH) : at]))


def follows_name(match: Match, language: Language) -> bool:
    """A capital at the start of a sentence is no sign of a name."""
    before = word_before(match)
    return language.is_name(before) and not starts_sentence(match.string, match.start() - len(before) - 1)


def full_stop(match: Match, language: Language) -> str:
    """The dot that ends an abbreviation or an ordinal, if it also ends the sentence."""
    after = word_after(match)
    is_last = _SENTENCE_BREAK.match(match.string, match.end()) or (after.istitle() and language.is_small_word(after))
    return "." if match[0].endswith(".") and is_last else ""
