import itertools

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from app.workspace import document
from app.workspace.table.model import Column
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Delete, SetText
from core.commands.settings import ChangeSettings
from core.model.history import Actor
from mcp_bridge.service import AssistantService
from tests.support.assistant import Assistant
from tests.support.projects import add_project


@pytest.fixture
def assistant(library):
    """A real MCP client. Its `edit` reads the revision first, and returns the envelope."""
    library.bus.call(ChangeSettings(mcp_enabled=True))
    service, keys = AssistantService(library, lambda: None), itertools.count()
    with Assistant(library.folder, name="Test host") as client:

        def edit(editor, tool, **arguments):
            revision = editor.project.revision
            reply = client.call(
                tool, projectId=editor.id, expectedRevision=revision, requestKey=str(next(keys)), **arguments
            )
            editor.settle()
            return reply

        client.edit = edit
        yield client
    service.close(quit_by_person=True)


def set_text(segment_id, text):
    return {"op": "set_text", "id": segment_id, "targetText": text}


def test_a_person_and_an_assistant_edit_at_once(open_editor, assistant, monkeypatch):
    monkeypatch.setattr(document, "HIGHLIGHT_MS", 60_000)
    editor = open_editor(60, video=None)
    editor.space.select_lines([40])
    editor.edit_cell(40)
    editor.keys("Home", "Right", "Right")
    editor.type("ab")
    field, place = editor.table.editor, editor.table.editor.geometry()

    assert assistant.edit(editor, "edit_segments", operations=[set_text(40, "Meins")])["error"]["code"] == "editBusy"
    operations = [set_text(39, "Anders"), {"op": "delete", "id": 1}, {"op": "delete", "id": 2}]
    assistant.edit(editor, "edit_segments", operations=operations)
    assert editor.shown(39, Column.TRANSLATION) == "Anders"
    assert 39 in editor.document.highlighted
    assert (field.hasFocus(), field.geometry(), editor.document.selection) == (True, place, {40})
    editor.window.grab()
    editor.type("cd")
    editor.keys("Return")
    assert editor.line(40).target_text == "Zeabcdile 40."
    assert assistant.edit(editor, "edit_segments", operations=[set_text(40, "Meins")])["status"] == "ok"

    editor.space.select_lines([3])
    editor.grab(editor.point(7000), editor.point(7500))
    move = {"op": "move", "id": 3, "deltaMs": -100}
    assert assistant.edit(editor, "edit_segments", operations=[move])["error"]["code"] == "editBusy"
    assistant.edit(editor, "edit_segments", operations=[set_text(9, "Neun")])
    assert editor.document.shown.segments.get(9).target_text == "Neun"
    editor.let_go(editor.point(7500))
    assert editor.line(3).start_ms == pytest.approx(6500, abs=40)

    notes = editor.panel("glossary").notes
    notes.setFocus()
    editor.type("Mine")
    assert assistant.edit(editor, "edit_project", settings={"notes": "Theirs"})["error"]["code"] == "editBusy"
    editor.table.setFocus()
    assistant.edit(editor, "edit_project", settings={"notes": "Theirs"})
    assert notes.text == "Theirs"

    history = editor.panel("history")
    rows = [tuple(history.entries.index(row, column).data() for column in (0, 1)) for row in (5, 6, 7)]
    # The line with the id 40 is the 38th, since two before it were deleted.
    assert rows == [("You", "Edit text: line 38"), ("Test host", "Edit: 3 lines"), ("", "The beginning")]
    for row, button, expected in ((6, "Roll back to here", "Zeile 40."), (4, "Redo up to here", "Meins")):
        point = history.list.visualRect(history.entries.index(row, 1)).center()
        editor.qtbot.mouseClick(history.list.viewport(), Qt.MouseButton.LeftButton, pos=point)
        assert history.roll.text() == button
        editor.click(history.roll)
        assert editor.shown(40, Column.TRANSLATION) == expected


def assistant_edit(editor, operation):
    command = EditSegments(
        project_id=editor.id, expected_revision=editor.project.revision, request_key="key", operations=[operation]
    )
    editor.library.bus.call(command, Actor("assistant"))


def test_a_highlight_fades(editor, monkeypatch):
    monkeypatch.setattr(document, "HIGHLIGHT_MS", 20)
    seen = []
    editor.document.changed.connect(lambda: seen.extend(editor.document.highlighted))
    assistant_edit(editor, SetText(id=2, target_text="Zwei"))
    editor.until(lambda: seen == [2] and not editor.document.highlighted)


def test_going_to_another_program_saves_the_line_and_frees_it(editor):
    editor.edit_cell(2)
    editor.keys("End")
    editor.type("!")
    other = QWidget()
    editor.qtbot.addWidget(other)
    other.show()
    other.activateWindow()
    editor.until(other.isActiveWindow)
    assert editor.line(2).target_text == "Zeile 2.!"
    assistant_edit(editor, SetText(id=2, target_text="Kürzer"))
    editor.activate()
    editor.settle()
    assert (editor.table.editor.hasFocus(), editor.table.editor.text) == (True, "Kürzer")
    assert editor.library.leases.segment_ids(editor.project) == {2}


def test_text_typed_for_a_line_that_vanishes_is_handed_back(editor):
    editor.edit_cell(2)
    editor.type("mine")
    editor.library.bus.call(EditSegments(project_id=editor.id, operations=[Delete(id=2)]))
    assert "mine" in editor.dialog().findChild(QPlainTextEdit).toPlainText()
    editor.answer(editor.dialog().dismiss)


def test_an_edit_made_while_the_project_was_opening_is_not_missed(open_editor, library):
    stale = add_project(library, 3, voice="server:alto")
    library.bus.call(EditSegments(project_id=stale.id, operations=[Delete(id=2)]))
    QApplication.processEvents()
    assert open_editor(project=stale).table.lines.ids == [1, 3]


def test_a_line_is_shown_without_moving_the_focus_and_never_at_the_cost_of_typing(open_editor):
    editor = open_editor(60, video=None)
    editor.space.lines.query.setText("Zeile 1")
    editor.timeline.setFocus()
    editor.space.show_line(50)
    assert (editor.document.selection, editor.player.position_ms, editor.timeline.hasFocus()) == ({50}, 147_000, True)
    assert editor.table.viewport().rect().contains(editor.table.visualRect(editor.cell(50, Column.SOURCE)))
    editor.edit_cell(50)
    editor.type("Neu")
    field, place = editor.table.editor, editor.table.editor.geometry()
    editor.space.show_line(2)
    assert (field.hasFocus(), field.geometry(), editor.document.selection, editor.labels()) == (True, place, {50}, [])
    assert editor.space.is_in_use and 2 in editor.document.highlighted
