"""The library's headings and projects as a list model, kept up to date from events."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QAbstractListModel, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QPixmap

from app.formatting import languages_text, ready_times
from app.item_models import ROOT, Index
from app.jobs.titles import fraction_done, job_state
from app.library.groups import Group, groups_of
from app.library.states import Chip, state_chips, state_lines
from app.serial_reader import SerialReader
from app.session import Session
from app.widgets import plain_tip
from core.commands.base import Reply
from core.commands.jobs import RecentJobs
from core.commands.many_projects import LanguageStates
from core.commands.projects.library import ProjectCards
from core.commands.series.reading import AllSeries
from core.commands.sources import ProjectThumbnail
from core.events import (
    Event,
    JobChanged,
    ProjectChanged,
    ProjectListChanged,
    QueueChanged,
    RecordingsChanged,
    SeriesChanged,
)
from core.messages import tr
from core.model.job import Job
from core.model.project import ProjectId, Source
from core.model.series import Series
from core.store.dub_states import States
from core.store.projects import ProjectCard

Row = Group | ProjectCard

_KEPT_PICTURES = 80  # This is more thumbnails than a screen shows.
_PICTURE_WIDTH = 340  # This is about the width of a card, in pixels.


@dataclass(frozen=True, slots=True)
class CardStatus:
    """What a card says over its picture. The text is empty when no job is at work or has failed."""

    text: str
    colour: str
    progress: float | None = None


class CardModel(QAbstractListModel):
    loaded = Signal()
    selection_changed = Signal()
    repaint_wanted = Signal()
    """It is sent in place of `dataChanged`, on which the view would lay out every card again."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.all_cards: list[ProjectCard] = []
        self.cards: list[ProjectCard] = []
        """The cards that pass the filter, in the order shown, with those of folded groups."""
        self.series: list[Series] = []
        self.rows: list[Row] = []
        """A library with no series has no headings."""
        self.selected_ids: set[str] = set()
        self.folded_ids: set[str] = set()
        self._states: dict[ProjectId, States] = {}
        self._states_reader: SerialReader[dict[ProjectId, States]] = SerialReader(session, self, self._take_states)
        self._is_watched = self._are_states_stale = False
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
        self._restate = QTimer(self, singleShot=True, interval=300)
        self._restate.timeout.connect(self._read_states)
        session.event_received.connect(self._follow)
        session.send(RecentJobs(), self._take_jobs)
        self._load()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row, roles = self.rows[index.row()], Qt.ItemDataRole
        if role == roles.CheckStateRole:
            return self.check_state(row)
        if isinstance(row, Group):
            texts: dict[int, str] = {roles.DisplayRole: row.title, roles.AccessibleDescriptionRole: row.facts}
            return texts.get(role)
        if role == roles.DisplayRole:
            return row.settings.name
        if role not in (roles.ToolTipRole, roles.AccessibleDescriptionRole):
            return None
        languages, states = languages_text(row.settings, row.languages), state_lines(self._states_of(row))
        states = [_readiness(row)] if row.settings.unfinished else states
        if role == roles.ToolTipRole:
            return plain_tip("\n".join((row.settings.name, languages, *states, row.settings.source.path)))
        return ", ".join(filter(None, (languages, self.status(row).text or " ".join(states))))

    @property
    def selected(self) -> list[ProjectCard]:
        return [card for card in self.cards if card.id in self.selected_ids]

    def select(self, cards: Iterable[ProjectCard]) -> None:
        if (ids := {card.id for card in cards}) != self.selected_ids:
            self.selected_ids = set(ids)
            self.repaint_wanted.emit()
            self.selection_changed.emit()

    def toggle(self, row: Row) -> None:
        """Select a card or all of a group, or deselect them if they are selected."""
        ids = {card.id for card in cards_of(row)}
        wanted = self.selected_ids - ids if ids <= self.selected_ids else self.selected_ids | ids
        self.select(card for card in self.cards if card.id in wanted)

    def check_state(self, row: Row) -> Qt.CheckState:
        ticks = [card.id in self.selected_ids for card in cards_of(row)]
        if not any(ticks):
            return Qt.CheckState.Unchecked
        return Qt.CheckState.Checked if all(ticks) else Qt.CheckState.PartiallyChecked

    def fold(self, group: Group) -> None:
        """Hide a group's cards, or show them again."""
        self.folded_ids ^= {group.id}
        self._filter()

    def set_filter(self, query: str, archived: bool) -> None:
        if query.strip():
            self.folded_ids.clear()
        self._query, self._archived = query.strip().casefold(), archived
        self._filter()

    def set_watched(self, is_watched: bool) -> None:
        """States are worked out only while the library is on screen, so that they never slow down an editor."""
        self._is_watched = is_watched
        self._read_states()

    def chips(self, card: ProjectCard) -> list[Chip]:
        if card.settings.unfinished:
            is_working = any(job.project_id == card.id for job in self._session.active_jobs.values())
            return [Chip(_readiness(card), "muted" if is_working else "warning")]
        return state_chips(self._states_of(card), card.segment_count)

    def stopped_job(self, card: ProjectCard) -> Job | None:
        """The latest job that the project could continue, taking one that failed before one that was cancelled."""
        jobs = self._stopped.get(card.id, {}).values()
        return max(jobs, key=lambda job: (job.error is not None, job.created_at), default=None)

    def status(self, card: ProjectCard) -> CardStatus:
        queue = self._session.queue
        active = (job for job in self._session.active_jobs.values() if job.project_id == card.id)
        if job := min(active, key=lambda job: (job.id in queue.waiting, job.rank), default=None):
            return CardStatus(*job_state(job, queue), None if job.id in queue.waiting else fraction_done(job))
        if (job := self.stopped_job(card)) and job.error:
            return CardStatus(*job_state(job))
        return CardStatus("" if card.segment_count else tr("No lines yet"), "muted")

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
            self.repaint_wanted.emit()

        self._is_fetching = True
        self._session.send(ProjectThumbnail(project_id=card.id), arrived, arrived, owner=self)
        return None

    def _states_of(self, card: ProjectCard) -> States:
        return self._states.get(card.id, {}) if card.segment_count else {}

    def _follow(self, event: Event) -> None:
        if isinstance(event, RecordingsChanged | ProjectChanged):
            self._outdate_states()
        if isinstance(event, JobChanged):
            self._track_stopped(event.job)
            if event.job.state == "succeeded" and event.job.project_id:
                self._note_work(event.job.project_id)
            self.repaint_wanted.emit()
        elif isinstance(event, QueueChanged):
            self.repaint_wanted.emit()
        elif isinstance(event, RecordingsChanged):
            self._note_work(event.project_id)
        elif isinstance(event, ProjectListChanged | SeriesChanged):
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

    def _track_stopped(self, job: Job) -> None:
        if job.can_continue:
            self._stopped.setdefault(job.project_id, {})[job.id] = job
        else:
            self._stopped.get(job.project_id, {}).pop(job.id, None)

    def _note_work(self, project_id: str) -> None:
        if self._stopped.get(project_id):
            self._changed.add(project_id)
            self._recheck.start()

    def _settle(self) -> None:
        """Reading a project's jobs settles each stopped one whose work has been done since, and sends `JobChanged`."""
        while self._changed:
            self._session.send(RecentJobs(project_id=self._changed.pop()), on_error=lambda error: None)

    def _take_jobs(self, reply: Reply[list[Job]]) -> None:
        for job in reply.data:
            self._track_stopped(job)
        self.repaint_wanted.emit()

    def _outdate_states(self) -> None:
        """The read is delayed, because a running dub changes its project many times a second."""
        self._are_states_stale = True
        if not self._restate.isActive():
            self._restate.start()

    def _read_states(self) -> None:
        if self._is_watched and self._are_states_stale:
            self._are_states_stale = False
            self._states_reader.read(LanguageStates())

    def _take_states(self, states: dict[ProjectId, States] | None) -> None:
        if states is not None:
            self._states = states
            self.repaint_wanted.emit()

    def _load(self) -> None:
        def with_series(series: Reply[list[Series]]) -> None:
            self._session.send(ProjectCards(), lambda cards: self._take(series.data, cards.data), owner=self)

        self._session.send(AllSeries(), with_series, owner=self)

    def _take(self, series: list[Series], cards: list[ProjectCard]) -> None:
        self.series, self.all_cards = series, cards
        self._filter()
        self.loaded.emit()
        self._are_states_stale = True
        self._read_states()

    def _filter(self) -> None:
        groups = groups_of(self.all_cards, self.series, self._query, self._archived)
        self.cards = [card for group in groups for card in group.cards]
        rows: list[Row] = [*self.cards]
        if any(group.series for group in groups):
            rows = [row for one in groups for row in (one, *(() if one.id in self.folded_ids else one.cards))]
        if [row.id for row in rows] == [row.id for row in self.rows]:
            self.rows = rows
            self.repaint_wanted.emit()
        else:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        self.select(self.selected)  # No action may reach a project that the filter hides.


def _readiness(card: ProjectCard) -> str:
    return tr("{ready} of {whole} is ready", **ready_times(card.settings))


def cards_of(row: Row) -> list[ProjectCard]:
    return row.cards if isinstance(row, Group) else [row]
