"""Where a new dub's lines come from: the speech, a track, or a subtitle file, whose first lines are shown.

A transcript may have a translation beside it, and an offset moves both.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from app.files import choose, subtitle_filter
from app.formatting import track_title
from app.icons import icon
from app.pickers import Picker
from app.session import OnError, Session
from app.widgets import ElidedLabel, Form, Label, column, frame, named, plain_tip, row
from core.commands.access import GrantPath
from core.commands.base import Reply
from core.commands.sources import FileContents
from core.commands.subtitle_preview import PREVIEW_LINES, PreviewSubtitles, SubtitlePreview
from core.errors import DubroomError
from core.messages import mark, tr

_MAX_OFFSET_SECONDS = 86_400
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
        self,
        session: Session,
        dialog: QWidget,
        form: Form,
        contents: FileContents,
        given: Sequence[Path],
        *,
        offers_speech: bool = True,
    ) -> None:
        super().__init__(dialog)
        self._session = session
        self._dialog = dialog
        self._form = form
        self._video_folder = contents.path.parent
        self._queries: list[PreviewSubtitles] = []
        self.lines = _lines_picker(contents, given, offers_speech)
        self._lines_index = self.lines.currentIndex()
        roles = [
            ("transcript", tr("In the spoken language")),
            ("translation", tr("Already translated")),
            ("both", tr("In both languages")),
        ]
        self.role = Picker(tr("The subtitles are"), roles)
        self.translation = Picker(tr("Translation from"), [("", tr("Choose subtitles"))])
        _offer_files(self.translation, contents, given)
        self.translation.addItem(tr("A subtitle file…"), None)
        self.translation.set_value(str(given[1]) if len(given) > 1 else "")
        self._translation_index = self.translation.currentIndex()
        self.offset = named(QDoubleSpinBox(decimals=2, singleStep=0.1, suffix=" s"), tr("Offset"))
        self.offset.setRange(-_MAX_OFFSET_SECONDS, _MAX_OFFSET_SECONDS)
        self.offset.setToolTip(plain_tip(tr("Moves the subtitles later, or earlier if it is negative.")))
        offset_label = Label(tr("Offset"))
        offset_label.setBuddy(self.offset)
        self._role_row = row(self.role, 8, offset_label, self.offset)
        self._role_row.setStretch(0, 1)
        encodings = [(name, f"{tr(script)} ({name})") for script, names in _ENCODINGS.items() for name in names.split()]
        self.encoding = Picker(tr("Encoding"), [("", tr("Detect automatically")), *encodings])
        self._first_lines = [ElidedLabel(kind="muted") for _ in range(PREVIEW_LINES)]
        self._refusal = Label(kind="danger", wrap=True)
        card = frame("card", column(*self._first_lines, self._refusal, spacing=2, margins=(10, 6)))
        self._preview = named(card, tr("First lines"))
        form.add(self.lines.accessibleName(), self.lines)
        form.add(self.role.accessibleName(), self._role_row)
        for field in (self.translation, self.encoding, self._preview):
            form.add(field.accessibleName(), field)
        self.lines.chosen.connect(self._choose_lines)
        self.translation.chosen.connect(self._choose_translation)
        self.role.chosen.connect(self.refresh)
        self.role.chosen.connect(self.changed)
        self.encoding.chosen.connect(self.refresh)

    @property
    def is_speech(self) -> bool:
        return bool(self.lines.value == "")

    @property
    def is_translated(self) -> bool:
        return not self.is_speech and self.role.value != "transcript"

    @property
    def is_complete(self) -> bool:
        """Whether the translation that the person said they have is chosen."""
        return not self._has_both or self._translation_path not in ("", self.path)

    @property
    def paths(self) -> list[str]:
        """The subtitle files that are chosen."""
        return [path for path in (self.path, self._translation_path) if path]

    @property
    def _has_both(self) -> bool:
        return not self.is_speech and self.role.value == "both"

    @property
    def _translation_path(self) -> str:
        return (self.translation.value or "") if self._has_both else ""

    @property
    def path(self) -> str:
        """The path of the chosen subtitle file, or empty if the speech or a track is chosen."""
        return value if isinstance(value := self.lines.value, str) else ""

    def choices(self) -> dict[str, Any]:
        """The person's choices, as arguments for a command that creates a project."""
        if self.is_speech:
            return {}
        role = "transcript" if self._has_both else self.role.value
        choices = {
            "subtitle_encoding": self.encoding.value,
            "subtitle_offset_ms": round(self.offset.value() * 1000),
            "translation_path": self._translation_path or None,
        }
        if self.path:
            return choices | {f"{role}_path": self.path}
        return choices | {"embedded_subtitles": self.lines.value, "embedded_subtitles_are": role}

    def grant(self, then: Callable[[], object], refused: OnError) -> None:
        """Grant the chosen files, which until now were only previewed."""
        paths = self.paths

        def grant_next(_granted: object = None) -> None:
            if paths:
                self._session.send(GrantPath(path=paths.pop()), grant_next, refused, owner=self)
            else:
                then()

        grant_next()

    def refresh(self) -> None:
        """Show the rows that the choice needs, and read the file again. Call it once the form is in its dialog."""
        self._form.setRowVisible(self._role_row, not self.is_speech)
        self._form.setRowVisible(self.translation, self._has_both)
        for field in (self.encoding, self._preview):
            self._form.setRowVisible(field, bool(self.paths))
        self._queries = queries = [PreviewSubtitles(path=path, encoding=self.encoding.value) for path in self.paths]
        answers: dict[str, SubtitlePreview | DubroomError] = {}

        def answered(path: str, answer: Reply[SubtitlePreview] | DubroomError) -> None:
            answers[path] = answer.data if isinstance(answer, Reply) else answer
            if queries is self._queries and all(query.path in answers for query in queries):
                self._show([answers[query.path] for query in queries])

        for query in queries:
            self._session.send(query, partial(answered, query.path), partial(answered, query.path), owner=self)

    def ask_if_none_is_offered(self) -> None:
        """Open the file dialog if the video has no subtitles in it or beside it."""
        if self.is_speech:
            self._ask_for_a_file(self.lines, self._choose_lines)

    def _show(self, answers: Sequence[SubtitlePreview | DubroomError]) -> None:
        """With two files, one line of each is shown: a line that is not ASCII, which reveals a wrong encoding."""
        refusals = [answer.message for answer in answers if isinstance(answer, DubroomError)]
        if self.path and self.path == self._translation_path:
            refusals = [tr("The transcript and the translation are the same file. Choose another for one of them.")]
        files = [] if refusals else [answer.lines for answer in answers if isinstance(answer, SubtitlePreview)]
        lines = files[0] if len(files) == 1 else [min(file, key=str.isascii) for file in files]
        for number, label in enumerate(self._first_lines):
            label.say(lines[number] if number < len(lines) else "")
        self._refusal.say(" ".join(refusals))

    def _choose_lines(self, value: object) -> None:
        if value is None:
            self.lines.setCurrentIndex(self._lines_index)
            self._ask_for_a_file(self.lines, self._choose_lines)
        elif self.lines.currentIndex() != self._lines_index:
            self._lines_index = self.lines.currentIndex()
            self.encoding.set_value("")
            self.refresh()
            self.changed.emit()

    def _choose_translation(self, value: object) -> None:
        if value is None:
            self.translation.setCurrentIndex(self._translation_index)
            self._ask_for_a_file(self.translation, self._choose_translation)
        else:
            self._translation_index = self.translation.currentIndex()
            self.refresh()
            self.changed.emit()

    def _ask_for_a_file(self, picker: Picker, chosen: Callable[[str], None]) -> None:
        def picked(path: str) -> None:
            picker.insertItem(picker.count() - 1, icon("subtitles"), Path(path).name, path)
            picker.set_value(path)
            chosen(path)

        choose(self._dialog, tr("Choose subtitles"), "file", picked, only=subtitle_filter(), start=self._video_folder)


def _offer_files(picker: Picker, contents: FileContents, given: Sequence[Path]) -> None:
    for path in dict.fromkeys((*given, *contents.sidecars)):
        picker.addItem(icon("subtitles"), path.name, str(path))


def _lines_picker(contents: FileContents, given: Sequence[Path], offers_speech: bool) -> Picker:
    """Its value is "" for the speech, a file's path, a track's number, or None to ask for a file."""
    picker = Picker(tr("Lines from"), [("", tr("The speech"))] if offers_speech and contents.info.audio_tracks else [])
    _offer_files(picker, contents, given)
    for number, track in enumerate(contents.info.subtitle_tracks):
        if track.is_text:
            title = track_title(tr("Subtitle track {number}", number=number + 1), track)
            picker.addItem(icon("subtitles"), title, number)
    if not picker.count():
        picker.addItem(tr("No sound: choose subtitles") if offers_speech else tr("Choose subtitles"), "")
    picker.addItem(tr("A subtitle file…"), None)
    picker.set_value(str(given[0]) if given else "")
    return picker
