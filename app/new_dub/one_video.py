"""From a file to a dub: a language and one button, with the rest folded away."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from app.dialogs.background_track import BackgroundField
from app.dialogs.series_choice import SeriesField
from app.dialogs.subtitle_source import SubtitleSource
from app.formatting import audio_track_options, default_audio_track, length_text, warnings_text
from app.new_dub.base import NewDubDialogBase
from app.pickers import Picker
from app.session import Session
from app.widgets import ElidedLabel, Label, Symbol, column, frame, row, wide_column
from core.commands.base import Command, Reply
from core.commands.dubs.acceptance import Accepted
from core.commands.dubs.new_projects import Created, CreateProject, StartDub
from core.commands.dubs.plans import PlanNewDub
from core.commands.settings import ChangeSettings
from core.commands.sources import DescribeBackground, FileContents, FileThumbnail
from core.errors import DubroomError
from core.messages import tr
from core.model.project import OwnBackground
from core.model.series import Series

_PICTURE_SIZE = (112, 63)
_CHOICES_WIDTH = 582


class NewDubDialog(NewDubDialogBase):
    started = Signal(str, int)
    """Carries the new project's id, and its job's place in the queue or 0 if it doesn't wait."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        contents: FileContents,
        subtitles: Sequence[Path],
        spoken: str,
        every_series: Sequence[Series],
        series_id: str,
    ) -> None:
        """The series is asked for only if the library has one."""
        super().__init__(session, parent, tr("New dub"), SeriesField(every_series, offers_new=False), spoken)
        self._contents, info = contents, contents.info
        self.track = Picker(tr("Audio track"), audio_track_options(info))
        self.track.set_value(default_audio_track(info))
        self._form.add(self.track.accessibleName(), self.track)
        self.subtitles = SubtitleSource(session, self, self._form, contents, subtitles)
        self._background: OwnBackground | None = None
        self.background = BackgroundField(session, self._try_background, lambda: self._set_background(None))
        self._options.add(self.background.accessibleName(), self.background)
        self._options.add("", self.transcript_only)
        choices = wide_column(_CHOICES_WIDTH, self._summary(), self._form, spacing=14)
        parts = (row(choices, self._folded, spacing=28), self.plan)
        self.lay_out(*parts, primary=self.start_button, second=self._use_installed, extra=self._unfold)
        self._use_installed.hide()
        self._form.setRowVisible(self.track, len(info.audio_tracks) > 1)
        self._form.setRowVisible(self.series, bool(every_series))
        self.series.set_series(series_id)
        self.track.chosen.connect(self._refresh)
        self.subtitles.changed.connect(self._refresh)
        self.target.setFocus()
        self.subtitles.refresh()
        self._take_series()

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

    def _try_background(self, path: str, offset_ms: int | None, refused: Callable[[DubroomError], object]) -> None:
        command = DescribeBackground(video_path=str(self._contents.path), path=path, offset_ms=offset_ms)
        self._session.send(command, lambda reply: self._set_background(reply.data), refused, owner=self)

    def _set_background(self, background: OwnBackground | None) -> None:
        self._background = background
        self.background.show_path(background.path if background else "")
        self.audio.setEnabled(not background)
        self._refresh()

    def _is_complete(self) -> bool:
        return self.subtitles.is_complete

    def _refresh(self) -> None:
        dubs, info = not self.transcript_only.isChecked(), self._contents.info
        self._options.setRowVisible(self.background, dubs)
        query = PlanNewDub(
            **self._show_stages(self.subtitles.is_speech, self.subtitles.is_translated),
            duration_ms=info.duration_ms,
            video_path=str(self._contents.path),
            audio_track=self.track.value if len(info.audio_tracks) > 1 else None,
            background=self._background if dubs else None,
        )
        self._ask_for_plan(query)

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
            "series_id": self.series.series and self.series.series.id,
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

        refused = self._refusal(installed_only)
        self._set_starting(True)
        self.subtitles.grant(partial(self._session.send, cast(Command[Any], command), self._started, refused), refused)

    def _started(self, reply: Reply[Any]) -> None:
        data: Accepted | Created = reply.data
        if reply.warnings and not data.job_id:
            self._session.notify(warnings_text(reply.warnings))
        self._session.send(ChangeSettings(target_language=self.target.value))
        self.started.emit(data.project_id, data.queue_position or 0)
        self.accept()
