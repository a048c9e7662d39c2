"""Glossary files as people and spreadsheets save them."""

import datetime
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Code, DubroomError
from core.media.sheets.files import SHEET_FORMATS, read_tables, write_table
from core.media.sheets.glossaries import pasted_glossaries, read_glossaries, write_glossaries
from core.media.sheets.table import Heading
from core.model.glossary import GlossaryEntry
from core.model.plain_text import tidied

SPANISH = (GlossaryEntry("harbour", "el puerto, señor"), GlossaryEntry("Doctor", "Médico"))
GERMAN = (GlossaryEntry("harbour", "Hafen"),)
CLEAN = 'en,es,de\nharbour,"el puerto, señor",Hafen\nDoctor,Médico,\n'
ROWS = "harbour;el puerto, señor;Hafen\nDoctor;Médico;\n"
TRICKY = [
    "=1+1",
    "+34 600",
    "- Hola",
    "@SUM(A1)",
    "007",
    "1e5",
    "1/2",
    "3 March",
    "12:30",
    "TRUE",
    "#N/A",
    "'=x",
    "'Tis",
]


def read(tmp_path, content, source="en", languages=("es", "de")):
    path = tmp_path / "glossary.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_glossaries(path, source, languages)


def workbook(tmp_path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    return path.read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("cp1252"),
        f"en;es;de\n{ROWS}".replace(";", "\t").encode("utf-16"),
        f"sep=;\nEN;ES;DE\n{ROWS}",
        f"Glossary, season 2;;\n;;\n\nENGLISH;spanish;German\n\n{ROWS};;\n",
        f"English;Español;Deutsch\n{ROWS}English;Español;Deutsch\nHARBOUR ; El puerto, señor\n",
        f"Source;Spanish (es-MX);Target: de_DE\n{ROWS}",
        "No;Deutsch;Notes;inglés;espanol\n1;Hafen;By the sea;harbour;el puerto, señor\n2;;;Doctor;Me\u0301dico\n",
    ],
)
def test_every_way_to_save_one_glossary_gives_the_same(tmp_path, content):
    assert read(tmp_path, content).glossaries == {"es": SPANISH, "de": GERMAN}


def test_a_workbook_may_have_a_cover_and_a_sheet_for_each_language(tmp_path):
    spanish = [["Season 2"], [], [None, "English", "Spanish"], *([None, one.source, one.target] for one in SPANISH)]
    content = workbook(tmp_path, [["Read me"]], spanish, [["en", "de"], ["harbour", "Hafen"], [747, 0.5]])
    assert read(tmp_path, content).glossaries == {"es": SPANISH, "de": (*GERMAN, GlossaryEntry("747", "0.5"))}


def test_a_region_gets_its_own_column_and_its_pronunciations(tmp_path):
    content = "en,pt-PT,Say as,Portuguese (Brazil),Pronunciation\nbus,autocarro,a,ônibus,b\n"
    assert read(tmp_path, content, languages=["pt-BR"]).glossaries == {"pt-BR": (GlossaryEntry("bus", "ônibus", "b"),)}


def test_what_is_assumed_or_missing_is_told(tmp_path):
    found = read(tmp_path, CLEAN, source="", languages=["es", "fr"])
    assert found.glossaries == {"es": SPANISH}
    assert [one.code for one in found.warnings] == ["glossarySourceAssumed", "glossaryLanguageMissing"]
    assert [one.code for one in read(tmp_path, "en,es,de\n,puerto,Hafen\n").warnings] == ["glossaryEmpty"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no row of headings"),
        ("harbour,puerto\n", "no row of headings"),
        ("en,fr\nharbour,port\n", "no column for Spanish, German. Its columns are: en, fr"),
        ("fr,es\nport,puerto\n", "no column for the source language, English"),
        ("Source,Translation\nharbour,puerto\n", "doesn't say which language"),
        ("en,es-MX,es-AR\na,b,c\n", "several columns for one language: es-MX, es-AR"),
        ("en,es\nharbour,puerto\n\nHarbour,muelle\n", "Rows 2 and 4"),
        ('en,es\nharbour,"puerto\nship,barco\n', "Row 2 of glossary.csv has a stray quotation mark"),
        (f"en,es\na,{'b' * 201}\n", "over 200 characters"),
        ("en,es\n" + "".join(f"a{n},b\n" for n in range(5001)), "5001 entries"),
        ("en,es\n" + "\n" * 200_001, "too large"),
        (b"\xd0\xcf\x11\xe0" + bytes(500), "old XLS workbook, or has a password"),
        (b"PK\x03\x04" + bytes(500), "damaged"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_refusal_names_its_cause(tmp_path, content, words):
    with pytest.raises(DubroomError, match=words) as caught:
        read(tmp_path, content)
    assert caught.value.code is Code.SHEET_UNREADABLE


def test_a_phrase_that_became_a_date_is_refused(tmp_path):
    with pytest.raises(DubroomError, match=r"row 2 .* into a date"):
        read(tmp_path, workbook(tmp_path, [["en", "es"], [datetime.date(2026, 9, 11), "11-S"]]))


def test_a_workbook_that_unpacks_to_too_much_is_refused_unread(tmp_path):
    workbook(tmp_path, [["en", "es"]])
    with zipfile.ZipFile(tmp_path / "book.xlsx", "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings2.xml", bytes(65_000_000))
    with pytest.raises(DubroomError, match="too large"):
        read_tables(tmp_path / "book.xlsx")


@pytest.mark.parametrize("file_format", SHEET_FORMATS)
def test_an_exported_glossary_comes_back_whole(tmp_path, file_format):
    glossaries = {"pt-BR": tuple(GlossaryEntry(text, text, text) for text in TRICKY), "zh-Hant": GERMAN, "de": ()}
    write_glossaries(path := tmp_path / "out", file_format, "en", glossaries)
    found = read_glossaries(path, "en", list(glossaries))
    assert (found.glossaries, [one.code for one in found.warnings]) == (glossaries, ["glossaryEmpty"])


def test_nothing_is_written_that_a_spreadsheet_would_calculate_or_convert(tmp_path):
    rows = [[text, "Speaker 1"] for text in TRICKY[:-2]]
    write_table(tmp_path / "out.csv", "csv", "T", [Heading("a"), Heading("b")], rows)
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1:] == [f'"\'{a}","{b}"' for a, b in rows]
    write_table(tmp_path / "out.xlsx", "xlsx", "T", [Heading("a"), Heading("b")], rows)
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2)]
    assert [(one.value, one.data_type, one.number_format) for one in cells] == [(a, "s", "@") for a, _ in rows]


