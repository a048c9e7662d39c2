"""The frame of a clip follows the pointer and the keyboard."""

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QImage, QShortcut
from PySide6.QtWidgets import QMenu

from app.crop_frame import CropView
from core.model.crop import Crop

LEFT = Qt.MouseButton.LeftButton


def still_of(width, height):
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    return image


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(view := CropView())
    view.resize(400, 200)
    view.set_image(still_of(1600, 800))
    view.set_crop(Crop("1:1"))
    view.show()
    return view


def drag(qtbot, frame, start, end):
    qtbot.mousePress(frame, LEFT, pos=QPoint(*start))
    qtbot.mouseMove(frame, QPoint(*end))
    qtbot.mouseRelease(frame, LEFT, pos=QPoint(*end))


@pytest.mark.parametrize(
    ("start", "end", "position"),
    [(120, 170, 0.75), (120, 399, 1), (280, 0, 0), (120, 123, 0.5), (320, 250, 0.75)],
    ids=["follows", "stops right", "stops left", "snaps to the centre", "comes to a press beside it"],
)
def test_dragging(qtbot, view, start, end, position):
    moves = [0.5]
    view.moved.connect(moves.append)
    drag(qtbot, view.frame, (start, 50), (end, 90))
    assert view.crop == Crop("1:1", position) and moves[-1] == position
    assert view.frame.kept() == QRect(round(200 * position), 0, 200, 200)


def test_it_slides_down_a_tall_picture(qtbot, view):
    view.set_image(still_of(800, 1600))
    drag(qtbot, view.frame, (50, 100), (0, 125))
    assert view.crop.position == 0.75 and view.frame.kept() == QRect(150, 75, 100, 100)


def test_keys_move_it_rather_than_run_the_windows_shortcuts(qtbot, view):
    taken = []
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Space):
        QShortcut(key, view, lambda key=key: taken.append(key))
    view.activateWindow()
    view.setFocus()
    qtbot.waitUntil(view.frame.hasFocus)
    qtbot.keyClick(view.frame, Qt.Key.Key_Right)
    qtbot.keyClick(view.frame, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(view.frame, Qt.Key.Key_Space)
    assert view.crop.position == 0.41 and taken == [Qt.Key.Key_Space]
    assert view.frame.accessibleDescription() == "Square (1:1), at 41%"
    qtbot.keyClick(view.frame, Qt.Key.Key_End)
    assert view.crop.position == 1


def test_what_is_cut_is_dimmed_until_the_menu_takes_the_frame_away(view):
    view.frame.add_choices(menu := QMenu(view))
    assert [action.isChecked() for action in menu.actions()] == [False, False, True, False]
    shown = view.grab().toImage()
    assert shown.pixelColor(50, 100).red() < 128 < shown.pixelColor(200, 100).red()
    menu.actions()[0].trigger()
    assert view.crop is None and view.frame.isHidden() and view.frame.kept() == view.rect()
