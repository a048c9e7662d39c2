"""What a provider bills, counted at its stand-in, for the window's commands and for the real command line."""

import json
import os
import subprocess
import threading
from collections import Counter

import pytest

from core.commands.access import GrantPath
from core.commands.command_line import AwaitJob, ReviewDub
from core.commands.dubs.existing_projects import DubProject, RetranslateSegments
from core.commands.dubs.new_projects import CreateProject, StartDub
from core.commands.dubs.stopped_jobs import ContinueJob
from core.commands.jobs import CancelJob
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DuplicateProject
from core.commands.providers import GiveConsent, SetProviderAddress, SetProviderKey
from core.media.probe import probe
from tests.e2e.test_command_line import command
from tests.support.assistant import wait_until
from tests.support.dubs import apart_from_length
from tests.support.media import silence, write_wav
from tests.support.providers import KEY, Answer, MemoryKeyring, stand_in, using_keyring, write_speech
from tests.support.studio import write_subtitles

CLOUD = {"translator": "openai:talker", "voice": "openai:tts-1/alloy"}
IN_FLIGHT = 4


def script(count):
    return [f"This is line {number}." for number in range(1, count + 1)]


@pytest.fixture
def send(library):
    return lambda sent: library.bus.call(sent).data


@pytest.fixture
def cloud(send):
    with using_keyring(MemoryKeyring()), stand_in("openai") as server:
        send(SetProviderAddress(provider="openai", address=server.url))
        send(SetProviderKey(provider="openai", key=KEY))
        send(GiveConsent(provider="openai"))
        yield server


@pytest.fixture
def finish(send):
    return lambda sent: send(AwaitJob(job_id=send(sent).job_id, seconds=120.0))


@pytest.fixture
def choices(send, tmp_path):
    def choices(count):
        write_wav(tmp_path / "talk.wav", silence(3 * count, 8000), 8000)
        paths = {"video_path": tmp_path / "talk.wav", "transcript_path": tmp_path / "talk.srt"}
        write_subtitles(tmp_path / "talk.srt", script(count))
        granted = {name: send(GrantPath(path=str(path))).path for name, path in paths.items()}
        return granted | CLOUD | {"source_language": "en", "target_language": "de", "audio_mode": "duck"}

    return choices


def lines_of(send, project_id):
    return send(ReviewDub(project_id=project_id, language="de")).lines


def billed(server, since=0):
    return Counter(request.path.rpartition("/")[2] for request in server.requests[since:] if request.served)


def cancelled_and_continued(send, cloud, start, endpoint, answered_first):
    """Cancels while the provider holds as many requests as it takes at once, and continues before it answers them."""
    held, release = [], threading.Event()

    def rule(request):
        if not request.path.endswith(endpoint):
            return Answer()
        held.append(request)
        return Answer(wait=release if len(held) > answered_first else None)

    cloud.rule = rule
    job_id = send(start).job_id
    wait_until(lambda: len(held) == answered_first + IN_FLIGHT, 60)
    send(CancelJob(job_id=job_id))
    assert send(AwaitJob(job_id=job_id, seconds=15.0)).state == "cancelled"
    continued = send(ContinueJob(job_id=job_id)).job_id
    assert send(AwaitJob(job_id=continued, seconds=0.5)).active
    release.set()
    job = send(AwaitJob(job_id=continued, seconds=120.0))
    assert job.state == "succeeded", job.error
    return job


@pytest.mark.parametrize(("endpoint", "answered_first"), [("completions", 1), ("speech", 20)])
def test_cancel_and_continue_bills_each_line_once(send, cloud, choices, endpoint, answered_first):
    job = cancelled_and_continued(send, cloud, StartDub(**choices(150)), endpoint, answered_first)
    assert sorted(cloud.paid_texts()) == sorted([*script(150), *map(str.upper, script(150))])
    assert [apart_from_length(line.problems) for line in lines_of(send, job.project_id)] == [[]] * 150


def test_cancel_and_continue_bills_each_part_of_the_speech_once(send, cloud, tmp_path):
    sentence = "Today we will walk along the river and count the boats in the harbour and"
    write_speech(tmp_path / "talk.wav", [f"{sentence} {'again ' * (7 + count % 4)}." for count in range(7)])
    path = send(GrantPath(path=str(tmp_path / "talk.wav"))).path
    start = StartDub(video_path=path, model="openai:gpt-transcribe", source_language="en", transcript_only=True)
    job = cancelled_and_continued(send, cloud, start, "transcriptions", 1)
    assert billed(cloud) == {"transcriptions": 7}
    heard = send(ReviewDub(project_id=job.project_id, language="")).lines
    assert " ".join(line.segment.source_text for line in heard) == " ".join(["This is what was heard."] * 7)


