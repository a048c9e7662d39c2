import codecs
import shutil

import pytest
from PySide6.QtCore import Qt

from app.dialogs.languages import LanguagesDialog
from app.dialogs.plan import PlanDialog
from app.dialogs.voices.browser import VoiceBrowser
from app.export.one_project import ExportDialog
from app.new_dub.one_video import NewDubDialog
from core.media.probe import probe
from tests.support.media import level_db, read_sound, tone, write_video
from tests.support.models import real_models

CUES = "1\n00:00:01,000 --> 00:00:03,000\nGuten Morgen.\n\n2\n00:00:05,000 --> 00:00:07,000\nBis später.\n"


@pytest.fixture
def subtitles(tmp_path):
    (tmp_path / "clip.de.srt").write_text(CUES, encoding="utf-8")
    return tmp_path / "clip.de.srt"


def choose_finished_lines(person, dialog):
    person.pick(dialog.target, "German")
    person.pick(dialog.subtitles.role, "Already translated")
    person.click("More options")
    person.choose_voice(dialog.voice, "eSpeak")


@pytest.mark.slow
def test_the_sample_is_dubbed_and_exported_with_real_models(person, tmp_path):
    real_models("whisper-tiny", "flan-t5-base", "piper:en_US-ljspeech-medium")
    person.click("Try the sample")
    dialog = person.dialog(NewDubDialog)
    assert (dialog.source.currentText(), dialog.target.currentText()) == ("Spanish", "English")
    person.click("More options")
    person.pick(dialog.model, "Whisper tiny")
    person.pick(dialog.translator, "FLAN")
    person.choose_voice(dialog.voice, "ljspeech medium")
    person.click("Dub")
    page = person.wait(lambda: person.window.project_page)
    person.finish_jobs()
    assert page.jobs.rows[0].status.text().startswith("Finished")
    assert "beach" in " ".join(row.target_text for row in page.project.segments)
    person.click("Export")
    person.dialog(ExportDialog)
    person.click("Export")
    person.finish_jobs()
    exported = tmp_path / "exports" / "sample.en.mp4"
    assert probe(exported).picture and level_db(read_sound(exported)) > -40
    assert person.button("Show in folder")


def test_missing_models_are_named_and_sized_before_anything_is_downloaded(downloads, person, clip):
    person.drop(clip)
    dialog = person.dialog(NewDubDialog)
    assert "Whisper small · 969 MB" in person.words() and not person.button("Use what is installed")
    assert "For each speaker, a voice like their own · about" in person.words()
    assert dialog.start_button.text() == "Download and dub"
    person.pick(dialog.source, "German")
    assert "Firefox, German → English" in person.words()
    person.click("More options")
    person.click("Only get the lines, and dub later")
    assert "A voice" not in person.words() and dialog.start_button.text() == "Download and transcribe"
    assert not downloads.requests and not person.nameless(dialog)
    person.click("Download and transcribe")
    page = person.wait(lambda: person.window.project_page)
    person.finish_jobs()
    assert downloads.requests and "download" in page.jobs.rows[0].error.text() and person.button("Continue")
    assert not person.button("Use what is installed")


def test_subtitles_dropped_with_a_video_become_its_lines(downloads, person, library, clip, subtitles):
    person.drop(subtitles, clip)
    dialog = person.dialog(NewDubDialog)
    assert dialog.subtitles.lines.currentText() == "clip.de.srt"
    choose_finished_lines(person, dialog)
    assert not dialog.plan.downloads.isVisible() and "Voice: eSpeak" in person.words()
    person.click("Dub")
    page = person.wait(lambda: person.window.project_page)
    person.finish_jobs()
    recordings = library.recordings.of(page.project)
    assert [(row.target_text, recordings.voicing(row).state) for row in page.project.segments] == [
        ("Guten Morgen.", "voiced"),
        ("Bis später.", "voiced"),
    ]
    assert library.settings.read().target_language == "de"


