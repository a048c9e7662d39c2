"""A short name for some inputs, for whatever is kept or looked up by them."""

import hashlib
import json

_JSON = json.JSONEncoder(sort_keys=True)
"""`json.dumps` would make an encoder for each call."""


def fingerprint(*inputs: object) -> str:
    """A hash of JSON values. Recordings are named by it, so its output must never change."""
    return hashlib.sha256(_JSON.encode(inputs).encode()).hexdigest()[:32]
