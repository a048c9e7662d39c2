"""Listening back on this computer.

Whisper is led along each text, which tells how surprised it is by each word. Only a line that surprises it is then
transcribed, and Whisper is never shown that line's own words while it does so.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np

from core.engines.check.interface import CheckRequest, Finding, Reading
from core.engines.check.judging import Judgement, differences, expected_words, is_suspicious, judge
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
from core.engines.check.sounds import sounds_of
from core.engines.models.folder import ModelFolder
from core.engines.transcribe.loading import LoadedWhisper, load_whisper, unused_card_notice
from core.engines.transcribe.network import Question
from core.errors import DubroomError
from core.media.decode import SPEECH_RATE, speech_blocks
from core.media.samples import Samples
from core.notices import notify

_SHORTEST_PART = 2 * SPEECH_RATE


@dataclass(frozen=True, slots=True)
class _Heard:
    passage: Passage
    judgement: Judgement
    text: str


def load(model_id: str, models: ModelFolder) -> None:
    load_whisper(models, model_id)


def check(request: CheckRequest, models: ModelFolder) -> Iterator[Finding]:
    """In the order of the readings. Memory stays flat: only the windows that are being worked on are held as sound."""
    whisper = load_whisper(models, request.model)
    if whisper.cuda_failure:
        notify(unused_card_notice(whisper.cuda_failure))
    listener, pool = _Listener(whisper, request.language), ThreadPoolExecutor(whisper.workers, "check")
    windows = packed(passage for reading in request.readings for passage in listener.passages(reading))
    tasks = (pool.submit(listener.hear, window) for window in windows)
    working: deque[Future[list[_Heard]]] = deque()
    parts: list[_Heard] = []
    try:
        while True:
            working.extend(islice(tasks, 2 * whisper.workers - len(working)))
            if not working:
                break
            for heard in working.popleft().result():
                parts.append(heard)
                if heard.passage.is_last:
                    yield _finding(parts, request.language)
                    parts = []
    finally:
        pool.shutdown(cancel_futures=True)
    whisper.network.rest()


class _Listener:
    """Safe to call from several threads."""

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
        led = [token for passage in window for token in passage.tokens]
        following = self._network.follow(self._question(sound), led or self._vocabulary.encode("."))
        found, at = [], 0
        for passage, span in zip(window, spans, strict=True):
            count = len(passage.tokens)
            expected = expected_words(passage.tokens, following.alternatives[at : at + count], self._vocabulary)
            if is_suspicious(expected):
                words = self._words(following.heard(at, *span, min(2 * count + 24, MOST_TOKENS)))
                found.append(_Heard(passage, judge(expected, words, self._language), "".join(words)))
            else:
                found.append(_Heard(passage, Judgement(), self._vocabulary.text(passage.tokens)))
            at += count
        return found

    def _tokens_said(self, sound: Samples, tokens: list[int]) -> int:
        (answer,) = self._network.decode([self._question(sound)])
        heard, expected = self._words(answer.tokens), self._vocabulary.words(tokens)
        expected = expected[: 2 * len(heard) + 1]
        said = len(expected)
        for ours, theirs in differences([word for word, _ in expected], heard):
            if ours.stop == len(expected):
                said = min(said, ours.start + theirs.stop - theirs.start)
        return expected[said][1] if said < len(expected) else len(tokens)

    def _question(self, sound: Samples) -> Question:
        return Question(self._network.encode(sound, False), self._prompt, len(sound) // POSITION)

    def _words(self, tokens: Sequence[int]) -> list[str]:
        return [word for word, _ in self._vocabulary.words(tokens)]


def _finding(parts: Sequence[_Heard], language: str) -> Finding:
    reading, apart = parts[0].passage.reading, sum(part.judgement.distance for part in parts)
    mismatch = apart and min(1, apart / max(len(sounds_of(reading.text, language)), 1))
    if not any(part.judgement.misread for part in parts):
        return Finding(reading, False, mismatch)
    missed = tuple(dict.fromkeys(word for part in parts for word in part.judgement.missed))
    return Finding(reading, True, mismatch, "".join(part.text for part in parts).strip(), missed)
