"""A stand-in for a publisher's sample of a voice."""

import io

import av
import numpy as np


def mp3(seconds, peak=0.3, hz=330):
    """A tone, encoded as Piper's samples are."""
    sound = (peak * np.sin(2 * np.pi * hz * np.arange(round(seconds * 22050)) / 22050)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
    frame.sample_rate = 22050
    with av.open(file := io.BytesIO(), "w", "mp3") as container:
        stream = container.add_stream("libmp3lame", 22050, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()
