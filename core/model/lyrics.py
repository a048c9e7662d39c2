"""Captions put musical notes around what is sung. A song keeps its original sound, in every language."""

import re

from core.model.speech import speakable

NOTES = "♩♪♫♬🎵🎶"
UNKNOWN_LYRICS = "♪ … ♪"
"""The source text of a sung line that came only as a translation."""

# The BBC's style has a number sign in place of the note.
_OPENING = re.compile(rf"(?:[^\w{NOTES}#(\[]|\([^()]*\)|\[[^\[\]]*\])*(?:[{NOTES}]|#\s+(?!\d))")


def is_sung(text: str) -> bool:
    """Notes with no words between them, as in `♪ [jazz] ♪`, describe music that people may be talking over."""
    return bool(_OPENING.match(text) and (text == UNKNOWN_LYRICS or speakable(text)))