def test_subtitles_beside_a_video_are_offered_and_granted_only_if_chosen(
    downloads, person, library, tmp_path, subtitles
):
    video = write_video(tmp_path / "clip.mkv", tone(8), more_tracks=[tone(8, 880)])
    person.drop(video)
    dialog = person.dialog(NewDubDialog)
    assert dialog.subtitles.lines.currentText() == "The speech"
    assert [grant.path for grant in library.grants.all()] == [str(video)]
    person.pick(dialog.subtitles.lines, "clip.de.srt")
    person.pick(dialog.source, "German")
    person.pick(dialog.track, "Track 2")
    person.click("More options")
    person.click("Only get the lines, and dub later")
    person.click("Create")
    project = person.wait(lambda: person.window.project_page).project
    assert [row.source_text for row in project.segments] == ["Guten Morgen.", "Bis später."]
    person.finish_jobs()
    assert project.settings.audio_track == 1 and not any(job.first_order.transcribe for job in library.jobs.recent())
    person.click("Dub")
    person.wait(lambda: "Dub into which language?" in person.words())
    person.click("Dub")
    assert "Firefox, German → English" in person.words(person.dialog(PlanDialog))


def test_a_files_first_lines_are_shown_and_its_encoding_can_be_named(downloads, person, clip, subtitles):
    subtitles.write_bytes(CUES.replace("Guten Morgen", "&lt;b&gt;Guten Morgen").encode("cp1252"))
    person.drop(clip, subtitles)
    dialog = person.dialog(NewDubDialog)
    assert "<b>Guten Morgen.\nBis später." in person.words() and not person.nameless(dialog)
    person.pick(dialog.subtitles.encoding, "Unicode (UTF-8)")
    assert "Line 7 of clip.de.srt is not utf-8" in person.words() and "Guten" not in person.words()
    person.pick(dialog.subtitles.encoding, "Cyrillic (Windows-1251)")
    assert "Bis spдter." in person.words() and "Line 7" not in person.words()
    person.click("More options")
    person.click("Only get the lines, and dub later")
    person.click("Create")
    assert person.wait(lambda: person.window.project_page).project.segments.at(1).source_text == "Bis spдter."


def test_a_transcript_takes_a_translation_and_an_offset(downloads, person, clip, subtitles, tmp_path):
    (tmp_path / "clip.en.srt").write_text(CUES.replace("Guten Morgen", "Good morning").replace("Bis später", "Bye"))
    person.drop(clip)
    dialog = person.dialog(NewDubDialog)
    assert "Offset" not in person.words()
    person.pick(dialog.target, "German")
    person.pick(dialog.subtitles.lines, "clip.en.srt")
    assert "Translation from" not in person.words()
    person.pick(dialog.subtitles.role, "In both languages")
    assert not dialog.start_button.isEnabled() and not person.nameless(dialog)
    person.pick(dialog.subtitles.translation, "clip.en.srt")
    assert "are the same file" in person.words() and not dialog.start_button.isEnabled()
    person.pick(dialog.subtitles.translation, "clip.de.srt")
    assert "Good morning.\nBis später." in person.words() and "Translator" not in person.words()
    dialog.subtitles.offset.setValue(-0.25)
    person.click("More options")
    person.click("Only get the lines, and dub later")
    person.click("Create")
    project = person.wait(lambda: person.window.project_page).project
    assert [(row.spoken_start_ms, row.source_text, row.target_text) for row in project.segments] == [
        (750, "Good morning.", "Guten Morgen."),
        (4750, "Bye.", "Bis später."),
    ]
    person.finish_jobs()


def test_every_encoding_on_offer_can_be_decoded(downloads, person, clip):
    person.drop(clip)
    picker = person.dialog(NewDubDialog).subtitles.encoding
    assert not picker.isVisible()
    assert all(codecs.lookup(picker.itemData(at)) for at in range(1, picker.count()))


