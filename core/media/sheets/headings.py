"""What a glossary's column holds, from its heading as people write it: `es`, `Spanish`, `ESPAÑOL`, `Target (es-MX)`."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal

from babel import Locale, UnknownLocaleError

from core.errors import DubroomError
from core.languages import base_language, normalise_language

ColumnRole = Literal["", "source", "target", "say_as"]

_ROLES: dict[ColumnRole, re.Pattern[str]] = {
    "say_as": re.compile(r"\b(?:say ?as|pronunciation|pronunciacion|aussprache|prononciation|decir como|se dice)\b"),
    "target": re.compile(r"\b(?:target|translations?|traduccion|destino|traduction|ubersetzung|ziel)\b"),
    "source": re.compile(r"\b(?:source|original|origen|quelle)\b|^(?:terms?|phrases?|words?|terminos?|begriff)$"),
}
_FILLER = re.compile(r"\b(?:terms?|texts?|phrases?|language|lang)\b")
_TAG = re.compile(r"(?:^|(?<=[(\[]))\s*([a-z]{2,3}(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3}))*)\s*(?:$|(?=[)\]:]))")
_SEPARATORS = re.compile(r"[\s_()\[\]（）:,/·–—-]+")
_NAMED_IN = ["en", "es", "de", "fr", "pt", "it", "nl", "pl", "ru", "uk", "tr", "ar", "hi", "ja", "ko", "zh", "sv", "cs"]
"""A heading may name its language in any of these, or in that language itself if it is one of the project's."""
_LONGEST = 60


@dataclass(frozen=True, slots=True)
class GlossaryColumn:
    role: ColumnRole = ""
    language: str = ""

    def __bool__(self) -> bool:
        return bool(self.role or self.language)


def column_named(heading: str, languages: Collection[str]) -> GlossaryColumn:
    """An empty column if the heading says more than a language and a role, as "Spanish notes" does."""
    if not 0 < len(heading) <= _LONGEST:
        return GlossaryColumn()
    text = _plain(heading)
    if language := _tag(text, whole=True):
        return GlossaryColumn("", language)
    words = _words(text)
    role: ColumnRole = next((role for role, pattern in _ROLES.items() if pattern.search(words)), "")
    rest = _words(_FILLER.sub(" ", _ROLES[role].sub(" ", words) if role else words))
    if not rest:
        return GlossaryColumn(role)
    language = _tag(rest.replace(" ", "-"), whole=True) or _named(rest, _tag(text, whole=False), languages)
    return GlossaryColumn(role, language) if language else GlossaryColumn()


def _tag(text: str, whole: bool) -> str:
    """The language tag that is the whole text, or else the one in its brackets."""
    if match := _TAG.fullmatch(text) if whole else _TAG.search(text):
        with suppress(DubroomError):
            return normalise_language(match[1])
    return ""


def _named(words: str, bracketed: str, languages: Collection[str]) -> str:
    """The language that the words name, with any region, script or tag before or after its name."""
    parts = words.split()
    for locale in dict.fromkeys(["en", *map(base_language, languages), base_language(bracketed), *_NAMED_IN]):
        names, varieties = _names(locale)
        for cut in range(len(parts), 0, -1):
            for name, rest in ((parts[:cut], parts[cut:]), (parts[-cut:], parts[:-cut])):
                if not (tag := names.get(" ".join(name))):
                    continue
                if not rest or (variety := varieties.get(" ".join(rest))) is None:
                    if rest and base_language(bracketed) != base_language(tag):
                        continue
                    return bracketed if rest else tag
                return tag if base_language(tag) == " ".join(rest) else f"{base_language(tag)}-{variety}"
    return ""


@cache
def _names(locale: str) -> tuple[dict[str, str], dict[str, str]]:
    """One language's names for all languages, and for regions and scripts, each with its code."""
    try:
        words = Locale(locale)
    except UnknownLocaleError:
        return {}, {}
    names = {_words(_plain(name)): code.replace("_", "-") for code, name in words.languages.items()}
    varieties = {code.lower(): code for code in map(str, words.territories)} | {"uk": "GB", "latam": "419"}
    named = (*words.territories.items(), *words.scripts.items())
    return names, varieties | {_words(_plain(name)): str(code) for code, name in named}


def _plain(text: str) -> str:
    """In lower case and without accents, which people often leave out."""
    return "".join(one for one in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(one))


def _words(text: str) -> str:
    return _SEPARATORS.sub(" ", text).strip()
