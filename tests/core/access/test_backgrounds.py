"""A person's own music-and-effects track: the way in, and the checks at each use."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from core.commands.access import GrantPath
from core.commands.projects.files import OpenProjectFile, SaveProjectFile
from core.errors import DubroomError
from core.model.history import PERSON
from core.model.integrity import first_fault
from core.model.project import OwnBackground
from tests.support.media import read_sound, tone, tone_db, write_sound, write_video
from tests.support.projects import add_project, project_value, record
from tests.support.tools import call, change, finish


@pytest.fixture
def folder(library, tmp_path):
    (path := tmp_path / "picked").mkdir()
    library.bus.call(GrantPath(path=str(path)))
    return path


@pytest.fixture
def project_id(library, folder):
    project = add_project(library, 1, write_video(folder / "talk.mp4", tone(3, 300)))
    record(library, project.id, {1: 500})
    return project.id


@pytest.fixture
def music(folder):
    return write_sound(folder / "music.wav", tone(3, 900))


def choose(library, project_id, path=None, offset_ms=None):
    settings = {"backgroundPath": None if path is None else str(path), "backgroundOffsetMs": offset_ms}
    return change(library, "edit_project", project_id, settings=settings)


def export(library, project_id, path, **options):
    return change(library, "export_project", project_id, outputPath=str(path), **options)


def background(library, project_id):
    return library.projects.get(project_id).settings.background


def test_it_is_heard_at_its_offset_in_place_of_the_original(library, project_id, folder):
    short = write_sound(folder / "short.wav", tone(2, 900))
    refusal = choose(library, project_id, short)
    assert (refusal["error"]["field"], background(library, project_id)) == ("backgroundOffsetMs", None)
    assert "lasts 2 s and the video 3 s" in refusal["message"] and "1 s if they end together" in refusal["message"]
    for reply in (
        choose(library, project_id, short, 1000),
        export(library, project_id, folder / "a.wav", stem="background"),
    ):
        assert "covers 1 s to 3 s" in next(
            one["message"] for one in reply["warnings"] if one["code"] == "backgroundShort"
        )
    finish(library, reply["jobId"])
    sound = read_sound(folder / "a.wav")
    assert np.argmax(np.abs(sound) > 0.01) / 48 == pytest.approx(1000, abs=2)
    assert tone_db(sound[48_000:], 900) > -16 > -70 > tone_db(sound, 300)


def test_choosing_moving_and_removing_it_are_edits_that_can_be_undone(library, project_id, music):
    assert choose(library, project_id, music)["data"]["applied"] == ["background"]
    assert not choose(library, project_id, offset_ms=-200)["warnings"]
    settings = call(library, "get_project", projectId=project_id)["data"]["settings"]
    assert (settings["backgroundPath"], settings["backgroundOffsetMs"]) == (str(music), -200)
    choose(library, project_id, "")
    assert background(library, project_id) is None
    change(library, "project_history", project_id, action="undo")
    assert background(library, project_id) == OwnBackground(str(music), -200)


def test_what_cannot_be_a_background_is_refused(library, project_id, folder, music, tmp_path):
    (folder / "link.wav").symlink_to(private := shutil.copyfile(music, tmp_path / "private.wav"))
    (folder / "text.wav").write_text("not sound")
    for path, offset_ms, code, words in (
        (private, None, "pathAccessRequired", "no access"),
        (folder / "link.wav", None, "pathAccessRequired", "no access"),
        (folder / "absent.wav", None, "videoNotFound", "no file absent.wav"),
        (folder / "text.wav", None, "videoUnreadable", "not a video or sound file"),
        (write_video(folder / "silent.mp4", seconds=3), None, "noAudio", "has no sound"),
        (folder / "talk.mp4", None, "invalidInput", "the video itself"),
        (music, 3000, "invalidInput", "none of music.wav would be heard"),
        (music, -3000, "invalidInput", "none of music.wav would be heard"),
        (None, 500, "invalidInput", "Choose the track too"),
    ):
        refusal = choose(library, project_id, path, offset_ms)
        assert (refusal["error"]["code"], words in refusal["message"]) == (code, True)
        assert refusal["error"]["field"].startswith("background")
    assert background(library, project_id) is None


def test_a_track_that_has_moved_stops_the_export_until_it_is_chosen_again(library, project_id, folder, music, tmp_path):
    choose(library, project_id, music, 100)
    (folder / "elsewhere").mkdir()
    moved = music.rename(folder / "elsewhere" / "music.wav")
    assert "music.wav can't be found" in export(library, project_id, folder / "a.wav")["message"]
    music.symlink_to(shutil.copyfile(moved, tmp_path / "private.wav"))
    assert export(library, project_id, folder / "a.wav")["error"]["code"] == "pathAccessRequired"
    assert export(library, project_id, folder / "a.srt")["status"] == "accepted"
    choose(library, project_id, moved)
    assert background(library, project_id) == OwnBackground(str(moved), 100)


def test_no_output_replaces_it(library, project_id, folder, music):
    choose(library, project_id, music)
    (folder / "same.wav").hardlink_to(music)
    for path in (music, folder / "same.wav"):
        with pytest.raises(DubroomError, match="would replace a source file"):
            library.outputs.check(path, PERSON, overwrite=True)


def test_a_project_file_keeps_only_its_name_and_grants_nothing(library, project_id, folder, music):
    choose(library, project_id, music, 100)
    library.bus.call(SaveProjectFile(project_id=project_id, path=str(file := folder / "a.dubroom")))
    with zipfile.ZipFile(file) as archive:
        text = archive.read("project.json").decode()
    assert "picked" not in text
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("project.json", text.replace('"music.wav"', f'"{music.as_posix()}"'))
    reply = library.bus.call(OpenProjectFile(path=str(file)))
    assert background(library, reply.data) == OwnBackground("music.wav", 100)
    assert "music.wav" in reply.warnings[1].message
    assert "can't be found" in choose(library, reply.data, offset_ms=0)["message"]


@pytest.mark.parametrize("wrong", [{"path": ""}, {"path": "a\0"}, {"path": "a" * 256}, {"offset_ms": -(2**32)}])
def test_a_project_files_background_keeps_to_the_limits(wrong):
    sound = OwnBackground("music.wav")
    assert first_fault(project_value(background=sound)) is None
    assert first_fault(project_value(background=replace(sound, **wrong))) == "background"


def test_a_subtitle_file_has_no_stem(library, project_id, folder):
    assert export(library, project_id, folder / "a.srt", stem="dub")["error"]["field"] == "stem"
