"""Projects made from subtitles, as an assistant sees and exports them."""

import pytest

from core.media.subtitles.reading import read_subtitles
from tests.support.studio import VOICE, ProjectUnderTest, new_key, write_subtitles

SENTENCE = ["When the tide turns,", "we row out to...", "...the old lighthouse."]


def choices(studio, transcript=None, translation=None, **more):
    files = {"transcriptPath": transcript, "translationPath": translation}
    paths = {key: str(write_subtitles(studio.path(".srt"), texts)) for key, texts in files.items() if texts}
    fixed = {"videoPath": str(studio.video), "sourceLanguage": "en", "targetLanguage": "de", "voice": VOICE}
    return fixed | paths | {"requestKey": new_key(), "findSpeakers": False} | more


def create(studio, *files, **more):
    created = studio.assistant.ok("create_project", **choices(studio, *files, **more))
    return ProjectUnderTest(studio.assistant, created["projectId"])


def stored(studio, project):
    return studio.library.projects.get(project.id)


def captions(studio, project, text):
    path = studio.path(".srt")
    studio.assistant.finish(project.do("export_project", outputPath=str(path), subtitleText=text)["jobId"])
    return [(cue.start_ms, cue.end_ms, cue.text) for cue in read_subtitles(path).cues]


def test_a_joined_line_is_exported_as_its_cues(studio):
    project = create(studio, SENTENCE)
    assert project.column("sourceText") == [" ".join(SENTENCE)]
    times = [(0, 2000), (3000, 5000), (6000, 8000)]
    german = ["Wenn die Flut kommt,", "rudern wir hinaus", "zum alten Leuchtturm."]
    project.edit({"op": "set_text", "id": 1, "targetText": " ".join(german)})
    assert captions(studio, project, "source") == [(*span, text) for span, text in zip(times, SENTENCE, strict=True)]
    assert captions(studio, project, "translated") == [(*span, text) for span, text in zip(times, german, strict=True)]
    project.edit({"op": "set_text", "id": 1, "targetText": "Los!"})
    assert captions(studio, project, "translated") == [(0, 8000, "Los!")]


def test_a_translation_alone_is_exported_as_it_came(studio):
    cues = ["Wir rudern zu dem", "alten Leuchtturm, wenn die", "Flut kommt."]
    project = create(studio, None, cues)
    assert project.column("targetText") == [" ".join(cues)]
    assert [text for *_, text in captions(studio, project, "translated")] == cues


@pytest.mark.parametrize("role", [0, 1])
def test_a_song_keeps_its_sound_in_a_language_that_is_added_later(studio, role):
    project = create(studio, *[None] * role, ["♪ Row on ♪", "Lovely."])
    assert [row.keep_original for row in stored(studio, project).segments] == [True, False]
    project.edit({"op": "set_text", "id": 2, "targetText": "Schön."})
    assert captions(studio, project, "translated")[0] == (0, 2000, "♪ Row on ♪")
    project.do("edit_project", settings={"targetLanguage": "fr"})
    assert [row.keep_original for row in stored(studio, project).in_language("fr").segments] == [True, False]


def test_a_line_that_the_translation_lacks_keeps_its_sound_with_a_warning(studio):
    reply = studio.assistant.call("create_project", **choices(studio, ["Hello.", "Bye.", "Oh!"], ["Hallo.", "Tschüs."]))
    assert [warning["code"] for warning in reply["warnings"]] == ["subtitlesUnmatched"]
    rows = studio.library.projects.get(reply["data"]["projectId"]).segments
    assert [(row.target_text, row.keep_original) for row in rows] == [("Hallo.", False), ("Tschüs.", False), ("", True)]


@pytest.mark.parametrize(
    ("count", "names"), [(None, ["Speaker 1", "Speaker 2", "Jo"]), (1, ["Speaker 1", "Speaker 1", "Speaker 1"])]
)
def test_turns_and_labels_make_speakers_unless_there_is_to_be_one(studio, count, names):
    project = stored(studio, create(studio, ["- Ready?\n- Not yet.", "JO: Hurry."], speakerCount=count))
    assert [project.speakers[row.speaker_id].name for row in project.segments] == names


def test_more_labels_than_a_project_has_speakers_are_no_refusal(studio):
    texts = [f"GUARD {number}: Halt." for number in range(120)]
    project = stored(studio, create(studio, texts, videoPath=str(studio.long_video)))
    assert (len(project.speakers), len(project.transcript)) == (100, 120)


def test_an_offset_moves_both_files_and_says_what_it_left_out(studio):
    arguments = choices(studio, ["One.", "Two.", "Three."], ["Eins.", "Zwei.", "Drei."], subtitleOffsetMs=-3500)
    reply = studio.assistant.call("create_project", **arguments)
    assert [warning["code"] for warning in reply["warnings"]] == ["subtitlesBeforeTheStart"]
    rows = studio.library.projects.get(reply["data"]["projectId"]).segments
    assert [(row.spoken_start_ms, row.spoken_end_ms, row.target_text) for row in rows] == [
        (0, 1500, "Zwei."),
        (2500, 4500, "Drei."),
    ]


@pytest.mark.parametrize(
    ("texts", "offset_ms", "words"),
    [
        (["One."], 1_500_000, "An offset of 1500 s moves every subtitle out of the video, which lasts 15"),
        (["One."], -2000, "They run from 0 s to 2 s without it"),
        (None, 500, "Give a transcript or a translation with it"),
    ],
)
def test_a_bad_offset_is_refused_with_its_cause(studio, texts, offset_ms, words):
    error = studio.assistant.refusal("create_project", **choices(studio, texts, subtitleOffsetMs=offset_ms))
    assert error["field"] == "subtitleOffsetMs" and words in error["message"]


def jobs_of(studio, reply):
    return studio.library.jobs.recent(reply["data"]["projectId"])


def test_creating_a_project_waits_for_its_speakers_and_can_be_repeated(studio):
    arguments = choices(studio, ["Ready?", "Not yet."], findSpeakers=None)
    reply = studio.assistant.call("create_project", **arguments)
    assert [(job.first_order.find_speakers, job.state) for job in jobs_of(studio, reply)] == [(True, "succeeded")]
    project = ProjectUnderTest(studio.assistant, reply["data"]["projectId"])
    assert (reply["status"], reply["data"]["jobId"], reply["revision"]) == ("ok", None, project.revision)
    project.edit({"op": "set_text", "id": 1, "targetText": "Fertig?"})
    assert studio.assistant.call("create_project", **arguments) == reply


@pytest.mark.parametrize(
    ("texts", "count"), [(["Ready?", "Not yet."], 1), (["SPEAKER 1: Ready?", "SPEAKER 2: Not yet."], None)]
)
def test_nobody_is_listened_for_when_the_speakers_are_settled(studio, texts, count):
    reply = studio.assistant.call("create_project", **choices(studio, texts, findSpeakers=None, speakerCount=count))
    assert reply["status"] == "ok" and not jobs_of(studio, reply)
