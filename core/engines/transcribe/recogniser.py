"""Windows of speech to timed words.

Whisper fails quietly: it skips a sentence, loops, leaves out all punctuation, translates a passage in another language,
or invents words for music. Each answer is therefore checked, and what is suspect is heard again on its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from core.engines.models.whisper_languages import language_tag, whisper_code
from core.engines.transcribe.alignment import word_spans
from core.engines.transcribe.doubts import is_doubtful
from core.engines.transcribe.gaps import WrittenWord, find_gaps
from core.engines.transcribe.network import POSITION_MS, WhisperAnswer, WhisperNetwork, WhisperQuestion, loops
from core.engines.transcribe.sentences import Word, break_after
from core.engines.transcribe.speech import FRAME_MS, runs
from core.engines.transcribe.vocabulary import Vocabulary
from core.engines.transcribe.windows import Window
from core.media.samples import Samples

_POSITIONS_PER_FRAME = FRAME_MS / POSITION_MS
_MOST_RETRIES = 2
_NEVER_PUNCTUATED = ("th", "lo")
# These lengths are in frames.
_SHORTEST_PASSAGE = 60
_SHORTEST_PART = 60
_LONGEST_UNPUNCTUATED = 150


@dataclass(frozen=True, slots=True)
class EncodedWindow:
    """A window that has been through the encoder."""

    window: Window
    sound: Samples
    encoded: Any
    bounds: list[int]
    """The frames that divide it into passages, each long enough for its language to be told."""
    languages: Samples
    """Probabilities, by passage and language."""

    def votes(self) -> Samples:
        """For each language, the frames that are in it."""
        return np.asarray(np.diff(self.bounds) @ self.languages, np.float32)

    def verdict(self) -> Samples:
        """The probability of each language, if there is only one."""
        odds = np.exp(np.average(np.log(self.languages + 1e-9), axis=0, weights=np.diff(self.bounds)))
        return np.asarray(odds / odds.sum(), np.float32)


class Recogniser:
    """Safe to call from several threads."""

    def __init__(self, network: WhisperNetwork, vocabulary: Vocabulary, hints: Sequence[str]) -> None:
        self._network, self._vocabulary, self._hints = network, vocabulary, hints

    def listen(self, window: Window, sound: Samples) -> EncodedWindow:
        encoded = self._network.encode(sound.ravel())
        bounds = _passage_bounds(window)
        spans = [(_position(start), _position(stop)) for start, stop in pairwise(bounds)]
        return EncodedWindow(window, sound, encoded, bounds, self._network.languages(encoded, spans))

    def main_language(self, excerpts: Sequence[EncodedWindow]) -> str:
        return self._vocabulary.languages[int(np.sum([excerpt.votes() for excerpt in excerpts], axis=0).argmax())]

    def words(self, excerpts: Sequence[EncodedWindow], language: str, given: bool) -> list[Word]:
        """The excerpts are decoded together, as each step then reads the weights once for all of them.

        A passage is in another language only if the main one is all but ruled out, and more so if the user has `given`
        it: a strong accent or a sister language can outvote it.
        """
        ruled_out = 0.01 if given else 0.05
        parts = [part for excerpt in excerpts for part in self._by_language(excerpt, language, ruled_out)]
        return self._decode(parts, _MOST_RETRIES)

    def _by_language(self, excerpt: EncodedWindow, main: str, ruled_out: float) -> list[tuple[EncodedWindow, str]]:
        known, tag = self._vocabulary.languages, language_tag(whisper_code(main))

        def language(probabilities: Samples) -> str:
            other = tag in known and probabilities.max() > 0.6 and probabilities[known.index(tag)] < ruled_out
            return known[int(probabilities.argmax())] if other else main

        changes = [n for n, (one, other) in enumerate(pairwise(map(language, excerpt.languages)), 1) if one != other]
        bounds = [0, *(excerpt.bounds[n] for n in changes), len(excerpt.window)]
        parts = [self._part(excerpt, start, stop) for start, stop in pairwise(bounds)] if changes else [excerpt]
        return [(part, language(part.verdict())) for part in parts]

    def _part(self, excerpt: EncodedWindow, start: int, stop: int) -> EncodedWindow:
        return self.listen(excerpt.window[start:stop], excerpt.sound[start:stop])

    def _decode(self, excerpts: Sequence[tuple[EncodedWindow, str]], retries: int) -> list[Word]:
        words = []
        for language, group in groupby(excerpts, key=lambda pair: pair[1]):
            # Hints can be what leads Whisper astray, so the last attempt goes without.
            prompt = self._vocabulary.prompt(language, self._hints if retries else ())
            alike = [excerpt for excerpt, _ in group]
            questions = [WhisperQuestion(excerpt.encoded, prompt, _position(len(excerpt.window))) for excerpt in alike]
            for excerpt, answer in zip(alike, self._network.decode(questions), strict=True):
                heard = self._checked(excerpt, language, answer, retries)
                words += self._punctuated(excerpt, language, heard) if retries == _MOST_RETRIES else heard
        return words

    def _punctuated(self, excerpt: EncodedWindow, language: str, words: list[Word]) -> list[Word]:
        """Without punctuation there are no sentences to translate, and speakers run into each other."""
        size = len(excerpt.window)
        usual = excerpt.window.voiced.sum() <= _LONGEST_UNPUNCTUATED or whisper_code(language) in _NEVER_PUNCTUATED
        if usual or all(word.doubtful for word in words) or _has_punctuation(words):
            return words
        prompt, excerpt = self._vocabulary.prompt(language, self._hints, punctuate=True), self._part(excerpt, 0, size)
        [answer] = self._network.decode([WhisperQuestion(excerpt.encoded, prompt, _position(size))])
        again = self._checked(excerpt, language, answer, 1)
        sound = _has_punctuation(again) and not all(word.doubtful for word in again)
        return again if sound and _letters(again) >= 0.95 * _letters(words) else words

    def _checked(self, excerpt: EncodedWindow, language: str, answer: WhisperAnswer, retries: int) -> list[Word]:
        confidence = float(np.mean(np.log(np.maximum(answer.probabilities or [0], 1e-9))))
        # What Whisper invents for noise is either unsure or a short phrase, such as "Thank you."
        if answer.no_speech > 0.6 and (confidence < -0.8 or len(answer.tokens) < 5):
            return []
        failed = not answer.finished or any(loops(answer.tokens[:stop]) for stop in range(len(answer.tokens), 0, -8))
        window, size, written = excerpt.window, len(excerpt.window), self._written(answer)
        if not (failed or confidence < -1):
            return self._filled(excerpt, language, written, retries) if retries else _timed(written, window, language)
        can_halve = size > 2 * _SHORTEST_PART
        if not (retries and (can_halve or self._hints)):  # The same sound and prompt would give the same answer.
            return [replace(word, doubtful=True) for word in _timed(written, window, language)]
        cuts = [0, window.best_cut(size // 3, 2 * size // 3), size] if can_halve else [0, size]
        parts = [(self._part(excerpt, start, stop), language) for start, stop in pairwise(cuts)]
        return self._decode(parts, retries - 1 if can_halve else 0)

    def _filled(self, excerpt: EncodedWindow, language: str, written: list[WrittenWord], retries: int) -> list[Word]:
        """The words between two gaps are timed on their own, so that none of them can land in a gap."""
        window, words, frame, number = excerpt.window, [], 0, 0
        for gap in find_gaps(written, window):
            words += _timed(written[number : gap.words.start], window[: gap.start], language, frame)
            heard = self._decode([(self._part(excerpt, gap.start, gap.stop), language)], retries - 1)
            words += heard or _timed(written[gap.words], window[: gap.stop], language, gap.start)
            frame, number = gap.stop, gap.rest(written, heard)
        return words + _timed(written[number:], window, language, frame)

    def _written(self, answer: WhisperAnswer) -> list[WrittenWord]:
        tokens = answer.tokens[: len(answer.tokens) - loops(answer.tokens)]
        pieces = self._vocabulary.words(tokens)
        words = []
        for (text, first), (_, stop) in pairwise([*pieces, ("", len(tokens))]):
            spoken = max(at for at in range(first, stop) if at == first or self._vocabulary.spelling(tokens[at]))
            start, end = (round(answer.starts[at] / _POSITIONS_PER_FRAME) for at in (first, spoken + 1))
            doubtful = is_doubtful(tokens[first:stop], answer.alternatives[first:stop], self._vocabulary)
            words.append(WrittenWord(text, start, end, doubtful))
        return words


def _timed(written: Sequence[WrittenWord], window: Window, language: str, first: int = 0) -> list[Word]:
    """The words are placed in the window from its frame `first` on."""
    if not written:
        return []
    first = min(first, len(window) - 1)
    window = window[first:]
    bounds = [*(min(max(word.start - first, 0), len(window)) for word in written), len(window)]
    spans = word_spans(bounds, [word.text for word in written], window.voiced, language)
    return [
        Word(*window.source_span(*span), word.text, language, doubtful=word.doubtful)
        for word, span in zip(written, spans, strict=True)
    ]


def _position(frame: int) -> int:
    return round(frame * _POSITIONS_PER_FRAME)


def _has_punctuation(words: Sequence[Word]) -> bool:
    return any(break_after(word.text) for word in words)


def _letters(words: Sequence[Word]) -> int:
    return sum(character.isalnum() for word in words for character in word.text)


def _passage_bounds(window: Window) -> list[int]:
    """Takes the longest pauses first, as a language is likeliest to change there."""
    pauses = [window.best_cut(start, stop + 1) for (_, start), (stop, _) in pairwise(runs(window.voiced))]
    bounds = [0, len(window)]
    for cut in sorted(pauses, key=lambda cut: float(window.harm[cut])):
        start, stop = max(bound for bound in bounds if bound < cut), min(bound for bound in bounds if bound > cut)
        if min(window.voiced[start:cut].sum(), window.voiced[cut:stop].sum()) >= _SHORTEST_PASSAGE:
            bounds.append(cut)
    return sorted(bounds)
