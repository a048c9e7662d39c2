import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLabel, QPlainTextEdit, QTableView

from app.text_direction import text_option
from app.timecode import format_time, parse_time
from app.workspace.table.model import Column
from core.commands.projects.settings import AddSpeaker, EditProject
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Add, SetText
from core.events import PendingChanged
from core.model.transcript import TimedLine
from tests.support.models import real_models

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def set_texts(editor, texts):
    operations = [SetText(id=key, target_text=text) for key, text in texts.items()]
    editor.library.bus.call(EditSegments(project_id=editor.id, operations=operations))
    editor.settle()


def test_a_corrected_translation_is_voiced_at_once_and_playing_waits_for_that(open_editor, loudspeakers):
    editor = open_editor(voice="espeak:de")
    assert editor.shown(2, Column.VOICE) == "Needs a voice"
    editor.edit_cell(2)
    editor.keys("Ctrl+A")
    editor.type("Ja, klar.")
    editor.keys("Ctrl+Return")
    assert editor.line(2).target_text == "Ja, klar."
    editor.until(lambda: loudspeakers)
    assert editor.shown(2, Column.VOICE) == "Voiced\n1.00×"
    editor.keys("Return")
    assert editor.table.hasFocus()


def test_tab_saves_and_edits_the_next_line_and_escape_takes_typing_back(editor):
    editor.click_cell(1, Column.SOURCE)
    editor.keys("Return")
    editor.type(" One")
    editor.keys("Tab")
    editor.type(" Two")
    editor.keys("Escape")
    assert [editor.line(key).source_text for key in (1, 2)] == ["Line 1. One", "Line 2."]
    assert editor.document.selection == {2}
    assert editor.labels() == ["Edit text: line 1"]


def test_a_line_opened_again_before_it_is_saved_has_what_was_typed(editor):
    editor.edit_cell(1)
    with editor.library.database.transaction():  # as when a job holds the database
        editor.table.editor.selectAll()
        editor.type("First\r")
        editor.type("\r")
        editor.type(" second\r")
    assert editor.line(1).target_text == "First second"


def test_a_line_splits_at_the_caret(editor):
    editor.edit_cell(2)
    editor.table.editor.setPlainText("😀 Ja, so ist es")
    editor.keys("End", *["Left"] * 6, "Alt+Return")
    assert [editor.line(key).target_text for key in (2, 6)] == ["😀 Ja, so", "ist es"]
    assert editor.window_of(2) == (3000, 4200)


def test_shortcut_keys_are_just_text_in_a_field(editor):
    editor.edit_cell(1)
    editor.keys("End")
    editor.type(" sn mjkl, iota.x")
    editor.keys("Backspace", "Return")
    assert editor.line(1).target_text == "Zeile 1. sn mjkl, iota."
    assert (len(editor.project.segments), editor.player.rate) == (5, 0)


def test_undo_in_a_field_affects_that_field_only(editor):
    set_texts(editor, {3: "Drei"})
    editor.edit_cell(1)
    editor.type("abc")
    editor.keys("Ctrl+Z", "Ctrl+Z")
    editor.space.tools.records["undo"].trigger()
    assert (editor.table.editor.text, editor.line(3).target_text) == ("Zeile 1.", "Drei")
    editor.keys("Return", "Ctrl+Z")
    assert (editor.line(3).target_text, editor.document.selection) == ("Zeile 3.", {3})
    editor.keys("Ctrl+Shift+Z")
    assert editor.line(3).target_text == "Drei"


@pytest.mark.parametrize("leave", ["another line", "a search", "closing"])
def test_typing_is_saved_however_the_person_leaves(editor, leave):
    editor.edit_cell(1)
    editor.keys("End")
    editor.type("!")
    {"another line": lambda: editor.click_cell(4), "a search": lambda: editor.keys("Ctrl+F")}.get(
        leave, editor.space.shut
    )()
    assert editor.line(1).target_text == "Zeile 1.!"
    assert not editor.library.leases.segment_ids(editor.project)


def test_a_line_takes_no_more_than_can_be_saved_so_that_closing_loses_nothing(editor):
    editor.edit_cell(1)
    editor.keys("Home")
    editor.type("Gut. ")
    QApplication.clipboard().setText("x" * 5000)
    editor.keys("Ctrl+V")
    assert "more than this field can hold" in editor.session.notes[0]
    editor.type("So. ")
    editor.space.shut()
    assert editor.line(1).target_text == "Gut. So. Zeile 1."


