import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox

from app.desktop import set_interface_language
from app.export.many_projects import ExportManyDialog, export_projects
from app.export.one_project import ExportDialog
from app.jobs.warnings import WarningList
from app.new_dub.one_video import NewDubDialog
from core.commands.projects.settings import EditProject
from core.commands.segments.editing import EditSegments
from core.errors import Notice
from core.jobs.queue import new_job
from core.media.probe import probe
from core.model.history import PERSON
from core.model.project import Unfinished
from tests.support.projects import add_project, record
from tests.support.providers import stand_in


@pytest.fixture
def project(library, clip):
    made = add_project(library, 3, clip, name="What? A/B")
    record(library, made.id, {1: 900, 3: 900})
    return made


def open_export(person):
    person.press("Ctrl+E")
    return person.dialog(ExportDialog)


def listed(dialog):
    return [dialog.files.item(at).text() for at in range(dialog.files.count()) if dialog.files.isVisible()]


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
    person.pick(dialog.form.format, "MKV")
    person.click("More options")
    person.pick(dialog.form.tracks, "Both")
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
    dialog = open_export(person)
    person.click("More options")
    person.pick(dialog.form.tracks, "Translation")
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
    person.pick(dialog.form.text, "Both")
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


@pytest.fixture
def trilingual(library, clip):
    made = add_project(library, 2, clip, name="Talk", also=("fr", "it"))
    for language in made.languages:
        record(library, made.id, {1: 900, 2: 900}, language)
    return made


def test_every_language_gets_a_file_and_all_that_would_be_replaced_are_named(person, trilingual, tmp_path):
    (exports := tmp_path / "exports").mkdir(exist_ok=True)
    for language in ("fr", "it"):
        (exports / f"Talk.{language}.srt").write_text("mine")
    page = person.open(trilingual)
    dialog = open_export(person)
    person.click("Subtitles")
    person.pick(dialog.form.languages.picker, "All languages")
    assert listed(dialog) == ["Talk.de.srt", "Talk.fr.srt", "Talk.it.srt"] and dialog.form.languages.picker.count() == 5
    person.click("Export")
    assert person.dialog().message.text().endswith("exist:\n\nTalk.fr.srt\nTalk.it.srt")
    assert not (exports / "Talk.de.srt").exists()
    person.click("Replace")
    person.finish_jobs()
    for language, line in (("de", "Zeile 2."), ("fr", "fr 2."), ("it", "it 2.")):
        assert line in (exports / f"Talk.{language}.srt").read_text()
    assert "3 files" in page.jobs.rows[0].status.text() and person.button("Show in folder")


def test_languages_share_a_file_only_where_it_holds_them_and_wait_for_no_dub(
    person, library, trilingual, held_job, tmp_path
):
    held_job(project_id=add_project(library, name="Other").id)
    person.open(trilingual)
    dialog = open_export(person)
    person.click("Sound")
    person.pick(dialog.form.languages.picker, "All languages, as the audio tracks")
    person.pick(dialog.form.format, "MP3")
    assert dialog.form.languages.picker.currentText() == "All languages, each in a file of its own"
    person.click("Video")
    person.pick(dialog.form.languages.picker, "All languages, as the audio tracks")
    person.click("Export")
    exported = tmp_path / "exports" / "Talk.multi.mp4"
    person.wait(exported.exists)
    assert [track.language for track in probe(exported).audio_tracks] == ["deu", "fra", "ita"]
    assert any(job.stage == "transcribing" for job in library.jobs.active())


