from dataclasses import replace

import numpy as np
import pytest

from core.media.mixer import prepare
from core.media.plans import Span
from tests.support.media import level_db, silence, tone, write_wav
from tests.support.mixes import clip, mix_plan


def dubbed(folder, original, clips):
    source = write_wav(folder / "source.wav", np.column_stack([original, original]))
    speech = [(one.original.start_ms, one.original.end_ms) for one in clips if one.original]
    sound = np.concatenate(list(prepare(mix_plan(source, clips, speech, "replace")).blocks()))[:, 0]
    return lambda start_ms, end_ms: level_db(sound[start_ms * 48 : end_ms * 48])


@pytest.mark.parametrize("stretch", [0.85, 1, 1.2])
def test_a_rest_delays_the_phrase_after_it(tmp_path, stretch):
    words = np.concatenate([tone(1, 300), silence(0.2), tone(1, 300)])
    level = dubbed(tmp_path, silence(6), [replace(clip(tmp_path, words, 0, stretch), rests=((1100, 1500),))])
    first_end, second_start, end = (round(ms / stretch) for ms in (1000, 1200, 2200))
    assert level(first_end + 50, second_start + 1450) < -100
    assert level(second_start + 1550, end + 1450) == pytest.approx(level(50, first_end - 50), abs=0.2)


@pytest.mark.parametrize("stretch", [1, 1.2])
def test_a_negative_rest_shortens_a_pause_and_keeps_both_phrases_whole(tmp_path, stretch):
    words = np.concatenate([tone(1, 300), silence(0.8), tone(1, 300)])
    level = dubbed(tmp_path, silence(4), [replace(clip(tmp_path, words, 0, stretch), rests=((1400, -400),))])
    first_end, second_start, end = round(1000 / stretch), round(1800 / stretch) - 400, round(2800 / stretch) - 400
    assert max(level(first_end + 50, second_start - 50), level(end + 70, 4000)) < -100
    for start_ms in (first_end - 100, second_start + 50, end - 100):
        assert level(start_ms, start_ms + 50) == pytest.approx(level(50, 500), abs=0.5)


@pytest.mark.parametrize(("quieter_db", "gain_db", "expected_db"), [(6, 0, -6), (20, 0, -9), (200, 0, 0), (0, 4, 4)])
def test_a_line_is_as_quiet_as_its_original_within_limits_and_has_its_own_volume(
    tmp_path, quieter_db, gain_db, expected_db
):
    original = np.concatenate([tone(20, 300, 0.1), silence(1), tone(1, 300, 0.1 * 10 ** (-quieter_db / 20))])
    usual = replace(clip(tmp_path, tone(1, 500), 0), original=Span(0, 20_000))
    aside = replace(usual, start_ms=21_000, original=Span(21_000, 22_000), gain_db=gain_db)
    level = dubbed(tmp_path, original, [usual, aside])
    assert level(21_100, 21_900) - level(100, 900) == pytest.approx(expected_db, abs=0.5)
