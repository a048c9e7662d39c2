"""Web and mail addresses."""

import regex

from core.engines.voice.reading.context import Match, settled
from core.engines.voice.reading.conventions import Language

# Without "www" or a scheme, only these endings tell an address from two sentences that lack a space between them.
_ENDINGS = "com|org|net|edu|gov|info|io|ai|app|dev|tv|eu|uk|us|ca|au|de|at|ch|fr|be|es|mx|ar|pt|br|it|nl"
_HOST = r"(?:[\p{Latin}0-9-]{1,63}\.){1,8}"
_PATH = r"(?:/[\p{Latin}0-9/_.~%?=&#+-]*(?<![.?]))?"
_ADDRESS = regex.compile(
    rf"(?<![\p{{Latin}}0-9_.@+-])(?:(?i:https?://)(?P<address>{_HOST}[\p{{Latin}}0-9]+{_PATH})"
    rf"|(?P<address>(?:[\p{{Latin}}0-9_.+-]{{1,64}}@|(?i:www)\.){_HOST}[a-zA-Z]{{2,}}{_PATH})"
    rf"|(?P<address>(?![0-9]+\.){_HOST}(?:{_ENDINGS}|COM|ORG|NET){_PATH}))(?![\p{{Latin}}0-9])"
)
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

    return _ADDRESS.sub(read, text)
