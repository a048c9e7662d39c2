import numpy as np
import pytest

from core.engines.transcribe.sentences import Word
from core.engines.transcribe.speakers import find_speakers
from core.engines.transcribe.transcript import Transcript
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints, unit
from core.media.decode import SPEECH_RATE


def prints_of(people):
    """One voiceprint a second, about as scattered as real ones."""
    random = np.random.default_rng(1)
    voices = unit(random.normal(size=256) * 1.3 + random.normal(size=(10, 256)))
    vectors = unit(voices[people] + 0.6 * unit(random.normal(size=(len(people), 256))))
    starts = np.arange(len(people)) * 1000
    return Voiceprints(np.stack([starts, starts + 1000], axis=1), vectors, 100 + 10 * np.array(people, np.float32))


def labels(speakers, count):
    words = [Word(second * 1000, second * 1000 + 900, " Yes.", "en") for second in range(count)]
    return [word.speaker for word in speakers.label(words)]


@pytest.mark.parametrize("count", [1, 2, 6, 10])
def test_people_are_counted_and_numbered_by_first_appearance(count):
    people = np.tile(np.repeat(np.arange(count), 6), 3).tolist()
    speakers = find_speakers(prints_of([count - 1 - person for person in people]), None)
    assert labels(speakers, len(people)) == people
    assert speakers.pitches_hz[-1] == 100


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_given_count_is_kept(count):
    assert len(find_speakers(prints_of([0, 1, 2] * 12), count).pitches_hz) == count


@pytest.mark.parametrize("people", [[], [0], [0, 0]])
def test_too_little_speech_for_the_count_gives_fewer_speakers(people):
    speakers = find_speakers(prints_of(np.array(people, int)), 4)
    assert 1 <= len(speakers.pitches_hz) <= max(len(people), 1)
    assert len(labels(speakers, 3)) == 3


@pytest.mark.parametrize("hz", [85, 130, 240])
def test_pitch_is_the_fundamental(hz):
    time = np.arange(64 * 512) / SPEECH_RATE
    buzz = sum(np.sin(2 * np.pi * hz * harmonic * time) / harmonic for harmonic in range(1, 15)) / 10
    prints = take_voiceprints(buzz.astype(np.float32).reshape(64, 512), np.ones(64, bool), 0)
    assert prints.pitches_hz == pytest.approx(hz, rel=0.03)


def test_a_sentence_that_spans_two_batches_becomes_one_line():
    transcript = Transcript(find_speakers(prints_of([0] * 5), None))
    words = [Word(at * 1000, at * 1000 + 900, text, "en") for at, text in enumerate([" Go.", " We", " will", " wait."])]
    lines, done_ms = transcript.add(words[:3], 3000, last=False)
    assert [line.text for line in lines] == ["Go."]
    assert 900 <= done_ms <= 1000
    lines, done_ms = transcript.add(words[3:], 5000, last=True)
    assert ([line.text for line in lines], done_ms) == (["We will wait."], 5000)


def test_sound_that_is_played_again_brings_no_new_people():
    once = prints_of([0] * 40 + [1] * 40)
    laps = [Voiceprints(once.spans_ms + lap * 80_000, once.vectors, once.pitches_hz) for lap in range(12)]
    assert labels(find_speakers(Voiceprints.join(laps), None), 960) == ([0] * 40 + [1] * 40) * 12
