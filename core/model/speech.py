"""What a voice says of a line. Captions also describe sounds, which are kept in the text and never spoken."""

import re
from dataclasses import dataclass

from core.scripts import DIRECTION_MARKS, SENTENCE_ENDS, without_direction_marks

NOTES = "♩♪♫♬🎵🎶"

_SQUARE = re.compile(r"\[[^\[\]]*\]|［[^［］]*］|【[^【】]*】")
_ROUND = re.compile(r"\([^()]*\)|（[^（）]*）|(?<![\w*])\*[^*\s][^*]*\*(?![\w*])")
_NOTE = re.compile(f"[{NOTES}]")
_MAY_DESCRIBE = re.compile(rf"[\[［【(（*{NOTES}{DIRECTION_MARKS}]")
_DASHES = "-–—"
_LEADING_MARKS = re.compile(r"^(?:[\s:：>]|[-–—](?!\d))+")
_LONGEST_DESCRIPTION_WORDS = 5


@dataclass(frozen=True, slots=True)
class Utterance:
    key: str
    """The recording's address, handed back with the sound."""
    text: str
    language: str
    voice: str
    speed: float = 1.0
    take: int = 0
    """Another take of the same text should sound a little different, where the voice can vary."""
    aim_ms: int | None = None
    """How long the reading should take. Like `pause_shares`, it is a wish, and no part of the recording's address."""
    pause_shares: tuple[float, ...] = ()
    """Where the original paused, each as the part of the text that comes before it."""
    pitch_shift: float = 0.0
    """The shift in semitones, for a voice on this computer. A provider's recording is shifted as it is mixed."""


def speakable(text: str) -> str:
    """`text` without `(music)`, `[applause]` and `♪`, or "" when nothing is left to say, as in `...`."""
    if not _MAY_DESCRIBE.search(text) and text[:1].isalnum():  # Most lines are only words, and review asks of each.
        return " ".join(text.split())
    text = " ".join(_NOTE.sub(" ", _SQUARE.sub(" ", without_direction_marks(text))).split())
    if not _has_words(_ROUND.sub("", text)):
        return ""
    spoken = _ROUND.sub(lambda match: " " if _describes_sound(match) else match[0], text)
    return " ".join(_LEADING_MARKS.sub("", spoken).split())


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _describes_sound(match: re.Match[str]) -> bool:
    """A description stands between sentences. Inside one, or as a sentence of its own, it is the speaker's aside."""
    inside = match[0][1:-1].strip()
    before = match.string[max(0, match.start() - 4) : match.start()].rstrip(" \"'”’»」")
    between_sentences = not before or before[-1] in SENTENCE_ENDS + _DASHES + ":：)）*>"
    if not between_sentences:
        return False
    is_sentence = inside.endswith(tuple(SENTENCE_ENDS)) or len(inside.split()) > _LONGEST_DESCRIPTION_WORDS
    return not (before and is_sentence) and not any(character.isdigit() for character in inside)
