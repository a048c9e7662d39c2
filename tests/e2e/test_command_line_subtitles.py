"""The real program, given subtitles."""

import pytest

from tests.e2e.test_command_line import dubroom, report
from tests.support.media import tone, write_video
from tests.support.studio import write_subtitles


def test_a_transcript_and_a_translation_are_moved_and_dubbed_together(tmp_path):
    video = write_video(tmp_path / "video.mp4", tone(13))
    english = write_subtitles(tmp_path / "en.srt", ["JO: When it clears,", "we row out.", "♪ Row on ♪", "(rain)"])
    german = write_subtitles(tmp_path / "de.srt", ["Wenn es aufklart,", "rudern wir los."])
    files = "--transcript", english, "--translation", german, "--subtitle-offset", "0.5"
    dub = report("dub", video, "--from", "en", "--to", "de", "--voice", "espeak:de", *files)
    assert [(line["spokenStartMs"], line["speakerName"], line["targetText"]) for line in dub["segments"][:2]] == [
        (500, "Jo", "Wenn es aufklart, rudern wir los."),
        (6500, "Jo", ""),
    ]
    assert not {"untranslated", "unvoiced"} & {problem for line in dub["segments"] for problem in line["problems"]}
    assert "modelFallback" not in {warning["code"] for warning in dub["warnings"]}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--transcript", "en.srt", "--subtitle-offset", "1,5"], "'1,5' is not a number of seconds"),
        (["--transcript", "en.srt", "--subtitle-offset", "nan"], "is not a number of seconds"),
        (["--transcript", "en.srt", "--subtitle-offset", "inf"], "more than a day"),
        (["--subtitle-offset", "-2"], "give --transcript or --translation too"),
    ],
)
def test_a_bad_offset_is_a_usage_error(arguments, words):
    done = dubroom("dub", "video.mp4", "--to", "de", *arguments)
    assert done.returncode == 2 and words in done.stderr
