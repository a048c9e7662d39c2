"""Waiting in the queue, as an assistant meets it."""

import pytest

from core.commands.queue import PauseQueue
from core.model.job import ENCODING
from tests.support.jobs import Held, occupied
from tests.support.media import RATE, level_db, read_sound
from tests.support.models import real_models
from tests.support.providers import Answer
from tests.support.studio import VOICE, new_key


def test_every_tool_that_processes_is_busy_or_with_queue_takes_the_next_position(studio, project):
    real_models("t5-small", "whisper-tiny")
    assistant, engines = studio.assistant, {"model": "whisper-tiny", "translator": "t5-small"}
    project.do("edit_project", settings=engines)
    plan = assistant.ok("prepare_translation", **studio.choices(), outputPath=str(studio.path(".mp4")))
    requests = {
        "retranslate_segments": project.keyed(all=True),
        "revoice_segments": project.keyed(all=True),
        "retranscribe_project": project.keyed(),
        "create_project": {"videoPath": str(studio.video), "model": "whisper-tiny", "requestKey": new_key()},
        "translate_video": {"planId": plan["planId"], "requestKey": new_key()},
        "export_project": project.keyed(outputPath=str(studio.path(".mp4"))),
    }
    with occupied(studio.library):
        ids = []
        for position, (tool, request) in enumerate(requests.items(), 1):
            assert assistant.refusal(tool, **request)["code"] == ("exportBlocked" if "export" in tool else "busy")
            reply = assistant.call(tool, **request, queue=True)
            assert (reply["status"], reply["state"], reply["queuePosition"]) == ("accepted", "accepted", position)
            assert assistant.ok(tool, **request)["jobId"] == reply["jobId"]
            ids.append(reply["jobId"])
        assert assistant.call("cancel_job", jobId=ids.pop(0))["state"] == "cancelled"
        status = assistant.call("get_job_status", jobId=ids[0], waitMs=10)
        assert (status["state"], status["queuePosition"], status["data"]["queuePosition"]) == ("accepted", 1, 1)
        assert "number 1 in the queue" in status["summary"]
        listed = {job["jobId"]: job.get("queuePosition") for job in assistant.ok("list_jobs")["jobs"]}
        assert [listed[job_id] for job_id in ids] == [1, 2, 3, 4, 5]
        for job_id in reversed(ids):
            assert "queuePosition" not in assistant.call("cancel_job", jobId=job_id)


def test_a_job_that_need_not_wait_has_no_position(project):
    reply = project.assistant.call("revoice_segments", **project.keyed(all=True, queue=True))
    assert "queuePosition" not in reply | reply["data"]
    assert project.assistant.finish(reply["jobId"])["state"] == "succeeded"


def test_a_paused_queue_is_busy_until_the_person_resumes_it(studio, project):
    studio.person(PauseQueue())
    try:
        assert "paused" in project.refusal("revoice_segments", all=True)["message"]
        queued = project.do("revoice_segments", all=True, queue=True)
        assert queued["queuePosition"] == 1
    finally:
        studio.person(PauseQueue(paused=False))
    assert studio.assistant.finish(queued["jobId"])["state"] == "succeeded"


@pytest.mark.parametrize("voice", [VOICE, "openai:alloy"])
def test_a_queued_chain_translates_voices_and_exports_in_order_and_names_its_costs(studio, provider, voice):
    project = studio.project(translated=False, translator=f"openai:{new_key()}", voice=voice, audioMode="replace")
    provider.hold()
    steps = {
        "retranslate_segments": {"missing": True},
        "revoice_segments": {"missing": True},
        "export_project": {"outputPath": str(output := studio.path(".wav"))},
    }
    replies = [studio.assistant.call(tool, **project.keyed(queue=True, **more)) for tool, more in steps.items()]
    assert [reply.get("queuePosition") for reply in replies] == [None, 1, 2]
    assert [one["code"] for one in replies[1]["warnings"]] == ([] if voice == VOICE else ["providerBilling"])
    provider.release.set()
    assert [studio.assistant.finish(reply["jobId"])["state"] for reply in replies] == ["succeeded"] * 3
    sound = read_sound(output)
    assert all(level_db(sound[line * 3 * RATE :][:RATE]) > -40 for line in range(4))


def test_a_voicing_queued_behind_a_translation_waits_for_the_models_too(studio, provider):
    project = studio.project(translated=False, translator=f"openai:{new_key()}")
    provider.hold()
    with occupied(studio.library):
        first, second = (
            project.do(tool, missing=True, queue=True)["jobId"] for tool in ("retranslate_segments", "revoice_segments")
        )
        provider.release.set()
        studio.assistant.finish(first)
        assert studio.assistant.call("get_job_status", jobId=second)["queuePosition"] == 1
    assert studio.assistant.finish(second)["state"] == "succeeded"


def test_an_export_queued_behind_a_job_that_fails_is_blocked_and_writes_nothing(studio, provider):
    project = studio.project(voice="openai:alloy")
    project.edit({"op": "set_text", "id": 1, "targetText": "Dafür hat noch niemand bezahlt."})
    provider.rule = lambda request: Answer(401, wait=provider.release)
    project.do("revoice_segments", all=True)
    export = project.do("export_project", outputPath=str(output := studio.path(".mp4")), queue=True)
    provider.release.set()
    assert (studio.assistant.finish(export["jobId"])["error"]["code"], output.exists()) == ("exportBlocked", False)


def test_every_video_tool_that_starts_a_job_can_answer_at_once_with_its_position(studio):
    real_models("whisper-tiny")
    video = {"video_path": str(studio.video)}
    requests = {
        "video_process": video | {"operation": "trim", "end": 1, "output_path": str(studio.path(".mp4"))},
        "video_merge": {"video_paths": [str(studio.video)] * 2, "output_path": str(studio.path(".mp4"))},
        "video_extract_audio": video | {"output_path": str(studio.path(".wav"))},
        "video_extract_frames": video | {"output_directory": str(studio.path("")), "interval": 10},
        "video_validate": video,
        "audio_transcribe": {"audio_path": str(studio.video)},
    }
    encoders = [Held(studio.library, ENCODING, order=None) for _ in range(8)]
    try:
        replies = [studio.assistant.ok(tool, **request, queue=True) for tool, request in requests.items()]
        assert [reply["queue_position"] for reply in replies] == [1, 2, 3, 4, 5, 6]
        assert studio.assistant.call("cancel_job", jobId=replies.pop()["job_id"])["state"] == "cancelled"
    finally:
        for encoder in encoders:
            encoder.release()
    assert {studio.assistant.finish(reply["job_id"])["state"] for reply in replies} == {"succeeded"}
    assert studio.assistant.ok("video_validate", **video, queue=True)["is_valid"]
