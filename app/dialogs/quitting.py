"""The question before Dubroom quits with jobs running or waiting."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox
from app.session import Session
from core.messages import tr


def quit_question(session: Session, parent: QWidget, quit_now: Callable[[], object]) -> MessageBox:
    waiting = [job for job in session.active_jobs.values() if job.id in session.queue.waiting]
    if len(waiting) < len(session.active_jobs):
        title, answer = tr("A job is still running. Quit and stop it?"), tr("Quit and stop")
        notes = [tr("What it has finished is saved. A dub can be continued from there when you come back.")]
    else:
        title, answer, notes = tr("Jobs are still waiting. Quit?"), tr("Quit"), []
    if kept := sum(job.order is not None for job in waiting):
        notes.append(
            tr("Waiting jobs that are kept for next time: {count}. You can continue them with one click.", count=kept)
        )
    if dropped := len(waiting) - kept:
        notes.append(tr("Waiting downloads and tools that you would have to start again: {count}.", count=dropped))
    return MessageBox(parent, title, "\n\n".join(notes), answer, quit_now, dismiss=tr("Keep working"), destructive=True)
