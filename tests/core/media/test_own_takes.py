"""A microphone's or a file's sound, made into a recording."""

import numpy as np
import pytest

from core.errors import Code, DubroomError
from core.media.own_takes import length_ms, phrases_between, read_sound, spoken_phrases, take_wav, tightened
from core.media.recording_marks import read_recording
from core.media.samples import read_wav
from tests.support.media import RATE, level_db, silence, tone, tone_db, write_sound, write_video, write_wav
from tests.support.takes import in_a_room, spoken


def hiss(seconds, db):
    return (np.random.default_rng(3).standard_normal(round(seconds * RATE)) * 10 ** (db / 20)).astype(np.float32)


def lengths_ms(phrases):
    return [ms for sound, pause_ms in phrases for ms in (len(sound) * 1000 // RATE, pause_ms)][:-1]


@pytest.mark.parametrize(("level", "noise_db"), [(0.5, -70), (0.2, -45), (0.01, -70)])
def test_the_room_and_the_clicks_go_and_the_speech_is_levelled_with_its_pause(level, noise_db):
    phrases = spoken_phrases(in_a_room(spoken(0.8, 0.5, 0.6, level=level), noise_db=noise_db))
    assert lengths_ms(phrases) == pytest.approx([880, 420, 680], abs=45)
    for sound, _ in phrases:
        assert level_db(sound) == pytest.approx(-17, abs=1)
        assert abs(sound.mean()) < 1e-3 and sound[0] == sound[-1] == 0


def test_a_soft_first_consonant_and_a_last_one_after_its_closure_are_kept():
    word = np.concatenate([hiss(0.15, -45), tone(0.4, 200), silence(0.1), hiss(0.04, -42)])
    assert lengths_ms(spoken_phrases(in_a_room(word, noise_db=-65))) == pytest.approx([690 + 80], abs=25)


def test_speech_that_was_already_trimmed_loses_none_of_its_soft_sounds():
    line = np.concatenate([hiss(0.2, -44), tone(0.4, 200), hiss(0.25, -44), tone(0.3, 240), hiss(0.2, -44)])
    assert lengths_ms(spoken_phrases(line)) == [1350]


def test_a_whisper_is_speech():
    assert lengths_ms(spoken_phrases(in_a_room(hiss(0.7, -35), noise_db=-60))) == pytest.approx([780], abs=25)


@pytest.mark.parametrize(
    "sound",
    [silence(0), tone(0.02), silence(2), np.full(RATE, 0.3, np.float32)]
    + [in_a_room(silence(1), noise_db=db) for db in (-80, -60, -40)]
    + [np.concatenate([silence(1), hiss(2, -45)])],
)
def test_silence_noise_and_clicks_hold_no_speech(sound):
    assert spoken_phrases(sound) == []


def test_pauses_give_way_before_a_take_is_sped_up():
    phrases = spoken_phrases(in_a_room(spoken(0.5, 3.0, 0.5)))
    assert [tightened(phrases, room_ms)[0][1] for room_ms in (9000, 1700, 1000)] == [900, 450, 180]


def test_a_take_is_marked_with_its_pauses_and_gives_its_phrases_back(tmp_path):
    phrases, path = spoken_phrases(in_a_room(spoken(0.5, 0.4, 0.3, 0.6, 0.4))), tmp_path / "take.wav"
    recording = read_recording(str(path), path.write_bytes(take_wav(phrases)))
    assert (recording.duration_ms, len(recording.pauses)) == (length_ms(phrases), 2)
    assert lengths_ms(phrases_between(read_wav(path)[0], recording.pauses)) == lengths_ms(phrases)


@pytest.mark.parametrize(("name", "rate"), [("a.mp3", 44100), ("a.flac", 8000), ("a.m4a", 48000), ("a.mp4", 48000)])
def test_any_format_and_rate_is_read(tmp_path, name, rate):
    sound = np.concatenate([silence(0.5, rate), tone(1, 300, rate=rate), silence(0.5, rate)])
    path = (write_video if name.endswith("mp4") else write_sound)(tmp_path / name, sound, rate=rate)
    ((phrase, _),) = spoken_phrases(read_sound(path))
    assert len(phrase) / RATE == pytest.approx(1.08, abs=0.05)
    assert tone_db(phrase, 300) == pytest.approx(-17, abs=1)


@pytest.mark.parametrize("right", [0, -1])
def test_a_microphone_on_one_channel_or_out_of_phase_is_heard(tmp_path, right):
    sound = spoken(0.5)
    assert spoken_phrases(read_sound(write_wav(tmp_path / "a.wav", np.column_stack([sound, right * sound]))))


def test_an_hour_of_sound_and_a_silent_film_are_refused_by_name(tmp_path):
    with pytest.raises(DubroomError, match=r"hour\.wav is longer than 5 minutes"):
        read_sound(write_wav(tmp_path / "hour.wav", silence(3600, 200), 200))
    with pytest.raises(DubroomError, match=r"film\.mp4 has no sound") as caught:
        read_sound(write_video(tmp_path / "film.mp4", seconds=1))
    assert caught.value.code is Code.NO_AUDIO
