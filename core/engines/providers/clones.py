"""The list of the clones that this library has made. It belongs to no project, so undo and deletion never lose one.

A clone is on the list before its sample is sent. The list holds no sound and no words of the sample.
"""

import re
import secrets
import threading
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from core.engines.providers.registry import PROVIDERS, Offer, ProviderModel, engine_named
from core.errors import Code, DubroomError
from core.files import whole_file
from core.messages import tr
from core.model.spans import Spans

TAG = re.compile(r"dubroom-[0-9a-f]{16}")
CloneState = Literal["unfinished", "unverified", "ready", "deleted"]
"""`unfinished`: the sample may or may not have arrived. `unverified`: the provider wants proof of the voice's owner."""


def new_tag() -> str:
    return f"dubroom-{secrets.token_hex(8)}"


@dataclass(frozen=True, slots=True)
class Clone:
    tag: str
    """A random name that goes with the sample, by which the clone is found at the provider if the reply is lost."""
    provider: str
    state: CloneState = "unfinished"
    voice: str = ""
    """The clone's engine id. It is empty until the provider has named it."""
    origin: str = field(default="", repr=False)
    speaker_name: str = ""
    project_name: str = ""
    source: str = ""
    """A fingerprint of the sound track that the sample was cut from."""
    spans: Spans = ()
    permitted_at: float = 0.0
    """When the person confirmed that they had the speaker's permission."""

    @property
    def offer(self) -> Offer:
        name = tr("{speaker}, cloned ({name})", speaker=self.speaker_name, name=PROVIDERS[self.provider].name)
        return Offer(self.voice, name, self.provider, "voice")

    def is_voice_of(self, engine: ProviderModel) -> bool:
        """Whether this engine speaks in the clone's voice, with whichever model."""
        is_there = bool(self.voice) and engine.provider.id == self.provider
        return is_there and engine_named(self.voice, "voice").voice == engine.voice


@dataclass(frozen=True, slots=True, repr=False)
class CloneSample:
    wav: bytes
    text: str
    """What is said in it, or empty if that is not known."""
    is_noisy: bool


@cache
def _clones_json() -> TypeAdapter[list[Clone]]:
    return TypeAdapter(list[Clone])


class Clones:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "clones.json"
        self._writing = threading.Lock()
        self.changing = threading.Lock()
        """This lock is held while a clone is made or deleted, so that a second click finds the first one's result."""

    def all(self) -> list[Clone]:
        try:
            return _clones_json().validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return []
        except (OSError, ValidationError):
            # Starting a new list would lose the only record of voices that providers still hold.
            message = tr(
                "The list of cloned voices, providers/clones.json in the library, can't be read. Restore it from a "
                "backup, or delete the clones at their providers and then remove the file."
            )
            raise DubroomError(Code.LIBRARY_DAMAGED, message) from None

    def existing(self) -> list[Clone]:
        return [one for one in self.all() if one.state != "deleted"]

    def save(self, clone: Clone) -> Clone:
        self._replace(clone.tag, [clone])
        return clone

    def strike(self, clone: Clone) -> None:
        """Take a clone off the list. Its voice's id stays, so that lines which still name it get a clear refusal."""
        self._replace(clone.tag, [Clone(clone.tag, clone.provider, "deleted", clone.voice)] if clone.voice else [])

    def _replace(self, tag: str, clones: list[Clone]) -> None:
        with self._writing:
            listed = [one for one in self.all() if one.tag != tag] + clones
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with whole_file(self._path) as partial:
                partial.write_bytes(_clones_json().dump_json(listed, indent=1))
