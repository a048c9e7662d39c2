"""The Captions panel, the style dialog, and the caption on the preview."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from core.commands.segments.operations import SetText
from core.commands.series.editing import ChangeSeries, MoveToSeries
from core.model.caption_style import PRESETS
from core.model.crop import Crop
from tests.support.projects import add_project

TEXT = "Wir kamen früh am Hafen an, aber das Boot war weg."


def with_a_caption(editor):
    editor.document.edit([SetText(id=2, target_text=TEXT)])
    editor.settle()
    editor.space.select_lines([2])
    return editor.panel("captions")


def place_cursor(field, before):
    field.setFocus()
    cursor = field.textCursor()
    cursor.setPosition(field.toPlainText().index(before))
    field.setTextCursor(cursor)


def test_a_break_is_moved_by_mouse_and_keyboard_and_undone(editor):
    panel, screen = with_a_caption(editor), editor.space.picture
    automatic = "Wir kamen früh am Hafen an,\naber das Boot war weg."
    assert panel.breaks.toPlainText() == screen.subtitle == automatic
    place_cursor(panel.breaks, "am Hafen")
    QTest.mouseDClick(panel.breaks.viewport(), Qt.MouseButton.LeftButton, pos=panel.breaks.cursorRect().center())
    editor.settle()
    assert screen.subtitle == "Wir kamen früh\nam Hafen an, aber das Boot war weg."
    place_cursor(panel.breaks, "aber")
    editor.keys("X", "Shift+Return")
    assert editor.line(2).target_breaks == "Wir kamen früh am Hafen an,\n\naber das Boot war weg."
    editor.keys("Delete")
    assert (screen.subtitle, editor.line(2).target_text) == (automatic, TEXT)
    editor.keys("Ctrl+Z")
    assert screen.subtitle == "Wir kamen früh am Hafen an,"
    editor.click(panel.reset)
    assert (screen.subtitle, editor.line(2).target_breaks) == (automatic, "")


def test_the_preview_follows_the_voice_that_is_heard(editor):
    editor.record({2: 1000})
    editor.player.seek(4500)
    assert editor.space.picture.subtitle == ""
    editor.pick(editor.space.preview.listening, "original")
    assert editor.space.picture.subtitle == "Zeile 2."


def test_the_panel_says_which_limit_a_caption_misses(editor):
    panel = with_a_caption(editor)
    editor.record({2: 1000})
    assert panel.verdict.text() == "Caption 1: Too fast to read."
    assert "hardToRead" in editor.document.states[2].problems


def test_a_style_is_previewed_live_and_saved_as_one_edit(editor):
    panel = with_a_caption(editor)
    editor.pick(panel.preset, "boxed")
    assert editor.project.settings.caption_style == PRESETS["boxed"]
    editor.click(panel.adjust)
    dialog = editor.front()
    before = dialog.preview.grab().toImage()
    dialog.numbers["size"].setValue(8)
    editor.click(dialog.automatic)
    dialog.numbers["line_count"].setValue(1)
    assert dialog.preview.grab().toImage() != before and len(dialog.preview.track.captions[0].lines) == 1
    assert editor.project.settings.caption_style == PRESETS["boxed"]
    editor.answer(dialog.primary)
    style = editor.project.settings.caption_style
    assert (style.size, style.line_count, style.box_opacity) == (8, 1, 75)
    editor.click_tool("undo")
    assert editor.project.settings.caption_style == PRESETS["boxed"]


def test_an_episodes_style_is_saved_for_its_series(open_editor, library):
    editor = open_editor(0)
    series = library.bus.call(ChangeSeries(name="Harbours")).data.series
    other = add_project(library, 0)
    library.bus.call(MoveToSeries(project_ids=[editor.id, other.id], series_id=series.id))
    editor.click(editor.panel("captions").adjust)
    dialog = editor.front()
    dialog.numbers["size"].setValue(8)
    editor.answer(dialog.for_series)
    assert editor.project.settings.caption_style.size == library.projects.get(other.id).settings.caption_style.size == 8


def test_the_caption_stays_inside_a_vertical_frame(editor):
    with_a_caption(editor)
    screen = editor.space.picture
    editor.until(lambda: editor.player.frame and editor.player.frame.start_ms == editor.player.position_ms)
    screen.crop_frame.set_crop(Crop("9:16", 0.2))
    assert max(map(len, screen.caption.lines)) <= 25

    def pixels():
        image = screen.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        return np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1).copy()

    captioned = pixels()
    screen.show_subtitles("none")
    rows, columns = np.nonzero(captioned != pixels())
    kept = screen.crop_frame.kept()
    assert kept.contains(columns.min(), rows.min()) and kept.contains(columns.max(), rows.max())
