"""Small generated media for tests. Sound is a float array of shape (samples,) or (samples, channels)."""

import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from core.media.decode import downmixed_blocks, stereo

RATE = 48000
_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}
_VIDEO_CODECS = {".webm": "libvpx-vp9", ".avi": "mpeg4"}
_AUDIO_CODECS = {".webm": "libopus", ".ogg": "libopus", ".wav": "pcm_s16le", ".flac": "flac", ".mp3": "libmp3lame"}
_QUICK = {"libx264": {"preset": "veryfast"}, "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"}}


def tone(seconds, hz=440.0, level=0.25, rate=RATE):
    return (level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def level_db(sound):
    """RMS, in dB below full scale."""
    return 10 * np.log10(np.mean(np.square(sound, dtype=np.float64)) + 1e-20)


def tone_db(sound, hz, rate=RATE):
    """The RMS level of one frequency in mono `sound`."""
    window = np.hanning(len(sound))
    amplitude = 2 * abs(np.sum(sound * window * np.exp(-2j * np.pi * hz * np.arange(len(sound)) / rate))) / window.sum()
    return 20 * np.log10(amplitude / np.sqrt(2) + 1e-10)


def write_wav(path, sound, rate=RATE):
    """16-bit, as recordings are."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if sound.ndim == 1 else sound.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes())
    return Path(path)


def read_sound(path, rate=RATE, channels=1, track=None, span_ms=(0, None)):
    """A file's sound on its timeline: one-dimensional if mono."""
    sound = np.concatenate(list(downmixed_blocks(Path(path), track, rate, stereo, *span_ms)))
    return sound.mean(axis=1) if channels == 1 else sound


def read_channels(path, track=None):
    """Each channel as the file has it, shaped (samples, channels), and the name of their layout."""
    with av.open(path) as container:
        layout = container.streams.audio[track or 0].layout
    blocks = downmixed_blocks(Path(path), track or 0, RATE, lambda names: np.eye(len(names), layout.nb_channels))
    return np.concatenate(list(blocks)), layout.name


def write_sound(path, sound, rate=RATE, **options):
    """A file with no picture, in the format that the extension names."""
    return write_video(path, sound, rate=rate, size=None, **options)


def write_video(
    path,
    sound=None,
    *,
    rate=RATE,
    seconds=None,
    size=(64, 48),
    fps=10,
    video_codec=None,
    audio_codec=None,
    draw=None,
    start=0.0,
    sound_start=0.0,
    lost=None,
    more_tracks=(),
    layout=None,
    options=None,
    configure=None,
):
    """A video in the container that the extension names, as long as `sound` unless `seconds` is given.

    `draw(number)` gives a frame as an RGB array; by default frame n is a flat grey of 8 * n modulo 256. `start` shifts
    every timestamp and `sound_start` those of the sound. Sound packets within `lost`, a pair of seconds, are left out.
    `options` go to the muxer. `configure(container)` runs before the header is written, to set tags, chapters,
    rotation and the like.
    """
    path = Path(path)
    sounds = [] if sound is None else [each.reshape(len(each), -1) for each in (sound, *more_tracks)]
    seconds = seconds or (len(sound) / rate if sounds else 1.0)
    with av.open(f"file:{path}", "w", container_options=options) as container:
        if size:
            codec = video_codec or _VIDEO_CODECS.get(path.suffix.lower(), "libx264")
            video = container.add_stream(codec, rate=fps, options=_QUICK.get(codec), width=size[0], height=size[1])
            video.gop_size = round(2 * fps)
        codec = audio_codec or _AUDIO_CODECS.get(path.suffix.lower(), "aac")
        audios = [
            container.add_stream(
                codec,
                rate=RATE if codec == "libopus" else rate,
                layout=layout if layout and each is sounds[0] else _LAYOUTS[each.shape[1]],
                options={"aac_coder": "fast"} if codec == "aac" else None,
            )
            for each in sounds
        ]
        if configure:
            configure(container)
        container.start_encoding()
        packets = _picture_packets(video, round(seconds * fps), Fraction(fps), draw, start) if size else []
        for stream, each in zip(audios, sounds, strict=True):
            for packet in _sound_packets(stream, each, rate, start + sound_start):
                if not (lost and lost[0] <= packet.pts * packet.time_base - start < lost[1]):
                    packets.append(packet)
        container.mux(sorted(packets, key=lambda packet: float(packet.dts * packet.time_base)))
    return path


def _picture_packets(stream, count, fps, draw, start):
    packets = []
    for number in range(count):
        pixels = draw(number) if draw else np.full((stream.height, stream.width, 3), 8 * number % 256, np.uint8)
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        frame.pts, frame.time_base = number + round(start * fps), 1 / fps
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def _sound_packets(stream, sound, rate, start):
    for first in range(0, len(sound), 4096):
        planes = np.ascontiguousarray(sound[first : first + 4096].T, np.float32)
        frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=stream.layout.name)
        frame.sample_rate, frame.pts, frame.time_base = rate, first + round(start * rate), Fraction(1, rate)
        yield from stream.encode(frame)
    yield from stream.encode(None)
