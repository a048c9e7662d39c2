"""What a person may do to a project while its first dub arrives in portions, or lies stopped part of the way."""

import shutil
import threading
from collections import Counter
from dataclasses import replace

import pytest

from core.commands.dubs.existing_projects import DubProject, RetranscribeProject
from core.commands.dubs.stopped_jobs import ContinueJob
from core.commands.projects.history import ProjectHistory
from core.commands.projects.settings import EditProject, MergeSpeaker, SettingsPatch, UpdateSpeaker
from core.commands.queue import DubNext
from core.commands.series.editing import ChangeSeries, MoveToSeries
from core.commands.sources import ReplaceSource
from core.engines.engine import Engines
from core.events import PendingChanged, ProjectChanged, RecordingsChanged
from core.model.integrity import first_fault
from core.model.review import lack
from tests.support.assistant import wait_until
from tests.support.jobs import at_first, finished, succeeded, warned
from tests.support.media import silence, write_wav
from tests.support.projects import add_project
from tests.support.providers import Answer
from tests.support.scripted_speech import DURATION_MS, STEP_MS, ScriptedRecogniser, use_scripted_recogniser

LINES = DURATION_MS // STEP_MS
RATE = 8000


@pytest.fixture
def new_project(library, server, monkeypatch, tmp_path):
    use_scripted_recogniser(monkeypatch)
    sound = write_wav(tmp_path / "talk.wav", silence(DURATION_MS // 1000, RATE), RATE)
    return lambda **options: add_project(library, 0, sound, translator="server:any", **options).id


def dub(project_id):
    return DubProject(project_id=project_id, installed_only=True)


def lines_arrive(event):
    return isinstance(event, ProjectChanged) and event.actor.kind == "job" and event.change.created_ids


def after_the_first_portion(library, project_id, kind, action):
    at_first(library, lambda event: isinstance(event, kind) and library.projects.get(project_id).transcript, action)


def cancel(library):
    library.jobs.stop(library.jobs.active()[0].id)


def stop_after_the_first_portion(library, project_id):
    at_first(library, lines_arrive, lambda: cancel(library))
    job = finished(library, dub(project_id))
    assert job.state == "cancelled"
    return job


def roll(library, project_id, action):
    library.bus.call(ProjectHistory(project_id=project_id, action=action))
    return library.projects.get(project_id)


def paid_twice(server):
    return [text for text, times in Counter(server.paid_texts()).items() if times > 1]


@pytest.mark.parametrize(
    "operation", [UpdateSpeaker(name="Speaker 1", speed=1.2), MergeSpeaker(name="Speaker 1", into="Speaker 2")]
)
def test_the_portion_that_is_under_way_arrives_in_a_voice_that_was_changed_meanwhile(
    library, server, new_project, operation
):
    project_id, lacks = new_project(), []

    def note(event):
        if lines_arrive(event):
            voicing = library.recordings.of(event.project).voicing
            lacks.extend(lack(event.project, event.project.segments.get(key), voicing) for key in lines_arrive(event))

    library.events.subscribe(note)
    change = EditProject(project_id=project_id, speakers=[operation])
    after_the_first_portion(library, project_id, RecordingsChanged, lambda: library.bus.call(change))
    succeeded(library, dub(project_id))
    assert (lacks, paid_twice(server)) == ([None] * LINES, [])


def test_undo_does_not_take_back_the_voices_that_a_first_dub_chose(library, new_project, monkeypatch):
    project_id = new_project()
    # New speakers then get their voices from the job's casting, as when those are still to be downloaded.
    monkeypatch.setattr(Engines, "installed_voices", lambda self, language: [])
    stop_after_the_first_portion(library, project_id)
    assert {part.voice for part in roll(library, project_id, "undo").dub.parts.values()} == {"espeak:de"}


def test_portions_arrive_while_redo_would_remove_the_language_on_screen(library, new_project):
    project_id = new_project(also=("fr",))

    def look_at_a_language_whose_removal_was_undone():
        library.bus.call(EditProject(project_id=project_id, remove_language="fr"))
        roll(library, project_id, "undo")
        library.bus.call(EditProject(project_id=project_id, settings=SettingsPatch(target_language="fr")))
        at_first(library, lines_arrive, lambda: cancel(library))

    after_the_first_portion(library, project_id, PendingChanged, look_at_a_language_whose_removal_was_undone)
    assert finished(library, dub(project_id)).state == "cancelled"
    lines, project = library.projects.get(project_id).transcript, roll(library, project_id, "redo")
    assert (project.languages, project.transcript, first_fault(project)) == (["de"], lines, None)


@pytest.mark.parametrize(("language", "is_warned_of"), [("nl", True), ("en-GB", False)])
def test_the_job_says_that_it_went_on_hearing_a_source_language_that_was_corrected(
    library, new_project, language, is_warned_of
):
    project_id = new_project(source_language="")
    change = EditProject(project_id=project_id, settings=SettingsPatch(source_language=language))
    after_the_first_portion(library, project_id, PendingChanged, lambda: library.bus.call(change))
    assert ("sourceLanguageChanged" in warned(succeeded(library, dub(project_id)))) == is_warned_of


def test_translations_that_come_after_a_cancel_are_not_paid_for_again_in_another_portion(library, server, new_project):
    project_id, may_answer = new_project(), threading.Event()

    def cancel_first(request):
        cancel(library)
        return Answer(wait=may_answer)

    def jump():
        library.bus.call(DubNext(project_id=project_id, time_ms=100_000))
        server.rule = cancel_first

    at_first(library, lines_arrive, jump)
    job = finished(library, dub(project_id))
    server.rule = lambda request: Answer()
    may_answer.set()
    wait_until(lambda: not any(thread.name == "provider request" for thread in threading.enumerate()))
    succeeded(library, ContinueJob(job_id=job.id))
    assert (len(server.paid_texts()), paid_twice(server)) == (LINES, [])


def test_a_project_that_joins_a_series_unfinished_has_all_its_speakers_named_at_the_end(library, new_project):
    job = stop_after_the_first_portion(library, project_id := new_project())
    series = library.bus.call(ChangeSeries(name="Talks")).data.series
    [outcome] = library.bus.call(MoveToSeries(project_ids=[project_id], series_id=series.id)).data
    assert (outcome.job_id, outcome.error) == (None, None)
    succeeded(library, ContinueJob(job_id=job.id))
    assert [bool(one.member_id) for one in library.projects.get(project_id).speakers.values()] == [True] * 3


def test_undoing_a_new_source_takes_away_the_lines_that_were_heard_in_it(library, new_project, tmp_path):
    stop_after_the_first_portion(library, project_id := new_project())
    before, other = library.projects.get(project_id), write_wav(tmp_path / "other.wav", silence(200, RATE), RATE)
    library.bus.call(ReplaceSource(project_id=project_id, video_path=str(other)))
    succeeded(library, dub(project_id))
    whole = library.projects.get(project_id)
    library.bus.call(ProjectHistory(project_id=project_id, action="rollTo", entry_id=0))
    project = library.projects.get(project_id)
    assert (project.settings, project.speakers, project.transcript) == (
        before.settings,
        before.speakers,
        before.transcript,
    )
    project = roll(library, project_id, "redo")
    assert (project.settings, project.transcript, first_fault(project)) == (whole.settings, whole.transcript, None)


def test_transcribing_an_unfinished_project_again_replaces_nothing_until_it_is_whole(library, new_project):
    stop_after_the_first_portion(library, project_id := new_project())
    before, again = library.projects.get(project_id), RetranscribeProject(project_id=project_id)
    at_first(library, lambda event: isinstance(event, PendingChanged) and event.lines, lambda: cancel(library))
    assert (finished(library, again).state, library.projects.get(project_id)) == ("cancelled", before)
    succeeded(library, again)
    project = library.projects.get(project_id)
    assert (project.is_transcribed, len(project.transcript), first_fault(project)) == (True, LINES, None)


def stop_before_any_line(library, project_id):
    at_first(library, lambda event: isinstance(event, ProjectChanged), lambda: cancel(library))
    job, project = finished(library, dub(project_id)), library.projects.get(project_id)
    assert (job.state, project.unfinished_spans, project.transcript) == ("cancelled", ((0, DURATION_MS),), {})
    return job


def test_a_dub_that_stopped_before_any_line_takes_its_speakers_and_language_from_a_new_source(
    library, new_project, tmp_path, monkeypatch
):
    hear = ScriptedRecogniser.run

    def one_dutch_speaker(self, request, host, answers):
        for heard in hear(self, replace(request, language="nl"), host, answers):
            yield replace(heard, lines=tuple(replace(one, speaker=0) for one in heard.lines), speaker_pitches_hz=(90,))

    with monkeypatch.context() as patch:
        patch.setattr(ScriptedRecogniser, "run", one_dutch_speaker)
        job = stop_before_any_line(library, project_id := new_project(source_language=""))
    other = write_wav(tmp_path / "other.wav", silence(DURATION_MS // 1000, 2 * RATE), 2 * RATE)
    library.bus.call(ReplaceSource(project_id=project_id, video_path=str(other)))
    assert "sourceLanguageChanged" not in warned(succeeded(library, ContinueJob(job_id=job.id, installed_only=True)))
    project = library.projects.get(project_id)
    assert (project.settings.source_language, len(project.transcript), first_fault(project)) == ("en", LINES, None)
    assert [one.pitch_hz for one in project.speakers.values()] == [110, 210, 180]


@pytest.mark.parametrize(("stop", "asked"), [(stop_before_any_line, 2), (stop_after_the_first_portion, None)])
def test_a_new_count_of_speakers_holds_unless_lines_have_arrived(library, new_project, monkeypatch, stop, asked):
    hear, counts = ScriptedRecogniser.run, set()
    stop(library, project_id := new_project())
    library.bus.call(EditProject(project_id=project_id, settings=SettingsPatch(speaker_count=2)))
    monkeypatch.setattr(
        ScriptedRecogniser, "run", lambda self, one, *rest: counts.add(one.speaker_count) or hear(self, one, *rest)
    )
    succeeded(library, dub(project_id))
    assert counts == {asked}


def test_a_dub_whose_video_is_relinked_is_to_be_continued_and_not_transcribed_again(library, new_project, tmp_path):
    project_id = new_project()
    relink = ReplaceSource(
        project_id=project_id, video_path=str(shutil.copy(tmp_path / "talk.wav", tmp_path / "b.wav"))
    )
    after_the_first_portion(library, project_id, PendingChanged, lambda: library.bus.call(relink))
    job = finished(library, dub(project_id))
    assert job.error.message == "The project's source was replaced meanwhile. Its lines are kept, and Dub finishes it."
    succeeded(library, dub(project_id))
    assert len(library.projects.get(project_id).transcript) == LINES