@pytest.mark.slow
def test_videos_dropped_in_turn_join_the_queue_and_leave_the_window_where_it_is(
    downloads, person, library, clip, subtitles, held_job, tmp_path
):
    held_job()
    other = shutil.copy(clip, tmp_path / "other.mp4"), shutil.copy(subtitles, tmp_path / "other.de.srt")
    person.drop(clip, subtitles)
    person.drop(*other)
    for _ in range(2):
        choose_finished_lines(person, person.dialog(NewDubDialog))
        person.click("Dub")
    assert person.window.toast.text() == "other.mp4 is number 2 in the queue." and not person.window.project_page
    cards = person.window.library_page.cards
    assert [cards.status(card).text for card in cards.cards] == ["Waiting · number 2", "Waiting · number 1"]
    held_job.release.set()
    person.finish_jobs()
    assert [job.state for job in library.jobs.recent()] == ["succeeded"] * 3 and not person.window.project_page


def test_more_languages_join_the_plan_and_the_one_job(downloads, person, library, clip, held_job):
    held_job()
    person.drop(clip)
    dialog = person.dialog(NewDubDialog)
    person.pick(dialog.source, "English")
    person.pick(dialog.target, "German")
    assert "Also into" not in person.words()
    person.click("Dub into more languages")
    more = person.dialog(LanguagesDialog)
    assert not person.nameless(more)
    person.type(more.search, "french")
    person.click_row(
        more.languages, more.languages.row(more.languages.findItems("French", Qt.MatchFlag.MatchExactly)[0])
    )
    person.type(more.search, "romani")
    person.press("Return")
    person.click("Done")
    assert "Also into\nFrench, Romanian" in person.words() and person.words().count("a voice like") == 1
    assert "English → German" in person.words() and "English → French" in person.words()
    person.click("More options")
    assert dialog.translator.findData("t5-small") >= 0 > dialog.translator.findText("Argos", Qt.MatchFlag.MatchContains)
    person.click("Download and dub")
    assert [job.order.languages for job in library.jobs.active() if job.project_id] == [("de", "fr", "ro")]


def test_a_providers_bill_is_shown_and_its_engine_outlasts_a_change_of_language(downloads, person, clip):
    person.drop(clip)
    dialog = person.dialog(NewDubDialog)
    assert "bill" not in person.words()
    person.click("More options")
    person.pick(dialog.translator, "DeepL")
    person.pick(dialog.target, "French")
    assert "DeepL will bill" in person.words() and dialog.translator.value == "deepl"


def test_a_new_dub_can_use_what_is_installed(downloads, person, library, clip, subtitles):
    person.drop(clip, subtitles)
    dialog = person.dialog(NewDubDialog)
    person.pick(dialog.target, "German")
    person.pick(dialog.subtitles.role, "Already translated")
    person.click("Use what is installed")
    person.finish_jobs()
    assert library.jobs.recent()[0].state == "succeeded" and not downloads.requests


@pytest.mark.parametrize(
    ("name", "words"),
    [("notes.txt", "notes.txt"), ("gone.mp4", "was not found"), ("lone.srt", "need their video"), ("", "folder")],
)
def test_a_drop_that_is_no_video_is_explained_and_grants_nothing(person, library, tmp_path, name, words):
    (tmp_path / "notes.txt").write_text("Not a video.")
    person.drop(tmp_path / name)
    assert words in person.dialog().message.text()
    assert not library.grants.all()


def test_a_voice_is_heard_before_there_is_a_project_and_can_be_left_to_dubroom(person, clip, loudspeakers):
    person.drop(clip)
    dialog = person.dialog(NewDubDialog)
    person.pick(dialog.target, "German")
    person.click("More options")
    person.choose_voice(dialog.voice, "eSpeak")
    assert (dialog.voice.value, dialog.voice.currentText()) == ("espeak:de", "eSpeak NG")
    dialog.voice.showPopup()
    browser = person.dialog(VoiceBrowser)
    person.click("Hear this line")
    person.wait(lambda: loudspeakers and len(loudspeakers[0].samples) > 14400)
    assert level_db(loudspeakers[0].samples) > -30 and "Kinder" in browser.line.text()
    person.click("Choose for me")
    assert (dialog.voice.value, dialog.voice.currentText()) == ("", "Automatic")
