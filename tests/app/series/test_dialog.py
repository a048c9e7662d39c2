import pytest
from PySide6.QtWidgets import QApplication, QTabWidget

from app.series.dialog import SeriesDialog
from app.series.effects import EffectsDialog
from app.workspace.panels.speakers import SpeakersPanel
from core.commands.projects.settings import AddSpeaker, EditProject
from core.commands.series.editing import ChangeSeries
from core.commands.series.patch import CastChange
from core.model.defaults import Defaults
from tests.support.projects import add_project


@pytest.fixture
def episode(downloads, library, clip):
    """The only episode of Harbour, whose cast is Ann and Bo. Its one speaker is not yet linked to either."""
    made = ChangeSeries(name="Harbour", languages=["de"], cast=[CastChange(name="Ann"), CastChange(name="Bo")])
    series, project = library.bus.call(made).data.series, add_project(library, 3, clip, name="Pilot")
    library.series.enrol(project.id, series.id)
    return project


def open_series(person):
    grid = person.window.library_page.grid
    person.wait(lambda: grid.cards.rows)
    grid.show_row(grid.cards.rows[0].id)
    grid.setFocus()
    person.press("Return")
    return person.dialog(SeriesDialog)


def speakers_panel(person, project):
    page = person.open(project)
    tabs = page.findChild(QTabWidget)
    tabs.setCurrentIndex([tabs.tabText(at) for at in range(tabs.count())].index("Speakers"))
    person.settle()
    return page.findChild(SpeakersPanel)


def test_a_change_shows_its_lines_first_and_is_one_step_in_the_episode(episode, person, library):
    dialog = open_series(person)
    assert not person.nameless(dialog)
    dialog.tabs.setCurrentIndex(1)
    QApplication.clipboard().setText("Line 2\tSatz zwei")
    dialog.glossary.paste()
    person.settle()
    person.click("Save")
    top = person.dialog(EffectsDialog).lines.topLevelItem(0)
    assert top.text(0) == "Pilot · Lines: 1"
    assert [top.child(0).text(at) for at in range(5)] == [
        "0:03",
        "German",
        "Speaker 1",
        "Zeile 2.",
        "Kept, for you to check",
    ]
    person.click("Back")
    assert not library.series.all()[0].glossaries and person.front is dialog
    person.click("Save")
    person.click("Apply")
    changed = library.projects.get(episode.id)
    assert [entry.target for entry in changed.dub.glossary] == ["Satz zwei"]
    assert changed.revision == episode.revision + 1 and person.front is person.window


def test_the_cast_is_renamed_voiced_and_cut_and_a_refusal_loses_nothing(episode, person, library):
    dialog = open_series(person)
    ann, bo = dialog.cast.rows
    person.type(ann.name, "bo")
    person.choose_voice(ann.voice, "eSpeak")
    person.click("Save")
    assert "would share a name" in person.words(dialog)
    person.type(ann.name, "The Doctor")
    person.click("Remove from the cast, and forget the voice", bo)
    person.press("Esc")
    person.click("Keep editing")
    person.click("Save")
    assert [(one.name, one.parts["de"].voice) for one in library.series.all()[0].cast] == [("The Doctor", "espeak:de")]


def test_a_series_is_saved_deleted_and_opened_again(episode, person, library, tmp_path):
    open_series(person)
    person.click("Save a series file…")
    assert "voiceprints" in person.words()
    person.click("Save…")
    person.choose_file(tmp_path / "harbour")
    person.click("Delete…")
    person.click("Delete")
    assert not library.series.all() and len(library.projects.cards()) == 1 and person.front is person.window
    person.drop(tmp_path / "harbour.json")
    cards = person.window.library_page.cards
    person.wait(lambda: cards.series)
    assert (cards.rows[0].title, cards.rows[0].facts) == ("Harbour", "No episodes yet · German")


def test_defaults_are_set_for_the_app_and_a_series_keeps_only_its_own(episode, person, library):
    person.window.show_settings("defaults")
    form = person.front.page.form
    person.pick(form.pickers["audio_mode"], "Leave it out")
    person.pick(form.pickers["source_language"], "English")
    assert library.settings.read().defaults == Defaults(source_language="en", audio_mode="replace")
    person.click("Close")
    dialog = open_series(person)
    dialog.tabs.setCurrentIndex(3)
    assert dialog.defaults.pickers["audio_mode"].value == "replace"
    person.pick(dialog.defaults.pickers["audio_mode"], "Automatic")
    person.pick(dialog.defaults.pickers["source_language"], "Detect automatically")
    assert dialog.defaults.defaults == Defaults(source_language="", audio_mode="auto")


def test_one_click_adds_a_guest_to_the_cast(episode, person, library, held_job):
    held_job(project_id=episode.id)
    (card,) = speakers_panel(person, episode).cards.values()
    assert not card.cast.add.isHidden()
    card.cast.add.click()
    person.wait(card.cast.add.isHidden)
    assert [one.name for one in library.series.all()[0].cast] == ["Ann", "Bo", "Speaker 1"]


def test_a_speaker_is_corrected_to_a_member_or_merged_into_one_who_is_there(episode, person, library):
    library.bus.call(EditProject(project_id=episode.id, speakers=[AddSpeaker(name="Stranger")]))
    ann = library.series.all()[0].cast[0]
    for card in list(speakers_panel(person, episode).cards.values()):
        card.cast.correct.click()
        person.menu(f"member_{ann.id}")
    assert [(one.name, one.member_id) for one in library.projects.get(episode.id).speakers.values()] == [
        ("Ann", ann.id)
    ]


def test_a_new_speaker_is_not_taken_for_an_absent_member_and_one_can_be_parted_from_a_member(episode, person, library):
    series = library.bus.call(ChangeSeries(series_id=library.series.all()[0].id, cast=[CastChange(name="Speaker 2")]))
    panel = speakers_panel(person, episode)
    (card,) = panel.cards.values()
    for choice in (f"member_{series.data.series.cast[0].id}", "someone_new"):
        card.cast.correct.click()
        person.menu(choice)
    panel.add.click()
    person.settle()
    guests = {one.id for one in library.series.all()[0].people if one.is_guest}
    speakers = library.projects.get(episode.id).speakers.values()
    assert [(one.name, one.member_id in guests) for one in speakers] == [("Speaker 3", True), ("Speaker 4", True)]
