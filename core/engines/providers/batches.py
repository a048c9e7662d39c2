"""A translation's lines, grouped into requests."""

from collections.abc import Iterator, Sequence

from core.engines.translate.interface import SourceLine

NEIGHBOURS = 3


class Surroundings:
    """All of a request's lines, for looking up what is said around some of them."""

    def __init__(self, lines: Sequence[SourceLine]) -> None:
        self._lines = lines
        self._positions = {line.id: position for position, line in enumerate(lines)}

    def around(self, batch: Sequence[SourceLine]) -> list[SourceLine]:
        """The batch and its neighbours, in time order."""
        near = {self._positions[line.id] + step for line in batch for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
        return [self._lines[position] for position in sorted(near) if 0 <= position < len(self._lines)]


def batched(lines: Sequence[SourceLine], max_lines: int, max_characters: int) -> Iterator[list[SourceLine]]:
    batch: list[SourceLine] = []
    characters = 0
    for line in lines:
        if batch and (len(batch) == max_lines or characters + len(line.text) > max_characters):
            yield batch
            batch, characters = [], 0
        batch.append(line)
        characters += len(line.text)
    if batch:
        yield batch
