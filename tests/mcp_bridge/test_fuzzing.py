"""Arguments and cursors that make no sense get a refusal that says so, never a crash."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_bridge.schemas import listed_tools
from tests.support.assistant import wait_until
from tests.support.studio import new_key

ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    2**31,
    2**63,
    10**40,
    1e308,
    "",
    " ",
    "\0",
    "%s{0}",
    "é" * 5001,
    [],
    [None],
    [0],
    {},
    {"": {}},
]
VALUES = st.sampled_from(ODD) | st.text(max_size=8) | st.integers() | st.lists(st.integers(), max_size=3)


@pytest.fixture(scope="module")
def sound_calls(studio, target):
    """Arguments that each tool accepts, so that a changed one gets past the first checks."""
    video, about, lines = {"video_path": str(studio.video)}, {"projectId": target.id}, {"ids": [1]}
    operations = [
        {"op": "set_text", "id": 1, "targetText": "Neu."},
        {"op": "retime", "id": 1, "startMs": 0, "endMs": 2500},
        {"op": "move", "id": 2, "deltaMs": 1},
        {"op": "add", "startMs": 14_000, "endMs": 14_500, "speakerName": "Speaker 1"},
        {"op": "split", "id": 3, "atMs": 7000, "sourceIndex": 2},
    ]
    speakers = [{"op": "add", "name": "Ana", "voice": "", "speed": 1.0}]
    return {
        "list_segments": about | {"filter": lines | {"needsAcceleration": 1, "timeMs": 0, "textContains": "e"}},
        **dict.fromkeys(("get_project", "review_project", "list_jobs"), about),
        "get_frame": about | {"timeMs": 0},
        "project_history": about | {"action": "rollTo", "entryId": 0, "expectedRevision": target.revision},
        "edit_segments": target.keyed(operations=operations),
        "edit_project": target.keyed(
            settings={"targetLanguage": "de", "terms": ["a"], "duckDb": -9}, speakers=speakers
        ),
        "even_out_acceleration": target.keyed(**lines),
        "revoice_segments": target.keyed(**lines),
        "check_segments": target.keyed(**lines, accept=True),
        "export_project": target.keyed(outputPath=str(studio.path(".srt"))),
        "duplicate_project": about | {"requestKey": new_key()},
        "create_project": studio.choices(requestKey=new_key()),
        "prepare_translation": studio.choices(outputPath=str(studio.path(".mp4"))),
        "translate_video": {"planId": "none", "requestKey": new_key()},
        **{tool: {"jobId": "none"} for tool in ("get_job_status", "cancel_job")},
        **{tool: {} for tool in ("list_projects", "list_capabilities")},
        "search_help": {"query": "voice"},
        **dict.fromkeys(("video_info", "video_validate"), video),
        "video_process": video | {"operation": "trim", "start": 0, "end": 0.5},
        "video_thumbnail": video | {"output_path": str(studio.path(".png"))},
        "video_extract_frame": video | {"timestamp": 0, "output_path": str(studio.path(".png"))},
        "video_extract_frames": video | {"interval": 9, "output_directory": str(studio.path(""))},
    }


def places(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        yield (*path, key)
        yield from places(member, (*path, key))


def all_places(tool, arguments):
    (schema,) = [listed.input_schema for listed in listed_tools() if listed.name == tool]
    return list(dict.fromkeys([*places(arguments), *((name,) for name in schema["properties"])]))


def call_changed(studio, target, tool, arguments, place, value):
    arguments = holder = copy.deepcopy(arguments)
    arguments |= {name: fresh for name, fresh in target.keyed().items() if name in arguments}
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    result = studio.assistant.result(tool, **arguments)
    wait_until(lambda: not studio.library.jobs.active())
    assert json.loads(result.content[0].text) == result.structured_content
    if result.is_error:
        error = result.structured_content["error"]
        assert error.get("context", error)["code"] != "internalError"
        assert 0 < len(error["message"]) < 500
    elif tool.startswith("edit_"):
        target.replay("rollTo", entryId=0)


@pytest.fixture(scope="module")
def target(studio):
    return studio.project()


@settings(max_examples=200)
@given(st.data())
def test_any_value_in_any_argument_is_taken_or_refused(studio, target, sound_calls, data):
    tool = data.draw(st.sampled_from(list(sound_calls)))
    place = data.draw(st.sampled_from(all_places(tool, sound_calls[tool])))
    call_changed(studio, target, tool, sound_calls[tool], place, data.draw(VALUES))


@settings(max_examples=80)
@given(
    st.sampled_from(["list_segments", "review_project", "list_projects", "list_capabilities"]),
    st.integers(0, 24),
    st.integers(0, 3),
    st.text("0123456789abcdef-", max_size=9) | st.text(max_size=3),
)
def test_a_damaged_cursor_is_refused_or_gives_a_page(studio, target, tool, at, dropped, noise):
    query = {"list_projects": {}, "list_capabilities": {"kind": "providers"}}.get(tool, {"projectId": target.id})
    cursor = studio.assistant.ok(tool, **query, limit=1)["nextCursor"] or ""
    reply = studio.assistant.call(tool, **query, cursor=cursor[:at] + noise + cursor[at + dropped :])
    assert reply.get("code") in (None, "invalidInput", "revisionConflict")
