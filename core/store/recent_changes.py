"""What each recent revision of a project touched, so that a caller with an older one can be told what it missed.

The undo history can't say: an undo raises the revision without an entry, and a retranscription clears the entries. So
this follows the change events instead. It is kept in memory only, and forgets its oldest revisions first.
"""

from collections import deque
from dataclasses import dataclass

from core.events import Event, Events, ProjectChanged
from core.model.changed_settings import changed_settings
from core.model.history import ActorKind

_MOST_IDS = 300_000
"""How many line ids are remembered over all projects, which takes a few megabytes."""
_IDS_FOR_AN_ENTRY = 50
"""An entry takes as much memory as this many ids, before any of its own."""


@dataclass(frozen=True, slots=True)
class RevisionOutline:
    """What one revision touched. It holds none of the lines' words."""

    project_id: str
    revision: int
    actor: ActorKind
    settings: tuple[str, ...]
    lost_names: tuple[str, ...]
    """The names of the speakers who were renamed or removed."""
    created_ids: tuple[int, ...]
    deleted_ids: tuple[int, ...]
    transcript_ids: tuple[int, ...]
    """The lines that changed in the transcript, which all languages share. They include the created and deleted."""
    dub_ids: dict[str, tuple[int, ...]]
    """The lines whose translation, window or delivery changed, by language."""

    @property
    def size(self) -> int:
        return _IDS_FOR_AN_ENTRY + len(self.transcript_ids) + sum(map(len, self.dub_ids.values()))


class RecentChanges:
    def __init__(self, events: Events) -> None:
        self._outlines = deque[RevisionOutline]()
        self._size = 0
        events.subscribe(self._note)

    def between(self, project_id: str, earlier: int, later: int) -> list[RevisionOutline] | None:
        """The revisions after `earlier` up to `later`, in order, or None unless all of them are remembered."""
        found = [
            one for one in self._outlines.copy() if one.project_id == project_id and earlier < one.revision <= later
        ]
        return found if len(found) == later - earlier else None

    def _note(self, event: Event) -> None:
        """Changes are published under the database's lock, so they arrive one at a time and in order."""
        if not isinstance(event, ProjectChanged):
            return
        project, change = event.project, event.change
        outline = RevisionOutline(
            project.id,
            project.revision,
            event.actor.kind,
            tuple(changed_settings(project, change)),
            tuple(old.name for old, new in change.speakers.values() if old and not (new and new.name == old.name)),
            tuple(change.created_ids),
            tuple(change.deleted_ids),
            tuple(change.lines),
            {language: tuple(rows) for language, rows in change.rows.items()},
        )
        self._outlines.append(outline)
        self._size += outline.size
        while self._size > _MOST_IDS:
            self._size -= self._outlines.popleft().size
