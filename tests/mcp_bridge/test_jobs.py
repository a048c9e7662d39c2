"""Processing an existing project, and following, stopping and recovering jobs."""

import json
import threading
from itertools import pairwise
from pathlib import Path

import pytest

from core.commands.dubs.existing_projects import RetranslateSegments
from core.commands.many_projects import ArchiveProjects
from core.commands.providers import RemoveProviderKey, RevokeConsent, SetProviderAddress, SetProviderKey
from core.commands.settings import ChangeSettings
from core.errors import Notice
from core.jobs.queue import new_job
from core.model.history import PERSON
from tests.support.assistant import Assistant, RawHost, wait_until
from tests.support.media import RATE, level_db, read_sound
from tests.support.providers import KEY, Answer, stand_in
from tests.support.studio import ProjectUnderTest, Studio, new_key


@pytest.fixture
def paid(studio, provider):
    """Four untranslated lines, whose translator is the provider. Its model is new, so no result is already kept."""
    return studio.project(translated=False, translator=f"openai:{new_key()}")


def held_job(project, provider):
    """A translation that the provider is working on."""
    provider.hold()
    job_id = project.do("retranslate_segments", all=True)["jobId"]
    wait_until(lambda: provider.requests)
    return job_id


def test_accepted_work_runs_without_confirmation_and_advises_verifying(assistant, paid):
    request = paid.keyed(ids=[1, 3])
    accepted = assistant.call("retranslate_segments", **request)
    job_id = accepted["data"]["jobId"]
    assert (accepted["status"], accepted["jobId"], accepted["state"]) == ("accepted", job_id, "accepted")
    assert accepted["data"].items() >= {
        ("operation", "retranslate_segments"),
        ("projectId", paid.id),
        ("acceptedRevision", request["expectedRevision"]),
    }
    assert [warning["code"] for warning in accepted["warnings"]] == ["providerBilling"]
    done = assistant.finish(job_id)
    assert (done["status"], done["state"], done["data"]["progress"], done["data"]["error"]) == (
        "ok",
        "succeeded",
        1,
        None,
    )
    assert "list_segments" in done["next"]
    assert paid.column("targetText") == ["THIS IS LINE 1.", "", "THIS IS LINE 3.", ""]
    assert [entry["actor"] for entry in paid.history()] == ["job"]
    assert [job["jobId"] for job in paid.call("list_jobs")["data"]["jobs"]] == [job_id]


@pytest.mark.parametrize("tool", ["retranslate_segments", "revoice_segments"])
def test_exactly_one_selection_is_needed(project, tool):
    for selection in (
        {},
        {"all": False},
        {"ids": []},
        {"ids": [9]},
        {"all": True, "missing": True},
        {"ids": [1], "all": True},
    ):
        error = project.refusal(tool, **selection)
        assert (error["code"], error["field"]) == ("invalidInput", "ids")
    assert project.call("list_jobs")["data"]["jobs"] == []


def test_missing_means_empty_translations_as_they_were_when_the_job_was_accepted(studio, paid, provider):
    paid.edit({"op": "set_text", "id": 1, "targetText": "Meins."}, {"op": "set_text", "id": 2, "targetText": "Auch."})
    provider.hold()
    job_id = paid.do("retranslate_segments", missing=True)["jobId"]
    paid.edit({"op": "set_text", "id": 2, "targetText": ""})
    provider.release.set()
    studio.assistant.finish(job_id)
    assert paid.column("targetText") == ["Meins.", "", "THIS IS LINE 3.", "THIS IS LINE 4."]
    assert provider.paid_texts() == ["This is line 3.", "This is line 4."]


def test_voicing_keeps_recordings_that_still_match_and_changes_no_revision(studio, provider):
    project = studio.project(voice="openai:alloy").voiced()
    project.edit({"op": "set_text", "id": 2, "targetText": "Anders."}, {"op": "set_text", "id": 4, "targetText": ""})
    revision = project.revision
    provider.requests.clear()
    project.process("revoice_segments", all=True)
    assert (provider.paid_texts(), project.revision) == (["Anders."], revision)
    assert [one["state"] for one in project.column("voicing")] == ["voiced", "voiced", "voiced", "empty"]


