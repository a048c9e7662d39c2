"""A change: what differs between two states of a project. Undo, previews, receipts and views all derive from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from core.model.project import Project, ProjectSettings, Speaker
from core.model.segment import Segment, SegmentId, SpeakerId

K = TypeVar("K")
V = TypeVar("V")
Pairs = dict[K, tuple[V | None, V | None]]
"""Before and after, by id. None is a row that does not exist."""


@dataclass(frozen=True, slots=True)
class Change:
    settings: tuple[ProjectSettings, ProjectSettings] | None = None
    speakers: Pairs[SpeakerId, Speaker] = field(default_factory=dict)
    segments: Pairs[SegmentId, Segment] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.settings or self.speakers or self.segments)

    @property
    def created_ids(self) -> list[SegmentId]:
        return [segment_id for segment_id, (before, _) in self.segments.items() if before is None]

    @property
    def deleted_ids(self) -> list[SegmentId]:
        return [segment_id for segment_id, (_, after) in self.segments.items() if after is None]

    def lines_that_may_sound_different(self, after: Project) -> list[Segment]:
        """Those that it touches, or all if it changes how lines are said."""
        ways = {(one.target_language, one.glossary) for one in self.settings or ()}
        voices = [
            (old.voice, old.speed) != (new.voice, new.speed) for old, new in self.speakers.values() if old and new
        ]
        if len(ways) > 1 or any(voices):
            return list(after.segments)
        return [row for _, row in self.segments.values() if row]

    def inverse(self) -> "Change":
        return Change(
            (self.settings[1], self.settings[0]) if self.settings else None,
            {key: (after, before) for key, (before, after) in self.speakers.items()},
            {key: (after, before) for key, (before, after) in self.segments.items()},
        )

    def apply(self, project: Project) -> Project:
        """The project after this change, at its next revision."""
        speakers = {**project.speakers, **{key: after for key, (_, after) in self.speakers.items()}}
        return replace(
            project,
            revision=project.revision + 1,
            settings=self.settings[1] if self.settings else project.settings,
            speakers={key: speaker for key in sorted(speakers) if (speaker := speakers[key])},
            segments=project.segments.changed({key: after for key, (_, after) in self.segments.items()}),
        )


def change_to(
    project: Project,
    settings: ProjectSettings | None = None,
    speakers: Mapping[SpeakerId, Speaker | None] | None = None,
    segments: Mapping[SegmentId, Segment | None] | None = None,
) -> Change:
    """The change that gives a project these values. Whatever it already has is left out."""
    return Change(
        (project.settings, settings) if settings and settings != project.settings else None,
        {key: (old, new) for key, new in (speakers or {}).items() if (old := project.speakers.get(key)) != new},
        {key: (row, new) for key, new in (segments or {}).items() if (row := project.segments.get(key)) != new},
    )


def combined(project: Project, changes: list[Change]) -> Change:
    """One change with the effect of several in a row."""
    settings = [change.settings[1] for change in changes if change.settings]
    return change_to(
        project,
        settings[-1] if settings else None,
        {key: after for change in changes for key, (_, after) in change.speakers.items()},
        {key: after for change in changes for key, (_, after) in change.segments.items()},
    )
