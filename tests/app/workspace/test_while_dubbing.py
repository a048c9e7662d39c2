"""The workspace while a first dub adds its lines portion by portion."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from app.theme import theme
from app.workspace.table.model import Column
from core.commands.base import Reply
from core.commands.queue import DubNext
from core.dubbing.service import Dubbing
from core.events import PendingChanged, RecordingsChanged
from core.model.change import change_to
from core.model.history import JOB
from core.model.portions import Portion, with_portion
from core.model.project import Unfinished
from core.model.segment import DubRow
from core.model.transcript import TimedLine
from tests.support.media import tone_db
from tests.support.projects import add_project, record

DUB_HZ = 0.17 * 16000 / 6.2832


@pytest.fixture
def jumps(monkeypatch):
    """The times that the job is asked to go on from."""
    asked = []
    monkeypatch.setattr(DubNext, "run", lambda command, _: asked.append(command.time_ms) or Reply(None))
    return asked


def save(library, project_id, change_of):
    with library.database.transaction():
        project = library.projects.get(project_id)
        library.projects.save(project, change_of(project), JOB)


def unfinished_project(library, **options):
    def begin(project):
        whole = Unfinished(((0, project.settings.source.duration_ms),))
        return change_to(project, replace(project.settings, unfinished=whole))

    project_id = add_project(library, 0, **options).id
    save(library, project_id, begin)
    return library.projects.get(project_id)


def arrive(library, project_id, start_s, end_s):
    """A portion with one line in each second. The line that starts at second N has the id N + 1."""
    lines = [TimedLine(1000 * at, 1000 * at + 900, f"Line {at}.") for at in range(start_s, end_s)]
    rows = {
        index: DubRow(0, one.start_ms, one.end_ms, "Zeile.", translated_from=one.source_text, author="engine")
        for index, one in enumerate(lines)
    }
    portion = Portion((1000 * start_s, 1000 * end_s), lines, "de", rows)
    save(library, project_id, lambda project: with_portion(project, portion, start_s + 1))


@pytest.mark.parametrize("line_id", [101, 125])
def test_typing_selection_and_scroll_outlast_portions_on_either_side(open_editor, library, line_id):
    editor = open_editor(project=unfinished_project(library, duration_ms=300_000))
    arrive(library, editor.id, 100, 140)
    editor.settle()
    editor.space.select_lines([line_id])
    editor.edit_cell(line_id)
    editor.keys("End")
    editor.type(" Neu")
    field, place = editor.table.editor, editor.table.editor.geometry()
    heard = tuple(TimedLine(1000 * at, 1000 * at + 900, f"Heard {at}.") for at in (50, 200))
    library.events.publish(PendingChanged(editor.id, heard))
    arrive(library, editor.id, 0, 30)
    arrive(library, editor.id, 140, 150)
    editor.settle()
    assert (field.hasFocus(), field.geometry(), editor.document.selection) == (True, place, {line_id})
    assert [editor.table.lines.index(at, Column.SOURCE).data() for at in (29, 30, 31, 81)] == [
        "Line 29.",
        "Heard 50.",
        "Line 100.",
        "Heard 200.",
    ]
    editor.type("!")
    editor.keys("Return")
    assert (editor.line(line_id).target_text, editor.shown(101, Column.NUMBER)) == ("Zeile. Neu!", "31")
    editor.space.select_lines([30])
    editor.keys("Alt+Down")
    assert editor.document.selection == {101}


def test_playing_goes_on_and_picks_up_a_portions_lines(open_editor, library, video, loudspeakers):
    editor = open_editor(project=unfinished_project(library, video=video, voice="server:alto"))
    editor.keys("Ctrl+2", "Space")
    editor.until(lambda: editor.player.position_ms)
    arrive(library, editor.id, 0, 15)
    record(library, editor.id, {1: 900})
    editor.record({2: 900})
    editor.until(lambda: tone_db(loudspeakers[0].samples[-4800:], DUB_HZ) > -30)
    assert (len(loudspeakers), editor.player.rate) == (1, 1)


def test_playing_waits_at_the_edge_of_what_is_dubbed_and_goes_on_with_the_next_portion(
    open_editor, library, video, loudspeakers, held_job, jumps
):
    editor = open_editor(project=unfinished_project(library, video=video, voice="server:alto"))
    player, screen = editor.player, editor.space.picture
    held_job(project_id=editor.id)
    arrive(library, editor.id, 0, 2)
    editor.settle()
    player.seek(1800)
    editor.until(lambda: jumps)
    editor.keys("Ctrl+2", "Space")
    editor.until(lambda: player.is_waiting and len(jumps) == 2)
    assert (player.position_ms, screen.note, jumps) == (2000, "Waiting for the dub…", [1800, 2000])
    arrive(library, editor.id, 2, 15)
    record(library, editor.id, {3: 900})
    editor.record({4: 900})
    editor.until(lambda: player.position_ms > 2000 and tone_db(loudspeakers[-1].samples[-4800:], DUB_HZ) > -30)
    assert (player.is_waiting, screen.note) == (False, "")

    player.seek(16_000)
    assert player.is_waiting
    editor.keys("Ctrl+1")
    editor.until(lambda: player.position_ms > 16_000)
    assert screen.note == "Not dubbed yet"
    editor.keys("Ctrl+3")
    editor.until(lambda: player.is_waiting)
    held_job.release.set()
    editor.until(lambda: not player.rate)
    editor.keys("Space")
    assert (player.rate, player.is_waiting, screen.note) == (1, False, "Not dubbed yet")


def test_the_picture_promises_a_dub_only_while_a_job_is_making_one(open_editor, library, held_job):
    editor = open_editor(project=add_project(library, 0))
    held_job(project_id=editor.id)
    editor.until(lambda: editor.space.picture.note)
    held_job.release.set()
    editor.until(lambda: not editor.document.is_being_transcribed)
    assert editor.space.picture.note == ""


def test_no_edit_takes_the_place_of_lines_that_are_still_to_come(open_editor, library):
    editor = open_editor(project=unfinished_project(library, duration_ms=20_000))
    arrive(library, editor.id, 0, 3)
    arrive(library, editor.id, 10, 13)
    editor.settle()
    editor.space.select_lines([3])
    editor.keys("M", "N")
    assert editor.session.notes == [
        "The lines between these are not transcribed yet. Merge them once that part is ready.",
        "That part has no lines yet. Add yours once it is ready.",
    ]
    editor.drag(editor.point(5000), editor.point(8000))
    editor.drag(editor.point(2890), editor.point(7000), Qt.KeyboardModifier.ShiftModifier)
    editor.space.select_lines([11, 12, 13])
    editor.drag(editor.point(10_450), editor.point(6000))
    assert (editor.window_of(3), editor.window_of(11)) == ((2000, 3000), (10_000, 10_900))
    assert not editor.space.tools.records["ripple"].enabled()
    arrive(library, editor.id, 3, 10)
    assert len(editor.project.transcript) == 13


def test_a_line_is_voiced_by_a_later_portion_that_says_the_same(open_editor, library):
    editor = open_editor(project=unfinished_project(library, voice="server:alto", duration_ms=20_000))
    arrive(library, editor.id, 0, 3)
    editor.until(lambda: (progress := editor.languages.progress.of("de")) and progress.lacks)
    assert editor.shown(1, Column.VOICE) == "Needs a voice"
    record(library, editor.id, {1: 900})
    library.events.publish(RecordingsChanged(editor.id, "de", (2**30,)))
    editor.until(lambda: editor.shown(1, Column.VOICE).startswith("Voiced"))
    editor.until(lambda: not editor.languages.progress.of("de").lacks)


def test_a_new_voice_is_heard_in_the_finished_part_at_once(open_editor, library, monkeypatch):
    voiced = []
    monkeypatch.setattr(Dubbing, "voice_edited", lambda _, project, ids: voiced.extend(ids))
    editor = open_editor(project=unfinished_project(library, voice="server:alto", duration_ms=20_000))
    arrive(library, editor.id, 0, 3)
    editor.settle()
    speed = editor.panel("speakers").cards[1].speed
    speed.setFocus()
    editor.keys("Up", "Return")
    assert sorted(voiced) == [1, 2, 3]


def test_the_table_goes_to_the_lines_that_arrive_where_the_playhead_waits(
    open_editor, library, loudspeakers, held_job, jumps
):
    editor = open_editor(project=unfinished_project(library, duration_ms=300_000))
    held_job(project_id=editor.id)
    arrive(library, editor.id, 0, 40)
    editor.settle()
    editor.player.seek(210_000)
    editor.keys("Space")
    arrive(library, editor.id, 200, 240)
    editor.until(lambda: any(key > 210 for key in editor.document.survey.in_view))
    held_job.release.set()


def test_the_page_shows_what_is_left_and_a_jump_steers_the_job(person, library, held_job, jumps):
    project = unfinished_project(library, duration_ms=300_000)
    arrive(library, project.id, 0, 10)
    page = person.open(project)
    assert page.unfinished.text() == "Only 0:10 of 5:00 is ready. Dub finishes it."
    bar = page.workspace.timeline.horizontalScrollBar()
    band = bar.grab().toImage()
    assert [band.pixelColor(x, 1) for x in (5, bar.width() // 2)] == list(map(theme.colour, ("accent_fill", "border")))
    held_job(project_id=project.id)
    person.wait(lambda: page.unfinished.text() == "0:10 of 5:00 is ready")
    for time_ms in (100_000, 200_000):
        page.workspace.player.seek(time_ms)
    assert person.wait(lambda: jumps) == [200_000]
    arrive(library, project.id, 10, 300)
    person.wait(page.unfinished.isHidden)
    held_job.release.set()
