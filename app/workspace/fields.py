"""Text fields that never lose what was typed.

While a field has the focus it holds a lease. What was typed is saved when the focus leaves, whether for another
widget or another program, and no update from elsewhere replaces it before that. A field takes no more than can be
saved, and text that is refused all the same comes back through `Document.text_refused`.
"""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QPlainTextEdit, QWidget

from app.text_direction import text_option
from app.workspace.document import Document
from core.commands.base import Command
from core.commands.receipts import Receipt
from core.messages import tr
from core.model.limits import MAX_TEXT_LENGTH

Saver = Callable[[str], Command[Receipt]]


def takes_typing(widget: QWidget) -> bool:
    return isinstance(widget, QLineEdit | QPlainTextEdit | QAbstractSpinBox) and not widget.isReadOnly()


class TextField(QPlainTextEdit):
    """Enter saves, unless it is `multiline`. Escape discards what was typed since the last save."""

    finished = Signal()
    """The person has pressed Enter or Escape."""
    saved = Signal()
    """Every save so far has been answered."""
    left = Signal()
    """The focus has gone to another widget of this window."""

    def __init__(
        self,
        document: Document,
        name: str,
        excess: Callable[[str], int] = lambda text: len(text) - MAX_TEXT_LENGTH,
        *,
        multiline: bool = False,
        parent: QWidget | None = None,
    ) -> None:
        """`excess` says by how much a text is too long to be saved."""
        super().__init__(parent, tabChangesFocus=True)
        self.setAccessibleName(name)
        self._document = document
        self._multiline = multiline
        self._saver: Saver | None = None
        self._line_ids: Sequence[int] = ()
        self._language = document.language
        self._stored = self._settled = ""
        """`_stored` is the project's value, and `_settled` is the field's text when it was last filled or saved."""
        self._saving = 0
        self._excess, self._taken = excess, ""
        document.saving.connect(self.commit)
        self.textChanged.connect(self._limit)
        self.textChanged.connect(self._align)

    @property
    def text(self) -> str:
        # toPlainText would turn no-break spaces into ordinary ones.
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def bind(self, text: str, saver: Saver, line_ids: Sequence[int] = ()) -> None:
        """Show the project's value. With `line_ids` it belongs to those lines, and otherwise to the settings."""
        if line_ids != self._line_ids or (line_ids and self._language != self._document.language):
            self.commit()
            self._line_ids, self._language = line_ids, self._document.language
            self._fill(text)
            if self.hasFocus():
                self._document.hold(self, line_ids)
        self._stored, self._saver = text, saver
        self._catch_up()

    def unbind(self) -> None:
        self.commit()
        self._saver, self._line_ids = None, ()
        self._document.release(self)

    def show_rows(self, rows: int) -> None:
        self.setViewportMargins(4, 1, 4, 0)
        self.setFixedHeight(rows * self.fontMetrics().lineSpacing() + 13)

    def commit(self) -> None:
        if self._saver and (text := self.text) != self._settled:
            self._settled = text
            self._saving += 1
            self._document.save(partial(self._saver, text), self._saved, typed=text)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._document.hold(self, self._line_ids)
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.commit()
            self._document.release(self)
            if event.reason() != Qt.FocusReason.ActiveWindowFocusReason:
                self.left.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._fill(self._settled)
            self._catch_up()
            self.finished.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self._multiline:
            self.commit()
            self.finished.emit()
        else:
            super().keyPressEvent(event)

    def _saved(self, receipt: Receipt | None) -> None:
        self._saving -= 1
        if not self._saving:
            self.saved.emit()
        self._catch_up()

    def _catch_up(self) -> None:
        if not self._saving and self._settled == self.text != self._stored:
            position = self.textCursor().position()
            self._fill(self._stored)
            cursor = self.textCursor()
            cursor.setPosition(min(position, self.document().characterCount() - 1))
            self.setTextCursor(cursor)

    def _limit(self) -> None:
        """A paste that is too long is refused whole, so it is still on the clipboard."""
        text, cursor = self.text, self.textCursor()
        if self._excess(text) <= max(0, self._excess(self._taken)):
            self._taken = text
            return
        from_end = self.document().characterCount() - cursor.position()
        cursor.joinPreviousEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(self._taken)
        cursor.endEditBlock()
        cursor.setPosition(max(0, self.document().characterCount() - from_end))
        self.setTextCursor(cursor)
        self._document.session.notify(tr("That is more than this field can hold. Shorten it."))

    def _align(self) -> None:
        option = text_option(self.text)
        if option.textDirection() != self.document().defaultTextOption().textDirection():
            self.document().setDefaultTextOption(option)

    def _fill(self, text: str) -> None:
        self._taken = text
        self.setPlainText(text)
        self._settled = self.text
        self.moveCursor(QTextCursor.MoveOperation.End)
