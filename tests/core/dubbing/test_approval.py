"""No job changes an approved line, and any edit withdraws the approval."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.commands.dubs.existing_projects import DubProject, RetranslateSegments
from core.commands.glossaries import SetGlossaries
from core.commands.projects.history import ProjectHistory
from core.commands.projects.settings import EditProject, GlossaryItem, UpdateSpeaker
from core.commands.segments.approval import ApproveLines
from core.commands.segments.operations import KeepOriginal, Merge, Move, NewTake, SetComment, SetText, Split
from core.commands.segments.pace import EvenOutAcceleration
from core.commands.series.editing import ChangeSeries
from core.commands.series.patch import CastChange, GlossaryChange
from core.dubbing.plan import plan
from core.engines.models.folder import ModelFolder
from core.model.change import change_to, with_rows
from core.model.glossary import GlossaryEntry
from core.model.history import JOB
from core.model.integrity import first_fault
from core.model.job import Order
from core.model.project import Part, Speaker
from core.model.transcript import TimedLine, with_transcript
from tests.support.dubs import untranslated
from tests.support.jobs import at_first, edit, succeeded, targets, translations_arrive
from tests.support.projects import add_project, project_value, record

PROVISIONAL = Part("espeak:de", provisional=True)


def approve(library, project_id, *ids, language="de"):
    return library.bus.call(ApproveLines(project_id=project_id, language=language, ids=list(ids)))


def approved(library, project_id, language="de"):
    return [one.id for one in library.projects.get(project_id).in_language(language).segments if one.approved]


@pytest.mark.parametrize(
    ("operation", "german", "french"),
    [
        (SetComment(id=2, comment="Good"), [1, 2, 3], [1, 2, 3]),
        (SetText(id=2, target_text="Zeile 2."), [1, 2, 3], [1, 2, 3]),
        (SetText(id=2, target_text="Anders."), [1, 3], [1, 2, 3]),
        (Move(id=2, delta_ms=100), [1, 3], [1, 2, 3]),
        (NewTake(id=2), [1, 3], [1, 2, 3]),
        (KeepOriginal(id=2), [1, 3], [1, 2, 3]),
        (SetText(id=2, source_text="Other."), [1, 3], [1, 3]),
        (Split(id=2, at_ms=4000), [1, 3], [1, 3]),
        (Merge(ids=[1, 2]), [3], [3]),
    ],
)
def test_an_edit_withdraws_the_approval_and_undo_gives_it_back(library, operation, german, french):
    project = add_project(library, 3, also=("fr",), voice="server:alto")
    for language in ("de", "fr"):
        approve(library, project.id, 1, 2, 3, language=language)
    edit(library, project.id, operation)
    assert (approved(library, project.id), approved(library, project.id, "fr")) == (german, french)
    if german != [1, 2, 3]:
        library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
        assert approved(library, project.id) == approved(library, project.id, "fr") == [1, 2, 3]


def test_approving_confirms_an_outdated_line_and_passes_over_an_untranslated_one(library):
    project = add_project(library, 2, voice="server:alto")
    edit(library, project.id, SetText(id=1, source_text="New."), SetText(id=2, target_text=""))
    assert approve(library, project.id, 1, 2).warnings[0].segment_ids == (2,)
    assert approved(library, project.id) == [1]
    assert library.projects.get(project.id).segments.get(1).translated_from == "New."


def test_translating_again_neither_sends_nor_changes_approved_lines(library, video, server):
    project_id = untranslated(library, video, "server:talker")
    edit(library, project_id, *(SetText(id=key, target_text=f"Satz {key}.") for key in (1, 2, 3)))
    approve(library, project_id, 1)
    at_first(library, translations_arrive, lambda: approve(library, project_id, 2))
    accepted = library.bus.call(RetranslateSegments(project_id=project_id, all=True))
    assert [(one.code, one.segment_ids) for one in accepted.warnings] == [("approvedLinesKept", (1,))]
    assert library.jobs.wait(accepted.data.job_id, 60).state == "succeeded"
    assert targets(library, project_id) == ["Satz 1.", "Satz 2.", "THE WATER IS COLD."]


def test_fitting_and_evening_out_go_around_an_approved_line(library, video):
    project = add_project(library, 3, video)
    record(library, project.id, dict.fromkeys((1, 2, 3), 2900))
    approve(library, project.id, 2)
    before = library.projects.get(project.id).segments
    succeeded(library, DubProject(project_id=project.id, installed_only=True))
    library.bus.call(EvenOutAcceleration(project_id=project.id))
    after = library.projects.get(project.id)
    assert [after.segments.get(key) == before.get(key) for key in (1, 2, 3)] == [False, True, False]
    assert first_fault(after) is None


def test_the_history_drops_whatever_any_job_would_do_to_an_approved_line(library):
    project = add_project(library, 2, also=("fr",))
    approve(library, project.id, 1, language="fr")
    with library.database.transaction():
        project = library.projects.get(project.id)
        lines = {key: line._replace(source_text="Heard.") for key, line in project.transcript.items()}
        project, _ = library.history.commit(project, change_to(project, lines=lines), JOB, "Job")
        for language in ("de", "fr"):
            seen = project.in_language(language)
            change = with_rows(seen, (one._replace(target_text="Job.") for one in seen.segments))
            project, _ = library.history.commit(project, change, JOB, "Job")
    assert [line.source_text for line in project.transcript.values()] == ["Line 1.", "Heard."]
    assert (targets(library, project.id), targets(library, project.id, "fr")) == (["Job."] * 2, ["fr 1.", "Job."])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 11_000), st.integers(1, 4000)), min_size=1, max_size=8), st.integers(1, 3))
def test_a_new_transcript_leaves_a_line_that_is_approved_in_any_language(spans, key):
    project = project_value(3, also=("fr",), duration_ms=16_000).in_language("fr")
    line = project.segments.get(key)._replace(approved=True, end_ms=key * 3000)
    project = with_rows(project, [line]).apply(project)
    timed = [TimedLine(start, start + length, "Heard.") for start, length in sorted(spans)]
    after = with_transcript(project, timed, "en").apply(project)
    assert after.in_language("fr").segments.get(key) == line
    assert first_fault(after) is None


def test_history_entries_stay_small_beside_a_large_glossary_and_roll_both_ways(library):
    glossary = tuple(GlossaryEntry(f"phrase {number}", f"Wort {number}") for number in range(4999))
    project = add_project(library, 2, glossary=glossary, voice="server:alto")
    states = [library.projects.get(project.id)]
    new = GlossaryEntry("new", "neu")
    for edited in ((*glossary[:9], new, *glossary[9:]), None, (*glossary[:9], new, *glossary[10:]), glossary):
        faster = EditProject(project_id=project.id, speakers=[UpdateSpeaker(name="Speaker 1", speed=1.2)])
        command = SetGlossaries(project_id=project.id, glossaries={"de": edited}) if edited else faster
        assert len(library.history.stored_change(project.id, library.bus.call(command).data.history_entry_id)) < 1000
        states.append(library.projects.get(project.id))
    ids = [0, *(entry.id for entry in reversed(library.history.entries(project.id)))]
    for number in (0, 3, 1, 4, 2):
        library.bus.call(ProjectHistory(project_id=project.id, action="rollTo", entry_id=ids[number]))
        assert replace(library.projects.get(project.id), revision=0) == replace(states[number], revision=0)


def test_a_new_pronunciation_withdraws_the_approval_of_the_lines_that_it_changes(library):
    project = add_project(library, 3, also=("fr",))
    edit(library, project.id, SetText(id=3, target_text="Zeile 2.", spoken_text="Zwei."))
    for language in ("de", "fr"):
        approve(library, project.id, 1, 2, 3, language=language)
    glossary = (GlossaryEntry("Line 1", "Zeile 1"), GlossaryEntry("Line 2", "Zeile 2", "Zeile zwo"))
    library.bus.call(SetGlossaries(project_id=project.id, glossaries={"de": glossary}))
    assert (approved(library, project.id), approved(library, project.id, "fr")) == ([1, 3], [1, 2, 3])
    library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    assert approved(library, project.id) == [1, 2, 3]


def episode(library, video, is_recorded):
    """The Doctor has a voice that casting chose for now, and line 1 is approved. The series has no voice for him."""
    series = library.bus.call(ChangeSeries(name="Harbour", languages=["de"], cast=[CastChange(name="Doctor")]))
    series, project = series.data.series, add_project(library, 2, video)
    doctor, dub = Speaker(1, "Doctor", member_id=series.cast[0].id), replace(project.dub, parts={1: PROVISIONAL})
    project = library.projects.get(project.id)
    library.history.commit(project, change_to(project, speakers={1: doctor}, dubs={"de": dub}), JOB, "Job")
    library.series.enrol(project.id, series.id)
    record(library, project.id, {1: 1900} if is_recorded else {})
    approve(library, project.id, 1)
    return series.id, project.id


@pytest.mark.parametrize("is_recorded", [True, False])
def test_casting_keeps_the_voice_in_which_an_approved_line_is_recorded(library, video, tmp_path, is_recorded):
    project = library.projects.get(episode(library, video, is_recorded)[1])
    inventory = library.dubbing.inventory()
    inventory = replace(inventory, engines=replace(inventory.engines, models=ModelFolder(tmp_path / "none")))
    made = plan(project, Order(("de",), voice="missing", fit=True, install=True), inventory)
    assert ([one.id for one in made.engines("voice")] == [PROVISIONAL.voice]) == is_recorded


@pytest.mark.parametrize(("is_recorded", "voice"), [(True, "espeak:de"), (False, "espeak:nl")])
def test_a_dub_gives_the_casts_voice_only_until_an_approved_line_is_recorded(library, video, is_recorded, voice):
    series_id, project_id = episode(library, video, is_recorded)
    series = library.series.get(series_id)
    learnt = replace(series.cast[0], parts={"de": Part("espeak:nl", voice_chosen=True)})
    library.series.save(series.with_member(learnt))
    succeeded(library, DubProject(project_id=project_id, installed_only=True))
    project = library.projects.get(project_id)
    assert (project.dub.part(1).voice, approved(library, project_id)) == (voice, [1])
    assert not library.recordings.of(project).missing(project.segments)


def test_a_series_keeps_an_approved_lines_voice_and_its_pronunciation_withdraws_the_approval(library, video):
    series_id, project_id = episode(library, video, is_recorded=True)
    doctor = CastChange(name="Doctor", language="de", voice="espeak:nl")
    library.bus.call(ChangeSeries(series_id=series_id, cast=[doctor]))
    assert (library.projects.get(project_id).dub.part(1), approved(library, project_id)) == (PROVISIONAL, [1])
    entries = [GlossaryItem(source="Line", target="Zeile", say_as="Zaile")]
    library.bus.call(ChangeSeries(series_id=series_id, glossaries=[GlossaryChange(language="de", entries=entries)]))
    assert approved(library, project_id) == []
