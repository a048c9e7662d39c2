import io

import numpy as np
import pytest
from PIL import Image

from core.media.pictures.stills import frame_at, image_bytes
from resources import SAMPLE_VIDEO

FORMATS = {"png": "PNG", "jpg": "JPEG", "webp": "WEBP"}


def decoded(image, image_format):
    opened = Image.open(io.BytesIO(image_bytes(image, image_format)), formats=[FORMATS[image_format]])
    assert opened.mode == "RGB"
    return np.asarray(opened, float)


@pytest.mark.parametrize("image_format", FORMATS)
def test_another_decoder_sees_the_same_picture(image_format):
    image = frame_at(SAMPLE_VIDEO, 1000, 641)
    assert np.abs(decoded(image, image_format) - image).mean() <= (0 if image_format == "png" else 1.5)


@pytest.mark.parametrize("image_format", FORMATS)
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (230, 20, 40), (20, 200, 60)])
@pytest.mark.parametrize("size", [(1, 1), (33, 17)])
def test_colours_and_odd_sizes_are_kept(image_format, colour, size):
    flat = np.full((*size, 3), colour, np.uint8)
    assert decoded(flat, image_format) == pytest.approx(flat, abs=4)
