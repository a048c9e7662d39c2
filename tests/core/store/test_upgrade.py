"""A library and a project file that version 0.1.0 really wrote, against what 0.1.0's tools answered about them."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from core.commands.access import ListGrants
from core.commands.dubs.stopped_jobs import ContinueJob
from core.commands.projects.files import OpenProjectFile
from core.commands.sources import CheckSource, ReplaceSource
from core.errors import Code, DubroomError
from core.library import Library
from core.model.integrity import first_fault
from core.model.review import translation_problem
from core.store.database import Database
from tests.support.media import tone, write_video
from tests.support.tools import ASSISTANT, call, change, finish

CLOCK = ("updatedAt", "createdAt")
ROOT = Path(__file__).parents[3]


def as_released(answer, model, without=CLOCK):
    """The answer, cut down to the fields that 0.1.0's had. The advice in `next` is free to change."""
    if isinstance(model, dict) and isinstance(answer, dict):
        return {key: as_released(answer[key], model[key], without) for key in model if key not in (*without, "next")}
    if isinstance(model, list) and isinstance(answer, list) and len(model) == len(answer):
        return [as_released(*pair, without) for pair in zip(answer, model, strict=True)]
    return answer


def assert_as_released(answer, model, without=CLOCK):
    assert as_released(answer, model, without) == as_released(model, model, without)


def state(library, project_id, expected):
    asked = {"get_project": {}, "list_segments": {"fields": expected["segmentFields"]}, "project_history": {}}
    return {tool: call(library, tool, projectId=project_id, **arguments) for tool, arguments in asked.items()}


def assert_whole(library, expected):
    for project in expected["projects"].values():
        assert_as_released(state(library, project["id"], expected), project["opened"])


def test_every_project_setting_grant_and_job_is_as_it_was(released, expected):
    with Library(released) as library:
        assert_whole(library, expected)
        assert_as_released(call(library, "list_projects"), expected["list_projects"], ["updatedAt"])
        assert_as_released(library.settings.read().model_dump(), expected["settings"])
        grants = library.bus.call(ListGrants()).data
        assert [{"path": one.path, "isFolder": one.is_folder} for one in grants] == expected["grants"]
        assert_as_released(call(library, "list_jobs", limit=100), expected["list_jobs"], ())
        for job_id, answer in expected["jobs"].items():
            if "path" in (result := answer["data"]["result"] or {}):  # The export is not where it was written.
                assert library.jobs.get(job_id).result == result
            else:
                # Recovering an interrupted job saves its translations, and those that echo their source now warn.
                now = call(library, "get_job_status", jobId=job_id)
                for holder in (now, now["data"]) if answer["data"]["state"] == "interrupted" else ():
                    holder["warnings"] = [one for one in holder["warnings"] if one["code"] != "translationUnchanged"]
                assert_as_released(now, answer, ())


def test_undo_to_the_start_and_redo_to_the_end_give_what_they_gave(released, expected):
    with Library(released) as library:
        for project in expected["projects"].values():
            for action in ("undo", "redo"):
                for step in project[action]:
                    receipt, was = change(library, "project_history", project["id"], action=action), step["reply"]
                    for name in ("createdIds", "deletedIds", "invalidatedAudioIds"):
                        assert sorted(receipt["data"][name]) == sorted(was["data"][name])
                    assert receipt["data"]["historyEntryId"] == was["data"]["historyEntryId"]
                    assert_as_released(state(library, project["id"], expected) | {"reply": was}, step)
                    now = library.projects.get(project["id"])
                    assert first_fault(now) is None
                    assert "outdated" not in map(translation_problem, now.segments)
        ends = [library.projects.get(project["id"]) for project in expected["projects"].values()]
    with Library(released) as library:
        assert [library.projects.get(project.id) for project in ends] == ends


def test_every_request_key_replays_and_starts_nothing(released, expected):
    with Library(released) as library:
        for receipt in expected["receipts"]:
            answer = call(library, receipt["tool"], **receipt["arguments"])
            if receipt["reply"]["data"]["projectId"] == expected["deletedProjectId"]:
                assert answer["code"] == "projectNotFound"
            else:
                assert_as_released(answer, receipt["reply"], ())
        assert len(library.jobs.recent()) == len(expected["jobs"])
        assert_whole(library, expected)


