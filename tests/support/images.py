"""Frames as Pillow's images, which are handy to inspect."""

from PIL import Image

from core.media.pictures.stills import frame_at


def image_at(path, time_ms, *bounds):
    return Image.fromarray(frame_at(path, time_ms, *bounds))
