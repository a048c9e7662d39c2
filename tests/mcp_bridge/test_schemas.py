"""The tool list, against what hosts accept and what the reference says."""

import re

import pytest
from jsonschema import Draft202012Validator

from core.commands.reference import input_schema
from core.commands.registry import tools
from tests.support import tool_reference
from tests.support.assistant import RawHost

TOOLS = {
    *("list_projects", "get_project", "list_segments", "review_project", "get_frame"),
    *("edit_segments", "edit_project", "even_out_acceleration", "project_history"),
    *("prepare_translation", "translate_video", "create_project", "duplicate_project"),
    *("retranslate_segments", "revoice_segments", "check_segments", "retranscribe_project", "export_project"),
    *("get_job_status", "list_jobs", "cancel_job", "request_access", "list_capabilities", "search_help"),
    *("list_series", "edit_series", "list_media", "project_sheets", "show_in_window"),
    *("video_process", "video_extract_frame", "video_extract_frames", "video_thumbnail"),
    *("audio_transcribe", "video_extract_audio", "video_info", "video_merge", "video_validate"),
}
HINTS = {"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}


def subschemas(schema):
    yield schema
    for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", ())):
        yield from subschemas(inner)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from subschemas(schema[key])


@pytest.fixture(scope="module")
def listed(studio):
    with RawHost(studio.folder) as host:
        host.initialize()
        return {tool["name"]: tool for tool in host.request("tools/list")["result"]["tools"]}


def test_both_eras_list_the_same_tools(assistant, listed):
    assert [tool.name for tool in assistant.ask("list_tools").tools] == list(listed)
    assert listed.keys() >= TOOLS
    assert len(listed) < 40


@pytest.mark.parametrize("version", ["2024-11-05", "2025-11-25"])
def test_the_list_is_under_36_kb_on_the_wire(studio, version):
    with RawHost(studio.folder) as host:
        host.initialize(version)
        host.send("tools/list")
        assert len(host.read_line()) < 36_000 - 300


def test_the_list_has_every_argument_and_help_has_every_limit(studio, listed):
    for name, command in tools().items():
        whole, schema = input_schema(command), listed[name]["inputSchema"]
        assert (schema["properties"].keys(), schema.get("required")) == (
            whole["properties"].keys(),
            whole.get("required"),
        )
        (section,) = studio.assistant.ok("search_help", query=name, limit=1)["sections"]
        assert section["text"].startswith(listed[name]["description"])
    (section,) = studio.assistant.ok("search_help", query="edit_project", limit=1)["sections"]
    assert "| `settings.notes` | string; up to 8000 characters |" in section["text"]


def test_a_shared_argument_is_explained_once(listed):
    keys = [tool["inputSchema"]["properties"].get("requestKey", {}) for tool in listed.values()]
    assert sum("description" in key for key in keys) == 1 < sum(map(bool, keys))


@pytest.mark.parametrize("name", sorted(TOOLS))
def test_a_tool_keeps_within_the_hosts_limits(listed, name):
    tool = listed[name]
    assert re.fullmatch(r"[a-z_]{1,64}", name)
    assert 0 < len(tool["description"].encode()) < 2048
    assert tool["title"]
    assert {hint for hint, value in tool["annotations"].items() if isinstance(value, bool)} == HINTS
    assert "outputSchema" not in tool
    root = tool["inputSchema"]
    Draft202012Validator.check_schema(root)
    assert (root["type"], root["additionalProperties"]) == ("object", False)
    assert "anyOf" not in root
    for schema in subschemas(root):
        assert not {"$ref", "$defs", "oneOf", "allOf", "prefixItems", "const"} & schema.keys()
        assert "anyOf" in schema or schema["type"] != "array" or "items" in schema
        assert set(schema.get("required", ())) <= schema.get("properties", {}).keys()


def test_a_schema_requires_what_a_call_is_refused_without(listed):
    schema = listed["edit_segments"]["inputSchema"]
    assert set(schema["required"]) == {"projectId", "expectedRevision", "requestKey", "operations"}
    operation = Draft202012Validator(schema["properties"]["operations"]["items"])
    assert operation.is_valid({"op": "delete", "id": 1})
    assert not operation.is_valid({"id": 1})
    assert "\nretime(id,startMs,endMs,spoken?) " in operation.schema["properties"]["op"]["description"]


def test_no_tool_does_what_only_a_person_may(listed):
    names = {
        name
        for tool in listed.values()
        for part in subschemas(tool["inputSchema"])
        for name in part.get("properties", ())
    }
    assert not [name for name in (*listed, *names) if re.search("(?i)grant|consent|api_?key|server|url|install$", name)]


def test_the_reference_page_is_current():
    page = tool_reference.PAGE.read_text(encoding="utf-8")
    assert page == tool_reference.render(), "Run: python -m tests.support.tool_reference"
