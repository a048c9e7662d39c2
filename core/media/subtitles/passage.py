"""The unit between a subtitle file's cues and a project's lines."""

from typing import Literal, NamedTuple

from core.model.segment import Pause
from core.model.speech import speakable

TurnMark = Literal["", "dash", "reply", "handover"]
"""How subtitles show that somebody starts to speak.

A `dash` opens a dialogue, and may be anyone. A `reply` is by someone other than the last speaker. So is a `handover`,
written `>>`, whose speaker goes on until the next.
"""


class SubtitlePassage(NamedTuple):
    """What one person says: a cue, a part of one, or several that make a sentence."""

    start_ms: int
    end_ms: int
    text: str
    speaker: str = ""
    """This is empty unless the subtitles give a name."""
    entry: TurnMark = ""
    pauses: tuple[Pause, ...] = ()
    """The edges between the cues that it was joined from."""
    translation: str = ""


_SLOPPY_MS = 300


def has_words(text: str) -> bool:
    """Whether it is more than a sound's description. Most cues start with a letter, which settles that quickly."""
    return text[:1].isalnum() or bool(speakable(text))


def talks_over(earlier: SubtitlePassage, later: SubtitlePassage) -> bool:
    """Whether the two share more time than careless timing would explain."""
    shared_ms = min(earlier.end_ms, later.end_ms) - later.start_ms
    return shared_ms > min(_SLOPPY_MS, (later.end_ms - later.start_ms) // 2)
