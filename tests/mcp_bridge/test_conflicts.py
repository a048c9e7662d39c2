"""What a revision conflict says has changed, and going on without reading the project again."""

import pytest

from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetText
from core.model.change import with_rows
from core.model.history import JOB
from core.store import recent_changes
from tests.support.studio import new_key


def retitle(segment_id):
    return {"op": "set_text", "id": segment_id, "targetText": "Neu."}


def person_edits(studio, project, segment_id, **arguments):
    operations = [SetText(id=segment_id, target_text=new_key())]
    studio.person(EditSegments(project_id=project.id, operations=operations, **arguments))


def send(project, revision, *operations, **arguments):
    keyed = {"expectedRevision": revision, "requestKey": new_key()}
    return project.call("edit_segments", operations=list(operations), **keyed, **arguments)


def test_a_conflict_names_the_lines_and_settings_that_changed(studio, project):
    read = project.revision
    person_edits(studio, project, 3)
    studio.person(EditProject(project_id=project.id, settings=SettingsPatch(notes="Formal.")))
    project.edit({"op": "split", "id": 1, "atMs": 1000}, {"op": "delete", "id": 2})
    reply = send(project, read, retitle(3), retitle(4))
    assert (reply["code"], reply["revision"]) == ("revisionConflict", read + 3)
    assert reply["error"]["changes"] == {
        "by": ["assistant", "person"],
        "languages": ["de"],
        "editedIds": [1, 3],
        "createdIds": [5],
        "deletedIds": [2],
        "settings": ["notes"],
    }
    assert reply["error"]["conflictingIds"] == [3]
    assert "conflictingIds" in reply["next"]
    assert send(project, reply["revision"], retitle(4))["status"] == "ok"


def test_an_undo_and_a_cleared_history_are_told_of_by_every_tool(studio, project):
    project.edit({"op": "delete", "id": 2})
    read = project.revision
    cursor = project.call("list_segments", limit=1)["data"]["nextCursor"]
    project.replay("undo")
    studio.library.history.clear(project.id)
    for reply in (
        project.call("list_segments", limit=1, cursor=cursor),
        project.call("project_history", action="undo", expectedRevision=read),
        project.call("revoice_segments", all=True, expectedRevision=read, requestKey=new_key()),
    ):
        assert reply["error"]["changes"]["createdIds"] == [2]
        assert "error.changes" in reply["next"]


def test_a_conflict_says_when_it_cannot_tell(studio, project, monkeypatch):
    read = project.revision
    monkeypatch.setattr(recent_changes, "_MOST_IDS", 60)
    person_edits(studio, project, 3)
    person_edits(studio, project, 4)
    for revision in (read, read + 100):
        reply = send(project, revision, retitle(3), ifLinesUnchanged=True)
        assert (reply["code"], reply["error"]["changes"]) == ("revisionConflict", None)
        assert "can't tell" in reply["next"]


def test_a_jobs_many_changes_make_a_small_conflict_and_lock_nobody_out(studio):
    project, library = studio.project(lines=400), studio.library
    read = project.revision
    with library.database.transaction():
        before = library.projects.get(project.id)
        rows = (segment._replace(target_text="Anders.") for segment in before.segments.onwards(100))
        library.projects.save(before, with_rows(before, rows), JOB)
    error = send(project, read, retitle(3))["error"]
    assert (error["changes"]["by"], error["changes"]["totals"]) == (["job"], {"editedIds": 300})
    assert len(str(error)) < 1500
    assert error["conflictingIds"] == []
    assert send(project, read, retitle(3), ifLinesUnchanged=True)["data"]["applied"] == [3]
    assert send(project, read, retitle(399), ifLinesUnchanged=True)["error"]["conflictingIds"] == [399]
    assert project.segments(filter={"afterId": 398}, fields=["id"]) == [{"id": 399}, {"id": 400}]


@pytest.mark.parametrize(
    ("meanwhile", "operation"),
    [
        ({"settings": {"targetLanguage": "fr"}}, retitle(1)),
        (
            {"speakers": [{"op": "rename", "name": "Speaker 1", "newName": "Ana"}, {"op": "add", "name": "Speaker 1"}]},
            {"op": "assign_speaker", "id": 1, "speakerName": "Speaker 1"},
        ),
    ],
)
def test_an_older_revision_is_refused_if_the_batch_would_now_mean_something_else(project, meanwhile, operation):
    read = project.revision
    project.do("edit_project", **meanwhile)
    assert send(project, read, operation, ifLinesUnchanged=True)["code"] == "revisionConflict"


def test_another_languages_edit_is_no_clash_but_a_ripple_depends_on_every_line(studio, project):
    project.do("edit_project", settings={"targetLanguage": "fr"})
    read = project.revision
    person_edits(studio, project, 3, language="de")
    assert send(project, read, retitle(3), ifLinesUnchanged=True)["status"] == "ok"
    ripple = {"op": "move", "id": 1, "deltaMs": 10, "ripple": True}
    assert send(project, read, ripple, ifLinesUnchanged=True)["error"]["conflictingIds"] == [3]
