"""The row that shows one job's progress or result, with buttons to cancel it, continue it or find its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QFrame, QProgressBar, QSizePolicy

from app.dialogs.plan import use_installed_button
from app.files import show_in_folder
from app.formatting import size_text
from app.icons import icon
from app.jobs.resume import continue_job
from app.jobs.show_lines import lead_to_lines
from app.session import Session
from app.widgets import Banner, ElidedLabel, Label, Symbol, button, column, icon_button, named, row
from core.commands.base import Reply
from core.commands.dubs.planning import WorksWithInstalled
from core.commands.jobs import CancelJob
from core.commands.queue import DismissJob
from core.engines.models import catalog
from core.errors import Code
from core.events import Event, JobChanged, QueueChanged
from core.languages import language_name
from core.messages import mark, tr
from core.model.job import Job, JobState, stage_title

TOOL_TITLES = {
    "video_process": mark("Trim, resize or convert"),
    "video_merge": mark("Merge videos"),
    "video_extract_audio": mark("Extract the sound"),
    "video_extract_frame": mark("Extract a frame"),
    "video_extract_frames": mark("Extract frames"),
    "video_thumbnail": mark("Make a thumbnail"),
    "audio_transcribe": mark("Transcribe a file"),
    "video_info": mark("Describe a video"),
    "video_validate": mark("Check a video"),
}
"""The titles are listed here because the tools' declarations are too slow to import at start-up."""

_TITLES = TOOL_TITLES | {
    "retranscribe_project": mark("Transcribe again"),
    "name_speakers": mark("Name the speakers from the cast"),
    "retranslate_segments": mark("Translate lines"),
    "revoice_segments": mark("Voice lines"),
    "check_segments": mark("Listen back"),
    "export_project": mark("Export"),
    "translate_video": mark("Dub"),
    "dub_project": mark("Dub"),
    "create_project": mark("Transcribe"),
    "install_models": mark("Install models"),
}
_WHOLE_DUBS = ("translate_video", "dub_project")
_ENDINGS: dict[JobState, tuple[str, str, str]] = {
    "succeeded": (mark("Finished"), "check", "success"),
    "failed": (mark("Failed"), "warning", "danger"),
    "cancelled": (mark("Cancelled"), "close", "muted"),
    "interrupted": (mark("Interrupted"), "warning", "warning"),
}


def job_title(job: Job) -> str:
    if job.operation == "create_project" and job.first_order and not job.first_order.transcribe:
        return tr("Find speakers")
    return tr(_TITLES[job.operation]) if job.operation in _TITLES else stage_title(job.stage)


def job_languages(job: Job) -> str:
    """Those that its order names. While it works on one of several, that one and its place among them."""
    tags = job.order.languages if job.order else ()
    if job.state == "running" and len(tags) > 1 and job.language in tags:
        place = tags.index(job.language) + 1
        return tr("{language} ({place} of {count})", language=language_name(job.language), place=place, count=len(tags))
    return ", ".join(map(language_name, filter(None, tags)))


def job_state(job: Job, queue: QueueChanged | None = None) -> tuple[str, str]:
    """The job's state in a few words, and the name of the theme colour to show it in."""
    if not job.active:
        return tr(_ENDINGS[job.state][0]), _ENDINGS[job.state][2]
    if queue and job.id in queue.waiting:
        place = queue.waiting.index(job.id) + 1
        if queue.paused and job.order and job.order.processes:
            return tr("Paused · number {place}", place=place), "warning"
        return tr("Waiting · number {place}", place=place), "muted"
    if job.state == "cancelling":
        return tr("Stopping…"), "muted"
    return stage_title(job.stage) + (f" · {fraction_done(job):.0%}" if fraction_done(job) else ""), "accent"


