"""A person's own music and effects, and the stems, through the window."""

import numpy as np
import pytest

from app.dialogs.background_track import OffsetDialog
from app.new_dub.one_video import NewDubDialog
from app.pickers import Picker
from core.commands.dubs.new_projects import StartDub
from core.model.project import OwnBackground
from tests.app.jobs.test_export import open_export
from tests.support.media import read_channels, tone, tone_db, write_sound, write_video
from tests.support.projects import add_project, record


@pytest.fixture
def music(tmp_path):
    return write_sound(tmp_path / "music.wav", tone(12, 900))


def choose_track(person, field, path, offset):
    person.click("Choose…", field)
    person.choose_file(path)
    question = person.dialog(OffsetDialog)
    assert "lasts 12 s and the video 10 s" in question.reason.text()
    person.type(question.offset, offset)
    person.click("Use the track")


def test_a_track_of_another_length_is_given_an_offset_in_the_settings_panel(person, library, clip, music):
    project = add_project(library, 3, clip)
    panel = person.open(project).workspace.show_panel("settings")
    choose_track(person, panel.background, music, "-2")
    assert library.projects.get(project.id).settings.background == OwnBackground(str(music), -2000)
    assert (panel.background.name.text(), panel.offset.value()) == ("music.wav", -2)
    assert not panel.pickers["audio_mode"].isEnabled()
    person.click("Remove the music-and-effects track")
    assert library.projects.get(project.id).settings.background is None
    assert panel.pickers["audio_mode"].isEnabled() and not panel.offset.isVisible()


def test_a_new_dub_can_start_with_one(person, clip, music, monkeypatch):
    sent, send = [], person.desktop.session.send
    monkeypatch.setattr(
        person.desktop.session,
        "send",
        lambda command, *rest, **named: (
            sent.append(command) if isinstance(command, StartDub) else send(command, *rest, **named)
        ),
    )
    person.drop(clip)
    dialog = person.dialog(NewDubDialog)
    person.click("More options")
    assert dialog.audio.value == "auto"
    choose_track(person, dialog.background, music, "-1.5")
    assert not person.nameless(dialog)
    person.click(dialog.start_button.text())
    assert (sent[0].background_path, sent[0].background_offset_ms) == (str(music), -1500)


def test_the_export_dialog_says_what_mp3_loses_and_offers_the_stems(person, library, tmp_path):
    source = write_video(tmp_path / "film.mkv", np.column_stack([tone(3, 300, 0.1)] * 6))
    project = add_project(library, 1, source)
    record(library, project.id, {1: 900})
    person.open(project)
    dialog = open_export(person)
    person.click("Sound")
    person.pick(dialog.form.format, "MP3")
    assert "mixed down to stereo" in person.words()
    person.pick(dialog.form.format, "FLAC")
    assert "stereo" not in person.words()
    person.click("More options")
    person.pick(dialog.form.stem, "Dub alone")
    person.click("Export")
    person.finish_jobs()
    sound, layout = read_channels(tmp_path / "exports" / "Test.de.dub.flac")
    assert (layout, sound.any(axis=0).tolist()) == ("5.1", [False, False, True, False, False, False])
    assert tone_db(sound[:, 2], 300) < -70


def test_the_original_sound_has_the_same_choices_in_a_project_and_in_new_dub(person, library, clip):
    def choices(within):
        (picker,) = (one for one in within.findChildren(Picker) if one.accessibleName() == "Original sound")
        return [picker.itemText(at) for at in range(picker.count())]

    page = person.open(add_project(library, 1, clip))
    page.workspace.show_panel("settings")
    in_project = choices(page)
    person.drop(clip)
    assert "Leave it out" in in_project and choices(person.dialog(NewDubDialog)) == in_project
