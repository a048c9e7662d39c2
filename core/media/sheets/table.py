"""A sheet's cells as text, whatever file they came from, and the limits on all such files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.errors import Code, DubroomError
from core.messages import tr

MAX_BYTES = 64_000_000
"""The largest file, and the most that a workbook may unpack to."""
MAX_ROWS = 200_000
MAX_COLUMNS = 256
MAX_CELLS = 2_000_000
HEADING_ROWS = 30
"""Headings are looked for in this many rows, since a title or instructions may stand above them."""

ERROR_VALUE = re.compile(r"#[A-ZÀ-Ý¡¿/0]+[?!]|#(?:N/[ADB]|NV)|Err:\d{3}")
"""What a spreadsheet shows for a failed formula, or for a text that it took for one, such as `- Hello`."""

Cell = str | int


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """Counted from 1, as a spreadsheet shows it."""
    cells: Sequence[str]
    converted: frozenset[int] = frozenset()
    """The columns where the spreadsheet holds a date, a time or an error, so that what was typed is lost."""
    notes: Sequence[str] = ()
    """The notes and comments that are pinned to its cells."""

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True, slots=True)
class Table:
    rows: list[Row] = field(default_factory=list)
    """Blank rows are left out."""
    encoding: str = "utf-8"


@dataclass(frozen=True, slots=True)
class Heading:
    """A column of a sheet that is being written."""

    text: str
    width: int = 30
    """The column's width in characters."""
    muted: bool = False
    """It is for reference, and nobody need type in it."""


def unreadable(message: str, **details: object) -> DubroomError:
    return DubroomError(Code.SHEET_UNREADABLE, message, **details)


def too_large(name: str) -> DubroomError:
    message = tr(
        "{name} is too large. A sheet may have {rows} rows, {cells} cells and {size} MB of content. Divide it.",
        name=name,
        rows=MAX_ROWS,
        cells=MAX_CELLS,
        size=MAX_BYTES // 1_000_000,
    )
    return unreadable(message, maximum=MAX_BYTES)
