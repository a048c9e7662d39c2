"""What every voice gives for an `Utterance`, on the device or on a server."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Spoken:
    """Voices yield these as they finish, in any order: one for each utterance."""

    key: str
    wav: bytes
    """A whole mono 16-bit PCM WAV file at any rate, without leading or trailing silence and with no word clipped."""
