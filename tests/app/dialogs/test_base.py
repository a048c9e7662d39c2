from PySide6.QtWidgets import QApplication

from app.dialogs.base import Dialog, MessageBox


def is_on_screen(dialog):
    return dialog.screen().availableGeometry().contains(dialog.geometry().adjusted(0, -30, 0, 0))


def test_no_dialog_opens_or_grows_off_the_screen(person):
    person.window.move(-300, -400)
    (huge := Dialog(person.window, "Huge")).resize(5000, 5000)
    huge.open()
    assert is_on_screen(huge)
    huge.reject()
    person.window.move(300, 300)
    (box := MessageBox(person.window, "Growing", "Short.")).open()
    person.settle()
    short = box.height()
    assert is_on_screen(box) and not box.body.verticalScrollBar().isVisible()
    box.message.setText("Long.\n" * 200)
    person.settle()
    assert is_on_screen(box) and box.body.verticalScrollBar().isVisible()
    assert box.rect().contains(box.dismiss.mapTo(box, box.dismiss.rect().bottomRight()))
    box.message.setText("Short.")
    person.settle()
    assert box.height() == short and QApplication.activeModalWidget() is box


def test_a_dialog_opens_over_the_middle_of_its_window_and_stays_there_as_it_grows(person):
    person.window.setGeometry(person.window.screen().availableGeometry().adjusted(120, 200, -20, -20))
    box = MessageBox(person.window, "Growing", "Short.")
    box.message.setText("Longer.\n" * 3)  # Its size now changes as it is shown, as New dub's does.
    box.open()
    for text in ("Longer.\n" * 3, "Longer.\n" * 9):
        box.message.setText(text)
        person.settle()
        assert (box.geometry().center() - person.window.geometry().center()).manhattanLength() < 12
