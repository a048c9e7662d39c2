import shutil

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from app import sound
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Add, KeepOriginal
from tests.support.media import tone, tone_db, write_sound, write_video

DUB_HZ = 0.17 * 16000 / (2 * np.pi)


@pytest.fixture
def short(open_editor, tmp_path):
    """One short line at 0.1 s, over a tone far from its recording's."""

    def open_one(name="short.mp4", write=write_video, **options):
        editor = open_editor(0, video=write(tmp_path / name, tone(3, 1500), **options))
        line = Add(start_ms=100, end_ms=500, source_text="Hello", target_text="Hallo")
        editor.library.bus.call(EditSegments(project_id=editor.id, operations=[line]))
        editor.record({1: 400})
        editor.click_cell(1)
        return editor

    return open_one


def play_line(editor, loudspeakers):
    editor.keys("Shift+Space")
    editor.until(lambda: not editor.player.rate)
    return loudspeakers[-1].samples


def test_a_line_plays_alone_as_original_dub_or_mix(short, loudspeakers):
    editor, levels = short(), []
    for key in ("Ctrl+1", "Ctrl+2", "Ctrl+3"):
        editor.keys(key)
        heard = play_line(editor, loudspeakers)
        assert (len(heard), editor.player.position_ms) == (400 * 48, 500)
        levels.append((tone_db(heard, 1500), tone_db(heard, DUB_HZ)))
    original, dub, mix = levels
    assert original[0] > -16 and original[1] < -60
    assert dub[0] < -60 and dub[1] > -25
    assert mix == pytest.approx((original[0] - 18, dub[1]), abs=1)


def test_looping_repeats_the_selection_until_it_is_stopped(short, loudspeakers):
    editor = short()
    editor.click_tool("loop")
    editor.keys("Space")
    editor.until(lambda: len(loudspeakers) == 3)
    editor.keys("K")
    assert loudspeakers[0].written == loudspeakers[1].written
    assert 100 <= editor.player.position_ms <= 500


def test_an_edit_is_heard_while_playing_without_a_gap(editor, loudspeakers):
    editor.record(dict.fromkeys(range(1, 6), 2000))
    editor.keys("Space")
    editor.until(lambda: editor.player.position_ms)
    operations = [KeepOriginal(id=key) for key in range(1, 6)]
    editor.library.bus.call(EditSegments(project_id=editor.id, operations=operations))
    (speaker,) = loudspeakers
    editor.until(lambda: tone_db(speaker.samples[-9600:], 440) > -16)
    editor.keys("Space")
    assert len(loudspeakers) == 1
    tail = len(speaker.samples) - 4800
    assert speaker.samples[tail:] == pytest.approx(tone(18)[tail : tail + 4800], abs=0.03)


def test_shuttle_keys(editor, loudspeakers):
    rates = []
    for key in "LLLL":
        editor.keys(key)
        rates.append(editor.player.rate)
    editor.until(lambda: len(loudspeakers[-1].samples) > 9600)
    assert tone_db(loudspeakers[-1].samples[:9600], 440) > -18
    editor.player.seek(600)
    editor.keys("J", "J")
    assert [*rates, editor.player.rate] in ([1, 2, 4, 4, -2], [1, 2, 4, 4, 0])
    editor.until(lambda: (editor.player.rate, editor.player.position_ms) == (0, 0))


@pytest.mark.parametrize("start", [0, 10])
def test_stepping_shows_each_frame_with_its_subtitle(short, start):
    editor = short(start=start, audio_codec="pcm_s16le", name="short.mov")

    def shown():
        player = editor.player
        editor.until(lambda: player.frame and player.frame.start_ms == player.position_ms)
        return player.position_ms, round(player.frame.image.pixelColor(5, 5).red() / 8), editor.space.picture.subtitle

    seen = [shown()]
    for key in ".,,":
        editor.keys(key)
        seen.append(shown())
    assert seen == [(100, 1, "Hallo"), (200, 2, "Hallo"), (100, 1, "Hallo"), (0, 0, "")]
    editor.space.tools.records["subtitles_bilingual"].trigger()
    editor.keys(".")
    assert shown() == (100, 1, "Hallo\nHello")
    editor.player.seek(2700)
    assert shown()[1] == 27


def test_a_rotated_picture_is_shown_upright(short):
    editor = short(configure=lambda container: container.streams.video[0].set_display_rotation(90))
    assert editor.until(lambda: editor.player.frame).image.size().toTuple() == (48, 64)


def test_a_source_with_no_picture_plays_with_subtitles(short, loudspeakers):
    editor = short("short.wav", write_sound)
    assert (editor.player.frame, editor.space.picture.subtitle) == (None, "Hallo")
    assert tone_db(play_line(editor, loudspeakers), DUB_HZ) > -25


def test_without_a_sound_device_the_picture_still_plays(short, monkeypatch):
    monkeypatch.setattr(sound, "open_sink", lambda: None)
    editor = short()
    editor.keys("Shift+Space")
    editor.until(lambda: not editor.player.rate and editor.player.frame.start_ms == 500)
    assert editor.session.notes == ["There is no sound output, so the preview is silent. Connect one."]


@pytest.mark.qt_log_ignore("pipewire", "PulseAudio", "pa_context", extend=True)
def test_it_plays_on_whatever_device_there_is(open_editor, tmp_path):
    editor = open_editor(0, video=write_video(tmp_path / "silent.mp4", seconds=0.4))
    editor.keys("Space")
    editor.until(lambda: (editor.player.rate, editor.player.position_ms) == (0, 400))
    assert editor.timeline.waveforms.note == "The source has no sound."


def test_a_missing_source_leaves_the_dub_and_can_be_relinked(short, loudspeakers, tmp_path):
    editor = short()
    moved = shutil.move(tmp_path / "short.mp4", tmp_path / "moved.mp4")
    editor.player.open_source()
    editor.settle()
    assert "short.mp4 can't be found" in editor.player.problem.message
    assert tone_db(play_line(editor, loudspeakers), DUB_HZ) > -25
    panel = editor.panel("settings")
    assert panel.relink.text() == "Relink…"
    editor.click(panel.relink)
    dialog = editor.dialog()
    assert isinstance(dialog, QFileDialog)
    dialog.findChild(QLineEdit).setText(str(moved))
    dialog.accept()
    editor.until(lambda: editor.player.frame and editor.timeline.waveforms.original)
    assert editor.project.settings.source.path == str(moved)
