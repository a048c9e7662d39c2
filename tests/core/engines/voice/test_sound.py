import io
import wave

import numpy as np
import pytest

from core.engines.voice.sound import trimmed_wav
from core.model.pace import spoken_ms

RATE = 16_000


def trimmed(*parts):
    """Each part is noise of so many milliseconds, at a level in dB or silent."""
    noise = np.random.default_rng(1)
    sound = [noise.normal(size=ms * RATE // 1000) * (0 if db is None else 10 ** (db / 20) / 5) for ms, db in parts]
    with wave.open(io.BytesIO(trimmed_wav(np.concatenate([[], *sound], dtype=np.float32), RATE))) as wav:
        return np.frombuffer(wav.readframes(wav.getnframes()), "<i2") / 32768


def length_ms(*parts):
    return len(trimmed(*parts)) * 1000 / RATE


@pytest.mark.parametrize("quiet", [None, -45])
def test_silence_and_hiss_at_the_ends_go(quiet):
    assert 500 <= length_ms((800, quiet), (500, 0), (800, quiet)) <= 550


def test_a_quiet_ending_after_a_closure_stays():
    assert length_ms((500, 0), (90, None), (120, -44), (600, -70)) == pytest.approx(730, abs=20)


def test_a_long_pause_is_tightened_and_a_short_one_kept():
    assert length_ms((400, 0), (1500, None), (400, 0)) == pytest.approx(1060, abs=20)
    assert length_ms((400, 0), (200, None), (400, 0)) == 1000


def test_loud_and_quiet_voices_come_out_level():
    assert trimmed((500, 0)).std() == pytest.approx(trimmed((500, -30)).std(), rel=0.01)


@pytest.mark.parametrize("parts", [(), ((300, None),), ((1, 0),)])
def test_next_to_no_sound_is_still_a_recording(parts):
    assert 0 < length_ms(*parts) <= 50


def test_digits_and_syllabic_scripts_take_longer_to_say():
    assert spoken_ms("1984", "en") > 3 * spoken_ms("year", "en")
    assert spoken_ms("今天天气", "zh") > 2 * spoken_ms("Wifi", "zh")
