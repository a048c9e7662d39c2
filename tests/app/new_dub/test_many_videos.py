import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from app.dialogs.languages import LanguagesDialog
from app.new_dub.many_videos import NewDubsDialog, shared_name
from app.new_dub.one_video import NewDubDialog
from core.commands.defaults import DefaultsChoice
from core.commands.series.editing import ChangeSeries
from core.commands.settings import ChangeSettings
from tests.support.media import tone, write_wav

CUES = "1\n00:00:00,500 --> 00:00:02,000\n{}\n"


@pytest.fixture
def season(tmp_path):
    """Three episodes with English subtitles, of which the first two have German ones too, and a damaged file."""
    folder = tmp_path / "Season 1"
    folder.mkdir()
    for number in (1, 2, 10):
        write_wav(folder / f"Harbour Episode {number}.wav", tone(3, 300 + 20 * number))
        (folder / f"Harbour Episode {number}.en.srt").write_text(CUES.format("Good morning."))
        if number < 10:
            (folder / f"Harbour Episode {number}.de.srt").write_text(CUES.format("Guten Morgen."))
    (folder / "Harbour Episode 3.wav").write_text("Not a sound.")
    return folder


def listed(dialog):
    table = dialog.videos.table
    return [(item.text(0), item.text(1)) for item in map(table.topLevelItem, range(table.topLevelItemCount()))]


def leave_out(person, dialog, row):
    dialog.videos.table.topLevelItem(row).setCheckState(0, Qt.CheckState.Unchecked)
    person.settle()


def test_a_folder_becomes_a_series_in_several_languages_with_one_dialog(downloads, person, library, season, held_job):
    held_job()
    person.drop(season)
    dialog = person.dialog(NewDubsDialog)
    person.pick(dialog.source, "English")
    person.pick(dialog.target, "German")
    person.click("Dub into more languages")
    person.type(person.dialog(LanguagesDialog).search, "french")
    person.press("Return")
    person.click("Done")
    assert listed(dialog) == [
        ("Harbour Episode 1.wav", "Subtitles (.en.srt, .de.srt)"),
        ("Harbour Episode 2.wav", "Subtitles (.en.srt, .de.srt)"),
        ("Harbour Episode 3.wav", "Can't be used"),
        ("Harbour Episode 10.wav", "Subtitles (.en.srt)"),
    ]
    assert "Harbour Episode 3.wav is not" in person.words() and "English → French" in person.words()
    assert "Whisper" not in person.words() and not library.grants.all() and not person.nameless(dialog)
    leave_out(person, dialog, 1)
    person.click("Download and dub")
    (series,) = library.series.all()
    assert (series.name, series.languages, series.defaults.source_language) == ("Harbour", ("de", "fr"), "en")
    assert person.front is person.window and person.window.toast.text() == "Videos queued: 2."
    cards = person.window.library_page.cards
    person.wait(lambda: len(cards.rows) == 3)
    assert [(card.settings.name, card.languages, cards.status(card).text) for card in cards.cards] == [
        ("Harbour Episode 1", ("de", "fr"), "Waiting · number 1"),
        ("Harbour Episode 10", ("de", "fr"), "Waiting · number 2"),
    ]

    person.drop(season)
    dialog = person.dialog(NewDubsDialog)
    assert (dialog.series.series.id, dialog.source.value) == (series.id, "en") and "Also into\nFrench" in person.words()


def test_a_queue_of_dubs_is_announced_once(downloads, person, library, season, held_job):
    held_job(order=None)
    notes = []
    person.desktop.session.notified.connect(notes.append)
    person.drop(*season.glob("* [12].wav"))
    dialog = person.dialog(NewDubsDialog)
    person.pick(dialog.target, "German")
    person.pick(dialog.series.picker, "No series")
    person.click("Use what is installed")
    held_job.release.set()
    person.finish_jobs()
    dubs = [note for note in notes if ": " in note]
    assert dubs[0] == "Videos queued: 2." and dubs[1].startswith("Dub · Finished: 2") and len(dubs) == 2
    cards = person.window.library_page.cards
    person.wait(lambda: [chip.text for card in cards.cards for chip in cards.chips(card)] == ["Dubbed"] * 2)
    assert not library.series.all() and not downloads.requests


def test_a_provider_that_is_not_ready_is_asked_about_once_and_nothing_is_made(downloads, person, library, season):
    person.drop(season)
    dialog = person.dialog(NewDubsDialog)
    person.pick(dialog.target, "French")
    person.pick(dialog.source, "English")
    person.click("More options")
    person.pick(dialog.translator, "DeepL")
    assert "DeepL will bill" in person.words()
    person.click("Dub")
    assert "DeepL" in person.words(person.dialog())
    person.press("Esc")
    assert person.front is dialog and dialog.start_button.isEnabled()
    assert not library.series.all() and not library.projects.cards()


def test_a_video_that_is_refused_late_is_named_and_the_others_go_on(downloads, person, library, season, held_job):
    held_job()
    person.drop(season)
    dialog = person.dialog(NewDubsDialog)
    person.pick(dialog.target, "German")
    person.type(dialog.series.name, " ")
    assert not dialog.start_button.isEnabled()
    person.type(dialog.series.name, "Harbour")
    (season / "Harbour Episode 2.wav").unlink()
    person.click("Dub")
    assert "Harbour Episode 2.wav" in person.dialog().message.text() and len(library.projects.cards()) == 2


def test_copies_of_one_video_are_dubbed_once_and_named(downloads, person, library, season, held_job):
    held_job()
    for number in (2, 10):
        shutil.copy(season / "Harbour Episode 1.wav", season / f"Harbour Episode {number}.wav")
    person.drop(season)
    person.pick(person.dialog(NewDubsDialog).target, "German")
    person.click("Dub")
    told = person.dialog().message.text()
    assert "Harbour Episode 2.wav, Harbour Episode 10.wav" in told and "same video as Harbour Episode 1.wav" in told
    assert len(library.projects.cards()) == 1


def test_one_video_takes_the_defaults_and_may_join_a_series(downloads, person, library, clip, held_job):
    held_job()
    library.bus.call(ChangeSettings(defaults=DefaultsChoice(source_language="en", audio_mode="replace")))
    made = ChangeSeries(name="Harbour", languages=["fr", "de"], defaults=DefaultsChoice(speaker_count=3))
    series = library.bus.call(made).data.series
    person.drop(clip)
    dialog = person.dialog(NewDubDialog)
    assert (dialog.series.series, dialog.source.value, dialog.speakers.value) == (None, "en", None)
    person.pick(dialog.series.picker, "Harbour")
    person.click("Download and dub")
    (card,) = library.projects.cards()
    assert (card.series_id, card.languages) == (series.id, ("de", "fr"))
    assert (card.settings.source_language, card.settings.audio_mode, card.settings.speaker_count) == (
        "en",
        "replace",
        3,
    )


@pytest.mark.parametrize(
    ("names", "shared"),
    [
        (["Harbour.Lights.S01E01", "Harbour.Lights.S01E02"], "Harbour Lights"),
        (["Deep - Part 1", "Deep - Part 2"], "Deep"),
        (["Talk with Ann", "Talk with Andy"], "Talk with"),
        (["Episode 1", "Episode 2"], ""),
        (["Alone"], ""),
    ],
)
def test_a_series_is_named_after_what_its_files_share(names, shared):
    assert shared_name([Path(f"{name}.mp4") for name in names]) == shared
