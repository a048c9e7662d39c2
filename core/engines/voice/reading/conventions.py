"""What the reading rules know of a language: its CLDR locale, and the little that CLDR doesn't record.

The second part is a file in `resources/reading/`. A language without one gets only the rules that CLDR can serve.
"""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated

import regex
from babel import Locale, localedata
from pydantic import BaseModel, BeforeValidator, ConfigDict

from core.languages import base_language
from core.model.function_words import function_words
from resources import FOLDER

WordSet = Annotated[frozenset[str], BeforeValidator(str.split)]
"""Words, in small letters unless a field says otherwise, which a file lists with spaces between them."""


class Conventions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    articles: WordSet = frozenset()
    """Singular articles and possessives. A number after one is a label or an adjective, and counts nothing."""
    not_nouns: WordSet = frozenset()
    """Common words that are neither counted things nor names, besides the model's function words."""
    labels: WordSet = frozenset()
    """Words that a number or a letter identifies, as in "chapter IV" and "plan B"."""
    plural: str = ""
    """A pattern for a plural noun."""
    feminine: str = ""
    """A pattern for a feminine noun."""
    not_feminine: str = ""
    """A pattern for the exceptions to `feminine`."""

    of: str = ""
    """What joins "million" to the thing counted."""
    by: str = ""
    """What is said for the "x" between two measurements."""
    range: str = ""
    score: str = ""
    """What is said between the two numbers of a score."""
    cents: str = "{amount} {cents}"
    named_cents: str = "{amount} {cents}"
    """For fewer than ten cents. In both templates, `{named}` is the cents with their name."""
    cent_names: dict[str, tuple[str, str]] = {}
    """The singular and plural of each currency's hundredth part."""
    scales: dict[str, int] = {}
    """Abbreviations of large numbers in amounts of money, with their powers of ten."""
    units: dict[str, str] = {}
    """Symbols beyond the international ones, with the CLDR unit of each."""

    before_years: WordSet = frozenset()
    """Words after which four digits are a year. Only a language that reads years in hundreds has any."""
    before_quantities: WordSet = frozenset()
    before_times: WordSet = frozenset()
    full_hour: str = ""
    past_hour: str = ""
    """These two are templates: `{h}` is the hour, `{hours}` the hour with its unit, and `{m}` the minutes."""
    hour_marks: WordSet = frozenset()
    """What may be written after a time of day."""
    first_day: str = ""
    """The first of a month, where it is an ordinal and the other days are not."""

    ordinals: dict[str, str] = {}
    """Each ending of an ordinal in digits, with the CLDR rule set that spells it."""
    kings: WordSet = frozenset()
    queens: WordSet = frozenset()
    """These two hold the names that rulers and popes bear. `queens` also holds the feminine titles."""
    royal_titles: WordSet = frozenset()
    centuries: WordSet = frozenset()
    """The word for "century", whose number is read like a ruler's."""
    last_regnal_ordinal: int = 0
    """A ruler's number is a cardinal above this."""
    regnal: str = "{0}"

    titles: dict[str, str] = {}
    """Abbreviations that are expanded before a name."""
    undotted: WordSet = frozenset()
    """The titles that are also written without their dot, as they are listed."""
    after_names: dict[str, str] = {}
    before_numbers: dict[str, str] = {}
    abbreviations: dict[str, str] = {}
    """Abbreviations that are expanded anywhere."""
    idioms: dict[str, str] = {}
    """Patterns and their replacements, which are applied before any other rule."""
    address_signs: dict[str, str] = {}

    short_words: WordSet = frozenset()
    """Words of up to three letters. In capitals, eSpeak NG would spell them."""
    also_initials: WordSet = frozenset()
    """Short words that are common initialisms too, as "us" is."""
    initialisms: WordSet = frozenset()
    """Initialisms that could be taken for words in a line of capitals."""


@dataclass(frozen=True, eq=False)
class Language:
    tag: str
    code: str
    """The tag without its script and region."""
    locale: Locale
    conventions: Conventions

    @cached_property
    def months(self) -> frozenset[str]:
        return frozenset(name.lower() for name in self.locale.months["format"]["wide"].values())

    def is_small_word(self, word: str) -> bool:
        """Whether it is an article, a pronoun, a preposition or the like."""
        word = regex.split("['’]", word.lower())[0]
        return word in function_words(self.code).never_last or word in self.conventions.not_nouns

    def may_be_noun(self, word: str) -> bool:
        if self.code == "de" and not word[:1].isupper():
            return False
        return len(word) > 1 and not self.is_small_word(word) and word.lower() not in self.months

    def is_name(self, word: str) -> bool:
        return word[:1].isupper() and not self.is_small_word(word)

    def is_plural(self, word: str) -> bool:
        return self.may_be_noun(word) and _is(self.conventions.plural, word)

    def is_feminine(self, noun: str) -> bool:
        return _is(self.conventions.feminine, noun) and not _is(self.conventions.not_feminine, noun)


@cache
def language_of(tag: str) -> Language:
    code = base_language(tag)
    known = next(filter(localedata.exists, (tag.replace("-", "_"), code, "root")))
    files = {path.stem: path for path in (FOLDER / "reading").glob("*.toml")}
    written = tomllib.loads(files[code].read_text("utf-8")) if code in files else {}
    return Language(tag, code, Locale.parse(known), Conventions(**written))


def _is(pattern: str, word: str) -> bool:
    return bool(pattern and regex.fullmatch(pattern, word.lower(), regex.VERBOSE))
