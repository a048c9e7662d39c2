"""A script as a sheet. Each row's reference says which line it is and what it held, so rows and columns may move."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import Notice
from core.languages import language_name
from core.media.sheets.files import SheetFormat, read_tables, write_table
from core.media.sheets.table import Cell, Heading, Row, Table, unreadable
from core.media.timestamps import timestamp
from core.messages import tr
from core.model.corrections import ReturnedLine, Stamp, Texts, checksum, stamp_of, texts_of
from core.model.plain_text import tidied
from core.model.project import Project
from core.model.segment import Segment

_HEADINGS = (
    Heading("Line", 7, muted=True),
    Heading("Time", 27, muted=True),
    Heading("Speaker", 14),
    Heading("Source", 50),
    Heading("Translation", 50),
    Heading("Budget", 9, muted=True),
    Heading("Problems", 20, muted=True),
    Heading("Comment", 36),
    Heading("Approved", 11),
    Heading("Reference", 12, muted=True),
)
_ALIASES = {
    "translation": "target",
    **dict.fromkeys(("comments", "note", "notes", "remark", "remarks", "comentario", "comentarios"), "comment"),
}
_KNOWN = {*(one.text.lower() for one in _HEADINGS), "target"}
_REFERENCE = re.compile(
    r"dr1_(?P<project>[0-9a-f]{8})_(?P<language>[a-z0-9-]*)_(?P<number>\d{1,10})_(?P<id>\d{1,10})_(?P<at_ms>\d{1,10})"
    r"_(?P<approved>[01])(?P<checksums>[0-9a-f]{40})",
    re.IGNORECASE,
)
"""`number` is what the Line column showed: the line's position at the export, which need not be its id."""
_YES = {"yes", "y", "x", "ok", "true", "1", "approved", "✓", "✔", "sí", "si", "ja", "oui", "sim", "verdadero", "wahr"}
_NO = {"", "no", "n", "false", "0", "-", "nein", "non", "não", "falso", "falsch"}
_LISTED_ROWS = 10
_LONGEST_COMMENT = 30_000
"""A spreadsheet would cut a longer one, which would then come back as rewritten."""


@dataclass(frozen=True, slots=True)
class ScriptLine:
    segment: Segment
    budget: int
    problems: str


def write_script_sheet(path: Path, file_format: SheetFormat, project: Project, lines: Iterable[ScriptLine]) -> None:
    owner = f"dr1_{checksum(project.id):08x}_{project.language}"

    def cells(line: ScriptLine) -> Sequence[Cell]:
        one = line.segment._replace(comment=line.segment.comment[:_LONGEST_COMMENT])
        stamp = stamp_of(project, one)
        source, target, speaker = texts_of(project, one)
        time = f"{timestamp(one.start_ms)} – {timestamp(one.end_ms)}"
        number, checksums = project.segments.number(one.id), "".join(f"{value:08x}" for value in stamp[3:])
        reference = f"{owner}_{number}_{stamp.id}_{stamp.at_ms}_{stamp.approved:d}{checksums}"
        approved = "yes" if one.approved else ""
        return number, time, speaker, source, target, line.budget, line.problems, one.comment, approved, reference

    write_table(path, file_format, "Script", _HEADINGS, map(cells, lines))


def read_script_sheet(path: Path, project: Project) -> tuple[list[ReturnedLine], tuple[Notice, ...]]:
    """Of a workbook, it reads the sheet of this project and language. It refuses a file that has none."""
    tables, warnings = read_tables(path)
    referenced = [
        (table, first) for table in tables if (first := next(filter(None, map(_reference, table.rows)), None))
    ]
    if not referenced:
        message = tr(
            "{name} is not a script that Dubroom exported, or its Reference column is gone. Export a script, and copy "
            "the corrections into it.",
            name=path.name,
        )
        raise unreadable(message)
    own = [table for table, first in referenced if not _foreign(first, project, path.name)]
    if not own:
        raise unreadable(_foreign(referenced[0][1], project, path.name))
    lines: dict[int, tuple[int, ReturnedLine]] = {}
    for table in own:
        headings, columns = _columns(table, path.name)
        found = list(_lines(table, headings, columns, project, path.name))
        _check_encoding(table, (line for _, line in found), project, path.name)
        for number, line in found:
            lines[line.stamp.id] = _one_of(lines.get(line.stamp.id), (number, line), path.name)
        warnings += tuple(_left_out(table, headings, columns))
    return [line for _, line in lines.values()], warnings


def _reference(row: Row) -> re.Match[str] | None:
    return next(filter(None, map(_REFERENCE.fullmatch, reversed(row.cells))), None)


def _foreign(reference: re.Match[str], project: Project, name: str) -> str:
    """Why a row is not of this project and language, or "" if it is."""
    if int(reference["project"], 16) != checksum(project.id):
        return tr("{name} was exported from another project. Open that project, and import it there.", name=name)
    if (tag := reference["language"]) and tag.lower() != project.language.lower():
        language = language_name(tag)
        return tr("{name} is the script in {language}. Switch to that language first.", name=name, language=language)
    return ""


