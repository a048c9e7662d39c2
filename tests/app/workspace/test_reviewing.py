"""Approving, checking history, importing corrections and exchanging glossaries, in the window."""

import re

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from app.workspace.table.model import Column
from core.commands.segments.operations import SetText
from core.dubbing.script_export import write_script
from core.model.glossary import GlossaryEntry
from core.model.review import Voicing


def choose_file(editor, path):
    field = editor.dialog().findChild(QLineEdit, "fileNameEdit")
    field.setText(str(path))
    QTest.keyClick(field, Qt.Key.Key_Return)
    editor.settle()
    editor.settle()


def test_lines_are_approved_filtered_and_commented(editor):
    editor.record({1: 1800})
    editor.click_cell(1)
    editor.keys("P")
    panel = editor.panel("line")
    assert (editor.shown(1, Column.VOICE).split()[0], panel.approved.isChecked()) == ("Approved", True)
    editor.click_cell(2)
    editor.pick(editor.space.lines.problem, "unapproved")
    assert editor.table.lines.ids == [2, 3, 4, 5]
    panel.comment.setFocus()
    editor.type("<b>Too stiff")
    editor.keys("Return")
    assert "Comment: <b>Too stiff" in panel.advice.text()
    assert editor.labels() == ["Approve: line 1", "Comment: line 2"]


def test_history_shows_an_entrys_texts_a_few_at_a_time(open_editor):
    editor = open_editor(300, video=None)
    editor.document.edit([SetText(id=key, target_text=f"<i>Reihe {key}.") for key in range(1, 301)])
    panel = editor.panel("history")
    panel.list.setCurrentIndex(panel.entries.index(0, 0))
    editor.click(panel.changes)
    table = editor.front().table
    rows = table.differences.rows
    assert (rows[1].line_number, rows[1].what, rows[1].before, rows[1].after) == (
        2,
        "Translation",
        "Zeile 2.",
        "<i>Reihe 2.",
    )
    assert len(rows) < 300
    table.doubleClicked.emit(table.differences.index(1, 2))
    assert editor.document.selection == {2}


def test_corrections_are_shown_first_and_a_person_may_take_one_that_is_set_aside(editor, tmp_path):
    write_script(editor.project, lambda _: Voicing("empty"), "csv", path := tmp_path / "script.csv")
    path.write_text(path.read_text("utf-8").replace("Zeile", "Reihe", 3), "utf-8")
    editor.document.edit([SetText(id=key, target_text="Meins.") for key in (2, 3)])
    editor.window.findChild(QAction, "import_corrections").trigger()
    choose_file(editor, path)
    dialog = editor.front()
    assert [(one.line_number, bool(one.note)) for one in dialog.table.differences.rows] == [
        (2, True),
        (3, True),
        (1, False),
    ]
    assert editor.line(1).target_text == "Zeile 1."
    cell = dialog.table.visualRect(dialog.table.differences.index(0, 0))
    QTest.mouseClick(dialog.table.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(10, cell.center().y()))
    editor.answer(dialog.primary)
    assert [editor.line(key).target_text for key in (1, 2, 3)] == ["Reihe 1.", "Reihe 2.", "Meins."]
    assert editor.labels()[1:] == ["Import corrections: 2 lines"]


def test_a_glossary_is_imported_searched_pasted_into_and_exported(open_editor, tmp_path):
    editor = open_editor(also=("fr",))
    glossary = editor.panel("glossary").glossary
    (path := tmp_path / "terms.csv").write_text("en;de;fr\n" + "".join(f"p{n};d{n};f{n}\n" for n in range(4999)))
    glossary.import_file()
    choose_file(editor, path)
    editor.activate()
    assert glossary.message.text() == "German: 4999 added, 0 changed. French: 4999 added, 0 changed."
    glossary.search.setText("D499")
    glossary.table.setFocus()
    glossary.table.selectRow(1)
    editor.keys("Del")
    QApplication.clipboard().setText("Line\tReihe\np0\tnull\n")
    editor.keys("Ctrl+V")
    german = editor.project.dub.glossary
    assert (german[0], german[-1]) == (GlossaryEntry("p0", "null"), GlossaryEntry("Line", "Reihe"))
    assert GlossaryEntry("p4990", "d4990") not in german
    assert len(editor.labels()) == 3
    glossary.export_file()
    choose_file(editor, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[1] == '"p0","null","f0"'


def test_rows_that_were_moved_on_purpose_are_ticked_together(editor, tmp_path):
    write_script(editor.project, lambda _: Voicing("empty"), "csv", path := tmp_path / "script.csv")
    path.write_text(re.sub(r"Zeile (\d)", lambda one: f"Zeile {int(one[1]) % 5 + 1}", path.read_text("utf-8")), "utf-8")
    editor.window.findChild(QAction, "import_corrections").trigger()
    choose_file(editor, path)
    dialog = editor.front()
    assert not dialog.primary.isEnabled()
    dialog.table.selectAll()
    QTest.keyClick(dialog.table, Qt.Key.Key_Space)
    editor.answer(dialog.primary)
    assert [editor.line(key).target_text for key in (1, 5)] == ["Zeile 2.", "Zeile 1."]
