"""The dots or dashes with which subtitles carry a sentence from one cue to the next."""

import re

_BETWEEN_CUES = re.compile(r"(?:\.{3}|…|(?<=[,;:]))\s+(?:\.{3}|…)\s*(?=\w)|\s*[-–]\s+[-–]\s*(?=[^\W\d])")


def run_on(text: str) -> str:
    """A line that was joined from cues, as one sentence: `chased... ...by dogs` loses its dots."""
    return _BETWEEN_CUES.sub(" ", text)
