from app.workspace.table.model import Column
from tests.support.readings import misread_project


def test_the_button_marks_a_misread_line_which_can_be_accepted(open_editor, library, video):
    editor = open_editor(project=library.projects.get(misread_project(library, video=video)))
    note = editor.panel("line").verdict
    assert note.isHidden()
    editor.click_tool("check")
    editor.until(lambda: note.finding.text() == "Recordings checked: 4 of 4.", 180)
    assert editor.shown(3, Column.VOICE).startswith("Misread")
    editor.click_cell(3)
    assert "banana" in note.heard.text()
    assert note.heard.text().endswith("Listen for: “window”")
    editor.click(note.accept)
    editor.until(note.flag.isVisible)
    assert "misread" not in editor.document.states[3].problems
    editor.click(note.flag)
    editor.until(lambda: "misread" in editor.document.states[3].problems)
