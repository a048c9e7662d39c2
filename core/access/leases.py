"""What a person is typing in or dragging. Nobody else's change may touch it meanwhile."""

from dataclasses import dataclass

from core.errors import Code, DubroomError
from core.messages import tr
from core.model.change import Change
from core.model.history import Actor
from core.model.project import Project


@dataclass(frozen=True, slots=True)
class Lease:
    project_id: str
    segment_ids: frozenset[int] = frozenset()
    settings: bool = False


class Leases:
    def __init__(self) -> None:
        self._by_holder: dict[str, Lease] = {}

    def hold(self, holder: str, lease: Lease) -> None:
        self._by_holder[holder] = lease

    def release(self, holder: str) -> None:
        self._by_holder.pop(holder, None)

    def segment_ids(self, project: Project) -> set[int]:
        """The lines held in `project`'s language. A person works in the current one, so the others are free."""
        is_current = project.language == project.settings.target_language
        return {segment_id for lease in self._of(project.id) for segment_id in lease.segment_ids if is_current}

    def check(self, project: Project, change: Change, actor: Actor) -> None:
        if actor.kind == "person":
            return
        current, leases = project.settings.target_language, self._of(project.id)
        ids = self.segment_ids(project.in_language(current))
        switches = change.settings is not None and change.settings[1].target_language != current
        held = sorted(ids if switches else ids.intersection(change.ids_in(current)))
        if held or ((change.settings or change.speakers or change.dubs) and any(lease.settings for lease in leases)):
            message = tr("A person is editing this in Dubroom right now. Wait a moment, then read it again.")
            raise DubroomError(Code.EDIT_BUSY, message, segmentIds=held[:200])

    def _of(self, project_id: str) -> list[Lease]:
        return [lease for lease in list(self._by_holder.values()) if lease.project_id == project_id]
