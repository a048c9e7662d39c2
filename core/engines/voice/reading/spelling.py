"""Whole numbers in words, by CLDR's rule sets."""

from functools import cache

import regex
from unicode_rbnf import FormatOptions, RbnfEngine

from core.engines.voice.reading.conventions import Language

# eSpeak NG misreads the joint of a German compound after these, as the "v" of "zweitausendvier".
_JOINT = regex.compile("(?<=hundert|tausend)\xad(?!ste)")


@cache
def number_rules(code: str) -> RbnfEngine:
    return RbnfEngine.for_language(code)


def spelled(number: int, rule_set: str, language: Language) -> str:
    """`rule_set` is CLDR's name without `spellout-`, such as `ordinal-feminine`."""
    is_european = language.code == "pt" and language.locale.territory not in (None, "BR")
    rules = number_rules("pt_PT" if is_european else language.code)
    result = rules.format_number(
        number, ruleset_names=[f"spellout-{rule_set}"], options=FormatOptions.PRESERVE_SOFT_HYPENS
    )
    return _JOINT.sub(" ", result.text).replace("\xad", "").replace("-et-", " et ")


def ordinal(number: int, language: Language, feminine: bool = False) -> str:
    gender = "" if language.code in ("en", "de") else "-feminine" if feminine else "-masculine"
    return spelled(number, f"ordinal{gender}", language)
