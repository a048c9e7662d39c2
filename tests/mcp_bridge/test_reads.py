"""Replies, and reading projects."""

import json

import pytest

from core.commands.access import RevokeGrant
from tests.support.assistant import RawHost
from tests.support.studio import VOICE, new_key

FIELDS = ["id", "window", "speakerName", "sourceText", "targetText", "configuredVoice", "voicing", "timing"]
LONG = "Dieser Satz ist viel zu lang für sein Fenster. "


@pytest.fixture(scope="module")
def mixed(studio):
    """Line 1 fits, 2 is hurried, 3 overruns, 4 is Ana's and has no voice, and 5 has no translation."""
    project = studio.project(lines=5)
    project.do("edit_project", speakers=[{"op": "add", "name": "Ana", "voice": VOICE}])
    project.edit(
        {"op": "set_text", "id": 2, "targetText": LONG},
        {"op": "set_text", "id": 3, "targetText": LONG * 4},
        {"op": "set_text", "id": 4, "sourceText": "GRÜSSE 100%", "targetText": "Zeile 4."},
        {"op": "assign_speaker", "id": 4, "speakerName": "Ana"},
        {"op": "set_text", "id": 5, "targetText": ""},
    )
    project.process("revoice_segments", ids=[1, 2, 3])
    return project


def pages(assistant, tool, items, **arguments):
    cursor = {}
    while True:
        data = assistant.ok(tool, **arguments, **cursor)
        yield data[items]
        if not data["nextCursor"]:
            return
        cursor = {"cursor": data["nextCursor"]}


def test_a_reply_is_one_envelope_as_data_and_as_text(assistant, mixed):
    for tool in ("get_project", "list_segments", "review_project", "project_history"):
        result = assistant.result(tool, projectId=mixed.id)
        reply = result.structured_content
        assert json.loads(result.content[0].text) == reply
        assert reply.keys() == {"status", "summary", "revision", "data", "warnings", "next"}
        assert (reply["status"], reply["revision"], reply["warnings"]) == ("ok", mixed.revision, [])
        assert reply["summary"]
        assert reply["next"]


def test_a_refusal_has_its_code_nested_and_at_the_top_and_a_missing_project_no_revision(assistant):
    result = assistant.result("get_project", projectId="SECRET")
    reply = result.structured_content
    assert result.is_error
    assert json.loads(result.content[0].text) == reply
    assert reply["status"] == "error"
    assert reply["code"] == reply["error"]["code"] == "projectNotFound"
    assert reply["message"] == reply["error"]["message"]
    assert "revision" not in reply
    assert "list_projects" in reply["next"]
    assert "SECRET" not in result.content[0].text


def test_projects_are_filtered_by_name_and_paged(studio):
    word = new_key()
    made = [studio.project(name=f"Été {word} {number}").id for number in range(3)]
    found = list(pages(studio.assistant, "list_projects", "projects", query=f"éTÉ {word.upper()}", limit=2))
    assert [[project["id"] for project in page] for page in found] == [made[:0:-1], made[:1]]
    assert studio.assistant.ok("list_projects", query="%")["projects"] == []


@pytest.mark.parametrize("tool", ["list_projects", "list_segments", "project_history"])
def test_a_page_holds_from_1_to_100_items(studio, mixed, tool):
    about = {} if tool == "list_projects" else {"projectId": mixed.id}
    assert {"field": "limit", "minimum": 1}.items() <= studio.assistant.refusal(tool, **about, limit=0).items()
    assert {"field": "limit", "maximum": 100}.items() <= studio.assistant.refusal(tool, **about, limit=101).items()


def test_a_project_has_its_settings_and_speakers(mixed):
    project = mixed.read()
    assert {"sourceLanguage": "en", "targetLanguage": "de", "audioMode": "auto"}.items() <= project["settings"].items()
    assert project["settings"].keys() >= {"notes", "glossary", "terms"}
    assert [(speaker["name"], speaker["voice"], speaker["speed"]) for speaker in project["speakers"]] == [
        ("Speaker 1", VOICE, 1.0),
        ("Ana", VOICE, 1.0),
    ]