def test_an_assistant_may_still_replace_a_file_that_dubroom_wrote_and_no_other(released, old_database):
    exports = released.parent.resolve() / "exports"
    status, other = (written := exports / "talk.de.srt").stat(), shutil.copy2(written, exports / "other.srt")
    old_database("INSERT INTO outputs VALUES (?, ?)", str(written), f"{status.st_size}:{status.st_mtime_ns}")
    old_database("INSERT INTO grants VALUES (?, 1)", str(exports))
    with Library(released) as library:
        assert library.outputs.check(written, ASSISTANT, overwrite=True) == written
        with pytest.raises(DubroomError, match="not a file that Dubroom wrote"):
            library.outputs.check(other, ASSISTANT, overwrite=True)


def test_history_tells_who_wrote_each_translation(released, released_ids):
    with Library(released) as library:
        authors = {one.id: one.author for one in library.projects.get(released_ids["edited"]).segments}
    assert (authors[1], authors[2], authors[9]) == ("person", "engine", "assistant")


def continue_stopped_jobs(library, project_id):
    for job in library.jobs.recent(project_id):
        if job.can_continue:
            finish(library, library.bus.call(ContinueJob(job_id=job.id)).data.job_id)
    return library.projects.get(project_id)


def test_the_interrupted_job_goes_on_with_the_lines_that_it_had_not_staged(released, released_ids, serve):
    with Library(released) as library:
        server, project = serve(library), continue_stopped_jobs(library, released_ids["running"])
    assert sorted(server.paid_texts()) == ["This is line 11.", "This is line 12."]
    assert [one.target_text for one in project.segments] == [f"THIS IS LINE {n}." for n in range(1, 13)]


def test_a_job_that_was_translating_lines_again_still_replaces_their_translations(
    released, released_ids, old_database, serve
):
    translated = "UPDATE segments SET value = json_set(value, '$.target_text', 'Alt.') WHERE project_id = ? AND id = 12"
    old_database(translated, released_ids["running"])
    with Library(released) as library:
        serve(library)
        project = continue_stopped_jobs(library, released_ids["running"])
    assert project.segments.get(12).target_text == "THIS IS LINE 12."


def test_answers_that_came_after_a_cancel_are_not_paid_for_again(released, released_ids, serve):
    with Library(released) as library:
        server, project = serve(library), continue_stopped_jobs(library, released_ids["cancelled"])
        assert library.recordings.of(project).voicing(project.segments.get(1)).state == "voiced"
    assert project.segments.get(2).target_text == "LATER."
    assert server.paid_texts() == []


def test_translations_that_were_paid_for_are_not_paid_for_again(released, released_ids, serve):
    with Library(released) as library:
        server, project_id = serve(library), released_ids["running"]
        change(library, "project_history", project_id, action="undo")
        finish(library, change(library, "retranslate_segments", project_id, missing=True)["jobId"])
        assert all(one.target_text for one in library.projects.get(project_id).segments)
    assert sorted(server.paid_texts()) == ["This is line 11.", "This is line 12."]


def test_half_a_transcript_goes_to_the_project_that_is_waiting_for_it(released, released_ids, old_database):
    project_id = released_ids["cancelled"]
    transcribing = "UPDATE jobs SET value = json_set(value, '$.order.transcribe', json('true')) WHERE project_id = ?"
    old_database(transcribing, project_id)
    old_database("DELETE FROM results WHERE value = 'null'")
    Database(released / "library.sqlite").close()
    assert old_database("SELECT project_id FROM results WHERE key LIKE 'heard:%'") == [(project_id,)]


def test_engines_that_a_file_named_and_no_job_has_used_need_the_persons_yes(released, released_ids, old_database):
    old_database("UPDATE projects SET settings = json_set(settings, '$.source.path', 'talk.mp4')")
    with Library(released) as library:
        named = {name: library.projects.card(key).settings.unconfirmed_engines for name, key in released_ids.items()}
    assert "server:talker" in named["archived"]
    assert named["cancelled"] == ()


def test_a_project_file_of_format_1_opens_whole(library, expected):
    project_id = library.bus.call(OpenProjectFile(path=str(Path(__file__).parent / "released/edited.dubroom"))).data
    was, was_id = json.dumps(expected["projectFile"]), expected["projectFile"]["get_project"]["data"]["id"]
    assert_as_released(state(library, project_id, expected), json.loads(was.replace(was_id, project_id)))
    project = library.projects.get(project_id)
    assert "outdated" not in map(translation_problem, project.segments)
    assert project.settings.unconfirmed_engines == ("server:af_bella", "server:talker")


