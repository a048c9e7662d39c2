"""The timbre of speech, frame by frame, as mel cepstra.

A voiceprint needs over a second of one person's speech, so it blurs a short reply with its neighbours. Timbres say
little about a person in general, but a Gaussian fitted to each speaker of one recording tells them apart word by word.
"""

from dataclasses import dataclass

import numpy as np

from core.engines.transcribe.spectra import HOP
from core.engines.transcribe.speech import FRAME, FRAME_MS, Flags
from core.media.samples import Samples

_COEFFICIENTS = 20
_PRIOR_FRAMES = 30  # Each speaker's Gaussian starts from this many frames of everybody's speech.
_GUARD_MS = 500
_MOST_SURPRISE = 8  # No frame counts for more than this log likelihood ratio, so that a click decides nothing.
_CELL_MS, _MOST_CELLS = 400, 80  # A contrast is measured on spans this long, and on this many of each speaker's.
_BLOCK = 10_000


@dataclass(frozen=True, slots=True)
class Timbres:
    """One row for each frame of speech, in time order."""

    times_ms: np.ndarray
    cepstra: np.ndarray

    @staticmethod
    def join(parts: list["Timbres"]) -> "Timbres":
        columns = zip(*((part.times_ms, part.cepstra) for part in parts), strict=True)
        return Timbres(*map(np.concatenate, columns))

    def between(self, start_ms: int, end_ms: int) -> slice:
        return slice(*self.times_ms.searchsorted((start_ms, end_ms)))


def take_timbres(mel_power: Samples, voiced: Flags, first_frame: int) -> Timbres:
    """The first coefficient, which is only the loudness, is left out."""
    firsts = np.arange(len(voiced)) * FRAME // HOP
    power = (np.add.reduceat(mel_power, firsts) / np.diff(firsts, append=len(mel_power))[:, None])[voiced]
    floor = 1e-5 * power.sum() / max(power.size, 1) + 1e-20
    bands = power.shape[1]
    cosines = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(1, _COEFFICIENTS + 1)))
    cepstra = np.log(power + floor) @ cosines / np.sqrt(bands)
    return Timbres((first_frame + np.flatnonzero(voiced)) * FRAME_MS + FRAME_MS // 2, cepstra.astype(np.float16))


class SpeakerTimbres:
    """A Gaussian for each speaker. `owners` has each frame's speaker, or -1, and may be wrong here and there.

    A span and its surroundings are taken out of the Gaussians before it is judged, or it would vouch for its owner.
    """

    def __init__(self, timbres: Timbres, owners: np.ndarray, count: int) -> None:
        self._timbres, self._owners, self._everyone = timbres, owners, np.arange(count)
        blocks = (slice(first, first + _BLOCK) for first in range(0, len(owners) + 1, _BLOCK))
        own = np.sum([self._moments(block, self._everyone) for block in blocks], axis=0)
        everybody = own.sum(axis=0) + 1e-3 * np.eye(_COEFFICIENTS + 1)
        self._sums = own + everybody * _PRIOR_FRAMES / everybody[0, 0]

    def evidence(self, start_ms: int, end_ms: int) -> np.ndarray:
        """For each speaker, the log likelihood of the span's frames beside the best speaker's, times seconds."""
        return np.asarray(self._fits(start_ms, end_ms, self._everyone).sum(axis=1) * FRAME_MS / 1000)

    def contrast(self, one: int, other: int) -> float:
        """How much better a frame fits its own speaker than the other one, on average. Near 0 for one person."""
        leads = []
        for pair in (np.array([one, other]), np.array([other, one])):
            cells = np.unique(self._timbres.times_ms[self._owners == pair[0]] // _CELL_MS) * _CELL_MS
            frames = [np.zeros(0)]
            for start_ms in cells[:: len(cells) // _MOST_CELLS + 1].tolist():
                own, rival = self._fits(start_ms, start_ms + _CELL_MS, pair)
                is_own = self._owners[self._timbres.between(start_ms, start_ms + _CELL_MS)] == pair[0]
                frames.append((own - rival)[is_own])
            leads.append(np.concatenate(frames).sum() / max(sum(map(len, frames)), 1))
        return float(np.mean(leads))

    def _fits(self, start_ms: int, end_ms: int, speakers: np.ndarray) -> np.ndarray:
        near = self._timbres.between(start_ms - _GUARD_MS, end_ms + _GUARD_MS)
        sums = self._sums[speakers] - self._moments(near, speakers)
        shapes, rows = sums / sums[:, :1, :1], self._rows(self._timbres.between(start_ms, end_ms))
        fits = -0.5 * ((rows @ np.linalg.inv(shapes) * rows).sum(axis=2) + np.linalg.slogdet(shapes)[1][:, None])
        return np.asarray(np.maximum(fits - fits.max(axis=0), -_MOST_SURPRISE))

    def _moments(self, frames: slice, speakers: np.ndarray) -> np.ndarray:
        """One matrix holds a speaker's number of frames, their sum and their scatter, so it can be subtracted."""
        rows, owners = self._rows(frames), self._owners[frames]
        return np.array([own.T @ own for own in (rows[owners == speaker] for speaker in speakers)])

    def _rows(self, frames: slice) -> np.ndarray:
        """Each frame as a 1 and then its cepstrum, which lets the mean be part of the covariance."""
        cepstra = self._timbres.cepstra[frames]
        return np.hstack([np.ones((len(cepstra), 1)), cepstra])
