"""The voice is taken out of whichever surround channels carry it, and the others stay as they are."""

import numpy as np
import pytest

from core.media.mixer import Mixer
from core.media.voice_channels import treatment
from tests.core.media.test_export_tracks import exported
from tests.support.media import RATE, level_db, read_channels, tone, tone_db, write_sound
from tests.support.mixes import mix_plan

SYLLABLES = np.clip(tone(2, 2, 1.5), 0, 1) ** 4
PITCH = np.cumsum(np.linspace(110, 190, 2 * RATE)) / RATE
VOICE = (SYLLABLES * sum(0.1 / n * np.sin(2 * np.pi * n * PITCH) for n in range(1, 9))).astype(np.float32)
MUSIC = np.random.default_rng(1).normal(0, 0.005, (2 * RATE, 6)).astype(np.float32) * np.float32([1, 1, 0, 1, 1, 1])


def voiced(*gains):
    return VOICE[:, None] * np.float32(gains)


@pytest.mark.parametrize(
    ("gains", "separated", "lowered"),
    [
        ((0, 0, 1, 0, 0, 0), [], [2]),
        ((0.2, 0.2, 1, 0, 0, 0), [0, 1], [2]),
        ((1, 1, 0, 0, 0, 0), [0, 1, 2], []),
        ((0, 0, 0, 0, 0, 1), [2, 5], [5]),
    ],
)
def test_only_the_channels_with_the_voice_are_separated(gains, separated, lowered):
    chosen = treatment(voiced(*gains) + MUSIC, MUSIC + voiced(*gains) / 20)
    assert np.flatnonzero(chosen.is_separated).tolist() == separated
    assert np.flatnonzero(chosen.gains < 1).tolist() == lowered
    assert not chosen.lowers_music


def test_a_centre_that_holds_most_of_the_music_is_separated_rather_than_dropped():
    music = MUSIC[:, :1] * np.float32([0, 0, 1, 0, 0, 0])
    chosen = treatment(voiced(0, 0, 1, 0, 0, 0) + music, music)
    assert (chosen.is_separated[2], chosen.gains[2]) == (True, 1)


@pytest.mark.parametrize("gain", [1, 0.125])
def test_music_stays_where_the_network_found_no_voice_and_the_centre_is_dropped(gain):
    sound = MUSIC[:, :1] * np.float32([10, 8, 4, 0, 2, 2]) + voiced(0, 0, 0.3, 0, 0, 0)
    chosen = treatment(sound, sound * gain)
    assert (chosen.gains.tolist(), chosen.is_separated.any()) == ([1, 1, 0, 1, 1, 1], False)


def test_reverberation_of_the_voice_is_found():
    response = np.random.default_rng(2).normal(size=RATE // 4) * np.exp(-np.arange(RATE // 4) / 3000) / 150
    sound = voiced(0, 0, 1, 0, 0, 0) + MUSIC
    sound[:, 4] += np.fft.irfft(np.fft.rfft(VOICE) * np.fft.rfft(response, len(VOICE)))
    assert np.flatnonzero(treatment(sound, None).gains < 0.5).tolist() == [2, 4]


@pytest.mark.parametrize("mode", ["auto", "separate"])
@pytest.mark.parametrize("gains", [(0, 0, 1, 0, 0, 0), (0.3, 0.3, 1, 0, 0, 0), (1, 1, 0, 0, 0, 0), (0, 0, 0, 0, 1, 0)])
def test_without_the_model_the_voice_is_inaudible_wherever_it_is(tmp_path, mode, gains):
    source = write_sound(tmp_path / "a.wav", voiced(*gains))
    path, notices = exported(mix_plan(source, speech=[(0, 2000)], mode=mode), "wav")
    assert level_db(read_channels(path)[0]) < level_db(voiced(*gains)) - 26
    assert notices == ["voiceNotSeparated"] * (gains != (0, 0, 1, 0, 0, 0))


def test_each_line_is_judged_alone_and_any_span_sounds_as_in_the_whole(tmp_path):
    sound = np.concatenate([voiced(0, 0, 1, 0, 0, 0), 0 * MUSIC, voiced(1, 0, 0, 0, 0, 0), voiced(0, 0, 1, 0, 0, 0)])
    sound[:, 0] += tone(8, 3000, 0.01)
    source = write_sound(tmp_path / "a.wav", sound)
    plan = mix_plan(source, speech=[(0, 2000), (4000, 5500)], kept=[(6000, 8000)], mode="separate")
    whole = np.concatenate(list(Mixer(plan).stem("mix", "5.1")))
    assert tone_db(whole[: 2 * RATE, 0], 3000) == pytest.approx(-43, abs=0.1)
    assert level_db(whole[4 * RATE : 5 * RATE]) < level_db(sound[4 * RATE : 5 * RATE]) - 26
    assert np.abs(whole - sound)[6 * RATE :].max() < 1e-4
    part = np.concatenate(list(Mixer(plan).stem("mix", "5.1", 3333, 4777)))
    assert np.abs(part - whole[3333 * 48 : 4777 * 48]).max() < 1e-5


def test_silence_under_a_line_is_left_silent():
    chosen = treatment(0 * MUSIC, 0 * MUSIC)
    assert chosen.gains.tolist() == [1, 1, 0, 1, 1, 1]
