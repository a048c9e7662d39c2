from PySide6.QtCore import QUrl

from app.dialogs.help import HelpDialog
from core.errors import Code, DubroomError


def test_help_opens_at_the_start_and_follows_searches_and_links(person):
    person.press("F1")
    dialog = person.dialog(HelpDialog)
    assert dialog.page.toPlainText().startswith("Dub your first video") and not person.nameless(dialog)
    person.type(dialog.search, "qqqzzz")
    assert "Nothing matches" in person.words(dialog)
    person.type(dialog.search, "bilingual")
    assert "ilingual" in dialog.page.toPlainText()
    dialog.page.anchorClicked.emit(QUrl("library.md"))
    assert dialog.page.toPlainText().startswith("Manage your projects") and not dialog.search.text()


def test_a_refusal_leads_to_its_entry(person):
    for _ in range(2):
        person.desktop.session.report(DubroomError(Code.DISK_FULL, "The disk is full."))
    person.click("Help", person.dialog())
    dialog = person.dialog(HelpDialog)
    assert dialog.topics.currentItem().text().endswith("diskFull") and dialog.page.verticalScrollBar().value() > 0
    assert person.front is person.window
