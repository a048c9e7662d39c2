"""Truecasing: text in capitals or Title Case, rewritten in sentence case. Networks copy or garble the other two.

A word keeps a capital if the rest of the script writes it so, or if the network's vocabulary clearly prefers that. A
name that neither knows is found afterwards, since the network copies it into the translation.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby

from core.engines.translate.echoes import ADDRESS, WORD, plain_words
from core.engines.translate.vocabulary import PieceVocabulary
from core.languages import base_language
from core.model.function_words import function_words
from core.model.phrases import ABBREVIATION, SENTENCE_END

_NAME_MARGIN = 2.0
"""A capital must raise a word's log-probability by this much. With less, rare common words pass for names."""
_LONGEST_ACRONYM = 4
_TOKEN = re.compile(rf"({ADDRESS.pattern})|[^\W\d_]+(?:['’][^\W\d_]+)*(?!\d)")
_UNSAYABLE = re.compile("[B-DF-HJ-NP-TV-XZ]{2,5}|[B-DF-HJ-NP-RTV-XZ][BCDFGKMNPQSTVX][AEIOU]")
"""Letters with no vowel, or that open as few words do, are an acronym: BBC, FBI."""
_ENGLISH_I = re.compile("i(['’].+)?")
_OPENING = "\"'“„«¿¡([-–— "
_DOTTED_AND_DOTLESS = str.maketrans("İI", "iı")


class Truecaser:
    def __init__(self, language: str, vocabulary: PieceVocabulary | None, script: Iterable[str] = ()) -> None:
        """`script` is every line of the video."""
        self._language = base_language(language)
        self._vocabulary = vocabulary
        self._script = script
        self._small_words = function_words(language).never_last

    def sentence_case(self, text: str) -> str:
        """Text that is in sentence case already stays as it is, with its acronyms."""
        words = _words(text)
        if text.isupper():
            return self._recased(text, words) if len(words) > 1 or not self._may_be_acronym(text) else text
        inner = (word[0] for word in words if not _opens_sentence(text, word.start()))
        has_title_words = any(word != "I" and word.istitle() and word.lower() in self._small_words for word in inner)
        if has_title_words and all(word[0][0].isupper() or word[0] in self._small_words for word in words):
            return self.without_title_case(text) if self._vocabulary else self._recased(text, words)
        runs = (list(run) for is_upper, run in groupby(words, lambda word: word[0].isupper()) if is_upper)
        return self._recased(text, [word for run in runs if self._is_emphasis(run) for word in run])

    def without_title_case(self, text: str) -> str:
        """Only the words that are known to be common lose their capitals."""
        return self._recased(text, [word for word in _words(text) if word[0].istitle() and self._is_common(word[0])])

    def is_plain(self, text: str) -> bool:
        """Whether the text has no word that may be a name."""
        return all(self._is_common(word[0]) for word in _words(text))

    def is_lone_name(self, text: str) -> bool:
        """Whether the text is one word that is as often a name as not, as in "Bill?", and no line shows otherwise."""
        words = [word[0] for word in _words(text)]
        if not (self._vocabulary and len(words) == 1 and words[0].istitle()) or self._language == "de":
            return False
        name, lower = words[0], self._lower(words[0])
        is_known = lower in self._small_words or lower in self._script_forms
        return not is_known and self._vocabulary.likelihood(name) > self._vocabulary.likelihood(lower)

    def with_names(self, translation: str, source_text: str) -> str:
        """For the target language: gives capitals to each rare word that was copied from a recased source."""
        capitalised = {word.lower() for word in plain_words(source_text) if len(word) > 2 and word[0].isupper()}

        def named(match: re.Match[str]) -> str:
            if (word := match[0]) not in capitalised or self._is_common(word):
                return word
            return form if (form := self._usual_form(word.upper())) != word else word.capitalize()

        return WORD.sub(named, translation)

    def _may_be_acronym(self, text: str) -> bool:
        return not self.is_plain(text) and sum(map(str.isalpha, text)) <= _LONGEST_ACRONYM

    def _is_emphasis(self, run: list[re.Match[str]]) -> bool:
        """Whether words in capitals, among others, are stressed rather than acronyms such as "US" and "WHO"."""
        common = [word[0] for word in run if self._is_common(word[0]) and len(word[0]) > 1]
        return len(common) > 2 or any(len(word) + len(common) - 1 > _LONGEST_ACRONYM for word in common)

    def _recased(self, text: str, words: list[re.Match[str]]) -> str:
        result, end = "", 0
        for word in words:
            result += text[end : word.start()]
            end, form = word.end(), self._usual_form(word[0])
            if text[end : end + 1] == "." and ABBREVIATION.fullmatch(form.capitalize() + ".") and form != "z":
                form = form.capitalize() if word[0].isupper() else word[0]
            elif form.islower() and (_opens_sentence(result, len(result)) or _follows_title(result)):
                form = word[0][0] + form[1:]
            result += form
        return result + text[end:]

    def _is_common(self, word: str) -> bool:
        lower = self._lower(word)
        is_known = lower in self._small_words or lower in self._script_forms
        is_known = is_known or bool(self._vocabulary and self._vocabulary.has_word(lower))
        return is_known and self._usual_form(word) == lower

    def _usual_form(self, word: str) -> str:
        lower = self._lower(word)
        if self._language == "en" and _ENGLISH_I.fullmatch(lower):
            return lower.capitalize()
        if lower in self._small_words:
            return lower
        if lower in self._script_forms:
            return self._script_forms[lower]
        vocabulary = self._vocabulary
        if _UNSAYABLE.fullmatch(word) and not (vocabulary and vocabulary.has_word(lower)):
            return word
        if not vocabulary or len(word) < 2:
            return lower
        if vocabulary.has_word(word.upper()) and not (vocabulary.has_word(lower) or vocabulary.has_word(word.title())):
            return word.upper()
        margin = 0 if self._language == "de" else _NAME_MARGIN  # German gives every noun a capital.
        forms = [word[0] + lower[1:], *([word] if vocabulary.has_word(word) else [])]
        best = max(forms, key=vocabulary.likelihood)
        return best if vocabulary.likelihood(best) > vocabulary.likelihood(lower) + margin else lower

    def _lower(self, word: str) -> str:
        return (word.translate(_DOTTED_AND_DOTLESS) if self._language in ("tr", "az") else word).lower()

    @cached_property
    def _script_forms(self) -> dict[str, str]:
        """How the script's ordinary lines most often write each word, where it doesn't open a sentence."""
        forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for line in self._script:
            words = _words(line)
            if any(word[0].islower() and word[0] not in self._small_words for word in words):
                for word in words:
                    is_stressed = word[0].isupper() and len(word[0]) > _LONGEST_ACRONYM
                    if not (is_stressed or _opens_sentence(line, word.start())):
                        forms[self._lower(word[0])][word[0]] += 1
        return {lower: counts.most_common(1)[0][0] for lower, counts in forms.items()}


def _words(text: str) -> list[re.Match[str]]:
    """Those outside any web or mail address."""
    return [word for word in _TOKEN.finditer(text) if not word[1]]


def _opens_sentence(text: str, at: int) -> bool:
    before = text[:at].rstrip(_OPENING)
    return not before or (bool(SENTENCE_END.search(before[-8:])) and not _follows_title(before))


def _follows_title(before: str) -> bool:
    return bool(ABBREVIATION.fullmatch(before.rstrip().rpartition(" ")[2]))
