"""Continuing a job that stopped, and asking for whatever it needs first."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox
from app.dialogs.errors import offer_to_replace_several
from app.dialogs.remedies import ABOUT_THE_OUTPUT
from app.files import choose
from app.session import Session
from core.commands.dubs.acceptance import OutputFile
from core.commands.dubs.stopped_jobs import ContinueJob
from core.dubbing.packages import paths_of
from core.errors import DubroomError
from core.messages import tr
from core.model.job import Destination, Job


def continue_job(session: Session, parent: QWidget, job: Job, **changes: Any) -> None:
    """`changes` are those of `ContinueJob`'s arguments that the person has chosen so far."""
    command = ContinueJob(job_id=job.id, **changes)
    files = [one.destination(overwrite=False) for one in command.outputs] if command.outputs else _exports(job)

    def again(**more: Any) -> None:
        continue_job(session, parent, job, **changes | more)

    def refused(error: DubroomError) -> None:
        if error.code in ABOUT_THE_OUTPUT and files:
            elsewhere = partial(continue_elsewhere, session, parent, job, **changes)
            MessageBox(parent, tr("Save it elsewhere?"), error.message, tr("Choose…"), elsewhere).open()
        elif not offer_to_replace_several(session, parent, error, paths_of(files), partial(again, overwrite=True)):
            use_installed = None if command.installed_only else partial(again, installed_only=True)
            session.report(error, again, job.project_id, use_installed)

    session.send(command, on_error=refused, owner=parent)


def continue_elsewhere(session: Session, parent: QWidget, job: Job, **changes: Any) -> None:
    """Ask where to save the job's file, or in which folder to save its files, and continue it."""
    title, exports = tr("Save it elsewhere?"), _exports(job)

    def again(**more: Any) -> None:
        continue_job(session, parent, job, **changes | more | {"overwrite": False})

    def save_in(folder: str) -> None:
        again(outputs=[OutputFile.of(replace(one, path=str(Path(folder, Path(one.path).name)))) for one in exports])

    if len(exports) == 1:
        choose(parent, title, "save", lambda path: again(output_path=path), start=Path(Path(exports[0].path).name))
    else:
        choose(parent, title, "folder", save_in)


def _exports(job: Job) -> Sequence[Destination]:
    return job.order.exports if job.order else ()
