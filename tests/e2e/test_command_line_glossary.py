"""The real program, given a glossary."""

from tests.e2e.test_command_line import dubroom, report
from tests.support.media import tone, write_video
from tests.support.studio import write_subtitles


def test_lines_are_held_to_a_glossary_file_and_a_bad_one_stops_the_run(tmp_path):
    video, glossary = write_video(tmp_path / "video.mp4", tone(7)), tmp_path / "terms.csv"
    english = write_subtitles(tmp_path / "en.srt", ["The harbour is near.", "The boat is old."])
    german = write_subtitles(tmp_path / "de.srt", ["Der Hafen ist nah.", "Das Boot ist alt."])
    arguments = "dub", video, "--from", "en", "--to", "de", "--transcript", english, "--translation", german
    arguments += "-o", tmp_path / "out.srt", "--speakers", "1", "--glossary", glossary
    glossary.write_text("English,French\nharbour,port\n")
    done = dubroom(*arguments)
    assert done.returncode and "terms.csv has no column for German" in done.stderr
    glossary.write_text("Terms;\nENGLISH;Deutsch\nharbour;Hafen\nboat;Kahn\n", encoding="utf-8-sig")
    assert ["glossaryMissed" in line["problems"] for line in report(*arguments)["segments"]] == [False, True]
