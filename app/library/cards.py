"""The library's projects as a list model, kept up to date from events."""

from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QPixmap

from app.formatting import languages_text
from app.jobs.row import fraction_done, job_state
from app.session import Session
from app.widgets import plain_tip
from core.commands.base import Reply
from core.commands.jobs import RecentJobs
from core.commands.projects.library import ProjectCards
from core.commands.sources import ProjectThumbnail
from core.events import Event, JobChanged, ProjectChanged, ProjectListChanged, QueueChanged, RecordingsChanged
from core.messages import tr
from core.model.job import Job
from core.model.project import Source
from core.store.projects import ProjectCard

Index = QModelIndex | QPersistentModelIndex

_KEPT_PICTURES = 80  # This is more thumbnails than a screen shows.
_PICTURE_WIDTH = 340  # This is about the width of a card, in pixels.


@dataclass(frozen=True, slots=True)
class Status:
    text: str
    colour: str
    progress: float | None = None


class CardModel(QAbstractListModel):
    loaded = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.all_cards: list[ProjectCard] = []
        self.cards: list[ProjectCard] = []
        """The cards that pass the filter."""
        self._stopped: dict[str | None, dict[str, Job]] = {}
        """The jobs that could be continued, by project and then by id."""
        self._changed: set[str] = set()
        self._session = session
        self._query = ""
        self._archived = False
        self._pictures: dict[tuple[str, Source], QPixmap | None] = {}
        self._is_fetching = False
        self._reload = QTimer(self, singleShot=True, interval=0)
        self._reload.timeout.connect(self._load)
        self._recheck = QTimer(self, singleShot=True, interval=500)
        self._recheck.timeout.connect(self._settle)
        session.event_received.connect(self._follow)
        session.send(RecentJobs(), self._take_jobs)
        self._load()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.cards)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        card = self.cards[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return card.settings.name
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(
                f"{card.settings.name}\n{languages_text(card.settings, card.languages)}\n{card.settings.source.path}"
            )
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return f"{languages_text(card.settings, card.languages)}, {self.status(card).text}"
        return None

    def set_filter(self, query: str, archived: bool) -> None:
        self._query, self._archived = query.strip().casefold(), archived
        self._filter()

    def stopped_job(self, card: ProjectCard) -> Job | None:
        """The latest job that the project could continue, taking one that failed before one that was cancelled."""
        jobs = self._stopped.get(card.id, {}).values()
        return max(jobs, key=lambda job: (job.error is not None, job.created_at), default=None)

    def status(self, card: ProjectCard) -> Status:
        queue = self._session.queue
        active = (job for job in self._session.active_jobs.values() if job.project_id == card.id)
        if job := min(active, key=lambda job: (job.id in queue.waiting, job.rank), default=None):
            return Status(*job_state(job, queue), None if job.id in queue.waiting else fraction_done(job))
        if (job := self.stopped_job(card)) and job.error:
            return Status(*job_state(job))
        if card.completed:
            return Status(tr("Exported"), "success")
        return Status(tr("Draft") if card.segment_count else tr("No lines yet"), "muted")

    def picture(self, card: ProjectCard) -> QPixmap | None:
        """Thumbnails load one at a time. Each one repaints the visible cards, which then ask for the next."""
        key = card.id, card.settings.source
        if key in self._pictures or self._is_fetching or not card.settings.source.has_picture:
            return self._pictures.get(key)

        def arrived(answer: object) -> None:
            picture = QPixmap()
            is_picture = isinstance(answer, Reply) and picture.loadFromData(answer.data)
            if picture.width() > (width := round(_PICTURE_WIDTH * QGuiApplication.primaryScreen().devicePixelRatio())):
                picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            if len(self._pictures) >= _KEPT_PICTURES:
                del self._pictures[next(iter(self._pictures))]
            self._pictures[key], self._is_fetching = picture if is_picture else None, False
            self._repaint()

        self._is_fetching = True
        self._session.send(ProjectThumbnail(project_id=card.id), arrived, arrived, owner=self)
        return None

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged):
            self._note(event.job)
            if event.job.state == "succeeded" and event.job.project_id:
                self._note_work(event.job.project_id)
            self._repaint()
        elif isinstance(event, QueueChanged):
            self._repaint()
        elif isinstance(event, RecordingsChanged):
            self._note_work(event.project_id)
        elif isinstance(event, ProjectListChanged):
            self._reload.start()
        elif isinstance(event, ProjectChanged):
            project = event.project
            now: dict[str, Any] = {
                "settings": project.settings,
                "segment_count": len(project.transcript),
                "languages": tuple(project.languages),
            }
            self._note_work(project.id)
            self.all_cards = [replace(card, **now) if card.id == project.id else card for card in self.all_cards]
            self._filter()

    def _note(self, job: Job) -> None:
        if job.can_continue:
            self._stopped.setdefault(job.project_id, {})[job.id] = job
        else:
            self._stopped.get(job.project_id, {}).pop(job.id, None)

    def _note_work(self, project_id: str) -> None:
        if self._stopped.get(project_id):
            self._changed.add(project_id)
            self._recheck.start()

    def _settle(self) -> None:
        """Reading a project's jobs settles those that later work has made good, and `JobChanged` then says so."""
        while self._changed:
            self._session.send(RecentJobs(project_id=self._changed.pop()), on_error=lambda error: None)

    def _take_jobs(self, reply: Reply[list[Job]]) -> None:
        for job in reply.data:
            self._note(job)
        self._repaint()

    def _load(self) -> None:
        self._session.send(ProjectCards(), self._take_cards)

    def _take_cards(self, reply: Reply[list[ProjectCard]]) -> None:
        self.all_cards = reply.data
        self._filter()
        self.loaded.emit()

    def _filter(self) -> None:
        cards = [
            card
            for card in self.all_cards
            if card.archived == self._archived and self._query in card.settings.name.casefold()
        ]
        if [card.id for card in cards] == [card.id for card in self.cards]:
            self.cards = cards
            self._repaint()
        else:
            self.beginResetModel()
            self.cards = cards
            self.endResetModel()

    def _repaint(self) -> None:
        if self.cards:
            self.dataChanged.emit(self.index(0), self.index(len(self.cards) - 1))
