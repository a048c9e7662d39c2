"""Answers that were paid for and that no job holds, such as one that arrived after a cancel."""

import hashlib
from pathlib import Path

from core.files import whole_file


class Unclaimed:
    """`question` is anything whose `repr` holds all that the answer depends on."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, question: object, answer: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with whole_file(self._path(question)) as partial:
            partial.write_bytes(answer)

    def find(self, question: object) -> bytes | None:
        try:
            return self._path(question).read_bytes()
        except FileNotFoundError:
            return None

    def forget(self, question: object) -> None:
        self._path(question).unlink(missing_ok=True)

    def _path(self, question: object) -> Path:
        return self._folder / hashlib.sha256(repr(question).encode()).hexdigest()
