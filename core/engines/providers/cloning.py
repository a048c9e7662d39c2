"""Making and deleting clones. `make` is the only code that sends a voice sample, and only a person's command calls it.

A sample is sent once, and the provider keeps the clone. Jobs then name it like any other voice, so they never hold a
sample. The provider is always asked whether it has the clone before a sample is sent.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from core.engines.providers import elevenlabs_clones, refusals, server_clones
from core.engines.providers.clones import Clone, Clones, CloneSample
from core.engines.providers.concurrency import concurrently
from core.engines.providers.connection import Connection
from core.engines.providers.voicing import record
from core.errors import Code, DubroomError
from core.messages import mark, tr
from core.model.speech import Utterance

T = TypeVar("T")

_ADAPTERS = {"elevenlabs": elevenlabs_clones, "openai": server_clones}
_TRIAL = "This is a short test of the new voice. It reads two plain sentences, so that there is enough to listen to."
ALIKE = 0.78
"""The likeness from which two recordings count as one voice. docs/figures.md has its error rates."""


@dataclass(frozen=True, slots=True, repr=False)
class CloneRequest:
    draft: Clone
    """The clone to make, unless the speaker has one."""
    is_speakers: Callable[[Clone], bool]
    sample: Callable[[], CloneSample]
    """This cuts the sample, or refuses if the person has not confirmed the speaker's permission."""
    likeness: Callable[[bytes, bytes], float]


def make(connection: Connection, clones: Clones, request: CloneRequest) -> Clone:
    """The speaker's clone at this provider, which is ready to speak."""
    clone = _alone(connection, clones, lambda: _make(connection, clones, request))
    if clone.state == "unverified":
        message = mark(
            "{name} made the clone, but wants its owner to verify the voice. Do that on their website, then choose "
            "Use this clone."
        )
        raise refusals.failure(connection.provider, Code.CLONE_UNAVAILABLE, message)
    return clone


def delete(connection: Connection, clones: Clones, tag: str) -> None:
    def work() -> None:
        for clone in (one for one in clones.existing() if one.tag == tag):
            if not _ADAPTERS[connection.provider.dialect].delete(connection, clone) and clone.voice:
                message = mark(
                    "{name} has no such voice in this key's account, so nothing was deleted. If the clone was made "
                    "with another account, enter that one's key."
                )
                raise refusals.failure(connection.provider, Code.CLONE_UNAVAILABLE, message)
            clones.strike(clone)

    _alone(connection, clones, work)


def _make(connection: Connection, clones: Clones, request: CloneRequest) -> Clone:
    adapter, draft = _ADAPTERS[connection.provider.dialect], request.draft
    here = (one for one in clones.existing() if (one.provider, one.origin) == (draft.provider, draft.origin))
    earlier = next(filter(request.is_speakers, here), None)
    clone: Clone | None = adapter.find(connection, earlier or draft)
    if clone and clone.state != "unfinished":
        return clones.save(clone)
    if earlier and earlier.state != "unfinished":
        raise refusals.clone_gone(connection.provider)
    sample = request.sample()
    if not clone:
        clone = clones.save(adapter.prepare(connection, replace(draft, tag=(earlier or draft).tag)))
        try:
            clone = adapter.upload(connection, clone, sample)
        except DubroomError as error:
            if 300 <= error.details.get("httpStatus", 0) < 500 and not earlier:
                _withdraw(connection, clones, clone)
            raise
    assert clone
    if clone.state == "unfinished":
        try:
            _listen(connection, clone, sample, request.likeness)
        except DubroomError as error:
            if error.code is Code.PROVIDER_FAILED:
                _withdraw(connection, clones, clone)
            raise
        clone = replace(clone, state="ready")
    return clones.save(clone)


def _listen(
    connection: Connection, clone: Clone, sample: CloneSample, likeness: Callable[[bytes, bytes], float]
) -> None:
    """A server may store a sample for a model that can't use it, and then answer any name in its usual voice.

    A server that refuses a made-up name must be looking names up. Any other's clone has to sound like the sample.
    """
    if not server_clones.find(connection, clone):
        raise server_clones.ignores_samples(connection)
    heard = record(connection, Utterance("", _TRIAL, "en", clone.voice))
    try:
        record(connection, Utterance("", "Test.", "en", server_clones.made_up_voice(clone)))
    except DubroomError as error:
        if error.details.get("httpStatus") not in (400, 404, 422):
            raise
    else:
        if likeness(sample.wav, heard) < ALIKE:
            raise server_clones.ignores_samples(connection)


def _withdraw(connection: Connection, clones: Clones, clone: Clone) -> None:
    """Take back a clone that came to nothing. If that fails, it stays on the list for the person to delete."""
    with suppress(DubroomError):
        _ADAPTERS[connection.provider.dialect].delete(connection, clone)
        clones.strike(replace(clone, voice=""))


def _alone(connection: Connection, clones: Clones, work: Callable[[], T]) -> T:
    """The work runs on a request thread, so that quitting doesn't wait for the provider."""

    def locked(_: int) -> list[T]:
        with clones.changing:
            return [work()]

    for result in list(concurrently(connection, [1], locked, lambda _: None)):
        return result
    raise DubroomError(Code.CANCELLED, tr("The job was cancelled."))
