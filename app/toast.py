"""The messages that float over the foot of the window, and take no focus."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from app.widgets import Banner, Label, button, icon_button
from core.messages import tr

_WIDEST = 680


class Toast(Label):
    """A short message that needs no answer, and goes by itself."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(kind="toast", wrap=True, parent=window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def tell(self, text: str) -> None:
        self.say(text)
        self.place()
        self._timer.start(2500 + 45 * len(text))
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def place(self) -> None:
        _float(self, self.fontMetrics().size(0, self.text()).width() + 48, lift=64)


class Invitation(Banner):
    """Offers to show something, and stays until the person accepts or dismisses it."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(
            button(tr("Show"), self._accept, "primary"), icon_button("close", tr("Dismiss"), self._dismiss)
        )
        self.setParent(window)
        self._on_accepted: Callable[[], object] | None = None
        for one in self.findChildren(QAbstractButton):
            one.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.hide()

    def invite(self, text: str, on_accepted: Callable[[], object]) -> None:
        self._on_accepted = on_accepted
        self.say(text, "accent", "assistant")
        self.place()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def place(self) -> None:
        _float(self, 560, lift=116)  # It leaves room for a toast below it.

    def _accept(self) -> None:
        self.hide()
        if self._on_accepted:
            self._on_accepted()

    def _dismiss(self) -> None:
        self.hide()


def _float(message: QWidget, width: int, lift: int) -> None:
    """Centre the message over its window, `lift` pixels above the bottom edge."""
    window = message.window()
    width = min(width, window.width() - 80, _WIDEST)
    height = message.heightForWidth(width)
    message.setGeometry((window.width() - width) // 2, window.height() - height - lift, width, height)
    message.raise_()
