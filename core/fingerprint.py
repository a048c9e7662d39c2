"""A short name for some inputs, for whatever is kept or looked up by them."""

import hashlib
import json


def fingerprint(*inputs: object) -> str:
    """Of JSON values. Recordings are named by it, so its output must never change."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]
