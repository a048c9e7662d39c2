"""A change: what differs between two states of a project. Undo, previews, receipts and views all derive from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeVar

from core.model.project import Dub, DubSettings, Project, ProjectSettings, Speaker
from core.model.segment import DubRow, Line, Segment, SegmentId, SpeakerId

K = TypeVar("K")
V = TypeVar("V")
Pairs = dict[K, tuple[V | None, V | None]]
"""Each value before and after, by its key. None stands for one that does not exist."""


@dataclass(frozen=True, slots=True)
class Change:
    settings: tuple[ProjectSettings, ProjectSettings] | None = None
    speakers: Pairs[SpeakerId, Speaker] = field(default_factory=dict)
    lines: Pairs[SegmentId, Line] = field(default_factory=dict)
    dubs: Pairs[str, DubSettings] = field(default_factory=dict)
    rows: dict[str, Pairs[SegmentId, DubRow]] = field(default_factory=dict)
    """The dubs' rows, by language. A language that is added or removed has all of its rows here."""

    def __bool__(self) -> bool:
        return bool(self.settings or self.speakers or self.lines or self.dubs or self.rows)

    @property
    def created_ids(self) -> list[SegmentId]:
        return [segment_id for segment_id, (before, _) in self.lines.items() if before is None]

    @property
    def deleted_ids(self) -> list[SegmentId]:
        return [segment_id for segment_id, (_, after) in self.lines.items() if after is None]

    @property
    def edited_ids(self) -> list[SegmentId]:
        """The lines that change in any language, apart from a language that is added or removed as a whole."""
        staying = (rows for language, rows in self.rows.items() if None not in self.dubs.get(language, ()))
        return sorted(set(chain(*staying, self.lines)))

    def ids_in(self, language: str) -> list[SegmentId]:
        """The lines whose segment in this language changes."""
        return sorted({*self.rows.get(language, ()), *self.lines})

    def segments_that_may_sound_different(self, after: Project) -> list[Segment]:
        """The segments that it touches in `after`'s language, or all if it changes how that dub's voices read."""
        old, new = self.dubs.get(after.language, (None, None))
        if after.language in self.dubs and not (old and new and _sound_of(old) == _sound_of(new)):
            return list(after.segments)
        return list(filter(None, map(after.segments.get, self.ids_in(after.language))))

    def inverse(self) -> "Change":
        return Change(
            (self.settings[1], self.settings[0]) if self.settings else None,
            _swapped(self.speakers),
            _swapped(self.lines),
            _swapped(self.dubs),
            {language: _swapped(rows) for language, rows in self.rows.items()},
        )

    def apply(self, project: Project) -> Project:
        """The project after this change, at its next revision and in its current language."""
        settings = _with({language: dub.settings for language, dub in project.dubs.items()}, self.dubs)
        dubs = {}
        for language in sorted(settings):
            rows = (project.dubs.get(language) or Dub()).rows.changed(_afters(self.rows.get(language, {})))
            dubs[language] = Dub(settings[language], rows)
        return replace(
            project,
            revision=project.revision + 1,
            settings=self.settings[1] if self.settings else project.settings,
            speakers=dict(sorted(_with(project.speakers, self.speakers).items())),
            transcript=_with(project.transcript, self.lines),
            dubs=dubs,
            seen_in=None,
        )


def change_to(
    project: Project,
    settings: ProjectSettings | None = None,
    *,
    speakers: Mapping[SpeakerId, Speaker | None] | None = None,
    lines: Mapping[SegmentId, Line | None] | None = None,
    dubs: Mapping[str, DubSettings | None] | None = None,
    rows: Mapping[str, Mapping[SegmentId, DubRow | None]] | None = None,
) -> Change:
    """The change that gives a project these values. Whatever it already has is left out."""
    changed_rows: dict[str, Pairs[SegmentId, DubRow]] = {}
    for language, wanted in (rows or {}).items():
        had = (project.dubs.get(language) or Dub()).rows
        if pairs := {key: (old, new) for key, new in wanted.items() if (old := had.get(key)) != new}:
            changed_rows[language] = pairs
    return Change(
        (project.settings, settings) if settings and settings != project.settings else None,
        _pairs(project.speakers, speakers),
        _pairs(project.transcript, lines),
        _pairs({language: dub.settings for language, dub in project.dubs.items()}, dubs),
        changed_rows,
    )


def with_rows(project: Project, segments: Iterable[Segment]) -> Change:
    """The change that gives the dub in `project`'s language the rows of these segments."""
    return change_to(project, rows={project.language: {segment.id: segment.row for segment in segments}})


def combined(project: Project, changes: list[Change]) -> Change:
    """One change with the effect of several in a row."""
    settings = [change.settings[1] for change in changes if change.settings]
    rows: dict[str, dict[SegmentId, DubRow | None]] = {}
    for change in changes:
        for language, pairs in change.rows.items():
            rows.setdefault(language, {}).update(_afters(pairs))
    return change_to(
        project,
        settings[-1] if settings else None,
        speakers=_afters(*(change.speakers for change in changes)),
        lines=_afters(*(change.lines for change in changes)),
        dubs=_afters(*(change.dubs for change in changes)),
        rows=rows,
    )


def difference(old: Project, new: Project) -> Change:
    """The change that leads from one state of a project to another, however many edits lie between them."""
    return combined(
        old, [from_nothing(old).inverse(), replace(from_nothing(new), settings=(old.settings, new.settings))]
    )


def from_nothing(project: Project) -> Change:
    """The change that adds all of a project's speakers, lines and dubs."""
    return Change(
        None,
        {key: (None, speaker) for key, speaker in project.speakers.items()},
        {key: (None, line) for key, line in project.transcript.items()},
        {language: (None, dub.settings) for language, dub in project.dubs.items()},
        {language: {row.id: (None, row) for row in dub.rows.ordered} for language, dub in project.dubs.items()},
    )


def _sound_of(dub: DubSettings) -> object:
    return dub.parts, [entry for entry in dub.glossary if entry.say_as]


def _pairs(had: Mapping[K, V], wanted: Mapping[K, V | None] | None) -> Pairs[K, V]:
    return {key: (old, new) for key, new in (wanted or {}).items() if (old := had.get(key)) != new}


def _afters(*steps: Pairs[K, V]) -> dict[K, V | None]:
    return {key: after for pairs in steps for key, (_, after) in pairs.items()}


def _swapped(pairs: Pairs[K, V]) -> Pairs[K, V]:
    return {key: (after, before) for key, (before, after) in pairs.items()}


def _with(values: dict[K, V], pairs: Pairs[K, V]) -> dict[K, V]:
    changed = values.copy() if pairs else values
    for key, (_, after) in pairs.items():
        if after is None:
            changed.pop(key, None)
        else:
            changed[key] = after
    return changed
