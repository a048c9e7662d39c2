"""Real jobs in the queue: side by side, across a restart, and settled once nothing is lacking."""

import io
import threading
import wave

import pytest

from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import DubProject, RetranslateSegments, RevoiceSegments
from core.commands.dubs.new_projects import CreateProject
from core.commands.dubs.stopped_jobs import ResumeQueue
from core.commands.exports import ExportProject
from core.commands.jobs import RecentJobs
from core.commands.models import Audition
from core.commands.providers import SetProviderAddress
from core.commands.queue import DismissJob, MoveJob, PauseQueue, ReadQueue
from core.commands.segments.operations import SetText
from core.commands.video_tools.sound import TranscribeAudio
from core.engines.models import catalog
from core.errors import Code
from core.events import JobChanged
from core.library import Library
from core.model.history import Actor
from tests.support.assistant import wait_until
from tests.support.jobs import at_first, edit, ended, finished, occupied, started, succeeded, targets
from tests.support.jobs import translations_arrive as translating
from tests.support.models import real_models
from tests.support.projects import add_project, record
from tests.support.providers import Answer, stand_in, write_speech

SENTENCES = ["The house is small.", "The water is cold.", "Many people are here."]


@pytest.fixture
def speech(library, tmp_path):
    real_models("whisper-tiny", "t5-small")
    write_speech(path := tmp_path.resolve() / "talk.wav", SENTENCES)
    library.bus.call(GrantPath(path=str(path)))
    return path


def create(speech):
    engines = {"model": "whisper-tiny", "translator": "t5-small", "voice": "espeak:de"}
    return CreateProject(video_path=str(speech), source_language="en", target_language="de", **engines)


def shown_failures(library, project_id):
    return [job.id for job in library.bus.call(RecentJobs(project_id=project_id)).data if job.can_continue]


def interrupted(library):
    return [job.id for job in library.bus.call(ReadQueue()).data.interrupted]


def resumed(library):
    """The jobs that one click continues, in order, once they have ended."""
    with occupied(library, "another provider"):
        known = {job.id for job in library.jobs.recent()}
        library.bus.call(ResumeQueue())
    return [ended(library, job.id) for job in reversed(library.jobs.recent()) if job.id not in known]


def test_an_export_an_audition_and_an_edited_line_do_not_wait_for_another_projects_dub(library, video):
    real_models("t5-small")
    other, project = add_project(library, translator="t5-small"), add_project(library, 1, video)
    record(library, project.id, {1: 1000})
    under_way, release = threading.Event(), threading.Event()
    at_first(library, translating, lambda: (under_way.set(), release.wait(120)))
    dub = started(library, RetranslateSegments(project_id=other.id, all=True))
    try:
        assert under_way.wait(120)
        succeeded(library, ExportProject(project_id=project.id, output_path=str(video.with_name("out.mp4"))))
        said = library.bus.call(Audition(project_id=project.id, voice="espeak:de", text="Hallo.", language="de")).data
        with wave.open(io.BytesIO(said)) as sound:
            assert sound.getnframes() > sound.getframerate() / 5
        edit(library, project.id, SetText(id=1, target_text="Neu."))
        wait_until(lambda: library.recordings.keys(library.projects.get(project.id)))
        assert library.jobs.get(dub).state == "running"
    finally:
        release.set()


def test_a_failure_to_voice_an_edited_line_is_shown_until_the_line_has_its_voice(library):
    project, told = add_project(library, 1), []
    (blocker := library.folder / "projects").write_text("where the recordings should go")
    library.events.subscribe(lambda event: isinstance(event, JobChanged) and told.append(event.job))
    edit(library, project.id, SetText(id=1, target_text="Neu."))
    (failed,) = wait_until(lambda: told)
    assert (failed.state, shown_failures(library, project.id)) == ("failed", [failed.id])
    blocker.unlink()
    succeeded(library, DubProject(project_id=project.id))
    assert shown_failures(library, project.id) == []


def test_a_failure_stops_showing_only_once_the_project_lacks_nothing(library):
    with stand_in("server") as server:
        library.bus.call(SetProviderAddress(provider="server", address=f"{server.url}/v1"))
        server.rule = lambda request: Answer(400)
        project = add_project(library, 2, translator="server:talker")
        edit(library, project.id, SetText(id=1, target_text=""), SetText(id=2, target_text=""))
        failed = finished(library, DubProject(project_id=project.id))
    for line, shown in ((1, [failed.id]), (2, [])):
        edit(library, project.id, SetText(id=line, target_text=f"Meine Zeile {line}."))
        wait_until(lambda: not library.jobs.has_jobs(project.id))
        assert shown_failures(library, project.id) == shown