def test_text_that_is_refused_is_handed_back(editor):
    editor.edit_cell(1, Column.TIMES)
    editor.keys("Ctrl+A")
    editor.type("soon")
    editor.keys("Return")
    dialog = editor.dialog()
    assert dialog.findChild(QPlainTextEdit).toPlainText() == "soon"
    editor.answer(dialog.primary)
    assert (QApplication.clipboard().text(), editor.window_of(1)) == ("soon", (0, 2000))


def test_rows_shrink_again_when_their_text_gets_more_room(editor):
    editor.edit_cell(1)
    editor.type(" und noch mehr" * 8)
    editor.keys("Return")
    narrow = editor.table.rowHeight(0)
    editor.window.resize(1900, 640)
    editor.until(lambda: editor.table.rowHeight(0) < narrow, 5)


def test_a_window_can_be_typed(editor):
    editor.edit_cell(2, Column.TIMES)
    editor.keys("Ctrl+A")
    editor.type("2.5 - 0:05,25")
    editor.keys("Return")
    assert editor.shown(2, Column.TIMES) == "0:02.500\n0:05.250"
    for typed, words in (("1 7", "would overlap"), ("soon", "Give a start and an end")):
        editor.keys("Return", "Ctrl+A")
        editor.type(typed)
        editor.keys("Return")
        assert any(words in label.text() for label in editor.dialog().findChildren(QLabel))
        editor.answer(editor.dialog().dismiss)
    assert editor.window_of(2) == (2500, 5250)


def test_times_are_read_as_they_are_written():
    for time_ms in (0, 999, 62_500, 3_600_000, 10_799_999):
        assert parse_time(format_time(time_ms)) == time_ms
    assert (parse_time("00:01:02,500"), parse_time("62.5"), parse_time("1:2:3:4")) == (62_500, 62_500, None)


def test_several_lines_change_speaker_and_are_deleted_in_one_step_each(editor):
    editor.library.bus.call(EditProject(project_id=editor.id, speakers=[AddSpeaker(name="<b>Ana</b> & co")]))
    editor.click_cell(1)
    editor.click_cell(3, modifier=SHIFT)
    editor.click_cell(2, modifier=CTRL)
    editor.keys("A")
    editor.choose("<b>Ana</b> && co")
    assert [editor.shown(key, Column.SPEAKER) for key in (1, 2, 3)] == [
        "<b>Ana</b> & co",
        "Speaker 1",
        "<b>Ana</b> & co",
    ]
    editor.keys("Del")
    assert editor.table.lines.ids == [2, 4, 5]
    assert editor.document.selection == {4}
    assert editor.labels()[1:] == ["Change speaker: 2 lines", "Delete: 2 lines"]


def test_arrow_keys_select_and_take_the_playhead_along(editor):
    editor.keys("Down", "Down", "Alt+Down")
    assert (editor.document.selection, editor.player.position_ms) == ({3}, 6000)
    editor.keys("Shift+Down", "Ctrl+C")
    assert QApplication.clipboard().text() == "Zeile 3.\nZeile 4."


def test_find_and_replace_take_their_text_literally(editor):
    set_texts(editor, {1: "Preis (netto)", 2: "preis (NETTO) und Preis (netto)", 4: "Preis netto"})
    lines = editor.space.lines
    editor.keys("Ctrl+R")
    editor.type("(netto)")
    assert editor.table.lines.ids == [1, 2]
    lines.replacement.setFocus()
    editor.type(r"\1 $")
    editor.click(lines.replace_all)
    assert [editor.line(key).target_text for key in (1, 2, 4)] == [
        r"Preis \1 $",
        r"preis \1 $ und Preis \1 $",
        "Preis netto",
    ]
    assert editor.labels()[1:] == ["Replace text: 2 lines"]


def test_replace_goes_line_by_line_and_can_match_case(editor):
    lines = editor.space.lines
    editor.keys("Ctrl+R")
    editor.type("line")
    editor.click(lines.match_case)
    assert editor.table.lines.ids == []
    editor.click(lines.match_case)
    editor.pick(lines.scope, "source")
    lines.replacement.setFocus()
    editor.type("Row")
    editor.keys("Return", "Return", "Return")
    assert [row.source_text for row in editor.project.segments][:3] == ["Row 1.", "Row 2.", "Line 3."]


