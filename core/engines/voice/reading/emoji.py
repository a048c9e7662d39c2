"""Emoji. A person reads the letters and digits that one holds, and passes over a picture."""

import unicodedata

import regex
from anyascii import anyascii

_FLAG = regex.compile(r"(?<!\p{Regional_Indicator})(?:\p{Regional_Indicator}{2})+(?!\p{Regional_Indicator})")
_ENCLOSED = regex.compile(r"[\U0001f100-\U0001f2ffℹⓂ㊗㊙‼⁉🔟💯]+")
_NUMBERS = {"🔟": "10", "💯": "100"}
_OPERATOR = regex.compile(r"(?<=\d ?)[➕➖✖➗](?= ?\d)")
_OPERATORS = {"➕": " + ", "➖": " − ", "✖": " × ", "➗": " ÷ "}
# Variation selectors, the frame of a keycap and the tags of a regional flag only change how their neighbour is drawn.
_STYLING = regex.compile(r"[\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f]")
_PICTURE = (
    r"(?:(?!©)[\p{Extended_Pictographic}\p{Emoji_Modifier}\u2600-\u2668\u2670-\u2775\U0001f000-\U0001faff]\u200d?)"
)
_PICTURES = regex.compile(rf" ?{_PICTURE}(?: ?{_PICTURE})*(?P<closing> ?[.,!?;:…])?")


def without_emoji(text: str) -> str:
    """`🆗` becomes `OK` and `1️⃣` becomes `1`. Pictures and flags are left out."""
    if text.isascii():
        return text
    # A flag is two enclosed letters, which are not meant to be read, so it first becomes an ordinary picture.
    text = _FLAG.sub("🏳", _STYLING.sub("", text))
    text = _OPERATOR.sub(lambda sign: _OPERATORS[sign[0]], _ENCLOSED.sub(_contents, text))
    return " ".join(_PICTURES.sub(lambda pictures: (pictures["closing"] or "").strip() or " ", text).split())


def _contents(match: regex.Match[str]) -> str:
    """Single letters join their neighbours, as in `🅱️ig` and `🆂🆃🅾🅿`. A whole word stands apart."""
    parts = (_NUMBERS.get(one) or _plain(one) for one in match[0])
    text = "".join(f" {part} " if len(part) > 1 and part[0].isalnum() else part for part in parts).replace("  ", " ")
    following = match.string[match.end() : match.end() + 1]
    return text if following.isalnum() else text.rstrip()


def _plain(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character)
    plain = anyascii(character) if plain == character else plain
    return "" if plain.startswith(":") else plain  # anyascii gives a picture's name between colons
