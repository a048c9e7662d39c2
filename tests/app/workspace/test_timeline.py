from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QTreeWidget

from app.theme import theme
from app.workspace.timeline import blocks, dragging
from app.workspace.timeline.canvas import fitted
from core.commands.projects.settings import AddSpeaker, EditProject
from core.commands.segments.operations import Add, Delete
from core.model.project import Dub
from core.model.segment import DubRow, DubRows, Line
from tests.support.projects import add_project, project_value

ALT, SHIFT, CTRL = (getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("Alt", "Shift", "Control"))


def near(*times_ms):
    return pytest.approx(times_ms, abs=40)


def test_a_drag_is_shown_at_once_and_saved_as_one_step(editor):
    editor.grab(editor.point(4000), editor.point(4500))
    assert (editor.document.shown.segments.get(2).start_ms,) == near(3500)
    assert editor.window_of(2) == (3000, 5000)
    assert 2 in editor.library.leases.segment_ids(editor.project)
    editor.let_go(editor.point(4500))
    assert editor.window_of(2) == near(3500, 5500)
    assert editor.line(2).spoken_start_ms == 3000
    assert editor.labels() == ["Move: line 2"]
    assert not editor.library.leases.segment_ids(editor.project)


def test_escape_abandons_a_drag(editor):
    editor.grab(editor.point(4000), editor.point(4500))
    editor.keys("Escape")
    editor.let_go(editor.point(4500))
    assert (editor.labels(), editor.document.draft) == ([], None)


def test_a_line_stops_at_its_neighbour_unless_shift_pushes_it(editor):
    editor.drag(editor.point(4000), editor.point(9000))
    assert editor.window_of(2) == (4000, 6000)
    editor.drag(editor.point(5970), editor.point(6570), SHIFT)
    assert (editor.window_of(2), editor.window_of(3)) == (near(4000, 6600), near(6600, 8000))


def test_trimming_snaps_to_the_recordings_natural_length_unless_alt_is_held(editor):
    editor.record({2: 2600})
    editor.drag(editor.point(5000), editor.point(5520))
    assert editor.window_of(2) == (3000, 5600)
    editor.drag(editor.point(5600, lane=0), editor.point(5500, lane=0), ALT)
    assert editor.window_of(2) == near(3000, 5500)
    editor.drag(editor.point(3000), editor.point(5400))
    assert editor.line(2).window_ms == 200


def test_ripple_takes_later_lines_along_and_subtitles_can_follow(editor):
    editor.click_tool("ripple")
    editor.click_tool("spoken")
    editor.drag(editor.point(7000), editor.point(9000))
    assert [row.start_ms for row in editor.project.segments] == near(0, 3000, 8000, 11000, 14000)
    assert editor.line(5).untimed


def test_a_ripple_that_is_only_partly_drafted_moves_every_later_line(open_editor, library):
    editor = open_editor(project=add_project(library, 400))
    editor.click_tool("ripple")
    editor.grab(editor.point(4000), editor.point(5500))
    shift_ms = editor.document.shown.segments.get(3).start_ms - 6000
    editor.let_go(editor.point(5500))
    assert shift_ms > 1000
    assert [row.start_ms - row.spoken_start_ms for row in editor.project.segments] == [0] + [shift_ms] * 399


def test_selected_lines_move_together_and_into_another_speakers_lane(editor):
    editor.library.bus.call(EditProject(project_id=editor.id, speakers=[AddSpeaker(name="Ana")]))
    editor.settle()
    editor.drag(editor.point(4000), editor.point(4000))
    editor.drag(editor.point(10000), editor.point(10000), CTRL)
    editor.drag(editor.point(10000), editor.point(10100, lane=2))
    assert [(row.start_ms, row.speaker_id) for row in editor.project.segments][1:4] == [(3000, 2), (6000, 1), (9000, 2)]


def test_dragging_in_a_gap_draws_a_line(editor):
    editor.drag(editor.point(5300), editor.point(7000))
    assert editor.window_of(6) == near(5300, 6000)
    assert editor.document.selection == {6}


def test_scrubbing_then_splitting_merging_and_adding_by_key(editor):
    editor.drag(editor.point(1000, lane=0), editor.point(4000, lane=0))
    assert (editor.player.position_ms,) == near(4000)
    editor.keys("S")
    assert [editor.line(key).target_text for key in (2, 6)] == ["Zeile", "2."]
    editor.keys("Up", "M")
    assert (editor.line(2).target_text, editor.window_of(2)) == ("Zeile 2.", (3000, 5000))
    editor.keys("N")
    editor.type("Neu")
    editor.keys("Return")
    assert (editor.line(6).target_text, editor.window_of(6)) == ("Neu", (5000, 6000))


def test_keys_trim_and_nudge(editor):
    editor.click_cell(2)
    editor.player.seek(5500)
    editor.keys("O", "Alt+Left", "Alt+Left")
    assert editor.window_of(2) == (2900, 5400)


