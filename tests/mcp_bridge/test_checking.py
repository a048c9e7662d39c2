from tests.support.readings import misread_project
from tests.support.studio import ProjectUnderTest


def test_an_assistant_listens_back_reads_what_was_heard_and_accepts(studio):
    project = ProjectUnderTest(studio.assistant, misread_project(studio.library))
    revision = project.revision
    assert (project.column("check"), project.call("review_project")["data"]["unchecked"]) == ([None] * 4, 4)
    assert [one["code"] for one in project.process("check_segments")["warnings"]] == ["linesMisread"]
    review = project.call("review_project", problem="misread")["data"]
    assert ([line["id"] for line in review["segments"]], review["unchecked"]) == ([3], 0)
    assert "banana" in review["segments"][0]["check"]["heard"]
    assert project.refusal("check_segments", accept=True)["field"] == "ids"
    assert project.do("check_segments", ids=[3], accept=True)["changedIds"] == [3]
    assert [one["outcome"] for one in project.column("check")] == ["passed", "passed", "accepted", "passed"]
    assert project.revision == revision


def test_delivery_tells_what_the_voice_will_say(project):
    project.edit(
        {"op": "set_text", "id": 1, "targetText": "Es kostet 5 €."}, {"op": "keep_original", "id": 2, "keep": True}
    )
    says = [delivery["says"] for delivery in project.column("delivery")]
    assert ("Euro" in says[0], says[1]) == (True, "")
