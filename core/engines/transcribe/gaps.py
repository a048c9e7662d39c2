"""Speech that Whisper left out. It often stops, or skips a turn, where another person begins to speak."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from core.engines.transcribe.sentences import break_after
from core.engines.transcribe.speech import runs
from core.engines.transcribe.windows import Window

# In frames
_LONGEST_WORD = 36
_SHORTEST_REPLY = 10  # the VAD can take a breath of 8 frames for speech
_SHORT_WORD = 6
_LOOK_BACK = 120
_SHORTEST_KEPT = 60
_SLACK = 3


@dataclass(frozen=True, slots=True)
class WrittenWord:
    """A word of Whisper's answer. Its times are in the window's frames, by attention alone."""

    text: str
    start: float
    end: float
    """Where its last letter ends. The punctuation after it takes up the time until the next word."""
    doubtful: bool


def resume_frame(words: Sequence[WrittenWord], window: Window) -> int | None:
    """The pause from which the window must be heard again: 0 for all of it, and None if nothing was left out."""
    bounds = [0, *(round(word.start) for word in words), len(window)]
    texts = ["", *(word.text for word in words)]
    for number, (text, (start, stop)) in enumerate(zip(texts, pairwise(bounds), strict=True)):
        if window.voiced[start:stop].sum() > _longest_saying(text):
            # A word in the middle of a clause may lie on either side of the gap, so it is heard again too.
            precedes_gap = number == len(words) or break_after(text)
            last = start + (_LONGEST_WORD if precedes_gap else _SLACK)
            return window.best_cut(max(start - _LOOK_BACK, 1), last) if start > _SHORTEST_KEPT else 0
    # A short reply after the last word is too brief for the test above, but it stands apart, after a pause.
    for (_, pause), (start, stop) in pairwise(runs(window.voiced)) if words else ():
        if pause >= words[-1].end - _SLACK and pause > words[-1].start + _SLACK and stop - start >= _SHORTEST_REPLY:
            return window.best_cut(pause, start + 1)
    return None


def said_before(words: Sequence[WrittenWord], window: Window, cut: int) -> list[WrittenWord]:
    """The words whose speech begins before a cut.

    Attention gives the word before a gap some of the gap, and the word after a pause some of the pause. So a word
    counts if half of its speech, or a short word's worth, comes before the cut.
    """
    kept = list(words)
    while kept:
        start, end = round(kept[-1].start), round(kept[-1].end)
        if start < cut and window.voiced[start:cut].sum() >= min(window.voiced[start:end].sum() / 2, _SHORT_WORD):
            break
        kept.pop()
    return kept


def _longest_saying(text: str) -> int:
    """In frames. If a word is given more speech than this, Whisper has left something out beside it."""
    return _LONGEST_WORD + 2 * len(text) + 10 * sum(map(str.isdigit, text))