def test_zooming_keeps_the_time_under_the_pointer(editor):
    point = editor.point(9000)
    turn = QPointF(point), QPointF(point), QPoint(), QPoint(0, 600), Qt.MouseButton.NoButton, CTRL
    QApplication.sendEvent(editor.timeline.viewport(), QWheelEvent(*turn, Qt.ScrollPhase.NoScrollPhase, False))
    geometry = editor.timeline.view_geometry
    assert geometry.end_ms - geometry.start_ms < 7000
    assert (geometry.time_at(point.x()),) == near(9000)
    editor.click_cell(1)
    assert editor.timeline.view_geometry.start_ms == 0
    editor.keys("Ctrl+0")
    assert editor.timeline.view_geometry.end_ms >= 18000


def test_the_waveforms_are_drawn_at_any_zoom(open_editor):
    editor = open_editor(400, video=None)
    for factor in (1, 1e-9, 1e9):
        editor.timeline.zoom(factor)
        editor.window.grab()
    editor = open_editor()
    editor.record({1: 1000})
    editor.until(lambda: editor.timeline.waveforms.recordings)
    image, geometry = editor.timeline.viewport().grab().toImage(), editor.timeline.view_geometry
    colours = [image.pixelColor(editor.point(time_ms, lane=0)) for time_ms in (4500, 5500)]
    assert colours == [theme.speaker_colour(0), theme.colour("outline")]
    y = round(geometry.block(editor.line(1)).bottom()) - 14
    spoken, spare = (image.pixelColor(editor.point(time_ms).x(), y) for time_ms in (500, 1500))
    assert spoken == theme.speaker_colour(0) != spare


def test_evening_out_is_previewed_before_it_is_applied(editor):
    editor.record({2: 2800})
    editor.click_tool("even_out")
    item = editor.dialog().findChild(QTreeWidget).topLevelItem(0)
    assert [item.text(column) for column in range(3)] == ["Zeile 2.", "1.40×", "1.12×"]
    assert (editor.document.shown.segments.get(2).window_ms, editor.line(2).window_ms) == (2500, 2000)
    editor.answer(editor.dialog().primary)
    assert editor.line(2).window_ms == 2500
    editor.click_tool("even_out")
    assert editor.session.notes == ["No hurried line has a pause beside it to stretch into."]


@st.composite
def projects(draw):
    rows, end_ms = [], 0
    spans = st.tuples(st.sampled_from([0, 60, 900]), st.sampled_from([100, 700, 1000, 2500]))
    for key, (gap_ms, length_ms) in enumerate(draw(st.lists(spans, min_size=1, max_size=5)), 1):
        start_ms, end_ms = end_ms + gap_ms, end_ms + gap_ms + length_ms
        rows.append(DubRow(key, start_ms, end_ms))
    project = project_value(0, duration_ms=end_ms + draw(st.sampled_from([0, 500])))
    transcript = {row.id: Line(*row[:3], 1) for row in rows}
    return replace(project, transcript=transcript, dubs={tag: Dub(rows=DubRows(rows)) for tag in ("de", "fr")})


@given(projects(), st.data(), st.integers(-20_000, 20_000), st.booleans(), st.booleans())
def test_no_drag_is_ever_refused(project, data, time_ms, ripple, push):
    modes = dragging.EditModes(ripple=ripple)
    rows = sorted(data.draw(st.sets(st.sampled_from(list(project.segments)), min_size=1)), key=lambda row: row.id)
    for operations in (
        dragging.moved(project, rows, time_ms, modes),
        dragging.trimmed(project, rows[0], "start", time_ms, modes, push),
        dragging.trimmed(project, rows[0], "end", time_ms, modes, push),
        dragging.drawn(project, abs(time_ms) // 2, data.draw(st.integers(-500, 20_000)), 1),
    ):
        after = dragging.change_of(project, operations).apply(project)
        assert after.segments.at(-1).end_ms <= project.settings.source.duration_ms


def test_a_short_line_is_trimmed_from_just_outside_its_block(editor):
    editor.document.edit([Add(start_ms=5300, end_ms=5560)])
    editor.settle()
    assert editor.timeline.view_geometry.block(editor.line(6)).width() < 12
    editor.drag(editor.point(5560) + QPoint(2, 0), editor.point(5800) + QPoint(2, 0), ALT)
    assert editor.window_of(6) == near(5300, 5800)
    editor.drag(editor.point(5300), editor.point(5790), ALT)
    assert editor.line(6).window_ms == 200


def test_a_short_block_shows_its_text_in_it_or_after_it(editor, monkeypatch):
    drawn = []
    monkeypatch.setattr(blocks, "fitted", lambda *arguments: drawn.append(fitted(*arguments)) or drawn[-1])
    editor.document.edit([Add(start_ms=5000, end_ms=5600, target_text="Ja"), Add(start_ms=15000, end_ms=15200)])
    editor.document.edit([Add(start_ms=8000, end_ms=8200, target_text="Oh!")])
    editor.settle()
    editor.window.grab()
    assert {"Ja", "Oh!", "8"} <= set(drawn)


def test_zoomed_far_out_a_lane_shows_its_own_lines_and_follows_an_edit(open_editor):
    editor = open_editor(400, video=None)
    editor.timeline.zoom_to_fit()
    editor.document.edit([Delete(id=key) for key in range(101, 151)])
    editor.settle()
    editor.document.select(range(301, 351))
    image = editor.timeline.viewport().grab().toImage()
    lines, gap, selected = (image.pixelColor(editor.point(time_ms)) for time_ms in (100_000, 380_000, 1_000_000))
    assert lines != gap == theme.colour("surface")
    assert selected == theme.colour("accent")
