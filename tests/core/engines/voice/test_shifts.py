from collections import Counter

import numpy as np
import pytest

from core.engines.models.catalog import voices_for
from core.engines.transcribe.voiceprints import _pitch_hz
from core.engines.voice.device import speak
from core.engines.voice.matching import Pace, cast_voices
from core.engines.voice.shifts import semitones, spaced_shifts
from core.media.recording_marks import read_recording
from core.model.speech import Utterance
from tests.support.media import read_sound
from tests.support.models import real_models

JOHN, NORMAN, LJSPEECH = (f"piper:en_US-{name}-medium" for name in ("john", "norman", "ljspeech"))


@pytest.mark.parametrize(
    ("wanted", "taken", "expected"),
    [
        ([1.2], [], [1]),
        ([-9], [], [-3]),
        ([0, 0], [], [-1.5, 1.5]),
        ([2, 2.5], [], [0, 3]),
        ([-1, 0, 0.5], [], [-3, 0, 3]),
        ([0, 0, 0, 0], [], [-3, -1, 1, 3]),
        ([0.5], [0], [3]),
        ([0], [-3, 0, 3], [-1.5]),
    ],
)
def test_shifts_are_near_what_is_wanted_and_as_far_apart_as_there_is_room_for(wanted, taken, expected):
    assert spaced_shifts(wanted, taken) == expected


def test_a_crowd_still_gets_shifts_in_range():
    shifts = spaced_shifts([0] * 100)
    assert len(shifts) == 100 and max(map(abs, shifts)) <= 3


def test_only_a_crowd_sends_a_speaker_near_the_border_to_the_other_register():
    assert cast_voices([JOHN, LJSPEECH], [155, 190, 200, 230]) == [LJSPEECH] * 4
    assert cast_voices([JOHN, LJSPEECH], [190, 200, 230, 240, 155]) == [LJSPEECH] * 4 + [JOHN]
    assert Counter(cast_voices([JOHN, LJSPEECH], [190, 200, 210, 230, 240])) == {LJSPEECH: 5}


def test_the_speaker_who_says_most_gets_the_voice_of_their_pace():
    assert cast_voices([JOHN, NORMAN], [115], paces=[Pace(0.8, 1)]) == [NORMAN]
    assert cast_voices([JOHN, NORMAN], [115, 115], paces=[Pace(1, 0.2), Pace(1, 1)]) == [NORMAN, JOHN]


def test_the_region_counts_for_more_than_the_pace():
    (voice,) = cast_voices([one.id for one in voices_for("en-GB")], [205], "en-GB", paces=[Pace(0.94, 1)])
    assert voice.startswith("piper:en_GB")


@pytest.mark.parametrize("shift", [-3, 3])
def test_a_shift_moves_the_pitch_and_keeps_the_length_and_the_marks(tmp_path, shift):
    def say(pitch_shift):
        text = "We walked along the river for many miles, and then we rested under a willow."
        (spoken,) = speak([Utterance("", text, "en", "espeak:en", pitch_shift=pitch_shift)], real_models())
        (path := tmp_path / f"{pitch_shift}.wav").write_bytes(spoken.wav)
        return np.ravel(read_sound(path, 16000)), read_recording(str(path), len(spoken.wav))

    (plain, before), (sound, after) = say(0), say(shift)
    assert semitones(_pitch_hz(plain), _pitch_hz(sound)) == pytest.approx(shift, abs=0.6)
    assert after.duration_ms == pytest.approx(before.duration_ms, rel=0.06)
    ((start_ms, end_ms),) = after.pauses
    assert start_ms == pytest.approx(before.pauses[0][0], rel=0.08)
    assert np.abs(sound[(start_ms + 15) * 16 : (end_ms - 15) * 16]).max() < 0.03
