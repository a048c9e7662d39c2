"""Beam search over the graphs that t5_graphs.py writes."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np

from core.engines.onnx_runtime import open_graph, saturates

ENCODER = "encoder.onnx"
DECODER = "decoder.onnx"
POSITIONS = "positions.weights"
HEAD_SIZE = 64
WORDS = 32_000
"""The tokens after these only mark gaps in training."""

_START, _END, _UNKNOWN = 0, 1, 2
_HIDDEN = np.float32(-1e9)
# Every step reads each source token's keys and values, 72 kB in the base model, padding included.
_TOKENS_AT_ONCE = 1024
# Fewer rows than this leave the matrix products waiting for their weights, so such a batch isn't shared out.
_LEAST_ROWS = 16

Found = list[tuple[list[int], float]]
"""Token ids, with their mean log-probability, the best first."""


class T5Search:
    def __init__(self, folder: Path, workers: int) -> None:
        unsigned = saturates(folder)
        self._encoder = open_graph(folder / ENCODER, unsigned_weights=unsigned)
        self._decoder = open_graph(folder / DECODER, unsigned_weights=unsigned)
        self._encoder_positions, self._decoder_positions = np.load(folder / POSITIONS)
        self._sources = [output.name for output in self._encoder.get_outputs()]
        self._pasts = [name.replace("source", "past") for name in self._sources]
        self._workers, self._pool = workers, ThreadPoolExecutor(workers, "translator")
        self._worker = threading.local()

    def search(self, sentences: Sequence[list[int]], beam: int) -> list[Found]:
        """Sentences of similar length go together, in batches that keep every worker busy."""
        workers = max(1, min(self._workers, beam * len(sentences) // _LEAST_ROWS))
        batches: list[list[int]] = []
        for at in sorted(range(len(sentences)), key=lambda at: -len(sentences[at])):
            size = len(batches[-1]) + 1 if batches else 0
            if not size or size * len(sentences[batches[-1][0]]) > _TOKENS_AT_ONCE or size > len(sentences) / workers + 1:
                batches.append([])
            batches[-1].append(at)
        results = self._pool.map(lambda batch: self._search([sentences[at] for at in batch], beam), batches)
        found = dict(zip(chain(*batches), chain(*results), strict=True))
        return [found[at] for at in range(len(sentences))]

    def _encode(self, sentences: list[list[int]], beam: int) -> dict[str, np.ndarray]:
        size = (len(sentences), self._encoder_positions.shape[1], max(map(len, sentences)), HEAD_SIZE)
        # Each worker keeps its memory: fresh pages for every batch would cost as much as the encoder.
        needed = len(self._sources) * math.prod(size)
        if len(getattr(self._worker, "memory", ())) < needed:
            self._worker.memory = np.zeros(max(needed, needed // (size[0] * size[2]) * _TOKENS_AT_ONCE), np.float32)
        state = dict(zip(self._sources, self._worker.memory[:needed].reshape(-1, *size), strict=True))
        state |= {name: np.zeros((*size[:2], 0, HEAD_SIZE), np.float32) for name in self._pasts}
        state["padding"] = np.full((size[0], 1, beam, size[2]), _HIDDEN)
        for row, tokens in enumerate(sentences):
            ahead = np.arange(len(tokens)) - np.arange(len(tokens))[:, None]
            bias = self._encoder_positions.T[None, :, _buckets(np.abs(ahead), 16) + 16 * (ahead > 0)]
            tables = self._encoder.run(None, {"tokens": np.array([tokens]), "bias": bias})
            for name, table in zip(self._sources, tables, strict=True):
                state[name][row, :, : len(tokens)] = table
            state["padding"][row, ..., : len(tokens)] = 0
        return state

    def _search(self, sentences: list[list[int]], beam: int) -> list[Found]:
        state = self._encode(sentences, beam)
        found: list[Found] = [[] for _ in sentences]
        going = np.arange(len(sentences))
        limits = np.array([2 * len(tokens) + 4 for tokens in sentences])
        # For each sentence and beam: its tokens so far, the beam that it was at each of those steps, and its score.
        tokens = np.full((len(going), beam, 1), _START)
        places = np.broadcast_to(np.arange(beam)[:, None], tokens.shape)
        totals = np.where(places[..., 0], _HIDDEN, np.float32(0))
        while len(going):
            length = tokens.shape[2]
            scores, words = self._step(state, tokens[..., -1], places)
            scores = np.where((words == _UNKNOWN) | (words == _START), _HIDDEN, scores) + totals[..., None]
            choices = words.shape[2]
            scores, words = scores.reshape(len(going), -1), words.reshape(len(going), -1)
            ranked = np.argsort(-scores)
            ending = np.take_along_axis(words, ranked, 1) == _END
            for row, rank in np.argwhere(ending[:, : 2 * beam] & (length > 1)):
                at = ranked[row, rank]
                found[going[row]].append((tokens[row, at // choices, 1:].tolist(), float(scores[row, at]) / length))
            kept = np.take_along_axis(ranked, np.argsort(ending, kind="stable")[:, :beam], 1)
            rows, parents = np.arange(len(going))[:, None], kept // choices
            totals = scores[rows, kept]
            tokens = np.dstack([tokens[rows, parents], words[rows, kept]])
            places = np.dstack([places[rows, parents], np.broadcast_to(np.arange(beam), kept.shape)])
            best = np.array([max((score for _, score in found[at]), default=-np.inf) for at in going])
            for row in np.flatnonzero((totals[:, 0] / length <= best) | (length >= limits[going]))[::-1]:
                going, tokens, places, totals = (_without(values, row) for values in (going, tokens, places, totals))
                state = {name: _without(values, row) for name, values in state.items()}
        return [sorted(results, key=lambda result: -result[1]) for results in found]

    def _step(self, state: dict[str, np.ndarray], tokens: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
        """Moves `state` on. Gives the log-probabilities and ids of each beam's likeliest next tokens."""
        count, beam, length = places.shape
        positions = self._decoder_positions.T[:, _buckets(np.arange(length)[::-1], 32)]
        own = places[:, None, :, :, None] == np.arange(beam)
        bias = np.where(own, positions[:, None, :, None], _HIDDEN).reshape(count, -1, beam, length * beam)
        # Three more than the beam, for the end and the two tokens that are never wanted.
        inputs = {"tokens": tokens.reshape(1, -1), "bias": bias, "count": np.array([beam + 3])}
        *present, scores, words = self._decoder.run(None, state | inputs)
        state.update(zip(self._pasts, present, strict=True))
        return [scores.reshape(count, beam, -1), words.reshape(count, beam, -1)]


def _without(values: np.ndarray, row: int) -> np.ndarray:
    """The last row takes its place, which spares copying the others."""
    values[row] = values[-1]
    return values[:-1]


def _buckets(distances: np.ndarray, count: int) -> np.ndarray:
    """T5 tells near distances apart exactly, and those up to 128 by their logarithm."""
    exact = count // 2
    far = exact + (np.log(np.maximum(distances, exact) / exact) / np.log(128 / exact) * exact).astype(int)
    return np.where(distances < exact, distances, np.minimum(far, count - 1))
