"""The real program writes the voices' credits."""

from tests.e2e.test_command_line import SUBTITLES, dubroom
from tests.support.media import tone, write_sound


def test_credits_go_beside_the_dub_and_name_its_voice(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBROOM_HOME", str(tmp_path / "home"))
    (lines := tmp_path / "de.srt").write_text(SUBTITLES.format("Guten Morgen.", "Bis später."), encoding="utf-8")
    options = ["--to", "de", "--translation", lines, "--voice", "espeak:de", "--speakers", "1", "--audio", "replace"]
    done = dubroom("dub", write_sound(tmp_path / "talk.wav", tone(6)), *options, "--credits", "-o", tmp_path / "a.wav")
    assert done.returncode == 0, done.stderr
    assert "(espeak:de)\nLicence: GPL-3.0-or-later" in (tmp_path / "a.wav.credits.txt").read_text(encoding="utf-8")
