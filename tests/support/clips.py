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
