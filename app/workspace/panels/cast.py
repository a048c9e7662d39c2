"""Who a speaker is in the project's series, with the buttons that add a guest to the cast and correct a name."""

from functools import partial
from itertools import count

from PySide6.QtWidgets import QWidget

from app.actions import Action, show_menu_under
from app.widgets import ElidedLabel, row
from app.workspace.document import Document
from app.workspace.toolbar import passive_button
from core.commands.projects.settings import EditProject, MergeSpeaker, RenameSpeaker
from core.commands.series.editing import AddToCast
from core.messages import tr
from core.model.project import Project, Speaker
from core.model.series import CastMember, Series
from core.model.transcript import speaker_name


def unused_name(project: Project, series: Series | None) -> str:
    """A default name for a new speaker. It avoids the cast's names, which would link the speaker to that member."""
    names = map(speaker_name, count(len(project.speakers) + 1))
    return next(name for name in names if not (project.speaker_named(name) or (series and series.member_named(name))))


class CastRow(QWidget):
    """Says whether a speaker is in the cast or a guest. The row is hidden in a project that is in no series."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._others: list[CastMember] = []
        self._standing = ElidedLabel(kind="muted")
        self.correct = passive_button(tr("This is…"), self._show_cast, "quiet")
        self.correct.setToolTip(tr("Choose the cast member who really speaks these lines"))
        self.add = passive_button(tr("Add to cast"), lambda: document.when_saved(self._add), icon_name="plus")
        self.add.setToolTip(tr("Later episodes give this person the same name and voices"))
        self.setLayout(layout := row(self._standing, self.correct, self.add, spacing=4))
        layout.setStretch(0, 1)
        self.hide()

    def show_speaker(self, speaker: Speaker, series: Series | None) -> None:
        self._speaker_id, self._series = speaker.id, series
        self.setVisible(series is not None)
        if series:
            is_in_cast = any(member.id == speaker.member_id for member in series.cast)
            self._others = [member for member in series.cast if member.id != speaker.member_id]
            self._standing.say(tr("In the cast") if is_in_cast else tr("Guest"), "muted" if is_in_cast else "warning")
            self.add.setHidden(is_in_cast)
            self.correct.setVisible(is_in_cast or bool(self._others))

    def _add(self, project: Project) -> None:
        if speaker := project.speakers.get(self._speaker_id):
            self._document.session.send(AddToCast(project_id=project.id, name=speaker.name))

    def _show_cast(self) -> None:
        actions = [
            Action(f"member_{one.id}", one.name, partial(self._document.save, partial(self._correction, one)), "line")
            for one in self._others
        ]
        if self.add.isHidden():
            save = partial(self._document.save, self._rename_as_stranger)
            actions.append(Action("someone_new", tr("Someone new"), save, "line", section=1))
        show_menu_under(self.correct, actions)

    def _rename_as_stranger(self) -> EditProject:
        project = self._document.project
        name, new_name = project.speakers[self._speaker_id].name, unused_name(project, self._series)
        return self._document.speaker_edit(RenameSpeaker(name=name, new_name=new_name))

    def _correction(self, member: CastMember) -> EditProject:
        """A member who already speaks in the episode takes over this speaker's lines."""
        project = self._document.project
        name = project.speakers[self._speaker_id].name
        linked = (one for one in project.speakers.values() if one.member_id == member.id)
        present = next(linked, None) or project.speaker_named(member.name)
        if present and present.id != self._speaker_id:
            return self._document.speaker_edit(MergeSpeaker(name=name, into=present.name))
        return self._document.speaker_edit(RenameSpeaker(name=name, new_name=member.name))
