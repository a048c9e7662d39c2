"""Captions drawn by themselves, and burned into a picture with no sound."""

from fractions import Fraction

import numpy as np
from PySide6.QtGui import QImage

from core.media.burning.drawing import draw_caption
from core.media.editing.export_picture import delivered_picture
from core.media.editing.output import Output
from core.media.editing.parts import SourcePart, all_of
from core.model.caption_style import PRESETS
from core.model.captions.track import Caption, CaptionTrack
from tests.support.clips import no_progress


def drawn(caption, style=PRESETS["plain"], size=(640, 360), language="en"):
    """A whole picture of premultiplied RGBA, in which nothing but the caption or the text is drawn."""
    pixels = np.zeros((size[1], size[0], 4), np.uint8)
    caption = Caption(0, 1, (caption,)) if isinstance(caption, str) else caption
    if drawing := draw_caption(caption, style, size, language):
        image = drawing.image.convertToFormat(QImage.Format.Format_RGBA8888_Premultiplied)
        rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
        pixels[drawing.y : drawing.y + image.height(), drawing.x : drawing.x + image.width()] = rows
    return pixels


def delivered(source, path, captions=(), style=PRESETS["plain"], crop=None, spans_ms=(), parts=None):
    """The codes of its notices. `spans_ms` are laid end to end."""
    parts = list(parts or ([] if spans_ms else all_of(source)))
    for span in spans_ms:
        parts.append(
            SourcePart(source, *(Fraction(each, 1000) for each in span), parts[-1].until if parts else Fraction(0))
        )
    with Output(path, path.suffix[1:]) as output:
        track = CaptionTrack("en", tuple(captions), style)
        output.write([delivered_picture(output, parts, crop, track)], parts[-1].until, no_progress)
    return [notice.code for notice in output.notices]
