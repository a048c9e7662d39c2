"""Whisper on CTranslate2: for CUDA, and for model folders that hold only CTranslate2's format."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ctranslate2 import StorageView
from ctranslate2.models import Whisper

from core.engines.models.whisper_languages import language_tag
from core.engines.transcribe.network import BEAM_WIDTH, WhisperAnswer, WhisperQuestion
from core.engines.transcribe.spectra import whisper_features
from core.engines.transcribe.teacher_forcing import Choice, DecodedFollowing, Following
from core.engines.transcribe.vocabulary import Vocabulary
from core.media.samples import Samples


class CTranslateNetwork:
    def __init__(self, folder: Path, vocabulary: Vocabulary, device: str, workers: int, threads: int) -> None:
        self._vocabulary = vocabulary
        # Activations in float32 on either device, as they pass through NumPy between the encoder and the decoder.
        self._model = Whisper(
            str(folder), device, compute_type="int8_float32", inter_threads=workers, intra_threads=threads
        )

    def share_among(self, workers: int) -> None:
        """CTranslate2's threads are fixed when the model loads."""

    def encode(self, samples: Samples) -> Samples:
        features = StorageView.from_array(whisper_features(samples, self._model.n_mels))
        return np.array(self._model.encode(features, to_cpu=True))

    def languages(self, encoded: Samples, spans: Sequence[tuple[int, int]]) -> Samples:
        rows = []
        for start, stop in spans:
            # CTranslate2 takes input that is as long as the spectrum is high for a spectrum, and encodes it again.
            part = np.ascontiguousarray(encoded[:, start : stop - (stop - start == self._model.n_mels)])
            (found,) = self._model.detect_language(StorageView.from_array(part))
            by_tag = {language_tag(token.strip("<|>")): probability for token, probability in found}
            rows.append([by_tag.get(tag, 0) for tag in self._vocabulary.languages])
        return np.array(rows, np.float32)

    def decode(self, questions: Sequence[WhisperQuestion]) -> list[WhisperAnswer]:
        encoded = StorageView.from_array(np.concatenate([question.encoded for question in questions]))
        prompts = [question.prompt for question in questions]
        # CTranslate2 generates at most half of `max_length`.
        most = min(max(question.most_tokens for question in questions), 224)
        results = self._model.generate(encoded, prompts, beam_size=BEAM_WIDTH, return_no_speech_prob=True)
        answers = []
        for question, result in zip(questions, results, strict=True):
            tokens = [token for token in result.sequences_ids[0][:most] if token < self._vocabulary.end]
            starts, probabilities = self._align(question, tokens) if tokens else ([0], [])
            alternatives = [{token: chance} for token, chance in zip(tokens, probabilities, strict=True)]
            answers.append(WhisperAnswer(tokens, starts, alternatives, result.no_speech_prob, len(tokens) < most))
        return answers

    def follow(self, question: WhisperQuestion, tokens: list[int]) -> Following:
        def decode() -> tuple[list[Choice], list[int]]:
            (answer,) = self.decode([question])
            return list(map(Choice, answer.tokens, answer.alternatives)), answer.starts

        _, chances = self._align(question, tokens)
        led = [Choice(token, {token: chance}) for token, chance in zip(tokens, chances, strict=True)]
        return DecodedFollowing(led, decode)

    def rest(self) -> None:
        """CTranslate2 manages this by itself."""

    def _align(self, question: WhisperQuestion, tokens: list[int]) -> tuple[list[int], list[float]]:
        encoded = StorageView.from_array(question.encoded)
        (result,) = self._model.align(encoded, question.prompt[-4:-1], [tokens], 2 * question.positions)
        rows, positions = np.array(result.alignments).T
        firsts = np.minimum(np.searchsorted(rows, np.arange(len(tokens) + 1)), len(rows) - 1)
        return positions[firsts].tolist(), result.text_token_probs