def test_it_names_each_languages_blocking_lines_and_leads_to_them(person, library, trilingual):
    operations = [
        {"op": "set_text", "id": 2, "sourceText": "Another line.", "targetText": "Zeile 2."},
    ]
    library.bus.call(EditSegments.model_validate({"projectId": trilingual.id, "operations": operations}))
    page = person.open(trilingual)
    dialog = open_export(person)
    assert dialog.export_button.isEnabled() and not dialog.banner.isVisible()
    person.pick(dialog.form.languages.picker, "All languages")
    outdated = "Outdated translations for you to correct or confirm: 1."
    assert dialog.banner.label.text() == f"French · {outdated}\nItalian · {outdated}"
    assert not dialog.export_button.isEnabled() and not person.button("Dub them")
    person.click("Show lines")
    person.menu("it")
    assert [row.target_text for row in page.workspace.document.selected()] == ["it 2."]


def test_subtitles_of_every_language_are_translated_without_being_voiced(person, library, clip):
    project = add_project(library, 2, clip, also=("fr", "it"))
    with stand_in("server") as server:
        library.providers.set_address("server", server.url)
        for language in ("fr", "it"):
            edit = {"projectId": project.id, "language": language}
            library.bus.call(EditProject.model_validate(edit | {"settings": {"translator": "server:model"}}))
            operations = [{"op": "set_text", "id": 1, "targetText": ""}]
            library.bus.call(EditSegments.model_validate(edit | {"operations": operations}))
        person.open(project)
        dialog = open_export(person)
        person.click("Subtitles")
        person.pick(dialog.form.languages.picker, "All languages")
        assert "Italian · Lines without a translation: 1." in person.words()
        person.click("Translate them")
        person.wait(dialog.export_button.isEnabled)
    italian = library.projects.get(project.id).in_language("it")
    assert italian.segments.at(0).target_text and len(library.recordings.of(italian).missing(italian.segments)) == 2


def test_a_project_with_no_language_yet_exports_its_transcript(person, library, clip, tmp_path):
    person.open(add_project(library, 2, clip, target_language=""))
    assert not open_export(person).form.languages.isVisible()
    person.click("Export")
    person.finish_jobs()
    assert "Line 2." in (tmp_path / "exports" / "Test.en.srt").read_text()


def test_credits_are_written_unasked_where_a_voice_requires_them(person, library, clip, tmp_path):
    project = add_project(library, 1, clip, voice="piper:de_DE-kerstin-medium")
    record(library, project.id, {1: 900})
    person.open(project)
    dialog = open_export(person)
    person.wait(dialog.form.credits.isChecked)
    assert listed(dialog) == ["Test.de.mp4", "Test.de.mp4.credits.txt"]
    person.click("More options")
    person.click("Subtitles")
    assert not dialog.form.credits.isVisible()
    person.click("Sound")
    person.click("Export")
    person.finish_jobs()
    (credits,) = (tmp_path / "exports").glob("*.credits.txt")
    assert "Kerstin" in credits.read_text(encoding="utf-8")


def test_a_package_of_some_languages_is_listed_written_and_remembered(person, trilingual, tmp_path):
    person.open(trilingual)
    dialog = open_export(person)
    assert not listed(dialog) and not dialog.form.loudness.isVisible()
    person.click("Package")
    assert dialog.name.text() == "Talk.multi.mp4"
    person.pick(dialog.form.contents, "YouTube")
    person.pick(dialog.form.languages.picker, "Some languages")
    dialog.form.languages.list.item(1).setCheckState(Qt.CheckState.Unchecked)
    person.click("More options")
    person.pick(dialog.form.loudness, "−16")
    names = ["Talk.de.wav", "Talk.de.srt", "Talk.it.wav", "Talk.it.srt"]
    assert listed(dialog) == names and not person.nameless(dialog)
    person.click("Export")
    person.finish_jobs()
    assert {path.name for path in (tmp_path / "exports").iterdir()} == set(names)
    again = open_export(person)
    assert listed(again) == names and again.form.loudness.isVisible() and again.form.loudness.value == -16


