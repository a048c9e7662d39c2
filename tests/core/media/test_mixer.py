from dataclasses import replace

import numpy as np
import pytest

from core.errors import DubroomError
from core.media.mixer import Mixer, prepare
from tests.support.media import RATE, level_db, read_sound, silence, tone, tone_db, write_video, write_wav
from tests.support.mixes import clip, metered, mix_plan


def mixed(plan, *span, **options):
    return np.concatenate(list(prepare(plan).blocks(*span, **options)))


def during(sound, start_ms, end_ms):
    return sound[start_ms * 48 : end_ms * 48, 0]


def stereo_source(folder, sound):
    return write_wav(folder / "source.wav", np.column_stack([sound, sound]))


def babble(seconds, level, hz=150):
    """Syllables of a peaky, voice-like wave, with pauses between them."""
    wave = sum(tone(seconds, hz * number, 1 / number) for number in range(1, 20))
    return (level * wave * np.maximum(tone(seconds, 1.7, 1), 0)).astype(np.float32)


def test_duck_lowers_the_original_under_speech_and_dub_and_nowhere_else(tmp_path):
    source = stereo_source(tmp_path, tone(8, 200))
    sound = mixed(mix_plan(source, [clip(tmp_path, tone(1, 1500), 5000)], [(1000, 2000)]))
    original = read_sound(source, channels=2)
    for span in (1000, 2000), (5000, 6000):
        assert tone_db(during(sound, *span), 200) == pytest.approx(tone_db(tone(1, 200), 200) - 18, abs=0.1)
    for span in (0, 700), (2500, 4800), (6400, 8000):
        assert np.array_equal(during(sound, *span), during(original, *span))
    assert len(sound) == len(original)


def test_the_original_stays_down_through_a_short_pause(tmp_path):
    sound = mixed(mix_plan(stereo_source(tmp_path, tone(4, 200)), speech=[(500, 1500), (2200, 3000)], duck_db=-30))
    assert level_db(during(sound, 1500, 2200)) == pytest.approx(-45, abs=0.1)


def test_nothing_clicks(tmp_path):
    clips = [
        clip(tmp_path, np.full(RATE, 0.2, np.float32) + tone(1, 100), 500),
        clip(tmp_path, tone(1, 130), 1200, 1.3),
    ]
    for mode in "duck", "replace":
        plan = mix_plan(stereo_source(tmp_path, tone(4, 60, 0.95)), clips, [(400, 1500)], mode, kept=[(1001, 1203)])
        assert np.abs(np.diff(mixed(plan)[:, 0])).max() < 0.03


@pytest.mark.parametrize("mode", ["duck", "replace"])
def test_a_kept_line_is_heard_untouched(tmp_path, mode):
    source = stereo_source(tmp_path, tone(3, 200))
    sound = mixed(mix_plan(source, speech=[(0, 1000), (2000, 3000)], mode=mode, kept=[(1000, 2000)]))
    assert np.array_equal(during(sound, 1000, 2000), during(read_sound(source, channels=2), 1000, 2000))
    assert level_db(during(sound, 2100, 3000)) < (-33 if mode == "duck" else -150)


@pytest.mark.parametrize("acceleration", [1.0, 1.07, 1.25, 2.0, 3.0])
def test_a_sped_up_line_keeps_its_pitch_its_start_and_its_ending(tmp_path, acceleration):
    words = np.concatenate([tone(0.04, 2000, rate=22050), tone(1.42, 200, rate=22050), tone(0.04, 3000, rate=22050)])
    line = clip(tmp_path, words, 500, acceleration, 22050)
    sound = mixed(mix_plan(stereo_source(tmp_path, silence(3)), [line], mode="replace"))[:, 0]
    heard = np.flatnonzero(np.abs(sound) > 0.01) / 48
    assert heard[0] == pytest.approx(500, abs=2)
    assert heard[-1] == pytest.approx(500 + 1500 / acceleration, abs=25)
    power, hz = np.abs(np.fft.rfft(sound)) ** 2, np.fft.rfftfreq(len(sound), 1 / RATE)
    assert hz[power.argmax()] == pytest.approx(200, abs=2)
    for edge in 2000, 3000:
        assert power[np.abs(hz - edge) < 300].sum() / power.sum() > 0.7 * 0.04 / 1.5


def test_a_line_that_runs_past_the_end_is_not_cut(tmp_path):
    source = stereo_source(tmp_path, silence(2))
    assert Mixer(mix_plan(source, [clip(tmp_path, tone(1.2), 1000, 1.2)])).duration_ms == 2000
    sound = mixed(mix_plan(source, [clip(tmp_path, tone(1), 1500)]))
    assert len(sound) == 2500 * 48
    assert level_db(during(sound, 2400, 2500)) == pytest.approx(level_db(during(sound, 1600, 1700)), abs=0.2)


