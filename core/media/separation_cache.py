"""The separated background, kept in the project's cache as time-frequency masks for the source's own sound.

The source is divided into pieces of one length, and a piece depends on nothing but the source and the model. So all
languages share it, and a line that moves needs work only if it reaches a new piece. Any piece may vanish at any time.
"""

import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.errors import DubroomError
from core.files import PARTIAL_SUFFIX, whole_file
from core.fingerprint import fingerprint
from core.media.content_digest import content_digest
from core.media.loudness import PER_MS
from core.media.plans import Span
from core.media.probe import probe
from core.media.samples import Samples
from core.media.spectrogram import BIN_HZ, HOP

PIECE_FRAMES = 480
PIECE_MS = PIECE_FRAMES * HOP // PER_MS
MASK_STEPS = 31
BASS_BINS = round(100 / BIN_HZ)
REACH_MS = 400
"""How far from a line the masks are read."""

_REVISION = 2
"""Raise it when the same source and model would give another piece."""


@dataclass(frozen=True, slots=True)
class Piece:
    mask: NDArray[np.uint8]
    """How much stays of each frame and bin, from 0 to MASK_STEPS. The last bin stands for all above it."""
    gains: Samples
    """For each frame, what makes up the background's level above BASS_BINS. The bass loses little, and holds rumble."""
    room: Samples
    """The room tone's power in each bin of the mid and the side channel."""
    powers: Samples
    """The power of the voice, and then of the rest, in each frame."""


class Pieces:
    def __init__(self, source: Path, track: int | None, cache: Path, model_version: str) -> None:
        info = probe(source)
        audio = info.audio_track(track)
        self.source = source
        self.track = info.audio_tracks.index(audio) if audio else None
        self._folder = (
            cache / f"background-{fingerprint(content_digest(source), self.track, model_version, _REVISION)[:16]}"
        )

    def missing(self, spans: Iterable[Span]) -> list[int]:
        """The numbers of the pieces that these lines need and the cache lacks."""
        needed = {number for span in spans for number in pieces_under(span.start_ms - REACH_MS, span.end_ms + REACH_MS)}
        return sorted(needed.difference(self.numbers())) if self.track is not None else []

    def numbers(self) -> list[int]:
        with suppress(OSError):
            return [int(path.stem) for path in self._folder.glob("*.npz") if path.stem.isdecimal()]
        return []

    def read(self, number: int) -> Piece | None:
        arrays = self._arrays(number, *(field.name for field in fields(Piece)))
        return Piece(*arrays) if arrays else None

    def powers(self, number: int) -> Samples | None:
        """`read(number).powers`, without unpacking the mask."""
        return arrays[0] if (arrays := self._arrays(number, "powers")) else None

    def write(self, number: int, piece: Piece) -> None:
        with suppress(OSError, DubroomError):  # A cache that can't be written only costs time.
            self._folder.mkdir(parents=True, exist_ok=True)
            with whole_file(self._path(number)) as partial, partial.open("wb") as file:
                np.savez_compressed(file, **{field.name: getattr(piece, field.name) for field in fields(Piece)})

    def tidy(self) -> None:
        """Delete what a process that was killed had begun to write."""
        with suppress(OSError):
            for partial in self._folder.glob(f".*{PARTIAL_SUFFIX}"):
                partial.unlink()

    def _arrays(self, number: int, *names: str) -> list[np.ndarray]:
        """Empty if the piece is missing or damaged. A damaged one is deleted, so that it is made again."""
        try:
            with self._path(number).open("rb") as file, np.load(file) as arrays:
                return [arrays[name] for name in names]
        except OSError:
            return []
        except (ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error):
            with suppress(OSError):
                self._path(number).unlink()
            return []

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.npz"


def pieces_under(start_ms: int, end_ms: int) -> range:
    return range(max(start_ms, 0) // PIECE_MS, max(end_ms, 0) // PIECE_MS + 1)
