"""What a person does to the selected lines, from a menu, a button or a key."""

from functools import partial
from typing import Any, Literal

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QWidget

from app.dialogs.base import MessageBox
from app.jobs.start import start_after_plan
from app.workspace.document import Document, address
from app.workspace.even_out import preview_even_out
from app.workspace.preview.player import Player
from app.workspace.review.corrections import import_corrections
from app.workspace.table.model import Column
from app.workspace.table.view import LinesTable
from app.workspace.takes.actions import TakeActions
from app.workspace.timeline import dragging
from app.workspace.timeline.dragging import Edge, EditModes
from core.commands.base import Reply
from core.commands.dubs.existing_projects import Process, RetranscribeProject, RetranslateSegments, RevoiceSegments
from core.commands.projects.history import ProjectHistory
from core.commands.receipts import Receipt
from core.commands.segments.approval import ApproveLines
from core.commands.segments.operations import (
    AssignSpeaker,
    Confirm,
    Delete,
    KeepOriginal,
    Merge,
    NewTake,
    SetComment,
    SetText,
    Split,
)
from core.messages import tr
from core.model.approval import can_be_approved
from core.model.limits import MIN_NEW_WINDOW_MS
from core.model.project import Project
from core.model.review import translation_problem
from core.model.segment import Segment

_NEW_LINE_MS = 2000
_LEAST_GAP_MS = 3 * MIN_NEW_WINDOW_MS
_NUDGE_MS = 50


