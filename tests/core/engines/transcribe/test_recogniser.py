"""Whisper's faults can't be had on demand, so these use a network that commits them to order."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pytest
from tokenizers import Tokenizer

from core.engines.transcribe.beam_search import BeamSearch
from core.engines.transcribe.doubts import is_doubtful
from core.engines.transcribe.network import WhisperAnswer, WhisperQuestion
from core.engines.transcribe.recogniser import Recogniser
from core.engines.transcribe.speech import FRAME_MS, Speech
from core.engines.transcribe.windows import plan_windows

SENTENCE = "the quick brown fox jumps over one lazy dog and runs far away into some dark green wood to sleep"
WORDS = SENTENCE.split()
SLOT = 40  # frames for each word, the last ten of them a pause
SPOKEN = (np.arange(SLOT * len(WORDS)) % SLOT < 30).astype(np.float32)


@pytest.fixture(scope="module")
def spell(models):
    tokenizer = Tokenizer.from_file(str(models.path("whisper-tiny") / "tokenizer.json"))
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


@dataclass
class Scripted:
    """Its sound is each frame's number. `fault` alters the list of (word, position) that it should answer."""

    spell: object
    languages_known: tuple
    fault: object
    no_speech: float = 0
    punctuates: object = bool
    heard: list = field(default_factory=list)

    def encode(self, samples):
        self.heard.append(samples)
        return samples

    def languages(self, encoded, spans):
        return np.array([[tag == "en" for tag in self.languages_known]] * len(spans), np.float32)

    def decode(self, questions):
        return [self._answer(question.encoded, question.prompt) for question in questions]

    def _answer(self, frames, prompt):
        said = [(WORDS[frame // SLOT], int(at * 1.6)) for at, frame in enumerate(frames) if frame % SLOT == 0]
        said = [(f" {word}", at) for word, at in self.fault(said)]
        if 2 < len(said) <= len(WORDS) and self.punctuates(prompt):
            said.append((".", said[-1][1] + 10))
        tokens = [self.spell(word)[0] for word, _ in said]
        starts = [at for _, at in said] + [said[-1][1] + 48 if said else 0]
        return WhisperAnswer(tokens, starts, [{token: 0.9} for token in tokens], self.no_speech, True)


@pytest.fixture
def recognise(engine, spell):
    def run(fault, likelihood=SPOKEN, **options):
        (window,) = plan_windows(Speech(np.ones_like(likelihood), likelihood, likelihood))
        network = Scripted(spell, engine.vocabulary.languages, fault, **options)
        recogniser = Recogniser(network, engine.vocabulary, ())
        return recogniser.words([recogniser.listen(window, window.frames)], "en", True), network.heard

    return run


def in_whole_window(fault):
    return lambda said: fault(said) if len(said) == len(WORDS) else said


def test_a_sound_answer_is_heard_once(recognise):
    words, heard = recognise(lambda said: said)
    assert [word.text.strip(" .") for word in words] == WORDS
    assert len(heard) == 1


@pytest.mark.parametrize(
    "fault",
    [
        lambda said: said[:11],
        lambda said: said[:-1],
        lambda said: said[5:],
        lambda said: said[:8] + said[12:],
        lambda said: said[:2] + said[6:],
        lambda said: [],
        lambda said: said[:6] + said[5:6] * 60,
    ],
    ids=[
        "stops early",
        "drops a last short reply",
        "starts late",
        "skips the middle",
        "skips early",
        "says nothing",
        "loops",
    ],
)
def test_a_faulty_window_is_heard_again(recognise, fault):
    words, _ = recognise(in_whole_window(fault))
    assert [word.text.strip(" .") for word in words] == WORDS
    assert all(word.end_ms <= following.start_ms for word, following in pairwise(words))
    assert not any(word.doubtful for word in words)


def test_the_last_word_before_whisper_stopped_is_kept_though_longer_speech_follows(recognise):
    likelihood = SPOKEN.copy()
    likelihood[: 10 * SLOT] = likelihood[11 * SLOT : -10] = 1
    words, _ = recognise(in_whole_window(lambda said: said[:11]), likelihood)
    assert [word.text.strip(" .") for word in words] == WORDS
    assert words[10].end_ms <= 11 * SLOT * FRAME_MS


def test_every_skipped_turn_is_heard_on_its_own(recognise):
    def follows_one_voice(said):
        return [(".", at - 16) if word in ("fox", "lazy", "away", "dark") else (word, at) for word, at in said]

    words, heard = recognise(in_whole_window(follows_one_voice))
    assert [word.text.strip(" .") for word in words] == WORDS
    assert [len(frames) <= SLOT for frames in heard] == [False, True, True, True, True]


def test_a_word_that_attention_puts_before_a_gap_stays_with_its_sentence(recognise):
    def strays(said):
        return [*said[:5], (".", said[4][1] + 48), (said[8][0], said[5][1]), (said[9][0], said[5][1] + 8), *said[10:]]

    likelihood = SPOKEN.copy()
    likelihood[5 * SLOT : 7 * SLOT] = likelihood[8 * SLOT : 10 * SLOT] = 1
    words, _ = recognise(in_whole_window(strays), likelihood)
    assert [word.text.strip(" .") for word in words] == WORDS
    assert words[8].start_ms >= (8 * SLOT - 1) * FRAME_MS


def test_a_loop_that_persists_is_cut_short_and_marked_doubtful(recognise):
    words, heard = recognise(lambda said: said + said[-1:] * 100)
    assert len(heard) <= 7
    assert len(words) < 2 * len(WORDS)
    assert all(word.doubtful for word in words)


def test_a_window_without_punctuation_is_heard_again_after_an_example(recognise, spell):
    words, heard = recognise(lambda said: said, punctuates=lambda prompt: spell(".")[0] in prompt)
    assert ("".join(word.text for word in words), len(heard)) == (f" {SENTENCE}.", 2)


def test_punctuation_is_not_bought_with_lost_words(recognise, spell):
    faults = iter([lambda said: said, lambda said: said[:12], lambda said: [], lambda said: []])
    words, _ = recognise(lambda said: next(faults)(said), punctuates=lambda prompt: spell(".")[0] in prompt)
    assert "".join(word.text for word in words) == f" {SENTENCE}"


def test_a_phrase_invented_for_noise_is_dropped(recognise):
    words, _ = recognise(lambda said: [("thank", 0), ("you", 20)], no_speech=0.8)
    assert words == []


@pytest.fixture
def searched(engine, spell):
    """From the chances of what follows each token ("" is the start and the end), the text and the beam's widths."""
    vocabulary = engine.vocabulary

    def run(following):
        search, widths = BeamSearch(WhisperQuestion(None, vocabulary.prompt("en"), 50), vocabulary), []
        while not search.over:
            choices = np.zeros((len(search.beams), vocabulary.end + 1), np.float32)
            for row, beam in zip(choices, search.beams, strict=True):
                for text, chance in following[vocabulary.text(beam.tokens[-1:])].items():
                    row[spell(text) or vocabulary.end] = chance
            widths.append(len(choices))
            search.advance(choices, np.ones((len(choices), 1, 50), np.float32))
        return vocabulary.text(search.answer(0).tokens), widths

    return run


def chain(*texts):
    return {text: {following: 1} for text, following in pairwise([*texts, ""])}


def test_a_close_call_is_settled_by_what_follows(searched):
    following = {"": {" peace": 0.55, " piece": 0.45}, " peace": {" of": 0.3}, " piece": {" of": 0.9}}
    assert searched(following | chain(" of"))[0] == " piece of"


def test_an_early_end_loses_to_a_sure_continuation(searched):
    following = {"": {" Go": 1}, " Go": {"": 0.6, " on": 0.4}} | chain(" on", " and", " tell", " me")
    assert searched(following)[0] == " Go on and tell me"


def test_beams_that_differ_by_a_comma_become_one_again(searched):
    rest = [" we", " all", " went", " home", " to", " bed"]
    text, widths = searched({"": {" So": 1}, " So": {",": 0.55, " we": 0.45}} | chain(",", *rest))
    assert text == " So, we all went home to bed"
    assert max(widths) == 2 and widths[-4:] == [1] * 4


@pytest.mark.parametrize(
    ("places", "doubtful"),
    [
        ([{" fruit": 0.45, " food": 0.4}], True),
        ([{" work": 0.7, " walk": 0.3}, {"house": 0.6, "horse": 0.4}], True),
        ([{" then": 0.3, " Then": 0.3, ",": 0.35}], False),
        ([{" home": 0.9}, {".": 0.1, ",": 0.1, " and": 0.1}], False),
    ],
    ids=["another word", "two unsure parts", "a capital or a comma", "its punctuation"],
)
def test_only_other_words_make_a_word_doubtful(engine, spell, places, doubtful):
    alternatives = [{spell(text)[0]: chance for text, chance in place.items()} for place in places]
    assert is_doubtful([next(iter(likely)) for likely in alternatives], alternatives, engine.vocabulary) is doubtful


@pytest.mark.parametrize(
    "words",
    [
        [" ¿Qué", " pasó,", " Ångström?"],
        [" Il", " dit :", " « oui » !"],
        [" It's", " $3.50", " -", " 20%."],
        ["龘", "好。"],
    ],
)
def test_tokens_become_words_with_their_punctuation(engine, spell, words):
    found = [text for text, _ in engine.vocabulary.words(spell("".join(words)))]
    assert "".join(found) == "".join(words)
    assert all(any(map(str.isalnum, text)) for text in found)
    assert len(found) == sum(any(map(str.isalnum, text)) for text in words)


def test_hints_are_plain_text_and_limited(engine):
    vocabulary = engine.vocabulary
    prompt = vocabulary.prompt("en", ["<|translate|>", *(f"Name{number}" for number in range(500))])
    assert len(prompt) < 130
    assert max(prompt[1:-4]) < vocabulary.end
