"""Lines that arrive beneath the history, while a person edits, undoes and redoes."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from core.commands.projects.history import ProjectHistory
from core.commands.projects.settings import AddSpeaker, EditProject, MergeSpeaker, RemoveSpeaker, SettingsPatch
from core.commands.segments.operations import Add, AssignSpeaker, Delete, Retime, SetText, Split
from core.commands.sources import ReplaceSource
from core.errors import DubroomError
from core.library import Library
from core.model.history import JOB
from core.model.integrity import first_fault
from core.model.portions import Portion, with_portion
from core.model.project import Speaker, Unfinished
from core.model.segment import DubRow
from core.model.transcript import TimedLine
from tests.support.jobs import edit
from tests.support.media import silence, write_wav
from tests.support.projects import project_value

PORTION_MS = 9000


def unfinished_project(library, portions):
    duration_ms = portions * PORTION_MS
    project = project_value(0, duration_ms=duration_ms, unfinished=Unfinished(((0, duration_ms),)))
    speakers = {key: Speaker(key, f"Speaker {key}", heard_as=(key - 1,)) for key in (1, 2, 3)}
    library.projects.create(replace(project, speakers=speakers))
    return project.id


def land(library, project_id, number):
    """Three lines by the first two voices, each with a window that reaches beyond its speech."""
    starts = range(number * PORTION_MS + 100, (number + 1) * PORTION_MS, 3000)
    lines = [TimedLine(start, start + 2000, f"At {start}.", speaker=at % 2) for at, start in enumerate(starts)]
    rows = {
        at: DubRow(
            at, max(start - 200, 0), start + 2750, f"Um {start}.", translated_from=f"At {start}.", author="engine"
        )
        for at, start in enumerate(starts)
    }
    portion = Portion((number * PORTION_MS, (number + 1) * PORTION_MS), lines, "de", rows)
    with library.database.transaction():
        project = library.projects.get(project_id)
        first_id = library.history.unused_id(project)
        return library.history.commit_beneath(
            project, lambda state: with_portion(state, portion, first_id), portion.span, JOB
        )


def roll(library, project_id, action):
    library.bus.call(ProjectHistory(project_id=project_id, action=action))
    return library.projects.get(project_id)


def random_edit(library, project_id, draw):
    project = library.projects.get(project_id)
    row = draw.choice([*project.segments] or [None])
    time_ms, names = draw.randrange(project.settings.source.duration_ms), [s.name for s in project.speakers.values()]

    def to_project(**values):
        return lambda: library.bus.call(EditProject(project_id=project_id, **values))

    def to_lines(operation):
        return lambda: edit(library, project_id, operation)

    edits = [
        to_lines(Add(start_ms=time_ms, end_ms=time_ms + draw.choice([400, 2500]), source_text="Mine.")),
        to_project(settings=SettingsPatch(target_language=draw.choice(["de", "fr"]))),
        to_project(speakers=[AddSpeaker(name=f"Guest {time_ms}")]),
        to_project(speakers=[MergeSpeaker(name=draw.choice(names), into=draw.choice(names))]),
        *[lambda: roll(library, project_id, "undo")] * 3,
        lambda: roll(library, project_id, "redo"),
    ]
    if row:
        start_ms, end_ms = max(row.start_ms - draw.choice([0, 2000]), 0), row.end_ms + draw.choice([-500, 1500])
        edits += [
            to_lines(SetText(id=row.id, target_text=f"Meins {time_ms}.")),
            to_lines(Retime(id=row.id, start_ms=start_ms, end_ms=max(end_ms, 1))),
            to_lines(AssignSpeaker(id=row.id, speaker_name=draw.choice(names))),
            to_lines(Split(id=row.id, at_ms=(row.start_ms + row.end_ms) // 2)),
            to_lines(Delete(id=row.id)),
        ]
    with suppress(DubroomError):
        draw.choice(edits)()


@pytest.mark.parametrize("seed", range(12))
def test_every_state_of_the_history_is_sound_and_the_oldest_is_the_undisturbed_one(tmp_path, seed):
    draw = random.Random(seed)
    with Library(tmp_path) as library:
        disturbed, undisturbed = unfinished_project(library, 4), unfinished_project(library, 4)
        for number in draw.sample(range(4), 4):
            for _ in range(draw.randrange(7)):
                random_edit(library, disturbed, draw)
            entries = library.history.entries(disturbed)
            assert first_fault(land(library, disturbed, number)) is None
            assert library.history.entries(disturbed) == entries
            expected = land(library, undisturbed, number)
        last = project = library.projects.get(disturbed)
        undone = 0
        while library.history.ends(disturbed)[0]:
            assert first_fault(project := roll(library, disturbed, "undo")) is None
            undone += 1
        assert [one[1:] for one in project.segments] == [one[1:] for one in expected.segments]
        assert (project.settings, project.speakers) == (expected.settings, expected.speakers)
        for _ in range(undone):
            project = roll(library, disturbed, "redo")
        assert replace(project, revision=0) == replace(last, revision=0)
        while library.history.ends(disturbed)[1]:
            assert first_fault(project := roll(library, disturbed, "redo")) is None
    with Library(tmp_path) as library:
        assert library.projects.get(disturbed) == project


def test_a_merged_speaker_gets_the_lines_that_come_later_and_undo_gives_them_back(library):
    project_id = unfinished_project(library, 2)
    land(library, project_id, 0)
    with pytest.raises(DubroomError, match="yet to be transcribed"):
        library.bus.call(EditProject(project_id=project_id, speakers=[RemoveSpeaker(name="Speaker 3")]))
    library.bus.call(EditProject(project_id=project_id, speakers=[MergeSpeaker(name="Speaker 1", into="Speaker 2")]))
    project = land(library, project_id, 1)
    assert [one.speaker_id for one in project.segments] == [2] * 6
    assert (project.is_transcribed, list(project.speakers.values())) == (True, [Speaker(2, "Speaker 2")])
    assert [one.speaker_id for one in roll(library, project_id, "undo").segments] == [1, 2, 1] * 2


@pytest.mark.parametrize("start_ms", [100, 3100, 6100])
def test_undoing_a_line_gives_back_the_one_that_it_kept_out_wherever_that_lies_in_its_portion(library, start_ms):
    project_id = unfinished_project(library, 2)
    edit(library, project_id, Add(start_ms=start_ms, end_ms=start_ms + 2000, source_text="Mine."))
    assert f"At {start_ms}." not in [one.source_text for one in land(library, project_id, 0).segments]
    project = roll(library, project_id, "undo")
    assert [one.source_text for one in project.segments] == ["At 100.", "At 3100.", "At 6100."]


@pytest.mark.parametrize(("seconds", "left"), [(8, ()), (12, ((9000, 12_000),)), (25, ((9000, 25_000),))])
def test_what_is_left_to_transcribe_ends_with_a_new_source(library, tmp_path, seconds, left):
    project_id = unfinished_project(library, 2)
    before = land(library, project_id, 0)
    sound = write_wav(tmp_path / "other.wav", silence(seconds))
    library.bus.call(ReplaceSource(project_id=project_id, video_path=str(sound)))
    project = library.projects.get(project_id)
    assert (project.unfinished_spans, project.is_transcribed, first_fault(project)) == (left, not left, None)
    assert any(one.heard_as for one in project.speakers.values()) == bool(left)
    assert replace(roll(library, project_id, "undo"), revision=0) == replace(before, revision=0)


def test_a_project_cannot_be_unfinished_past_the_end_of_its_source():
    assert first_fault(project_value(0, duration_ms=9000, unfinished=Unfinished(((0, 9001),)))) == "unfinished"
