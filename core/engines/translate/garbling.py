"""Telling when a network's output is no translation: it is blank, loops, runs on, or only repeats the source."""

import re

from core.engines.translate.echoes import echoes
from core.model.pace import spoken_ms

# A translation's spoken length against its source's, beyond which words were lost or made up.
_SHORTEST, _LONGEST, _LEEWAY_MS = 0.6, 2.0, 700
_LOOP = re.compile(r"(\S.{0,30}?)\1{3}")


def is_cut_short(translation: str, target: str, text: str, source: str) -> bool:
    return spoken_ms(translation, target) < _SHORTEST * spoken_ms(text, source) - _LEEWAY_MS


def is_garbled(translation: str, target: str, text: str, source: str) -> bool:
    return (
        not any(map(str.isalnum, translation))
        or spoken_ms(translation, target) > _LONGEST * spoken_ms(text, source) + 2 * _LEEWAY_MS
        or (_loops(translation) and not _loops(text))
        or echoes(translation, text, any_case=True)
    )


def _loops(text: str) -> bool:
    return any(any(map(str.isalpha, match[1])) for match in _LOOP.finditer(text))
