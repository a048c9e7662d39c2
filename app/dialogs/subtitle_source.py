"""Where a new dub's lines come from: the speech, a track, or a subtitle file, whose first lines are shown."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from app.files import choose, subtitle_filter
from app.formatting import track_title
from app.icons import icon
from app.pickers import Picker
from app.session import Session
from app.widgets import ElidedLabel, Form, Label, column, frame, named
from core.commands.base import Reply
from core.commands.sources import FileContents
from core.commands.subtitle_preview import PREVIEW_LINES, PreviewSubtitles, SubtitlePreview
from core.errors import DubroomError
from core.messages import mark, tr

_ENCODINGS = {
    mark("Unicode"): "UTF-8 UTF-16LE UTF-16BE",
    mark("Western European"): "Windows-1252 ISO-8859-15 MacRoman CP850",
    mark("Central European"): "Windows-1250 ISO-8859-2 ISO-8859-16 CP852",
    mark("Cyrillic"): "Windows-1251 KOI8-R KOI8-U CP866 ISO-8859-5 MacCyrillic",
    mark("Baltic"): "Windows-1257 ISO-8859-13",
    mark("Greek"): "Windows-1253 ISO-8859-7",
    mark("Turkish"): "Windows-1254",
    mark("Hebrew"): "Windows-1255",
    mark("Arabic"): "Windows-1256 ISO-8859-6",
    mark("Vietnamese"): "Windows-1258",
    mark("Thai"): "CP874",
    mark("Chinese"): "GB18030 Big5-HKSCS",
    mark("Japanese"): "CP932 EUC-JP",
    mark("Korean"): "CP949",
}
"""The menu from which a person overrules detection. It plays no part in detection."""


class SubtitleSource(QObject):
    """Adds the rows that choose the source of the lines to the dialog's form."""

    changed = Signal()

    def __init__(
        self, session: Session, dialog: QWidget, form: Form, contents: FileContents, given: Sequence[Path]
    ) -> None:
        super().__init__(dialog)
        self._session = session
        self._dialog = dialog
        self._form = form
        self._query: PreviewSubtitles | None = None
        self.lines = _lines_picker(contents, given)
        self._lines_index = self.lines.currentIndex()
        roles = [("transcript", tr("In the spoken language")), ("translation", tr("Already translated"))]
        self.role = Picker(tr("The subtitles are"), roles)
        encodings = [(name, f"{tr(script)} ({name})") for script, names in _ENCODINGS.items() for name in names.split()]
        self.encoding = Picker(tr("Encoding"), [("", tr("Detect automatically")), *encodings])
        self._first_lines = [ElidedLabel(kind="muted") for _ in range(PREVIEW_LINES)]
        self._refusal = Label(kind="danger", wrap=True)
        card = frame("card", column(*self._first_lines, self._refusal, spacing=2, margins=(10, 6)))
        self._preview = named(card, tr("First lines"))
        for field in (self.lines, self.role, self.encoding, self._preview):
            form.add(field.accessibleName(), field)
        self.lines.chosen.connect(self._choose_lines)
        self.role.chosen.connect(self.changed)
        self.encoding.chosen.connect(self.refresh)

    @property
    def is_speech(self) -> bool:
        return bool(self.lines.value == "")

    @property
    def is_translated(self) -> bool:
        return not self.is_speech and self.role.value == "translation"

    @property
    def path(self) -> str:
        """The path of the chosen subtitle file, or empty if the speech or a track is chosen."""
        return value if isinstance(value := self.lines.value, str) else ""

    def choices(self) -> dict[str, Any]:
        """The person's choices, as arguments for a command that creates a project."""
        if self.path:
            return {f"{self.role.value}_path": self.path, "subtitle_encoding": self.encoding.value}
        if self.is_speech:
            return {}
        return {"embedded_subtitles": self.lines.value, "embedded_subtitles_are": self.role.value}

    def refresh(self) -> None:
        """Show the rows that the choice needs, and read the file again. Call it once the form is in its dialog."""
        self._form.setRowVisible(self.role, not self.is_speech)
        for field in (self.encoding, self._preview):
            self._form.setRowVisible(field, bool(self.path))
        self._query = query = PreviewSubtitles(path=self.path, encoding=self.encoding.value) if self.path else None

        def read(reply: Reply[SubtitlePreview]) -> None:
            if query is self._query:
                self._show(reply.data.lines)

        def refused(error: DubroomError) -> None:
            if query is self._query:
                self._show((), error.message)

        if query:
            self._session.send(query, read, refused, owner=self)

    def _show(self, lines: Sequence[str], refusal: str = "") -> None:
        for number, label in enumerate(self._first_lines):
            label.say(lines[number] if number < len(lines) else "")
        self._refusal.say(refusal)

    def _choose_lines(self, value: object) -> None:
        def picked(path: str) -> None:
            self.lines.insertItem(self.lines.count() - 1, icon("subtitles"), Path(path).name, path)
            self.lines.set_value(path)
            self._choose_lines(path)

        if value is None:
            self.lines.setCurrentIndex(self._lines_index)
            choose(self._dialog, tr("Choose subtitles"), "file", picked, only=subtitle_filter())
        elif self.lines.currentIndex() != self._lines_index:
            self._lines_index = self.lines.currentIndex()
            self.encoding.set_value("")
            self.refresh()
            self.changed.emit()


def _lines_picker(contents: FileContents, given: Sequence[Path]) -> Picker:
    """Its value is "" for the speech, a file's path, a track's number, or None to ask for a file."""
    picker = Picker(tr("Lines from"), [("", tr("The speech"))] if contents.info.audio_tracks else [])
    for path in dict.fromkeys((*given, *contents.sidecars)):
        picker.addItem(icon("subtitles"), path.name, str(path))
    for number, track in enumerate(contents.info.subtitle_tracks):
        if track.is_text:
            title = track_title(tr("Subtitle track {number}", number=number + 1), track)
            picker.addItem(icon("subtitles"), title, number)
    if not picker.count():
        picker.addItem(tr("No sound: choose subtitles"), "")
    picker.addItem(tr("A subtitle file…"), None)
    picker.set_value(str(given[0]) if given else "")
    return picker
