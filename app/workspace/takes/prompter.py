"""The words that a person reads while they record. They can't scroll meanwhile, so it does that for them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from app.text_direction import text_option
from app.widgets import named
from core.messages import tr

_HEIGHT = 118
"""Four lines of large type, which hold most lines whole."""


class Prompter(QPlainTextEdit):
    def __init__(self, words: str, source_text: str) -> None:
        """A line that has no words yet shows its source text faintly."""
        super().__init__(words, readOnly=True, placeholderText=source_text)
        named(self, tr("What to say"))
        self.document().setDefaultTextOption(text_option(words or source_text))
        self.setStyleSheet("font-size: 18px")
        self.setFixedHeight(_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def follow(self, share: float) -> None:
        """Keep in the middle the words that are due at this share of the line's time."""
        bar = self.verticalScrollBar()
        bar.setValue(round(share * (bar.maximum() + bar.pageStep()) - bar.pageStep() / 2))
