"""Which lines Dubroom 0.1.0 recorded with parts missing. Their recordings need another address. Light to import."""

import re

# For each voice, what its front end skipped.
_SKIPPED = {
    "piper:uk_UA-ukrainian_tts-medium": re.compile(r"[^\Wа-щьюяєіїґ]|[%$€£₴₪’]"),
    "piper:he_IL-saspeech-medium": re.compile(r"[^\Wא-ת]|[%$€£₴₪׳]"),
}


def reading_revision(voice: str, text: str) -> str:
    """What to append to the model's version in a recording's address. It is empty for a line that was read whole."""
    skipped = _SKIPPED.get(":".join(voice.split(":")[:2]))
    return "+normalised" if skipped and skipped.search(text) else ""
