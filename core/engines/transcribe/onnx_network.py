"""Whisper on ONNX Runtime, with the graphs that graphs.py writes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.engines.transcribe.alignment import token_starts
from core.engines.transcribe.network import Answer, Question, loops
from core.engines.transcribe.runtime import open_graph
from core.engines.transcribe.spectra import whisper_features
from core.engines.transcribe.vocabulary import Vocabulary
from core.media.decode import Samples

ENCODER = "encoder.onnx"
DECODER = "decoder.onnx"
PROBE = "saturation.onnx"
HEAD_SIZE = 64
POSITIONS = 1500

Tensors = dict[str, np.ndarray]


@dataclass(slots=True)
class _Draft:
    question: Question
    no_speech: float = 0
    tokens: list[int] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    attention: list[Samples] = field(default_factory=list)
    finished: bool = False

    def answer(self) -> Answer:
        starts = token_starts(np.stack(self.attention, axis=1)[..., : self.question.positions])
        return Answer(self.tokens, starts, self.probabilities, self.no_speech, self.finished)


class OnnxNetwork:
    def __init__(self, folder: Path, vocabulary: Vocabulary, encoder_threads: int, decoder_threads: int) -> None:
        self._vocabulary = vocabulary
        config = json.loads((folder / "config.json").read_bytes())
        self._never = np.array([token for token in config["suppress_ids"] if token < vocabulary.end])
        self._never_first = np.array(config["suppress_ids_begin"])
        self._encoder = open_graph(folder / ENCODER, encoder_threads, unsigned_weights=_saturates(folder))
        self._decoder = open_graph(folder / DECODER, decoder_threads)
        self._bands = self._encoder.get_inputs()[0].shape[1]
        self._sound_names = [output.name for output in self._encoder.get_outputs()]
        self._past_heads = {past.name: past.shape[1] for past in self._decoder.get_inputs() if "past" in past.name}

    def encode(self, samples: Samples) -> Tensors:
        outputs = self._encoder.run(None, {"features": whisper_features(samples, self._bands)})
        return dict(zip(self._sound_names, outputs, strict=True))

    def languages(self, encoded: Tensors, spans: Sequence[tuple[int, int]]) -> Samples:
        mask = np.full((len(spans), 1, 1, POSITIONS), -1e4, np.float32)
        for row, (start, stop) in zip(mask, spans, strict=True):
            row[..., start:stop] = 0
        tokens = np.full((len(spans), 1), self._vocabulary.start)
        logits, _ = self._step(tokens, 0, [0], encoded | self._no_past(len(spans)) | {"mask": mask})
        return _softmax(logits[:, 0, self._vocabulary.start + 1 :][:, : len(self._vocabulary.languages)])

    def decode(self, questions: Sequence[Question]) -> list[Answer]:
        vocabulary = self._vocabulary
        going = drafts = [_Draft(question) for question in questions]
        state = {name: np.concatenate([question.encoded[name] for question in questions]) for name in self._sound_names}
        state |= self._no_past(len(questions)) | {"mask": np.zeros((len(questions), 1, 1, POSITIONS), np.float32)}
        place = len(questions[0].prompt)
        asked = [questions[0].prompt.index(vocabulary.start), place - 1]
        logits, attention = self._step(np.array([question.prompt for question in questions]), 0, asked, state)
        for draft, probabilities in zip(drafts, _softmax(logits[:, 0]), strict=True):
            draft.no_speech = float(probabilities[vocabulary.no_speech])
        logits[..., self._never_first] = -np.inf
        while True:
            logits[..., self._never] = -np.inf
            choices = _softmax(logits[:, -1, : vocabulary.end + 1])
            kept = [row for row, draft in enumerate(going) if self._extend(draft, choices[row], attention[row])]
            if not kept:
                return [draft.answer() for draft in drafts]
            if len(kept) < len(going):
                going = [going[row] for row in kept]
                state = {name: tensor[kept] for name, tensor in state.items()}
            logits, attention = self._step(np.array([draft.tokens[-1:] for draft in going]), place, [0], state)
            place += 1

    def _extend(self, draft: _Draft, choices: Samples, attention: Samples) -> bool:
        """Whether the draft goes on."""
        token = int(choices.argmax())
        draft.attention.append(attention)
        draft.finished = token == self._vocabulary.end
        if draft.finished or len(draft.tokens) >= draft.question.most_tokens or loops(draft.tokens):
            return False
        draft.tokens.append(token)
        draft.probabilities.append(float(choices[token]))
        return True

    def _no_past(self, batch: int) -> Tensors:
        return {name: np.zeros((batch, heads, 0, HEAD_SIZE), np.float32) for name, heads in self._past_heads.items()}

    def _step(self, tokens: np.ndarray, place: int, asked: list[int], state: Tensors) -> tuple[Samples, Samples]:
        """Moves `state` on. Gives the logits after the `asked` tokens, and the last token's attention to the sound."""
        inputs = {"tokens": tokens, "places": np.arange(place, place + tokens.shape[1]), "asked": np.array(asked)}
        *present, logits, attention = self._decoder.run(None, state | inputs)
        state.update(zip(self._past_heads, present, strict=True))
        return logits, attention


def _saturates(folder: Path) -> bool:
    """On x86 without VNNI, products with signed weights come out wrong. Unsigned ones are right, but slower."""
    (product,) = open_graph(folder / PROBE).run(None, {"rows": np.full((2, 64), 255, np.uint8)})
    return bool((product != 64 * 255 * 127).any())


def _softmax(logits: Samples) -> Samples:
    # The floor keeps clear of subnormal numbers, which are slow.
    weights = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -60))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
