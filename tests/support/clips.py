"""Clips whose every frame shows its own number and whose sound never repeats, and ways to read both back."""

import zlib
from fractions import Fraction
from functools import cache

import av
import numpy as np

from tests.support.media import RATE, read_sound, write_video

SIZE = (128, 96)
_BITS = 12

X264 = "keyint=12:min-keyint=12:scenecut=0:bframes=3:b-adapt=0:ref=3"
X265 = "keyint=12:min-keyint=12:scenecut=0:bframes=3:b-adapt=0:log-level=none"


def no_progress(fraction):
    pass


@cache
def _texture():
    return np.kron(np.random.default_rng(1).integers(40, 215, (40, 200, 3)), np.ones((8, 8, 1))).astype(np.uint8)


def numbered(number, size=SIZE):
    """The number in black and white blocks along the top, over a texture that slides."""
    width, height = size
    pixels = np.roll(_texture(), -3 * number, axis=1)[:height, :width].copy()
    pixels[: height // 4] = (255 * (number >> (np.arange(width) * _BITS // width) & 1))[:, None]
    return pixels


def number_in(image):
    pixels = np.asarray(image)
    height, width = pixels.shape[:2]
    return sum(int(pixels[height // 8, int((bit + 0.5) * width / _BITS)].mean() > 128) << bit for bit in range(_BITS))


def noise(seconds, seed=0):
    """Muffled, so that encoders keep its waveform."""
    white = np.random.default_rng(seed).standard_normal(round(seconds * RATE))
    return (0.03 * np.convolve(white, np.hanning(16), "same")).astype(np.float32)


def numbered_clip(path, seconds=4.0, *, fps=25, first=0, size=SIZE, sound=True, params=None, configure=None, **options):
    """`params` are for x264 or x265. The sound is `noise(seconds, first)` unless it is given or False."""

    def prepare(container):
        codec = container.streams.video[0].codec_context
        if codec.name in ("libx264", "libx265"):
            own = X264 if codec.name == "libx264" else X265
            codec.options[f"{codec.name[3:]}-params"] = f"{own}:{params}" if params else own
        if configure:
            configure(container)

    sound = noise(seconds, first) if sound is True else None if sound is False else sound
    options.setdefault("draw", lambda number: numbered(first + number, size))
    return write_video(path, sound, seconds=seconds, size=size, fps=fps, configure=prepare, **options)


def retimed(source, path, time_of):
    """A copy of a silent clip in which the frame at `t` seconds is at `time_of(t)`."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux(video=0):
            if packet.size:
                tick = packet.time_base
                packet.pts, packet.dts = (round(time_of(each * tick) / tick) for each in (packet.pts, packet.dts))
                packet.stream = stream
                new.mux(packet)
    return path


def frames(path):
    """Every stored frame that is shown. Fails if a decoder reports any error."""
    av.logging.set_level(av.logging.ERROR)
    try:
        with av.logging.Capture() as errors, av.open(str(path)) as container:
            container.streams.video[0].thread_count = 1
            decoded = list(container.decode(video=0))
    finally:
        av.logging.set_level(None)
    assert not errors
    return decoded


def numbers(path):
    return [number_in(frame.to_ndarray(format="rgb24")) for frame in frames(path)]


def times(path):
    shown = [frame.pts * frame.time_base for frame in frames(path)]
    return [float(Fraction(each - shown[0])) for each in shown]


def untouched(path, *sources):
    """How many frames of `path` have the very pixels of a frame in `sources`."""

    def digests(each):
        return [zlib.crc32(frame.to_ndarray(format="gray").tobytes()) for frame in frames(each)]

    originals = {digest for source in sources for digest in digests(source)}
    return sum(digest in originals for digest in digests(path))


def lateness_ms(path, at_s, expected, track=None):
    """How late `expected`, a short piece of noise due at `at_s`, is heard. Fails if it is not there at all."""
    sound = read_sound(path, track=track) if not isinstance(path, np.ndarray) else path
    reach, due = RATE // 10, round(at_s * RATE)
    heard = np.pad(sound, reach)[due : due + len(expected) + 2 * reach]
    likeness = np.correlate(heard, expected, "valid")
    assert likeness.max() > 0.5 * (expected @ expected)
    return (likeness.argmax() - reach) * 1000 / RATE


def piece(sound, at_s):
    return sound[round(at_s * RATE) :][:2048]


QUADRANTS = {"R": (255, 0, 0), "G": (0, 255, 0), "B": (0, 0, 255), "W": (255, 255, 255), "K": (0, 0, 0)}


def quadrants(number=0):
    """Red, green, blue and white in reading order, at 64×48."""
    colours = np.array([QUADRANTS[name] for name in "RGBW"], np.uint8).reshape(2, 2, 3)
    return colours.repeat(24, axis=0).repeat(32, axis=1)


def colour_at(image, across, down):
    """The initial of the nearest colour, at a place given as shares of the width and the height."""
    pixel = np.asarray(image, int)[int(down * image.height), int(across * image.width)]
    return min(QUADRANTS, key=lambda name: np.abs(pixel - QUADRANTS[name]).sum())


def corners(image):
    return "".join(colour_at(image, across, down) for down in (0.25, 0.75) for across in (0.25, 0.75))


def flat_clip(path, yuv, size=(64, 48), bits=8, **tags):
    """Three frames of one colour, given as it is stored. `tags` are the encoder's, such as `colorspace`."""
    pixels = "yuv420p" if bits == 8 else "yuv420p10le"
    frame = av.VideoFrame(*size, pixels)
    for plane, value in zip(frame.planes, yuv, strict=True):
        np.frombuffer(plane, np.uint8 if bits == 8 else np.uint16)[:] = value
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "qp": "1"}
        stream = container.add_stream("libx264", 10, options, width=size[0], height=size[1], pix_fmt=pixels, **tags)
        for frame.pts in range(3):
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def with_subtitles(source, path, cues):
    """A Matroska copy with a French SubRip track of (start_ms, end_ms, text) cues."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        streams = [new.add_stream_from_template(stream) for stream in old.streams]
        track = new.add_mux_stream("subrip", time_base=Fraction(1, 1000))
        track.metadata["language"] = "fra"
        new.start_encoding()
        for start_ms, end_ms, text in cues:
            cue = av.Packet(text.encode())
            cue.stream, cue.time_base, cue.pts, cue.dts, cue.duration = (
                track,
                Fraction(1, 1000),
                start_ms,
                start_ms,
                end_ms - start_ms,
            )
            new.mux(cue)
        for packet in old.demux():
            if packet.size:
                packet.stream = streams[packet.stream_index]
                new.mux(packet)
    return path
