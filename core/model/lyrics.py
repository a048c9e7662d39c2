"""Captions put musical notes around what is sung. A song keeps its original sound, in every language."""

import re

from core.model.speech import NOTES, speakable

UNKNOWN_LYRICS = "♪ … ♪"
"""The source text of a sung line that came only as a translation."""

# The BBC's style has a number sign in place of the note.
_OPENING = re.compile(rf"(?:[^\w{NOTES}#(\[]|\([^()]*\)|\[[^\[\]]*\])*(?:[{NOTES}]|#\s+(?!\d))")
_OPENING_NOTES = re.compile(f"[{NOTES}][{NOTES} ]*")


def is_sung(text: str) -> bool:
    """Notes with no words between them, as in `♪ [jazz] ♪`, describe music that people may be talking over."""
    return bool(_OPENING.match(text) and (text == UNKNOWN_LYRICS or speakable(text)))


def is_spoken(source_text: str) -> bool:
    """Whether a line is speech, and no song or sound. One that came only as a translation has no source text."""
    return not source_text or bool(speakable(source_text) and not is_sung(source_text))


def with_notes_of(lyric: str, translation: str) -> str:
    """The translation between the notes that its source has at either end. Translators have no token for them."""
    if not (translation and (opening := _OPENING_NOTES.match(lyric))):
        return translation
    closing = lyric[len(lyric.rstrip(f"{NOTES} ")) :] if opening.end() < len(lyric) else ""
    return opening[0] + translation.strip(f"{NOTES} ") + closing
