import numpy as np
import pytest

from core.engines.transcribe.alignment import token_starts, word_spans
from core.engines.transcribe.onnx_network import encoded_places
from core.engines.transcribe.speech import FRAME, FRAME_MS, Speech, scan
from core.engines.transcribe.spool import Spool
from core.engines.transcribe.windows import WHISPER_WINDOW_MS, plan_windows
from core.media.decode import SPEECH_RATE
from tests.support.media import tone


def speech_of(*lengths):
    """Frames of silence and of speech in turn."""
    likelihood = np.repeat(np.arange(len(lengths)) % 2, lengths).astype(np.float32)
    return Speech(np.ones_like(likelihood), likelihood / 4, likelihood)


@pytest.mark.parametrize("seed", range(10))
def test_every_frame_of_speech_is_in_one_window(seed):
    random = np.random.default_rng(seed)
    speech = speech_of(*random.choice([1, 5, 20, 90, 400, 2500], 30))
    windows = plan_windows(speech)
    assert all(len(window) * FRAME_MS <= WHISPER_WINDOW_MS for window in windows)
    heard = np.concatenate([window.frames[window.voiced] for window in windows])
    assert heard.tolist() == np.flatnonzero(speech.voiced()).tolist()


def test_silence_is_left_out_but_for_a_margin_for_quiet_endings():
    (window,) = plan_windows(speech_of(2000, 100, 5000, 100, 300))
    assert len(window) < 250
    assert window.end_ms >= 7200 * FRAME_MS + 250
    assert window.source_span(*np.flatnonzero(window.voiced)[[100, -1]]) == (7100 * FRAME_MS, 7199 * FRAME_MS)


def test_the_cut_takes_a_long_pause_over_short_ones():
    first, _ = plan_windows(speech_of(0, 350, 6, 350, 40, 150, 6, 350))
    assert 706 < first.frames[-1] < 746


def test_a_window_gets_the_sound_of_its_own_frames():
    speech = speech_of(700, 600, 1500, 800, 50)
    sound, spool = np.random.default_rng(0).uniform(-1, 1, (len(speech.gain), FRAME)).astype(np.float32), Spool()
    for block in np.array_split(sound, 4):
        spool.append(block)
    for window in plan_windows(speech)[::-1]:
        assert abs(spool.read(window.frames) - sound[window.frames]).max() < 1e-3


@pytest.mark.parametrize("positions", [0, 190, 1474, 1475, 1500])
def test_the_encoder_gets_all_of_the_sound_and_a_thinned_padding_up_to_30_s(positions):
    places = encoded_places(positions)
    assert places[:positions].tolist() == list(range(positions))
    assert (places[-1], np.diff(places).min()) == (1499, 1)
    assert len(places) <= positions + 26 + (1500 - positions) // 5


def test_a_quiet_passage_is_raised_and_its_loud_neighbours_are_not():
    loud, quiet = (tone(3, level=level, rate=SPEECH_RATE) for level in (0.9, 0.003))
    ((frames, _),) = scan([np.concatenate([loud, quiet, loud]).astype(np.float32)])
    assert abs(frames).max() == pytest.approx(0.9, abs=0.01)
    assert abs(frames[110:170]).max(axis=1) == pytest.approx(0.2, abs=0.01)


def test_tokens_start_where_attention_moves_to_them():
    attention = np.repeat(np.eye(3, dtype=np.float32), [10, 25, 15], axis=1)[None]
    assert token_starts(attention) == [0, 10, 35]


def test_a_pause_falls_after_the_full_stop_even_if_attention_is_a_word_early():
    voiced = speech_of(0, 50, 20, 50).voiced()
    _, stop, this, _ = word_spans([0, 20, 44, 52, 120], [" We", " stop.", " This", " continues"], voiced, "en")
    assert 50 <= stop[1] <= 53
    assert 68 <= this[0] <= 70


def test_a_pause_falls_before_a_preposition_that_attention_starts_early():
    voiced = speech_of(0, 50, 20, 50).voiced()
    _, by, _ = word_spans([0, 49, 56, 120], [" críticos", " a", " través"], voiced, "es")
    assert by[0] >= 68


def test_a_pause_does_not_draw_the_start_of_its_sentence_across_the_first_phrase():
    voiced = speech_of(6, 30, 13, 57).voiced()
    first, _, rabbit, *_ = word_spans(
        [0, 4, 14, 28, 53, 106], [" A", " giant", " rabbit", " climbs", " out"], voiced, "en"
    )
    assert first[0] <= 6
    assert rabbit[1] <= 38
