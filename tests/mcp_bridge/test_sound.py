"""An assistant's way to the surround sound, a person's own background and the stems."""

import numpy as np

from tests.support.media import read_channels, tone, tone_db, write_sound, write_video
from tests.support.studio import ProjectUnderTest, new_key


def test_a_plan_names_what_is_lost_and_a_background_is_exported_alone(studio):
    assistant = studio.assistant
    video = write_video(studio.path(".mkv"), np.column_stack([tone(3, 300, 0.1)] * 6), more_tracks=[tone(3)])
    music = write_sound(studio.path(".wav"), tone(2, 900))
    choices = studio.choices(
        1, video=video, speakerCount=1, backgroundPath=str(music), outputPath=str(studio.path(".mp3"))
    )
    refusal = assistant.refusal("prepare_translation", **choices)
    assert (refusal["field"], refusal["durationMs"]) == ("backgroundOffsetMs", 2000)
    plan = assistant.call("prepare_translation", **choices, backgroundOffsetMs=0)
    assert {"surroundMixedDown", "audioTracksLeftOut", "backgroundShort"} <= {one["code"] for one in plan["warnings"]}
    job = assistant.ok("translate_video", planId=plan["planId"], requestKey=new_key())
    assert assistant.finish(job["jobId"])["state"] == "succeeded"

    project = ProjectUnderTest(assistant, job["projectId"])
    project.process("export_project", outputPath=str(path := studio.path(".flac")), stem="background")
    sound, layout = read_channels(path)
    assert (layout, sound[:, 2:].any()) == ("5.1", False)
    assert tone_db(sound[:96_000, 0], 900) > -16
    assert project.refusal("export_project", outputPath=str(music), overwrite=True)["code"] == "invalidInput"


def test_auto_is_the_default_and_a_key_stands_for_one_mode(studio):
    choices = studio.choices(1, findSpeakers=False, requestKey=new_key())
    project = ProjectUnderTest(studio.assistant, studio.assistant.ok("create_project", **choices)["projectId"])
    assert project.read()["settings"]["audioMode"] == "auto"
    assert studio.assistant.ok("create_project", **choices, audioMode="auto")["projectId"] == project.id
    assert studio.assistant.refusal("create_project", **choices, audioMode="duck")["code"] == "requestConflict"
