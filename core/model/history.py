"""Who did what."""

from dataclasses import dataclass
from typing import Literal

ActorKind = Literal["person", "assistant", "job"]


@dataclass(frozen=True, slots=True)
class Actor:
    kind: ActorKind
    name: str = ""
    """What an assistant's host calls itself."""
    connection: str = ""
    """Tells one assistant's connection from another's. Plans belong to it."""


PERSON = Actor("person")
JOB = Actor("job")


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    id: int
    label: str
    actor: Actor
    created_at: float
    applied: bool
    """False once it is undone."""
