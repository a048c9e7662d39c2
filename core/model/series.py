"""A series, as one frozen value: what its projects, the episodes, have in common.

It holds no voiceprint, so it is safe to show to anyone. Those are in `VoiceSample`s, which only the store, the code
that compares voices and the series file ever see.
"""

import secrets
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NewType

from core.model.defaults import Defaults
from core.model.glossary import GlossaryEntry
from core.model.project import Part
from core.model.transcript import speaker_name

SeriesId = NewType("SeriesId", str)

MAX_CAST = 100
MAX_GUESTS = 400
"""A series remembers this many guests. The earliest is forgotten first."""
VOICEPRINT_BYTES = 2 * 258
"""A voice sample is 256 numbers, its length and its background, each of 16 bits."""


@dataclass(frozen=True, slots=True)
class CastMember:
    id: str
    name: str
    """No two people of a series have the same name, in any letter case."""
    parts: dict[str, Part] = field(default_factory=dict)
    """How they are voiced, by language. A missing part is learnt from their first episode in that language."""
    is_guest: bool = False
    """They were heard in one episode only, and nobody has added them to the cast. They join it if they return."""


@dataclass(frozen=True, slots=True)
class VoiceSample:
    """What one person sounded like in one episode."""

    member_id: str
    recording: str
    """The digest of the episode's source, so that dubbing one video twice teaches nothing twice."""
    voiceprint: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Series:
    """One state of a series. Its dictionaries are never changed in place."""

    id: SeriesId
    name: str
    revision: int = 1
    """The revision counts edits. What the series learns from its episodes doesn't count as one."""
    languages: tuple[str, ...] = ()
    notes: str = ""
    terms: tuple[str, ...] = ()
    glossaries: dict[str, tuple[GlossaryEntry, ...]] = field(default_factory=dict)
    defaults: Defaults = field(default_factory=Defaults)
    people: tuple[CastMember, ...] = ()
    """The cast and the guests, in order of first appearance."""

    @property
    def cast(self) -> list[CastMember]:
        return [one for one in self.people if not one.is_guest]

    def member(self, member_id: str) -> CastMember | None:
        return next((one for one in self.people if one.id == member_id), None)

    def member_named(self, name: str) -> CastMember | None:
        return next((one for one in self.people if one.name.casefold() == name.casefold()), None)

    def with_member(self, member: CastMember) -> "Series":
        """The series with this person added, or in place of the one with their id. A full cast takes only guests."""
        if sum(one.id != member.id for one in self.cast) >= MAX_CAST:
            member = replace(member, is_guest=True)
        people = {one.id: one for one in (*self.people, member)}
        guests = [one.id for one in people.values() if one.is_guest]
        return replace(self, people=tuple(people.values())).without(guests[:-MAX_GUESTS])

    def without(self, member_ids: Collection[str]) -> "Series":
        return replace(self, people=tuple(one for one in self.people if one.id not in member_ids))

    def free_names(self) -> Iterator[str]:
        """Default names for new people, which nobody in the series has."""
        return (name for number in count(1) if not self.member_named(name := speaker_name(number)))


def new_series(name: str) -> Series:
    return Series(SeriesId(secrets.token_hex(6)), name)


def new_member(name: str, *, is_guest: bool = False) -> CastMember:
    return CastMember(secrets.token_hex(6), name, is_guest=is_guest)
