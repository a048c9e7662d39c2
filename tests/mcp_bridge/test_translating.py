"""An assistant that translates by itself: compact rows, splitting, advice at each step, and showing a line."""

import json

from core.events import ShowRequested
from tests.support.projects import record


def test_compact_rows_cost_under_40_bytes_beyond_their_text(studio):
    project = studio.project(lines=150, translated=False)
    result = studio.assistant.result("list_segments", projectId=project.id, compact=True)
    data = result.structured_content["data"]
    first, whole = dict(zip(data["columns"], data["segments"][0], strict=False)), project.segment(1)
    assert data["speakers"][first.pop("speaker")] == whole["speakerName"]
    assert first == {name: (whole | whole["timing"])[name] for name in ("id", "minChars", "budgetChars", "sourceText")}
    text_bytes = sum(len(row[4]) for row in data["segments"])
    assert len(data["segments"]) == 100
    assert (len(result.content[0].text.encode()) - text_bytes) / 100 < 40
    rest = project.segments(compact=True, cursor=data["nextCursor"])
    assert [row[0] for row in rest] == list(range(101, 151))


def test_a_compact_row_has_its_translation_and_a_mark_when_there_is_one(project):
    project.edit({"op": "set_text", "id": 1, "sourceText": "Other."}, {"op": "keep_original", "id": 2})
    rows = project.segments(compact=True, limit=3)
    assert [row[5:] for row in rows] == [["Zeile 1.", "outdated"], ["Zeile 2.", "keepOriginal"], ["Zeile 3."]]
    assert project.call("list_segments", compact=True, fields=["id"])["error"]["field"] == "fields"


def test_a_split_sets_both_halves_texts_as_one_undo_step(project):
    project.do("edit_project", settings={"targetLanguage": "fr"})
    project.edit({"op": "set_text", "id": 1, "targetText": "Voici la ligne 1."})
    before = project.segments()
    split = {
        "op": "split",
        "id": 1,
        "atMs": 1000,
        "sourceTexts": ["This is", "line 1."],
        "targetTexts": ["这是", "一。"],
    }
    assert project.edit(split)["outdatedIds"] == []
    assert [row[4:] for row in project.segments(compact=True, limit=2)] == [["This is", "这是"], ["line 1.", "一。"]]
    project.replay("undo")
    assert project.segments() == before
    assert project.refusal("edit_segments", operations=[split | {"targetIndex": 2}])["field"] == "targetTexts"
    project.edit(split | {"sourceTexts": ["Other", "words."]})
    assert [row[6:] for row in project.segments(compact=True, limit=2)] == [[], []]
    assert project.segments(compact=True, limit=1, language="de")[0][6] == "outdated"


def test_an_operation_may_have_nulls_for_the_fields_of_other_operations(project):
    assert project.edit({"op": "delete", "id": 1, "targetText": None, "ripple": None})["deletedIds"] == [1]
    for extra in ({"ripple": False}, {"colour": None}):
        refusal = project.refusal("edit_segments", operations=[{"op": "delete", "id": 2} | extra])
        assert refusal["rule"] == "unknownField"


def test_a_receipt_for_another_language_says_to_name_it(project):
    project.do("edit_project", settings={"targetLanguage": "fr"})
    operations = [{"op": "set_text", "id": 1, "targetText": "Neu."}]
    assert (
        "language de"
        in project.assistant.call("edit_segments", **project.keyed(operations=operations, language="de"))["next"]
    )


def test_next_names_the_step_that_the_project_lacks(studio):
    project = studio.project(lines=1, translated=False)
    assert "compact" in project.call("review_project")["next"]
    assert "set_text" in project.call("list_segments")["next"]
    assert "No line" in project.call("list_segments", filter={"textContains": "zzz"})["next"]
    assert "nothing to undo" in project.call("project_history")["next"]
    project.edit({"op": "set_text", "id": 1, "targetText": "Das ist die erste Zeile."})
    assert "revoice_segments" in project.call("review_project")["next"]
    voiced = project.process("revoice_segments", missing=True)["next"]
    assert "list_segments" in voiced
    assert "export_project" in voiced
    exported = project.process("export_project", outputPath=str(studio.path(".srt")))["next"]
    assert "path" in exported
    assert "Verify" not in exported


def test_a_fast_line_with_no_pause_beside_it_is_to_be_shortened(studio):
    project = studio.project(lines=1)
    project.edit({"op": "retime", "id": 1, "startMs": 0, "endMs": 15_000})
    record(studio.library, project.id, {1: 25_000})
    assert "budgetChars" in project.call("review_project")["next"]
    preview = project.assistant.call("even_out_acceleration", **project.keyed(preview=True))
    assert (preview["data"]["changes"], "shorten" in preview["next"]) == ([], True)


def test_a_project_without_lines_says_how_to_get_some(studio):
    project = studio.project(lines=1)
    project.edit({"op": "delete", "id": 1})
    replies = [project.call(tool) for tool in ("get_project", "list_segments", "review_project")]
    replies.append(project.assistant.call("export_project", **project.keyed(outputPath=str(studio.path(".srt")))))
    assert all("retranscribe_project" in reply["next"] for reply in replies)


def test_the_catalog_with_no_argument_is_a_summary(studio):
    reply = studio.assistant.call("list_capabilities")
    assert len(json.dumps(reply)) < 4000
    assert "de" in reply["data"]["languagesWithVoices"].split()
    assert all(one["installed"] for one in (*reply["models"], *reply["voices"]))
    assert {"id": "device"} in reply["providers"]
    assert reply["data"]["totals"]["voices"] > len(reply["voices"])


def test_showing_a_line_tells_the_window_and_changes_nothing(studio, project):
    project.edit({"op": "split", "id": 1, "atMs": 1000})
    before, events = project.state(), []
    unsubscribe = studio.library.events.subscribe(events.append)
    shown = project.call("show_in_window", segmentId=5)["data"]
    missing = project.call("show_in_window", segmentId=99)["error"]
    unsubscribe()
    (event,) = (event for event in events if isinstance(event, ShowRequested))
    assert (event.project_id, event.segment_id, event.actor.name) == (project.id, 5, "Test host")
    assert (shown["lineNumber"], missing["field"]) == (2, "segmentId")
    assert project.state() == before
