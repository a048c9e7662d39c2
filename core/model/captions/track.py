"""Captions that are laid out: whatever writes or draws them breaks no line and moves no time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from core.model.caption_style import WIDESCREEN, CaptionStyle
from core.scripts import DIRECTION_MARKS


class Caption(NamedTuple):
    start_ms: int
    end_ms: int
    lines: tuple[str, ...]
    """Plain text, from the top line down."""
    second_lines: tuple[str, ...] = ()
    """The source text of a bilingual caption. It stands under `lines`, in the style's second colour and size."""
    speaker: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.lines + self.second_lines)


@dataclass(frozen=True, slots=True)
class CaptionTrack:
    language: str
    captions: tuple[Caption, ...]
    """They are in order of start. Two overlap only where two people speak at once."""
    style: CaptionStyle = field(default_factory=CaptionStyle)
    aspect: float = WIDESCREEN
    """The width, over the height, of the picture that they were laid out for."""

    def clipped(self, start_ms: int, end_ms: int) -> "CaptionTrack":
        """The captions of a part of the video, timed from that part's start."""
        inside = (
            one._replace(start_ms=max(one.start_ms, start_ms) - start_ms, end_ms=min(one.end_ms, end_ms) - start_ms)
            for one in self.captions
            if one.start_ms < end_ms and start_ms < one.end_ms
        )
        return replace(self, captions=tuple(inside))

    def one_at_a_time(self) -> Iterator[Caption]:
        """What is on screen, in order and with no overlap. People who speak at once share a caption."""
        edges = sorted({edge for one in self.captions for edge in one[:2]})
        showing: list[Caption] = []
        waiting = list(reversed(self.captions))
        for start_ms, end_ms in pairwise(edges):
            while waiting and waiting[-1].start_ms <= start_ms:
                showing.append(waiting.pop())
            if showing := [one for one in showing if one.end_ms > start_ms]:
                yield together(showing, start_ms, end_ms)


def together(captions: Sequence[Caption], start_ms: int, end_ms: int) -> Caption:
    """One caption of all these, in which a dash opens each speaker's words."""
    if len(captions) == 1:
        only = captions[0]
        return only if only[:2] == (start_ms, end_ms) else only._replace(start_ms=start_ms, end_ms=end_ms)
    lines = tuple(line for one in captions for line in _dashed(one.lines))
    return Caption(start_ms, end_ms, lines, tuple(line for one in captions for line in _dashed(one.second_lines)))


def _dashed(lines: tuple[str, ...]) -> tuple[str, ...]:
    if not lines or (words := lines[0].lstrip(DIRECTION_MARKS)).startswith("-"):
        return lines
    return (f"{lines[0].removesuffix(words)}- {words}", *lines[1:])
