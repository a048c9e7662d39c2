"""Times for the words of a text that a provider heard, from where this computer found speech.

Some recognisers give times only for whole passages, and some give none.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from core.engines.transcribe.sentences import Word, ends_clause, ends_sentence
from core.engines.transcribe.speech import FRAME_MS
from core.engines.transcribe.windows import Window
from core.scripts import is_unspaced

_PAUSE_FRAMES = 6
_SENTENCE_PULL_FRAMES = 25
_CLAUSE_PULL_FRAMES = 15
"""How far a pause may lie from a mark's estimated place and still be taken as that mark's."""


def timed_words(text: str, window: Window, language: str, doubtful: bool = False) -> Iterator[Word]:
    """The words share the window's speech by their length, and each pause falls between two, at punctuation if near."""
    words = [Word(0, 0, token, language, doubtful=doubtful) for token in _tokens(text)]
    frames = window.frames[window.voiced] if window.voiced.any() else window.frames
    if not words:
        return
    ends = np.cumsum([0, *(1 + sum(3 if c.isdigit() else c.isalpha() for c in word.text) for word in words)])
    pulls = np.array([_SENTENCE_PULL_FRAMES, *(_pull(*pair) for pair in pairwise(words)), _SENTENCE_PULL_FRAMES])
    first, frames_left = 0, len(frames)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > _PAUSE_FRAMES) + 1):
        places = (ends[first:] - ends[first]) * frames_left / (ends[-1] - ends[first])
        frames_left -= len(run)
        stop = first + int(np.argmin(abs(places - len(run)) - pulls[first:])) if frames_left else len(words)
        times = np.interp(ends[first : stop + 1], ends[[first, stop]], (run[0], run[-1] + 1)) * FRAME_MS
        for word, (start_ms, end_ms) in zip(words[first:stop], pairwise(times), strict=True):
            yield replace(word, start_ms=int(start_ms), end_ms=int(end_ms))
        if stop == len(words):
            return
        first = stop


def _pull(word: Word, following: Word) -> int:
    return _SENTENCE_PULL_FRAMES if ends_sentence(word, following) else _CLAUSE_PULL_FRAMES * ends_clause(word)


def _tokens(text: str) -> list[str]:
    """The words, each with the space before it and the punctuation after it. An unspaced script has one a letter."""
    tokens: list[str] = []
    for spaced in re.findall(r"\s*\S+", text if is_unspaced(text[:1] or " ") else f" {text.strip()}"):
        if tokens and not any(map(str.isalnum, spaced)):
            tokens[-1] += spaced
            continue
        token = ""
        for character in spaced:
            if character.isalnum() and any(map(str.isalnum, token)) and any(map(is_unspaced, token + character)):
                tokens.append(token)
                token = ""
            token += character
        tokens.append(token)
    return tokens