def fraction_done(job: Job) -> float:
    """The job's progress from 0 to 1. While a model downloads, it is the download's progress instead."""
    return job.stage_progress if job.stage == "installing" else job.progress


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
        self._use_installed = use_installed_button(lambda: self._resume(installed_only=True))
        self._close = icon_button("close", tr("Dismiss the job") if is_listed else tr("Dismiss"), self._dismiss)
        self.error = Label(wrap=True)
        self.error.setContentsMargins(30, 0, 0, 0)
        self._show_lines = button(tr("Show lines"), self._lead_to_lines)
        self.warnings = Banner(self._show_lines)
        # In the footer and in the list of jobs, warnings are collapsed until the person expands them.
        self._is_footer = kind == "footer"
        self._folds = self._is_footer or is_listed
        self.digest = ElidedLabel(kind="warning")
        self.digest.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._unfold = button("", lambda: self.show_job(self.job), "quiet")
        self._unfold.setCheckable(True)
        self._unfold.setIcon(icon("warning", "warning"))
        if self._is_footer:
            words: QBoxLayout = row(self.title, self.status, self._unfold, self.digest)
            words.setStretchFactor(self.digest, 1)
        else:
            words = column(self.title, self.status, spacing=0)
        top = row(
            self._symbol,
            words,
            self._bar,
            self._reveal,
            self._use_installed,
            self._continue,
            self._cancel,
            self._close,
            spacing=10,
        )
        top.setStretch(1, 1)
        if is_listed:
            top.insertWidget(2, self._unfold)
        top.addStrut(30)  # The row keeps its height when its buttons are hidden.
        self.setLayout(column(top, self.error, self.warnings, spacing=6, margins=(12, 6 if kind == "footer" else 10)))
        self.hide()
        session.event_received.connect(self._follow)

    def show_job(self, job: Job | None) -> None:
        before, self.job = self.job, (job := None if job and job.settled else job)
        self.setVisible(job is not None)
        if job is None:
            return
        state, colour = job_state(job, self._session.queue)
        is_moving = job.active and job.id not in self._session.queue.waiting
        self._symbol.show_icon("clock" if job.active else _ENDINGS[job.state][1], colour)
        self.title.setText(" · ".join(filter(None, (job_title(job), self._subject))))
        if job != before:
            self._offer_installed(job)
        self.status.setText(" · ".join(filter(None, (state, *self._details(job)))))
        self._bar.setMaximum(0 if job.active and not fraction_done(job) else 1000)  # A maximum of 0 shows a busy bar.
        self._bar.setValue(round(fraction_done(job) * 1000))
        self._bar.setVisible(is_moving)
        self._cancel.setVisible(job.active)
        self._cancel.setEnabled(job.state != "cancelling")
        self._continue.setVisible(job.can_continue)
        self._reveal.setVisible(bool(self._path()))
        self._close.setVisible((self._closable and not job.active) or (self._is_listed and job.can_continue))
        is_explained = self._is_listed and job.state == "interrupted"  # The list's banner says the same.
        self.error.say(job.error.message if job.error and not is_explained else "", colour)
        messages = list(dict.fromkeys(notice.message for notice in job.warnings))
        is_folded = self._folds and not self._unfold.isChecked()
        self.warnings.say("" if is_folded else "\n".join(messages))
        if self._folds:
            self.digest.setText(" ".join(messages) if is_folded else "")
            self._unfold.setText(tr("Warnings: {count}", count=len(messages)))
            self._unfold.setVisible(bool(messages))
        self._show_lines.setVisible(bool(self._line_ids()))

    def _stop(self) -> None:
        if self.job:
            self._session.send(CancelJob(job_id=self.job.id))

    def _resume(self, **changes: Any) -> None:
        if self.job:
            continue_job(self._session, self, self.job, **changes)

    def _dismiss(self) -> None:
        if self.job and self._is_listed:
            self._session.send(DismissJob(job_id=self.job.id))
        else:
            self.show_job(None)

    def _offer_installed(self, job: Job) -> None:
        def answered(reply: Reply[bool]) -> None:
            self._use_installed.setVisible(reply.data and job == self.job)

        self._use_installed.hide()
        if job.can_continue and job.error and job.error.code is Code.DOWNLOAD_FAILED:
            self._session.send(WorksWithInstalled(job_id=job.id), answered, lambda error: None, owner=self)

    def _details(self, job: Job) -> list[str]:
        details = [job_languages(job)]
        if job.active and job.detail:
            details.append(model.name if (model := catalog.find_model(job.detail)) else job.detail)
        if job.seconds_left is not None and job.state == "running":
            details.append(_time_left(job.seconds_left))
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

    def _line_ids(self) -> dict[str, list[int]]:
        """The lines that the warnings name, by language. The transcript's own are under an empty tag."""
        named: dict[str, set[int]] = {}
        for notice in self.job.warnings if self.job else ():
            named.setdefault(notice.language, set()).update(notice.segment_ids)
        return {language: sorted(ids) for language, ids in named.items() if ids}

    def _lead_to_lines(self) -> None:
        if self.job and self.job.project_id:
            named = self._line_ids()
            shared = named.pop("", [])
            lines = {language: sorted({*ids, *shared}) for language, ids in named.items()} or {"": shared}
            lead_to_lines(self._session, self._show_lines, self.job.project_id, lines, self.lines_wanted.emit)

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged) and self.job and event.job.id == self.job.id:
            self.show_job(event.job)
        elif isinstance(event, QueueChanged) and self.job and self.job.active:
            self.show_job(self.job)


def _time_left(seconds: int) -> str:
    """The estimate is rounded, because a figure that changes every second would look more precise than it is."""
    if seconds < 55:
        return tr("about {count} s left", count=max(5, 5 * round(seconds / 5)))
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return tr("about {hours} h {minutes} min left", hours=hours, minutes=minutes)
    return tr("about {count} min left", count=minutes)