def _columns(table: Table, name: str) -> tuple[Row, dict[str, list[int]]]:
    """The row of headings, and the places of each kind of column.

    Careless sorting may have put the headings anywhere, and a title may use some of their words.
    """
    candidates = ((row, _named_columns(row)) for row in table.rows if not _reference(row))
    row, columns = max(candidates, key=lambda one: len(one[1]), default=(table.rows[0], {}))
    if len(columns) < 2:
        raise unreadable(tr("{name} has lost its row of headings. Put it back as it was exported.", name=name))
    if repeated := [row.cells[columns[one][0]] for one in Texts._fields if len(columns.get(one, ())) > 1]:
        raise unreadable(tr("{name} has two columns headed {column}. Keep one.", name=name, column=repeated[0]))
    return row, columns


def _named_columns(row: Row) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for at, text in enumerate(row.cells):
        if (word := _ALIASES.get(text.lower(), text.lower())) in _KNOWN:
            columns.setdefault(word, []).append(at)
    return columns


def _lines(
    table: Table, headings: Row, columns: dict[str, list[int]], project: Project, name: str
) -> Iterator[tuple[int, ReturnedLine]]:
    """The returned lines, each with its row's number. A comment in a row with no reference goes to the line above."""
    place = {word: places[0] for word, places in columns.items()}
    line: tuple[int, ReturnedLine] | None = None
    remarks: list[str] = list(headings.notes)
    for row in (row for row in table.rows if row.cells != headings.cells):
        texts = {word: row.cell(at) for word, at in place.items()}
        further = [*map(row.cell, columns.get("comment", ())[1:]), *row.notes]
        if not (reference := _reference(row)):
            remarks += [texts.get("comment", ""), *further]
            continue
        if reason := _foreign(reference, project, name):
            raise unreadable(reason, row=row.number)
        if texts.get("line", "").isdecimal() and texts["line"].lstrip("0") != reference["number"]:
            message = tr(
                "In row {row} of {name}, the line's number and its reference don't belong together. Only some columns "
                "were sorted, or the number was changed. Undo that.",
                row=row.number,
                name=name,
            )
            raise unreadable(message, row=row.number)
        if line:
            yield line[0], replace(line[1], remarks=tuple(filter(None, remarks)))
            remarks = []
        verdict = texts.get("approved", "").lower()
        approved = (verdict in _YES) if "approved" in texts and (verdict in _YES or verdict in _NO) else None
        remarks += [*further, texts.get("approved", "") if approved is None else ""]
        sums = (int(reference["checksums"][at : at + 8], 16) for at in range(0, 40, 8))
        stamp = Stamp(int(reference["id"]), int(reference["at_ms"]), reference["approved"] == "1", *sums)
        spoilt = frozenset(one for one in texts if place[one] in row.converted)
        source, target, speaker, comment = map(texts.get, (*Texts._fields, "comment"))
        line = row.number, ReturnedLine(stamp, source, target, speaker or None, comment, approved, (), spoilt)
    if line:
        yield line[0], replace(line[1], remarks=tuple(filter(None, remarks)))


def _one_of(
    first: tuple[int, ReturnedLine] | None, second: tuple[int, ReturnedLine], name: str
) -> tuple[int, ReturnedLine]:
    if first and first[1] != second[1]:
        message = tr(
            "Rows {first} and {second} of {name} are the same line, and they differ. Keep one of them.",
            first=first[0],
            second=second[0],
            name=name,
        )
        raise unreadable(message, row=second[0])
    return second


def _check_encoding(table: Table, lines: Iterable[ReturnedLine], project: Project, name: str) -> None:
    """Excel's plain CSV has a legacy encoding, which turns the letters that it lacks into question marks."""
    for line in () if table.encoding.startswith("utf") else lines:
        if not (segment := project.segments.get(line.stamp.id)):
            continue
        for now, text in zip(map(tidied, texts_of(project, segment)), (line.source, line.target), strict=False):
            if text and text != now and len(text) == len(now) and all(map(_may_be_garbled, now, text)):
                message = tr(
                    "{name} was saved in an encoding that changes some letters, as in line {id}. Save it as XLSX or as "
                    "CSV UTF-8.",
                    name=name,
                    id=project.segments.number(segment.id),
                )
                raise unreadable(message)


def _may_be_garbled(letter: str, returned: str) -> bool:
    return letter == returned or (not letter.isascii() and (returned == "?" or not returned.isascii()))


def _left_out(table: Table, headings: Row, columns: dict[str, list[int]]) -> Iterator[Notice]:
    below = [row for row in table.rows if row.number > headings.number and row.cells != headings.cells]
    worded = [at for one in Texts._fields for at in columns.get(one, ())]
    if loose := [row.number for row in below if any(map(row.cell, worded)) and not _reference(row)]:
        listed = ", ".join(map(str, loose[:_LISTED_ROWS])) + (", …" if len(loose) > _LISTED_ROWS else "")
        message = tr("These rows have no reference, so only their comments are taken: {rows}.", rows=listed)
        yield Notice("rowsNotPlaced", message)
    known = {at for places in columns.values() for at in places}
    filled = {at for row in below for at, text in enumerate(row.cells) if text and not _REFERENCE.fullmatch(text)}
    if unread := [headings.cell(at)[:40] or f"#{at + 1}" for at in sorted(filled - known)]:
        message = tr(
            "These columns are not read: {columns}. To keep one's text with the lines, head it Comment.",
            columns=", ".join(unread[:_LISTED_ROWS]),
        )
        yield Notice("columnsNotRead", message)
