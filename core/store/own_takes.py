"""Saving, dividing and joining own takes for one edit.

Use it inside the edit's transaction. The sweep of unused recordings then never sees a take before its row is saved.
"""

import hashlib
import wave
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Self

from core.media.loudness import PER_MS, RATE
from core.media.own_takes import Phrases, length_ms, phrases_between, take_wav
from core.media.samples import read_wav
from core.model.limits import MAX_TAKE_MS
from core.model.own_takes import PREFIX
from core.store.recordings import ProjectRecordings

_FURTHEST_SHARE = 0.2
"""A take is divided only at a pause that lies within this share of its speech from where its text is."""
_BETWEEN_LINES_MS = 200


class TakeFiles:
    """As a context manager, it deletes the takes that it added if the edit is refused."""

    def __init__(self, recordings: ProjectRecordings) -> None:
        self._recordings = recordings
        self._added: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, fault: type[BaseException] | None, *_details: object) -> None:
        for address in self._added if fault else ():
            with suppress(OSError):
                self._recordings.path(address).unlink()

    def save(self, phrases: Phrases) -> str:
        """Save a take, and return its address. Saving the same sound again repairs a damaged file."""
        wav = take_wav(phrases)
        address = PREFIX + hashlib.sha256(wav).hexdigest()[:32]
        if not self._recordings.path(address).exists():
            self._added.append(address)
        self._recordings.save(address, wav)
        return address

    def divided(self, address: str, share: float) -> tuple[str, str] | None:
        phrases = self._phrases(address)
        ends_ms = list(accumulate(len(sound) // PER_MS for sound, _ in phrases))
        # Of two pauses that are about as near, the longer is more likely to lie between the two halves' words.
        merits = {
            count: pause_ms * nearness
            for count, ((_, pause_ms), end_ms) in enumerate(zip(phrases[:-1], ends_ms, strict=False), 1)
            if (nearness := _FURTHEST_SHARE - abs(end_ms / ends_ms[-1] - share)) > 0
        }
        if not merits:
            return None
        count = max(merits, key=merits.__getitem__)
        return self.save(phrases[:count]), self.save(phrases[count:])

    def joined(self, addresses: Sequence[str]) -> str | None:
        whole: Phrases = []
        for address in addresses:
            if not (phrases := self._phrases(address)):
                return None
            whole += [*phrases[:-1], (phrases[-1][0], _BETWEEN_LINES_MS)]
            if length_ms(whole) > MAX_TAKE_MS:
                return None
        return self.save(whole)

    def _phrases(self, address: str) -> Phrases:
        """The take's phrases, or none if its file is missing or damaged."""
        with suppress(OSError, EOFError, wave.Error):
            if recording := self._recordings.measure(address):
                sound, rate = read_wav(self._recordings.path(address))
                return phrases_between(sound, recording.pauses) if rate == RATE else []
        return []
