"""Jobs with real engines."""

import os
import shutil

import pytest

import resources
from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import DubProject, RetranscribeProject, RetranslateSegments, RevoiceSegments
from core.commands.dubs.new_projects import CreateProject
from core.commands.dubs.stopped_jobs import ContinueJob
from core.commands.exports import ExportProject
from core.commands.leases import HoldLease
from core.commands.projects.history import ProjectHistory
from core.commands.segments.operations import KeepOriginal, Merge, SetText
from core.commands.sources import ReplaceSource
from core.errors import Code, DubroomError
from core.events import JobChanged, PendingChanged, RecordingsChanged
from core.library import Library
from core.model.history import Actor
from tests.support.jobs import at_first, edit, finished, targets, translations_arrive, warned
from tests.support.media import read_sound, tone, tone_db, write_video
from tests.support.models import real_models
from tests.support.projects import add_project, record


@pytest.fixture
def untranslated(library):
    real_models("t5-small")
    project = add_project(library, 3, translator="t5-small")
    texts = {1: "The house is small.", 2: "The water is cold.", 3: "(music)"}
    edit(library, project.id, *(SetText(id=key, source_text=text, target_text="") for key, text in texts.items()))
    return project.id


def test_translations_are_one_undo_step_and_spare_a_line_edited_meanwhile(library, untranslated):
    at_first(library, translations_arrive, lambda: edit(library, untranslated, SetText(id=2, target_text="Meins.")))
    job = finished(library, RetranslateSegments(project_id=untranslated, missing=True))
    assert (job.state, warned(job)) == ("succeeded", {"staleResultsDiscarded": (2,)})
    assert targets(library, untranslated) == ["Das Haus ist klein.", "Meins.", "(music)"]
    assert library.history.entries(untranslated)[0].actor.kind == "job"
    library.bus.call(ProjectHistory(project_id=untranslated, action="undo"))
    assert targets(library, untranslated) == ["", "Meins.", ""]


def test_a_job_leaves_alone_the_line_that_a_person_is_typing_in(library, untranslated):
    library.bus.call(HoldLease(holder="table", project_id=untranslated, segment_ids=[1]))
    job = finished(library, RetranslateSegments(project_id=untranslated, all=True))
    assert warned(job) == {"staleResultsDiscarded": (1,)}
    assert targets(library, untranslated)[:2] == ["", "Das Wasser ist kalt."]


def test_an_assistants_second_job_is_refused_while_the_first_runs_and_a_persons_waits(library, untranslated):
    replies = []

    def ask():
        voice = RevoiceSegments(project_id=untranslated, all=True, expected_revision=2, request_key="voice")
        replies.append(library.bus.submit(voice, Actor("assistant")).exception())
        replies.append(library.bus.submit(DubProject(project_id=untranslated)).result().data)

    at_first(library, translations_arrive, ask)
    finished(library, RetranslateSegments(project_id=untranslated, all=True))
    refusal, accepted = replies
    assert (refusal.code, accepted.queue_position) == (Code.BUSY, 1)
    assert library.jobs.wait(accepted.job_id, 300).state == "succeeded"


def test_a_killed_app_keeps_its_results_and_continues_only_when_asked(library, untranslated, tmp_path, worker):
    # A copy of the folder in mid-job is what a kill at that moment leaves.
    at_first(library, translations_arrive, lambda: shutil.copytree(library.folder, tmp_path / "killed"))
    job_id = finished(library, DubProject(project_id=untranslated)).id
    with Library(tmp_path / "killed", worker=worker) as reopened:
        job = reopened.jobs.get(job_id)
        assert (job.state, job.error.code, reopened.jobs.active()) == ("interrupted", Code.INTERRUPTED, [])
        assert targets(reopened, untranslated) == ["", "", "(music)"]
        assert finished(reopened, ContinueJob(job_id=job_id)).state == "succeeded"
        assert targets(reopened, untranslated) == targets(library, untranslated)
        assert not reopened.jobs.get(job_id).can_continue


def test_cancelling_keeps_the_recordings_made_so_far(library):
    project = add_project(library, 40)
    at_first(
        library,
        lambda event: isinstance(event, RecordingsChanged),
        lambda: library.jobs.cancel(library.jobs.active()[0].id),
    )
    job = finished(library, RevoiceSegments(project_id=project.id, all=True))
    assert (job.state, job.error, len(library.recordings.keys(project))) == ("cancelled", None, 1)
    assert finished(library, ContinueJob(job_id=job.id)).state == "succeeded"
    assert len(library.recordings.keys(project)) == 40
    assert library.projects.get(project.id).revision == project.revision


