"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from core.media.sheets.formula_guard import guarded, unguarded
from core.media.sheets.table import ERROR_VALUE, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Cell, Row, too_large, unreadable
from core.messages import tr
from core.model.plain_text import tidied

_DELIMITERS = "\t;,|"
_NAMED_DELIMITER = re.compile(r'"?sep=([^\w\n"])"?[,;]*\n', re.IGNORECASE)
"""Excel reads this first line as the file's delimiter."""
_SAMPLE_CHARACTERS = 100_000


def delimited_rows(text: str, name: str, delimiter: str = "") -> list[Row]:
    """Without a `delimiter`, it is the one that divides the first rows most evenly."""
    if named := _NAMED_DELIMITER.match(text):
        text, delimiter = text[named.end() :], named[1]
    delimiter = delimiter or max(_DELIMITERS, key=lambda one: _evenness(text[:_SAMPLE_CHARACTERS], one))
    if text.count(delimiter) > MAX_CELLS:
        raise too_large(name)
    rows: list[Row] = []
    for number, cells in enumerate(_records(text, delimiter, name), 1):
        if any(texts := [tidied(unguarded(cell)) for cell in cells[:MAX_COLUMNS]]):
            failed = frozenset(at for at, cell in enumerate(cells) if ERROR_VALUE.fullmatch(cell))
            rows.append(Row(number, texts, failed))
    return rows


def write_delimited(path: Path, rows: Iterable[Sequence[Cell]], delimiter: str) -> None:
    """Write UTF-8 with a byte order mark, without which Excel would take it for a legacy encoding."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Every text is quoted, so that a spreadsheet that divides at semicolons finds no formula inside one.
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([guarded(one) if isinstance(one, str) else one for one in row] for row in rows)


def _records(text: str, delimiter: str, name: str) -> list[list[str]]:
    records: list[list[str]] = []
    try:
        records += islice(_reader(text, delimiter, strict=True), MAX_ROWS + 1)
    except csv.Error:
        if delimiter != "\t":
            message = tr(
                "Row {row} of {name} has a stray quotation mark, or a cell that is far too long. Correct it, or save "
                "the sheet as XLSX.",
                row=len(records) + 1,
                name=name,
            )
            raise unreadable(message, row=len(records) + 1) from None
        # Many programs write tab-separated text without any quoting, so its quotation marks are part of the text.
        records = [line.split("\t") for line in text.split("\n", MAX_ROWS)]
    if len(records) > MAX_ROWS:
        raise too_large(name)
    return records


def _reader(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _evenness(sample: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows have the most usual number of cells, and that number. One cell doesn't count."""
    widths = Counter[int]()
    with suppress(csv.Error):
        widths.update(len(cells) for cells in islice(_reader(sample, delimiter), 100) if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
