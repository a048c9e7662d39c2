"""Stretches of time in milliseconds, each from its start up to but not including its end."""

from collections.abc import Iterable

Span = tuple[int, int]
Spans = tuple[Span, ...]


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same time in order, with spans that meet or overlap made one, and empty ones left out."""
    joined: list[Span] = []
    for start_ms, end_ms in sorted(span for span in spans if span[0] < span[1]):
        if joined and start_ms <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end_ms)
        else:
            joined.append((start_ms, end_ms))
    return joined


def without(spans: Iterable[Span], removed: Iterable[Span]) -> list[Span]:
    left = list(spans)
    for first_ms, last_ms in removed:
        sides = (((start, min(end, first_ms)), (max(start, last_ms), end)) for start, end in left)
        left = [side for pair in sides for side in pair if side[0] < side[1]]
    return left


def span_from(spans: Iterable[Span], time_ms: int) -> Span | None:
    """Of spans that are in order, the one that holds this time, or else the next after it."""
    return next((span for span in spans if time_ms < span[1]), None)