def test_a_model_that_answers_in_prose_is_soon_given_up(finish, cloud, choices):
    cloud.rule = lambda request: Answer(content=lambda entries: "Certainly! These lines are about counting.")
    job = finish(StartDub(**choices(150)))
    assert (job.error.code, "without a usable translation" in job.error.message) == ("providerFailed", True)
    assert len(cloud.requests) <= 12


def test_one_line_that_cannot_be_translated_leaves_the_rest_dubbed(send, finish, cloud, choices, tmp_path):
    cloud.rule = lambda request: Answer(content=lambda entries: [one for one in entries if "2" not in one["opening"]])
    job = finish(StartDub(**choices(3), output_path=str(tmp_path / "dub.wav")))
    assert probe(tmp_path / "dub.wav").duration_ms == 9000
    assert {notice.segment_ids for notice in job.warnings if notice.code == "translationFailed"} == {(2,)}
    problems = [apart_from_length(line.problems) for line in lines_of(send, job.project_id)]
    assert problems == [[], ["translationFailed"], []]

    cloud.rule = lambda request: Answer()
    cloud.requests.clear()
    finish(DubProject(project_id=job.project_id))
    assert cloud.paid_texts() == ["This is line 2.", "THIS IS LINE 2."]


def test_only_an_explicit_translate_again_is_paid_for_again(send, finish, cloud, choices):
    def undo_and_dub(project_id):
        while any(line.segment.target_text for line in lines_of(send, project_id)):
            send(ProjectHistory(project_id=project_id, action="undo"))
        copy = send(DuplicateProject(project_id=project_id)).project_id
        for each in (project_id, copy):
            assert finish(DubProject(project_id=each)).state == "succeeded"
            assert [line.segment.target_text for line in lines_of(send, each)] == list(map(str.upper, script(3)))

    project_id = send(CreateProject(**choices(3))).project_id
    finish(DubProject(project_id=project_id))
    assert billed(cloud) == {"completions": 1, "speech": 3}
    undo_and_dub(project_id)
    assert billed(cloud) == {"completions": 1, "speech": 3}

    cloud.requests.clear()
    cloud.rule = lambda request: Answer(content=lambda entries: [{**entries[0], "translation": "Anders."}])
    finish(RetranslateSegments(project_id=project_id, ids=[2]))
    assert cloud.paid_texts() == ["This is line 2."]
    assert lines_of(send, project_id)[1].segment.target_text == "Anders."


@pytest.mark.slow
def test_the_command_line_pays_only_for_what_changed_even_in_runs_at_once(library, cloud, tmp_path):
    write_speech(tmp_path / "talk.wav", ["This is what was heard."])
    variables = os.environ | {
        "DUBROOM_HOME": str(library.folder),
        "PYTHON_KEYRING_BACKEND": "tests.support.providers.PlantedKeyring",
        "PLANTED_ORIGIN": cloud.url,
    }
    engines = ["--model", "openai:whisper-1", "--translator", "openai:talker", "--to", "de", "--json"]

    def at_once(*choices):
        since, runs = len(cloud.requests), []
        for voice, audio in choices:
            options = ["--voice", f"openai:tts-1/{voice}", "--audio", audio, "-o", tmp_path / f"{voice}-{audio}.wav"]
            arguments = command("dub", tmp_path / "talk.wav", *engines, *options)
            runs.append(subprocess.Popen(arguments, env=variables, stdout=subprocess.PIPE))
        for run in runs:
            assert json.loads(run.communicate()[0])["segments"][0]["targetText"] == "THIS IS WHAT WAS HEARD."
        return billed(cloud, since)

    # The first answer is held until both runs are at work, so that neither finds the other's answer waiting.
    def rule(request):
        if len(cloud.requests) == 1:
            wait_until(lambda: len(list(library.folder.glob("runs/*/library.sqlite"))) == 2, 60)
            threading.Event().wait(2)
        return Answer()

    cloud.rule = rule
    assert at_once(("alloy", "duck"), ("alloy", "replace")) == {"transcriptions": 1, "completions": 1, "speech": 1}
    assert at_once(("marin", "duck"), ("echo", "duck")) == {"speech": 2}
    assert at_once(("marin", "replace")) == {}
