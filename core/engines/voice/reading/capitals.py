"""Words in capitals: shouted ones are given in small letters, and initialisms keep theirs.

eSpeak NG reads a long word in capitals as a word wherever it can be pronounced. It spells one of two or three letters,
which is right for "EPA" and wrong for "BAD", so only those need to be told apart.
"""

import regex
from anyascii import anyascii

from core.engines.voice.reading.context import Match, starts_sentence, word_after, word_before
from core.engines.voice.reading.conventions import Language

_WORD = r"(?<![\p{L}\d&]|\b\p{Lu}[.-](?=\p{Lu}\b))\p{Lu}+(?![\p{L}\d&]|(?<=\b\p{Lu})[.-]\p{Lu}\b)"
_RUN = regex.compile(rf"{_WORD}(?:(?:,? |['’-]){_WORD})*")
_LONGEST_SPELLED = 3


def is_shouted(text: str) -> bool:
    """Whether a whole line is in capitals."""
    return text.isupper() and len(regex.findall(r"\p{Lu}{2,}", text)) > 1


def read_capitals(text: str, language: Language, line_is_shouted: bool) -> str:
    conventions = language.conventions
    if not conventions.short_words:
        return text
    surely_words = conventions.short_words - conventions.also_initials
    shouted: set[int] = set()
    for run in _RUN.finditer(text):
        words = regex.findall(r"\p{L}+", run[0].lower())
        has_word = any(len(word) > 1 and word in surely_words for word in words)
        is_contraction = language.code == "en" and regex.search(r"\w['’]\w", run[0])
        has_object = len(words) > 1 and len(words[-2]) > _LONGEST_SPELLED and words[-1] in conventions.also_initials
        if line_is_shouted or has_word or is_contraction or (has_object and not language.may_be_noun(word_after(run))):
            shouted.update(range(*run.span()))

    def read(match: Match) -> str:
        if match.start() not in shouted or _is_initialism(match, language):
            return match[0]
        return match[0].capitalize() if starts_sentence(text, match.start()) else match[0].lower()

    return regex.sub(_WORD, read, text)


def _is_initialism(match: Match, language: Language) -> bool:
    conventions, word = language.conventions, match[0].lower()
    edges = match.string[max(0, match.start() - 1) : match.end() + 1]
    has_article = word_before(match).lower() in conventions.articles
    if word in conventions.initialisms or (word == "i" and language.code == "en"):
        return True
    if word in conventions.short_words:
        return word in conventions.also_initials and has_article and word_before(match).lower() not in ("her", "this")
    if len(word) <= 2:
        # The "LL" of "I'LL" and the "L" of "L'EAU" are parts of words, but the "UE" of "L'UE" is not.
        is_elided = regex.search("['’]", edges) and (language.code == "en" or len(word) == 1 or edges[-1] in "'’")
        return not is_elided
    has_vowel = regex.search("[aeiouy]", anyascii(word))
    return not has_vowel or (len(word) <= _LONGEST_SPELLED and has_article and language.code == "en")
