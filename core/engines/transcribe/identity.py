"""Knowing a person again by their voice, from one recording to another. It needs NumPy, and no model."""

import io
from dataclasses import dataclass

import numpy as np

_SIZE = 256


@dataclass(frozen=True, slots=True)
class Voice:
    vectors: np.ndarray
    seconds: np.ndarray

    def to_bytes(self) -> bytes:
        return np.hstack([self.vectors, self.seconds[:, None]]).astype("<f2").tobytes()


@dataclass(frozen=True, slots=True)
class Stretches:
    spans_ms: np.ndarray
    vectors: np.ndarray
    backgrounds_db: np.ndarray

    def to_bytes(self) -> bytes:
        np.savez(buffer := io.BytesIO(), self.spans_ms, self.vectors, self.backgrounds_db)
        return buffer.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "Stretches":
        with np.load(io.BytesIO(data)) as arrays:
            return Stretches(*arrays.values())