class LineActions:
    def __init__(
        self, document: Document, player: Player, modes: EditModes, table: LinesTable, parent: QWidget
    ) -> None:
        self._document, self._player, self._modes = document, player, modes
        self._table, self._parent = table, parent
        self.takes = TakeActions(document, player, parent)

    def step_history(self, action: Literal["undo", "redo"]) -> None:
        """Undo or redo. A focused text field is handled here too, because macOS gives its keys to the menu."""
        if field := _focused_text_field():
            field.undo() if action == "undo" else field.redo()
        else:
            self._document.send(ProjectHistory(project_id=self._document.project.id, action=action), self._show_result)

    def can_step_history(self, action: Literal["undo", "redo"]) -> bool:
        history = self._document.history
        return bool(_focused_text_field()) or (history.can_undo if action == "undo" else history.can_redo)

    def return_to_lines(self) -> None:
        self._table.setFocus()

    def copy(self) -> None:
        rows = self._document.selected()
        QApplication.clipboard().setText("\n".join(row.target_text or row.source_text for row in rows))

    def add(self) -> None:
        """Add a line at the playhead or, if a line is there, in the next gap that has room."""
        project, current = self._document.project, self._document.current
        start_ms = self._player.position_ms
        for row in project.segments.between(start_ms, project.settings.source.duration_ms):
            if row.start_ms - start_ms >= _LEAST_GAP_MS:
                break
            start_ms = row.end_ms
        speaker_id = current.speaker_id if current else next(iter(project.speakers))
        if self._document.is_unfinished_at(start_ms + _LEAST_GAP_MS):
            self._document.session.notify(tr("That part has no lines yet. Add yours once it is ready."))
        elif operations := dragging.drawn(project, start_ms, start_ms + _NEW_LINE_MS, speaker_id):
            self._document.edit(operations, self._begin_typing)
        else:
            self._document.session.notify(tr("There is no gap for a new line after the playhead. Make room first."))

    def line_at_playhead(self) -> Segment | None:
        at_ms = self._player.position_ms
        return next(iter(self._document.project.segments.between(at_ms, at_ms + 1)), None)

    def can_split(self) -> bool:
        return bool(self._table.editor.cell or self.line_at_playhead())

    def split(self) -> None:
        """Split at the playhead. If a text is being edited, split its line and divide the text at the caret."""
        document, table, at_ms = self._document, self._table, self._player.position_ms
        cell = table.editor.cell
        row = document.project.segments.get(cell[0]) if cell else self.line_at_playhead()
        indexes: dict[str, Any] = {}
        if row and cell and cell[1] != Column.TIMES:
            before = table.editor.textCursor()
            before.clearSelection()
            before.movePosition(QTextCursor.MoveOperation.Start, QTextCursor.MoveMode.KeepAnchor)
            index = len(before.selectedText())
            indexes = {"source_index" if cell[1] == Column.SOURCE else "target_index": index}
            if not row.start_ms + MIN_NEW_WINDOW_MS <= at_ms <= row.end_ms - MIN_NEW_WINDOW_MS:
                at_ms = row.start_ms + row.window_ms * index // max(1, len(table.editor.text))
        if row:
            table.editor.end()
            document.save(lambda: document.line_edit([Split(id=row.id, at_ms=at_ms, **indexes)]))

    def merge(self) -> None:
        """Merge the selected lines. A single selected line merges with the next."""
        document, rows = self._document, self._document.selected()
        if len(rows) == 1 and (following := document.project.segments.after(rows[0])):
            rows.append(following)
        self._table.editor.end()
        document.save(lambda: document.line_edit([Merge(ids=[row.id for row in rows])]))

    def can_merge(self) -> bool:
        document = self._document
        return len(document.selection) > 1 or bool(
            document.current and document.project.segments.after(document.current)
        )

    def delete(self) -> None:
        document, rows = self._document, self._document.selected()
        following = document.project.segments.after(rows[-1]) or document.project.segments.before(rows[0])

        def move_on(receipt: Receipt | None) -> None:
            if receipt and following:
                document.select([following.id])

        self._table.editor.end()
        document.edit([Delete(id=row.id) for row in rows], move_on)

    def nudge(self, direction: int) -> None:
        document = self._document
        document.edit(dragging.moved(document.project, document.selected(), direction * _NUDGE_MS, self._modes))

    def trim_to_playhead(self, edge: Edge) -> None:
        if row := self._document.current:
            project = self._document.project
            self._document.edit(dragging.trimmed(project, row, edge, self._player.position_ms, self._modes))

    def assign(self, name: str) -> None:
        self._document.edit_each(lambda row: AssignSpeaker(id=row.id, speaker_name=name))

    def new_take(self) -> None:
        self._document.edit_each(lambda row: None if row.own_take else NewTake(id=row.id))

    def can_ask_for_new_take(self) -> bool:
        return any(not row.own_take for row in self._document.selected())

    def keeps_original(self) -> bool:
        return bool(rows := self._document.selected()) and all(row.keep_original for row in rows)

    def toggle_original(self) -> None:
        keep = not self.keeps_original()
        self._document.edit_each(lambda row: KeepOriginal(id=row.id, keep=keep))

    def are_approved(self) -> bool:
        """A line that can't be approved doesn't count, or a selection with one could never be withdrawn."""
        rows = list(filter(can_be_approved, self._document.selected()))
        return bool(rows) and all(row.approved for row in rows)

    def toggle_approval(self) -> None:
        document, approved, ids = self._document, not self.are_approved(), sorted(self._document.selection)

        def approve(project: Project) -> None:
            if left := [key for key in ids if key in project.transcript]:
                document.save(lambda: ApproveLines(**address(project), ids=left, approved=approved))

        document.when_saved(approve)

    def clear_comments(self) -> None:
        self._document.edit_each(lambda row: SetComment(id=row.id, comment="") if row.comment else None)

    def import_corrections(self) -> None:
        self._table.editor.end()
        import_corrections(self._document, self._parent)

    def confirm_source(self) -> None:
        self._document.edit_each(lambda row: SetText(id=row.id, source_text=row.source_text))

    def can_confirm(self) -> bool:
        return bool(self._document.ids_with("outdated", among=self._document.selection))

    def confirm(self) -> None:
        self._confirm(self._document.ids_with("outdated", among=self._document.selection))

    def confirm_all(self) -> None:
        self._confirm(self._document.ids_with("outdated"))

    def translate_again(self) -> None:
        """Translate the selected lines that are outdated or failed, and leave the rest of the selection alone."""
        document = self._document
        if ids := document.ids_with("outdated", "translationFailed", among=document.selection):
            self._process(RetranslateSegments(**address(document.project), ids=ids))

    def even_out(self) -> None:
        self._table.editor.end()
        preview_even_out(self._document, self._parent)

    def translate(self) -> None:
        """Translate the selected lines or, with none selected, those that await the translator."""
        self._process(RetranslateSegments(**self._chosen()))

    def voice(self) -> None:
        """Voice the selected lines or, with none selected, those that need a voice."""
        document = self._document
        states = map(document.states.get, document.selection or document.ids)
        if self._table.editor.cell or any(not state or state.voicing.state == "needsVoice" for state in states):
            self._process(RevoiceSegments(**self._chosen()))
        else:
            document.session.notify(tr("These lines need no voice. For another reading, choose New take."))

    def transcribe_again(self) -> None:
        start = partial(self._process, RetranscribeProject(project_id=self._document.project.id))
        text = tr(
            "New lines will replace the lines, their translations and the history. Approved lines and those with an "
            "own take stay. If the project has been edited, a copy of it is first kept in the archive."
        )
        MessageBox(self._parent, tr("Transcribe again?"), text, tr("Transcribe"), start, destructive=True).open()

    def _chosen(self) -> dict[str, Any]:
        """The arguments that aim a job at the selected lines or, with none selected, at whatever is missing."""
        document = self._document
        return address(document.project) | {
            "ids": sorted(document.selection) or None,
            "missing": not document.selection,
        }

    def _process(self, command: Process) -> None:
        self._table.editor.end()
        self._document.when_saved(lambda _: start_after_plan(self._document.session, self._parent, command))

    def _confirm(self, ids: list[int]) -> None:
        document = self._document

        def confirm(project: Project) -> None:
            lines = filter(None, map(project.segments.get, ids))
            if outdated := [int(line.id) for line in lines if translation_problem(line) == "outdated"]:
                document.save(lambda: document.line_edit([Confirm(ids=outdated)], project))

        document.when_saved(confirm)

    def _begin_typing(self, receipt: Receipt | None) -> None:
        if receipt:
            self._document.select(receipt.created_ids)
            self._table.open_editor()

    def _show_result(self, reply: Reply[Any]) -> None:
        """Select and reveal the lines that undo or redo changed, since they may be scrolled out of view."""
        document = self._document
        ids = [key for key in reply.data.applied if isinstance(key, int) and document.project.segments.get(key)]
        if 0 < len(ids) <= 20 and not self._table.editor.cell:
            document.select(ids, reveal=True)


def _focused_text_field() -> QLineEdit | QPlainTextEdit | None:
    field = QApplication.focusWidget()
    return field if isinstance(field, QLineEdit | QPlainTextEdit) and not field.isReadOnly() else None
