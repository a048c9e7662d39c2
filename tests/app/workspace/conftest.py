import threading
import time

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QToolButton

from app.actions import fill_menu_bar
from app.workspace.language_switcher import LanguageSwitcher
from app.workspace.table.model import Column
from app.workspace.view import Workspace
from core.events import RecordingsChanged
from tests.support.media import tone, write_video
from tests.support.projects import add_project, record

LEFT, NONE, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


class Editor:
    """A workspace in a window with its menus, worked by mouse and keyboard."""

    def __init__(self, qtbot, session, project):
        self.qtbot, self.session, self.library, self.id = qtbot, session, session.library, project.id
        self.window = QMainWindow()
        self.space = Workspace(session, project, self.window)
        self.document, self.table, self.player = self.space.document, self.space.table, self.space.player
        self.timeline = self.space.timeline
        self.window.setCentralWidget(self.space)
        self.languages = LanguageSwitcher(self.document)
        self.window.statusBar().addWidget(self.languages, 1)
        fill_menu_bar(self.window.menuBar(), self.space.menu_actions() + self.languages.menu_actions())
        self.window.resize(1280, 680)
        self.window.show()
        self.activate()
        self.table.setFocus()
        self.settle()

    @property
    def project(self):
        """As it is saved."""
        self.settle()
        return self.library.projects.get(self.id)

    def line(self, segment_id):
        return self.project.segments.get(segment_id)

    def window_of(self, segment_id):
        line = self.line(segment_id)
        return line.start_ms, line.end_ms

    def labels(self):
        self.settle()
        return [entry.label for entry in reversed(self.library.history.entries(self.id))]

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.003)
            QApplication.processEvents()
        return value

    def settle(self):
        QApplication.processEvents()
        self.until(lambda: not self.session.awaited)

    def activate(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def record(self, durations_ms, language=None):
        record(self.library, self.id, durations_ms, language)
        self.library.events.publish(RecordingsChanged(self.id, language or self.project.language, tuple(durations_ms)))
        self.settle()

    def keys(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.activePopupWidget() or QApplication.focusWidget(), QKeySequence(key))
            self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
        self.settle()

    def click_tool(self, action_id):
        self.click(self.space.findChild(QToolButton, action_id))

    def pick(self, picker, value):
        """Through its drop-down list."""
        picker.showPopup()
        picker.view().setCurrentIndex(picker.model().index(picker.findData(value), 0))
        QTest.keyClick(picker.view(), Qt.Key.Key_Return)
        self.activate()
        self.settle()

    def choose(self, text):
        """From the menu that is open."""
        menu = self.until(QApplication.activePopupWidget)
        item = next(item for item in menu.actions() if item.text() == text)
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(item).center())
        self.activate()
        self.settle()

    def dialog(self):
        return self.until(lambda: next((one for one in self.window.findChildren(QDialog) if one.isVisible()), None))

    def front(self):
        """The dialog that is open, once it has the keyboard."""
        dialog = self.dialog()
        dialog.activateWindow()
        self.until(lambda: QApplication.activeWindow() is dialog)
        self.settle()
        return dialog

    def browse(self, speaker_id):
        self.click(self.panel("speakers").cards[speaker_id].voice)
        return self.front()

    def choose_voice(self, browser, voice):
        browser.list.setCurrentIndex(browser.rows.index(browser.rows.place(voice)))
        self.answer(browser.primary)

    def answer(self, button):
        self.click(button)
        self.activate()

    def panel(self, name):
        panel = self.space.show_panel(name)
        self.settle()
        return panel

    def cell(self, segment_id, column):
        return self.table.lines.index(self.table.lines.position(segment_id), column)

    def shown(self, segment_id, column):
        self.settle()
        return self.cell(segment_id, column).data()

    def click_cell(self, segment_id, column=Column.TRANSLATION, modifier=PLAIN):
        point = self.table.visualRect(self.cell(segment_id, column)).center()
        QTest.mouseClick(self.table.viewport(), LEFT, modifier, point)
        self.settle()
        return point

    def edit_cell(self, segment_id, column=Column.TRANSLATION):
        QTest.mouseDClick(self.table.viewport(), LEFT, pos=self.click_cell(segment_id, column))
        self.settle()

    def point(self, time_ms, lane=1):
        """In a speaker's lane, or for lane 0 on the waveform."""
        geometry = self.timeline.view_geometry
        return QPoint(round(geometry.x_of(time_ms)), geometry.lane_top(lane) + 12 if lane else geometry.lanes_top - 12)

    def grab(self, start, end, modifier=PLAIN):
        viewport, handle = self.timeline.viewport(), self.window.windowHandle()
        QTest.mousePress(handle, LEFT, modifier, viewport.mapTo(self.window, start))
        for point in ((start + end) / 2, end):
            event = QMouseEvent(QEvent.Type.MouseMove, point, viewport.mapToGlobal(point), NONE, LEFT, modifier)
            QApplication.sendEvent(viewport, event)
        self.settle()

    def let_go(self, point, modifier=PLAIN):
        QTest.mouseRelease(
            self.window.windowHandle(), LEFT, modifier, self.timeline.viewport().mapTo(self.window, point)
        )
        self.settle()

    def drag(self, start, end, modifier=PLAIN):
        self.grab(start, end, modifier)
        self.let_go(end, modifier)


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """18 s of a 440 Hz tone, at 10 frames a second."""
    return write_video(tmp_path_factory.mktemp("media") / "video.mp4", tone(18))


@pytest.fixture
def open_editor(qtbot, session, library, video):
    """Line N is spoken from 3N-3 s to 3N-1 s. Its voice is a provider's unless one is named, so no edit starts one."""
    editors = []

    def open_one(count=5, project=None, **options):
        options = {"video": video, "voice": "server:alto"} | options
        editors.append(Editor(qtbot, session, project or add_project(library, count, **options)))
        return editors[-1]

    yield open_one
    for editor in editors:
        editor.space.shut()
        editor.settle()
        assert not library.leases.segment_ids(editor.project)
        editor.window.close()
        editor.window.deleteLater()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("preview")]


@pytest.fixture
def editor(open_editor):
    return open_editor()
