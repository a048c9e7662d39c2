"""How a picture that can't be copied is encoded.

The result keeps the sources' bit depth, colour tags, range and static HDR metadata wherever the encoder has them.
`EncodingPlan.notices` names everything that it does not keep.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import av

from core.errors import Code, DubroomError, Notice
from core.media.bitstream.hdr import HdrMetadata
from core.media.editing.encoders import Coding
from core.media.editing.reshaping import Reshaping
from core.media.pictures.colour import BT709, BT2020, RGB, UNSPECIFIED, WIDE_GAMUTS, assumed_matrix
from core.media.probe import Picture
from core.messages import tr

_SMALLEST_HEVC_SIDE = 16
_LARGEST_AV1_HEIGHT = 8704
_CHROMA = ("420", "422", "444")


@dataclass(frozen=True, slots=True)
class EncodingPlan:
    codec: str
    coding: Coding
    matrix: int
    """The matrix that the pixels are in, which the tag leaves open where players would guess it."""
    hdr: bool
    """Whether the result is HDR. If it is not, HDR sources are tone-mapped."""
    hdr_metadata: HdrMetadata
    notices: tuple[Notice, ...]


def plan_encoding(
    file_format: str, pictures: Sequence[Picture], codings: Sequence[Coding], reshaping: Reshaping, as_stored: bool
) -> EncodingPlan:
    """`codings` say how each of `pictures` is stored. `as_stored` keeps the first one's codec if it can."""
    sources = list(zip(pictures, codings, strict=True))
    for picture in pictures:
        _check_base_layer(picture)
    size = reshaping.size
    hdr = (
        all(picture.hdr for picture in pictures)
        and len({(each.transfer, each.primaries) for each in codings}) == 1
        and (file_format != "webm" or size[1] <= _LARGEST_AV1_HEIGHT)
    )
    # Tone mapping gives 8-bit BT.709.
    mapped = Coding(*size, "yuv420p", matrix=BT709, primaries=BT709, transfer=BT709)
    inputs = [mapped if picture.hdr and not hdr else source for picture, source in sources]
    wanted_bits = max(10 if hdr else 8, *map(_bits, inputs))
    codec = _codec(file_format, pictures[0].codec, size, wanted_bits > 8, hdr, as_stored)
    bits = 8 if wanted_bits == 8 or codec == "vp9" else 12 if wanted_bits > 10 and codec == "hevc" else 10
    # Few players decode more than 4:2:0, so more is kept only where the source needed the same decoder.
    chroma = _chroma(inputs[0]) if codec == pictures[0].codec and codec != "av1" else "420"
    odd = file_format != "webm" and chroma != "444" and bool(size[0] % 2 or (size[1] % 2 and chroma == "420"))
    pixels = f"yuv{'444' if odd else chroma}p" + (f"{bits}le" if bits > 8 else "")
    colours, matrix = _colours(inputs, size, hdr)
    coding = replace(colours, width=size[0], height=size[1], pixels=pixels, sar=reshaping.sar)
    metadata = _shared([picture.hdr_metadata for picture in pictures]) if hdr else HdrMetadata()
    plan = EncodingPlan(codec, coding, matrix, hdr, metadata, ())
    return replace(plan, notices=tuple(_notices(plan, sources, odd)))


def _check_base_layer(picture: Picture) -> None:
    if picture.dolby_vision_only:
        message = tr(
            "This Dolby Vision video has no ordinary HDR picture in it, so its colours would be wrong once encoded "
            "again. Keep its picture as it is in MP4, MOV or MKV, or use an HDR10 or SDR version."
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message)


def _codec(file_format: str, source: str, size: tuple[int, int], deep: bool, hdr: bool, as_stored: bool) -> str:
    if file_format == "webm":  # PyAV's VP9 encoder has only 8 bits.
        return "av1" if deep and size[1] <= _LARGEST_AV1_HEIGHT else "vp9"
    if file_format == "avi" or min(size) < _SMALLEST_HEVC_SIDE:
        return "h264"
    if as_stored and source in ("h264", "hevc"):
        return source
    return "hevc" if hdr or (deep and source != "h264") else "h264"  # Little hardware decodes 10-bit H.264.


