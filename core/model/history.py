"""Who makes a change, and the entry that the history lists for it."""

from dataclasses import dataclass
from typing import Literal

ActorKind = Literal["person", "assistant", "job"]


@dataclass(frozen=True, slots=True)
class Actor:
    kind: ActorKind
    name: str = ""
    """What an assistant's host calls itself."""
    connection: str = ""
    """An id that tells one assistant's connection from another's. A prepared plan belongs to one connection."""


PERSON = Actor("person")
JOB = Actor("job")


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    id: int
    label: str
    actor: Actor
    created_at: float
    applied: bool
    """This is False while the entry is undone."""
