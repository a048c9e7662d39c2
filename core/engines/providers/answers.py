"""Where a provider's answers are kept by their input, so that none is paid for twice."""

import hashlib
import threading
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from typing import Protocol


class Answers(Protocol):
    """The stored answers of one project. Any thread may use them, even after its job has ended."""

    lasting: bool
    """Whether the answers outlive the project, as on the command line, whose projects are temporary."""

    def find(self, keys: Collection[str]) -> dict[str, bytes]: ...
    def keep(self, answers: Mapping[str, bytes]) -> None: ...
    def forget(self, keys: Collection[str]) -> None: ...

    def exclusively(self, work: object, stop: threading.Event) -> AbstractContextManager[object]:
        """Wait while another process does the same work, whose answers can then be taken. `stop` ends the wait."""


def answer_key(question: object) -> str:
    """`question` is anything whose `repr` holds all that the answer depends on."""
    return "answer:" + hashlib.sha256(repr(question).encode()).hexdigest()
