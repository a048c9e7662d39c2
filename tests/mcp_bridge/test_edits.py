"""Free edits: lines, settings, speakers and pace, with their receipts and refusals."""

import json

import pytest

from core.commands.leases import HoldLease, ReleaseLease
from core.events import ProjectChanged
from tests.support.studio import VOICE, ProjectUnderTest, new_key

LONG = "Dieser Satz ist viel zu lang für sein Fenster."
RETITLE = {"op": "set_text", "id": 1, "targetText": "Neu."}


def test_a_batch_is_one_revision_one_history_entry_and_one_receipt(studio, project):
    project.voiced()
    project.do("edit_project", speakers=[{"op": "add", "name": "Ana", "voice": VOICE, "speed": 1.5}])
    events, before, jobs = [], project.revision, studio.assistant.ok("list_jobs")
    unsubscribe = studio.library.events.subscribe(events.append)
    operations = [
        RETITLE,
        {"op": "assign_speaker", "id": 2, "speakerName": "Ana"},
        {"op": "retime", "id": 3, "startMs": 5500, "endMs": 8500},
        {"op": "set_text", "id": 3, "sourceText": "Corrected."},
        {"op": "delete", "id": 4},
        {"op": "add", "startMs": 12_000, "endMs": 14_000, "speakerName": "Ana", "targetText": "Dazu."},
    ]
    reply = studio.assistant.call("edit_segments", **project.keyed(operations=operations))
    unsubscribe()
    receipt = reply["data"]
    assert reply["revision"] == before + 1 == project.revision
    assert receipt["historyEntryId"] == project.history()[0]["id"]
    assert sorted(receipt["applied"]) == [1, 2, 3, 4, 5]
    assert (receipt["notApplied"], receipt["uncertain"]) == ([], [])
    assert (receipt["createdIds"], receipt["deletedIds"]) == ([5], [4])
    assert sorted(receipt["invalidatedAudioIds"]) == [1, 2, 5]
    assert "[1, 2, 3, 5]" in reply["next"]
    # An open window hears of it at once, and nothing is translated or voiced.
    assert [type(event) for event in events] == [ProjectChanged]
    assert [one["state"] for one in project.column("voicing")] == ["needsVoice", "needsVoice", "voiced", "needsVoice"]
    assert project.segment(3)["targetText"] == "Zeile 3."
    assert studio.assistant.ok("list_jobs") == jobs


def test_a_ripple_move_takes_the_following_lines_along(project):
    project.edit({"op": "move", "id": 1, "deltaMs": 500})
    project.edit({"op": "move", "id": 3, "deltaMs": 1500, "ripple": True})
    assert project.windows() == [(500, 2500), (3000, 5000), (7500, 9500), (10_500, 12_500)]


def test_a_merge_keeps_the_first_id_and_speaker_and_a_split_makes_a_new_line(project):
    project.do("edit_project", speakers=[{"op": "add", "name": "Ana"}])
    project.edit({"op": "assign_speaker", "id": 3, "speakerName": "Ana"})
    assert project.edit({"op": "merge", "ids": [2, 3]})["deletedIds"] == [3]
    merged = project.segment(2)
    assert (merged["speakerName"], merged["targetText"]) == ("Speaker 1", "Zeile 2. Zeile 3.")
    assert project.edit({"op": "split", "id": 2, "atMs": 5500})["createdIds"] == [5]
    assert project.column("targetText") == ["Zeile 1.", "Zeile 2.", "Zeile 3.", "Zeile 4."]
    assert project.windows()[1:3] == [(3000, 5500), (5500, 8000)]


