"""The base classes of all dialogs, and the message box.

Every dialog opens with its title bar and its buttons on the screen. A fitted dialog stays so as its content grows,
and scrolls that content where the screen is too small for it.
"""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMargins, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QPushButton, QWidget

from app.scrolling import FittedScrollArea
from app.widgets import Label, LayoutItem, button, column, row
from core.messages import tr

_WINDOW_FRAME = QMargins(4, 36, 4, 4)
"""The room left for the title bar and the borders. Their real size is unknown until the dialog is on the screen."""
_SIDE_MARGIN = 24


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

    def showEvent(self, event: QShowEvent) -> None:
        self.resize(self.size().boundedTo(self.screen_room().size()))
        super().showEvent(event)
        if not event.spontaneous():  # One that comes back from being minimised stays where the person put it.
            # Qt doesn't centre a dialog whose geometry has been set, and the parent may be partly off the screen.
            parent, centred = self.parentWidget(), self.geometry()
            centred.moveCenter((parent.window().geometry() if parent else self.screen_room()).center())
            self.place_on_screen(centred)

    def screen_room(self) -> QRect:
        """The part of the screen that the dialog's content may cover."""
        return self.screen().availableGeometry() - _WINDOW_FRAME

    def place_on_screen(self, wanted: QRect) -> None:
        """Move to `wanted`, or to the nearest place at which the whole dialog is on the screen."""
        room = self.screen_room()
        left = max(room.left(), min(wanted.left(), room.right() + 1 - wanted.width()))
        top = max(room.top(), min(wanted.top(), room.bottom() + 1 - wanted.height()))
        if (place := QRect(left, top, wanted.width(), wanted.height())) != self.geometry():
            self.setGeometry(place)


class FittedDialog(Dialog):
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
        content = column(Label(self.windowTitle(), "heading", wrap=True), *parts, spacing=14)
        content.setContentsMargins(_SIDE_MARGIN, 20, _SIDE_MARGIN, 4)
        self.body = FittedScrollArea(content)
        self._buttons = row(extra, None, answer_buttons(primary, second, dismiss=self.dismiss))
        self._buttons.setContentsMargins(_SIDE_MARGIN, 14, _SIDE_MARGIN, 20)
        layout = column(self.body, self._buttons, spacing=0)
        layout.setSizeConstraint(layout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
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

    def spare_height(self) -> int:
        """How much taller the content could be before it has to scroll. It is negative once the content does."""
        return self.screen_room().height() - self._buttons.sizeHint().height() - self.body.content_height(self.width())

    def _fit(self) -> None:
        """Take the size that the content needs, as far as the screen allows, and keep the same centre."""
        room, before = self.screen_room(), self.geometry()
        width = min(room.width(), max(self._width, self.body.content_width(), self._buttons.minimumSize().width()))
        buttons_height = self._buttons.sizeHint().height()
        self.body.keep_within(room.height() - buttons_height)
        self.setFixedSize(width, self.body.heightForWidth(width) + buttons_height)
        if self.isVisible() and self.size() != before.size():
            gained = self.size() - before.size()
            self.place_on_screen(QRect(before.topLeft() - QPoint(gained.width(), gained.height()) / 2, self.size()))


class MessageBox(FittedDialog):
    """A message with an optional `answer` button. `destructive` marks an answer that can't be undone."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        text: str,
        answer: str = "",
        on_answer: Callable[[], object] | None = None,
        *,
        dismiss: str = "",
        destructive: bool = False,
        second: QPushButton | None = None,
        extra: QPushButton | None = None,
    ) -> None:
        super().__init__(parent, title)
        self.message = Label(text, wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setAccessibleDescription(text)
        agree = button(answer, self.accept, "danger" if destructive else "primary") if answer else None
        dismiss = dismiss or ("" if answer else tr("Close"))
        self.lay_out(self.message, primary=agree, dismiss=dismiss, second=second, extra=extra)
        self.accepted.connect(lambda: on_answer and on_answer())
        if agree and not destructive:
            agree.setFocus()
        else:
            self.prefer_dismissal()


def answer_buttons(*answers: QPushButton | None, dismiss: QPushButton) -> QDialogButtonBox:
    """A dialog's closing buttons, in the order that is usual on this system."""
    buttons = QDialogButtonBox()
    for answer in filter(None, answers):
        buttons.addButton(answer, QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.addButton(dismiss, QDialogButtonBox.ButtonRole.RejectRole)
    return buttons


def frontmost(window: QWidget) -> QWidget:
    """The parent for a dialog that opens unprompted: the active modal dialog if there is one, or else `window`."""
    return QApplication.activeModalWidget() or window
