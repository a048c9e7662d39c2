"""What a person does with own takes, from a menu, a button or a key."""

from typing import Literal

from PySide6.QtWidgets import QWidget

from app.files import choose, granting, media_filter
from app.workspace.document import Document
from app.workspace.preview.player import Player
from app.workspace.takes.recorder import Recorder
from core.commands.segments.operations import OwnTake
from core.messages import tr
from core.model.project import Project
from core.model.review import take_is_outdated


class TakeActions:
    def __init__(self, document: Document, player: Player, parent: QWidget) -> None:
        self._document, self._player, self._parent = document, player, parent
        self._recorder: Recorder | None = None
        self._input_id = ""
        self._awaits_playback = False
        document.states_changed.connect(self._play_when_measured)

    def can_make(self) -> bool:
        return len(self._document.selection) == 1 and bool(self._document.language)

    def can_remove(self) -> bool:
        return any(row.own_take for row in self._document.selected())

    def can_confirm(self) -> bool:
        return any(map(take_is_outdated, self._document.selected()))

    def record(self) -> None:
        document, line_id = self._document, self._document.current_id

        def open_recorder(project: Project) -> None:
            if (line := project.segments.get(line_id)) and project.language == document.language and not self._recorder:
                self._player.pause()
                source, play = self._player.source, self._play
                self._recorder = Recorder(self._parent, document, line, source, self._input_id, play)
                self._recorder.finished.connect(self._forget_recorder)
                self._recorder.open()

        document.when_saved(open_recorder)

    def import_file(self) -> None:
        document, line_id, seen = self._document, self._document.current_id, self._document.project

        def take(path: str) -> None:
            document.save(lambda: document.line_edit([OwnTake(id=line_id, path=path)], seen))

        document.saving.emit()
        title = tr("Choose a take for line {number}", number=seen.segments.number(line_id))
        choose(self._parent, title, "file", granting(document.session, self._parent, take), only=media_filter())

    def confirm(self) -> None:
        self._change("confirm")

    def remove(self) -> None:
        self._change("remove")

    def close(self) -> None:
        if self._recorder:
            self._recorder.reject()

    def _play(self) -> None:
        self._awaits_playback = True
        self._play_when_measured()

    def _play_when_measured(self) -> None:
        """The line's new state must arrive first, since it says how long the line now is."""
        if self._awaits_playback:
            line, state = self._document.current, self._document.states.get(self._document.current_id)
            self._awaits_playback = bool(line and line.own_take)
            if line and state and self._awaits_playback and state.recording == line.own_take:
                self._awaits_playback = False
                self._player.play_lines()

    def _forget_recorder(self) -> None:
        if self._recorder:
            self._input_id, self._recorder = self._recorder.input_id, None

    def _change(self, action: Literal["confirm", "remove"]) -> None:
        self._document.edit_each(lambda row: OwnTake(id=row.id, action=action) if row.own_take else None)
