"""The button that folds and unfolds the options that most people don't need."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from app.icons import icon
from core.messages import tr


class MoreOptionsButton(QPushButton):
    changed = Signal()

    def __init__(self, fold_icon: str = "chevron-left") -> None:
        """`fold_icon` points the way in which the options fold away."""
        super().__init__(autoDefault=True)
        self.setProperty("kind", "quiet")
        self._fold_icon = fold_icon
        self.set_unfolded(False)
        self.clicked.connect(lambda: self.set_unfolded(not self.is_unfolded))

    def set_unfolded(self, is_unfolded: bool) -> None:
        self.is_unfolded = is_unfolded
        self.setText(tr("Fewer options") if is_unfolded else tr("More options"))
        self.setIcon(icon(self._fold_icon if is_unfolded else "chevron-right"))
        self.changed.emit()
