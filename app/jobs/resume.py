"""Continuing a job that stopped, and asking for whatever it needs first."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox
from app.dialogs.errors import offer_to_replace_several
from app.files import choose
from app.session import Session
from core.commands.dubs.accepting import OutputFile
from core.commands.dubs.continuing import ContinueJob
from core.dubbing.packages import paths_of
from core.errors import Code, DubroomError
from core.messages import tr
from core.model.job import Job

_ABOUT_THE_PLACE = (Code.OUTPUT_NOT_WRITABLE, Code.DISK_FULL)


def continue_job(session: Session, parent: QWidget, job: Job, **changes: Any) -> None:
    """`changes` are those of `ContinueJob`'s arguments that the person has chosen so far."""
    command, exports = ContinueJob(job_id=job.id, **changes), job.order.exports if job.order else ()
    files = [one.destination(overwrite=False) for one in command.outputs] if command.outputs else exports
    paths = [Path(one.path) for one in files]

    def again(**more: Any) -> None:
        continue_job(session, parent, job, **changes | more)

    def save_as(*chosen: Path) -> None:
        pairs = zip(chosen, exports, strict=True)
        again(outputs=[OutputFile.of(replace(one, path=str(path))) for path, one in pairs], overwrite=False)

    def choose_elsewhere() -> None:
        if len(paths) == 1:
            name = Path(paths[0].name)
            choose(parent, title, "save", lambda path: again(output_path=path, overwrite=False), start=name)
        else:
            choose(parent, title, "folder", lambda folder: save_as(*(Path(folder, path.name) for path in paths)))

    def refused(error: DubroomError) -> None:
        if error.code in _ABOUT_THE_PLACE and paths:
            MessageBox(parent, title, error.message, tr("Choose…"), choose_elsewhere).open()
        elif not offer_to_replace_several(session, parent, error, paths_of(files), partial(again, overwrite=True)):
            use_installed = None if command.installed_only else partial(again, installed_only=True)
            session.report(error, again, job.project_id, use_installed)

    title = tr("Save it elsewhere?")
    session.send(command, on_error=refused, owner=parent)
