"""Own takes: recordings that a person made or imported, which are heard in place of a line's voice.

A row names its take by an address, and the sound at an address never changes. So no job can make or replace one, and
undo brings one back. Splitting and merging lines divide and join their takes, under new addresses.
"""

import re
from collections.abc import Sequence
from typing import Protocol

from core.model.limits import MAX_TEXT_LENGTH
from core.model.review import take_is_outdated, words_of
from core.model.segment import Segment

PREFIX = "own-"
ADDRESS = re.compile(rf"{PREFIX}[0-9a-f]{{32}}")


class TakeCutter(Protocol):
    """What an edit needs to have done to takes' sound."""

    def divided(self, address: str, share: float) -> tuple[str, str] | None:
        """The take's two parts, on either side of a pause near this share of it, if it has such a pause."""

    def joined(self, addresses: Sequence[str]) -> str | None:
        """One take that holds these one after another, unless one is missing or they are too long together."""


def with_take(segment: Segment, address: str) -> Segment:
    """The segment with a take of its present words, or with none if the address is empty."""
    return segment._replace(own_take=address, take_text=words_of(segment) if address else "")


def with_joined_takes(whole: Segment, parts: Sequence[Segment], cutter: TakeCutter | None) -> Segment | None:
    """The merged line with its parts' takes, or None if they can't be joined.

    The result is outdated unless each part's words had a current take.
    """
    if not (recorded := [part for part in parts if part.own_take]):
        return whole
    addresses = [part.own_take for part in recorded]
    if not (address := cutter.joined(addresses) if cutter and len(addresses) > 1 else addresses[0]):
        return None
    whole = with_take(whole, address)
    if any(not _is_current(part) if part.own_take else words_of(part) for part in parts):
        return _outdated(whole, " ".join(part.take_text for part in recorded))
    return whole


def with_divided_take(
    whole: Segment, head: Segment, tail: Segment, cutter: TakeCutter | None
) -> tuple[Segment, Segment]:
    """The halves with their parts of the take. With no pause to divide it at, the half with more words has it all.

    A take's pause may not be where the text was cut, so a half whose words differ from the whole's is outdated.
    """
    if not whole.own_take:
        return head, tail
    before, after = len(words_of(head)), len(words_of(tail))
    share = before / (before + after) if before + after else head.window_ms / whole.window_ms
    if before + after and _is_current(head) != _is_current(tail):
        share = float(_is_current(head))  # The take says just the words of one half.
    if cutter and 0 < share < 1 and (addresses := cutter.divided(whole.own_take, share)):
        return head._replace(own_take=addresses[0]), tail._replace(own_take=addresses[1])
    return (head, with_take(tail, "")) if share >= 0.5 else (with_take(head, ""), tail)


def _outdated(segment: Segment, recorded_text: str) -> Segment:
    """The parts' earlier words may happen to add up to the whole's present ones, and the take is outdated even so."""
    marked = segment._replace(take_text=recorded_text[:MAX_TEXT_LENGTH])
    return segment._replace(take_text="…") if _is_current(marked) else marked


def _is_current(segment: Segment) -> bool:
    return not take_is_outdated(segment._replace(keep_original=False))