def test_a_line_that_keeps_its_original_is_heard_even_when_the_rest_is_replaced(library, video, tmp_path):
    project = add_project(library, 3, video, audio_mode="replace")
    with pytest.raises(DubroomError) as caught:
        library.bus.call(ExportProject(project_id=project.id, output_path=str(tmp_path / "out")))
    assert caught.value.details["blockedSegmentIds"] == [1, 2, 3]
    edit(library, project.id, KeepOriginal(id=2))
    record(library, project.id, {1: 1000, 3: 1000})
    job = finished(library, ExportProject(project_id=project.id, output_path=str(tmp_path / "out.avi")))
    assert (job.result["path"], job.result["mimeType"]) == (str(tmp_path / "out.mp4"), "video/mp4")
    sound = read_sound(tmp_path / "out.mp4")
    assert tone_db(sound[168_000:216_000], 440) > -20
    assert tone_db(sound[480_000:528_000], 440) < -60
    assert library.projects.card(project.id).completed


@pytest.mark.parametrize(
    ("disturb", "code"),
    [
        (lambda video: video.rename(video.with_name("moved.mp4")), Code.VIDEO_NOT_FOUND),
        (lambda video: write_video(video, tone(4)), Code.SOURCE_CHANGED),
    ],
)
def test_a_source_disturbed_in_mid_job_fails_it_cleanly_and_relinking_is_the_way_on(library, video, disturb, code):
    spare, output = shutil.copy(video, video.with_name("spare.mp4")), video.with_name("out.mp4")
    project = add_project(library, 1, video)
    record(library, project.id, {1: 1000})
    at_first(
        library, lambda event: isinstance(event, JobChanged) and event.job.stage == "exporting", lambda: disturb(video)
    )
    job = finished(library, ExportProject(project_id=project.id, output_path=str(output)))
    assert (job.state, job.error.code) == ("failed", code)
    assert "relink" in job.error.message
    assert not [name for name in os.listdir(video.parent) if name.startswith((".", "out"))]
    library.bus.call(ReplaceSource(project_id=project.id, video_path=str(spare)))
    assert finished(library, ContinueJob(job_id=job.id)).result["path"] == str(output)


def test_transcribing_again_clears_history_but_archives_the_edits_and_keeps_those_made_meanwhile(library):
    real_models("whisper-tiny")
    library.bus.call(GrantPath(path=str(resources.SAMPLE_VIDEO)))
    project_id = finished(
        library, CreateProject(video_path=str(resources.SAMPLE_VIDEO), model="whisper-tiny")
    ).project_id
    first = library.projects.get(project_id)
    assert first.settings.source_language == "es"
    edit(library, project_id, SetText(id=1, source_text="Antes."))
    at_first(
        library,
        lambda event: isinstance(event, PendingChanged) and event.lines,
        lambda: edit(library, project_id, SetText(id=2, source_text="Durante.")),
    )
    job = finished(library, RetranscribeProject(project_id=project_id))
    assert warned(job) == {"staleResultsDiscarded": (2,)}
    rows = library.projects.get(project_id).segments
    assert [rows.get(1).source_text, rows.get(2).source_text] == [first.segments.get(1).source_text, "Durante."]
    assert (len(rows), library.history.entries(project_id)) == (len(first.segments), [])
    (copy,) = [card for card in library.projects.cards() if card.archived]
    assert library.projects.get(copy.id).segments.get(1).source_text == "Antes."


def test_a_job_that_fails_in_mid_stream_leaves_the_worker_free_for_the_next(library):
    project = add_project(library, 30)
    blocker = library.folder / "projects"
    blocker.write_text("where the recordings should go")
    assert finished(library, RevoiceSegments(project_id=project.id, all=True)).state == "failed"
    blocker.unlink()
    assert finished(library, RevoiceSegments(project_id=project.id, all=True)).state == "succeeded"


def test_voicing_warns_of_a_foreign_voice_and_of_lines_with_nothing_to_say(library):
    project = add_project(library, 2, voice="espeak:fr")
    edit(library, project.id, SetText(id=2, target_text=""))
    job = finished(library, RevoiceSegments(project_id=project.id, all=True))
    assert warned(job) == {"voiceLanguage": (), "nothingToVoice": (2,)}


def test_merging_never_hides_a_dub_or_a_missing_translation(library):
    project = add_project(library, 3)
    edit(library, project.id, KeepOriginal(id=1), SetText(id=3, target_text=""))
    (warning,) = edit(library, project.id, Merge(ids=[1, 2, 3])).warnings
    assert (warning.code, warning.segment_ids) == ("partlyTranslated", (1,))
    assert not library.projects.get(project.id).segments.get(1).keep_original
