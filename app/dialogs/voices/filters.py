"""The browser's search field and filters."""

from collections.abc import Iterable

from PySide6.QtCore import QCollator, Signal
from PySide6.QtWidgets import QWidget

from app.dialogs.voices.rows import REGISTERS, USES, Filters, accent_name
from app.pickers import Picker
from app.widgets import Label, button, column, row, search_field
from core.commands.voices import VoiceChoice
from core.messages import tr


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.search = search_field(tr("Search voices"), self.changed.emit)
        self.accent = Picker(tr("Accent"), [(None, tr("Any accent"))])
        self.register = Picker(tr("Register"), [(None, tr("Any register")), *_translated(REGISTERS)])
        self.licence = Picker(tr("Licence"), [(None, tr("Any licence")), *_translated(USES)])
        states = [(None, tr("Installed or not")), (True, tr("Installed")), (False, tr("To download"))]
        self.installed = Picker(tr("Installed"), states)
        self.provider = Picker(tr("Provider"), [(None, tr("Any provider"))])
        self._pickers = (self.accent, self.register, self.licence, self.installed, self.provider)
        pickers = row()
        for picker in self._pickers:
            pickers.addWidget(picker, picker.fontMetrics().horizontalAdvance(picker.currentText()) + 50)
            picker.chosen.connect(self.changed)
        self.count = Label(kind="muted")
        self._clear = button(tr("Show all"), self.clear, "quiet")
        self._clear.hide()
        self.setLayout(column(row(self.search, self.count, self._clear, spacing=12), pickers))

    @property
    def filters(self) -> Filters:
        return Filters(self.search.text(), *(picker.value for picker in self._pickers))

    def offer(self, voices: Iterable[VoiceChoice]) -> None:
        """List the accents and the providers that these voices have."""
        accents, providers = {}, {}
        for voice in voices:
            providers[voice.provider] = voice.provider
            if voice.accent and voice.accent not in accents:
                accents[voice.accent] = accent_name(voice.accent)
        for picker, options in ((self.accent, accents), (self.provider, providers)):
            for value in sorted(options, key=lambda value: QCollator().sortKey(options[value])):
                if picker.findData(value) < 0:
                    picker.addItem(options[value], value)

    def show_count(self, shown: int, total: int) -> None:
        is_filtered = self.filters != Filters()
        self._clear.setVisible(is_filtered)
        whole = tr("Voices: {count}", count=total)
        self.count.setText(tr("{shown} of {count}", shown=shown, count=total) if is_filtered else whole)

    def clear(self) -> None:
        for picker in self._pickers:
            picker.setCurrentIndex(0)
        self.search.clear()
        self.search.setFocus()
        self.changed.emit()


def _translated(options: dict[str, str]) -> list[tuple[str, str]]:
    return [(value, tr(text)) for value, text in options.items()]
