import pytest
from PySide6.QtGui import QDesktopServices

from app.dialogs.new_dub import NewDubDialog
from app.jobs.export import ExportDialog
from core.media.probe import probe
from tests.support.projects import add_project, record


@pytest.fixture
def project(library, clip):
    made = add_project(library, 3, clip, name="What? A/B")
    record(library, made.id, {1: 900, 3: 900})
    return made


def open_export(person):
    person.press("Ctrl+E")
    return person.dialog(ExportDialog)


def test_it_says_what_blocks_it_and_clears_that_away(person, project, tmp_path, monkeypatch):
    page = person.open(project)
    dialog = open_export(person)
    assert "without a translation or a voice: 1" in person.words() and not dialog.export_button.isEnabled()
    assert not person.nameless(dialog)
    person.click("Show lines")
    assert [row.id for row in page.workspace.document.selected()] == [2]
    dialog = open_export(person)
    person.click("Dub them")
    person.wait(dialog.export_button.isEnabled)
    assert dialog.focusWidget() is dialog.name
    person.pick(dialog.format, "MKV")
    person.pick(dialog.tracks, "Both")
    person.click("Keep the original as a second audio track")
    person.click("Export")
    person.finish_jobs()
    info = probe(tmp_path / "exports" / "What_ A_B.de.mkv")
    assert (len(info.audio_tracks), len(info.subtitle_tracks)) == (2, 2)
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    monkeypatch.setattr("sys.platform", "linux")
    person.click("Show in folder")
    assert opened == [str(tmp_path / "exports")]


def test_an_exported_subtitle_track_can_start_a_project(person, library, project, tmp_path):
    record(library, project.id, {2: 900})
    person.open(project)
    person.pick(open_export(person).tracks, "Translated")
    person.click("Export")
    person.finish_jobs()
    person.drop(tmp_path / "exports" / "What_ A_B.de.mp4")
    person.pick(person.dialog(NewDubDialog).subtitles.lines, "Subtitle track 1")
    person.click("More options")
    person.click("Only get the lines, and dub later")
    person.click("Create")
    person.wait(lambda: person.window.project_page.project.id != project.id)
    assert [row.source_text for row in person.window.project_page.project.segments] == [
        "Zeile 1.",
        "Zeile 2.",
        "Zeile 3.",
    ]


def test_subtitles_need_no_voices_and_replace_a_file_only_when_asked(person, project, tmp_path):
    (kept := tmp_path / "mine.vtt").write_text("mine")
    person.open(project)
    dialog = open_export(person)
    person.click("Subtitles")
    person.pick(dialog.text, "Both")
    person.click("Change…")
    person.choose_file(tmp_path)
    person.type(dialog.name, "mine.vtt")
    person.click("Export")
    assert "mine.vtt already exists" in person.dialog().message.text() and kept.read_text() == "mine"
    person.click("Replace")
    person.finish_jobs()
    assert "Zeile 1.\nLine 1." in kept.read_text()
    assert open_export(person).folder == tmp_path


def test_a_moved_video_is_relinked_and_the_export_goes_on(person, library, project, clip, tmp_path):
    record(library, project.id, {2: 900})
    person.open(project)
    open_export(person)
    person.click("Sound")
    moved = clip.rename(tmp_path / "moved.mp4")
    person.click("Export")
    assert "can't be found" in person.dialog().message.text()
    person.click("Relink…")
    person.choose_file(moved)
    person.finish_jobs()
    info = probe(tmp_path / "exports" / "What_ A_B.de.m4a")
    assert info.picture is None and len(info.audio_tracks) == 1
