import pytest

from app.dialogs.help import HelpDialog
from app.jobs.use_subtitles import UseSubtitlesDialog
from app.settings.dialog import SettingsDialog
from core.engines.separate.interface import VOICE_LOWERED
from core.errors import Code, DubroomError, Notice
from core.jobs.queue import new_job
from core.model.history import PERSON
from core.model.job import Destination, Order
from tests.support.media import tone, write_video
from tests.support.projects import add_project

WHOLE_DUB = Order(("de",), transcribe=True, translate="missing", voice="missing")


def failed(person, project, code, order=WHOLE_DUB):
    def fail(run):
        raise DubroomError(code, "It went wrong.")

    job = new_job("dub_project", PERSON, project_id=project.id, order=order)
    person.library.jobs.submit(job, fail, [])
    person.finish_jobs()
    return person.open(project)


def test_a_video_without_speech_is_dubbed_from_subtitles_in_the_same_project(person, library, clip):
    clip.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nGuten Tag.\n")
    project = add_project(library, 0, clip, name="Kept", speaker_count=1)
    page = failed(person, project, Code.NO_SPEECH)
    assert not person.button("Continue") and not person.button("Another audio track…")
    person.click("Use subtitles…")
    dialog = person.dialog(UseSubtitlesDialog)
    person.pick(dialog.subtitles.role, "Already translated")
    person.click("Continue")
    person.finish_jobs()
    (line,) = (made := library.projects.get(project.id)).segments
    assert (made.settings.name, line.target_text) == ("Kept", "Guten Tag.") and len(library.projects.cards()) == 1
    assert library.recordings.of(made).voicing(line).state == "voiced"
    assert page.jobs.rows[0].status.text().startswith("Finished")


def test_with_no_subtitles_beside_the_video_a_file_is_asked_for_at_once(person, library, clip, tmp_path):
    (subtitles := tmp_path / "other.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nGuten Tag.\n")
    failed(person, add_project(library, 0, clip), Code.NO_SPEECH)
    person.click("Use subtitles…")
    person.choose_file(subtitles)
    assert "Guten Tag." in person.words(person.dialog(UseSubtitlesDialog)) and person.button("Continue").isEnabled()


def test_another_audio_track_is_offered_and_tried(downloads, person, library, tmp_path):
    video = write_video(tmp_path / "two.mkv", tone(2), more_tracks=[tone(2)])
    failed(person, project := add_project(library, 0, video), Code.NO_SPEECH)
    person.click("Another audio track…")
    person.menu("track_1")
    person.finish_jobs()
    assert library.projects.get(project.id).settings.audio_track == 1 and downloads.requests


@pytest.mark.parametrize(
    ("code", "remedy", "opened"),
    [(Code.API_KEY_INVALID, "Set up providers…", SettingsDialog), (Code.WORKER_CRASHED, "Help", HelpDialog)],
)
def test_a_failure_leads_to_its_remedy(person, library, clip, code, remedy, opened):
    failed(person, add_project(library, 1, clip), code)
    assert person.button("Continue")
    person.click(remedy)
    assert person.dialog(opened).isVisible()


def test_a_file_that_could_not_be_written_is_saved_elsewhere(person, library, clip, tmp_path):
    order = Order(("de",), exports=(Destination(str(tmp_path / "full" / "talk.srt"), languages=("de",)),))
    failed(person, add_project(library, 1, clip), Code.DISK_FULL, order)
    person.click("Save elsewhere…")
    person.choose_file(tmp_path / "talk.srt")
    person.finish_jobs()
    assert "Zeile 1." in (tmp_path / "talk.srt").read_text()


def test_each_warning_stands_alone_with_models_by_name_and_leads_to_its_own_lines(person, library, clip):
    project = add_project(library, 3, clip)
    warnings = (
        Notice("linesOverrun", "One runs over in whisper-small.mp4.", (3,)),
        Notice("linesMisread", "whisper-small misheard one.", (1,)),
        Notice(VOICE_LOWERED, "spleeter-2stems is missing. Use `dubroom models install spleeter-2stems`."),
    )
    library.jobs.submit(new_job("dub_project", PERSON, project_id=project.id), lambda run: run.warn(*warnings), [])
    person.finish_jobs()
    page = person.open(project)
    person.click("Warnings: 3")
    assert person.words(page.jobs.rows[0].warnings).splitlines() == [
        "One runs over in whisper-small.mp4.",
        "“Whisper small” misheard one.",
        "“Spleeter, two stems” is missing. You can install it in Settings → Models.",
    ]
    person.click("Show lines")
    assert [line.id for line in page.workspace.document.selected()] == [3]
