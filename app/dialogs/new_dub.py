"""From a file to a dub: a language and one button, with the rest folded away."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QLabel, QWidget

from app.dialogs.background_track import BackgroundField, audio_mode_picker
from app.dialogs.base import Sheet
from app.dialogs.languages import LanguagesDialog
from app.dialogs.plan import PlanView, can_skip_downloads, must_download, use_installed_button
from app.dialogs.subtitle_source import SubtitleSource
from app.dialogs.voices.field import VoiceField
from app.dialogs.voices.role import Role
from app.formatting import length_text, track_title
from app.icons import icon
from app.pickers import EnginePicker, LanguagePicker, Picker
from app.session import Session
from app.widgets import ElidedLabel, Form, Label, Symbol, button, column, frame, icon_button, row
from core.commands.access import GrantPath
from core.commands.base import Command, Reply
from core.commands.dubs.accepting import Accepted
from core.commands.dubs.planning import PlanNewDub, PlanSummary
from core.commands.dubs.starting import Created, CreateProject, StartDub
from core.commands.settings import ChangeSettings
from core.commands.sources import DescribeBackground, FileContents, FileThumbnail
from core.errors import Code, DubroomError
from core.languages import language_name
from core.messages import current_language, tr
from core.model.project import OwnBackground

_PICTURE_SIZE = (112, 63)
_TITLE_BAR = 40
_ROOMY_SCREEN = 820
"""The screen height, in pixels, at which both the file's details and all options fit."""


