"""An own take, as an assistant sees it."""

from tests.support.media import write_sound
from tests.support.takes import in_a_room, spoken


def test_an_assistant_imports_reviews_confirms_and_removes_a_take(studio, tmp_path):
    project, sound = studio.project(), in_a_room(spoken(1.7))
    elsewhere = {"op": "own_take", "id": 2, "path": str(write_sound(tmp_path / "take.mp3", sound))}
    assert project.refusal("edit_segments", operations=[elsewhere])["code"] == "pathAccessRequired"
    project.edit(elsewhere | {"path": str(write_sound(studio.path(".mp3"), sound))})
    line = project.segment(2, fields=["voicing", "flags"])
    assert (line["voicing"]["state"], line["flags"]["ownTake"]) == ("voiced", True)

    def outdated():
        return [row["id"] for row in project.call("review_project", problem="takeOutdated")["data"]["segments"]]

    assert project.edit({"op": "set_text", "id": 2, "targetText": "Anders."})["invalidatedAudioIds"] == []
    assert outdated() == [2]
    project.edit({"op": "own_take", "id": 2, "action": "confirm"})
    assert outdated() == []
    assert project.edit({"op": "own_take", "id": 2, "action": "remove"})["invalidatedAudioIds"] == [2]
