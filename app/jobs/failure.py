"""Why a job failed, with a button for each thing that the person can do about it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from app.actions import Action, show_menu_under
from app.dialogs.plan import use_installed_button
from app.dialogs.remedies import ABOUT_MODELS, ABOUT_THE_OUTPUT, ABOUT_THE_SOURCE, remedy_elsewhere
from app.files import relink
from app.formatting import audio_track_options, default_audio_track, with_model_names
from app.jobs.resume import continue_elsewhere, continue_job
from app.jobs.use_subtitles import UseSubtitlesDialog
from app.session import Session
from app.widgets import Label, button, column, delete_widgets, row
from core.commands.base import Reply
from core.commands.dubs.plans import WorksWithInstalled
from core.commands.projects.library import OpenProject
from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.sources import CheckSource, DescribeFile, FileContents
from core.errors import Code, DubroomError
from core.messages import tr
from core.model.job import Failure, Job
from core.model.project import Project

NOTHING_TO_HEAR = (Code.NO_SPEECH, Code.NO_AUDIO)
"""A job with one of these errors offers no Continue, because it would only fail again."""


class FailureView(QWidget):
    """It is hidden while there is no failure to show. A remedy that completes the job's inputs also continues it."""

    def __init__(self, session: Session, is_wide: bool) -> None:
        """A wide view has its buttons beside the message, and a narrow one has them under it."""
        super().__init__()
        self._session = session
        self._job: Job | None = None
        self.is_among_models = False
        """Whether the view is on the page that Show models would open."""
        self.message = Label(wrap=True)
        self._buttons = row()
        layout = row(self.message, self._buttons) if is_wide else column(self.message, row(self._buttons, None))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def show_job(self, job: Job | None, colour: str = "danger") -> None:
        if job == self._job:
            return
        self._job = job
        delete_widgets(self.findChildren(QPushButton))
        self.message.say(with_model_names(job.error.message) if job and job.error else "", colour)
        self.setVisible(bool(self.message.text()))
        if job and job.error and job.state == "failed":
            self._offer_remedies(job, job.error)

    def _offer_remedies(self, job: Job, failure: Failure) -> None:
        session, window, code = self._session, self.window, failure.code
        self._offer(job, button(tr("Help"), partial(session.navigation.help_wanted.emit, code.value), "quiet", "help"))
        remedy = remedy_elsewhere(session, DubroomError(code, failure.message), job.project_id)
        if remedy and not (self.is_among_models and code in ABOUT_MODELS):
            self._offer(job, button(remedy.title, remedy.run))
        if not (job.can_continue and job.order and (project_id := job.project_id)):
            return

        def offer_relink(_error: DubroomError) -> None:
            again = partial(continue_job, session, window(), job)
            self._offer(job, button(tr("Relink…"), lambda: relink(session, window(), project_id, again)))

        def offer_installed(reply: Reply[bool]) -> None:
            if reply.data:
                self._offer(
                    job, use_installed_button(lambda: continue_job(session, window(), job, installed_only=True))
                )

        def describe(reply: Reply[Project]) -> None:
            offer = partial(self._offer_other_lines, job, reply.data)
            session.send(DescribeFile(path=reply.data.settings.source.path), offer, offer_relink, owner=self)

        if code in NOTHING_TO_HEAR:
            session.send(OpenProject(project_id=project_id), describe, lambda error: None, owner=self)
        elif code in ABOUT_THE_SOURCE:  # The same codes may be about a music track or an output, so ask.
            session.send(CheckSource(project_id=project_id), None, offer_relink, owner=self)
        elif code is Code.DOWNLOAD_FAILED:
            session.send(WorksWithInstalled(job_id=job.id), offer_installed, lambda error: None, owner=self)
        elif code in (*ABOUT_THE_OUTPUT, Code.OUTPUT_EXISTS) and job.order.exports:
            self._offer(job, button(tr("Save elsewhere…"), lambda: continue_elsewhere(session, window(), job)))

    def _offer_other_lines(self, job: Job, project: Project, reply: Reply[FileContents]) -> None:
        session, contents, heard = self._session, reply.data, project.settings.audio_track
        heard = default_audio_track(contents.info) if heard is None else heard

        def use_track(number: int) -> None:
            edit = EditProject(project_id=project.id, settings=SettingsPatch(audio_track=number))
            session.send(edit, lambda _: continue_job(session, self.window(), job), owner=self)

        def choose_subtitles() -> None:
            UseSubtitlesDialog(session, self.window(), job, contents).open()

        tracks = [
            Action(f"track_{number}", title, partial(use_track, number), "file")
            for number, title in audio_track_options(contents.info)
            if number != heard
        ]
        if tracks:
            others = button(tr("Another audio track…"), lambda: show_menu_under(others, tracks))
            self._offer(job, others)
        if not project.transcript:
            self._offer(job, button(tr("Use subtitles…"), choose_subtitles, "primary"))

    def _offer(self, job: Job, remedy: QPushButton) -> None:
        """A remedy that had to be looked up may arrive after the view has moved on to another job."""
        if job is self._job:
            remedy.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click takes no focus, so Space still plays.
            self._buttons.addWidget(remedy)