@pytest.fixture(scope="module")
def untouched(studio):
    return studio.project()


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ({"op": "set_text", "id": 2, "targetText": "x", "SECRET": "SECRET"}, {"rule": "unknownField"}),
        ({"op": "SECRET", "id": 2}, {"field": "op"}),
        ({"id": 2, "targetText": "SECRET"}, {"field": "op", "rule": "required"}),
        ({"op": "set_text", "id": "2", "targetText": "SECRET"}, {"field": "id", "rule": "type"}),
        ({"op": "set_text", "id": True, "targetText": "SECRET"}, {"field": "id", "rule": "type"}),
        ({"op": "set_text", "id": 2, "target_text": "SECRET"}, {"rule": "unknownField"}),
        ({"op": "set_text", "id": 2}, {"rule": "required"}),
        ({"op": "set_text", "id": 2, "targetText": "SECRET" * 1000}, {"field": "targetText", "maximum": 5000}),
        ({"op": "set_text", "id": 99, "targetText": "SECRET"}, {"field": "id", "rule": "missingRow"}),
        ({"op": "set_text", "id": 1, "targetText": "SECRET"}, {"rule": "conflictingWrite"}),
        ({"op": "delete", "id": 1}, {"rule": "conflictingWrite"}),
        ({"op": "assign_speaker", "id": 2, "speakerName": "SECRET"}, {"field": "speakerName"}),
        ({"op": "retime", "id": 2, "startMs": 3000, "endMs": 3999}, {"rule": "minimumDuration", "minimum": 1000}),
        ({"op": "retime", "id": 2, "startMs": 4000, "endMs": 3000}, {"rule": "order"}),
        ({"op": "retime", "id": 2, "startMs": -1, "endMs": 3000}, {"field": "startMs", "minimum": 0}),
        ({"op": "retime", "id": 2, "startMs": 3000, "endMs": 6001}, {"rule": "overlap"}),
        ({"op": "retime", "id": 4, "startMs": 9000, "endMs": 99_000}, {"rule": "range"}),
        ({"op": "move", "id": 2, "deltaMs": 9000, "ripple": True}, {"rule": "range"}),
        ({"op": "add", "startMs": 4000, "endMs": 5500, "sourceText": "SECRET"}, {"rule": "overlap"}),
        ({"op": "merge", "ids": [2, 4]}, {"rule": "adjacent"}),
        ({"op": "split", "id": 2, "atMs": 3000}, {"field": "atMs", "minimum": 3100}),
    ],
)
def test_one_bad_operation_rejects_the_batch_and_is_named_without_its_text(untouched, operation, expected):
    error = untouched.refusal("edit_segments", operations=[RETITLE, operation])
    assert error.items() >= {"code": "invalidInput", "operationIndex": 1, **expected}.items()
    assert "SECRET" not in json.dumps(error)


def test_a_batch_has_at_most_100_operations_and_200_rows(studio):
    project = studio.project(lines=201)
    operations = [{"op": "set_text", "id": line, "targetText": "Neu."} for line in range(1, 102)]
    error = project.refusal("edit_segments", operations=operations)
    assert (error["operationIndex"], error["maximum"]) == (None, 100)
    error = project.refusal("edit_segments", operations=[{"op": "move", "id": 1, "deltaMs": 9, "ripple": True}])
    assert (error["operationIndex"], error["maximum"]) == (None, 200)
    assert project.refusal("edit_segments", operations=[])["operationIndex"] is None
    assert len(project.edit(*operations[:100])["applied"]) == 100
    assert len(project.edit({"op": "move", "id": 2, "deltaMs": 9, "ripple": True})["applied"]) == 200


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("edit_segments", {"operations": [RETITLE]}), ("edit_project", {}), ("even_out_acceleration", {})],
)
@pytest.mark.parametrize("missing", ["projectId", "expectedRevision", "requestKey"])
def test_an_edit_needs_its_project_revision_and_key(studio, untouched, tool, arguments, missing):
    arguments = untouched.keyed(**arguments)
    del arguments[missing]
    assert {"code": "invalidInput", "field": missing}.items() <= studio.assistant.refusal(tool, **arguments).items()


def test_a_stale_revision_is_refused_with_the_current_one(studio, project):
    stale = project.keyed(operations=[RETITLE])
    project.edit({"op": "delete", "id": 4})
    reply = studio.assistant.call("edit_segments", **stale)
    assert (reply["code"], reply["revision"]) == ("revisionConflict", project.revision)
    # A refusal doesn't use up its key.
    studio.assistant.ok("edit_segments", **stale | {"expectedRevision": reply["revision"]})


def test_a_repeated_key_returns_the_first_receipt_on_any_connection_and_other_input_conflicts(assistant, project):
    request = project.keyed(operations=[{"op": "add", "startMs": 12_000, "endMs": 13_000}])
    first = project.assistant.call("edit_segments", **request)
    project.edit(RETITLE)
    before = project.state()
    assert assistant.call("edit_segments", **request) == first
    for other in ({"operations": [RETITLE]}, {"expectedRevision": project.revision}):
        assert assistant.refusal("edit_segments", **request | other)["code"] == "requestConflict"
    assert project.state() == before


def test_an_edit_that_changes_nothing_adds_no_history(project):
    before = project.state()
    assert project.edit({"op": "set_text", "id": 1, "targetText": "Zeile 1."})["historyEntryId"] is None
    assert project.do("edit_project", settings={"audioMode": "auto"})["historyEntryId"] is None
    assert project.state() == before


def test_what_a_person_is_editing_is_busy_and_the_rest_is_not(studio, project):
    project.edit({"op": "set_text", "id": 1, "sourceText": "Earlier."})
    studio.person(HoldLease(holder="cell", project_id=project.id, segment_ids=[1]))
    assert project.refusal("edit_segments", operations=[RETITLE])["code"] == "editBusy"
    assert project.call("project_history", action="undo", expectedRevision=project.revision)["code"] == "editBusy"
    project.edit({"op": "delete", "id": 4})
    studio.person(ReleaseLease(holder="cell"))
    project.edit(RETITLE)


def test_settings_notes_glossary_and_terms_can_be_changed(project):
    settings = {
        "name": "<b>Talk</b>",
        "audioMode": "replace",
        "notes": "Informal.",
        "glossary": [{"source": "line", "target": "Zeile", "sayAs": "Tsaile"}],
        "terms": ["Dubroom"],
    }
    project.do("edit_project", settings=settings)
    assert project.read()["settings"].items() >= settings.items()


