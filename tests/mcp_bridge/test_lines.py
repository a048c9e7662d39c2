"""Whatever a host writes, a line is either passed on as something the SDK will answer, or refused."""

import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import types

from mcp_bridge.endpoint import MAX_MESSAGE_BYTES
from mcp_bridge.lines import Malformed, is_id, is_request, parse, read_lines

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
MESSAGES = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0") | JSON},
    optional={
        "id": st.integers() | JSON,
        "method": st.sampled_from(["ping", "notifications/cancelled"]) | JSON,
        "params": JSON,
        "result": JSON,
        "error": JSON,
    },
)
CALL = b'{"jsonrpc": "2.0", "id": 12, "method": "tools/call", "params": {"name": "x", "arguments": {"id": 3}}}'


def check(line):
    try:
        message = parse(line)
    except Malformed as error:
        assert error.code in (-32700, -32600)
        assert error.request_id is None or is_id(error.request_id)
        return error.request_id
    if is_request(message):
        assert types.JSONRPCRequest.model_validate(message).id == message["id"]
    return None


@settings(max_examples=150)
@given(MESSAGES)
def test_any_json_is_passed_on_or_refused(message):
    check(json.dumps(message).encode())


@settings(max_examples=150)
@given(st.integers(0, len(CALL)), st.integers(0, 4), st.binary(max_size=4))
def test_a_damaged_request_is_passed_on_or_refused(at, dropped, noise):
    check(CALL[:at] + noise + CALL[at + dropped :])


def test_a_request_that_was_cut_short_is_never_answered_under_a_nested_id():
    assert {check(CALL[:length]) for length in range(len(CALL))} == {None, 12}


def test_an_endless_line_takes_bounded_memory_and_the_next_line_is_whole():
    stream = io.BytesIO(b"x" * 5 * MAX_MESSAGE_BYTES + b"\n \n" + CALL)
    oversized, following = read_lines(stream)
    assert MAX_MESSAGE_BYTES < len(oversized) < MAX_MESSAGE_BYTES + 1024
    assert following == CALL
