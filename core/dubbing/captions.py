"""A project's captions, as an export or the preview gets them. `core.model.captions` lays them out."""

from collections.abc import Callable

from core.media.plans import Span
from core.media.probe import Picture
from core.model.caption_style import CaptionStyle
from core.model.captions.layout import Layout
from core.model.captions.track import CaptionTrack
from core.model.crop import Crop
from core.model.job import SubtitleText
from core.model.project import Project
from core.model.review import Voicing
from core.model.segment import Segment


def caption_track(
    project: Project,
    text: SubtitleText,
    voicing: Callable[[Segment], Voicing] | None = None,
    aspect: float | None = None,
    style: CaptionStyle | None = None,
    span: Span | None = None,
) -> CaptionTrack:
    """With `voicing` they follow the dub's voice, and otherwise the original's. `span` is what an export holds."""
    deliveries = (lambda segment: voicing(segment).delivery) if voicing else None
    if not span:
        return Layout(project, text, deliveries, aspect, style).track()
    ends_in_time = span.end_ms == project.settings.source.duration_ms
    return Layout(project, text, deliveries, aspect, style, ends_in_time).track_between(span.start_ms, span.end_ms)


def aspect_of(picture: Picture | None, crop: Crop | None = None) -> float | None:
    """The width, over the height, of the picture that captions are shown in."""
    if not picture:
        return None
    width, height = crop.box(picture.width, picture.height)[2:] if crop else (picture.width, picture.height)
    return width / height