@pytest.mark.parametrize("file_format", SHEET_FORMATS)
@settings(max_examples=15)
@given(st.lists(st.text("ab1 ,;\t\n\r\"'=-_x0D\x07é中<&", max_size=9) | st.just("_x000D_"), min_size=9, max_size=30))
def test_any_text_comes_back_as_it_went(tmp_path_factory, file_format, texts):
    path = tmp_path_factory.getbasetemp() / "any"
    write_table(path, file_format, "T", [Heading("a"), Heading("b")], ([at, text] for at, text in enumerate(texts)))
    assert [row.cell(1) for row in read_tables(path)[0][0].rows[1:]] == list(map(tidied, texts))


def test_pasted_rows_need_no_headings():
    pasted = pasted_glossaries('English\tInglés\r\n"Big" Ben\tBig Ben\tBig Bén\r\n', "en", ["es", "de"])
    assert pasted.glossaries == {
        "es": (GlossaryEntry("English", "Inglés"), GlossaryEntry('"Big" Ben', "Big Ben", "Big Bén"))
    }
    assert pasted_glossaries(CLEAN, "en", ["es", "de"]).glossaries == {"es": SPANISH, "de": GERMAN}
    with pytest.raises(DubroomError, match="Copy two columns"):
        pasted_glossaries("harbour", "en", ["es"])


def with_formula(tmp_path, kind, result):
    """A workbook as a spreadsheet saves it, whose second wording is looked up by a formula."""
    book = openpyxl.Workbook()
    for row in (["en", "de"], ["harbour", "Hafen"], ["Doctor", "=LOOKUP()"]):
        book.active.append(row)
    book.save(plain := tmp_path / "plain.xlsx")
    cell = f'<c r="B3" t="{kind}"><f>LOOKUP()</f><v>{result}</v></c>'
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path := tmp_path / "formula.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub('<c r="B3".*?</c>', cell, old.read(name).decode()))
    return path


def test_a_formula_whose_result_is_empty_gives_no_entry(tmp_path):
    assert read_glossaries(with_formula(tmp_path, "str", ""), "en", ["de"]).glossaries == {"de": GERMAN}


def test_a_formula_that_failed_is_no_wording_in_any_format(tmp_path):
    (text := tmp_path / "saved.csv").write_text("en,de\nharbour,Hafen\nDoctor,#NV\n")
    for path in (text, with_formula(tmp_path, "e", "#N/A")):
        with pytest.raises(DubroomError, match="In row 3"):
            read_glossaries(path, "en", ["de"])


@pytest.mark.parametrize("pair", [("It", "Es"), ("Original", "Ziel"), ("no", "ne"), ("Spanish", "Deutsch")])
def test_pasted_phrases_that_look_like_headings_are_kept(pair):
    pasted = pasted_glossaries("harbour\tHafen\n" + "\t".join(pair), "en", ["de"])
    assert pasted.glossaries == {"de": (*GERMAN, GlossaryEntry(*pair))}


def test_a_language_whose_column_is_empty_is_named(tmp_path):
    (notice,) = read(tmp_path, "en,es,de\nharbour,puerto,\n").warnings
    assert (notice.code, notice.message[-11:]) == ("glossaryEmpty", "for German.")
