"""The history that people and assistants share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from core.commands.projects.history import ProjectHistory
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetText
from tests.support.assistant import ERAS, Assistant, RawHost, wait_until
from tests.support.studio import ProjectUnderTest, Studio, new_key


def write(line, text):
    return {"op": "set_text", "id": line, "targetText": text}


def test_one_history_says_who_did_what_and_either_can_undo_the_other(studio, assistant, project):
    assistant.ok("edit_segments", **project.keyed(operations=[write(1, "A"), {"op": "move", "id": 2, "deltaMs": 9}]))
    studio.person(EditSegments(project_id=project.id, operations=[SetText(id=3, source_text="P")]))
    assert [(entry["actor"], entry["actorName"]) for entry in project.history()] == [
        ("person", ""),
        ("assistant", "Test host"),
    ]
    project.replay("undo")
    assert project.segment(3)["sourceText"] == "This is line 3."
    studio.person(ProjectHistory(project_id=project.id, action="undo"))
    assert (project.segment(1)["targetText"], project.windows()[1]) == ("Zeile 1.", (3000, 5000))


def test_rolling_to_an_entry_leaves_it_applied_in_both_directions(project):
    first, second, third = (project.edit(write(1, text))["historyEntryId"] for text in "ABC")
    project.replay("rollTo", entryId=first)
    assert [entry["applied"] for entry in project.history()] == [False, False, True]
    project.replay("redo")
    assert project.segment(1)["targetText"] == "B"
    project.replay("rollTo", entryId=third)
    assert project.segment(1)["targetText"] == "C"
    project.replay("rollTo", entryId=second)
    project.edit(write(1, "D"))
    assert project.replay("redo")["historyEntryId"] is None
    assert project.segment(1)["targetText"] == "D"


def test_replaying_needs_the_latest_revision_and_a_real_entry(project):
    project.edit(write(1, "A"))
    revision = project.revision
    assert project.call("project_history", action="undo")["error"]["field"] == "expectedRevision"
    assert project.call("project_history", action="undo", expectedRevision=revision - 1)["code"] == "revisionConflict"
    for entry in ({}, {"entryId": 10**9}):
        reply = project.call("project_history", action="rollTo", expectedRevision=revision, **entry)
        assert reply["error"]["field"] == "entryId"
    assert project.revision == revision


def test_history_is_paged_newest_first(project):
    made = [project.edit(write(1, text))["historyEntryId"] for text in "ABC"]
    first = project.call("project_history", limit=2)["data"]
    rest = project.call("project_history", limit=2, cursor=first["nextCursor"])["data"]
    assert [entry["id"] for entry in first["entries"] + rest["entries"]] == made[::-1]
    assert rest["nextCursor"] is None


def test_undo_brings_the_recording_back(project):
    before = project.voiced().column("voicing")
    project.edit(write(1, "Anders."))
    assert project.replay("undo")["invalidatedAudioIds"] == []
    assert project.column("voicing") == before


def test_history_and_receipts_outlive_the_app(tmp_path):
    with Studio.open(tmp_path) as studio:
        request = studio.project().keyed(operations=[write(1, "A")])
        receipt = studio.assistant.call("edit_segments", **request)
    with Studio.open(tmp_path) as studio:
        assert studio.assistant.call("edit_segments", **request) == receipt
        project = ProjectUnderTest(studio.assistant, request["projectId"])
        project.replay("undo")
        assert project.segment(1)["targetText"] == "Zeile 1."


def test_an_edit_whose_caller_vanishes_is_saved_with_its_receipt(studio, project, monkeypatch):
    request = project.keyed(operations=[write(1, "A")])
    began, run = threading.Event(), EditSegments.run

    def run_once_abandoned(command, context):
        began.set()
        assert context.abandoned.wait(60)
        return run(command, context)

    with monkeypatch.context() as patch, RawHost(studio.folder) as host:
        patch.setattr(EditSegments, "run", run_once_abandoned)
        host.initialize()
        host.send("tools/call", {"name": "edit_segments", "arguments": request})
        assert began.wait(60)
    (entry,) = wait_until(project.history)
    assert studio.assistant.ok("edit_segments", **request)["historyEntryId"] == entry["id"]
    assert len(project.history()) == 1


def test_eight_assistants_adding_to_one_line_lose_no_update(studio, project):
    def add_words(number, assistant):
        for turn in range(3):
            reply = {"status": "error", "code": "revisionConflict"}
            while reply["status"] == "error":
                assert reply["code"] == "revisionConflict"
                page = assistant.call("list_segments", projectId=project.id, fields=["targetText"], limit=1)
                text = f"{page['data']['segments'][0]['targetText']} {number}-{turn}"
                keyed = {"projectId": project.id, "expectedRevision": page["revision"], "requestKey": new_key()}
                reply = assistant.call("edit_segments", **keyed, operations=[write(1, text)])

    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        assistants = [stack.enter_context(Assistant(studio.folder, era)) for era in ERAS * 4]
        list(pool.map(add_words, range(8), assistants))
    words = project.segment(1)["targetText"].split()[2:]
    assert sorted(words) == [f"{number}-{turn}" for number in range(8) for turn in range(3)]
