import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.dialogs.series_choice import MoveDialog
from app.export.many_projects import ExportManyDialog
from app.library.groups import Group
from core.commands.dubs.bulk_plans import PlanProjects
from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.series.editing import ChangeSeries
from tests.support.projects import add_project, record
from tests.support.window import LEFT

_Modifier = Qt.KeyboardModifier


@pytest.fixture
def grid(person, library, clip):
    """A series of three episodes, and then a project that is in none."""
    add_project(library, 2, clip, name="Trailer")
    series = library.bus.call(ChangeSeries(name="Harbour", languages=["de"])).data.series
    for number in (10, 1, 2):
        library.series.enrol(add_project(library, 2, clip, name=f"Episode {number}").id, series.id)
    grid = person.window.library_page.grid
    person.wait(lambda: len(grid.cards.rows) == 6 and rows(grid)[3] == "Episode 10")
    person.settle()
    return grid


def rows(grid):
    return [row.title if isinstance(row, Group) else row.settings.name for row in grid.cards.rows]


def selected(grid):
    return [card.settings.name for card in grid.cards.selected]


def click(person, grid, name, control=None, modifier=_Modifier.NoModifier):
    index = grid.cards.index(rows(grid).index(name))
    grid.scrollTo(index)
    cell = grid.visualRect(index)
    place = grid.delegate.controls(grid.cards.rows[index.row()], cell)[control] if control else cell
    QTest.mouseClick(grid.viewport(), LEFT, modifier, place.center())
    person.settle()


def test_series_are_headings_that_fold_and_are_found_by_name(person, grid):
    assert rows(grid) == ["Harbour", "Episode 1", "Episode 2", "Episode 10", "Not in a series", "Trailer"]
    click(person, grid, "Harbour")
    assert rows(grid) == ["Harbour", "Not in a series", "Trailer"]
    person.type(person.window.library_page.search, "harb")
    assert rows(grid) == ["Harbour", "Episode 1", "Episode 2", "Episode 10"]


def test_the_mouse_selects_cards_ranges_and_a_whole_series(person, grid):
    click(person, grid, "Episode 1", modifier=_Modifier.ControlModifier)
    click(person, grid, "Episode 10", modifier=_Modifier.ShiftModifier)
    click(person, grid, "Episode 2")
    assert selected(grid) == ["Episode 1", "Episode 10"] and "Selected: 2" in person.words()
    assert not person.window.project_page and not person.nameless(person.window)
    click(person, grid, "Harbour", "tick")
    assert selected(grid) == ["Episode 1", "Episode 2", "Episode 10"]
    person.type(person.window.library_page.search, "episode 1")
    assert selected(grid) == ["Episode 1", "Episode 10"]
    person.click("Select none")
    assert "Selected" not in person.words()


def test_the_keyboard_selects_too(person, grid):
    grid.setFocus()
    for keys in ("Home", "Down", "Shift+Right", "Shift+Right", "Shift+Left"):
        person.press(keys)
    assert selected(grid) == ["Episode 1", "Episode 2"]
    for keys in ("Esc", "Up", "Space"):
        person.press(keys)
    assert selected(grid) == ["Episode 1", "Episode 2", "Episode 10"]
    person.press("Ctrl+A")
    person.press("Del")
    assert "Delete 4 projects?" in person.words()


def test_a_selection_is_moved_archived_and_deleted(person, library, grid):
    click(person, grid, "Episode 2", "tick")
    click(person, grid, "Trailer")
    person.click("Move to a series…")
    dialog = person.dialog(MoveDialog)
    person.pick(dialog.field.picker, "No series")
    person.click("Move")
    person.wait(lambda: rows(grid)[0] == "Not in a series")
    assert rows(grid) == ["Not in a series", "Episode 2", "Trailer", "Harbour", "Episode 1", "Episode 10"]
    click(person, grid, "Harbour", "tick")
    person.click("Archive")
    person.wait(lambda: rows(grid) == ["Episode 2", "Trailer"])
    person.menu("select_cards")
    person.click("Delete…")
    person.click("Delete")
    assert [card.archived for card in library.projects.cards()] == [True, True]


def test_projects_start_a_new_series_and_a_busy_one_is_named(downloads, person, library, grid, held_job):
    held_job(project_id=grid.cards.cards[0].id)
    click(person, grid, "Episode 1", "tick")
    click(person, grid, "Trailer")
    person.click("Move to a series…")
    dialog = person.dialog(MoveDialog)
    person.pick(dialog.field.picker, "New series")
    person.type(dialog.field.name, "Extras")
    person.click("Move")
    assert person.dialog().message.text().startswith("Episode 1\nA job is working")
    extras = library.series.all()[0]
    assert (extras.name, extras.languages, len(library.series.episode_ids(extras.id))) == ("Extras", ("de",), 1)
    assert selected(grid) == ["Episode 1"]


def test_a_series_is_dubbed_and_offered_for_export_at_once(downloads, person, library, grid):
    record(library, grid.cards.cards[0].id, {1: 500, 2: 500})
    click(person, grid, "Harbour", "tick")
    person.click("Dub")
    person.finish_jobs()
    expected, cards = ["Dubbed", "Dubbed", "Dubbed", "Translated"], grid.cards
    person.wait(lambda: [chip.text for card in cards.cards for chip in cards.chips(card)] == expected)
    person.click("Export…")
    assert person.dialog(ExportManyDialog).windowTitle() == "Export 3 projects"


def test_the_plan_for_many_adds_up_their_bills(downloads, library, clip):
    ids = [add_project(library, 2, clip).id for _ in range(3)]
    for project_id in ids:
        library.bus.call(EditProject(project_id=project_id, settings=SettingsPatch(target_language="fr")))
        library.bus.call(EditProject(project_id=project_id, settings=SettingsPatch(translator="deepl")))
    one, every = (library.bus.call(PlanProjects(project_ids=some)).data for some in (ids[:1], ids))
    assert "14 characters" in one.costs[0].message and "42 characters" in every.costs[0].message
    assert len(every.costs) == 1 and every.downloads == one.downloads


def test_what_many_dubs_download_is_shown_before_they_start(downloads, person, library, grid):
    for card in grid.cards.cards[:2]:
        library.bus.call(EditProject(project_id=card.id, settings=SettingsPatch(target_language="fr")))
    click(person, grid, "Harbour", "more")
    person.menu("dub_group")
    assert "Dub 3 projects?" in person.words() and person.words().count("English → French") == 1
    assert not library.jobs.recent() and not downloads.requests


def test_a_card_tells_each_languages_state(person, library):
    project = add_project(library, 2, also=("fr",))
    record(library, project.id, {1: 500, 2: 500})
    record(library, project.id, {1: 500}, "fr")
    library.bus.call(EditProject(project_id=project.id, settings=SettingsPatch(target_language="it")))
    cards = person.window.library_page.cards
    expected = ["IT · Untranslated", "FR · Translated", "DE · Dubbed"]
    person.wait(lambda: cards.cards and [chip.text for chip in cards.chips(cards.cards[0])] == expected)
    assert "French: Translated. Lines without a voice: 1." in cards.index(0).data(Qt.ItemDataRole.ToolTipRole)
