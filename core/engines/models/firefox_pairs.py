"""The directions in which Firefox has a model, as far as this computer knows without asking the publisher.

They are those that the catalog lists, and those that the publisher's index has named at any install since.
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from core.engines.models.packages import catalog_data
from core.errors import DubroomError
from core.files import whole_file
from core.home import models_folder
from core.languages import normalise_language, same_language

_LEARNT = ".firefox-pairs.json"
_PAIR = re.compile("([a-z]{2,3}|zh_hant)-([a-z]{2,3}|zh_hant)")


def languages_of(pair: str) -> tuple[str, str] | None:
    """The tags of a pair such as `en-zh_hant`, or None if it doesn't name two languages."""
    if not (match := _PAIR.fullmatch(pair)):
        return None
    try:
        source, target = map(normalise_language, match.groups())
    except DubroomError:
        return None
    return None if same_language(source, target) else (source, target)


def known_pairs() -> frozenset[str]:
    path = models_folder() / _LEARNT
    try:
        status = path.stat()
    except OSError:
        return _pairs(path, 0, 0)
    return _pairs(path, status.st_mtime_ns, status.st_size)


def learn_pairs(root: Path, pairs: Iterable[str]) -> None:
    """Record these pairs. None is ever forgotten, since a model that is withdrawn may still be installed."""
    if new := set(filter(languages_of, pairs)) - _listed() - (learnt := _learnt(root / _LEARNT)):
        with whole_file(root / _LEARNT) as partial:
            partial.write_text(json.dumps(sorted(learnt | new)), encoding="utf-8")


@lru_cache(maxsize=1)
def _pairs(path: Path, changed_ns: int, size: int) -> frozenset[str]:
    """The file's time and size are unused here, and only belong to the cache's key."""
    return frozenset(_listed() | _learnt(path))


def _listed() -> set[str]:
    return {f"{source}-{target}" for source, targets in catalog_data("firefox").items() for target in targets}


def _learnt(path: Path) -> set[str]:
    try:
        return set(filter(languages_of, json.loads(path.read_bytes())))
    except (OSError, ValueError, TypeError):
        return set()