class NewDubDialog(Sheet):
    started = Signal(str, int)
    """Carries the new project's id, and its job's place in the queue or 0 if it doesn't wait."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        contents: FileContents,
        subtitles: Sequence[Path] = (),
        spoken: str = "",
        more_languages: Sequence[str] = (),
    ) -> None:
        super().__init__(parent, tr("New dub"))
        self._session = session
        self._contents = contents
        self._query: PlanNewDub | None = None
        self._is_starting = False
        self._targets: list[str] = []
        self.more_languages = list(more_languages)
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
        self._add_language = icon_button("plus", tr("Dub into more languages"), self._choose_languages)
        self._also = ElidedLabel()
        self._also_row = row(self._also, button(tr("Change…"), self._choose_languages))
        self._also_row.setStretch(0, 1)
        self._form = _form(self.source)
        self._form.add(self.target.accessibleName(), row(self.target, self._add_language, spacing=4))
        self._form.add(tr("Also into"), self._also_row)
        self._form.add(self.track.accessibleName(), self.track)
        self.subtitles = SubtitleSource(session, self, self._form, contents, subtitles)

        self.model = EnginePicker(session, "recogniser")
        self.translator = EnginePicker(session, "translator")
        self.voice = VoiceField(session, lambda: Role(tuple(self._targets)), automatic=True)
        counts = [(count, str(count)) for count in range(1, 21)]
        self.speakers = Picker(tr("Speakers"), [(None, tr("Detect automatically")), *counts])
        self.audio = audio_mode_picker()
        self._background: OwnBackground | None = None
        self.background = BackgroundField(session, self._try_background, lambda: self._set_background(None))
        self.transcript_only = QCheckBox(tr("Only get the lines, and dub later"))
        self._options = _form(self.model, self.translator, self.voice, self.speakers, self.audio)
        self._options.add(self.background.accessibleName(), self.background)
        self._options.add("", self.transcript_only)
        self._folded = frame("", self._options)
        self._folded.hide()
        self._unfold = button(tr("More options"), self._toggle_options, "quiet", "chevron-right")

        self.plan = PlanView()
        self._use_installed = use_installed_button(partial(self._start, installed_only=True))
        self.start_button = button(tr("Dub"), self._start, "primary")
        self._file = self._summary()
        parts = (self._file, self._form, self._folded, self.plan)
        self.lay_out(*parts, primary=self.start_button, second=self._use_installed, extra=self._unfold, width=630)
        self._use_installed.hide()
        self._form.setRowVisible(self.track, len(tracks) > 1)
        for picker in (self.source, self.target, self.model, self.translator, self.voice, self.speakers):
            picker.chosen.connect(self._refresh)
        self.source.chosen.connect(self._forget_translator)
        self.target.chosen.connect(self._forget_translator)
        self.target.chosen.connect(self._forget_voice)
        self.track.chosen.connect(self._refresh)
        self.audio.chosen.connect(self._refresh)
        self.subtitles.changed.connect(self._refresh)
        self.transcript_only.toggled.connect(self._refresh)
        self.target.setFocus()
        self.subtitles.refresh()
        self._refresh()

    def _fit(self) -> None:
        width = self.width() - 2 * self._column.contentsMargins().left()
        rest = self._column.totalHeightForWidth(self.width()) - self.plan.heightForWidth(width)
        self.plan.keep_within(self.screen().availableSize().height() - _TITLE_BAR - rest)
        super()._fit()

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

    def _try_background(self, path: str, offset_ms: int | None, refused: Callable[[DubroomError], object]) -> None:
        command = DescribeBackground(video_path=str(self._contents.path), path=path, offset_ms=offset_ms)
        self._session.send(command, lambda reply: self._set_background(reply.data), refused, owner=self)

    def _set_background(self, background: OwnBackground | None) -> None:
        self._background = background
        self.background.show_path(background.path if background else "")
        self.audio.setEnabled(not background)
        self._refresh()

    def _choose_languages(self) -> None:
        def chosen(tags: list[str]) -> None:
            self.more_languages = tags
            self._forget_translator()
            self._forget_voice()
            self._refresh()

        LanguagesDialog(self, self.target.value, self.more_languages, chosen).open()

    def _forget_translator(self) -> None:
        if self.translator.is_in_catalog:
            self.translator.set_value("")
            self._refresh()

    def _forget_voice(self) -> None:
        if self.voice.is_in_catalog:
            self.voice.set_value("")
            self._refresh()

    def _refresh(self) -> None:
        recognises, is_translated = self.subtitles.is_speech, self.subtitles.is_translated
        dubs = not self.transcript_only.isChecked()
        translates = dubs and not is_translated
        self.target.setEnabled(dubs or is_translated)
        for picker, is_used in (
            (self.model, recognises),
            (self.translator, translates),
            (self.voice, dubs),
            (self.audio, dubs),
            (self.background, dubs),
        ):
            self._options.setRowVisible(picker, is_used)
        more = [tag for tag in self.more_languages if translates and tag != self.target.value]
        self._add_language.setEnabled(translates)
        self._also.setText(", ".join(map(language_name, more)))
        self._form.setRowVisible(self._also_row, bool(more))
        self.translator.set_languages(self.source.value, self.target.value, *more)
        self._targets = [self.target.value, *more]
        self._allow_start(False)  # Nothing starts before its costs are shown.
        self._query = query = PlanNewDub(
            source_language=self.source.value,
            target_languages=self._targets if self.target.isEnabled() else [],
            model=self.model.value if recognises else None,
            translator=self.translator.value if translates else None,
            voice=self.voice.value if dubs else None,
            duration_ms=self._contents.info.duration_ms,
            video_path=str(self._contents.path),
            audio_track=self.track.value if len(self._contents.info.audio_tracks) > 1 else None,
            audio_mode=self.audio.value,
            background=self._background if dubs else None,
        )

        def planned(reply: Reply[PlanSummary]) -> None:
            if query is self._query:
                self.plan.show_plan(reply.data)
                self._offer(query, must_download(reply.data), can_skip_downloads(reply.data))

        def refused(error: DubroomError) -> None:
            if query is self._query:
                self.plan.show_refusal(error.message)
                self._offer(query, False, error.code is Code.DOWNLOAD_FAILED)

        self._session.send(query, planned, refused, owner=self)

    def _offer(self, query: PlanNewDub, downloads: bool, works_with_installed: bool) -> None:
        dubs = query.voice is not None
        if downloads:
            self.start_button.setText(tr("Download and dub") if dubs else tr("Download and transcribe"))
        else:
            self.start_button.setText(tr("Dub") if dubs else tr("Create") if query.model is None else tr("Transcribe"))
        self._use_installed.setVisible(works_with_installed)
        self._allow_start(not self._is_starting)

    def _start(self, installed_only: bool = False) -> None:
        query = self._query
        assert query is not None
        choices: dict[str, Any] = {
            "video_path": str(self._contents.path),
            "source_language": query.source_language or None,
            "target_language": next(iter(query.target_languages), None),
            "model": query.model or "",
            "translator": query.translator or "",
            "voice": query.voice or "",
            "audio_mode": query.audio_mode,
            "audio_track": query.audio_track,
            "background_path": query.background and query.background.path,
            "background_offset_ms": query.background and query.background.offset_ms,
            "speaker_count": self.speakers.value,
            **self.subtitles.choices(),
        }
        command: CreateProject | StartDub
        if query.voice is None and query.model is None:
            command = CreateProject(**choices)  # The lines are there at once.
        else:
            command = StartDub(
                **choices,
                more_languages=query.target_languages[1:],
                transcript_only=query.voice is None,
                installed_only=installed_only,
            )

        def refused(error: DubroomError) -> None:
            self._is_starting = False
            self._allow_start(True)
            use_installed = None if installed_only else partial(self._start, installed_only=True)
            self._session.report(error, partial(self._start, installed_only), use_installed=use_installed)

        ungranted = self.subtitles.paths

        def send(_granted: object = None) -> None:
            if ungranted:
                self._session.send(GrantPath(path=ungranted.pop()), send, refused, owner=self)
            else:
                self._session.send(cast(Command[Any], command), self._started, refused, owner=self)

        self._is_starting = True
        self._allow_start(False)
        send()

    def _allow_start(self, allowed: bool) -> None:
        allowed = allowed and self.subtitles.is_complete
        self.start_button.setEnabled(allowed)
        self._use_installed.setEnabled(allowed)

    def _started(self, reply: Reply[Any]) -> None:
        data: Accepted | Created = reply.data
        if reply.warnings and not data.job_id:
            self._session.notify(" ".join(notice.message for notice in reply.warnings))
        self._session.send(ChangeSettings(target_language=self.target.value))
        self.started.emit(data.project_id, data.queue_position or 0)
        self.accept()


def _form(*pickers: Picker) -> Form:
    return Form(*((picker.accessibleName(), picker) for picker in pickers))