def _colours(inputs: Sequence[Coding], size: tuple[int, int], hdr: bool) -> tuple[Coding, int]:
    """The first input's colour tags, and the matrix to convert to. Inputs of different gamuts meet in BT.709."""
    first = inputs[0]
    if first.primaries in WIDE_GAMUTS and any(each.primaries != first.primaries for each in inputs):
        return replace(first, matrix=BT709, primaries=BT709, transfer=BT709), BT709
    if first.matrix == RGB or av.VideoFormat(first.pixels).is_rgb:
        matrix = BT2020 if hdr else BT709
        primaries, transfer = (BT709 if tag == UNSPECIFIED else tag for tag in (first.primaries, first.transfer))
        return replace(first, matrix=matrix, primaries=primaries, transfer=transfer, full_range=False), matrix
    matrix = assumed_matrix(first.width, first.height) if first.matrix == UNSPECIFIED else first.matrix
    return replace(first, matrix=first.matrix if matrix == assumed_matrix(*size) else matrix), matrix


def _shared(metadata: Sequence[HdrMetadata]) -> HdrMetadata:
    """The static metadata that is true of all the sources together."""
    displays, lights = {each.mastering for each in metadata}, [each.content_light for each in metadata]
    known = [light for light in lights if light]
    brightest = (max(peak for peak, _ in known), max(mean for _, mean in known)) if known == lights else None
    return HdrMetadata(displays.pop() if len(displays) == 1 else None, brightest)


def _notices(plan: EncodingPlan, sources: Sequence[tuple[Picture, Coding]], odd: bool) -> Iterator[Notice]:
    if lost := dict.fromkeys(loss for picture, source in sources for loss in _losses(plan, picture, source)):
        message = tr(
            "The picture had to be encoded again, as {bits}-bit {range}. It lost: {lost}.",
            bits=_bits(plan.coding),
            range="HDR" if plan.hdr else "SDR",
            lost=", ".join(lost),
        )
        yield Notice("colourLost", message)
    if odd:
        message = tr(
            "The size is odd, so the video is stored as 4:4:4, which some players refuse. Even sizes suit all."
        )
        yield Notice("oddSize", message)


def _losses(plan: EncodingPlan, picture: Picture, source: Coding) -> Iterator[str]:
    had, kept, tone_mapped = picture.hdr_metadata, plan.hdr_metadata, picture.hdr and not plan.hdr
    if tone_mapped:
        yield tr("HDR (tone-mapped)")
    if picture.dolby_vision:
        yield "Dolby Vision"
    if had.hdr10_plus:
        yield "HDR10+"
    if _bits(source) > (8 if tone_mapped else _bits(plan.coding)):
        yield tr("{bits}-bit depth", bits=_bits(source))
    if source.primaries in WIDE_GAMUTS and source.primaries != plan.coding.primaries:
        yield tr("wide colour gamut")
    if plan.hdr and had.mastering and not kept.mastering:
        yield tr("mastering display metadata")
    if plan.hdr and had.content_light and not kept.content_light:
        yield tr("content light levels")
    if plan.hdr and had.ambient_light:
        yield tr("ambient light metadata")
    if _CHROMA.index(_chroma(source)) > _CHROMA.index(_chroma(plan.coding)):
        yield tr("colour resolution above {chroma}", chroma=":".join(_chroma(plan.coding)))
    if picture.alpha_layer or any(component.is_alpha for component in av.VideoFormat(source.pixels).components):
        yield tr("any transparency")


def _bits(coding: Coding) -> int:
    return max(component.bits for component in av.VideoFormat(coding.pixels).components)


def _chroma(coding: Coding) -> str:
    pixels = av.VideoFormat(coding.pixels)
    if len(pixels.components) < 3 or pixels.chroma_height(2) == 1:  # Grey has no colour to lose.
        return "420"
    return "422" if pixels.chroma_width(2) == 1 else "444"
