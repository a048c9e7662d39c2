"""An assistant dubs a folder into two languages in a handful of calls, and edits the series."""

import sys

import pytest

from tests.support.media import tone, write_video
from tests.support.studio import new_key, write_subtitles


@pytest.fixture
def folder(studio):
    (folder := studio.path("")).mkdir()
    for number in (10, 2):
        write_video(folder / f"Ep {number}.mp4", tone(6, hz=300 + number), fps=1)
        write_subtitles(folder / f"Ep {number}.en.srt", ["The ship is small.", "The water is cold."])
    return folder


def test_a_folder_into_two_languages(studio, folder, provider):
    assistant = studio.assistant
    listed = assistant.ok("list_media", path=str(folder))["items"]
    assert [one["subtitles"] for one in listed] == [["Ep 2.en.srt"], ["Ep 10.en.srt"]]
    request = {
        "requestKey": new_key(),
        "name": "Harbour",
        "languages": ["nl", "sv"],
        "defaults": {"translator": "openai:gpt-4o-mini", "audioMode": "duck", "speakerCount": 1},
        "dub": {"paths": [str(folder)], "outputFolder": str(folder)},
    }
    queued = assistant.ok("edit_series", **request)
    assert assistant.ok("edit_series", **request) == queued
    assert {assistant.finish(one["jobId"])["state"] for one in queued["videos"]} == {"succeeded"}
    series_id = queued["seriesId"]
    episodes = assistant.ok("list_series", seriesId=series_id)["episodes"]
    assert [(one["name"], one["states"]) for one in episodes] == [
        (name, {"nl": "exported", "sv": "exported"}) for name in ("Ep 2", "Ep 10")
    ]
    assert len([*folder.glob("*.nl.mp4"), *folder.glob("*.sv.mp4")]) == 4
    assert episodes[0]["lastJob"]["paths"] == [str(folder / f"Ep 2.{tag}.mp4") for tag in ("nl", "sv")]
    assert "basicVoice" in episodes[0]["lastJob"]["warningCodes"]
    assert "list_series" in assistant.finish(queued["lastJobId"])["next"]

    change = {
        "seriesId": series_id,
        "glossaries": [{"language": "nl", "entries": [{"source": "ship", "target": "boot"}]}],
    }
    preview = assistant.ok("edit_series", requestKey=new_key(), preview=True, **change)
    assert [one["segmentIds"] for one in preview["changedEpisodes"]] == [[1], [1]]
    assert (
        assistant.refusal("edit_series", requestKey=new_key(), expectedRevision=9, **change)["code"]
        == "revisionConflict"
    )
    assistant.ok("edit_series", requestKey=new_key(), **change)
    glossary = assistant.ok("list_series", seriesId=series_id, items="glossary", language="nl")["glossary"]
    assert glossary == change["glossaries"][0]["entries"]
    assert assistant.ok("list_series", seriesId=series_id)["episodes"][0]["states"] == {
        "nl": "outdated",
        "sv": "exported",
    }
    again = assistant.ok("edit_series", requestKey=new_key(), seriesId=series_id, dub={})
    assert assistant.finish(again["lastJobId"])["state"] == "succeeded"
    assert assistant.ok("list_series", seriesId=series_id)["episodes"][1]["states"]["nl"] != "outdated"


@pytest.mark.skipif(sys.platform == "win32", reason="Making a link needs a privilege.")
def test_only_what_is_granted_is_listed_or_dubbed(studio, folder, tmp_path):
    assistant, outside = studio.assistant, write_video(tmp_path / "private.mp4", tone(1), fps=1)
    (folder / "link.mp4").symlink_to(outside)
    (folder / "elsewhere").symlink_to(tmp_path)
    assert len(assistant.ok("list_media", path=str(folder))["items"]) == 2
    for path in (tmp_path, tmp_path / "missing", folder / "elsewhere"):
        assert assistant.refusal("list_media", path=str(path))["code"] == "pathAccessRequired"
    before = assistant.ok("list_series")
    for dub in ({"paths": [str(outside)]}, {"paths": [str(folder)], "outputFolder": str(tmp_path)}):
        refusal = assistant.refusal("edit_series", requestKey=new_key(), name="S", languages=["de"], dub=dub)
        assert refusal["code"] == "pathAccessRequired"
    assert assistant.ok("list_series") == before
