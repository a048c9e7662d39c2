"""English to Portuguese and back with Firefox's real models, by each of the three ways into the program."""

import pytest

from app.new_dub.one_video import NewDubDialog
from core.media.probe import probe
from tests.e2e.test_command_line import report
from tests.support.models import real_models
from tests.support.studio import Studio, write_subtitles

CUES = ["My brother bought a red", "bicycle in the market."]
PORTUGUESE = "Meu irmão comprou uma bicicleta vermelha no mercado."
pytestmark = pytest.mark.usefixtures("translators")


@pytest.fixture
def translators():
    real_models("firefox-en-pt", "firefox-pt-en")


def there_and_back(dub):
    """`dub(cues, source, target)` gives the translation."""
    assert dub(CUES, "en", "pt") == PORTUGUESE
    assert dub([PORTUGUESE], "pt", "en").startswith("My brother bought a red bi")  # A bike or a bicycle.


def test_in_the_window(person, clip, tmp_path):
    names = {"en": "English", "pt": "Portuguese"}

    def dub(cues, source, target):
        earlier = person.window.project_page
        person.drop(write_subtitles(tmp_path / f"{source}.srt", cues), clip)
        dialog = person.dialog(NewDubDialog)
        person.pick(dialog.source, names[source])
        person.pick(dialog.target, names[target])
        if not dialog.voice.isVisible():
            person.click("More options")
        person.choose_voice(dialog.voice, "eSpeak")
        person.click("Dub")
        page = person.wait(lambda: (shown := person.window.project_page) is not earlier and shown)
        person.finish_jobs()
        assert page.jobs.rows[0].status.text().startswith("Finished")
        return " ".join(line.target_text for line in page.project.segments)

    there_and_back(dub)


@pytest.mark.slow
def test_by_an_assistant(tmp_path):
    def dub(cues, source, target):
        path = str(write_subtitles(studio.path(".srt"), cues))
        languages = {"sourceLanguage": source, "targetLanguage": target, "voice": f"espeak:{target}"}
        project = studio.project(translated=False, transcriptPath=path, **languages)
        project.process("retranslate_segments", missing=True)
        output = studio.path(".mp4")
        project.voiced().process("export_project", outputPath=str(output))
        assert probe(output).audio_tracks
        return " ".join(project.column("targetText"))

    with Studio.open(tmp_path) as studio:
        there_and_back(dub)


@pytest.mark.slow
def test_on_the_command_line(clip, tmp_path):
    def dub(cues, source, target):
        path = write_subtitles(tmp_path / f"{source}.srt", cues)
        done = report(
            "dub", clip, "--from", source, "--to", target, "--transcript", path, "--voice", f"espeak:{target}"
        )
        assert probe(tmp_path / f"clip.{target}.mp4").audio_tracks
        return " ".join(line["targetText"] for line in done["segments"])

    there_and_back(dub)
