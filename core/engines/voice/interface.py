"""What every voice takes and gives, on the device or on a server."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Utterance:
    key: str
    """The recording's address, handed back with the sound."""
    text: str
    language: str
    voice: str
    speed: float = 1.0
    take: int = 0
    """Another take of the same text should sound a little different, where the voice can vary."""


@dataclass(frozen=True, slots=True)
class Spoken:
    """Voices yield these as they finish, in any order: one for each utterance."""

    key: str
    wav: bytes
    """A whole mono 16-bit PCM WAV file at any rate, without leading or trailing silence and with no word clipped."""
