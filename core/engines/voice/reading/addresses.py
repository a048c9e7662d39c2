"""Web and mail addresses."""

import regex

from core.engines.voice.reading.context import Match, settled
from core.engines.voice.reading.conventions import Language
from core.model.web_addresses import WEB_ADDRESS

_PART = regex.compile(r"\p{L}+|[0-9]+|.")
_SAID_AS_WORDS = {"co", "my", "me", "go", "to"}


def read_addresses(text: str, language: Language) -> str:
    """Nobody says "https://". Where the language's words for the signs are unknown, eSpeak NG names them."""
    signs = language.conventions.address_signs

    def read(match: Match) -> str:
        address = match["address"].rstrip("/").lower()
        return " ".join(map(say, _PART.findall(address))) if signs else address

    def say(part: str) -> str:
        if part.isdigit():
            return settled(part)
        is_letters = part.isalpha() and (len(part) <= 2 or part == "www") and part not in _SAID_AS_WORDS
        return "-".join(part.upper()) if is_letters else signs.get(part, part)

    return WEB_ADDRESS.sub(read, text)
