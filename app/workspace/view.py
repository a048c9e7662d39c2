"""The workspace: the table over the timeline, and beside them the preview over the panels."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, ConfigDict, ValidationError
from PySide6.QtCore import QByteArray, QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QPlainTextEdit, QSplitter, QWidget

from app.actions import Action, context_menu
from app.dialogs.base import FittedDialog, frontmost
from app.session import Session
from app.widgets import Label, button, column, named, row
from app.workspace import menus
from app.workspace.document import Document
from app.workspace.fields import takes_typing
from app.workspace.line_actions import LineActions
from app.workspace.listening_back import check_actions
from app.workspace.panels.captions import CaptionsPanel
from app.workspace.panels.glossary import GlossaryPanel
from app.workspace.panels.history import HistoryPanel
from app.workspace.panels.line import LinePanel
from app.workspace.panels.settings import SettingsPanel
from app.workspace.panels.speakers import SpeakersPanel
from app.workspace.panels.tabs import PanelName, Tabs
from app.workspace.preview.panel import Preview
from app.workspace.preview.player import Player
from app.workspace.preview.playhead_reporter import PlayheadReporter
from app.workspace.preview.screen import Screen, Subtitles
from app.workspace.table.panel import TablePanel
from app.workspace.table.view import LinesTable
from app.workspace.timeline.dragging import EditModes
from app.workspace.timeline.view import Timeline
from app.workspace.toolbar import ToolButtons
from core.messages import tr
from core.model.change import Change
from core.model.project import Project

_IN_CONTEXT_MENU = ("play_line", "edit_text", "assign", "add", "split", "merge", "delete", "even_out", "approve")
_VOICING_MENU = ("translate", "voice", "confirm", "new_take", "record_take", "import_take", "keep_original", "check")


class _Layout(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    splitters: dict[int, bytes]
    snap: bool
    subtitles: Subtitles


class Workspace(QWidget):
    def __init__(self, session: Session, project: Project, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.document = document = Document(session, project, self)
        self.player = player = Player(document, self)
        PlayheadReporter(document, player)
        self.modes = EditModes(spoken=not project.settings.target_language)
        self.table = LinesTable(document, player, self.modes)
        self.lines = TablePanel(document, self.table)
        self.timeline = Timeline(document, player, self.modes)
        self.picture = Screen(document, player)
        self.line_actions = LineActions(document, player, self.modes, self.table, self)
        self.editing, side, whole = self._splitters = tuple(
            QSplitter(way, handleWidth=1, childrenCollapsible=False)
            for way in (Qt.Orientation.Vertical, Qt.Orientation.Vertical, Qt.Orientation.Horizontal)
        )
        self.tools = ToolButtons(self._actions(), self)
        self.preview = Preview(player, self.picture, self.tools)
        self.panels = Tabs(
            {
                "line": partial(LinePanel, document, self.line_actions),
                "captions": partial(CaptionsPanel, document, player, self.picture),
                "speakers": partial(SpeakersPanel, document, player),
                "glossary": partial(GlossaryPanel, document),
                "settings": partial(SettingsPanel, document, player, self.line_actions),
                "history": partial(HistoryPanel, document),
            }
        )
        self._moved: set[int] = set()
        """The splitters that the person has set. The others follow the window's size and the number of speakers."""
        self.lines.lay_out(self.tools)
        for splitter, parts in zip(
            self._splitters,
            ((self.lines, self._timeline_area()), (self.preview, self.panels), (self.editing, side)),
            strict=True,
        ):
            for part in parts:
                splitter.addWidget(part)
            splitter.splitterMoved.connect(partial(self._keep_splitter, splitter))
        side.setCollapsible(1, True)
        self.setLayout(column(whole))
        self.table.menu_requested.connect(self._show_menu)
        self.table.speaker_menu_requested.connect(self._show_speakers)
        self.timeline.menu_requested.connect(self._show_menu)
        self.timeline.edit_requested.connect(self.table.open_editor)
        self.timeline.line_step_requested.connect(self.table.step)
        document.changed.connect(self._follow_change)
        document.text_refused.connect(self._hand_back)
        for signal in (document.changed, document.selection_changed, document.history_changed, player.state_changed):
            signal.connect(self.tools.refresh)
        player.moved.connect(lambda: None if player.rate else self.tools.refresh())
        self.tools.refresh()

    @property
    def is_in_use(self) -> bool:
        """Whether the person has the caret in one of its fields, or is dragging on the timeline."""
        focused = QApplication.focusWidget()
        is_typing = focused is not None and self.isAncestorOf(focused) and takes_typing(focused)
        return is_typing or self.timeline.is_dragging

    def menu_actions(self) -> list[Action]:
        return list(self.tools.records.values())

    def save_layout(self) -> bytes:
        states = {number: bytes(self._splitters[number].saveState().data()) for number in self._moved}
        layout = _Layout(splitters=states, snap=self.modes.snap, subtitles=self.picture.subtitles)
        return layout.model_dump_json().encode()

    def restore_layout(self, saved: bytes) -> None:
        try:
            layout = _Layout.model_validate_json(saved)
        except ValidationError:
            return
        for number, splitter in enumerate(self._splitters):
            if splitter.restoreState(QByteArray(layout.splitters.get(number, b""))):
                self._moved.add(number)
        self.modes.snap = layout.snap
        self.picture.show_subtitles(layout.subtitles)
        self.tools.refresh()

    def select_lines(self, ids: Iterable[int]) -> None:
        self.lines.show_everything()
        self.document.select(ids)
        if rows := self.document.selected():
            self.document.select(self.document.selection, rows[0].id, reveal=True)
            self.player.seek(rows[0].start_ms)
        self.table.setFocus()

    def show_line(self, segment_id: int) -> None:
        """Point a line out for an assistant. The keyboard's focus stays where it is, and playing goes on.

        While the person types or drags, selecting another line would disturb them, so it is only highlighted.
        """
        if not (line := self.document.project.segments.get(segment_id)):
            return
        self.document.highlight([segment_id])
        self.document.lines_restyled.emit()
        if self.is_in_use:
            return
        self.table.editor.end()
        if self.table.lines.position(segment_id) is None:
            self.lines.show_everything()
        self.document.select([segment_id], reveal=True)
        if not self.player.rate:
            self.player.seek(line.start_ms)

    def commit(self) -> None:
        """Save whatever is being typed."""
        self.document.saving.emit()

    def shut(self) -> None:
        """Close the workspace. Unsaved typing has been sent to the library by the time that this returns."""
        self.line_actions.takes.close()
        self.timeline.cancel_drag()
        self.commit()
        self.document.close()
        self.timeline.waveforms.close()
        self.player.close()

    def show_panel(self, name: PanelName) -> QWidget:
        side = self._splitters[1]
        if not side.sizes()[1]:
            side.setSizes([1, 1])
        return self.panels.bring_up(name)

    def choose_speaker(self) -> None:
        self._show_speakers(self.table.under_speaker())

    def focus_next_area(self) -> None:
        areas: list[QWidget] = [self.table, self.timeline, self.panels]
        focused = QApplication.focusWidget()
        inside = (at for at, area in enumerate(areas) if focused and (area is focused or area.isAncestorOf(focused)))
        areas[(next(inside, -1) + 1) % len(areas)].setFocus(Qt.FocusReason.TabFocusReason)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            focused = QApplication.focusWidget()
            presses = isinstance(focused, QAbstractButton) and event.key() == Qt.Key.Key_Space
            if presses or (isinstance(focused, QComboBox) and event.text().isprintable() and event.text()):
                event.accept()  # The focused control gets the key before a shortcut does, for keyboard users.
                return True
        if event.type() == QEvent.Type.WindowActivate:
            self.player.open_source()  # The person may have moved the video, or put it back.
        return super().event(event)

    def _actions(self) -> list[Action]:
        document, actions, table = self.document, self.line_actions, self.table
        records = [
            *menus.edit_menu(document, actions, table, self.lines, self.editing, partial(self.show_panel, "history")),
            *menus.line_menu(document, actions, table, self.editing, self.choose_speaker),
            *check_actions(document, self, table.editor.end),
            *menus.playback_menu(document, self.player, table),
            *menus.view_menu(document, self.timeline, self.picture, self.lines, self.modes, self.focus_next_area),
        ]
        return menus.scoped(records, self)

    def _follow_change(self, change: Change) -> None:
        if self.document.project.unfinished_spans:
            self.modes.ripple = False  # The lines that are still to come could not follow.
        if change.speakers:
            self._arrange()

    def _keep_splitter(self, splitter: QSplitter, _position: int, _index: int) -> None:
        self._moved.add(self._splitters.index(splitter))

    def _arrange(self) -> None:
        width, height = self.width(), self.height()
        side = max(400, width // 3)
        lanes = min(len(self.document.project.speakers), 4)
        timeline = min(height * 45 // 100, max(height * 34 // 100, 135 + 56 * lanes))
        preview = min(height * 55 // 100, side * 9 // 16 + 42)
        for number, sizes in enumerate(
            ([height - timeline, timeline], [preview, height - preview], [width - side, side])
        ):
            if number not in self._moved:
                self._splitters[number].setSizes(sizes)

    def _timeline_area(self) -> QWidget:
        def group(*ids: str) -> list[QWidget]:
            return [self.tools.button(action_id) for action_id in ids]

        area = QWidget()
        bar = row(
            *group("undo", "redo"),
            14,
            *group("add", "split", "merge", "delete"),
            14,
            self.tools.button("even_out", tr("Even out")),
            None,
            *group("snap", "ripple", "spoken"),
            14,
            *group("zoom_out", "zoom_in", "zoom_fit"),
            spacing=2,
            margins=(6, 3),
        )
        area.setLayout(column(bar, self.timeline, spacing=0))
        return area

    def _show_menu(self, point: QPoint) -> None:
        records = self.tools.records
        first, *others = (records[action_id] for action_id in (*_IN_CONTEXT_MENU, *_VOICING_MENU))
        context_menu(self, [replace(first, section=-1), *others]).popup(point)

    def _show_speakers(self, point: QPoint) -> None:
        more = Action("speakers", tr("Speakers…"), partial(self.show_panel, "speakers"), "line", section=1)
        context_menu(self, [*menus.speaker_menu(self.document, self.line_actions), more]).popup(point)

    def _hand_back(self, text: str, reason: str) -> None:
        dialog = FittedDialog(frontmost(self.window()), tr("This could not be saved"))
        kept = named(QPlainTextEdit(readOnly=True), tr("What you typed"))
        kept.setMaximumHeight(120)
        kept.setPlainText(text)
        dialog.accepted.connect(lambda: QApplication.clipboard().setText(text))
        copy = button(tr("Copy and close"), dialog.accept, "primary")
        dialog.lay_out(Label(reason, wrap=True), kept, primary=copy, dismiss=tr("Discard"))
        dialog.open()