def test_a_line_that_is_fitted_to_the_end_does_not_lengthen_the_export(tmp_path):
    """Its speed and its rests are rounded, which can add a millisecond."""
    line = replace(clip(tmp_path, tone(1), 1000, 1.499999), rests=((300, 167), (600, 167)))
    assert Mixer(mix_plan(stereo_source(tmp_path, silence(2)), [line])).duration_ms == 2000


@pytest.mark.parametrize("level", [0.14, 0.3, 0.45])
def test_the_dub_is_as_loud_as_the_speech_whatever_plays_between(tmp_path, level):
    speech = babble(4, level)
    source = stereo_source(tmp_path, np.concatenate([tone(2, 900, 0.7), speech + tone(4, 900, level / 5)]))
    clips = [clip(tmp_path, babble(2, 0.02, 220), 2000), clip(tmp_path, babble(2.2, 0.5, 110), 4000, 1.2)]
    dub = mixed(mix_plan(source, clips, [(2000, 6000)]), dub_only=True)
    for line in dub[96000:192000], dub[192000:]:
        assert metered(line)[0] == pytest.approx(metered(np.column_stack([speech, speech]))[0], abs=0.6)


@pytest.mark.parametrize(("channels", "line_s"), [(1, 3), (2, 3), (2, 1)])
def test_the_dub_of_faint_speech_is_still_audible(tmp_path, channels, line_s):
    source = write_wav(tmp_path / "faint.wav", np.column_stack([babble(9, 0.003)] * channels))
    plan = mix_plan(source, [clip(tmp_path, babble(line_s, 0.2), ms) for ms in (1000, 5000)], [(0, 9000)])
    assert -23 <= metered(mixed(plan)[:, :channels])[0] <= -22
    assert -17 <= metered(mixed(replace(plan, dub_gain_db=6))[:, :channels])[0] <= -16


def test_peaks_between_samples_stay_under_the_ceiling(tmp_path):
    # Every sample of this wave is 3 dB below its peak.
    wave = 1.1 * np.sin(np.pi / 2 * np.arange(3 * RATE) + np.pi / 4)
    clips = [clip(tmp_path, babble(1, 0.3), 1000), clip(tmp_path, babble(1, 0.3), 1200)]
    assert metered(mixed(mix_plan(stereo_source(tmp_path, wave), clips, [(1000, 2000)])))[1] < -1.5


def test_any_span_sounds_as_it_does_in_the_whole(tmp_path):
    clips = [clip(tmp_path, babble(2, 0.3, 200), 900, 1.2), clip(tmp_path, babble(2, 0.3), 2400)]
    plan = mix_plan(stereo_source(tmp_path, babble(5, 0.55)), clips, [(1000, 2000)])
    whole = mixed(plan)
    for start_ms, end_ms in (0, 10), (777, 1300), (2111, 5000):
        np.testing.assert_allclose(mixed(plan, start_ms, end_ms), whole[start_ms * 48 : end_ms * 48], atol=1e-5)


def test_the_mix_plays_before_the_source_is_measured_and_an_edit_measures_nothing(tmp_path):
    plan = mix_plan(stereo_source(tmp_path, babble(3, 0.4)), [clip(tmp_path, babble(2, 0.1), 0)], [(0, 3000)])
    assert metered(np.concatenate(list(Mixer(plan).blocks(dub_only=True))))[0] == pytest.approx(-19, abs=0.5)
    first, again = [], []
    prepare(replace(plan, recordings=(), speech=()), first.append)
    prepare(plan, again.append)
    assert (first[-1], again) == (1, [])
    assert np.array_equal(np.concatenate(list(Mixer(plan).blocks())), mixed(plan))


def test_separate_takes_the_centre_out_under_speech_and_keeps_the_music(tmp_path):
    voice, music = tone(4, 300), tone(4, 1000, 0.1)
    source = write_wav(tmp_path / "film.wav", np.column_stack([music, music, voice, 0 * music, music, music]))
    sound, original = mixed(mix_plan(source, speech=[(1000, 2000)], mode="separate")), read_sound(source, channels=2)
    assert tone_db(during(sound, 1000, 2000), 300) < -80
    assert tone_db(during(sound, 1000, 2000), 1000) == pytest.approx(tone_db(original[:, 0], 1000), abs=0.1)
    np.testing.assert_allclose(during(sound, 3000, 4000), during(original, 3000, 4000), atol=1e-6)


def test_a_silent_film_gets_the_dub_alone(tmp_path):
    sound = mixed(mix_plan(write_video(tmp_path / "a.mp4", seconds=2), [clip(tmp_path, tone(1), 500)], [(500, 1500)]))
    assert len(sound) == 2 * RATE
    assert level_db(during(sound, 500, 1500)) > -25


@pytest.mark.parametrize("left", [0, 30, 5000])
def test_a_damaged_recording_says_what_to_do(tmp_path, left):
    line = clip(tmp_path, tone(1), 0)
    line.path.write_bytes(line.path.read_bytes()[:left])
    with pytest.raises(DubroomError, match="Generate the voices again"):
        mixed(mix_plan(stereo_source(tmp_path, tone(1)), [line]))
