"""Reading and writing a sheet in any of its formats."""

import stat
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

from core.errors import DubroomError, Notice, invalid
from core.media.sheets.delimited import delimited_rows, write_delimited
from core.media.sheets.table import MAX_BYTES, Cell, Heading, Table, too_large, unreadable
from core.media.subtitles.decoding import decode
from core.messages import tr
from core.model.plain_text import tidied

SheetFormat = Literal["xlsx", "csv", "tsv"]
SHEET_FORMATS: tuple[SheetFormat, ...] = get_args(SheetFormat)

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""An XLS workbook starts with this, and so does an XLSX one that has a password."""


def sheet_format(path: str | Path, field: str = "path") -> SheetFormat:
    for name in SHEET_FORMATS:
        if Path(path).suffix.lower() == f".{name}":
            return name
    raise invalid(field, tr("A sheet's name must end in .xlsx, .csv or .tsv."))


def read_tables(path: Path) -> tuple[list[Table], tuple[Notice, ...]]:
    """A workbook's sheets, or the one table of a text file. The content tells which it is, and not the name."""
    content = _content(path)
    if content.startswith(_ZIP):
        from core.media.sheets.workbooks import workbook_tables  # deferred: openpyxl is slow to import

        return workbook_tables(content, path.name), ()
    if content.startswith(_COMPOUND_FILE):
        message = tr("{name} is an old XLS workbook, or has a password. Save it as XLSX, without one.", name=path.name)
        raise unreadable(message)
    try:
        decoded = decode(content, path.name)
    except DubroomError as error:
        message = tr("{name} is not text in one known encoding. Save it as XLSX or as CSV UTF-8.", name=path.name)
        raise unreadable(message, **error.details) from None
    message = tr(
        "{name} was read as {encoding}, which is a guess. If letters look wrong, save it as XLSX or as CSV UTF-8.",
        name=path.name,
        encoding=decoded.encoding,
    )
    warnings = (Notice("encodingGuessed", message),) if decoded.warnings else ()
    return [Table(delimited_rows("\n".join(decoded.lines), path.name), decoded.encoding)], warnings


def write_table(
    path: Path, file_format: SheetFormat, title: str, headings: Sequence[Heading], rows: Iterable[Sequence[Cell]]
) -> None:
    rows = ([tidied(one) if isinstance(one, str) else one for one in row] for row in rows)
    if file_format == "xlsx":
        from core.media.sheets.workbooks import write_workbook  # deferred: openpyxl is slow to import

        write_workbook(path, title, headings, rows)
    else:
        write_delimited(path, chain([[one.text for one in headings]], rows), "," if file_format == "csv" else "\t")


def _content(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise unreadable(tr("{name} is not a file. Choose an XLSX, CSV or TSV file.", name=path.name))
        if status.st_size > MAX_BYTES:
            raise too_large(path.name)
        return path.read_bytes()
    except OSError as error:
        message = tr("{name} can't be read: {reason}. Choose it again.", name=path.name, reason=error.strerror)
        raise unreadable(message) from error