@pytest.mark.parametrize("name", ["videoPath", "source", "apiKey", "serverAddress"])
def test_only_listed_settings_can_be_changed(studio, untouched, name):
    error = untouched.refusal("edit_project", settings={name: str(studio.long_video)})
    assert (error["code"], error["rule"]) == ("invalidInput", "unknownField")


def test_speaker_names_refer_to_the_old_table_so_they_can_be_swapped_and_chained(project):
    def rename(*pairs):
        project.do("edit_project", speakers=[{"op": "rename", "name": old, "newName": new} for old, new in pairs])
        return project.column("speakerName")[:2]

    project.do("edit_project", speakers=[{"op": "add", "name": "Ana"}])
    project.edit({"op": "assign_speaker", "id": 2, "speakerName": "Ana"})
    assert rename(("Speaker 1", "Ana"), ("Ana", "Speaker 1")) == ["Ana", "Speaker 1"]
    assert rename(("Speaker 1", "Ana"), ("Ana", "Bo")) == ["Bo", "Ana"]
    error = project.refusal("edit_project", speakers=[{"op": "rename", "name": "Bo", "newName": "Ana"}])
    assert (error["rule"], error["operationIndex"]) == ("duplicateName", 0)


def test_a_speaker_can_be_removed_only_once_no_line_uses_it(project):
    project.do("edit_project", speakers=[{"op": "add", "name": "Ana"}])
    project.edit({"op": "assign_speaker", "id": 2, "speakerName": "Ana"})
    remove = [{"op": "remove", "name": "Ana"}]
    assert "Reassign" in project.refusal("edit_project", speakers=remove)["message"]
    project.edit({"op": "delete", "id": 2})
    project.do("edit_project", speakers=remove)
    assert [speaker["name"] for speaker in project.read()["speakers"]] == ["Speaker 1"]


def test_a_speakers_speed_affects_every_line_of_theirs(project):
    before = [one["durationMs"] for one in project.voiced().column("voicing")]
    receipt = project.do("edit_project", speakers=[{"op": "update", "name": "Speaker 1", "speed": 1.5}])
    assert receipt["invalidatedAudioIds"] == [1, 2, 3, 4]
    after = [one["durationMs"] for one in project.voiced().column("voicing")]
    assert all(fast < 0.8 * slow for slow, fast in zip(before, after, strict=True))


def test_takes_pronunciations_and_kept_sound_change_the_voice_and_never_the_subtitles(project):
    receipt = project.voiced().edit(
        {"op": "new_take", "id": 1},
        {"op": "set_text", "id": 2, "spokenText": "Zeile Nummer zwei."},
        {"op": "keep_original", "id": 3},
    )
    assert receipt["invalidatedAudioIds"] == [1, 2]
    glossary = [{"source": "line 4", "target": "Zeile 4", "sayAs": "Zeile Nummer vier"}]
    assert project.do("edit_project", settings={"glossary": glossary})["invalidatedAudioIds"] == [4]
    assert [one["state"] for one in project.column("voicing")] == ["needsVoice", "needsVoice", "empty", "needsVoice"]
    assert project.column("targetText") == [f"Zeile {line}." for line in range(1, 5)]


def test_evening_out_is_previewed_then_applied_within_the_unselected_lines(project):
    project.edit(*({"op": "set_text", "id": line, "targetText": f"{LONG} {LONG[:30]}"} for line in (2, 3)))
    before = project.voiced().state()
    preview = project.do("even_out_acceleration", ids=[2], preview=True)
    assert project.state() == before
    (change,) = preview["changes"]
    assert change["accelerationAfter"] < change["accelerationBefore"]

    assert project.do("even_out_acceleration", ids=[2])["changes"] == [change]
    first, stretched, *others = project.windows()
    assert (first, *others) == ((0, 2000), (6000, 8000), (9000, 11_000))
    assert stretched == (change["startMs"], change["endMs"])
    assert 2000 <= stretched[0] <= 3000 < 5000 < stretched[1] <= 6000
    assert {one["state"] for one in project.column("voicing")} == {"voiced"}
    assert len(project.history()) == len(before[2]) + 1


def test_a_copy_in_another_language_keeps_the_corrected_transcript(studio, project):
    project.edit({"op": "set_text", "id": 1, "sourceText": "Corrected."})
    request = {"projectId": project.id, "targetLanguage": "FR", "requestKey": new_key()}
    copy = ProjectUnderTest(studio.assistant, studio.assistant.ok("duplicate_project", **request)["projectId"])
    assert copy.column("sourceText") == project.column("sourceText")
    assert (copy.column("targetText"), copy.read()["targetLanguage"]) == ([""] * 4, "fr")
    assert copy.segment(1)["configuredVoice"] != VOICE
    assert studio.assistant.ok("duplicate_project", **request)["projectId"] == copy.id
