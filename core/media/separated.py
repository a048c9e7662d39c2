"""The source without its voice: its own sound through the cached masks, with room tone in what they take away."""

from collections.abc import Mapping
from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.media.envelope import Envelope, bounds_of
from core.media.loudness import PER_MS
from core.media.plans import MixPlan, Separation
from core.media.samples import Samples
from core.media.separation_cache import (
    BASS_BINS,
    MASK_STEPS,
    PIECE_FRAMES,
    PIECE_MS,
    REACH_MS,
    Piece,
    Pieces,
    pieces_under,
)
from core.media.spectrogram import ALL_BINS, HOP, Spectra, analyse, samples_under, synthesise

LOOK_AROUND_MS = 120
"""How much of the source on each side goes into a span's separated sound."""

_HELD_PIECES = 6
_BLEND_FRAMES = 12
_JUDGED_MS = 2 * PIECE_MS
_VOICE_SHARES = (0.01, 0.06)
"""The network has missed a voice that it gives the first share of a line's power, and found one with the second."""
_NOISE_LENGTH = 65521
_NOISE_GAIN = 2
"""Overlapping frames of noise don't reinforce each other, as those of a real sound do."""


class Separated:
    def __init__(self, plan: MixPlan, separation: Separation) -> None:
        self._pieces = Pieces(plan.source, plan.audio_track, plan.cache, separation.model_version)
        self._make = separation.make
        self._speech = bounds_of(plan.speech)
        self._held = lru_cache(_HELD_PIECES)(self._fetch)

    def needed(self, start_ms: int, end_ms: int) -> list[int]:
        """The pieces of this span that lie under a line."""
        return [
            number
            for number in pieces_under(start_ms, end_ms)
            if len(self._lines_near(number * PIECE_MS, (number + 1) * PIECE_MS))
        ]

    def piece(self, number: int) -> Piece | None:
        try:
            return self._held(number)
        except LookupError:
            return None

    def missed(self, times_ms: NDArray[np.int64]) -> Samples:
        """From 0 to 1: how surely the line at each time is still heard, because the network found no voice in it."""
        result = np.zeros(len(times_ms), np.float32)
        for line in self._lines_near(times_ms[0], times_ms[-1]):
            if sureness := np.interp(
                self._voice_share(line[0], min(line[1], line[0] + _JUDGED_MS)), _VOICE_SHARES, (1, 0)
            ):
                result = np.maximum(result, Envelope(line[None], 150, 350).at(times_ms) * np.float32(sureness))
        return result

    def _voice_share(self, start_ms: int, end_ms: int) -> float:
        sums = np.zeros(2)
        for number in pieces_under(start_ms, end_ms):
            if piece := self.piece(number):
                first, end = (max(0, (ms - number * PIECE_MS) * PER_MS // HOP) for ms in (start_ms, end_ms))
                sums += piece.powers[:, first:end].sum(axis=1)
        return float(sums[0] / sums.sum()) if sums.any() else 1.0

    def _lines_near(self, start_ms: int, end_ms: int) -> NDArray[np.int64]:
        starts, ends = self._speech.T
        return np.asarray(self._speech[(starts - REACH_MS < end_ms) & (ends + REACH_MS >= start_ms)])

    def _fetch(self, number: int) -> Piece:
        """Read or make a piece. A missing one raises, so that the LRU cache doesn't keep its absence."""
        if piece := self._pieces.read(number) or (self._make and self._make(self._pieces, number)):
            return piece
        raise LookupError(number)


def without_voice(source: Samples, start: int, depth: Samples, pieces: Mapping[int, Piece]) -> Samples:
    """The samples from `start`, each with as much of its voice taken out as `depth` says. At 0 it is unchanged.

    `source` is shaped (channels, samples), like the result, and has LOOK_AROUND_MS more at each end. `pieces` are
    those within REACH_MS.
    """
    around, first_frame, end_frame = LOOK_AROUND_MS * PER_MS, start // HOP - 1, -(-(start + len(depth)) // HOP) + 2
    first, end = samples_under(first_frame, end_frame)
    spectra = analyse(source[:, first - start + around : end - start + around])
    frames = np.arange(first_frame, end_frame)
    numbers, rows = np.divmod(np.maximum(frames, 0), PIECE_FRAMES)
    masks, gains = np.zeros(spectra.shape[1:], np.float32), np.ones(len(frames), np.float32)
    for number, piece in pieces.items():
        here = numbers == number
        mask = piece.mask[rows[here]] / np.float32(MASK_STEPS)
        masks[here] = np.pad(mask, ((0, 0), (0, ALL_BINS - mask.shape[1])), mode="edge")
        gains[here] = piece.gains[rows[here]]
    spectra *= masks
    spectra[..., BASS_BINS:] *= gains[:, None]
    noise = _noise(frames) * np.sqrt(_room(frames, pieces) * (1 - np.square(masks)))
    wanted = slice(start % HOP, start % HOP + len(depth))
    mid, side = synthesise(noise)[:, wanted]
    room = np.array([mid + side, mid - side]) if len(source) == 2 else mid
    original = source[:, around:-around]
    # The room tone is unrelated to the sound that it replaces, so their powers must add up, not their amplitudes.
    return np.asarray(
        original + depth * (synthesise(spectra)[:, wanted] - original) + np.sqrt(depth * (2 - depth)) * room
    )


def _room(frames: NDArray[np.int64], pieces: Mapping[int, Piece]) -> Samples:
    """The room tone's power by channel, frame and bin. One piece's turns gradually into the next one's."""
    middles = (np.array(list(pieces))[:, None] + 0.5) * PIECE_FRAMES
    weights = np.clip(PIECE_FRAMES / 2 + _BLEND_FRAMES - np.abs(frames - middles), 0, 2 * _BLEND_FRAMES)
    weights = (weights / np.maximum(weights.sum(axis=0), 1)).astype(np.float32)
    return np.asarray(np.einsum("pf,pcb->cfb", weights, np.array([piece.room for piece in pieces.values()])))


def _noise(frames: NDArray[np.int64]) -> Spectra:
    """Two channels of white noise. A frame always gets the same, so any span sounds as it does within the whole."""
    return np.asarray(_noise_rows()[np.array([2 * frames, 2 * frames + 1]) * 40503 % _NOISE_LENGTH])


@cache
def _noise_rows() -> NDArray[np.complex64]:
    phases = np.random.default_rng(0).random(_NOISE_LENGTH + ALL_BINS)
    return sliding_window_view((_NOISE_GAIN * np.exp(2j * np.pi * phases)).astype(np.complex64), ALL_BINS)
