"""A job's warnings, each whole and with its own way to the lines or the model that it is about."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton

from app.formatting import with_model_names
from app.jobs.show_lines import lead_to_lines
from app.scrolling import FittedScrollArea
from app.session import Session
from app.widgets import Banner, button, column, delete_widgets
from core.errors import Notice
from core.messages import tr

_TALLEST = 170
"""The height, in pixels, at which the list begins to scroll."""
_ABOUT_MODELS = ("modelFallback", "voiceLowered", "basicVoice")


class WarningList(FittedScrollArea):
    lines_wanted = Signal(object)
    """Carries the ids of the lines that a warning names."""

    def __init__(self, session: Session) -> None:
        super().__init__(banners := column(spacing=4), _TALLEST)
        self._session, self._banners = session, banners
        self._shown: tuple[str | None, Sequence[Notice]] = None, ()
        self.hide()

    def show_warnings(self, project_id: str | None, warnings: Sequence[Notice]) -> None:
        if (project_id, warnings) == self._shown:
            return
        self._shown = project_id, warnings
        delete_widgets(self.findChildren(Banner))
        for message, notices in by_message(warnings).items():
            remedy = self._remedy(project_id, notices)
            self._banners.addWidget(banner := Banner(remedy) if remedy else Banner())
            banner.say(message)
            if remedy:
                remedy.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click takes no focus, so Space still plays.
        self.setVisible(bool(warnings))

    def _remedy(self, project_id: str | None, notices: Sequence[Notice]) -> QPushButton | None:
        if project_id and (lines := _lines_by_language(notices)):
            show = button(
                tr("Show lines"), lambda: lead_to_lines(self._session, show, project_id, lines, self.lines_wanted.emit)
            )
            return show
        if notices[0].code in _ABOUT_MODELS:
            return button(tr("Show models…"), partial(self._session.navigation.settings_wanted.emit, "models", ""))
        return None


def by_message(warnings: Sequence[Notice]) -> dict[str, list[Notice]]:
    """The warnings under the words that the window shows for them. Several may say the same of different lines."""
    grouped: dict[str, list[Notice]] = {}
    for notice in warnings:
        grouped.setdefault(with_model_names(notice.message), []).append(notice)
    return grouped


def _lines_by_language(notices: Sequence[Notice]) -> dict[str, list[int]]:
    """The transcript's own lines join those of every language, or stand under an empty tag if there are no others."""
    named: dict[str, set[int]] = {}
    for notice in (one for one in notices if one.segment_ids):
        named.setdefault(notice.language, set()).update(notice.segment_ids)
    shared = named.pop("", set()) if len(named) > 1 else set()
    return {language: sorted(ids | shared) for language, ids in named.items()}
