"""The dialog that continues a dub from subtitles, after no speech was found in its video."""

from PySide6.QtWidgets import QWidget

from app.dialogs.base import FittedDialog
from app.dialogs.subtitle_source import SubtitleSource
from app.formatting import warnings_text
from app.jobs.resume import continue_job
from app.session import Session
from app.widgets import Form, Label, button
from core.commands.base import Reply
from core.commands.dubs.use_subtitles import UseSubtitles
from core.commands.projects.choices import Choices
from core.commands.receipts import Receipt
from core.commands.sources import FileContents
from core.errors import DubroomError
from core.messages import tr
from core.model.job import Job


class UseSubtitlesDialog(FittedDialog):
    def __init__(self, session: Session, window: QWidget, job: Job, contents: FileContents) -> None:
        super().__init__(window, tr("Use subtitles"))
        self._session, self._window, self._job, self._contents = session, window, job, contents
        form = Form()
        self.subtitles = SubtitleSource(session, self, form, contents, (), offers_speech=False)
        self.subtitles.role.setEnabled(bool(job.order and any(job.order.languages)))
        self._confirm = button(tr("Continue"), self._send, "primary")
        note = Label(tr("The project takes its lines from the subtitles, and keeps its settings."), "muted", wrap=True)
        self.lay_out(note, form, primary=self._confirm, width=630)
        self.subtitles.changed.connect(self._enable)
        self.subtitles.refresh()
        self.subtitles.lines.setFocus()
        self._enable()

    def open(self) -> None:
        super().open()
        self.subtitles.ask_if_none_is_offered()

    def _enable(self) -> None:
        self._confirm.setEnabled(not self.subtitles.is_speech and self.subtitles.is_complete)

    def _send(self) -> None:
        choices = Choices(video_path=str(self._contents.path), **self.subtitles.choices())
        command = UseSubtitles(job_id=self._job.id, choices=choices)
        self._confirm.setEnabled(False)
        self.subtitles.grant(lambda: self._session.send(command, self._used, self._refused), self._refused)

    def _used(self, reply: Reply[Receipt]) -> None:
        if reply.warnings:
            self._session.notify(warnings_text(reply.warnings))
        self.accept()
        continue_job(self._session, self._window, self._job)

    def _refused(self, error: DubroomError) -> None:
        self._enable()
        self._session.report(error)
