"""The dialogs that ask for one language to dub into, or for several."""

from collections.abc import Callable, Collection

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from app.dialogs.base import FittedDialog
from app.pickers import LanguagePicker, language_options
from app.session import Session
from app.widgets import Label, button, named, search_field
from core.engines.models import catalog
from core.messages import current_language, tr

_TAG = Qt.ItemDataRole.UserRole


class LanguagesDialog(FittedDialog):
    def __init__(
        self, parent: QWidget, first: str, chosen: Collection[str], on_chosen: Callable[[list[str]], object]
    ) -> None:
        """`first` is the language that is dubbed in any case, so it is not listed. It may be empty."""
        super().__init__(parent, tr("Also dub into") if first else tr("Dub into"))
        self.search = search_field(tr("Search languages"), self._filter)
        self.languages = named(QListWidget(), tr("Languages"), "rows")
        self.languages.setFixedHeight(300)
        options = language_options(tag for tag in catalog.target_languages() if tag != first)
        self._items = []
        for tag, name in sorted(options, key=lambda option: option[0] not in chosen):
            item = QListWidgetItem(name, self.languages)
            item.setData(_TAG, tag)
            item.setCheckState(Qt.CheckState.Checked if tag in chosen else Qt.CheckState.Unchecked)
            self._items.append(item)
        self.languages.itemPressed.connect(self._note_state)
        self.languages.itemClicked.connect(self._toggle)
        self.lay_out(self.search, self.languages, primary=button(tr("Done"), self.accept, "primary"), width=380)
        self.accepted.connect(lambda: on_chosen([item.data(_TAG) for item in self._items if _is_ticked(item)]))
        self._was_ticked = False
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """After typing, Enter ticks the best match and makes way for the next name."""
        typed = self.search.text().strip().casefold()
        if not (typed and self.search.hasFocus() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)
        elif shown := [item for item in self._items if not item.isHidden()]:
            best = min(shown, key=lambda item: (not item.text().casefold().startswith(typed), len(item.text())))
            best.setCheckState(Qt.CheckState.Checked)
            self.search.clear()
            self.languages.setCurrentItem(best)

    def _filter(self) -> None:
        for item in self._items:
            item.setHidden(self.search.text().strip().casefold() not in item.text().casefold())

    def _note_state(self, item: QListWidgetItem) -> None:
        self._was_ticked = _is_ticked(item)

    def _toggle(self, item: QListWidgetItem) -> None:
        """A click anywhere on a row toggles it. By itself, Qt does that only for a click on the box."""
        item.setCheckState(Qt.CheckState.Unchecked if self._was_ticked else Qt.CheckState.Checked)


def _is_ticked(item: QListWidgetItem) -> bool:
    return item.checkState() == Qt.CheckState.Checked


def ask_language(
    session: Session,
    parent: QWidget,
    title: str,
    answer: str,
    on_chosen: Callable[[str], object],
    note: str = "",
    *,
    taken: Collection[str] = (),
    spoken: str = "",
) -> None:
    """The languages in `taken` are left out, and the `spoken` one is offered but never suggested."""
    dialog = FittedDialog(parent, title)
    picker, explanation = LanguagePicker(tr("Dub into")), Label(wrap=True)
    for tag in taken:
        picker.removeItem(picker.findData(tag))
    suggestions = (session.settings.target_language, current_language(), "es", "fr", "de")
    picker.set_value(next((tag for tag in suggestions if tag and tag not in (*taken, spoken)), ""))
    dialog.lay_out(explanation, picker, primary=button(answer, dialog.accept, "primary"))
    explanation.say(note, "muted")
    dialog.accepted.connect(lambda: on_chosen(picker.value))
    picker.setFocus()
    dialog.open()
