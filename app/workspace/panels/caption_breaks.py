"""A line's captions as text, in which a person can move the breaks and can't change a word."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from app.text_direction import text_option
from core.messages import tr
from core.model.captions.break_edits import BreakEdit

_KEYS: dict[int, BreakEdit] = {
    Qt.Key.Key_Return: "move",
    Qt.Key.Key_Enter: "move",
    Qt.Key.Key_Backspace: "join",
    Qt.Key.Key_Delete: "join",
}


class BreaksField(QPlainTextEdit):
    edit_requested = Signal(str)
    """A `BreakEdit`, to be made at the cursor."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(tr("Caption breaks"))
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.setMinimumHeight(72)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.shown = ""
        """The captions in the stored form of breaks."""

    @property
    def before_cursor(self) -> str:
        cursor = self.textCursor()
        cursor.clearSelection()
        cursor.movePosition(QTextCursor.MoveOperation.Start, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText()

    def show_breaks(self, shown: str) -> None:
        """The cursor and the scroll position stay where they were."""
        if shown != self.shown:
            self.shown, position, scrolled = shown, self.textCursor().position(), self.verticalScrollBar().value()
            self.document().setDefaultTextOption(text_option(shown))
            self.setPlainText(shown)
            cursor = self.textCursor()
            cursor.setPosition(min(position, self.document().characterCount() - 1))
            self.setTextCursor(cursor)
            self.verticalScrollBar().setValue(scrolled)

    def event(self, event: QEvent) -> bool:
        # The window has shortcuts on the same keys, such as Delete for the whole line.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            is_arrow = Qt.Key.Key_Home <= event.key() <= Qt.Key.Key_Down
            if event.key() in _KEYS or is_arrow:
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if edit := _KEYS.get(event.key()):
            is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.edit_requested.emit("split" if edit == "move" and is_shifted else edit)
        else:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.setTextCursor(self.cursorForPosition(event.position().toPoint()))
        self.edit_requested.emit("move")
