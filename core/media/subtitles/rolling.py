"""Live and automatic captions roll: each cue shows again what the one before it showed. Here each word is kept once.

People repeat themselves too, so one repeated row proves nothing. Captions roll where cue after cue carries text over.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from core.media.plans import Cue
from core.media.subtitles.webvtt_voices import SharedCue, voices_of
from core.model.phrases import SENTENCE_END
from core.scripts import is_chinese_or_japanese

_FLASH_MS = 100
"""A cue this short can't be read. It only scrolls the rows."""
_TOUCHING_MS = 500
_LEAST_WORDS = 3
"""Fewer words than this, if they are not whole rows, may be repeated by chance."""
_LONGEST_CUE = 1000
"""No screen holds more characters than this, and comparing longer cues would be slow."""
_LEAST_RUN = 3
"""This many cues in a row that carry text over are rolling, even in a file that otherwise doesn't."""


def unroll(cues: Sequence[Cue]) -> tuple[tuple[Cue, ...], bool]:
    """The cues with only their new words, and whether the file as a whole rolls."""
    carried = [
        _carried(before.text, after.text) if voices_of(after)[0] in ("", *voices_of(before)) else 0
        for before, after in pairwise(cues)
    ]
    signs = [bool(length) and _is_a_sign(*pair, length) for length, pair in zip(carried, pairwise(cues), strict=True)]
    rolls = 3 * sum(signs) >= len(signs) and (sum(signs) > 1 or any(map(_is_long_row, cues[1:], carried, signs)))
    runs = (list(run) for _, run in groupby(signs))
    in_runs = [sign and len(run) >= _LEAST_RUN for run in runs for sign in run]
    kept = list(cues[:1])
    for (before, cue), length, sign, in_run in zip(pairwise(cues), carried, signs, in_runs, strict=True):
        touches = cue.start_ms - before.end_ms <= _TOUCHING_MS
        if not (length and (in_run or (rolls and (touches or cue.text[length:].startswith("\n"))))):
            kept.append(cue)
        elif new := cue.text[length:].strip():
            grows = sign and length == len(before.text) and cue.text[length] != "\n"  # The row comes word by word.
            if grows and not isinstance(kept[-1], SharedCue) and not isinstance(cue, SharedCue):
                kept[-1] = replace(kept[-1], end_ms=cue.end_ms, text=kept[-1].text + cue.text[length:])
            else:
                kept.append(replace(cue, text=new))
    if _linger(kept):
        ended = (replace(cue, end_ms=min(cue.end_ms, after.start_ms)) for cue, after in pairwise(kept))
        return (*ended, kept[-1]), True
    return tuple(kept), rolls


def _carried(before: str, after: str) -> int:
    """How many of the first characters of `after` were the last of `before`."""
    first_row = after.partition("\n")[0]
    opening = " ".join(first_row.split(" ", _LEAST_WORDS)[:_LEAST_WORDS])
    if len(before) > _LONGEST_CUE or (opening not in before and not after.startswith(before)):
        return 0
    # Rows may be wrapped anew from one cue to the next.
    shown, text = before.replace("\n", " "), after.replace("\n", " ")
    for start in (0, *(index + 1 for index, character in enumerate(shown) if character == " ")):
        length = len(shown) - start
        if text.startswith(shown[start:]):
            following = after[length : length + 1]
            ends_word = following in ("", " ", "\n") or is_chinese_or_japanese(following)
            is_rows = before[start - 1] == "\n" and following in ("", "\n")
            if ends_word and (start == 0 or is_rows or shown.count(" ", start) + 1 >= _LEAST_WORDS):
                return length
    return 0


def _is_a_sign(before: Cue, after: Cue, carried: int) -> bool:
    """Whether the text that these two share suggests rolling. A cue or a sentence may be said twice."""
    is_flash = min(before.end_ms - before.start_ms, after.end_ms - after.start_ms) <= _FLASH_MS
    is_echo = before.text == after.text or (after.text[carried:].startswith(" ") and SENTENCE_END.search(before.text))
    return after.start_ms - before.end_ms <= _TOUCHING_MS and (is_flash or not is_echo)


def _is_long_row(cue: Cue, carried: int, sign: bool) -> bool:
    return sign and cue.text[carried:].startswith("\n") and len(cue.text[:carried].split()) >= _LEAST_WORDS


def _linger(cues: Sequence[Cue]) -> bool:
    """Whether each row is a cue that stays up while the next is spoken, which is another way to write rolling."""
    lingering = sum(
        before.start_ms < after.start_ms < before.end_ms - _TOUCHING_MS < after.end_ms - _TOUCHING_MS
        and before.speaker == after.speaker
        for before, after in pairwise(cues)
    )
    if lingering < _LEAST_RUN or 3 * lingering < 2 * (len(cues) - 1):
        return False
    # People who talk over each other get a cue for each sentence, while a row ends wherever it is full.
    return 2 * sum(bool(SENTENCE_END.search(cue.text)) for cue in cues) <= len(cues)
