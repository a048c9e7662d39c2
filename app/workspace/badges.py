"""The badges that show a line's state and speed. Each has text, so that colour is never the only sign."""

from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from app.theme import theme
from app.timecode import format_speed
from app.workspace.document import Document
from app.workspace.listening_back import outcome_title
from core.messages import tr
from core.model import review
from core.model.segment import Segment
from core.model.timing import NATURAL_ACCELERATION, heard_speed

Tone = Literal["muted", "accent", "success", "warning", "danger"]

PROBLEM_TONES: dict[review.Problem, Tone] = {
    "untranslated": "accent",
    "translationFailed": "danger",
    "outdated": "warning",
    "unvoiced": "accent",
    "takeMissing": "danger",
    "takeOutdated": "warning",
    "misread": "danger",
    "overrunning": "danger",
    "tooFast": "warning",
    "endsEarly": "warning",
    "doubtful": "warning",
    "glossaryMissed": "warning",
    "commented": "accent",
    "hardToRead": "muted",
}


@dataclass(frozen=True, slots=True)
class Badge:
    text: str
    tone: Tone


def state_badge(document: Document, row: Segment) -> Badge:
    state = document.states.get(row.id)
    if row.id in document.pending_translations:
        return Badge(tr("Pending"), "muted")
    if state is None:
        return Badge("", "muted")
    if document.is_being_voiced(row.id):
        return Badge(tr("Voicing…"), "muted")
    if state.problems:
        return Badge(review.title(state.problems[0]), PROBLEM_TONES[state.problems[0]])
    if row.approved:
        return Badge(tr("Approved"), "success")
    if review.heard_take(row):
        return Badge(tr("Own take"), "success")
    if verdict := state.voicing.verdict:
        return Badge(outcome_title(verdict.outcome), "muted" if verdict.outcome == "unintelligible" else "success")
    if state.voicing.state == "voiced":
        return Badge(tr("Voiced"), "success")
    return Badge(tr("Original sound") if row.keep_original else tr("Nothing to say"), "muted")


def speed_badge(document: Document, row: Segment) -> Badge | None:
    """The speed at which the line is heard, or None while it has no recording."""
    if not ((delivery := document.delivery(row)) and (fit := document.fit(row))):
        return None
    tone: Tone = "warning" if fit.applied_acceleration > NATURAL_ACCELERATION else "muted"
    return Badge(format_speed(heard_speed(row, delivery)), "danger" if fit.overrun_ms else tone)


def speaker_colour(speaker_id: int) -> QColor:
    return theme.speaker_colour(speaker_id - 1)


def soft_colour(tone: Tone) -> QColor:
    return theme.colour("hover" if tone == "muted" else f"{tone}_soft")


def pill_around(metrics: QFontMetrics, text: str) -> QRectF:
    """A rectangle at the origin that holds the text with room to spare."""
    return QRectF(0, 0, metrics.horizontalAdvance(text) + 24, metrics.height() + 10)


def draw_pill(painter: QPainter, pill: QRectF, badge: Badge) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(soft_colour(badge.tone))
    painter.drawRoundedRect(pill, 4, 4)
    painter.setPen(theme.colour(badge.tone))
    painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, badge.text)
    painter.restore()