def test_a_line_that_is_fixed_leaves_needs_attention_only_after_the_person_does(editor):
    editor.record({1: 1500, 2: 3000, 3: 7000, 5: 2000})
    assert [editor.shown(key, Column.VOICE) for key in (2, 3)] == ["Too fast\n1.50×", "Runs over\n3.00×"]
    editor.keys("Ctrl+Shift+F")
    assert editor.table.lines.ids == [2, 3, 4]
    editor.until(lambda: editor.space.lines.problem.currentText() == "Needs attention (3)")
    editor.click_cell(4)
    editor.record({4: 1000})
    assert editor.table.lines.ids == [2, 3, 4]
    editor.pick(editor.space.lines.problem, "overrunning")
    assert editor.table.lines.ids == [3]
    editor.space.select_lines([5])
    assert (len(editor.table.lines.ids), editor.document.selection) == (5, {5})


def test_voice_makes_the_selection_or_else_whatever_is_missing(open_editor):
    editor = open_editor(3, voice="espeak:de")

    def voiced():
        return [key for key in (1, 2, 3) if editor.shown(key, Column.VOICE).startswith(("Voiced", "Ends early"))]

    editor.click_cell(2)
    editor.click_tool("voice")
    assert editor.until(lambda: not editor.library.jobs.active() and voiced()) == [2]
    editor.keys("Ctrl+Shift+A", "Ctrl+G")
    editor.until(lambda: voiced() == [1, 2, 3])


def test_translate_replaces_only_the_selected_translations(open_editor):
    real_models("t5-small")
    editor = open_editor(3, translator="t5-small")
    editor.edit_cell(2, Column.SOURCE)
    editor.keys("Ctrl+A")
    editor.type("Good morning.")
    editor.click_tool("translate")
    editor.until(lambda: editor.line(2).target_text != "Zeile 2.")
    first, second, third = (row.target_text for row in editor.project.segments)
    assert (first, "Morgen" in second, third) == ("Zeile 1.", True, "Zeile 3.")


def test_translating_asks_before_it_downloads(open_editor):
    editor = open_editor(translator="argos-en-de")
    editor.click_cell(2)
    editor.keys("Ctrl+T")
    assert any(" MB" in label.text() for label in editor.dialog().findChildren(QLabel))
    editor.answer(editor.dialog().dismiss)
    assert not editor.library.jobs.recent()


def test_a_running_jobs_results_show_as_pending(editor):
    editor.library.events.publish(PendingChanged(editor.id, (TimedLine(15000, 16000, "Heard"),), ((2, "Bald"),), "de"))
    assert (editor.shown(2, Column.TRANSLATION), editor.shown(2, Column.VOICE)) == ("Bald", "Pending")
    assert editor.table.lines.index(5, Column.SOURCE).data() == "Heard"
    editor.window.grab()
    editor.library.events.publish(PendingChanged(editor.id))
    assert (editor.shown(2, Column.TRANSLATION), editor.table.lines.rowCount()) == ("Zeile 2.", 5)


def test_rows_grow_with_their_text_in_any_script(editor):
    set_texts(editor, {2: "これは長い文です。" * 40, 3: "12 مرحبا بكم. " * 20})
    assert editor.table.rowHeight(0) < min(editor.table.rowHeight(1), editor.table.rowHeight(2))
    directions = [text_option(text).textDirection() for text in ("12 مرحبا", "«Hi» שלום")]
    assert directions == [Qt.LayoutDirection.RightToLeft, Qt.LayoutDirection.LeftToRight]


def test_the_layout_is_remembered(open_editor):
    first = open_editor()
    first.space.editing.moveSplitter(200, 1)
    first.click_tool("snap")
    second = open_editor()
    second.space.restore_layout(b"damaged")
    second.space.restore_layout(first.space.save_layout())
    assert second.space.editing.sizes() == first.space.editing.sizes()
    assert not second.space.modes.snap


def test_every_control_has_a_name_and_no_two_actions_share_a_key(editor):
    for name in ("speakers", "glossary", "settings", "history"):
        editor.panel(name)
    for kind in (QComboBox, QPlainTextEdit, QAbstractSpinBox, QTableView):
        assert all(control.accessibleName() for control in editor.space.findChildren(kind))
    keys = [key.toString() for action in editor.space.menu_actions() for key in action.keys]
    assert len(keys) == len(set(keys))


def test_a_person_reads_positions_and_never_ids(editor):
    editor.document.edit([Add(start_ms=2000, end_ms=2900, target_text="Neu")])
    assert [editor.shown(key, Column.NUMBER) for key in editor.project.transcript] == ["1", "3", "4", "5", "6", "2"]
    editor.edit_cell(2)
    editor.type("!")
    editor.keys("Return")
    assert editor.panel("line").title.text() == "Line 3"
    assert editor.labels() == ["Add: line 2", "Edit text: line 3"]
    editor.space.lines.query.setText("Zeile 5")
    assert editor.shown(5, Column.NUMBER) == "6"
