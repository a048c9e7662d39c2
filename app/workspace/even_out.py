"""The dialog that previews evening out the pace, and applies it when confirmed."""

from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from app.dialogs.base import FittedDialog
from app.timecode import format_speed
from app.widgets import Label, button, table
from app.workspace.document import Document, address
from core.commands.base import Reply
from core.commands.segments.pace import EvenOutAcceleration, EvenOutReceipt
from core.messages import tr
from core.model.change import with_rows


def preview_even_out(document: Document, parent: QWidget) -> None:
    """Preview it for the selection if several lines are selected, and otherwise for all lines."""
    ids = [int(row.id) for row in document.selected()] if len(document.selection) > 1 else None
    where, language = address(document.project), document.language

    def ask(reply: Reply[EvenOutReceipt]) -> None:
        project = document.project
        if project.language != language:
            return
        changes = [(one, line) for one in reply.data.changes if (line := project.segments.get(one.id))]
        if not changes:
            document.session.notify(tr("No hurried line has a pause beside it to stretch into."))
            return
        lines = table(tr("Lines"), tr("Translation"), tr("Now"), tr("After"))
        for one, line in sorted(changes, key=lambda pair: pair[1].start_ms):
            speeds = map(format_speed, (one.acceleration_before, one.acceleration_after))
            QTreeWidgetItem(lines, [" ".join(line.target_text.split()), *speeds])
        lines.header().setDefaultSectionSize(70)
        lines.setFixedHeight(min(260, 36 + 30 * len(changes)))
        dialog = FittedDialog(parent, tr("Even out the pace"))
        text = Label(tr("These lines slow down by stretching into nearby pauses. The timeline shows how."), wrap=True)
        dialog.lay_out(text, lines, primary=button(tr("Even out"), dialog.accept, "primary"), width=520)
        stretched = (line._replace(start_ms=one.start_ms, end_ms=one.end_ms) for one, line in changes)
        document.try_out(with_rows(project, stretched))
        document.language_changed.connect(dialog.reject)
        dialog.finished.connect(lambda: document.try_out(None))
        dialog.accepted.connect(lambda: document.send(EvenOutAcceleration(**where, ids=reply.data.ids)))
        dialog.open()

    document.send(EvenOutAcceleration(**where, ids=ids, preview=True), ask)