def test_a_line_edited_meanwhile_keeps_its_edit_and_is_named(studio, paid, provider):
    job_id = held_job(paid, provider)
    paid.edit({"op": "set_text", "id": 2, "targetText": "Meins."}, {"op": "delete", "id": 4})
    provider.release.set()
    done = studio.assistant.finish(job_id)
    (stale,) = [warning for warning in done["warnings"] if warning["code"] == "staleResultsDiscarded"]
    assert (stale.keys(), stale["segmentIds"]) == ({"code", "message", "segmentIds"}, [2, 4])
    assert done["data"]["warnings"] == done["warnings"]
    assert paid.column("targetText") == ["THIS IS LINE 1.", "Meins.", "THIS IS LINE 3."]


def test_a_job_that_the_person_started_makes_the_app_busy(studio, paid, provider, project):
    provider.hold()
    studio.person(RetranslateSegments(project_id=paid.id, all=True))
    request = project.keyed(missing=True)
    assert studio.assistant.refusal("revoice_segments", **request)["code"] == "busy"
    assert studio.assistant.ok("video_info", video_path=str(studio.video))["duration"] > 0
    provider.release.set()
    wait_until(lambda: not studio.library.jobs.active())
    studio.assistant.finish(studio.assistant.ok("revoice_segments", **request)["jobId"])


def test_a_key_names_one_job_even_after_it_fails_and_nothing_is_paid_twice(assistant, paid, provider):
    provider.rule = lambda request: Answer(401)
    request = paid.keyed(ids=[2, 1])
    job_id = paid.assistant.ok("retranslate_segments", **request)["jobId"]
    assert assistant.finish(job_id)["state"] == "failed"
    sent = len(provider.requests)
    assert assistant.ok("retranslate_segments", **request | {"ids": [1, 2, 1]})["jobId"] == job_id
    assert assistant.refusal("retranslate_segments", **request | {"ids": [1]})["code"] == "requestConflict"
    assert assistant.refusal("revoice_segments", **request)["code"] == "requestConflict"
    assert len(provider.requests) == sent


def test_a_failed_job_reads_as_a_full_snapshot_with_the_providers_own_code(studio, paid, provider):
    provider.rule = lambda request: Answer(401)
    job_id = paid.do("retranslate_segments", all=True)["jobId"]
    failed = studio.assistant.finish(job_id)
    assert studio.assistant.result("get_job_status", jobId=job_id).is_error
    assert (failed["status"], failed["state"], failed["error"]["code"]) == ("error", "failed", "apiKeyInvalid")
    assert failed["error"] == failed["data"]["error"]
    assert failed["error"].keys() == {"code", "message"}
    assert failed["data"].keys() >= {"jobId", "projectId", "state", "progress", "warnings"}
    assert "search_help" in failed["next"]
    assert "troubleshoot_job" in failed["next"]

    everything = [failed, paid.read(), studio.assistant.call("list_jobs"), studio.assistant.call("list_capabilities")]
    everything += [studio.assistant.call("list_capabilities", kind=kind) for kind in ("providers", "models", "voices")]
    assert not [secret for secret in (KEY, "127.0.0.1", "api.openai") if secret in json.dumps(everything)]


def test_a_read_that_fails_has_no_job_state(studio):
    for tool in ("get_job_status", "cancel_job"):
        reply = studio.assistant.call(tool, jobId="none")
        assert (reply["status"], reply["code"], reply["message"]) == ("error", "jobNotFound", reply["error"]["message"])
        assert "state" not in reply | reply["data"]


def test_an_unexpected_exception_is_an_internal_error_that_says_nothing_more(studio, paid, monkeypatch):
    def crash(*arguments):
        raise RuntimeError("SECRET")

    monkeypatch.setattr(studio.library.providers, "translate", crash)
    monkeypatch.setattr(studio.library.jobs, "recent", crash)
    for reply in (studio.assistant.finish(paid.do("retranslate_segments", all=True)["jobId"]), paid.call("list_jobs")):
        assert reply["error"]["code"] == "internalError"
        assert "SECRET" not in json.dumps(reply)


def test_what_only_the_person_can_supply_is_refused_before_any_request(studio, paid, provider):
    studio.person(RemoveProviderKey(provider="openai"))
    assert paid.refusal("retranslate_segments", all=True)["code"] == "apiKeyMissing"
    studio.person(SetProviderKey(provider="openai", key=KEY))
    studio.person(RevokeConsent(provider="openai"))
    assert paid.refusal("retranslate_segments", all=True)["code"] == "externalAiConsentRequired"
    assert provider.requests == []


def test_consent_is_checked_again_before_each_request(studio, paid, provider):
    def revoke(request):
        studio.person(RevokeConsent(provider="openai"))
        return Answer(429, headers={"Retry-After": "0"})

    provider.rule = revoke
    failed = studio.assistant.finish(paid.do("retranslate_segments", all=True)["jobId"])
    assert (failed["error"]["code"], len(provider.requests)) == ("externalAiConsentRequired", 1)


