"""From a file to a dub: a language and one button, with the rest folded away."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.commands.window import DownloadsFor
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QLabel, QWidget

from app.dialogs.base import Sheet
from app.dialogs.subtitle_source import SubtitleSource
from app.formatting import downloads_text, length_text, track_title
from app.icons import icon
from app.pickers import EnginePicker, LanguagePicker, Picker
from app.session import Session
from app.widgets import Banner, ElidedLabel, Form, Label, Symbol, button, column, frame, row
from core.commands.access import GrantPath
from core.commands.base import Command, Reply
from core.commands.dubs.accepting import Accepted
from core.commands.dubs.starting import Created, CreateProject, StartDub
from core.commands.settings import ChangeSettings
from core.commands.sources import FileContents, FileThumbnail
from core.dubbing.stages.base import Download
from core.engines.providers.registry import is_remote
from core.errors import Code, DubroomError
from core.messages import current_language, tr

_PICTURE_SIZE = (112, 63)
_ROOMY_SCREEN = 820
"""The screen height, in pixels, at which both the file's details and all options fit."""


class NewDubDialog(Sheet):
    started = Signal(str)
    """Carries the new project's id."""
    deferred = Signal(object)
    """Carries the command that has to wait for another job to end."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        contents: FileContents,
        subtitles: Sequence[Path] = (),
        spoken: str = "",
    ) -> None:
        super().__init__(parent, tr("New dub"))
        self._session = session
        self._contents = contents
        self._query: DownloadsFor | None = None
        info = contents.info

        self.source = LanguagePicker(tr("Spoken language"), spoken=True, empty=tr("Detect automatically"))
        self.source.set_value(spoken)
        self.target = LanguagePicker(tr("Dub into"))
        wishes = (session.settings.target_language, current_language(), "en")
        self.target.set_value(next(tag for tag in wishes if tag and tag != spoken))
        tracks = [
            (number, track_title(tr("Track {number}", number=number + 1), track))
            for number, track in enumerate(info.audio_tracks)
        ]
        self.track = Picker(tr("Audio track"), tracks)
        self.track.set_value(next((number for number, track in enumerate(info.audio_tracks) if track.default), 0))
        self._form = _form(self.source, self.target, self.track)
        self.subtitles = SubtitleSource(session, self, self._form, contents, subtitles)

        self.model = EnginePicker(session, "recogniser")
        self.translator = EnginePicker(session, "translator")
        self.voice = EnginePicker(session, "voice")
        counts = [(count, str(count)) for count in range(1, 21)]
        self.speakers = Picker(tr("Speakers"), [(None, tr("Detect automatically")), *counts])
        self.audio = Picker(
            tr("Original sound"), [("duck", tr("Lower it under the dub")), ("replace", tr("Remove it"))]
        )
        if any(track.has_centre for track in info.audio_tracks):
            self.audio.addItem(tr("Remove only its voices"), "separate")
        self.transcript_only = QCheckBox(tr("Only get the lines, and dub later"))
        self._options = _form(self.model, self.translator, self.voice, self.speakers, self.audio)
        self._options.add("", self.transcript_only)
        self._folded = frame("", self._options)
        self._folded.hide()
        self._unfold = button(tr("More options"), self._toggle_options, "quiet", "chevron-right")

        self.downloads = Banner()
        self.start_button = button(tr("Dub"), self._start, "primary")
        self._file = self._summary()
        parts = (self._file, self._form, self._folded, self.downloads)
        self.lay_out(*parts, primary=self.start_button, extra=self._unfold, width=540)
        self._form.setRowVisible(self.track, len(tracks) > 1)
        for picker in (self.source, self.target, self.model, self.translator, self.voice, self.speakers):
            picker.chosen.connect(self._refresh)
        self.source.chosen.connect(self._forget_translator)
        self.target.chosen.connect(self._forget_translator)
        self.target.chosen.connect(self._forget_voice)
        self.subtitles.changed.connect(self._refresh)
        self.transcript_only.toggled.connect(self._refresh)
        self.target.setFocus()
        self.subtitles.refresh()
        self._refresh()

    def _summary(self) -> QWidget:
        contents, picture = self._contents, self._contents.info.picture
        self._picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._picture.setFixedSize(*_PICTURE_SIZE)
        facts = [length_text(contents.info.duration_ms)]
        facts.append(f"{picture.width} × {picture.height}" if picture else tr("Sound only"))
        if picture:
            self._session.send(FileThumbnail(path=str(contents.path)), self._show_picture, lambda error: None)
        words = column(
            None, ElidedLabel(contents.path.name, "strong"), Label(" · ".join(facts), "muted"), None, spacing=2
        )
        layout = row(self._picture if picture else Symbol("sound", side=36), words, spacing=14, margins=(10, 10))
        return frame("card", layout)

    def _show_picture(self, reply: Reply[bytes]) -> None:
        pixmap, scale = QPixmap(), self.devicePixelRatioF()
        pixmap.loadFromData(reply.data)
        pixmap = pixmap.scaled(
            self._picture.size() * scale, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        pixmap.setDevicePixelRatio(scale)
        self._picture.setPixmap(pixmap)

    def _toggle_options(self) -> None:
        opening = self._folded.isHidden()
        self._file.setHidden(opening and self.screen().availableSize().height() < _ROOMY_SCREEN)
        self._folded.setVisible(opening)
        self._unfold.setText(tr("Fewer options") if opening else tr("More options"))
        self._unfold.setIcon(icon("chevron-up" if opening else "chevron-right"))

    def _forget_translator(self) -> None:
        if not is_remote(self.translator.value):
            self.translator.set_value("")
            self._refresh()

    def _forget_voice(self) -> None:
        if not is_remote(self.voice.value):
            self.voice.set_value("")
            self._refresh()

    def _refresh(self) -> None:
        recognises, is_translated = self.subtitles.is_speech, self.subtitles.is_translated
        dubs = not self.transcript_only.isChecked()
        translates = dubs and not is_translated
        self.target.setEnabled(dubs or is_translated)
        for picker, is_used in (
            (self.model, recognises),
            (self.speakers, recognises),
            (self.translator, translates),
            (self.voice, dubs),
            (self.audio, dubs),
        ):
            self._options.setRowVisible(picker, is_used)
        self.translator.set_languages(self.source.value, self.target.value)
        self.voice.set_languages("", self.target.value)
        self._query = query = DownloadsFor(
            source_language=self.source.value,
            target_language=self.target.value if self.target.isEnabled() else "",
            model=self.model.value if recognises else None,
            translator=self.translator.value if translates else None,
            voices=[self.voice.value] if dubs else [],
            may_have_more_speakers=recognises and self.speakers.value != 1,
        )

        def forecast(reply: Reply[list[Download]]) -> None:
            if query is self._query:
                self._show_downloads(query, reply.data)

        def refused(error: DubroomError) -> None:
            if query is self._query:
                self.downloads.say(error.message)

        self._session.send(query, forecast, refused, owner=self)

    def _show_downloads(self, query: DownloadsFor, downloads: list[Download]) -> None:
        notes = [tr("Downloaded once, and kept for next time:") + "\n" + downloads_text(downloads)] if downloads else []
        if any(is_remote(engine or "") for engine in (query.model, query.translator, *query.voices)):
            notes.append(tr("A provider does part of this work, and may charge for it."))
        self.downloads.say("\n".join(notes), "accent", "download" if downloads else "cloud")
        if any(download.is_certain for download in downloads):
            self.start_button.setText(tr("Download and dub") if query.voices else tr("Download and transcribe"))
        else:
            self.start_button.setText(
                tr("Dub") if query.voices else tr("Create") if query.model is None else tr("Transcribe")
            )

    def _start(self) -> None:
        query, info = self._query, self._contents.info
        assert query is not None
        command: Command[Any] = (StartDub if query.voices else CreateProject)(
            video_path=str(self._contents.path),
            source_language=query.source_language or None,
            target_language=query.target_language or None,
            model=query.model or "",
            translator=query.translator or "",
            voice="".join(query.voices),
            audio_mode=self.audio.value,
            audio_track=self.track.value if len(info.audio_tracks) > 1 else None,
            speaker_count=self.speakers.value,
            **self.subtitles.choices(),
        )

        def refused(error: DubroomError) -> None:
            self.start_button.setEnabled(True)
            if error.code is Code.BUSY:
                self._remember_language()
                self.deferred.emit(command)
                self.accept()
            else:
                self._session.report(error, self._start)

        def send(_granted: object = None) -> None:
            self._session.send(command, self._started, refused, owner=self)

        self.start_button.setEnabled(False)
        if self.subtitles.path:
            self._session.send(GrantPath(path=self.subtitles.path), send, refused, owner=self)
        else:
            send()

    def _started(self, reply: Reply[Accepted | Created]) -> None:
        if reply.warnings and not reply.data.job_id:
            self._session.notify(" ".join(notice.message for notice in reply.warnings))
        self._remember_language()
        self.started.emit(reply.data.project_id)
        self.accept()

    def _remember_language(self) -> None:
        self._session.send(ChangeSettings(target_language=self.target.value))


def _form(*pickers: Picker) -> Form:
    return Form(*((picker.accessibleName(), picker) for picker in pickers))
