import pytest

from core.engines.voice.device import speak
from core.engines.voice.pacing import Pacer, with_breaths, with_pauses
from core.media.recording_marks import read_recording, with_marks
from core.model.delivery import SLOWEST, Recording
from core.model.speech import Utterance
from tests.support.models import real_models

VOICE = "piper:en_US-ljspeech-medium"
TEXT = "We waited beside the empty road for most of the night and nobody came to bring us home."


@pytest.fixture
def recorded(tmp_path):
    def record(text=TEXT, **wishes):
        (spoken,) = speak([Utterance("key", text, "en", VOICE, **wishes)], real_models(VOICE))
        return stored(tmp_path, spoken.wav)

    return record


def stored(folder, wav):
    (path := folder / "line.wav").write_bytes(wav)
    return read_recording(str(path), len(wav))


def test_a_voice_pauses_where_the_speaker_did_and_nowhere_else(recorded):
    assert recorded().pauses == ()
    recording = recorded(pause_shares=(0.6,))
    ((start_ms, end_ms),) = recording.pauses
    assert 0.45 < start_ms / recording.duration_ms < 0.75
    assert end_ms - start_ms > 100


def test_a_voice_slows_itself_for_a_long_line_once_its_rate_is_known(recorded):
    natural, slowed = recorded(), recorded(aim_ms=20_000)
    assert (natural.pace, slowed.pace) == (1, SLOWEST)
    assert slowed.duration_ms > natural.duration_ms


def test_a_measured_voice_needs_no_trial_and_a_few_slow_words_hardly_change_its_rate():
    pacer, utterance = Pacer(), Utterance("key", TEXT, "en", VOICE, aim_ms=5200)
    assert not pacer.trial(utterance, TEXT)
    _, first = pacer.paced(utterance, TEXT)
    pacer.learn("Well, I never.", "en", 1300)
    assert first < pacer.paced(utterance, TEXT)[1] < first + 0.05
    assert Pacer().trial(Utterance("key", TEXT, "en", "espeak:en-US", aim_ms=5200), TEXT)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They painted the whole of the old wooden fence green", None),
        ("They painted the old fence, and then they went home", None),
        ("They painted the old fence and then they went home", "They painted the old fence, and then they went home"),
    ],
)
def test_a_pause_is_asked_for_only_where_the_translation_allows_one(text, expected):
    assert with_pauses(text, "en", [0.5]) == (expected or text)


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (0, "The youngest readers of the village can borrow a book for the whole summer"),
        (1, "The youngest readers of the village can borrow a book, for the whole of the summer"),
        (9, "The youngest readers of the village, can borrow a book, for the whole summer"),
    ],
)
def test_a_short_line_takes_breaths_between_word_groups_and_at_the_most_natural_place_first(count, expected):
    assert with_breaths(expected.replace(",", ""), "en", count) == expected


def test_added_breaths_do_not_make_a_voice_seem_slower():
    plain, breathing, utterance = Pacer(), Pacer(), Utterance("key", TEXT, "en", VOICE, aim_ms=5200)
    plain.learn(TEXT, "en", 5000)
    breathing.learn(TEXT, "en", 5850, breaths=2)
    assert breathing.paced(utterance, TEXT) == plain.paced(utterance, TEXT)


@pytest.mark.parametrize(("pace", "pauses"), [(0, []), (1, [(500, 400)]), (1, [(500, 90_000)])])
def test_marks_that_make_no_sense_are_ignored(tmp_path, pace, pauses):
    (spoken,) = speak([Utterance("key", "Good morning to you", "en", "espeak:en-US")], real_models())
    plain = spoken.wav[: spoken.wav.rindex(b"dubr")]
    assert stored(tmp_path, with_marks(plain, pace, pauses)) == Recording(stored(tmp_path, plain).duration_ms)