def test_a_missing_model_is_named_and_never_downloaded(project, monkeypatch, studio):
    monkeypatch.setattr(type(studio.library.models), "is_installed", lambda models, model: False)
    project.do("edit_project", settings={"model": "whisper-medium"})
    error = project.refusal("retranscribe_project")
    assert error["code"] == "modelNotInstalled"
    assert "whisper-medium" in error["message"]
    assert project.call("list_jobs")["data"]["jobs"] == []


def test_a_wait_is_from_0_to_55_seconds_and_ends_without_stopping_the_job(studio, paid, provider):
    job_id = held_job(paid, provider)
    for wait_ms, limit in [(-1, ("minimum", 0)), (55_001, ("maximum", 55_000))]:
        assert limit in studio.assistant.refusal("get_job_status", jobId=job_id, waitMs=wait_ms).items()
    assert studio.assistant.call("get_job_status", jobId=job_id, waitMs=20)["state"] == "running"


def test_progress_strictly_increases_even_where_the_jobs_own_stalls(studio, assistant):
    seen, noticed = [], threading.Semaphore(0)

    def work(run):
        for stage, fraction in [("translating", 0), ("translating", 1), ("voicing", 0), ("voicing", 0.5)]:
            assert noticed.acquire(timeout=60)
            run.update(save=False, stage=stage, progress=(fraction + (stage == "voicing")) / 2)
        assert noticed.acquire(timeout=60)

    job = studio.library.jobs.submit(new_job("test", PERSON), work, [])
    wait_until(lambda: studio.library.jobs.get(job.id).state == "running")

    def note(progress, total, message):
        seen.append((progress, total))
        noticed.release()

    done = assistant.start("get_job_status", note, jobId=job.id, waitMs=55_000).result()
    assert done.structured_content["state"] == "succeeded"
    assert [round(progress) for progress, _ in seen] == [0, 0, 50, 50, 75]
    assert all(earlier < later <= total for (earlier, _), (later, total) in pairwise(seen))


def test_progress_needs_a_token_and_cancelling_the_wait_leaves_the_job(studio, paid, provider):
    job_id = held_job(paid, provider)
    wait = {"name": "get_job_status", "arguments": {"jobId": job_id, "waitMs": 55_000}}
    with RawHost(studio.folder) as host:
        host.initialize()
        silent = host.send("tools/call", wait)
        watched = host.send("tools/call", wait | {"_meta": {"progressToken": "mine"}})
        assert host.read()["params"]["progressToken"] == "mine"
        host.notify("notifications/cancelled", {"requestId": watched})
        host.request("ping")
        provider.release.set()
        reply = host.read()
        assert (reply["id"], reply["result"]["structuredContent"]["state"]) == (silent, "succeeded")
        host.request("ping")


def test_cancel_stops_the_job_and_frees_the_app(assistant, paid, provider):
    job_id = held_job(paid, provider)
    assert assistant.call("cancel_job", jobId=job_id)["state"] in ("cancelling", "cancelled")
    cancelled = assistant.finish(job_id)
    assert (cancelled["status"], cancelled["state"]) == ("ok", "cancelled")
    assert assistant.call("cancel_job", jobId=job_id)["state"] == "cancelled"
    paid.voiced()


def test_a_job_that_is_slow_to_stop_is_cancelling(studio):
    began, leave = threading.Event(), threading.Event()
    job = studio.library.jobs.submit(
        new_job("test", PERSON), lambda run: (began.set(), leave.wait(60), run.check()), []
    )
    began.wait(60)
    assert studio.assistant.call("cancel_job", jobId=job.id)["state"] == "cancelling"
    leave.set()
    assert studio.assistant.finish(job.id)["state"] == "cancelled"


def test_a_job_outlives_its_connection_and_assistant_access(studio, paid, provider):
    with Assistant(studio.folder) as leaving:
        job_id = held_job(ProjectUnderTest(leaving, paid.id), provider)
    studio.person(ChangeSettings(mcp_enabled=False))
    provider.release.set()
    ended = studio.library.jobs.wait(job_id, 60)
    studio.person(ChangeSettings(mcp_enabled=True))
    assert ended.state == studio.assistant.finish(job_id)["state"] == "succeeded"


