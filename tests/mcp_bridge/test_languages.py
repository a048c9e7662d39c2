"""A project's several languages, as an assistant meets them."""

from pathlib import Path

import pytest

from tests.support.dubs import first_problems
from tests.support.models import real_models

LONG = "Cette ligne est vraiment beaucoup trop longue pour tenir dans son temps."


@pytest.fixture
def bilingual(project):
    """German is current and translated. French is untranslated."""
    voice = [{"op": "update", "name": "Speaker 1", "voice": "espeak:fr"}]
    project.do("edit_project", settings={"targetLanguage": "fr"}, speakers=voice)
    project.do("edit_project", settings={"targetLanguage": "de"})
    return project


def texts(project, language):
    return [row["targetText"] for row in project.segments(language=language)]


def problems(project, language):
    return first_problems(project.call("review_project", language=language)["data"])


def test_a_new_target_language_becomes_current_untranslated_and_the_old_one_stays(studio, project):
    project.voiced().do("edit_project", settings={"targetLanguage": "FR"})
    read = project.read()
    assert (read["languages"], read["settings"]["targetLanguage"]) == (["de", "fr"], "fr")
    assert project.column("targetText") == [""] * 4
    assert project.refusal("export_project", outputPath=str(studio.path(".mp4")))["blockedSegmentIds"] == [1, 2, 3, 4]
    assert (texts(project, "de")[0], problems(project, "de")) == ("Zeile 1.", {})
    (listed,) = [one for one in studio.assistant.ok("list_projects", limit=100)["projects"] if one["id"] == project.id]
    assert listed["languages"] == ["de", "fr"]


def test_every_tool_works_on_the_named_language_and_leaves_the_current_one(studio, bilingual):
    real_models("t5-small")
    german, french = (bilingual.segments(), bilingual.read()["speakers"]), {"language": "fr"}
    bilingual.do("edit_project", settings={"translator": "t5-small"}, **french)
    bilingual.do("edit_segments", operations=[{"op": "set_text", "id": 1, "targetText": LONG}], **french)
    bilingual.process("retranslate_segments", missing=True, **french)
    assert texts(bilingual, "fr")[0] == LONG
    assert "ligne 2" in texts(bilingual, "fr")[1]
    assert set(problems(bilingual, "fr").values()) == {"unvoiced"}
    bilingual.process("revoice_segments", missing=True, **french)
    assert bilingual.do("even_out_acceleration", **french)["changes"][0]["id"] == 1
    assert bilingual.segment(1, **french)["window"] != german[0][0]["window"]
    bilingual.process("export_project", outputPath=str(studio.path(".mp4")), **french)
    done = bilingual.process("export_project", outputPath=str(studio.path(".srt")), **french)
    assert "Cette ligne" in Path(done["data"]["result"]["path"]).read_text(encoding="utf-8")
    read = bilingual.call("get_project", **french)["data"]
    assert (read["speakers"][0]["voice"], read["settings"]["translator"]) == ("espeak:fr", "t5-small")
    assert (bilingual.segments(), bilingual.read()["speakers"]) == german
    assert bilingual.read()["settings"].items() >= {("targetLanguage", "de"), ("translator", "")}


def test_every_tool_refuses_a_language_that_the_project_lacks(studio, bilingual):
    writes = {
        "edit_segments": {"operations": [{"op": "delete", "id": 1}]},
        "edit_project": {"settings": {"notes": "Formal."}},
        "even_out_acceleration": {},
        "retranslate_segments": {"all": True},
        "revoice_segments": {"all": True},
        "check_segments": {},
        "retranscribe_project": {},
        "export_project": {"outputPath": str(studio.path(".srt"))},
    }
    errors = [bilingual.refusal(tool, language="it", **arguments) for tool, arguments in writes.items()]
    errors += [
        bilingual.call(tool, language="it")["error"] for tool in ("get_project", "list_segments", "review_project")
    ]
    assert {(error["code"], error["field"], *error["languages"]) for error in errors} == {
        ("invalidInput", "language", "de", "fr")
    }


def test_a_key_or_a_cursor_belongs_to_one_language(studio, bilingual):
    request = bilingual.keyed(missing=True)
    studio.assistant.finish(studio.assistant.ok("revoice_segments", **request)["jobId"])
    assert studio.assistant.refusal("revoice_segments", **request, language="fr")["code"] == "requestConflict"
    cursor = bilingual.call("list_segments", limit=1)["data"]["nextCursor"]
    assert bilingual.call("list_segments", limit=1, cursor=cursor, language="fr")["status"] == "error"


def test_a_new_source_text_outdates_each_language_until_it_is_confirmed_there(studio, bilingual):
    lines = [{"op": "set_text", "id": line, "targetText": f"Ligne {line}."} for line in range(1, 5)]
    bilingual.do("edit_segments", operations=lines, language="fr")
    receipt = bilingual.voiced().edit(
        {"op": "set_text", "id": 1, "sourceText": "Few people."},
        {"op": "set_text", "id": 2, "sourceText": "Both at once.", "targetText": "Zeile 2."},
        {"op": "set_text", "id": 3, "sourceText": " This is  line 3."},
    )
    assert (receipt["outdatedIds"], problems(bilingual, "de")) == ([1, 2], {1: "outdated"})
    export = {"outputPath": str(studio.path(".srt")), "language": "fr"}
    assert bilingual.refusal("export_project", **export)["blockedSegmentIds"] == [1, 2]
    bilingual.do("edit_segments", operations=[{"op": "confirm", "ids": [1, 2]}], language="fr")
    bilingual.process("export_project", **export)
    assert problems(bilingual, "de") == {1: "outdated"}
