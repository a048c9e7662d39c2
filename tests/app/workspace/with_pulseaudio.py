"""Qt finds its sound server once in a process, so test_takes.py runs this in one of its own, beside a PulseAudio."""

import subprocess

import numpy as np
import pytest

from app.workspace.takes import microphone
from core.media.samples import read_wav
from tests.support.media import silence, tone_db, write_wav
from tests.support.takes import spoken


@pytest.mark.qt_log_level_fail("CRITICAL")
def test_a_microphone_is_plugged_in_and_recorded_from(editor, loudspeakers, tmp_path):
    editor.click_cell(2)
    editor.keys("R")
    recorder = editor.dialog()
    assert "There is no microphone" in recorder.problem.label.text()

    subprocess.run(["pactl", "load-module", "module-remap-source", "master=room.monitor"], check=True)
    editor.until(microphone.inputs)
    editor.click(recorder.record)
    editor.until(lambda: recorder.record.text() == "Record")
    sound = np.concatenate([silence(3.2), spoken(1, level=0.05), silence(1.5)])
    said = write_wav(tmp_path / "said.wav", sound + np.random.default_rng(0).normal(0, 0.001, len(sound)))
    editor.click(recorder.record)
    with subprocess.Popen(["paplay", "--device=room", said]):
        editor.until(lambda: editor.line(2).own_take or recorder.problem.label.text())
    address = editor.line(2).own_take
    assert address, recorder.problem.label.text()
    take, rate = read_wav(editor.library.recordings.of(editor.project).path(address))
    assert len(take) / rate == pytest.approx(1.08, abs=0.1)
    assert take.std() == pytest.approx(0.14, abs=0.01) and tone_db(take, 300) > -20
