"""Captions as an assistant styles, breaks and exports them."""

import pysubs2
import pytest

from core.media.plans import Cue
from tests.support.captions import written
from tests.support.studio import VOICE, ProjectUnderTest, new_key

ENGLISH = [
    Cue(510, 830, "Oh!"),
    Cue(1003, 3507, "- Ready?\n- Not yet, I think."),
    Cue(3600, 4100, "When the tide turns at last, and the wind drops,"),
    Cue(4100, 6020, "we row out to the old lighthouse, which nobody has visited since the keeper left it years ago."),
    Cue(5000, 7000, "(thunder)"),
]
GERMAN = [
    Cue(450, 900, "Ach!"),
    Cue(1100, 3400, "- Fertig?\n- Noch nicht."),
    Cue(3700, 4800, "Wenn die"),
    Cue(4850, 6100, "Flut kommt, rudern wir hinaus."),
    Cue(5000, 7000, "(Donner)"),
]


def create(studio, **files):
    paths = {f"{role}Path": studio.path(".srt") for role in files}
    for path, cues in zip(paths.values(), files.values(), strict=True):
        path.write_text(written(cues), encoding="utf-8")
    fixed = {"videoPath": str(studio.video), "sourceLanguage": "en", "targetLanguage": "de", "voice": VOICE}
    arguments = fixed | {key: str(path) for key, path in paths.items()}
    created = studio.assistant.ok("create_project", **arguments, requestKey=new_key(), findSpeakers=False)
    return ProjectUnderTest(studio.assistant, created["projectId"])


def exported(studio, project, text="translated", suffix=".srt", **more):
    path = studio.path(suffix)
    studio.assistant.finish(project.do("export_project", outputPath=str(path), subtitleText=text, **more)["jobId"])
    return pysubs2.load(str(path))


def flat(cues):
    return [(cue.start_ms, cue.end_ms, cue.text.split()) for cue in cues]


def read(file):
    return [(one.start, one.end, one.plaintext.split()) for one in file]


def test_cues_that_nobody_changed_keep_their_own_times_in_both_languages(studio):
    project = create(studio, transcript=ENGLISH, translation=GERMAN)
    assert read(exported(studio, project, "source")) == flat(ENGLISH)
    assert read(exported(studio, project)) == flat(GERMAN)


def test_a_changed_cue_is_held_to_the_limits_and_an_unchanged_one_is_flagged(studio):
    project = create(studio, translation=[Cue(0, 300, "Ach!"), Cue(3000, 3300, "Oje!")])
    project.edit({"op": "set_text", "id": 1, "targetText": "Ach so!"})
    assert [one[:2] for one in read(exported(studio, project))] == [(0, 834), (3000, 3300)]
    rows = studio.assistant.ok("review_project", projectId=project.id)["segments"]
    assert [row["id"] for row in rows if "hardToRead" in [one["code"] for one in row["problems"]]] == [2]


def test_moved_breaks_and_the_projects_style_reach_the_file(studio):
    project = create(studio, translation=[Cue(0, 6000, "Wenn die Flut kommt, rudern wir hinaus.")])
    project.edit({"op": "set_caption_breaks", "id": 1, "targetBreaks": "Wenn\ndie Flut kommt,\n\nrudern wir hinaus."})
    project.do("edit_project", settings={"captionStyle": {"preset": "boxed", "colour": "#FFFF00"}})
    project.do("edit_project", settings={"captionStyle": {"position": "top"}})
    file = exported(studio, project, suffix=".ass")
    assert [one.plaintext for one in file] == ["Wenn\ndie Flut kommt,", "rudern wir hinaus."]
    style = file.styles["Default"]
    assert (style.borderstyle, style.primarycolor, style.alignment) == (3, pysubs2.Color(255, 255, 0), 8)


@pytest.mark.parametrize("style", [{"font": "A,1\nDialogue"}, {"colour": "red"}, {"size": 90}, {"preset": "fancy"}])
def test_a_bad_style_is_refused_by_its_field(studio, style):
    project = create(studio, translation=GERMAN)
    arguments = {"projectId": project.id, "expectedRevision": project.revision, "requestKey": new_key()}
    error = studio.assistant.refusal("edit_project", **arguments, settings={"captionStyle": style})
    assert error["field"].endswith(f"captionStyle.{next(iter(style))}")
