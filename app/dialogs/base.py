"""The base classes of all dialogs, and the message box."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QPushButton, QWidget

from app.widgets import Label, LayoutItem, button, column, row
from core.messages import tr


class Dialog(QDialog):
    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.primary: QPushButton | None = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Qt would make some button the default even where none is, and Enter in a search field would press it.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.primary:
            self.primary.click()


class Sheet(Dialog):
    """A dialog with a title, a column of content and buttons. Its height follows its content."""

    def lay_out(
        self,
        *parts: LayoutItem,
        primary: QPushButton | None,
        dismiss: str = "",
        second: QPushButton | None = None,
        extra: QPushButton | None = None,
        width: int = 460,
    ) -> None:
        """`second` is another answer, beside the primary one. `extra` stands apart, at the other end of the row."""
        self.primary = primary
        self.dismiss = button(dismiss or tr("Cancel"), self.reject)
        buttons = QDialogButtonBox()
        roles = QDialogButtonBox.ButtonRole
        if primary:
            buttons.addButton(primary, roles.AcceptRole)
        if second:
            buttons.addButton(second, roles.AcceptRole)
        buttons.addButton(self.dismiss, roles.RejectRole)
        self._column = column(
            Label(self.windowTitle(), "heading", wrap=True), *parts, 4, row(extra, None, buttons), spacing=14
        )
        self._column.setContentsMargins(24, 20, 24, 20)
        self._column.setSizeConstraint(self._column.SizeConstraint.SetNoConstraint)
        self.setLayout(self._column)
        self._width = width
        self._fit()
        self.installEventFilter(self)

    def prefer_dismissal(self) -> None:
        """Make the dismiss button the default, so that a stray Enter confirms nothing."""
        self.primary = self.dismiss
        self.dismiss.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self._fit()
        return False

    def _fit(self) -> None:
        width = max(self._width, self._column.totalMinimumSize().width())
        self.setFixedSize(width, self._column.totalHeightForWidth(width))
        room = self.screen().availableGeometry()
        if self.isVisible() and (overhang := self.frameGeometry().bottom() - room.bottom()) > 0:
            # The dialog has grown past the bottom of the screen, so move it up to keep its buttons in reach.
            self.move(self.x(), max(room.top(), self.y() - overhang))


class MessageBox(Sheet):
    """A message with an optional `answer` button. `grave` marks an answer that can't be undone."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        text: str,
        answer: str = "",
        on_answer: Callable[[], object] | None = None,
        *,
        dismiss: str = "",
        grave: bool = False,
        second: QPushButton | None = None,
        extra: QPushButton | None = None,
    ) -> None:
        super().__init__(parent, title)
        self.message = Label(text, wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setAccessibleDescription(text)
        agree = button(answer, self.accept, "danger" if grave else "primary") if answer else None
        dismiss = dismiss or ("" if answer else tr("Close"))
        self.lay_out(self.message, primary=agree, dismiss=dismiss, second=second, extra=extra)
        self.accepted.connect(lambda: on_answer and on_answer())
        if agree and not grave:
            agree.setFocus()
        else:
            self.prefer_dismissal()


def frontmost(window: QWidget) -> QWidget:
    """The parent for a dialog that opens unprompted: the active modal dialog if there is one, or else `window`."""
    return QApplication.activeModalWidget() or window
