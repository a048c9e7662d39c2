"""An assistant beside a first dub whose lines arrive in portions."""

from dataclasses import replace

import pytest

from core.model.change import change_to
from core.model.history import JOB
from core.model.job import Order
from core.model.portions import Portion, with_portion
from core.model.project import Unfinished
from core.model.transcript import TimedLine
from tests.support.studio import new_key


@pytest.fixture
def project(studio):
    """Two lines are there, and the video from 6 s on is still to come."""
    project, library = studio.project(lines=2), studio.library
    with library.database.transaction():
        before = library.projects.get(project.id)
        settings = replace(before.settings, unfinished=Unfinished(((6000, 15_000),)))
        library.projects.save(before, change_to(before, settings), JOB)
    return project


def arrive(studio, project, start_ms):
    """Three seconds with one line join the project."""
    history, now = studio.library.history, studio.library.projects.get(project.id)
    portion = Portion((start_ms, start_ms + 3000), [TimedLine(start_ms, start_ms + 2000, "More.")], "de", {})
    first_id = history.unused_id(now)
    history.commit_beneath(now, lambda state: with_portion(state, portion, first_id), portion.span, JOB)


def retitle(project, revision):
    operations = [{"op": "set_text", "id": 1, "targetText": new_key()}]
    return project.call("edit_segments", operations=operations, expectedRevision=revision, requestKey=new_key())


def test_every_read_and_a_refused_export_tell_of_what_is_unfinished(studio, project):
    for tool in ("get_project", "list_segments", "review_project"):
        reply = project.call(tool)
        assert reply["data"]["unfinishedSpans"] == [{"startMs": 6000, "endMs": 15_000}]
        assert "unfinished" in reply["next"]
    assert [warning["code"] for warning in reply["warnings"]] == ["transcriptUnfinished"]
    refusal = project.assistant.call("export_project", **project.keyed(outputPath=str(studio.path(".srt"))))
    assert (refusal["code"], refusal["next"]) == ("exportBlocked", reply["next"])


def test_a_portion_refuses_no_edit_or_undo_and_outlasts_them(studio, project):
    revision = project.revision
    arrive(studio, project, 6000)
    revision = retitle(project, revision)["revision"]
    arrive(studio, project, 9000)
    revision = project.call("project_history", action="undo", expectedRevision=revision)["revision"]
    arrive(studio, project, 12_000)
    noted = project.call("edit_project", settings={"notes": "A talk."}, expectedRevision=revision, requestKey=new_key())
    assert (noted["status"], "unfinishedSpans" in project.read()) == ("ok", False)
    assert project.column("targetText") == ["Zeile 1.", "Zeile 2.", "", "", ""]


def test_an_edit_among_the_portions_is_still_a_conflict(studio, project):
    revision = project.revision
    arrive(studio, project, 6000)
    retitle(project, project.revision)
    error = retitle(project, revision)["error"]
    assert (error["code"], error["conflictingIds"]) == ("revisionConflict", [1])
    assert (error["changes"]["createdIds"], error["changes"]["settings"]) == ([3], ["unfinishedSpans"])


def test_a_copy_and_the_list_of_projects_tell_of_what_is_unfinished(studio, project):
    reply = project.call("duplicate_project", requestKey=new_key())
    assert [warning["code"] for warning in reply["warnings"]] == ["transcriptUnfinished"]
    assert "unfinished" in reply["next"]
    listed = {one["id"]: one.get("unfinishedSpans") for one in project.assistant.ok("list_projects")["projects"]}
    assert listed[project.id] == listed[reply["data"]["projectId"]] == [{"startMs": 6000, "endMs": 15_000}]


def test_a_reader_is_told_that_reading_on_would_miss_the_lines_that_a_jump_passed_over(studio, project, monkeypatch):
    monkeypatch.setattr(studio.library.dubbing, "orders_ahead", lambda project_id: [Order((), transcribe=True)])
    assert "Earlier lines" not in project.call("list_segments")["next"]
    arrive(studio, project, 9000)
    assert "Earlier lines" in project.call("list_segments")["next"]
