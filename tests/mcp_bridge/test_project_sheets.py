"""An assistant's view of approvals, history, corrections and glossaries."""

from functools import partial
from unittest.mock import Mock

import openpyxl

from core.commands import sheets
from core.commands.segments.approval import ApproveLines
from tests.support.studio import new_key


def test_an_assistant_sees_approvals_and_is_told_when_it_withdraws_one(studio, project):
    studio.person(ApproveLines(project_id=project.id, ids=[1, 2]))
    assert [(one["id"], one["approved"]) for one in project.segments(filter={"approved": True})] == [
        (1, True),
        (2, True),
    ]
    operations = [{"op": "set_text", "id": 1, "targetText": "Neu."}, {"op": "set_comment", "id": 2, "comment": "Ok?"}]
    reply = project.assistant.call("edit_segments", **project.keyed(operations=operations))
    assert [(one["code"], one["segmentIds"]) for one in reply["warnings"]] == [("approvalWithdrawn", [1])]
    shown = project.call("project_history", action="show", entryId=reply["data"]["historyEntryId"], limit=2)["data"]
    assert shown["changes"] == [
        {"id": 1, "language": "de", "field": "targetText", "before": "Zeile 1.", "after": "Neu."},
        {"id": 1, "language": "de", "field": "approved", "before": True, "after": False},
    ]
    assert (shown["total"], bool(shown["nextCursor"]), project.segment(2)["comment"]) == (3, True, "Ok?")


def test_a_script_goes_out_and_its_corrections_come_back_without_approvals(studio, project):
    project.process("export_project", outputPath=str(path := studio.path(".xlsx")))
    book = openpyxl.load_workbook(path)
    book.active["E2"], book.active["E3"], book.active["H3"], book.active["I4"] = "Eins.", "Zwei.", "Sure?", "yes"
    book.save(path)
    project.edit({"op": "set_text", "id": 2, "targetText": "Meins."})
    compared = project.call("project_sheets", action="compareScript", path=str(path))
    assert compared["data"]["corrections"] == [
        {"id": 1, "targetText": {"before": "Zeile 1.", "after": "Eins."}},
        {
            "id": 2,
            "targetText": {"before": "Meins.", "after": "Zwei."},
            "comment": "Sure?",
            "setAside": "editedMeanwhile",
        },
    ]
    assert [one["code"] for one in compared["warnings"]] == ["approvalsNotTaken"]
    assert project.call("project_sheets", action="importScript", path=str(path))["error"]["field"] == "expectedRevision"
    arguments = project.keyed(action="importScript", path=str(path))
    receipt = project.assistant.ok("project_sheets", **arguments)
    path.unlink()
    assert project.assistant.ok("project_sheets", **arguments) == receipt
    assert project.column("targetText")[:2] == ["Eins.", "Meins."]
    assert (project.segments(filter={"approved": True}), project.segment(2)["comment"]) == ([], "Sure?")


def test_a_large_glossary_is_imported_paged_edited_and_exported(studio, project, tmp_path):
    rows = "English;German\n" + "".join(f"phrase {number};Wort {number}\n" for number in range(5000))
    for folder in (studio.granted, tmp_path):
        (folder / "terms.csv").write_text(rows)
    for action in ("editGlossary", "exportGlossary", "compareScript"):
        refused = project.refusal("project_sheets", action=action, path=str(tmp_path / "terms.csv"))
        assert refused["code"] == "pathAccessRequired"
    project.do("project_sheets", action="editGlossary", path=str(studio.granted / "terms.csv"))
    assert "project_sheets" in project.call("get_project")["next"]
    revision = project.call("project_sheets", action="listGlossary")["revision"]
    edit = {"action": "editGlossary", "expectedRevision": revision, "entries": [{"source": "line", "target": "Reihe"}]}
    assert project.call("project_sheets", **edit, requestKey=new_key())["error"]["maximum"] == 5000
    project.call("project_sheets", **edit, remove=["PHRASE 7"], requestKey=new_key())
    listed = project.call("project_sheets", action="listGlossary", contains="reihe")["data"]
    assert (listed["entries"], listed["total"]) == ([{"source": "line", "target": "Reihe"}], 5000)
    assert project.call("review_project")["data"]["counts"]["glossaryMissed"] == 4
    project.call("project_sheets", action="exportGlossary", path=str(path := studio.path(".tsv")))
    assert path.read_text("utf-8-sig").splitlines()[-1] == '"line"\t"Reihe"'


def test_no_sheet_is_read_or_written_outside_the_grants(studio, project, tmp_path):
    (outside := tmp_path / "terms.csv").write_text(text := "en,de\nboat,Kahn\n")
    (link := studio.granted / "link.csv").symlink_to(outside)
    (studio.granted / "folder").symlink_to(tmp_path)
    codes = set()
    for path in map(str, (outside, link, studio.granted / "folder" / "terms.csv")):
        for action in ("importScript", "editGlossary", "exportGlossary"):
            codes.add(project.refusal("project_sheets", action=action, path=path, overwrite=True)["code"])
        codes.add(project.refusal("export_project", outputPath=path, overwrite=True)["code"])
        arguments = studio.choices(glossaryPath=path) | {"requestKey": new_key()}
        codes.add(project.assistant.call("create_project", **arguments)["error"]["code"])
    assert (codes, outside.read_text()) == ({"pathAccessRequired"}, text)


def test_a_scripts_later_pages_come_from_one_reading_until_the_file_changes(studio, project, monkeypatch):
    project.process("export_project", outputPath=str(path := studio.path(".csv")))
    path.write_bytes(path.read_bytes().replace(b"Zeile", b"Reihe"))
    monkeypatch.setattr(sheets, "compare", compare := Mock(wraps=sheets.compare))
    page = partial(project.call, "project_sheets", action="compareScript", path=str(path), limit=1)
    second = page(cursor=page()["data"]["nextCursor"])["data"]
    assert ([one["id"] for one in second["corrections"]], compare.call_count) == ([2], 1)
    path.write_bytes(path.read_bytes().replace(b"Reihe", b"Satz"))
    assert page(cursor=second["nextCursor"])["error"]["field"] == "cursor"
    assert page()["data"]["corrections"][0]["targetText"]["after"] == "Satz 1."
