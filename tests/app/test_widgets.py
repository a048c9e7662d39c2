import numpy as np
import pytest
from PySide6.QtGui import QImage

from app.widgets import ElidedLabel


def picture(qtbot, text, width=300):
    qtbot.addWidget(label := ElidedLabel(text))
    label.resize(width, 30)
    return label.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)


@pytest.mark.parametrize(("text", "side"), [("Hello, שלום", "left"), ("שלום, hello", "right"), ("12 مرحبا", "right")])
def test_an_elided_label_starts_at_the_side_that_its_text_is_read_from(qtbot, text, side):
    image = picture(qtbot, text)
    pixels = np.array(image.constBits()).reshape(image.height(), -1)[:, : image.width()]
    inked = np.flatnonzero((pixels != pixels[0, 0]).any(axis=0))
    assert {"left" if x < image.width() / 2 else "right" for x in inked} == {side}


def test_an_elided_label_ends_a_right_to_left_sentence_on_its_left(qtbot):
    # A right-to-left mark after the exclamation mark puts it on the left in a paragraph of either direction.
    assert picture(qtbot, "שלום!") == picture(qtbot, "שלום!\u200f")
