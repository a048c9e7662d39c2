"""The picture of an export. Cutting it, cropping it and burning captions into it take one encode."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import av

from core.media.editing.encoding_plan import EncodingPlan
from core.media.editing.output import Output, Track
from core.media.editing.parts import SourcePart
from core.media.editing.picture import FrameFilter, carry_main_picture, encode_picture, leave_out_other_pictures
from core.media.editing.reshaping import cropped, evened
from core.media.pictures.colour import Colours
from core.media.pictures.reader import require_picture
from core.model.captions.track import Caption, CaptionTrack
from core.model.crop import Crop


def delivered_picture(
    output: Output, parts: Sequence[SourcePart], crop: Crop | None, burned: CaptionTrack | None
) -> Track:
    """`parts` are of one source, and `burned` has that source's times. With nothing to change, nothing is encoded."""
    picture = require_picture(parts[0].path)
    box = crop.box(picture.width, picture.height) if crop else None
    if box and (box.width, box.height) == (picture.width, picture.height) and picture.sar == 1:
        box = None
    captions = [one for one in burned.captions if _is_shown(one, parts)] if burned else []
    if not (box or captions):
        return carry_main_picture(output, parts)
    finish = _burning(replace(burned, captions=tuple(captions))) if burned and captions else None
    leave_out_other_pictures(output, parts)
    reshaping = cropped(picture, *box) if box else evened(picture)
    track = encode_picture(
        output, [(part, picture) for part in parts], [reshaping] * len(parts), hardware=True, finish=finish
    )
    output.picture_encoded = False  # It was asked for, so there is nothing to warn of.
    return track


def _is_shown(caption: Caption, parts: Sequence[SourcePart]) -> bool:
    return any(caption.start_ms < part.end * 1000 and part.start * 1000 < caption.end_ms for part in parts)


def _burning(track: CaptionTrack) -> FrameFilter:
    from core.media.burning.burner import Burner  # This is deferred because it loads Qt.

    burner = Burner(track)

    def finish(frames: Iterator[av.VideoFrame], part: SourcePart, plan: EncodingPlan) -> Iterator[av.VideoFrame]:
        coding = plan.coding
        colours = Colours(plan.matrix, coding.primaries, coding.transfer, coding.full_range)
        return burner.burn(frames, part.start, part.end, colours, coding.sar)

    return finish
