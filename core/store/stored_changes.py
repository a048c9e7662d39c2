"""A change as the history stores it.

A dub's settings hold its whole glossary, which may be thousands of entries long. So a stored change leaves out the
entries at the start and the end that it doesn't touch, and takes them from the project when it is undone or redone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from core.model.change import Change
from core.model.glossary import Glossary
from core.model.project import Project


@dataclass(frozen=True, slots=True)
class StoredChange(Change):
    left_out: dict[str, tuple[int, int]] = field(default_factory=dict)
    """By language, how many entries both glossaries lack at the start and at the end."""


STORED_CHANGE = TypeAdapter(StoredChange)


def stored(change: Change) -> str:
    dubs, left_out = dict(change.dubs), {}
    for language, (old, new) in change.dubs.items():
        if old and new and old.glossary and new.glossary:
            head = _alike(old.glossary, new.glossary)
            tail = _alike(old.glossary[head:][::-1], new.glossary[head:][::-1])
            before, after = (replace(one, glossary=one.glossary[head : len(one.glossary) - tail]) for one in (old, new))
            dubs[language], left_out[language] = (before, after), (head, tail)
    short = StoredChange(change.settings, change.speakers, change.lines, dubs, change.rows, left_out)
    return STORED_CHANGE.dump_json(short).decode()


def restored(project: Project, undone: Iterable[str], redone: Iterable[str]) -> Iterator[Change]:
    """The whole changes that undo some stored ones and then redo others, in order, starting from `project`."""
    glossaries = {language: dub.settings.glossary for language, dub in project.dubs.items()}
    for texts, is_undoing in ((undone, True), (redone, False)):
        for short in map(STORED_CHANGE.validate_json, texts):
            dubs = dict(short.dubs)
            for language, (head, tail) in short.left_out.items():
                now = glossaries[language]
                start, end = now[:head], now[len(now) - tail :]
                old, new = (one and replace(one, glossary=(*start, *one.glossary, *end)) for one in dubs[language])
                dubs[language] = old, new
            change = Change(short.settings, short.speakers, short.lines, dubs, short.rows)
            change = change.inverse() if is_undoing else change
            glossaries |= {language: new.glossary for language, (_, new) in change.dubs.items() if new}
            yield change


def _alike(first: Glossary, second: Glossary) -> int:
    """How many entries the two have in common at their start."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (one, other) in pairs if one is not other and one != other), min(len(first), len(second)))
