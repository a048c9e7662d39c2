"""What a person can do to the breaks of a line's captions. Each edit gives the new breaks in their stored form."""

from itertools import pairwise
from typing import Literal

from core.model.captions.line_layout import Wording
from core.model.captions.moved_breaks import as_breaks, index_after, moved_breaks
from core.model.captions.words import Words, tidy
from core.model.captions.wrapping import wrapped

BreakEdit = Literal["move", "split", "join"]
"""Move the nearest break here, start a new caption here, or remove the nearest break."""


def edited_breaks(wording: Wording, shown: str, before: str, edit: BreakEdit) -> str:
    """`shown` is the captions as they are now, in stored form, and `before` is its part before the person's cursor.

    A caption that gains or loses words is wrapped again, and every other keeps its lines.
    """
    words = Words(tidy(wording.text), wording.language, finely=True)
    breaks = {words.stop_at(index): kind for index, kind in (moved_breaks(shown, words.text) or {}).items()}
    breaks.pop(len(words), None)
    old_captions = set(_captions(breaks, len(words)))
    here = min(words.stop_at(index := index_after(before, words.text)), len(words) - 1)
    if not here:
        return shown
    nearest = min(breaks, key=lambda stop: abs(words.ends[stop - 1] - index), default=None)
    was_caption_break = nearest is not None and edit != "split" and breaks.pop(nearest)
    if edit != "join":
        breaks[here] = edit == "split" or was_caption_break
    captions = []
    for first, stop in _captions(breaks, len(words)):
        if (first, stop) in old_captions:
            stops = (*sorted(at for at in breaks if first < at < stop), stop)
        else:
            stops = wrapped(words, first, stop, wording.limits.columns)[1]
        captions.append([words.said(*line) for line in pairwise((first, *stops))])
    return as_breaks(captions)


def _captions(breaks: dict[int, bool], count: int) -> list[tuple[int, int]]:
    return list(pairwise((0, *sorted(stop for stop, ends_caption in breaks.items() if ends_caption), count)))
