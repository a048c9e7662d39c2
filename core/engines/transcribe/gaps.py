"""Speech that Whisper left out. It tends to follow one voice, so it skips another's turn or stops where that begins.

Only the gap is heard again. With the speech around it, Whisper would mostly skip it a second time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.engines.transcribe.alignment import MOST_STRAYS
from core.engines.transcribe.sentences import Word, break_after
from core.engines.transcribe.speech import runs
from core.engines.transcribe.windows import Window

# These lengths are in frames.
_LONGEST_WORD = 36
_SHORTEST_REPLY = 10  # The VAD can take a breath of 8 frames for speech.
_SLACK = 3
_CLAUSE_REACH, _WORD_REACH = 40, 8
"""A gap's edge moves about this far to lie in a pause: between clauses, and beside a word that is heard again."""


@dataclass(frozen=True, slots=True)
class WrittenWord:
    """A word of Whisper's answer. Its times are in the window's frames, by attention alone."""

    text: str
    start: int
    end: int
    """Where its last letter ends. The punctuation after it takes up the time until the next word."""
    doubtful: bool


@dataclass(frozen=True, slots=True)
class Gap:
    start: int
    stop: int
    """Frames of the window."""
    words: slice
    """The words that its own will replace. Mostly there are none, and this says only where they go."""
    strays: int
    """How many of the words after it attention had put before it, or across it."""

    def rest(self, written: Sequence[WrittenWord], heard: Sequence[Word]) -> int:
        """The number of the first word after the gap. If the gap begins with the strays, attention was right."""
        strays = [word.text.casefold() for word in written[self.words.stop :][: self.strays]]
        repeated = len(strays) > 1 and strays == [word.text.casefold() for word in heard[: self.strays]]
        return int(self.words.stop) + self.strays * repeated


def find_gaps(words: Sequence[WrittenWord], window: Window) -> list[Gap]:
    """In order, and without overlap."""
    gaps: list[Gap] = []
    for gap in _suspects(words, window):
        follows = not gaps or (gap.start >= gaps[-1].stop and gap.words.start >= gaps[-1].words.stop + gaps[-1].strays)
        if follows and window.voiced[gap.start : gap.stop].sum() >= _SHORTEST_REPLY:
            gaps.append(gap)
    return gaps


def _suspects(words: Sequence[WrittenWord], window: Window) -> Iterator[Gap]:
    def gap(start: int, stop: int, first: int, replaced: int = 0, strays: int = 0) -> Gap:
        """The edges move to pauses, but never past the words that stay on either side."""
        reach, after = _WORD_REACH if replaced else _CLAUSE_REACH, first + replaced
        opening, closing = 0, len(window)
        if first:
            opening = _cut_near(window, start, reach, words[first - 1].start + 1, closing)
        if after < len(words):
            limit = words[after + strays].end if after + strays < len(words) else closing
            # Some of that word's speech must be left after the cut.
            limit = int(np.flatnonzero(window.voiced[:limit])[:-_SLACK].max(initial=0))
            closing = _cut_near(window, stop, reach, opening, limit)
        return Gap(opening, closing, slice(first, after), strays)

    speech = runs(window.voiced)
    if words and window.voiced[: words[0].start].sum() > _LONGEST_WORD:
        yield gap(0, words[0].start, 0)
    for number, word in enumerate(words):
        following = words[number + 1].start if number + 1 < len(words) else len(window)
        # A short reply is too brief to make a word seem long, but it stands apart, between two pauses.
        skips_reply = any(
            max(word.end - _SLACK, word.start + _SLACK) <= start <= stop - _SHORTEST_REPLY
            and stop <= following + _SLACK
            for start, stop in speech
        )
        if window.voiced[word.start : following].sum() <= _longest_saying(word.text):
            if skips_reply:
                yield gap(word.end, following, number + 1)
        elif following - word.end > word.end - word.start:
            yield gap(word.end, following, number + 1)
        elif (first := _clause_start(words, number)) is not None:
            needed = sum(_usual_saying(stray.text) for stray in words[first : number + 1])
            yield gap(words[first].start, word.end - needed, first, strays=number + 1 - first)
        else:
            # In the middle of a clause the word may lie on either side of the gap, so it is heard again too.
            yield gap(word.start, following, number, replaced=1)


def _clause_start(words: Sequence[WrittenWord], number: int) -> int | None:
    """The first word of this word's clause, if that is near."""
    near = range(number, max(number - MOST_STRAYS, 0) - 1, -1)
    return next((first for first in near if not first or break_after(words[first - 1].text)), None)


def _cut_near(window: Window, frame: int, reach: int, start: int, stop: int) -> int:
    costs = (window.harm + np.abs(np.arange(len(window)) - frame) / reach)[start:stop]
    return start + int(costs.argmin()) if len(costs) else min(start, len(window))


def _usual_saying(text: str) -> int:
    """In frames."""
    return 2 + 3 * len(text) // 2


def _longest_saying(text: str) -> int:
    """In frames. If a word is given more speech than this, Whisper has left something out beside it."""
    return _LONGEST_WORD + 2 * len(text) + 10 * sum(map(str.isdigit, text))