def test_reads_change_nothing(studio, mixed):
    before = mixed.state()
    events = []
    unsubscribe = studio.library.events.subscribe(events.append)
    for tool in ("get_project", "list_segments", "review_project", "project_history"):
        assert mixed.call(tool)["status"] == "ok"
    unsubscribe()
    assert (mixed.state(), events) == (before, [])


def test_rows_come_by_start_time_in_pages_of_50(studio):
    project = studio.project(lines=60)
    project.edit({"op": "add", "startMs": 2100, "endMs": 2900})
    found = list(pages(studio.assistant, "list_segments", "segments", projectId=project.id, fields=["id"]))
    assert [len(page) for page in found] == [50, 11]
    assert [row["id"] for page in found for row in page] == [1, 61, *range(2, 61)]


def test_fields_can_be_selected(mixed):
    assert list(mixed.segment(1)) == FIELDS
    for field in FIELDS:
        assert mixed.segment(1, fields=[field]).keys() == {"id", field}
    row = mixed.segment(4)
    assert [row[field] for field in FIELDS[1:6]] == [
        {"startMs": 9000, "endMs": 11_000},
        "Ana",
        "GRÜSSE 100%",
        "Zeile 4.",
        VOICE,
    ]
    assert mixed.call("list_segments", fields=["apiKey"])["error"]["field"] == "fields"


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        ({"ids": [4, 2, 99]}, [2, 4]),
        ({"ids": []}, []),
        ({"speaker": "Ana"}, [4]),
        ({"speaker": "ana"}, []),
        ({"voicingState": "voiced"}, [1, 2, 3]),
        ({"voicingState": "needsVoice"}, [4]),
        ({"voicingState": "empty"}, [5]),
        ({"needsAcceleration": 1}, [2, 3]),
        ({"needsAcceleration": 3}, [3]),
        ({"textContains": "grüsse"}, [4]),
        ({"textContains": "zEILE"}, [1, 4]),
        ({"textContains": "%"}, [4]),
        ({"timeMs": 0}, [1]),
        ({"timeMs": 3000}, [2]),
        ({"timeMs": 4999}, [2]),
        ({"timeMs": 5000}, []),
        ({"ids": [1, 2, 4], "textContains": "zeile", "voicingState": "voiced", "speaker": "Speaker 1"}, [1]),
        ({"ids": [1], "timeMs": 3000}, []),
    ],
)
def test_filters_select_and_combine(mixed, wanted, ids):
    assert [row["id"] for row in mixed.segments(filter=wanted)] == ids


def test_an_acceleration_filter_below_1_is_refused(mixed):
    error = mixed.call("list_segments", filter={"needsAcceleration": 0.9})["error"]
    assert (error["code"], error["field"], error["minimum"]) == ("invalidInput", "filter.needsAcceleration", 1)


def test_timing_follows_the_formula_and_is_null_without_a_recording(mixed):
    *voiced, unvoiced, empty = mixed.segments()
    for row in voiced:
        duration, window, timing = row["voicing"]["durationMs"], row["window"], row["timing"]
        required = max(1, duration / (window["endMs"] - window["startMs"]))
        assert timing["requiredAcceleration"] == pytest.approx(required)
        assert timing["appliedAcceleration"] == pytest.approx(min(3, required))
        assert timing["plannedEndMs"] == pytest.approx(window["startMs"] + duration / min(3, required), abs=1)
        assert timing["overrunMs"] == max(0, timing["plannedEndMs"] - window["endMs"])
    assert [row["timing"]["overrunMs"] > 0 for row in voiced] == [False, False, True]
    for row in (unvoiced, empty):
        assert row["voicing"]["durationMs"] is row["timing"]["requiredAcceleration"] is None
        assert row["timing"]["budgetChars"] > 10


