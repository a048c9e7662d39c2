"""A translator's trial, on a few plain sentences of its source language."""

import re
from datetime import date
from difflib import SequenceMatcher
from pathlib import Path

from babel import localedata
from babel.dates import format_date

from core.engines.models.catalog import ModelInfo
from core.engines.models.packages import catalog_data
from core.engines.translate.device import network_of
from core.engines.translate.echoes import WORD
from core.engines.translate.garbling import is_garbled
from core.languages import base_language

_LEAST_LIKENESS = 0.5
_DATES = (date(2021, 3, 15), date(2019, 8, 24), date(2024, 11, 28))


def translates(model: ModelInfo, folder: Path) -> bool:
    """Most sentences must get a translation of their own, and one must keep its number or resemble the usual one."""
    source, target = model.pairs[0]
    if not (sentences := trial_sentences(source)):
        return True
    network = network_of(model.id)(folder)
    results = [found[0].text if found else "" for found in network.translate(sentences, source, target, network.beam)]
    references = trial_sentences(target)
    usable = {
        result: text
        for text, result in zip(sentences, results, strict=True)
        if not is_garbled(result, target, text, source) and not _copies(result, text, references)
    }
    keeps_a_number = any(_numbers(text) & _numbers(result) for result, text in usable.items())
    likeness = (SequenceMatcher(None, *pair).ratio() for pair in zip(results, references, strict=False))
    return 2 * len(usable) > len(sentences) and (keeps_a_number or max(likeness, default=0) >= _LEAST_LIKENESS)


def trial_sentences(language: str) -> list[str]:
    """They mean the same in every language. One that a publisher adds later gets dates, as CLDR writes them."""
    sentences, base = catalog_data("trials"), base_language(language)
    if text := sentences.get(language) or sentences.get(base):
        return list(text)
    return [format_date(day, "full", base) for day in _DATES] if localedata.exists(base) else []


def _copies(result: str, text: str, references: list[str]) -> bool:
    """Whether most of the source's words came through, not counting those that the two languages share."""
    own = set(WORD.findall(text.lower())).difference(WORD.findall(" ".join(references).lower()))
    return 2 * len(own.intersection(WORD.findall(result.lower()))) > len(own)


def _numbers(text: str) -> set[int]:
    """In any script's digits."""
    return set(map(int, re.findall(r"\d+", text)))
