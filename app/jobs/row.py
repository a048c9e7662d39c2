"""The row that shows one job's progress or result, with buttons to cancel it, continue it or find its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QProgressBar

from app.files import show_in_folder
from app.formatting import model_name, size_text
from app.icons import icon
from app.jobs.failure import NOTHING_TO_HEAR, FailureView
from app.jobs.resume import continue_job
from app.jobs.titles import fraction_done, job_icon, job_languages, job_state, job_title, time_left
from app.jobs.warnings import WarningList
from app.session import Session
from app.widgets import ElidedLabel, Symbol, button, column, icon_button, named, row
from core.commands.jobs import CancelJob
from core.commands.queue import DismissJob
from core.events import Event, JobChanged, QueueChanged
from core.messages import tr
from core.model.job import Job

_WHOLE_DUBS = ("translate_video", "dub_project")


def result_path(result: Mapping[str, Any]) -> str:
    """The file that was written, or the first of them."""
    return str(result.get("path") or result.get("output_path") or next(iter(result.get("output_paths", ())), ""))


class JobRow(QFrame):
    """Shows one job and updates as that job changes. It is hidden while it has no job, or its job is settled."""

    lines_wanted = Signal(object)
    """Carries the ids of the lines that the warnings name."""

    def __init__(
        self,
        session: Session,
        kind: str = "card",
        *,
        subject: str = "",
        closable: bool = False,
        is_listed: bool = False,
    ) -> None:
        """`closable` lets the person hide the row. In the list of jobs, they can give up what its job left undone."""
        super().__init__()
        self.setProperty("kind", kind)
        self.job: Job | None = None
        self._session = session
        self._subject = subject
        self._closable = closable
        self._is_listed = is_listed
        self._symbol = Symbol("clock")
        self.title = ElidedLabel(kind="strong")
        self.status = ElidedLabel(kind="muted")
        self._bar = named(QProgressBar(maximum=1000, textVisible=False), tr("Progress"))
        self._bar.setFixedWidth(240 if kind == "footer" else 110)
        self._cancel = button(tr("Cancel"), self._stop)
        self._continue = button(tr("Continue"), self._resume, "primary")
        self._reveal = button(tr("Show in folder"), lambda: show_in_folder(self._path()), icon_name="folder")
        self._close = icon_button("close", tr("Dismiss the job") if is_listed else tr("Dismiss"), self._dismiss)
        self._is_footer = kind == "footer"
        self.failure = FailureView(session, is_wide=self._is_footer)
        self.failure.setContentsMargins(30, 0, 0, 0)
        self.error = self.failure.message
        self.warnings = WarningList(session)
        self.warnings.lines_wanted.connect(self.lines_wanted)
        self._unfold = button("", lambda: self.show_job(self.job), "warning")
        self._unfold.setCheckable(True)
        self._unfold.setIcon(icon("warning", "warning"))
        words = row(self.title, self.status, None) if self._is_footer else column(self.title, self.status, spacing=0)
        buttons = (self._unfold, self._reveal, self._continue, self._cancel, self._close)
        top = row(self._symbol, words, self._bar, *buttons, spacing=10)
        top.setStretch(1, 1)
        top.addStrut(30)  # The row keeps its height when its buttons are hidden.
        self.setLayout(column(top, self.failure, self.warnings, spacing=6, margins=(12, 6 if kind == "footer" else 10)))
        self.hide()
        session.event_received.connect(self._follow)

    def show_job(self, job: Job | None) -> None:
        self.job = job = None if job and job.settled else job
        self.setVisible(job is not None)
        if job is None:
            return
        state, colour = job_state(job, self._session.queue)
        is_moving = job.active and job.id not in self._session.queue.waiting
        self._symbol.show_icon(job_icon(job), colour)
        self.title.setText(" · ".join(filter(None, (job_title(job), self._subject))))
        self.status.setText(" · ".join(filter(None, (state, *self._details(job)))))
        self._bar.setMaximum(0 if job.active and not fraction_done(job) else 1000)  # A maximum of 0 shows a busy bar.
        self._bar.setValue(round(fraction_done(job) * 1000))
        self._bar.setVisible(is_moving)
        self._cancel.setVisible(job.active)
        self._cancel.setEnabled(job.state != "cancelling")
        self._continue.setVisible(job.can_continue and not (job.error and job.error.code in NOTHING_TO_HEAR))
        self._reveal.setVisible(bool(self._path()))
        self._close.setVisible((self._closable and not job.active) or (self._is_listed and job.can_continue))
        is_explained = self._is_listed and job.state == "interrupted"  # The list's banner says the same.
        self.failure.show_job(None if is_explained else job, colour)
        self.warnings.show_warnings(job.project_id, job.warnings if self._unfold.isChecked() else ())
        self._unfold.setText(tr("Warnings: {count}", count=len({notice.message for notice in job.warnings})))
        self._unfold.setVisible(bool(job.warnings))

    def _stop(self) -> None:
        if self.job:
            self._session.send(CancelJob(job_id=self.job.id))

    def _resume(self) -> None:
        if self.job:
            continue_job(self._session, self, self.job)

    def _dismiss(self) -> None:
        if self.job and self._is_listed:
            self._session.send(DismissJob(job_id=self.job.id))
        else:
            self.show_job(None)

    def _details(self, job: Job) -> list[str]:
        details = [job_languages(job)]
        if job.active and job.detail:
            details.append(model_name(job.detail))
        if job.seconds_left is not None and job.state == "running":
            details.append(time_left(job.seconds_left))
        if job.result and len(files := job.result.get("files", ())) > 1:
            size = size_text(sum(one["sizeBytes"] for one in files))
            details.append(tr("{count} files ({size})", count=len(files), size=size))
        elif job.result and "sizeBytes" in job.result:
            details.append(f"{Path(self._path()).name} ({size_text(job.result['sizeBytes'])})")
        elif self._is_footer and job.state == "succeeded" and job.operation in _WHOLE_DUBS and not job.warnings:
            details.append(tr("Press Space to listen, correct any line, then export."))
        if job.actor.kind == "assistant":
            details.append(tr("Started by {name}", name=job.actor.name[:60] or tr("an assistant")))
        return details

    def _path(self) -> str:
        return result_path(self.job.result or {}) if self.job else ""

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged) and self.job and event.job.id == self.job.id:
            self.show_job(event.job)
        elif isinstance(event, QueueChanged) and self.job and self.job.active:
            self.show_job(self.job)
