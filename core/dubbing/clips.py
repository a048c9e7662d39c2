"""The part of a project that a clip holds."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from core.dubbing.inventory import Inventory
from core.errors import Notice, invalid
from core.media.plans import Span
from core.messages import tr
from core.model.job import Destination
from core.model.project import Project
from core.model.review import Voicing
from core.model.segment import Segment
from core.model.timing import timing

SHORTEST_CLIP_MS = 200
_BREATH_MS = 250
"""The pause that a clip of whole lines keeps before and after them."""


def span_of(project: Project, destination: Destination) -> Span | None:
    """The span that a file holds, which ends no later than the video. None is the whole dub, however long it runs."""
    duration_ms = project.settings.source.duration_ms
    if not destination.is_clip:
        return Span(0, duration_ms) if destination.exact_length else None
    if destination.start_ms >= duration_ms:
        message = tr(
            "The clip starts after the video ends, at {seconds} s. Start it earlier.", seconds=duration_ms / 1000
        )
        raise invalid("startMs", message)
    end_ms = duration_ms if destination.end_ms is None else min(destination.end_ms, duration_ms)
    if end_ms - destination.start_ms < SHORTEST_CLIP_MS:
        message = tr("A clip must end at least {seconds} s after it starts.", seconds=SHORTEST_CLIP_MS / 1000)
        raise invalid("endMs", message)
    return Span(destination.start_ms, end_ms)


def lines_in(project: Project, destination: Destination, segments: Iterable[Segment]) -> list[Segment]:
    """The segments that are spoken in the clip, or whose window reaches into it."""
    if not (destination.is_clip and (span := span_of(project, destination))):
        return list(segments)
    return [
        one
        for one in segments
        if min(one.start_ms, one.spoken_start_ms) < span.end_ms and span.start_ms < max(one.end_ms, one.spoken_end_ms)
    ]


def around_lines(project: Project, languages: Sequence[str], ids: Iterable[int], inventory: Inventory) -> Span:
    """From the first of these lines to the last, as they are heard in every language, with a breath at each end."""
    chosen, heard = set(ids), list(_heard(project, languages, inventory))
    start_ms = min(span.start_ms for key, span in heard if key in chosen)
    end_ms = max(span.end_ms for key, span in heard if key in chosen)
    before = max((span.end_ms for _, span in heard if span.start_ms < start_ms), default=0)
    after = min((span.start_ms for _, span in heard if span.end_ms > end_ms), default=end_ms + _BREATH_MS)
    return Span(
        min(start_ms, max(before, start_ms - _BREATH_MS)),
        min(max(end_ms, min(after, end_ms + _BREATH_MS)), project.settings.source.duration_ms),
    )


def crossing_lines(project: Project, languages: Sequence[str], span: Span, inventory: Inventory) -> dict[int, Span]:
    """The lines that an edge of `span` falls inside, each with the time for which it is heard."""
    edges = [edge for edge in (span.start_ms, span.end_ms) if edge < project.settings.source.duration_ms]
    crossing: dict[int, Span] = {}
    for key, one in _heard(project, languages, inventory, span.end_ms == project.settings.source.duration_ms):
        if any(one.start_ms < edge < one.end_ms for edge in edges):
            crossing[key] = covering([one, crossing.get(key, one)])
    return crossing


def covering(spans: Sequence[Span]) -> Span:
    return Span(min(one.start_ms for one in spans), max(one.end_ms for one in spans))


def cut_notices(project: Project, destination: Destination, inventory: Inventory) -> Iterator[Notice]:
    span = span_of(project, destination) if destination.is_clip else None
    if span and (crossing := crossing_lines(project, destination.languages, span, inventory)):
        whole = covering([span, *crossing.values()])
        message = tr(
            "An edge of the clip falls inside a line, so only a part of that line is heard. To have it whole, export "
            "from {start} s to {end} s.",
            start=whole.start_ms / 1000,
            end=min(whole.end_ms, project.settings.source.duration_ms) / 1000,
        )
        yield Notice("linesCut", message, tuple(crossing))


def _heard(
    project: Project, languages: Sequence[str], inventory: Inventory, ends_in_time: bool = False
) -> Iterator[tuple[int, Span]]:
    """With `ends_in_time`, a recording that runs past the video's end starts that much earlier, as in such a clip."""
    deadline_ms = project.settings.source.duration_ms if ends_in_time else None
    for dub in map(project.in_language, languages):
        voicing = inventory.recordings(dub).voicing
        yield from ((segment.id, _extent(segment, voicing, deadline_ms)) for segment in dub.segments)


def _extent(segment: Segment, voicing: Callable[[Segment], Voicing], deadline_ms: int | None) -> Span:
    """The span that covers both the original's words and the dub's."""
    spoken, length_ms = Span(segment.spoken_start_ms, segment.spoken_end_ms), voicing(segment).duration_ms
    if not length_ms:
        return spoken
    end_ms = timing(segment, length_ms).planned_end_ms
    early_ms = 0 if deadline_ms is None else min(max(0, end_ms - deadline_ms), segment.start_ms)
    return covering([spoken, Span(segment.start_ms - early_ms, end_ms - early_ms)])
