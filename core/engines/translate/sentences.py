"""A line as the pieces that a network translates whole. Given two sentences at once, it often drops one."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate, pairwise

from core.engines.transcribe.sentences import Word, ends_clause, ends_sentence
from core.languages import base_language
from core.model.glossary import PhrasePattern
from core.model.pace import spoken_ms
from core.scripts import uses_no_spaces

_LONGEST_MS = 20_000
# Up to a space, or to the end of full-width punctuation, which no space follows. A French "?" stays with its word.
_WORD = re.compile(r"\s*\S[^\s。！？，、；]{0,39}(?:[。！？，、；]+[”’」』）]*|(?:\s[?!:;»]+(?!\S))*)")
_DESCRIPTION = re.compile(r"(\[[^\[\]]+\]|\([^().!?]+\)|\*[^*]+\*|（[^（）]+）|【[^【】]+】)\s*(.*)")


def split_sentences(text: str, language: str, terms: PhrasePattern) -> list[str]:
    """No sentence ends inside one of the `terms`, such as "Yahoo! Mail"."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    inside_terms = {at for match in terms.finditer(text) for at in range(match.start() + 1, match.end())}
    words = _words(text, language)
    sentences = [[word] for word in words[:1]]
    for end, (word, following) in zip(accumulate(len(word.text) for word in words), pairwise(words), strict=False):
        if ends_sentence(word, following) and end not in inside_terms:
            sentences.append([])
        sentences[-1].append(following)
    pieces = (piece for sentence in sentences for piece in _with_description_apart(_text(sentence)))
    return [part for piece in pieces for part in _short_enough(piece, language)]


def is_description(piece: str) -> bool:
    """Whether it is all in brackets or between asterisks, as "(laughs)" is."""
    return bool((match := _DESCRIPTION.fullmatch(piece)) and not match[2])


def halves(sentence: str, language: str) -> list[str]:
    """Cut near the middle, after a clause if one ends there. A single word stays whole."""
    words = _words(sentence, language)
    if len(words) < 2:
        return [sentence]
    cut = max(range(1, len(words)), key=lambda at: 0.35 * ends_clause(words[at - 1]) - abs(at / len(words) - 0.5))
    return [_text(words[:cut]), _text(words[cut:])]


def join_parts(parts: list[str], language: str) -> str:
    return ("" if uses_no_spaces(language) else " ").join(filter(None, parts))


def _with_description_apart(sentence: str) -> list[str]:
    """A sound's description before a sentence confuses a network, which may copy both or drop the brackets."""
    match = _DESCRIPTION.fullmatch(sentence)
    if match and any(map(str.isalpha, match[2][:2])) and not (match[2][0].islower() or match[2][0] in ",;:."):
        return [match[1], match[2]]
    return [sentence]


def _short_enough(sentence: str, language: str) -> Iterator[str]:
    if spoken_ms(sentence, language) <= _LONGEST_MS or len(parts := halves(sentence, language)) == 1:
        yield sentence
    else:
        for part in parts:
            yield from _short_enough(part, language)


def _words(text: str, language: str) -> list[Word]:
    return [Word(0, 0, word, base_language(language)) for word in _WORD.findall(text)]


def _text(words: list[Word]) -> str:
    return "".join(word.text for word in words).strip()