KILLED_UPGRADE = """
import sys, psutil
from pathlib import Path
from sqlalchemy import Engine, event
from core.store.database import Database

path, fatal = Path(sys.argv[1]), sys.argv[2]

@event.listens_for(Engine, "connect")
def arm(connection, _record):
    statements = []
    def trace(statement):
        statements.append(statement)
        if statement.lstrip().startswith(fatal) and (fatal != "COMMIT" or "UPDATE alembic_version" in statements[-2]):
            psutil.Process().kill()
    def during_the_backup():
        if fatal == "the backup" and any(one.stat().st_size for one in path.parent.glob("*.dubroom-part")):
            psutil.Process().kill()
    connection.execute("PRAGMA cache_size = 1")  # Unfinished work then reaches the disk, as in a large library.
    connection.set_trace_callback(trace)
    connection.set_progress_handler(during_the_backup, 1)

Database(path)
print("upgraded", flush=True)
psutil.Process().kill()
"""


@pytest.mark.parametrize(
    "fatal", ["the backup", "CREATE TABLE dubs", "INSERT INTO dub_rows", "DROP TABLE old_results", "COMMIT", "the end"]
)
def test_an_upgrade_that_is_killed_loses_nothing_and_leaves_a_true_backup(released, expected, tmp_path, fatal):
    def dump(path):
        with closing(sqlite3.connect(path)) as database:
            return sorted(database.iterdump())

    before = dump(shutil.copytree(released, tmp_path / "untouched") / "library.sqlite")
    command = [sys.executable, "-c", KILLED_UPGRADE, str(released / "library.sqlite"), fatal]
    killed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (killed.returncode != 0, killed.stderr, bool(killed.stdout)) == (True, "", fatal == "the end")
    with Library(released) as library:
        assert_whole(library, expected)
        with library.database.transaction() as connection:
            late = connection.exec_driver_sql("SELECT count(*) FROM results WHERE key LIKE 'answer:%'").scalar()
    assert late == 3
    assert dump(released / "library.0001.backup") == before
    assert not list(released.glob("*.dubroom-part*"))


@pytest.fixture
def video(released, old_database, expected):
    """The projects' source, with the library's stored paths moved to where it now is."""
    paths = [expected["root"] + "/videos/talk.mp4", str(video := released.parent.resolve() / "videos" / "talk.mp4")]
    quoted = [json.dumps(path) for path in paths]
    old_database("UPDATE projects SET settings = replace(settings, ?, ?)", *quoted)
    old_database("UPDATE history SET change = replace(change, ?, ?)", *quoted)
    old_database("INSERT INTO grants VALUES (?, 1)", str(video.parent))
    return video


def assert_another_video_is_refused(library, project_id, video):
    write_video(video, tone(24), fps=1)
    with pytest.raises(DubroomError) as caught:
        library.bus.call(CheckSource(project_id=project_id))
    assert caught.value.code is Code.SOURCE_CHANGED


def test_a_source_gets_its_digest_at_the_upgrade_and_keeps_it_through_undo(released, released_ids, video):
    Library(released).close()
    with Library(released) as library:
        change(library, "project_history", released_ids["edited"], action="rollTo", entryId=0)
        assert_another_video_is_refused(library, released_ids["edited"], video)


def test_a_source_that_was_away_gets_its_digest_when_it_is_back_and_that_is_no_edit(released, released_ids, video):
    project_id, away = released_ids["edited"], video.rename(video.with_name("away.mp4"))
    write_video(video, tone(5), fps=1)  # A stranger under its name must not be taken for it.
    Library(released).close()
    with Library(released) as library:
        before, history = library.projects.card(project_id), library.history.entries(project_id)
        away.replace(video)
        library.bus.call(CheckSource(project_id=project_id))
        after = library.projects.card(project_id)
        assert (after.revision, after.updated_at) == (before.revision, before.updated_at)
        assert library.history.entries(project_id) == history
        assert_another_video_is_refused(library, project_id, video)


def test_a_source_that_was_away_gets_its_digest_when_it_is_relinked(released, released_ids):
    video = released.parent / "videos" / "talk.mp4"
    with Library(released) as library:
        assert library.bus.call(ReplaceSource(project_id=released_ids["edited"], video_path=str(video))).warnings == ()
        assert_another_video_is_refused(library, released_ids["edited"], video)
