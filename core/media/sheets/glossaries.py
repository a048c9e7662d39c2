"""Glossaries as sheets: a row for each phrase, and a column for each language."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import Notice
from core.languages import english_name, language_name, same_language
from core.media.sheets.delimited import delimited_rows
from core.media.sheets.files import SheetFormat, read_tables, write_table
from core.media.sheets.headings import GlossaryColumn, column_named
from core.media.sheets.table import HEADING_ROWS, MAX_BYTES, Heading, Row, Table, too_large, unreadable
from core.messages import tr
from core.model.glossary import Glossary, GlossaryEntry, with_entries
from core.model.limits import MAX_PHRASE_LENGTH, MAX_PHRASES
from core.scripts import is_traditional_chinese


@dataclass(frozen=True, slots=True)
class GlossaryFile:
    glossaries: dict[str, Glossary]
    """Of the languages that were asked for, those that the file has a column for."""
    warnings: tuple[Notice, ...] = ()

    def merged_into(self, glossary: Glossary, language: str) -> Glossary:
        """The file's entries win. One that keeps its wording also keeps a pronunciation that the file doesn't give."""
        spoken = {(one.source.lower(), one.target): one for one in glossary if one.say_as}
        entries = self.glossaries.get(language, ())
        return with_entries(
            glossary, (one if one.say_as else spoken.get((one.source.lower(), one.target), one) for one in entries)
        )


@dataclass(frozen=True, slots=True)
class _Sheet:
    name: str
    headings: Row
    columns: dict[int, GlossaryColumn]
    rows: Sequence[Row]

    def listed(self, columns: Iterable[int]) -> str:
        return ", ".join(self.headings.cell(at) for at in columns)


def read_glossaries(path: Path, source_language: str, languages: Sequence[str]) -> GlossaryFile:
    """`source_language` is empty while it is unknown. A file that has none of the `languages` is refused."""
    tables, warnings = read_tables(path)
    known = [*filter(None, [source_language, *languages])]
    if not (sheets := [sheet for table in tables if (sheet := _with_headings(table, path.name, known))]):
        message = tr(
            "{name} has no row of headings. Above the phrases, name each column's language, such as English and "
            "Spanish, or en and es.",
            name=path.name,
        )
        raise unreadable(message)
    found = _glossaries(sheets, source_language, languages)
    return replace(found, warnings=warnings + found.warnings)


def pasted_glossaries(text: str, source_language: str, languages: Sequence[str]) -> GlossaryFile:
    """Rows without headings are for the first language: a phrase, its translation and, if any, its pronunciation."""
    name = tr("the pasted text")
    if len(text) > MAX_BYTES:
        raise too_large(name)
    rows = delimited_rows(text.replace("\r\n", "\n").replace("\r", "\n"), name, "\t" if "\t" in text else "")
    known = [*filter(None, [source_language, *languages])]
    has_title = bool(rows) and sum(map(bool, rows[0].cells)) == 1
    if sheet := _with_headings(Table(rows[: 1 + has_title]), name, known):
        return _glossaries([replace(sheet, rows=rows[rows.index(sheet.headings) + 1 :])], source_language, languages)
    if any(any(row.cells[3:]) for row in rows) or not any(row.cell(0) and row.cell(1) for row in rows):
        raise unreadable(tr("Copy two columns, a phrase and its translation, or copy the row of headings too."))
    return GlossaryFile({languages[0]: _distinct(_entries(rows, 0, 1, 2, name), name)})


def write_glossaries(
    path: Path, file_format: SheetFormat, source_language: str, glossaries: Mapping[str, Glossary]
) -> None:
    """A language whose entries have pronunciations gets a second column for them."""
    headings = [Heading(f"Source: {_heading(source_language)}" if source_language else "Source")]
    sources: dict[str, str] = {}
    columns: list[dict[str, str]] = [sources]
    for language, glossary in glossaries.items():
        for entry in glossary:
            sources.setdefault(entry.source.lower(), entry.source)
        headings.append(Heading(_heading(language) if language else "Translation"))
        columns.append({entry.source.lower(): entry.target for entry in glossary})
        if spoken := {entry.source.lower(): entry.say_as for entry in glossary if entry.say_as}:
            headings.append(Heading(f"Say as: {_heading(language)}" if language else "Say as"))
            columns.append(spoken)
    write_table(path, file_format, "Glossary", headings, ([one.get(key, "") for one in columns] for key in sources))


def _heading(language: str) -> str:
    return f"{english_name(language)} ({language})"


def _with_headings(table: Table, name: str, languages: Collection[str]) -> _Sheet | None:
    """The headings are the first row that names two different columns."""
    for position, row in enumerate(table.rows[:HEADING_ROWS]):
        if sum(map(bool, row.cells)) < 2:
            continue
        below = [one for one in table.rows[position + 1 :] if one.cells != row.cells]
        named = {at: column for at, text in enumerate(row.cells) if (column := column_named(text, languages))}
        # "ID" and "No" are also the tags of Indonesian and Norwegian.
        columns = {at: one for at, one in named.items() if not (below and all(r.cell(at).isdigit() for r in below[:5]))}
        if len(set(columns.values())) > 1:
            return _Sheet(name, row, columns, below)
    return None


def _glossaries(sheets: Sequence[_Sheet], source_language: str, languages: Sequence[str]) -> GlossaryFile:
    entries: dict[str, list[tuple[int, GlossaryEntry]]] = {}
    warnings: list[Notice] = []
    name = sheets[0].name
    for sheet in sheets:
        source = _source_column(sheet, source_language, languages, warnings)
        for language in languages:
            if (target := _target_column(sheet, source, language, len(languages))) is not None:
                spoken = _say_as_column(sheet, target)
                entries.setdefault(language, []).extend(_entries(sheet.rows, source, target, spoken, name))
    if missing := [language for language in languages if language not in entries]:
        message = tr(
            "{name} has no column for {languages}. Its columns are: {columns}.",
            name=name,
            languages=_listed(missing),
            columns=", ".join(filter(None, sheets[0].headings.cells))[:300],
        )
        if not entries:
            raise unreadable(message)
        warnings.append(Notice("glossaryLanguageMissing", message))
    if empty := [language for language, found in entries.items() if not found]:
        message = tr(
            "No row of {name} has both a phrase and its translation for {languages}.",
            name=name,
            languages=_listed(empty),
        )
        warnings.append(Notice("glossaryEmpty", message))
    return GlossaryFile({tag: _distinct(found, name) for tag, found in entries.items()}, tuple(dict.fromkeys(warnings)))


def _listed(languages: Iterable[str]) -> str:
    return ", ".join(language_name(tag) or tr("Translation") for tag in languages)


def _source_column(sheet: _Sheet, language: str, targets: Sequence[str], warnings: list[Notice]) -> int:
    phrases = {at: column for at, column in sheet.columns.items() if column.role != "say_as"}
    marked = [at for at, column in phrases.items() if column.role == "source"]
    if language:
        own = [at for at, column in phrases.items() if same_language(column.language, language)]
        own.sort(key=lambda at: (at not in marked, phrases[at].language != language))
        candidates = own or [at for at in marked if not phrases[at].language]
    else:
        others = [
            at
            for at, column in phrases.items()
            if not column.role and not any(same_language(column.language, tag) for tag in targets)
        ]
        candidates = marked or others
        if not marked and len(others) > 1:
            message = tr(
                "The video's language is not known yet, so the glossary's column {column} is taken for it.",
                column=sheet.listed(others[:1]),
            )
            warnings.append(Notice("glossarySourceAssumed", message))
    if not candidates:
        message = tr(
            "{name} has no column for the source language, {language}. Head that column with its language, or with "
            "Source.",
            name=sheet.name,
            language=language_name(language) or tr("which is not known yet"),
        )
        raise unreadable(message)
    return candidates[0]


def _target_column(sheet: _Sheet, source: int, language: str, language_count: int) -> int | None:
    """The column with the language's own tag, or else its plain language, or else another region's."""
    offered = {at: one.language for at, one in sheet.columns.items() if at != source and one.role != "say_as"}
    related = {
        at: tag
        for at, tag in offered.items()
        if tag and same_language(tag, language) and is_traditional_chinese(tag) == is_traditional_chinese(language)
    }
    unnamed = [at for at in offered if sheet.columns[at] == GlossaryColumn("target")]
    candidates = (
        [at for at, tag in related.items() if tag == language]
        or [at for at, tag in related.items() if "-" not in tag]
        or list(related)
        or unnamed
    )
    if candidates is unnamed and unnamed and language_count > 1:
        message = tr(
            "{name} doesn't say which language its column {column} is in. Head it with that language.",
            name=sheet.name,
            column=sheet.listed(unnamed[:1]),
        )
        raise unreadable(message)
    if len(candidates) > 1:
        message = tr(
            "{name} has several columns for one language: {columns}. Keep one, or head each with its full tag, such as "
            "pt-BR.",
            name=sheet.name,
            columns=sheet.listed(candidates),
        )
        raise unreadable(message)
    return next(iter(candidates), None)


def _say_as_column(sheet: _Sheet, target: int) -> int | None:
    """A column of pronunciations that names no language belongs to the one before it."""
    own = GlossaryColumn("say_as", sheet.columns[target].language)
    if own.language and (named := [at for at, column in sheet.columns.items() if column == own]):
        return named[0]
    following = next((at for at in sheet.columns if at > target), None)
    return following if following is not None and sheet.columns[following] == GlossaryColumn("say_as") else None


def _entries(
    rows: Iterable[Row], source: int, target: int, say_as: int | None, name: str
) -> Iterator[tuple[int, GlossaryEntry]]:
    """The entries, each with its row's number. A row that lacks the phrase or this language's wording gives none."""
    for row in rows:
        texts = [" ".join(row.cell(at).split()) for at in (source, target, say_as)]
        if not (texts[0] and texts[1]):
            continue
        if row.converted.intersection((source, target, say_as)):
            message = tr(
                "In row {row} of {name}, the spreadsheet turned a phrase into a date, a time or an error. Format that "
                "cell as text, and type it again.",
                row=row.number,
                name=name,
            )
            raise unreadable(message, row=row.number)
        if max(map(len, texts)) > MAX_PHRASE_LENGTH:
            message = tr(
                "Row {row} of {name} has a phrase of over {maximum} characters. Shorten it.",
                row=row.number,
                name=name,
                maximum=MAX_PHRASE_LENGTH,
            )
            raise unreadable(message, row=row.number)
        yield row.number, GlossaryEntry(*texts)


def _distinct(entries: Iterable[tuple[int, GlossaryEntry]], name: str) -> Glossary:
    """A phrase may be repeated, in any letter case, but not with another wording."""
    kept: dict[str, tuple[int, GlossaryEntry]] = {}
    for number, entry in entries:
        first_number, first = kept.setdefault(entry.source.lower(), (number, entry))
        if first.target.lower() != entry.target.lower():
            message = tr(
                "Rows {first} and {second} of {name} give one phrase two wordings. Keep one of them.",
                first=first_number,
                second=number,
                name=name,
            )
            raise unreadable(message, row=number)
        if entry.say_as and not first.say_as:
            kept[entry.source.lower()] = first_number, replace(first, say_as=entry.say_as)
    if len(kept) > MAX_PHRASES:
        message = tr(
            "There are {count} entries for one language in {name}, and the most is {maximum}. Leave some out.",
            count=len(kept),
            name=name,
            maximum=MAX_PHRASES,
        )
        raise unreadable(message, maximum=MAX_PHRASES)
    return tuple(entry for _, entry in kept.values())
