"""A host's lines of JSON-RPC, checked before any reaches the app. Standard library only: the proxy imports this."""

import json
import re
from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any

from core.messages import tr
from mcp_bridge.endpoint import MAX_MESSAGE_BYTES

MAX_DEPTH = 64
PARSE_ERROR = -32700
INVALID_REQUEST = -32600

Message = dict[str, Any]
RequestId = int | str

_EDGE_BYTES = 512
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[\w.:-]{0,128}")'
_PLAIN_MEMBER = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'


class Malformed(Exception):
    def __init__(self, code: int, message: str, request_id: RequestId | None) -> None:
        super().__init__(message)
        self.code = code
        self.request_id = request_id


def read_lines(stream: BufferedIOBase) -> Iterator[bytes]:
    """Each line that isn't blank. One past the limit loses its middle, so that memory stays bounded."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        rest, tail = line, b""
        while rest and not rest.endswith(b"\n") and len(line) > MAX_MESSAGE_BYTES:
            rest = stream.readline(MAX_MESSAGE_BYTES)
            tail = (tail + rest)[-_EDGE_BYTES:]
        if not line.isspace():
            yield (line + tail).removeprefix(b"\xef\xbb\xbf")


def parse(line: bytes) -> Message:
    """The request, notification or response on a line. Raises `Malformed`."""
    if len(line) > MAX_MESSAGE_BYTES:
        reason = tr("The message is larger than {limit} bytes. Send less at a time.", limit=MAX_MESSAGE_BYTES)
        raise Malformed(INVALID_REQUEST, reason, _id_at_an_edge(line))
    try:
        message = json.loads(line.decode())
        if _nests_too_deeply(message):
            raise RecursionError
    except RecursionError:
        reason = tr("The message nests more than {limit} levels deep.", limit=MAX_DEPTH)
        raise Malformed(INVALID_REQUEST, reason, _id_at_an_edge(line)) from None
    except ValueError:
        raise Malformed(PARSE_ERROR, tr("The line is not JSON in UTF-8."), _id_at_an_edge(line)) from None
    if not isinstance(message, dict):
        raise Malformed(INVALID_REQUEST, tr("A message must be one JSON object. Batches are not supported."), None)
    if not _is_json_rpc(message):
        request_id = message.get("id")
        reason = tr("The message is not a JSON-RPC 2.0 request, notification or response.")
        raise Malformed(INVALID_REQUEST, reason, request_id if is_id(request_id) else None)
    return message


def is_id(value: object) -> bool:
    # Half of a surrogate pair is valid in JSON, but the app could not send it back.
    return type(value) is int or (isinstance(value, str) and value == value.encode(errors="replace").decode())


def is_request(message: Message) -> bool:
    return "method" in message and message.get("id") is not None


def _is_json_rpc(message: Message) -> bool:
    if message.get("jsonrpc") != "2.0":
        return False
    if "method" not in message:
        return "error" in message or ("result" in message and is_id(message.get("id")))
    method = message["method"]
    if not isinstance(method, str) or not isinstance(message.get("params"), dict | None):
        return False
    # Some hosts write a notification's absent id as null.
    return (
        "id" not in message or is_id(message["id"]) or (message["id"] is None and method.startswith("notifications/"))
    )


def _nests_too_deeply(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        members = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [member for group in members for member in group]
        if not level:
            return False
    return True


def _id_at_an_edge(line: bytes) -> RequestId | None:
    """The id of a line that can't be parsed, so that its sender isn't left waiting. Hosts write it first or last."""
    first = re.match(rb"\s*\{(?:" + _PLAIN_MEMBER + rb",)*\s*" + _ID + rb"\s*,", line[:_EDGE_BYTES])
    last = re.search(rb",\s*" + _ID + rb"\s*(?:," + _PLAIN_MEMBER + rb")*\}\s*\Z", line[-_EDGE_BYTES:])
    found = first or last
    request_id: RequestId | None = json.loads(found[1]) if found else None
    return request_id
