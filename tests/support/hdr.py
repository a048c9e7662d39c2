"""Deep and HDR clips, with static metadata and with data of their own for each frame."""

import re

import av
import numpy as np
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from core.media.bitstream.bits import golomb

PQ = {"colorspace": 9, "color_primaries": 9, "color_trc": 16}
HDR10 = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=900,300"
_GROUPS = "keyint=5:min-keyint=5:scenecut=0:bframes=2:open-gop=0"


def ramp_clip(path, codec="libx265", params="", pixels="yuv420p10le", **tags):
    """Two seconds at 10 fps of a grey ramp that rises by one level a pixel, which 8 bits can't hold."""
    with av.open(str(path), "w") as container:
        params = ":".join(filter(None, [_GROUPS, params, "log-level=none" * (codec == "libx265")]))
        options = {"preset": "ultrafast", "crf": "4", f"{codec[3:]}-params": params}
        stream = container.add_stream(codec, 10, options, width=256, height=64, pix_fmt=pixels, **tags)
        for number in range(20):
            frame = av.VideoFrame(256, 64, pixels)
            luma, *chroma = (np.frombuffer(plane, np.uint16).reshape(plane.height, -1) for plane in frame.planes)
            luma[:, :256] = 300 + np.arange(256)
            luma[:8, :8] = 100 + 30 * number
            for plane in chroma:
                plane[:] = 1 << frame.format.components[0].bits - 1
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def with_dynamic_metadata(source, path):
    """A copy of an HEVC MP4 at 10 fps in which each frame has a Dolby Vision RPU and an HDR10+ message of its own."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0], opaque=True)
        for packet in old.demux(video=0):
            if packet.size:
                number = round(10 * packet.pts * packet.time_base)
                copy = av.Packet(_unit(39, _hdr10_plus(number)) + bytes(packet) + _unit(62, _rpu(number)))
                copy.pts, copy.dts, copy.duration = packet.pts, packet.dts, packet.duration
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                new.mux(copy)
    return path


def with_hdr10_plus_blocks(source, path, donor):
    """A copy of a VP9 WebM with the HDR10+ data of `donor` in each block's additions, where that format keeps it."""
    kind = packet_sidedata_type_from_literal("dynamic_hdr10_plus")
    with av.open(str(donor)) as container:
        addition = bytes(next(container.decode(video=0)).side_data["DYNAMIC_HDR_PLUS"])
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0], opaque=True)
        for packet in old.demux(video=0):
            if packet.size:
                side_data = PacketSideData(kind, len(addition))
                side_data.update(addition)
                packet.set_sidedata(side_data)
                packet.stream = stream
                new.mux(packet)
    return path


def profile_5_clip(path):
    """Dolby Vision whose frames name no matrix, so that they have no ordinary picture in them."""
    return with_dynamic_metadata(ramp_clip(path.with_name("base layer.mp4"), color_range=2), path)


def _unit(kind, payload):
    unit = bytes([kind << 1, 1]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload + b"\x80")
    return len(unit).to_bytes(4) + unit


def _packed(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _hdr10_plus(number):
    """SMPTE ST 2094-40 with one window, whose brightest red, green and blue depend on the frame."""
    fields = f"{1:08b}01{400:027b}0" + f"{1000 + number:017b}" * 4 + "0000" + "0" * 10 + "000"
    message = b"\xb5\0\x3c\0\1\4" + _packed(fields)
    return bytes([4, len(message)]) + message


def _rpu(number):
    """A reshaping of each component by a straight line, whose offset depends on the frame. The CRC is not checked."""
    header = f"{2:06b}{18:011b}00010000" + "1000" + golomb(23) + "010" + golomb(2) * 2 + golomb(4) + "000001" + "00"
    pivots = golomb(0) * 3 + (golomb(0) + f"{0:010b}{1023:010b}") * 3 + golomb(0) * 2
    line = golomb(0) * 2 + "0" + golomb(0) + f"{number + 1:023b}" + golomb(1) + "0" * 23
    return b"\x19" + _packed(header + pivots + line * 3) + b"\xff" * 4
