"""Tells the person that a job has ended. A queue of like jobs is announced once, when its last one ends."""

from collections import Counter, defaultdict

from PySide6.QtWidgets import QApplication, QWidget

from app.formatting import with_model_names
from app.jobs.titles import job_state, job_title
from app.jobs.warnings import by_message
from app.library.cards import CardModel
from app.session import Session
from core.messages import tr
from core.model.job import Job


class JobAnnouncer:
    def __init__(self, session: Session, window: QWidget, cards: CardModel) -> None:
        self._session, self._window, self._cards = session, window, cards
        self._ended: defaultdict[str, dict[str, Job]] = defaultdict(dict)
        """The jobs of each queue that have ended so far, by operation and then by id."""

    def announce(self, job: Job, is_shown: bool) -> None:
        """`is_shown` means that the job's project is open, and shows the result. A failure is told at once."""
        self._ended[job.operation][job.id] = job
        is_last = all(other.operation != job.operation for other in self._session.active_jobs.values())
        queue = [one for one in self._ended.pop(job.operation).values() if one.state != "cancelled"] if is_last else []
        if not (is_last or job.error):
            return
        QApplication.alert(self._window)
        if QApplication.activeModalWidget():
            return
        if len(queue) > 1:
            self._session.notify(_summary(queue))
        elif not is_shown and job.state != "cancelled":
            self._session.notify(self._ending(job))

    def _ending(self, job: Job) -> str:
        name = next((one.settings.name for one in self._cards.all_cards if one.id == job.project_id), "")
        ending = with_model_names(job.error.message) if job.error else job_state(job)[0]
        messages = list(by_message(job.warnings))
        warnings = tr("Warnings: {count}", count=len(messages)) if messages[1:] else "".join(messages)
        return " · ".join(filter(None, (job_title(job), name, ending, warnings)))


def _summary(jobs: list[Job]) -> str:
    endings = [f"{ending}: {count}" for ending, count in Counter(job_state(job)[0] for job in jobs).items()]
    if warned := sum(bool(job.warnings) for job in jobs):
        endings.append(tr("With warnings: {count}", count=warned))
    return " · ".join((job_title(jobs[0]), *endings))
