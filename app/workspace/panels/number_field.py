"""A number that is saved as one edit, however many steps it took to get there."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox

from app.workspace.document import Document
from core.commands.base import Command
from core.commands.receipts import Receipt


class NumberField(QDoubleSpinBox):
    def __init__(
        self,
        document: Document,
        name: str,
        limits: tuple[float, float],
        step: float,
        suffix: str,
        saver: Callable[[float], Command[Receipt]],
    ) -> None:
        super().__init__(suffix=suffix, singleStep=step)
        self.setAccessibleName(name)
        self.setKeyboardTracking(False)
        self.setDecimals(0 if step >= 1 else 2)
        self.setRange(*limits)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._document, self._saver = document, saver
        self._stored: float | None = None
        self._first: float | None = None
        self._pause = QTimer(self, singleShot=True, interval=500)
        self._pause.timeout.connect(self._commit)
        self.valueChanged.connect(lambda: self._pause.start())
        self.editingFinished.connect(self._commit)
        document.saving.connect(self._commit)
        document.language_changed.connect(self._forget)

    def show_value(self, value: float) -> None:
        if value != self._stored and not self._pause.isActive():
            self.setValue(value)
            self._pause.stop()
        self._stored = value

    def start_from(self, value: float) -> None:
        """Make the first step away from the special value, such as Automatic, lead to this value."""
        self._first = value

    def leave(self) -> None:
        """Save what was entered, because the field is about to show something else's value."""
        self._commit()
        self._forget()

    def stepBy(self, steps: int) -> None:
        if self._first is not None and self.value() == self.minimum():
            self.setValue(self._first)
        else:
            super().stepBy(steps)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must not change the value.

    def _forget(self) -> None:
        self._stored = None

    def _commit(self) -> None:
        self.interpretText()
        if self._pause.isActive() or self.sender() is self._pause:
            self._pause.stop()
            self._document.save(lambda: self._saver(self.value()))
