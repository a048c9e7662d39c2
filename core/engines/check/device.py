"""Listening back on this computer.

Each text is teacher-forced through Whisper, which gives the surprisal of each word. Only a line with a surprising word
is then transcribed, and Whisper is never shown that line's own words while it does so.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np

from core.engines.check.interface import CheckRequest, Finding, Reading
from core.engines.check.misreading import (
    Judgement,
    WeighedWord,
    differences,
    is_suspicious,
    judge,
    text_of,
    weighed_words,
)
from core.engines.check.passages import (
    LONGEST,
    MOST_TOKENS,
    POSITION,
    Passage,
    as_whisper_writes,
    first_part,
    joined,
    packed,
)
from core.engines.check.phoneme_distance import phonemes_of
from core.engines.models.folder import ModelFolder
from core.engines.transcribe.loading import LoadedWhisper, load_whisper, unused_card_notice
from core.engines.transcribe.network import WhisperQuestion
from core.engines.transcribe.teacher_forcing import Following
from core.errors import DubroomError
from core.futures import results_in_order
from core.media.decode import SPEECH_RATE, speech_blocks
from core.media.samples import Samples
from core.notices import notify

_SHORTEST_PART = 2 * SPEECH_RATE
_SPARE_TOKENS = 24
_DERAILING = 10
"""A recording that is more phonemes than this from its text makes Whisper lose its place in the window."""


@dataclass(frozen=True, slots=True)
class _Heard:
    passage: Passage
    judgement: Judgement
    text: str


def load(model_id: str, models: ModelFolder) -> None:
    load_whisper(models, model_id)


def check(request: CheckRequest, models: ModelFolder) -> Iterator[Finding]:
    """Yield the findings in the order of the readings. Only the windows that are being worked on are held as sound."""
    whisper = load_whisper(models, request.model)
    if whisper.cuda_failure:
        notify(unused_card_notice(whisper.cuda_failure))
    whisper.network.share_among(min(whisper.workers, len(request.readings)))
    listener, pool = _Listener(whisper, request.language), ThreadPoolExecutor(whisper.workers, "check")
    windows = packed(passage for reading in request.readings for passage in listener.passages(reading))
    tasks = (pool.submit(listener.hear, window) for window in windows)
    parts: list[_Heard] = []
    try:
        for heard in chain.from_iterable(results_in_order(tasks, 2 * whisper.workers)):
            parts.append(heard)
            if heard.passage.is_last:
                yield _finding(parts, request.language)
                parts = []
    finally:
        pool.shutdown(cancel_futures=True)
        whisper.network.rest()


class _Listener:
    """Compares recordings with their texts. Several threads may call it at once."""

    def __init__(self, whisper: LoadedWhisper, language: str) -> None:
        self._network, self._vocabulary, self._language = whisper.network, whisper.vocabulary, language
        self._prompt = whisper.vocabulary.prompt(language)

    def passages(self, reading: Reading) -> Iterator[Passage]:
        """A long recording is cut in its pauses, and its text where a transcript of each part ends."""
        try:
            sound = np.concatenate(list(speech_blocks(reading.path, None)))
        except (DubroomError, OSError):
            return  # The recording was cleared away meanwhile, and its line needs a voice again.
        tokens = self._vocabulary.encode(as_whisper_writes(reading.text))
        while len(sound) > LONGEST or (len(tokens) > MOST_TOKENS and len(sound) > 2 * _SHORTEST_PART):
            share = min(0.8, 0.8 * MOST_TOKENS / max(len(tokens), 1))
            cut = first_part(sound, min(LONGEST, max(int(share * len(sound)), _SHORTEST_PART)))
            said = self._tokens_said(sound[:cut], tokens[:MOST_TOKENS])
            yield Passage(reading, sound[:cut], tokens[:said], is_last=False)
            sound, tokens = sound[cut:], tokens[said:]
        yield Passage(reading, sound, tokens[:MOST_TOKENS])

    def hear(self, window: Sequence[Passage]) -> list[_Heard]:
        sound, spans = joined(window)
        question, vocabulary = self._question(sound), self._vocabulary
        texts = [passage.tokens for passage in window]
        followed, following = list(texts), self._follow(question, texts)
        found = []
        for number, (passage, span) in enumerate(zip(window, spans, strict=True)):
            at, expected = self._expected(following, followed, number)
            if is_suspicious(expected) and followed != texts:
                followed, following = list(texts), self._follow(question, texts)
                at, expected = self._expected(following, followed, number)
            if not is_suspicious(expected):
                found.append(_Heard(passage, Judgement(), text_of(expected)))
                continue
            choices = following.heard(at, *span, min(2 * len(passage.tokens) + _SPARE_TOKENS, MOST_TOKENS))
            heard = weighed_words(choices, vocabulary)
            found.append(_Heard(passage, judgement := judge(expected, heard, self._language), text_of(heard)))
            # Forced through words that were never said, Whisper would doubt the window's next line too.
            has_room = sum(map(len, texts)) + len(choices) - len(passage.tokens) <= MOST_TOKENS + _SPARE_TOKENS
            if judgement.missed and judgement.distance > _DERAILING and has_room:
                texts[number] = [choice.token for choice in choices]
        return found

    def _follow(self, question: WhisperQuestion, texts: Sequence[list[int]]) -> Following:
        return self._network.follow(question, list(chain(*texts)) or self._vocabulary.encode("."))

    def _expected(self, following: Following, texts: Sequence[list[int]], number: int) -> tuple[int, list[WeighedWord]]:
        """Where one of the texts that were followed begins, and its words."""
        at = sum(map(len, texts[:number]))
        return at, weighed_words(following.led[at : at + len(texts[number])], self._vocabulary)

    def _tokens_said(self, sound: Samples, tokens: list[int]) -> int:
        (answer,) = self._network.decode([self._question(sound)])
        heard, words = [word for word, _ in self._vocabulary.words(answer.tokens)], self._vocabulary.words(tokens)
        expected = [word for word, _ in words[: 2 * len(heard) + 1]]
        said = len(expected)
        for ours, theirs in differences(expected, heard):
            if ours.stop == len(expected):
                said = min(said, ours.start + theirs.stop - theirs.start)
        return words[said][1] if said < len(words) else len(tokens)

    def _question(self, sound: Samples) -> WhisperQuestion:
        return WhisperQuestion(self._network.encode(sound), self._prompt, len(sound) // POSITION)


def _finding(parts: Sequence[_Heard], language: str) -> Finding:
    reading, apart = parts[0].passage.reading, sum(part.judgement.distance for part in parts)
    mismatch = apart and min(1, apart / max(len(phonemes_of(reading.text, language)), 1))
    missed = tuple(dict.fromkeys(word for part in parts for word in part.judgement.missed))
    return Finding(reading, bool(missed), mismatch, "".join(part.text for part in parts).strip(), missed)
