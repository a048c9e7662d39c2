from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from core.engines.transcribe.cue_speakers import cue_speakers
from core.engines.transcribe.cues import SpokenCue
from core.engines.transcribe.sentences import Word
from core.engines.transcribe.speakers import find_speakers
from core.engines.transcribe.speech import scan
from core.engines.transcribe.timbres import Timbres
from core.engines.transcribe.transcript import Transcript
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints, unit
from core.media.decode import SPEECH_RATE


def prints_of(people, shared=1.3):
    """One voiceprint a second, about as scattered as real ones."""
    random = np.random.default_rng(1)
    voices = unit(random.normal(size=256) * shared + random.normal(size=(10, 256)))
    vectors = unit(voices[people] + 0.6 * unit(random.normal(size=(len(people), 256))))
    starts = np.arange(len(people)) * 1000
    frames = np.repeat(np.array(people, int), 25)
    cepstra = random.normal(size=(10, 20))[frames] * 0.65 / shared + random.normal(size=(len(frames), 20))
    timbres = Timbres(np.arange(len(frames)) * 40 + 20, cepstra)
    pitches_hz = 100 + 10 * np.array(people, np.float32)
    return Voiceprints(
        np.stack([starts, starts + 1000], axis=1), vectors, pitches_hz, np.full(len(people), -30), timbres
    )


def heard_in(parts, pause_ms):
    """The voiceprints of these sounds, said one after another, and the span of each."""
    pause = np.zeros(pause_ms * SPEECH_RATE // 1000, np.float32)
    ((frames, found),) = scan([piece for part in parts for piece in (part, pause)])
    ends = np.cumsum([len(part) + len(pause) for part in parts]) * 1000 // SPEECH_RATE
    spans = [(int(start), int(end) - pause_ms) for start, end in pairwise([0, *ends])]
    return take_voiceprints(frames, found.voiced(), 0), spans


def speakers_of(sentences, say, pause_ms):
    prints, spans = heard_in([say(text, who) for who, text in sentences], pause_ms)
    starts = [np.linspace(start, end, max((end - start) // 300, 1) + 1).astype(int).tolist() for start, end in spans]
    words = [[Word(*span, " Word", "en") for span in pairwise(own)] for own in starts]
    words = [[*own[:-1], replace(own[-1], text=" Word.")] for own in words]
    labelled = iter(find_speakers(prints, None).label([word for own in words for word in own]))
    return [{next(labelled).speaker for _ in own} for own in words]


def labels(speakers, count):
    words = [Word(second * 1000, second * 1000 + 900, " Yes.", "en") for second in range(count)]
    return [word.speaker for word in speakers.label(words)]


@pytest.mark.parametrize("count", [1, 2, 6, 10])
def test_people_are_counted_and_numbered_by_first_appearance(count):
    people = np.tile(np.repeat(np.arange(count), 6), 3).tolist()
    speakers = find_speakers(prints_of([count - 1 - person for person in people]), None)
    assert labels(speakers, len(people)) == people
    assert speakers.pitches_hz[-1] == 100


def test_three_people_are_found_in_twelve_seconds():
    people = [0] * 4 + [1] * 4 + [2] * 3
    assert labels(find_speakers(prints_of(people, shared=1), None), len(people)) == people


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
    transcript = Transcript(find_speakers(prints_of([0] * 5), None), [], (0, 5000))
    words = [Word(at * 1000, at * 1000 + 900, text, "en") for at, text in enumerate([" Go.", " We", " will", " wait."])]
    assert [
        ([line.text for line in lines], span)
        for lines, span in (transcript.add(words[:3]), transcript.add(words[3:], 5000))
    ] == [
        (["Go."], (0, 900)),
        (["We will wait."], (900, 5000)),
    ]


def test_a_line_that_began_before_the_wanted_time_gives_only_its_later_words():
    transcript = Transcript(find_speakers(prints_of([0] * 5), None), [], (2000, 5000))
    words = [Word(at * 1000, at * 1000 + 900, text, "en") for at, text in enumerate([" Go.", " We", " will", " wait."])]
    lines, span = transcript.add(words, 5000)
    assert ([(line.start_ms, line.text) for line in lines], span) == ([(2000, "will wait.")], (2000, 5000))


def test_sound_that_is_played_again_brings_no_new_people():
    once = prints_of([0] * 40 + [1] * 40)
    laps = [
        replace(
            once, spans_ms=once.spans_ms + at_ms, timbres=replace(once.timbres, times_ms=once.timbres.times_ms + at_ms)
        )
        for at_ms in range(0, 960_000, 80_000)
    ]
    assert labels(find_speakers(Voiceprints.join(laps), None), 960) == ([0] * 40 + [1] * 40) * 12


@pytest.mark.slow
def test_short_replies_in_the_midst_of_another_persons_speech_are_their_own(say):
    sentences = [
        ("woman", "We left the harbour before sunrise, with a steady wind behind us."),
        ("man", "Really?"),
        ("woman", "By noon the coast had vanished, and nobody spoke of turning back."),
        ("woman", "Not once."),
        ("woman", "The cook was the first to notice the clouds."),
        ("man", "My brother told me a very different story about that voyage."),
        ("woman", "Did he?"),
        ("man", "He says that you were all asleep when the storm broke."),
        ("woman", "Your brother was locked in the hold for most of the week."),
        ("man", "I see."),
        ("woman", "So he can hardly know what happened on deck."),
    ]
    assert speakers_of(sentences, say, 50) == [{int(who == "man")} for who, _ in sentences]


@pytest.mark.parametrize("second", ["man", "woman"])
def test_a_few_seconds_of_speech_are_enough_to_count_people(say, second):
    sentences = [("woman", "The museum closes early on Sundays."), (second, "Then we should come back tomorrow.")]
    assert speakers_of(sentences, say, 200) == [{0}, {int(second == "man")}]


def test_a_narrator_stays_one_person_when_noise_sets_in(say):
    calm = say("We left the harbour before sunrise, with a steady wind behind us. By noon the coast had vanished.")
    loud = say("The cook was the first to notice the clouds. Within an hour the waves were breaking over the deck.")
    roar = np.convolve(np.random.default_rng(0).normal(size=len(loud)), np.hanning(12), "same")
    prints, _ = heard_in([calm, (loud + roar * loud.std() / roar.std() / 4).astype(np.float32)], 200)
    assert len(find_speakers(prints, None).pitches_hz) == 1


def test_speech_that_is_too_short_for_a_voiceprint_is_one_speaker():
    voiced = np.arange(64) < 5
    prints = take_voiceprints(np.zeros((64, 512), np.float32), voiced, 0)
    assert (len(prints.timbres.times_ms), find_speakers(prints, 2).pitches_hz) == (5, (None,))


def test_dashed_turns_part_two_voices_that_are_too_alike_for_the_sound_alone():
    people = [0, 1, 1, 0, 0, 1, 0, 0, 1, 0]
    prints = prints_of(np.repeat(people, 4), shared=4)
    plain = [SpokenCue(at * 4000, at * 4000 + 4000) for at in range(len(people))]
    dashed = [replace(cue, is_reply=at in (1, 5, 9)) for at, cue in enumerate(plain)]
    assert set(cue_speakers(prints, plain, None).people) == {-1}
    assert cue_speakers(prints, dashed, None).people == tuple(-1 - person for person in people)
