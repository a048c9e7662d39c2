"""Where a provider's answers are kept by their input, so that none is paid for twice."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Protocol


class Answers(Protocol):
    """Any thread may use it, also after its job has ended."""

    lasting: bool
    """Whether the answers outlive the project, as on the command line, whose projects are temporary."""

    def find(self, keys: Collection[str]) -> dict[str, bytes]: ...
    def keep(self, answers: Mapping[str, bytes]) -> None: ...
    def forget(self, keys: Collection[str]) -> None: ...


def answer_key(question: object) -> str:
    """`question` is anything whose `repr` holds all that the answer depends on."""
    return "answer:" + hashlib.sha256(repr(question).encode()).hexdigest()