def test_a_job_cut_short_by_quitting_is_interrupted_keeps_its_key_and_never_resumes(tmp_path):
    with stand_in("server") as provider:
        provider.rule = lambda request: Answer(wait=threading.Event())
        with Studio.open(tmp_path) as studio:
            studio.person(SetProviderAddress(provider="server", address=f"{provider.url}/v1"))
            request = studio.project(translator="server:talker").keyed(all=True)
            job_id = studio.assistant.ok("retranslate_segments", **request)["jobId"]
            wait_until(lambda: provider.requests)
        with Studio.open(tmp_path) as studio:
            assert studio.assistant.ok("retranslate_segments", **request)["jobId"] == job_id
            reply = studio.assistant.call("get_job_status", jobId=job_id)
    assert (reply["status"], reply["state"], reply["error"]["code"]) == ("error", "interrupted", "interrupted")
    assert len(provider.requests) == 1


def test_an_export_is_blocked_by_lines_that_need_work_and_makes_none(studio, project):
    project.voiced().edit(
        {"op": "set_text", "id": 2, "targetText": "Neu."}, {"op": "set_text", "id": 4, "targetText": ""}
    )
    output = studio.path(".mp4")
    error = project.refusal("export_project", outputPath=str(output))
    assert (error["code"], error["blockedSegmentIds"], output.exists()) == ("exportBlocked", [2, 4], False)


def test_an_export_gives_the_files_place_and_completes_a_project_that_stays_archived(studio, project):
    studio.person(ArchiveProjects(project_ids=[project.voiced().id]))
    wanted = studio.path(".avi")
    done = project.process("export_project", outputPath=str(wanted))
    written = wanted.with_suffix(".mp4")
    assert done["data"]["result"] == {
        "path": str(written),
        "mimeType": "video/mp4",
        "sizeBytes": written.stat().st_size,
    }
    assert [block.type for block in studio.assistant.result("get_job_status", jobId=done["jobId"]).content] == ["text"]
    assert {"completed": True, "archived": True}.items() <= project.read().items()
    assert project.history() == []

    Path(written).unlink()
    gone = studio.assistant.call("get_job_status", jobId=done["jobId"])
    assert (gone["data"]["result"], [warning["code"] for warning in gone["warnings"]]) == (None, ["outputMissing"])


def test_an_export_within_an_allowance_needs_only_those_lines_and_warns(studio, project, allowance):
    output = str(studio.path(".mp4"))
    assert project.refusal("export_project", outputPath=output)["blockedSegmentIds"] == [1, 2]
    project.process("revoice_segments", ids=[1, 2])
    assert project.refusal("export_project", outputPath=output, requireFullDub=True)["code"] == "freeTierLimited"
    done = project.process("export_project", outputPath=output)
    assert [warning["code"] for warning in done["warnings"]] == ["freeTierLimited"]
    assert project.read()["completed"]


def test_what_a_cancelled_job_had_saved_stays_and_is_not_paid_for_again(studio, provider):
    project = studio.project(voice="openai:alloy")
    project.edit(*({"op": "set_text", "id": line, "targetText": f"Nummer {line}."} for line in range(1, 5)))
    provider.script.extend([Answer(), Answer()])
    provider.hold()
    job_id = project.do("revoice_segments", all=True)["jobId"]
    wait_until(lambda: len(project.segments(filter={"voicingState": "voiced"})) == 2)
    studio.assistant.call("cancel_job", jobId=job_id)
    assert studio.assistant.finish(job_id)["state"] == "cancelled"
    saved = [row["targetText"] for row in project.segments(filter={"voicingState": "voiced"})]
    provider.release.set()
    project.voiced()
    assert [provider.paid_texts().count(text) for text in saved] == [1, 1]


def test_an_export_uses_the_projects_audio_settings(studio, project):
    def level_after_the_last_line(mode):
        project.do("edit_project", settings={"audioMode": mode})
        project.process("export_project", outputPath=str(output := studio.path(".wav")))
        return level_db(read_sound(output)[13 * RATE :])

    project.voiced()
    assert level_after_the_last_line("duck") > -30 > -80 > level_after_the_last_line("replace")


def test_a_job_stays_readable_when_a_warning_names_thousands_of_lines(studio):
    warning = Notice("linesOverrun", "Too long.", tuple(range(1, 10_001)))
    job = studio.library.jobs.submit(new_job("test", PERSON), lambda run: run.warn(warning), [])
    reply = studio.assistant.call("get_job_status", jobId=job.id, waitMs=55_000)
    assert (reply["status"], reply["warnings"][0]["segmentIds"][:2]) == ("ok", [1, 2])
