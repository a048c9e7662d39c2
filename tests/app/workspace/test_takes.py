"""Recording, importing and removing an own take, in the window."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QFileDialog, QLineEdit

from app.workspace.table.model import Column
from app.workspace.takes import microphone
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Delete, SetText
from core.errors import Code, DubroomError
from core.model.history import Actor
from tests.support.media import RATE, silence, tone_db, write_wav
from tests.support.takes import in_a_room, pcm, record_take, spoken


class Device:
    """Stands in for a microphone: it delivers what a test says into it."""

    def __init__(self, input_id):
        self.id, self.waiting, self.fault, self.is_open = input_id, b"", "NoError", False

    def setBufferFrameCount(self, count):
        self.frames = count

    def setNativePeriodFrameCount(self, count):
        pass

    def start(self):
        self.is_open = True
        return self

    def readAll(self):
        heard, self.waiting = self.waiting, b""
        return QByteArray(heard)

    def error(self):
        return SimpleNamespace(name=self.fault)

    def reset(self):
        self.is_open = False


@pytest.fixture
def devices(monkeypatch, loudspeakers):
    """One for each time that a microphone is opened."""
    opened = []
    monkeypatch.setattr(microphone, "inputs", lambda: [microphone.Input(name, name) for name in ("Desk", "Headset")])
    monkeypatch.setattr(microphone, "open_source", lambda key: opened.append(Device(key)) or opened[-1])
    monkeypatch.setattr(microphone, "is_denied", lambda: False)
    monkeypatch.setattr(microphone, "ask_permission", lambda owner, then: then())
    yield opened
    assert not any(device.is_open for device in opened)


def say(editor, device, sound):
    device.waiting += pcm(sound)
    editor.until(lambda: not device.waiting)
    editor.settle()


def recorder_for(editor, line_id):
    editor.click_cell(line_id)
    editor.keys("R")
    return editor.dialog()


def test_a_line_is_counted_in_to_its_picture_ends_by_itself_and_is_played_back(editor, devices, loudspeakers):
    recorder = recorder_for(editor, 3)
    assert recorder.words.toPlainText() == "Zeile 3."
    editor.click(recorder.record)
    for count, time_ms in ((3, 3500), (2, 4500), (1, 5500)):
        say(editor, devices[0], silence(0.5))
        editor.until(lambda at=time_ms: recorder.monitor.frame and recorder.monitor.frame.start_ms == at)
        assert (recorder.monitor.count, recorder.status.text()) == (count, f"Get ready: {count}")
        say(editor, devices[0], silence(0.5))
    say(editor, devices[0], spoken(0.5, 1.2, 1.0))  # It goes on past the line's end, after a long pause.
    assert (recorder.monitor.count, recorder.record.text(), loudspeakers) == (0, "Stop", [])
    say(editor, devices[0], silence(1.6))
    editor.until(lambda: loudspeakers and len(loudspeakers[0].samples) > 24000)
    assert tone_db(loudspeakers[0].samples[4800:19200], 300) > -30
    assert (editor.labels(), devices[0].is_open) == (["Record a take: line 3"], False)
    assert editor.shown(3, Column.VOICE).startswith("Own take")


def test_stop_keeps_the_take_and_silence_can_be_recorded_again(editor, devices):
    recorder = recorder_for(editor, 1)
    editor.pick(recorder.inputs, "Headset")
    for sound in (silence(4), in_a_room(spoken(1), 2.7, 0.2)):
        editor.click(recorder.record)
        say(editor, devices[1], sound)
        editor.click(recorder.record)
        if not sound.any():
            assert "gave no sound at all" in recorder.problem.label.text()
    assert editor.labels() == ["Record a take: line 1"]
    editor.activate()
    recorder_for(editor, 2).reject()
    assert [device.id for device in devices] == ["Desk", "Headset", "Headset"]


@pytest.mark.parametrize("stops", [False, True])
def test_a_take_that_lost_sound_while_the_window_stalled_is_not_kept(editor, devices, stops):
    recorder = recorder_for(editor, 1)
    editor.click(recorder.record)
    say(editor, devices[0], silence(3.1))
    devices[0].waiting = pcm(spoken(devices[0].frames / RATE))
    if stops:
        recorder.record.click()
    editor.until(lambda: "part of the take was lost" in recorder.problem.label.text())
    assert (editor.labels(), recorder.record.text()) == ([], "Record")
    recorder.reject()


def test_a_long_line_scrolls_by_as_it_is_spoken(editor, devices):
    editor.document.edit([SetText(id=1, target_text="Das ist ein sehr langer Satz. " * 20)])
    recorder = recorder_for(editor, 1)
    bar = recorder.words.verticalScrollBar()
    editor.click(recorder.record)
    say(editor, devices[0], silence(3))
    assert bar.value() == 0 < bar.maximum()
    say(editor, devices[0], spoken(1.95))
    assert bar.value() == bar.maximum()
    recorder.reject()


@pytest.mark.skipif(not all(map(shutil.which, ("pulseaudio", "pactl", "paplay"))), reason="It needs PulseAudio.")
@pytest.mark.slow
def test_a_take_is_recorded_from_a_real_sound_server(request, qtbot):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        socket = Path(folder, "native")
        modules = (f"module-native-protocol-unix socket={socket} auth-anonymous=1", "module-null-sink sink_name=room")
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in modules)]
        own_files = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), folder)
        with subprocess.Popen(command, env=os.environ | own_files) as server:
            try:
                qtbot.waitUntil(socket.exists, timeout=60_000)
                test = [sys.executable, "-m", "pytest", "-q", request.path.with_name("with_pulseaudio.py")]
                subprocess.run(test, env=os.environ | {"PULSE_SERVER": f"unix:{socket}"}, check=True)
            finally:
                server.terminate()


@pytest.mark.parametrize("leave", ["cancel", "close the project", "unplug"])
def test_a_recording_that_is_broken_off_keeps_nothing_and_frees_its_line(editor, devices, leave):
    recorder = recorder_for(editor, 2)
    editor.click(recorder.record)
    say(editor, devices[0], in_a_room(spoken(1), 2.7, 0))
    command = EditSegments(project_id=editor.id, expected_revision=1, request_key="key", operations=[Delete(id=2)])
    with pytest.raises(DubroomError) as caught:
        editor.library.bus.call(command, Actor("assistant"))
    assert caught.value.code is Code.EDIT_BUSY
    if leave == "unplug":
        devices[0].fault = "IOError"
        editor.until(lambda: "can't be used" in recorder.problem.label.text())
    editor.space.shut() if leave == "close the project" else editor.click(recorder.dismiss)
    assert (editor.labels(), devices[0].is_open, editor.library.leases.segment_ids(editor.project)) == (
        [],
        False,
        set(),
    )


@pytest.mark.parametrize(
    ("name", "answer", "words"), [("inputs", [], "There is no microphone"), ("is_denied", True, "is not allowed")]
)
def test_no_microphone_or_no_permission_is_explained_and_can_be_put_right(editor, devices, name, answer, words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(microphone, name, lambda: answer)
        recorder = recorder_for(editor, 1)
        assert words in recorder.problem.label.text()
        assert (recorder.record.text(), devices) == ("Try again", [])
    editor.click(recorder.record)
    assert (recorder.record.text(), recorder.problem.isVisible(), len(devices)) == ("Record", False, 1)
    recorder.reject()


def test_the_line_panel_imports_flags_confirms_and_removes_a_take(editor, tmp_path):
    editor.click_cell(1)
    panel = editor.panel("line")
    editor.click(panel.import_take)
    picker = editor.until(lambda: editor.window.findChild(QFileDialog))
    picker.findChild(QLineEdit, "fileNameEdit").setText(str(write_wav(tmp_path / "take.wav", spoken(1.6))))
    picker.accept()
    editor.until(panel.remove_take.isVisible)
    assert not (panel.take.isVisible() or panel.confirm_take.isVisible())
    editor.document.edit([SetText(id=1, target_text="<b>Anders.</b>")])
    editor.until(lambda: "Take outdated" in panel.advice.text())
    assert "It was made for: “Zeile 1.”" in panel.advice.text()
    editor.click(panel.confirm_take)
    editor.click(panel.remove_take)
    editor.until(panel.take.isVisible)
    assert editor.labels() == [
        f"{one}: line 1" for one in ("Import a take", "Edit text", "Confirm the take", "Remove the take")
    ]


def test_new_take_passes_over_the_selected_lines_that_have_their_own(editor):
    record_take(editor.library, editor.id, 2, spoken(1))
    editor.keys("Ctrl+A", "T")
    assert [line.take for line in editor.project.segments] == [1, 0, 1, 1, 1]
