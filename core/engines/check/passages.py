"""Recordings as passages, packed into Whisper's windows of 30 s so that the encoder hears little silence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import regex

from core.engines.check.interface import Reading
from core.engines.transcribe.network import POSITION_MS
from core.media.decode import SPEECH_RATE
from core.media.samples import Samples
from core.scripts import is_chinese_or_japanese, is_unspaced

POSITION = SPEECH_RATE * POSITION_MS // 1000
"""The samples in one of the encoder's positions. The lengths below are in samples too."""
LONGEST = 28 * SPEECH_RATE
MOST_TOKENS = 200
"""Whisper has room for 448, and a line that is transcribed needs some of it."""

_MARGIN = 10 * POSITION
_WINDOW = 29 * SPEECH_RATE
_QUIET = SPEECH_RATE // 5
_UNSPOKEN = regex.compile(r"[\p{Emoji_Presentation}\p{Cc}\ufe0f\"“”„«»‘()「」『』*_]|(?<!\w)['’]|['’](?!\w)|<\||\|>")


@dataclass(frozen=True, slots=True)
class Passage:
    """A recording, or a part of one that is too long for a window."""

    reading: Reading
    sound: Samples
    tokens: list[int]
    is_last: bool = True


def as_whisper_writes(text: str) -> str:
    """One sentence among others, without the marks that Whisper leaves out and would be surprised at."""
    text = re.sub(r"(\.{2,}|…)+", "…", _UNSPOKEN.sub(" ", text))
    text = " ".join(re.sub(r"…[\s…]*$", ".", text).replace("…", " ").split())
    text = re.sub(r" (?=[,.!?:;])", "", text) or "."
    if text[-1].isalnum():
        text += "。" if is_chinese_or_japanese(text[-1]) else "" if is_unspaced(text[-1]) else "."
    return text if is_chinese_or_japanese(text[0]) else f" {text}"


def packed(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    window: list[Passage] = []
    for passage in passages:
        fuller = [*window, passage]
        if window and (_edges(fuller)[-1] > _WINDOW or sum(len(one.tokens) for one in fuller) > MOST_TOKENS):
            yield window
            fuller = [passage]
        window = fuller
    if window:
        yield window


def joined(window: Sequence[Passage]) -> tuple[Samples, list[tuple[int, int]]]:
    """The window's sound, and the positions between which each passage lies with its silence."""
    sound = np.concatenate([np.pad(passage.sound, _MARGIN) for passage in window])
    return sound, list(pairwise(edge // POSITION for edge in _edges(window)))


def first_part(sound: Samples, longest: int) -> int:
    """Where to cut so that the first part has at most this length: at the quietest moment of its second half."""
    energy = np.cumsum(np.square(sound[longest // 2 : longest], dtype=np.float64))
    return longest // 2 + _QUIET // 2 + int((energy[_QUIET:] - energy[:-_QUIET]).argmin())


def _edges(window: Sequence[Passage]) -> list[int]:
    return list(accumulate((len(passage.sound) + 2 * _MARGIN for passage in window), initial=0))