def test_audio_status_is_measured_from_the_files(studio, project):
    project.voiced()
    deleted, damaged, *_ = (studio.folder / "projects" / project.id / "recordings").iterdir()
    deleted.unlink()
    damaged.write_bytes(damaged.read_bytes()[:100])
    voicing = project.column("voicing")
    assert sorted(one["state"] for one in voicing) == ["needsVoice", "needsVoice", "voiced", "voiced"]
    assert [one["durationMs"] for one in voicing].count(None) == 2


def test_a_cursor_is_tied_to_its_revision_fields_filters_and_project(studio, project, mixed):
    query = {"fields": ["targetText"], "filter": {"textContains": "e"}, "limit": 1}
    cursor = project.call("list_segments", **query)["data"]["nextCursor"]
    assert [row["id"] for row in project.segments(**query, cursor=cursor)] == [2]
    for other in ({"fields": ["window"]}, {"filter": {}}, {"projectId": mixed.id}):
        error = studio.assistant.refusal("list_segments", **{"projectId": project.id, **query, **other}, cursor=cursor)
        assert (error["code"], error["field"]) == ("invalidInput", "cursor")
    project.edit({"op": "delete", "id": 1})
    stale = project.call("list_segments", **query, cursor=cursor)
    assert (stale["code"], stale["revision"]) == ("revisionConflict", project.revision)
    assert "without a cursor" in stale["next"]


def test_pages_keep_whole_items_within_65536_bytes_on_the_wire(studio):
    project = studio.project(lines=30)
    text = '字"\\' * 150
    project.edit(*({"op": "set_text", "id": line, "sourceText": text, "targetText": text} for line in range(1, 31)))
    rows, sizes, cursor = [], [], {}
    with RawHost(studio.folder) as host:
        host.initialize()
        while len(rows) < 30:
            host.send("tools/call", {"name": "list_segments", "arguments": {"projectId": project.id, **cursor}})
            sizes.append(len(line := host.read_line()))
            data = json.loads(line)["result"]["structuredContent"]["data"]
            rows += data["segments"]
            cursor = {"cursor": data["nextCursor"]}
    assert [(row["id"], row["targetText"]) for row in rows] == [(line, text) for line in range(1, 31)]
    assert 55_000 < max(sizes) <= 65_536


def test_a_row_too_large_for_a_reply_can_be_read_with_fewer_fields(project):
    text = "😀" * 5000
    project.edit({"op": "set_text", "id": 1, "sourceText": text, "targetText": text})
    reply = project.call("list_segments")
    assert reply["code"] == "responseTooLarge"
    assert "fewer fields" in reply["next"]
    assert project.segment(1, fields=["targetText"])["targetText"] == text


def test_project_details_are_never_paged_or_cut(project):
    project.do("edit_project", settings={"terms": [f"{number:0200}" for number in range(300)]})
    assert project.call("get_project")["code"] == "responseTooLarge"
    assert project.call("get_project", cursor="x")["code"] == "invalidInput"


def test_a_review_lists_each_problem_with_its_remedy(mixed):
    review = mixed.call("review_project")["data"]
    problems = {row["id"]: row["problems"] for row in review["segments"]}
    assert {line: found[0]["code"] for line, found in problems.items() if line != 2} == {
        1: "endsEarly",
        3: "overrunning",
        4: "unvoiced",
        5: "untranslated",
    }
    assert "Shorten" in problems[3][0]["remedy"]


def test_a_review_finds_a_missed_glossary_entry(project):
    project.do("edit_project", settings={"glossary": [{"source": "line 2", "target": "Reihe zwei"}]})
    assert [row["id"] for row in project.call("review_project", problem="glossaryMissed")["data"]["segments"]] == [2]


def test_a_project_stays_readable_when_its_source_is_revoked(studio, project):
    studio.person(RevokeGrant(path=str(studio.granted)))
    try:
        assert project.read()["source"]["path"] is None
        assert len(project.segments()) == 4
    finally:
        studio.library.grants.add(studio.granted)
