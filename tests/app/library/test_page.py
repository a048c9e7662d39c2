from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from app.dialogs.base import FittedDialog
from core.commands.projects.settings import EditProject, SettingsPatch
from tests.support.projects import add_project, record


def names(person):
    return [card.settings.name for card in person.window.library_page.cards.cards]


def act_on_first(person, action):
    person.settle()
    grid = person.window.library_page.grid
    grid.setCurrentIndex(grid.model().index(0))
    person.menu(action)


def test_search_narrows_the_cards_and_enter_opens_one(person, library):
    add_project(library, name="Straße im Regen")
    add_project(library, name="Interview")
    person.wait(lambda: len(names(person)) == 2)
    page = person.window.library_page
    person.press("Ctrl+F")
    assert page.search.hasFocus()
    person.type(page.search, "zebra")
    assert "No project has that" in person.words()
    person.type(page.search, "STRASSE")
    assert names(person) == ["Straße im Regen"]
    person.press("Return")
    person.press("Return")
    person.wait(lambda: person.window.windowTitle() == "Straße im Regen – Dubroom")
    person.press("Ctrl+W")
    assert person.window.project_page is None and page.grid.hasFocus()


def test_a_card_shows_a_picture_its_languages_and_its_job(person, library, clip, held_job):
    project = add_project(library, 3, clip, also=("fr",))
    held_job(project_id=project.id)
    cards = person.window.library_page.cards
    person.wait(lambda: cards.cards and cards.picture(cards.cards[0]) and cards.status(cards.cards[0]).progress)
    assert (
        cards.index(0).data(Qt.ItemDataRole.AccessibleDescriptionRole) == "English → German, French, Transcribing · 40%"
    )


def test_rename_duplicate_and_archive(person, library):
    add_project(library, name="Old")
    person.wait(lambda: names(person))
    act_on_first(person, "rename")
    person.type(person.dialog(FittedDialog).findChild(QLineEdit), "New")
    person.press("Return")
    assert names(person) == ["New"]
    act_on_first(person, "duplicate")
    person.wait(lambda: names(person) == ["New (copy)", "New"])
    act_on_first(person, "archive")
    person.wait(lambda: names(person) == ["New"])
    person.pick(person.window.library_page.shelf, "Archived")
    assert names(person) == ["New (copy)"]


def test_deleting_is_confirmed_and_keeps_the_video(person, library, clip):
    add_project(library, 3, clip, name="<b>Bold</b>")
    person.wait(lambda: names(person))
    person.settle()
    person.press("Del")
    assert person.dialog().message.textFormat() == Qt.TextFormat.PlainText
    assert "“<b>Bold</b>” will be gone for good" in person.words()
    person.press("Return")
    assert library.projects.cards()
    person.press("Del")
    person.click("Delete")
    person.wait(lambda: "Drop a video here" in person.words())
    assert not library.projects.cards() and clip.exists()


def test_a_change_from_elsewhere_shows_and_keeps_the_selection(person, library):
    first = add_project(library, name="First")
    person.wait(lambda: names(person))
    grid = person.window.library_page.grid
    grid.setCurrentIndex(grid.model().index(0))
    add_project(library, name="Second")
    library.bus.call(EditProject(project_id=first.id, settings=SettingsPatch(name="Renamed")))
    person.wait(lambda: names(person) == ["Second", "Renamed"])
    assert grid.current.id == first.id


def test_a_project_file_opens_as_a_project_that_asks_for_its_video(person, library, clip, tmp_path):
    project = add_project(library, 3, clip)
    record(library, project.id, {1: 900})
    person.open(project)
    person.press("Ctrl+Shift+S")
    person.choose_file(tmp_path / "travel")
    assert person.window.toast.text() == "Saved travel.dubroom."
    person.drop(tmp_path / "travel.dubroom")
    page = person.wait(lambda: person.window.project_page.project.id != project.id and person.window.project_page)
    person.wait(lambda: "Relink it to its video, clip.mp4" in person.words())
    person.click("Relink…", page.missing)
    person.choose_file(clip)
    person.wait(lambda: not page.missing.isVisible())
    assert page.project.settings.source.path == str(clip) and len(page.project.segments) == 3
