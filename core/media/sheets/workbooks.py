"""XLSX. Every text is written as a text cell, so nothing that a line says is ever calculated."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments.comment_sheet import CommentSheet
from openpyxl.packaging.relationship import get_dependents
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.xml.constants import COMMENTS_NS
from openpyxl.xml.functions import fromstring

from core.errors import DubroomError
from core.media.sheets.formula_guard import guarded, unguarded
from core.media.sheets.table import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Cell,
    Heading,
    Row,
    Table,
    too_large,
    unreadable,
)
from core.messages import tr
from core.model.plain_text import tidied

_MOST_PARTS = 2000
_MOST_TAGS = 5_000_000
_LONGEST_CELL = 32_767
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F)_", re.IGNORECASE)
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_THREAD_PREAMBLE = re.compile(r"\A\[.*?linkid=870924\s*\S+:\s*", re.DOTALL)
"""Excel also saves a threaded comment as a note, after a paragraph for older versions that ends in this link."""


def workbook_tables(content: bytes, name: str) -> list[Table]:
    """A table for each visible sheet. A formula gives its saved result or, if it has none, its own text."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of each feature that it would not write back.
            _check_size(archive, name)
            return list(_tables(content, archive, name))
    except DubroomError:
        raise
    except Exception as error:  # A damaged workbook fails in openpyxl with nearly any kind of exception.
        message = tr("{name} is damaged, or is not an XLSX workbook. Save it again as XLSX or CSV.", name=name)
        raise unreadable(message) from error


def write_workbook(path: Path, title: str, headings: Sequence[Heading], rows: Iterable[Sequence[Cell]]) -> None:
    """One sheet, whose headings stay in view and can sort and filter it."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    head, cells = [], []
    for number, heading in enumerate(headings, 1):
        sheet.column_dimensions[get_column_letter(number)].width = heading.width
        head.append(cell := _filled(WriteOnlyCell(sheet), heading.text))
        cell.font, cell.fill = Font(name="Calibri", bold=True), PatternFill("solid", fgColor="E8EAF0")
        cells.append(cell := WriteOnlyCell(sheet))
        cell.alignment = Alignment(vertical="top", wrap_text=not heading.muted)
        cell.font = Font(name="Calibri", color="6B7280" if heading.muted else "000000")
    sheet.append(head)
    count = 1
    for row in rows:
        if count == 1:
            for cell, value in zip(cells, row, strict=True):
                # The text format also keeps whatever a reviewer types from becoming a formula or a date.
                cell.number_format = "@" if isinstance(value, str) else "0"
        # A row is written out at once, so each column's styled cell can be used again.
        sheet.append([*map(_filled, cells, row)])
        count += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{count}"
    with path.open("wb") as file:
        book.save(file)


def _filled(cell: Any, value: Cell) -> Any:
    if isinstance(value, str):
        text = guarded(value) if value.startswith("'") else value  # Its own apostrophe would be taken for a guard.
        cell.value = _LIKE_AN_ESCAPE.sub("_x005F_", text)[:_LONGEST_CELL]
        cell.data_type = "s"  # openpyxl takes a text that starts with = for a formula.
    else:
        cell.value = value
    return cell


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """`zipfile` never unpacks more of a part than the size that the archive declares for it."""
    parts = archive.infolist()
    if len(parts) > _MOST_PARTS or sum(part.file_size for part in parts) > MAX_BYTES:
        raise too_large(name)
    if sum(archive.read(part).count(b"<") for part in parts) > _MOST_TAGS:
        raise too_large(name)


def _tables(content: bytes, archive: zipfile.ZipFile, name: str) -> Iterator[Table]:
    def opened(results: bool) -> Any:
        return closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results, keep_links=False))

    room = MAX_CELLS
    with opened(results=False) as book:
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            grid = _grid(sheet, name, room)
            room -= sum(map(len, grid))
            results: list[Any] = []
            if any(cell.data_type == "f" for cells in grid for cell in cells):
                with opened(results=True) as calculated:
                    results = _grid(calculated[sheet.title], name, MAX_CELLS)
            notes = _notes(archive, sheet._worksheet_path)
            rows = (
                _row(number, cells, saved, notes.get(number, ()))
                for number, (cells, saved) in enumerate(zip(grid, chain(results, repeat(())), strict=False), 1)
            )
            yield Table([row for row in rows if any(row.cells) or row.notes])


def _grid(sheet: Any, name: str, room: int) -> list[Any]:
    """Some programs declare a wrong size for a sheet, and some format empty cells down to its last row."""
    sheet.reset_dimensions()
    grid: list[Any] = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        room -= max(1, len(cells) // 16) if number > MAX_ROWS else min(len(cells), MAX_COLUMNS)
        if room < 0 or (number > MAX_ROWS and any(cell.value is not None for cell in cells)):
            raise too_large(name)
        if number <= MAX_ROWS:
            grid.append(cells[:MAX_COLUMNS])
    return grid


def _row(number: int, cells: Sequence[Any], results: Sequence[Any], notes: Sequence[str]) -> Row:
    texts, converted = [], set()
    for column, cell in enumerate(cells):
        if cell.data_type == "f" and results[column].data_type == "e":
            converted.add(column)  # It keeps its own text, which may be what somebody meant to type.
        elif cell.data_type == "f" and (results[column].value is not None or results[column].data_type == "str"):
            cell = results[column]  # An empty text has that type and no value.
        value = getattr(cell.value, "text", cell.value)  # An array formula is an object that holds its text.
        if cell.data_type == "e" or isinstance(value, datetime.date | datetime.time | datetime.timedelta):
            converted.add(column)
        if isinstance(value, bool):
            value = str(value).upper()
        elif isinstance(value, int | float):
            value = f"{value * 100:.15g}%" if cell.number_format.endswith("%") else f"{value:.15g}"
        texts.append("" if value is None else unguarded(_unescaped(str(value))))
    return Row(number, texts, frozenset(converted), notes)


def _unescaped(text: str) -> str:
    return tidied(_ESCAPED.sub(lambda match: chr(int(match[1], 16)), text))


def _notes(archive: zipfile.ZipFile, sheet_path: str) -> dict[int, list[str]]:
    """The notes on a sheet's cells, by row. openpyxl leaves them out when it streams a sheet."""
    notes: dict[int, list[str]] = defaultdict(list)
    folder, _, file = sheet_path.rpartition("/")
    if (relations := f"{folder}/_rels/{file}.rels") in archive.namelist():
        for relation in get_dependents(archive, relations).find(COMMENTS_NS):
            tree: Any = fromstring(archive.read(relation.target))
            part: Any = CommentSheet.from_tree(tree)
            for place, note in part.comments:
                if text := _unescaped(_THREAD_PREAMBLE.sub("", note.text)):
                    notes[coordinate_to_tuple(place)[0]].append(text)
    return notes
