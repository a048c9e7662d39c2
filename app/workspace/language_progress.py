"""How far each of the project's languages has come.

Only the lines that an edit or a recording touches are looked at again. The survey goes in small batches with pauses
between them, and waits after each edit, so typing never queues behind it however large the project is.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from app.workspace.document import Document
from core.commands.base import Reply
from core.commands.preview import DubProgress, SurveyDub
from core.events import ModelsChanged, RecordingsChanged, SettingsChanged
from core.model.change import Change
from core.model.review import Problem
from core.model.segment import DubRows

_SURVEYED_AT_ONCE = 200
_BETWEEN_BATCHES_MS = 5
_AFTER_AN_EDIT_MS = 150


@dataclass(slots=True)
class _Survey:
    """What is known of one language's lines, and which of them are still to be read."""

    lacks: dict[int, Problem] = field(default_factory=dict)
    unsurveyed: dict[int, None] = field(default_factory=dict)
    recorded: set[int] = field(default_factory=set)
    """These lines have been given a recording since the last batch."""
    progress: DubProgress | None = None

    def add(self, ids: Iterable[int]) -> None:
        self.unsurveyed |= dict.fromkeys(ids)


class LanguageProgress(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._surveys: dict[str, _Survey] = {}
        self._surveying = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._survey_a_batch)
        document.changed.connect(self._follow_change)
        document.session.event_received.connect(self._follow_event)
        self._follow_change(Change())

    def of(self, language: str) -> DubProgress | None:
        """The outcome of the last survey that was finished, or None before the first."""
        return survey.progress if (survey := self._surveys.get(language)) else None

    def _follow_change(self, change: Change) -> None:
        project, earlier = self._document.project, self._surveys
        self._surveys = {language: earlier.get(language) or _Survey() for language in project.languages}
        for language, survey in self._surveys.items():
            is_all_new = language not in earlier or language in change.dubs
            survey.add(project.transcript if is_all_new else (*change.lines, *change.rows.get(language, ())))
        self._timer.start(_AFTER_AN_EDIT_MS)

    def _follow_event(self, event: object) -> None:
        project = self._document.project
        if isinstance(event, RecordingsChanged) and event.project_id == project.id and event.language in self._surveys:
            self._surveys[event.language].recorded.update(event.segment_ids)
        elif isinstance(event, ModelsChanged | SettingsChanged):  # A recording belongs to one version of its voice.
            for survey in self._surveys.values():
                survey.add(project.transcript)
        else:
            return
        if not self._timer.isActive():
            self._timer.start(_AFTER_AN_EDIT_MS)

    def _survey_a_batch(self) -> None:
        """The language with the least left goes first, so an edit's effect shows even while another is being read."""
        document = self._document
        if self._surveying or document.closed.is_set():
            return
        if document.survey.is_catching_up:  # The lines on screen come first.
            self._timer.start(_AFTER_AN_EDIT_MS)
            return
        for language, survey in self._surveys.items():
            if survey.recorded:
                survey.add(_sharing_a_recording(survey, document.project.dubs[language].rows))
                survey.recorded.clear()
        due = [language for language, survey in self._surveys.items() if survey.unsurveyed or not survey.progress]
        if due:
            language = min(due, key=lambda one: (len(self._surveys[one].unsurveyed), one != document.language))
            survey = self._surveys[language]
            ids = list(islice(survey.unsurveyed, _SURVEYED_AT_ONCE))
            for key in ids:
                del survey.unsurveyed[key]
            self._surveying = True
            command = SurveyDub(project=document.project, language=language, ids=ids)
            document.send(command, partial(self._surveyed, survey, ids), self._stop)

    def _surveyed(self, survey: _Survey, ids: list[int], reply: Reply[DubProgress]) -> None:
        self._surveying = False
        for key in ids:
            survey.lacks.pop(key, None)
        survey.lacks |= reply.data.lacks
        lines = len(self._document.project.transcript)
        if not survey.unsurveyed and (progress := DubProgress(lines, survey.lacks.copy())) != survey.progress:
            survey.progress = progress
            self.changed.emit()
        if not self._timer.isActive():
            self._timer.start(_BETWEEN_BATCHES_MS)

    def _stop(self, _error: object) -> None:
        """The document's own survey reads the same recordings, and tells the person why it can't."""
        self._surveying = False


def _sharing_a_recording(survey: _Survey, rows: DubRows) -> list[int]:
    """The lines that were just recorded, and the unvoiced ones that have the same words.

    A first dub records lines before they join the project. Their words are unknown, so every unvoiced line is taken.
    """

    def words(key: int) -> str:
        return (row.spoken_text or row.target_text) if (row := rows.get(key)) else ""

    recorded = set(map(words, survey.recorded))
    unvoiced = (key for key, lack in survey.lacks.items() if lack == "unvoiced")
    return [*survey.recorded, *(key for key in unvoiced if "" in recorded or words(key) in recorded)]