def test_a_clip_keeps_its_lines_whole_and_is_cropped_where_the_frame_is(person, project, tmp_path):
    page = person.open(project)
    page.select_lines([3])
    dialog = open_export(person)
    person.click("More options")
    person.pick(dialog.range.picker, "The selected lines")
    person.wait(dialog.export_button.isEnabled)  # Line 2 has no voice, and is not in the clip.
    assert (dialog.range.start.text(), dialog.range.end.text()) == ("0:05.750", "0:08.250")
    person.type(dialog.range.end, "5")
    assert "a later end" in person.words() and not dialog.export_button.isEnabled()
    person.type(dialog.range.end, "6.5")
    person.click("Fewer options")
    person.click("Keep lines whole")
    assert dialog.focusWidget() is dialog.range.start and dialog.range.start.isVisible()
    assert dialog.range.end.text() == "0:08.000" and not dialog.cut_banner.isVisible()
    person.pick(dialog.form.shape, "Square")
    QTest.keyClick(dialog.still.frame, Qt.Key.Key_End)
    assert dialog.height() <= 680 and dialog.width() <= 1280
    person.click("Export")
    person.finish_jobs()
    info = probe(tmp_path / "exports" / "What_ A_B 0_05-0_08.de.mp4")
    assert info.picture.width == info.picture.height and info.duration_ms == pytest.approx(2250, abs=45)
    assert page.workspace.picture.crop_frame.crop.position == 1


def test_many_projects_go_into_one_folder_without_the_one_that_is_blocked(person, project, trilingual, tmp_path):
    export_projects(person.desktop.session, person.window, [project.id, trilingual.id])
    dialog = person.dialog(ExportManyDialog)
    person.click("Sound")
    names = ["Talk.de.m4a", "Talk.fr.m4a", "Talk.it.m4a"]
    assert listed(dialog) == names and "left out: What? A/B." in person.words()
    person.click("Export")
    assert person.dialog().message.text().startswith("What? A/B\nLines that lack")
    person.finish_jobs()
    assert sorted(path.name for path in (tmp_path / "exports").iterdir()) == names


def test_a_dub_that_stopped_part_way_shows_what_is_ready_and_exports_only_that(person, library, clip, tmp_path):
    """The third line, from 6 to 8 s, runs on into the part that has no lines."""
    project = add_project(library, 3, clip, name="Talk", unfinished=Unfinished(((7_000, 10_000),)))
    record(library, project.id, {1: 900, 2: 900, 3: 900})
    cards = person.window.library_page.cards
    person.wait(lambda: cards.cards)
    assert [chip.text for chip in cards.chips(cards.cards[0])] == ["0:07 of 0:10 is ready"]
    export_projects(person.desktop.session, person.window, [project.id])
    assert not person.dialog(ExportManyDialog).export_button.isEnabled() and "left out: Talk." in person.words()
    person.click("Cancel")
    person.open(project)
    dialog = open_export(person)
    assert "not dubbed yet" in person.words() and person.button("Dub the rest") and not dialog.export_button.isEnabled()
    person.click("Only what is ready")
    assert "inside a line" not in person.words()
    person.click("Export")
    person.finish_jobs()
    (made,) = (tmp_path / "exports").iterdir()
    assert abs(probe(made).duration_ms - 6000) < 60


def test_a_running_dubs_warning_leads_from_the_dialog_to_its_lines(person, project, library):
    release = threading.Event()

    def work(run):
        run.warn(Notice("linesOverrun", "One runs over.", (2,)))
        release.wait(30)

    page = person.open(project)
    library.jobs.submit(new_job("dub_project", PERSON, project_id=project.id), work, [])
    dialog = open_export(person)
    person.click("Warnings: 1")
    person.click("Show lines", dialog.findChild(WarningList))
    release.set()
    assert person.front is person.window and [line.id for line in page.workspace.document.selected()] == [2]


def test_no_choice_is_cut_off_in_spanish(person, project):
    person.open(project)
    set_interface_language("es")
    dialog = open_export(person)
    person.click("Más opciones")
    boxes = [box for box in dialog.findChildren(QCheckBox) if box.isVisible()]
    assert boxes and all(box.width() >= box.sizeHint().width() for box in boxes)
