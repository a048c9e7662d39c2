import av
import numpy as np
import pytest

from core.errors import Code, DubroomError
from core.media.decode import speech_blocks
from core.media.waveform import waveform
from tests.support.media import level_db, read_sound, silence, tone, tone_db, write_sound, write_video, write_wav


def onset_ms(sound, rate=48000):
    return np.argmax(np.abs(sound) > 0.1) * 1000 / rate


def speech(path, *span):
    return np.concatenate(list(speech_blocks(path, None, *span)))


@pytest.mark.parametrize("extension", ["mp4", "mkv", "webm", "ts"])
def test_late_lost_and_short_sound_stays_on_the_timeline(tmp_path, extension):
    sound = np.concatenate([silence(6, 44100), tone(0.5, rate=44100), silence(0.5, 44100)])
    path = write_video(tmp_path / f"a.{extension}", sound, rate=44100, seconds=9, start=10, sound_start=1, lost=(2, 5))
    whole = read_sound(path)
    assert len(whole) == pytest.approx(9 * 48000, abs=100)
    assert onset_ms(whole) == pytest.approx(7000, abs=2)
    for start_ms in (3000, 6500):
        part = speech(path, start_ms, 8700)
        assert len(part) == (8700 - start_ms) * 16
        assert start_ms + onset_ms(part, 16000) == pytest.approx(7000, abs=2)


@pytest.mark.parametrize("extension", ["m4a", "mp3", "flac", "wav", "ogg"])
def test_a_seek_gives_the_same_samples_as_reading_through(tmp_path, extension):
    path = write_sound(tmp_path / f"a.{extension}", tone(4) * np.linspace(0, 1, 4 * 48000))
    part = read_sound(path, span_ms=(2500, 3500))
    assert level_db(part - read_sound(path)[120000:168000]) < -60


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_sound_from_before_the_first_picture_can_be_sought(tmp_path, extension):
    path = write_video(tmp_path / f"a.{extension}", tone(6), seconds=1, start=5, sound_start=-5)
    assert tone_db(speech(path, 2000, 3000), 440, 16000) == pytest.approx(-15, abs=0.5)


def test_a_damaged_packet_does_not_shift_what_follows(tmp_path):
    path = write_sound(tmp_path / "a.m4a", np.concatenate([tone(2, level=0.05), tone(1)]))
    with av.open(path) as container:
        packets = [(packet.pos, packet.size) for packet in container.demux()][20:30]
    data = bytearray(path.read_bytes())
    for position, size in packets:
        data[position : position + size] = b"\xa5" * size
    path.write_bytes(data)
    assert onset_ms(read_sound(path)) == pytest.approx(2000, abs=2)


def test_a_change_of_rate_and_channels_in_mid_stream_is_followed(tmp_path):
    first = write_sound(tmp_path / "a.ts", silence(2), audio_codec="ac3")
    second = write_sound(
        tmp_path / "b.ts", np.column_stack([tone(2, rate=44100)] * 2), 44100, audio_codec="ac3", start=2.05
    )
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert tone_db(read_sound(first)[120000:168000], 440) == pytest.approx(-15, abs=0.5)


def test_dialogue_is_heard_over_loud_surrounds(tmp_path):
    voice, noise = tone(1, 300, 0.05), tone(1, 1000, 0.5)
    heard = speech(write_wav(tmp_path / "a.wav", np.column_stack([0 * voice, 0 * voice, voice, noise, noise, noise])))
    assert tone_db(heard, 300, 16000) > tone_db(heard, 1000, 16000) + 10


def test_channels_out_of_phase_do_not_cancel(tmp_path):
    path = write_wav(tmp_path / "a.wav", np.column_stack([tone(2), -tone(2)]))
    assert level_db(speech(path)) == pytest.approx(level_db(tone(2)), abs=0.1)


def test_a_track_can_be_chosen(tmp_path):
    path = write_video(tmp_path / "a.mp4", tone(1, 300), more_tracks=[tone(1, 900)])
    assert tone_db(read_sound(path), 300) > -16 < tone_db(read_sound(path, track=1), 900)
    with pytest.raises(DubroomError, match="no such audio track: it has 2"):
        read_sound(path, track=2)


def test_a_silent_film_is_refused(tmp_path):
    with pytest.raises(DubroomError, match="has no sound") as caught:
        speech(write_video(tmp_path / "a.mp4"))
    assert caught.value.code == Code.NO_AUDIO


def test_the_waveform_shows_peaks_at_every_zoom(tmp_path):
    path = write_wav(tmp_path / "a.wav", np.concatenate([silence(2), tone(1, 1000, 0.5), silence(7)]))
    drawn = waveform(path, None, tmp_path / "cache")
    assert drawn.peaks(-5000, 15_000, 4) == pytest.approx([0, 0.5, 0, 0], abs=0.01)
    assert drawn.peaks(500, 4500, 3) == pytest.approx([0, 0.5, 0], abs=0.01)
    assert drawn.peaks(1998, 2002, 8) == pytest.approx([0] * 4 + [0.5] * 4, abs=0.01)
    assert not drawn.peaks(20_000, 30_000, 5).any()


def test_the_waveform_is_measured_again_only_if_the_source_changed_or_the_cache_is_damaged(tmp_path):
    def measured():
        steps = []
        peak = waveform(tmp_path / "a.wav", None, tmp_path / "cache", steps.append).peaks(0, 1000, 1)[0]
        return bool(steps), round(float(peak), 1)

    write_wav(tmp_path / "a.wav", tone(1, level=0.5))
    assert [measured(), measured()] == [(True, 0.5), (False, 0.5)]
    next((tmp_path / "cache").iterdir()).write_bytes(b"PK\x03\x04")
    assert measured() == (True, 0.5)
    write_wav(tmp_path / "a.wav", tone(2, level=0.2))
    assert measured() == (True, 0.2)
