from dataclasses import replace

import numpy as np
import pytest

from core.media.mixer import Mixer
from core.media.plans import Span
from core.model.project import OwnBackground
from tests.support.media import RATE, level_db, read_sound, tone, tone_db, write_video, write_wav
from tests.support.mixes import mix_plan


def heard(plan):
    return np.concatenate(list(Mixer(plan).blocks()))[:, 0]


@pytest.mark.parametrize("offset_ms", [0, 700, -1300])
def test_the_track_plays_in_place_of_the_source_from_its_offset(tmp_path, offset_ms):
    own = write_wav(tmp_path / "music.wav", np.random.default_rng(0).uniform(-0.2, 0.2, 4 * RATE))
    source = write_wav(tmp_path / "source.wav", tone(3, 300))
    sound = heard(mix_plan(source, speech=[(1000, 2000)], mode="auto", background=OwnBackground(str(own), offset_ms)))
    padded = np.pad(read_sound(own), 2 * RATE)
    assert np.array_equal(sound, padded[2 * RATE - offset_ms * 48 :][: 3 * RATE])


def test_lines_that_are_kept_or_not_yet_dubbed_give_the_original(tmp_path):
    own = OwnBackground(str(write_wav(tmp_path / "music.wav", tone(4, 1000))))
    source = write_wav(tmp_path / "source.wav", tone(4, 300))
    plan = mix_plan(source, speech=[(0, 900)], kept=[(1000, 2000)], mode="auto", background=own)
    sound, original = heard(replace(plan, undubbed=(Span(2000, 3000),))), read_sound(source)
    assert np.array_equal(sound[RATE : 3 * RATE], original[RATE : 3 * RATE])
    assert tone_db(sound[: RATE // 2], 300) < -80 < tone_db(sound[: RATE // 2], 1000)


def test_a_silent_film_gets_the_track(tmp_path):
    own = OwnBackground(str(write_wav(tmp_path / "music.wav", tone(2))))
    plan = mix_plan(write_video(tmp_path / "a.mp4", seconds=2), kept=[(0, 1000)], background=own)
    assert level_db(heard(plan)) == pytest.approx(level_db(tone(2)), abs=0.1)