def test_a_failed_export_is_settled_by_a_dub_in_its_language_and_not_by_a_part_of_it(library, video):
    project = add_project(library, 1, video, also=("fr",))
    for language in ("de", "fr"):
        record(library, project.id, {1: 1000}, language)

    def export(name, language="de", **options):
        path = str(video.with_name(name))
        return finished(library, ExportProject(project_id=project.id, language=language, output_path=path, **options))

    at_first(library, lambda event: isinstance(event, JobChanged), video.with_name("taken.wav").touch)
    failed = export("taken.wav")
    export("de.srt"), export("fr.wav", "fr")
    assert export("clip.wav", end_ms=900).state == export("stem.wav", stem="dub").state == "succeeded"
    assert (failed.error.code, shown_failures(library, project.id)) == (Code.OUTPUT_EXISTS, [failed.id])
    export("de.wav")
    assert shown_failures(library, project.id) == []


def test_one_click_resumes_the_jobs_in_their_order_apart_from_those_dismissed_or_broken(tmp_path, video, worker):
    with Library(tmp_path / "library", worker=worker) as library:
        library.bus.call(PauseQueue())
        projects = [add_project(library, 2, video).id for _ in range(3)]
        first, second, dismissed = (started(library, DubProject(project_id=one)) for one in projects)
        export = ExportProject(project_id=projects[0], output_path=str(video.with_name("out.wav")), queue=True)
        broken = started(library, export)
        library.bus.call(MoveJob(job_id=second, position=1))
    video.unlink()
    with Library(tmp_path / "library", worker=worker) as library:
        assert (interrupted(library), library.jobs.active()) == ([second, first, dismissed, broken], [])
        library.bus.call(DismissJob(job_id=dismissed))
        jobs = resumed(library)
        assert [(job.project_id, job.state) for job in jobs] == [(projects[1], "succeeded"), (projects[0], "succeeded")]
        assert (library.jobs.get(broken).error.code, interrupted(library)) == (Code.VIDEO_NOT_FOUND, [])


def test_an_assistants_chain_resumes_whole_and_in_order_after_an_edit(tmp_path, video, worker):
    real_models("t5-small")
    output, assistant = video.with_name("out.wav"), Actor("assistant", "Test host")
    with Library(tmp_path / "library", worker=worker) as library:
        library.bus.call(GrantPath(path=str(tmp_path)))
        library.bus.call(PauseQueue())
        project = add_project(library, 2, video, translator="t5-small")
        record(library, project.id, {1: 1000, 2: 1000})
        edit(library, project.id, SetText(id=1, source_text=SENTENCES[0], target_text="Zeile 1."))
        queued = {"project_id": project.id, "expected_revision": 2, "queue": True}
        chain = (
            RetranslateSegments(ids=[1], request_key="translate", **queued),
            RevoiceSegments(missing=True, request_key="voice", **queued),
            ExportProject(output_path=str(output), request_key="export", **queued),
        )
        ids = [started(library, command, assistant) for command in chain]
    with Library(tmp_path / "library", worker=worker) as library:
        edit(library, project.id, SetText(id=2, source_text="Second.", target_text="Zeile 2."))
        assert interrupted(library) == ids
        jobs = resumed(library)
        assert [(job.state, job.actor) for job in jobs] == [("succeeded", assistant)] * 3
        assert jobs[0].ended_at <= jobs[1].ended_at <= jobs[2].ended_at
        assert (targets(library, project.id), output.exists()) == (["Das Haus ist klein.", "Zeile 2."], True)


def test_a_dub_that_waits_behind_its_projects_transcription_does_not_transcribe_again(library, speech):
    with occupied(library):
        project_id = library.bus.call(create(speech)).data.project_id
        dubs = [started(library, DubProject(project_id=project_id)) for _ in range(2)]
    first, second = (ended(library, job_id) for job_id in dubs)
    assert (first.state, second.state) == ("succeeded", "succeeded")
    assert first.stage_seconds.keys() == {"waiting", "separating", "translating", "voicing"}
    assert second.stage_seconds.keys() == {"waiting", "separating"}
    assert (len(library.projects.cards()), all(targets(library, project_id))) == (1, True)


@pytest.mark.slow
def test_a_dub_and_two_transcriptions_of_one_file_at_once_lose_and_double_nothing(library, speech, monkeypatch):
    monkeypatch.setattr(catalog, "recognisers", lambda is_installed: [catalog.find_model("whisper-tiny")])
    tool = TranscribeAudio(audio_path=str(speech), language="en")
    dub, *transcriptions = [
        ended(library, one) for one in [started(library, one) for one in (create(speech), tool, tool)]
    ]
    lines = [line.source_text for line in library.projects.get(dub.project_id).segments]
    assert len(lines) == len(set(lines)) == len(SENTENCES)
    assert [[line["text"] for line in job.result["segments"]] for job in transcriptions] == [lines, lines]
    assert library.results.unowned_bytes() == 0
