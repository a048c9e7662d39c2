"""What a person is typing in or dragging. Nobody else's change may touch it meanwhile."""

from dataclasses import dataclass

from core.errors import Code, DubroomError
from core.messages import tr
from core.model.change import Change
from core.model.history import Actor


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

    def segment_ids(self, project_id: str) -> set[int]:
        return {segment_id for lease in self._of(project_id) for segment_id in lease.segment_ids}

    def check(self, project_id: str, change: Change, actor: Actor) -> None:
        if actor.kind == "person":
            return
        held = sorted(self.segment_ids(project_id).intersection(change.segments))
        if held or ((change.settings or change.speakers) and any(lease.settings for lease in self._of(project_id))):
            message = tr("A person is editing this in Dubroom right now. Wait a moment, then read it again.")
            raise DubroomError(Code.EDIT_BUSY, message, segmentIds=held[:200])

    def _of(self, project_id: str) -> list[Lease]:
        return [lease for lease in list(self._by_holder.values()) if lease.project_id == project_id]
