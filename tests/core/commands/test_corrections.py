"""A script or a subtitle file goes to a reviewer, and comes back."""

import csv
import random
from dataclasses import replace

import openpyxl
import pytest
from openpyxl.comments import Comment

from core.commands.corrections import CompareCorrections, TakeCorrections
from core.commands.exports import ExportProject
from core.commands.projects.history import ProjectHistory
from core.commands.projects.settings import AddSpeaker, EditProject, RenameSpeaker
from core.commands.segments.approval import ApproveLines
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Add, Delete, Merge, Move, SetComment, SetText
from core.errors import DubroomError
from core.model.limits import MAX_COMMENT_LENGTH
from tests.support.projects import project_value

LINE, SPEAKER, SOURCE, TARGET, COMMENT, APPROVED = 0, 2, 3, 4, 7, 8
LONG = (
    "Wenn es morgen früh aufklart, rudern wir alle zusammen hinaus zur alten Boje, holen die Netze ein und sind "
    "gewiss noch vor dem Mittagessen zurück."
)


class Desk:
    def __init__(self, library, folder, count=5, **options):
        self.library, self.folder = library, folder
        library.projects.create(project := project_value(count, **options))
        self.id = project.id

    @property
    def project(self):
        return self.library.projects.get(self.id)

    def column(self, name):
        return [getattr(one, name) for one in self.project.segments]

    def send(self, command, **arguments):
        return self.library.bus.call(command(project_id=self.id, **arguments))

    def edit(self, *operations, **arguments):
        self.send(EditSegments, operations=list(operations), **arguments)

    def export(self, name, **arguments):
        job_id = self.send(ExportProject, output_path=str(self.folder / name), **arguments).data.job_id
        assert (job := self.library.jobs.wait(job_id, 60)).state == "succeeded", job.error
        return self.folder / name

    def rows(self):
        with self.export("script.csv", overwrite=True).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    def save(self, rows, encoding="utf-8", delimiter=";"):
        with (self.folder / "back.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return self.folder / "back.csv"

    def compare(self, path, **arguments):
        return self.send(CompareCorrections, path=str(path), **arguments).data

    def take(self, path):
        """It gives what was set aside."""
        found = self.compare(path).corrections
        self.send(TakeCorrections, corrections=[one.only_comments() if one.obstacle else one for one in found])
        return {one.id: one.obstacle for one in found if one.obstacle}


@pytest.fixture
def desk(library, tmp_path):
    return Desk(library, tmp_path, also=("fr",))


def rewritten(path, *pairs):
    text = path.read_text(encoding="utf-8")
    for old, new in pairs:
        assert old in text, text
        text = text.replace(old, new, 1)
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("name", ["script.xlsx", "script.csv", "out.srt", "out.vtt", "out.ass"])
def test_an_untouched_file_has_no_differences_whatever_was_edited_since(desk, name):
    texts = ["=SUM(A1) {x} <i>", "- 007\n- Ja. ", LONG, "Nein. Nein. Nein.", "3/4"]
    desk.edit(*(SetText(id=key, target_text=text) for key, text in enumerate(texts, 1)))
    path = desk.export(name)
    desk.edit(SetText(id=3, target_text="Anders."), Delete(id=4), Move(id=5, delta_ms=500))
    found = desk.compare(path)
    assert (found.corrections, found.warnings) == ([], ())


def test_a_csv_script_may_come_back_as_a_workbook(desk, tmp_path):
    desk.edit(SetText(id=1, target_text="- Ja."), SetText(id=2, target_text="3/4"))
    book = openpyxl.Workbook()
    for row in desk.rows():
        book.active.append(row)
    book.save(path := tmp_path / "back.xlsx")
    assert (book.active["E2"].value, desk.compare(path).corrections) == ("'- Ja.", [])


def test_a_shuffled_and_trimmed_sheet_is_one_undo_step(desk):
    desk.send(EditProject, speakers=[AddSpeaker(name="Ana")])
    before, rows = desk.project, desk.rows()
    assert rows[0][:8] == ["Line", "Time", "Speaker", "Source", "Translation", "Budget", "Problems", "Comment"]
    assert rows[2][:6] == ["2", "00:00:03.000 – 00:00:05.000", "Speaker 1", "Line 2.", "Zeile 2.", "40"]
    rows[1][TARGET], rows[1][APPROVED] = "=Eins", "X"
    rows[2][SOURCE], rows[2][TARGET], rows[3][SPEAKER], rows[5][COMMENT] = "Two.", "Zwei.", "ANA", "Too stiff?"
    del rows[4]
    chance, order = random.Random(1), random.Random(2).sample(range(10), 10)
    chance.shuffle(rows)
    path = desk.save([["Review"], [], *([row[at] for at in order] for row in rows)])
    assert desk.take(path) == {}
    assert desk.column("target_text") == ["=Eins", "Zwei.", "Zeile 3.", "Zeile 4.", "Zeile 5."]
    assert (desk.column("speaker_id"), desk.column("approved")[:2]) == ([1, 1, 2, 1, 1], [True, False])
    assert (desk.column("translated_from")[1], desk.column("comment")[4]) == ("Two.", "Too stiff?")
    assert desk.compare(path).corrections == []
    desk.send(ProjectHistory, action="undo")
    assert replace(desk.project, revision=0) == replace(before, revision=0)


def test_what_both_sides_changed_is_set_aside_and_its_comment_is_kept(library, tmp_path):
    desk = Desk(library, tmp_path, 9)
    rows = desk.rows()
    for row in rows[1:]:
        row[TARGET], row[COMMENT] = "Neu.", f"About {row[LINE]}"
    rows[6][TARGET], rows[7][TARGET], rows[8][SPEAKER] = "", "#NAME?", "Nobody"
    desk.edit(
        SetText(id=1, target_text="Meins."), SetText(id=2, source_text="Other."), SetComment(id=1, comment="Mine")
    )
    desk.edit(SetText(id=4, target_text="Neu."), Move(id=5, delta_ms=200), Delete(id=9))
    desk.edit(Add(start_ms=27_000, end_ms=28_000, source_text="Another line with that id."))
    desk.send(ApproveLines, ids=[3])
    desk.send(EditProject, speakers=[RenameSpeaker(name="Speaker 1", new_name="Jo")])
    assert desk.take(desk.save(rows)) == {
        1: "editedMeanwhile",
        2: "editedMeanwhile",
        3: "approvedMeanwhile",
        6: "emptied",
        7: "converted",
        8: "noSpeaker",
        9: "removed",
    }
    assert desk.column("target_text")[:6] == ["Meins.", "Zeile 2.", "Zeile 3.", "Neu.", "Neu.", "Zeile 6."]
    comments = desk.column("comment")
    assert (comments[0], comments[7:]) == ("Mine\nAbout 1", ["About 8\nOn a line that is gone: About 9", ""])
    assert desk.column("approved")[2]


def test_a_line_that_is_edited_while_the_differences_are_shown_stays(desk):
    rows = desk.rows()
    rows[1][TARGET] = "Neu."
    found = desk.compare(desk.save(rows)).corrections
    desk.edit(SetText(id=1, target_text="Meins."))
    assert desk.send(TakeCorrections, corrections=found).warnings[0].segment_ids == (1,)
    assert desk.column("target_text")[0] == "Meins."


def test_comments_are_found_wherever_a_reviewer_puts_them(desk):
    desk.edit(SetComment(id=4, comment="Old"), SetComment(id=5, comment="Done"))
    book = openpyxl.load_workbook(path := desk.export("script.xlsx"))
    sheet = book.active
    sheet["E2"].comment = Comment("A note on a cell", "Reviewer")
    sheet["K1"], sheet["K3"], sheet["L1"], sheet["L2"] = "Notes", "In a new column", "Score", 3
    sheet["I4"], sheet["H5"], sheet["H6"], sheet["E6"] = "Not sure", "New", None, "=Fünf"
    sheet["E7"], sheet["H7"] = "An added row", "A line is missing"
    book.save(path)
    assert [one.code for one in desk.compare(path).warnings] == ["rowsNotPlaced", "columnsNotRead"]
    desk.take(path)
    assert desk.column("comment") == ["A note on a cell", "In a new column", "Not sure", "New", "A line is missing"]
    assert desk.column("target_text")[4] == "=Fünf"
    desk.edit(Merge(ids=[1, 2]))
    assert desk.column("comment")[0] == "A note on a cell\nIn a new column"


def test_a_script_comes_back_when_its_line_numbers_are_not_ids(desk):
    desk.edit(Delete(id=1))
    rows = desk.rows()
    assert [row[LINE] for row in rows[1:]] == ["1", "2", "3", "4"]
    rows[2][TARGET] = "Berichtigt."
    desk.edit(Delete(id=2))
    assert desk.take(desk.save(rows)) == {}
    assert desk.project.segments.get(3).target_text == "Berichtigt."


def test_a_file_that_cannot_be_trusted_is_refused(desk, library, tmp_path):
    desk.edit(SetText(id=1, target_text="Grüße aus Łódź."))
    rows = desk.rows()

    def refusal(path, where=desk, **arguments):
        with pytest.raises(DubroomError) as caught:
            where.compare(path, **arguments)
        return caught.value.message

    other = Desk(library, tmp_path, target_language="it")
    assert "from another project" in refusal(desk.save(rows), other)
    assert "script in German" in refusal(desk.save(rows), language="fr")
    assert "Reference column is gone" in refusal(desk.save([row[:-1] for row in rows]))
    assert "lost its row of headings" in refusal(desk.save(rows[1:]))
    assert "Only some columns were sorted" in refusal(desk.save([rows[0], [*rows[2][:-1], rows[1][-1]]]))
    assert "Rows 2 and 7" in refusal(desk.save([*rows, [*rows[1][:4], "Anders.", *rows[1][5:]]]))
    assert "changes some letters, as in line 1" in refusal(desk.save(rows, "cp1252"))
    assert "subtitles in German" in refusal(desk.export("out.srt"), language="fr")
    (tmp_path / "other.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nGanz etwas anderes.\n")
    assert "another project or language" in refusal(tmp_path / "other.srt")


@pytest.mark.parametrize("name", ["out.srt", "out.vtt", "out.ass"])
def test_corrected_subtitles_reach_their_lines(desk, name):
    desk.edit(SetText(id=2, target_text=LONG), SetText(id=3, target_text="Eins\u00a0zwei {drei}\nvier."))
    path = desk.export(name)
    desk.edit(SetText(id=4, target_text="Meins."), SetText(id=5, target_text="Auch meins."))
    rewritten(path, ("Boje", "Mole"), ("Wenn", "Also, wenn"), ("vier", "fünf"), ("Zeile 4.", "Deins."))
    assert desk.take(path) == {4: "editedMeanwhile"}
    corrected = LONG.replace("Boje", "Mole").replace("Wenn", "Also, wenn")
    assert desk.column("target_text") == [
        "Zeile 1.",
        corrected,
        "Eins\u00a0zwei {drei}\nfünf.",
        "Meins.",
        "Auch meins.",
    ]


def test_a_bilingual_or_source_file_corrects_each_text(desk):
    path = desk.export("both.srt", subtitle_text="bilingual")
    desk.take(rewritten(path, ("Zeile 1.\nLine 1.", "Zeile eins!\nRow 1."), ("Zeile 2.", "Zeile 2. Ja.")))
    desk.take(rewritten(desk.export("source.srt", subtitle_text="source"), ("Line 3", "Line three")))
    assert desk.column("target_text")[:3] == ["Zeile eins!", "Zeile 2. Ja.", "Zeile 3."]
    assert desk.column("source_text")[:3] == ["Row 1.", "Line 2.", "Line three."]


def test_cues_may_be_moved_divided_joined_dropped_and_added(library, tmp_path):
    desk = Desk(library, tmp_path, 8)
    desk.export("out.srt")
    cues = [(0, 1, "Zeile"), (1, 2, "eins."), (3, 8, "Zeile 2.\nZeile drei."), (11.2, 11.8, "Neu.")]
    cues += [(3 * key - 3, 3 * key - 1, f"Zeile {key}.") for key in range(5, 9)]
    text = "\n".join(f"00:00:{start + 10:06.3f} --> 00:00:{end + 10:06.3f}\n{words}\n" for start, end, words in cues)
    (path := tmp_path / "back.vtt").write_text(f"WEBVTT\n\n{text}")
    assert [one.code for one in desk.compare(path).warnings] == ["timesNotTaken", "cuesMissing", "cuesNotPlaced"]
    desk.take(path)
    assert desk.column("target_text")[:5] == ["Zeile eins.", "Zeile 2.", "Zeile drei.", "Zeile 4.", "Zeile 5."]


def test_subtitles_with_no_record_are_compared_with_the_lines_as_they_are(desk, library, tmp_path):
    path = rewritten(desk.export("out.srt"), ("Zeile 2", "Reihe 2"))
    twin = Desk(library, tmp_path)
    assert [one.code for one in twin.compare(path).warnings] == ["exportNotRemembered"]
    twin.take(path)
    assert twin.column("target_text")[:3] == ["Zeile 1.", "Reihe 2.", "Zeile 3."]


@pytest.mark.parametrize(("language", "gap", "letters"), [("de", " ", "abcäö"), ("ja", "", "あいう海山")])
def test_random_corrections_to_subtitles_come_back_exactly(library, tmp_path, language, gap, letters):
    chance, desk = random.Random(language), Desk(library, tmp_path, 40, target_language=language)

    def text():
        words = ("".join(chance.choices(letters, k=chance.randint(1, 7))) for _ in range(chance.randint(1, 22)))
        return gap.join(word + chance.choice(["", "", "", "," if gap else "、"]) for word in words)

    texts = [text() for _ in range(40)]
    desk.edit(*(SetText(id=key, target_text=words) for key, words in enumerate(texts, 1)))
    path, swap = desk.export("out.srt"), str.maketrans(letters[0], "x" if gap else "え")
    path.write_text(path.read_text(encoding="utf-8").translate(swap), encoding="utf-8")
    desk.take(path)
    assert desk.column("target_text") == [words.translate(swap) for words in texts]


def test_cells_that_slid_into_other_rows_are_set_aside(library, tmp_path):
    desk = Desk(library, tmp_path, count=7)
    rows = desk.rows()
    for number in (2, 3, 4):
        rows[number][TARGET] = rows[number + 1][TARGET]
    rows[5][TARGET], rows[1][TARGET], rows[7][TARGET] = "Zeile 2.", "Eins.", "Zeile 6."
    assert desk.take(desk.save(rows)) == dict.fromkeys((2, 3, 4, 5), "misplaced")
    assert desk.column("target_text") == ["Eins.", *(f"Zeile {key}." for key in (2, 3, 4, 5, 6, 6))]


def test_two_translations_may_be_swapped(desk):
    rows = desk.rows()
    rows[1][TARGET], rows[2][TARGET] = rows[2][TARGET], rows[1][TARGET]
    assert (desk.take(desk.save(rows)), desk.column("target_text")[:2]) == ({}, ["Zeile 2.", "Zeile 1."])


def test_a_title_that_names_the_languages_is_not_taken_for_the_headings(desk):
    found = desk.compare(desk.save([["Source", "English", "Target", "German"], [], *desk.rows()]))
    assert (found.corrections, found.warnings) == ([], ())


def test_the_longest_comment_survives_a_workbook(desk):
    desk.edit(SetComment(id=1, comment="ab" * (MAX_COMMENT_LENGTH // 2)))
    assert desk.compare(desk.export("script.xlsx")).corrections == []


@pytest.mark.parametrize("name", ["script.xlsx", "script.csv"])
def test_unusual_line_breaks_are_no_corrections(desk, name):
    texts = ["a\u2028b", "a\x85b\x0bc", "a \n\n b", "a\xa0\tb\u200f", "_x000D_ a\x1ab"]
    desk.edit(*(SetText(id=key, target_text=text) for key, text in enumerate(texts, 1)))
    assert desk.compare(desk.export(name)).corrections == []


def test_a_line_that_is_approved_while_the_differences_are_shown_is_left_alone(desk):
    rows = desk.rows()
    rows[1][TARGET] = "Eins."
    found = desk.compare(desk.save(rows)).corrections
    desk.send(ApproveLines, ids=[1])
    assert desk.send(TakeCorrections, corrections=found).warnings[0].segment_ids == (1,)
    assert (desk.column("target_text")[0], desk.column("approved")[0]) == ("Zeile 1.", True)


def test_a_line_that_was_edited_meanwhile_is_not_approved_unseen(desk):
    rows = desk.rows()
    rows[1][APPROVED] = "yes"
    desk.edit(SetText(id=1, target_text="Anders."))
    assert desk.take(desk.save(rows)) == {1: "editedMeanwhile"}


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_a_script_that_was_opened_in_the_wrong_encoding_spoils_no_line(desk, encoding):
    desk.edit(SetText(id=1, target_text="Grüße."), SetText(id=2, target_text="Schön groß."))
    rows = desk.rows()
    rows[1][TARGET], rows[2][TARGET] = "Viele Grüße.".encode().decode(encoding), "„Sehr groß“"
    assert desk.take(desk.save(rows)) == {1: "garbled"}
    assert desk.column("target_text")[:2] == ["Grüße.", "„Sehr groß“"]
