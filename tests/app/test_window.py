import threading
from collections import Counter

import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtGui import QAction, QColor, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMenuBar, QWidget

from app import desktop as desktop_module
from app.actions import Action, fill_menu_bar
from app.desktop import Desktop
from app.dialogs.access_request import AccessRequestDialog
from app.theme import COLOURS
from core.commands.projects.library import OpenProject
from core.events import AccessRequested, ShowRequested
from core.model.history import Actor
from tests.support.projects import add_project
from tests.support.window import Person


def test_no_shortcut_is_taken_twice_and_every_control_has_a_name(person, library, clip):
    def check():
        records = (person.window.project_page or person.window.library_page).menu_actions()
        items = {item.objectName(): item for item in person.window.menuBar().findChildren(QAction)}
        keys = Counter(key.toString() for item in items.values() for key in item.shortcuts())
        assert max(keys.values()) == 1 and not person.nameless(person.window)
        for record in records:
            assert all(
                QKeySequence(one) in items[record.id].shortcuts() for one in record.shortcuts if isinstance(one, str)
            )
        assert all(items[name].shortcuts() for name in ("new", "open", "settings", "quit", "jobs", "help"))

    check()
    person.open(add_project(library, 2, clip))
    person.settle()
    check()


def test_a_named_shortcut_wins_over_a_desktops_standard_key(qtbot):
    qtbot.addWidget(bar := QMenuBar())
    standard = Action("standard", "Copy", print, "edit", (QKeySequence.StandardKey.Copy, "F9"))
    fill_menu_bar(bar, [standard, Action("named", "Other", print, "file", "Ctrl+C")])
    assert bar.findChild(QAction, "named").shortcuts() == [QKeySequence("Ctrl+C")]
    kept = bar.findChild(QAction, "standard").shortcuts()
    assert QKeySequence("F9") in kept and QKeySequence("Ctrl+C") not in kept


def test_the_layout_is_remembered(person, library):
    person.window.resize(900, 500)
    person.window.shut()
    person.window.deleteLater()
    person.desktop.window = None
    assert person.desktop.show().height() == 500


def test_answers_come_on_the_windows_thread_and_not_to_a_deleted_widget(session, qtbot, library):
    command, threads, widget = OpenProject(project_id=add_project(library).id), [], QWidget()
    session.send(command, lambda _: threads.append("deleted"), owner=widget)
    widget.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    session.send(command, lambda _: threads.append(threading.current_thread()))
    session.send(OpenProject(project_id="gone"))
    qtbot.waitUntil(lambda: not session.awaited)
    assert threads == [threading.main_thread()]
    assert [(problem.error.code, problem.project_id) for problem in session.problems] == [("projectNotFound", "gone")]


@pytest.fixture
def hidden(qtbot, library, monkeypatch):
    monkeypatch.setattr(desktop_module, "IDLE_WAIT_MS", 0)
    desktop = Desktop(library)
    desktop.endings = []
    desktop.ended.connect(lambda: desktop.endings.append(True))
    yield Person(desktop, library)
    desktop.close()
    for part in filter(None, (desktop.window, desktop)):
        part.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def test_an_app_that_was_never_shown_ends_when_its_work_does(hidden, held_job):
    held_job()
    hidden.settle()
    assert not hidden.desktop.endings
    held_job.release.set()
    hidden.wait(lambda: hidden.desktop.endings)
    assert hidden.window is None


def test_a_request_for_access_shows_a_hidden_app_for_good(hidden, library, held_job):
    held_job()
    library.access_requests.ask(AccessRequested("folder", "", Actor("assistant")))
    assert "asks for a folder" in hidden.dialog(AccessRequestDialog).windowTitle()
    held_job.release.set()
    hidden.finish_jobs()
    assert hidden.window.isVisible() and not hidden.desktop.endings


def test_a_request_for_access_ignores_stray_keys_and_gives_way_to_the_next(person, library, tmp_path):
    library.access_requests.ask(AccessRequested("file", "", Actor("assistant")))
    dialog = person.dialog(AccessRequestDialog)
    for key in ("Space", "Return"):
        person.press(key)
        assert person.front is dialog
    person.press("Tab")
    person.press("Space")
    person.dialog(QFileDialog)
    answer = library.access_requests.ask(AccessRequested("folder", "", Actor("assistant")))
    person.wait(lambda: "asks for a folder" in person.words())
    person.settle()
    assert person.window.findChildren(QDialog) == [person.front] and not answer.done()
    (tmp_path / "videos").mkdir()
    person.click("Choose a folder…")
    person.choose_file(tmp_path / "videos")
    assert answer.result(0).is_folder and person.front is person.window


def test_tab_reaches_every_control_of_a_project(person, library, clip):
    page = person.open(add_project(library, 3, clip))
    reached = set()
    while (focused := person.window.focusWidget()) not in reached:
        reached.add(focused)
        person.press("Tab")
    space = page.workspace
    assert {space.lines.query, space.lines.problem, space.table, space.timeline, page.export_button} <= reached


def test_a_name_in_an_old_encoding_is_refused_with_its_remedy(person, tmp_path):
    person.drop(tmp_path / "caf\ufffd.mp4")  # as Qt reads it
    assert "not valid Unicode. Rename it." in person.words(person.dialog())


@pytest.mark.parametrize("dark", [False, True])
def test_text_has_enough_contrast(dark):
    def luminance(name):
        channels = QColor(COLOURS[name][dark]).getRgbF()[:3]
        linear = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in channels)
        return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True)) + 0.05

    tones = ("accent", "success", "warning", "danger")
    pairs = [(text, ground) for text in ("text", "muted", *tones) for ground in ("window", "surface")]
    for pair in (*pairs, *((tone, f"{tone}_soft") for tone in tones), ("on_accent", "accent_fill")):
        assert max(map(luminance, pair)) / min(map(luminance, pair)) >= 4.5, pair


def test_an_assistant_shows_a_line_unless_the_person_is_busy(person, library, clip):
    def show(project, line):
        library.events.publish(ShowRequested(project.id, line, Actor("assistant", "Some host")))
        person.settle()

    def shown():
        page = person.window.project_page
        return page and (page.project.id, [line.id for line in page.workspace.document.selected()])

    first, second = (add_project(library, 3, clip, name=name) for name in ("First", "Second"))
    show(first, 2)
    person.wait(lambda: shown() == (first.id, [2]))
    person.menu("rename_project")
    show(second, 3)
    person.click("Cancel")
    assert shown() == (first.id, [2]) and "Some host wants to show you “Second”." in person.words()
    person.click("Show", person.window.invitation)
    person.wait(lambda: shown() == (second.id, [3]))


def test_a_window_that_an_assistant_opens_does_not_ask_for_the_keyboard(hidden, library, clip, monkeypatch):
    (earlier := QWidget()).setWindowState(Qt.WindowState.WindowMaximized)
    layout = QSettings(str(library.folder / "window.ini"), QSettings.Format.IniFormat)
    layout.setValue("geometry", earlier.saveGeometry())
    layout.sync()
    monkeypatch.setattr(desktop_module, "has_screen", lambda: True)
    library.events.publish(ShowRequested(add_project(library, 3, clip).id, 2, Actor("assistant", "Some host")))
    hidden.wait(lambda: hidden.window and hidden.window.project_page and hidden.window.project_page.isVisible())
    # The offscreen platform activates every window, so this checks what a real one would be told.
    assert hidden.window.isMaximized() and hidden.window.windowHandle().property("_q_showWithoutActivating")
