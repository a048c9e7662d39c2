"""Whisper on ONNX Runtime, with the graphs that graphs.py writes."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from onnxruntime import RunOptions

from core.engines.onnx_runtime import open_graph, saturates
from core.engines.sizing import shared_threads
from core.engines.transcribe.beam_search import BeamSearch
from core.engines.transcribe.network import WhisperAnswer, WhisperQuestion
from core.engines.transcribe.spectra import HOP, whisper_features
from core.engines.transcribe.teacher_forcing import Following, OnnxFollowing, Tensors
from core.engines.transcribe.vocabulary import Vocabulary
from core.media.samples import Samples

# A graph whose inputs or outputs change needs a new name, since other releases may share the models folder.
ENCODER = "encoder2.onnx"
_FIRST_ENCODER = "encoder.onnx"
"""Dubroom 0.1.0 installed this one. It can't be told which positions to encode, so it gets all of the padding."""
DECODER = "decoder.onnx"
HEAD_SIZE = 64
_POSITIONS = 1500
_WHOLE_PADDING = 25
"""This many positions of the silence after the sound are all encoded."""
_PADDING_STRIDE = 5
"""Of the rest of the silence, one position in this many is encoded, and attention counts it this many times."""
_UNHEARD = -1e4


class OnnxNetwork:
    def __init__(self, folder: Path, vocabulary: Vocabulary, cores: int, workers: int) -> None:
        self._vocabulary = vocabulary
        config = json.loads((folder / "config.json").read_bytes())
        self._never = np.array([token for token in config["suppress_ids"] if token < vocabulary.end])
        self._never_first = np.array(config["suppress_ids_begin"])
        self._cores, self._encoder_threads = cores, shared_threads(cores, workers)
        self._takes_places = (folder / ENCODER).exists()
        encoder = folder / (ENCODER if self._takes_places else _FIRST_ENCODER)
        self._open_encoder = partial(open_graph, encoder, unsigned_weights=saturates(folder), shares_arena=True)
        self._encoder = self._open_encoder(self._encoder_threads)
        self._decoder = open_graph(folder / DECODER, self._encoder_threads, shares_arena=True)
        self._bands = self._encoder.get_inputs()[0].shape[1]
        self._sound_names = [output.name for output in self._encoder.get_outputs()]
        self._past_heads = {past.name: past.shape[1] for past in self._decoder.get_inputs() if "past" in past.name}

    def share_among(self, workers: int) -> None:
        """A session's thread count is fixed, so the encoder is opened again. Threads gain the decoder little."""
        if (threads := shared_threads(self._cores, workers)) != self._encoder_threads:
            self._encoder, self._encoder_threads = self._open_encoder(threads), threads

    def encode(self, samples: Samples) -> Tensors:
        """The cross-attention's keys and values, and as `mask` what is added to its scores."""
        places = encoded_places(len(samples) // (2 * HOP)) if self._takes_places else np.arange(_POSITIONS)
        # The padding's features are all alike, so the first of them serve for whichever places are chosen.
        return self._encoded(whisper_features(samples, self._bands), places)

    def languages(self, encoded: Tensors, spans: Sequence[tuple[int, int]]) -> Samples:
        mask = np.full((1, 1, len(spans), encoded["mask"].shape[-1]), _UNHEARD, np.float32)
        for row, (start, stop) in zip(mask[0, 0], spans, strict=True):
            row[start:stop] = 0
        tokens = np.full((len(spans), 1), self._vocabulary.start)
        logits, _, _ = self._step(tokens, 0, [0], encoded | self._no_past(len(spans)) | {"mask": mask})
        return _softmax(logits[:, 0, self._vocabulary.start + 1 :][:, : len(self._vocabulary.languages)])

    def decode(self, questions: Sequence[WhisperQuestion]) -> list[WhisperAnswer]:
        vocabulary = self._vocabulary
        going = searches = [BeamSearch(question, vocabulary) for question in questions]
        # Taken out of the questions, so that the sounds are not in memory twice.
        sounds = {name: _stacked([one.encoded.pop(name) for one in questions], 0) for name in self._sound_names}
        sounds["mask"] = _stacked([one.encoded.pop("mask") for one in questions], _UNHEARD)
        prompts = np.array([question.prompt for question in questions])
        place = prompts.shape[1]
        asked = [questions[0].prompt.index(vocabulary.start), place - 1]
        logits, attention, past = self._step(prompts, 0, asked, sounds | self._no_past(len(questions)))
        no_speech = _softmax(logits[:, 0])[:, vocabulary.no_speech].tolist()
        logits[..., self._never_first] = -np.inf
        while True:
            # Every sound has the same number of rows, so a search with fewer beams than the others repeats its first.
            width = len(logits) // len(going)
            logits[..., self._never] = -np.inf
            choices = _softmax(logits[:, -1, : vocabulary.end + 1]).reshape(len(going), width, -1)
            for search, own_choices, own_attention in zip(going, choices, attention[:, :, -width:], strict=True):
                search.advance(own_choices, own_attention.swapaxes(0, 1))
            kept = [number for number, search in enumerate(going) if not search.over]
            if not kept:
                return [search.answer(silence) for search, silence in zip(searches, no_speech, strict=True)]
            if len(kept) < len(going):
                going = [going[number] for number in kept]
                _keep_rows(sounds, kept)
            widest = max(len(search.beams) for search in going)
            beams = [(search.beams * widest)[:widest] for search in going]
            rows = [number * width + beam.parent for number, own in zip(kept, beams, strict=True) for beam in own]
            if rows != list(range(len(logits))):
                _keep_rows(past, rows)
            tokens = np.array([beam.tokens[-1:] for own in beams for beam in own])
            logits, attention, past = self._step(tokens, place, [0], sounds | past)
            place += 1

    def follow(self, question: WhisperQuestion, tokens: list[int]) -> Following:
        def step(tokens: np.ndarray, place: int, asked: list[int], state: Tensors) -> tuple[Samples, Samples, Tensors]:
            logits, attention, past = self._step(tokens, place, asked, state)
            if len(asked) == 1:  # Whisper is choosing for itself. A text that it is led along may hold any token.
                logits[..., self._never] = -np.inf
            # Each position of the thinned padding stands for several, and draws the attention of them all. Dividing by
            # their number keeps it from looking like the place of a word.
            attention /= np.exp(state["mask"])
            return _softmax(logits[..., : self._vocabulary.end + 1]), attention, past

        return OnnxFollowing(step, question.encoded | self._no_past(1), question.prompt, tokens, self._vocabulary.end)

    def rest(self) -> None:
        """ONNX Runtime shrinks an arena only at the end of a run, so this runs the encoder on next to nothing."""
        options = RunOptions()
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._encoded(np.zeros((1, self._bands, 4), np.float32), np.arange(2), options)

    def _encoded(self, features: Samples, places: np.ndarray, options: RunOptions | None = None) -> Tensors:
        log_counts = np.log(np.diff(places, prepend=-1), dtype=np.float32)
        inputs = {"features": np.ascontiguousarray(features[..., : 2 * len(places)])}
        if self._takes_places:
            inputs |= {"places": places, "log_counts": log_counts[:, None]}
        outputs = self._encoder.run(None, inputs, options)
        return dict(zip(self._sound_names, outputs, strict=True), mask=log_counts[None, None, None])

    def _no_past(self, batch: int) -> Tensors:
        return {name: np.zeros((batch, heads, 0, HEAD_SIZE), np.float32) for name, heads in self._past_heads.items()}

    def _step(
        self, tokens: np.ndarray, place: int, asked: list[int], state: Tensors
    ) -> tuple[Samples, Samples, Tensors]:
        """The logits after the `asked` tokens, the attention to the sound, and the KV cache for the next step."""
        inputs = {"tokens": tokens, "places": np.arange(place, place + tokens.shape[1]), "asked": np.array(asked)}
        *present, logits, attention = self._decoder.run(None, state | inputs)
        return logits, attention, dict(zip(self._past_heads, present, strict=True))


def encoded_places(sound_positions: int) -> np.ndarray:
    """Which of Whisper's positions are encoded for a sound of this length. Each stands for those since the last.

    Whisper was trained on sound padded with silence to 30 s, and does worse if the padding is simply left out.
    """
    whole = min(sound_positions + _WHOLE_PADDING, _POSITIONS)
    return np.concatenate([np.arange(whole), np.arange(_POSITIONS - 1, whole - 1, -_PADDING_STRIDE)[::-1]])


def _stacked(tensors: list[np.ndarray], padding: float) -> np.ndarray:
    shape = np.max([tensor.shape[1:] for tensor in tensors], axis=0)
    stack = np.full((len(tensors), *shape), padding, tensors[0].dtype)
    for row, (tensor,) in zip(stack, tensors, strict=True):
        row[tuple(map(slice, tensor.shape))] = tensor
    return stack


def _keep_rows(tensors: Tensors, rows: list[int]) -> None:
    """Most rows stay where they are, so the others are moved in place unless the tensors must grow."""
    moved = [place for place, row in enumerate(rows) if place != row]
    for name, tensor in tensors.items():
        if len(rows) > len(tensor):
            tensors[name] = tensor[rows]
        else:
            tensor[moved] = tensor[[rows[place] for place in moved]]
            tensors[name] = tensor[: len(rows)]


def _softmax(logits: Samples) -> Samples:
    # The floor keeps clear of subnormal numbers, which are slow.
    weights = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -60))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
