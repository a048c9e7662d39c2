"""What a project accepts as its source, and what it accepts of it."""

import os
import shutil

import pytest

from core.commands.access import GrantPath
from core.commands.sources import CheckSource, ReplaceSource
from core.errors import Code, DubroomError
from tests.support.media import tone, write_video
from tests.support.tools import call, change


@pytest.fixture
def video(library, tmp_path):
    (tmp_path / "videos").mkdir()
    write_video(path := tmp_path / "videos" / "talk.mp4", tone(3))
    library.bus.call(GrantPath(path=str(path.parent)))
    return path


def create(library, video, speakers=1, **choices):
    cues = (f"00:00.{n * 9:03} --> 00:00.{n * 9 + 9:03}\n<v Person {n}>Hello.\n" for n in range(speakers))
    video.with_suffix(".vtt").write_text("\n".join(["WEBVTT\n", *cues]), encoding="utf-8")
    choices |= {"videoPath": str(video), "transcriptPath": str(video.with_suffix(".vtt")), "sourceLanguage": "en"}
    return call(library, "create_project", requestKey=f"{speakers} {choices.get('audioMode')}", **choices)


def test_another_video_of_the_same_length_is_refused_and_a_touched_or_copied_one_passes(library, video):
    project_id = create(library, video)["data"]["projectId"]
    original, check = shutil.copyfile(video, video.with_name("copy.mp4")), CheckSource(project_id=project_id)
    os.utime(video, (0, 0))
    library.bus.call(check)
    write_video(video, tone(3, hz=660))
    with pytest.raises(DubroomError, match=r"talk\.mp4 has changed.*Put the original back") as caught:
        library.bus.call(check)
    assert caught.value.code is Code.SOURCE_CHANGED
    assert call(library, "get_project", projectId=project_id)["status"] == "ok"
    shutil.copyfile(original, video)
    library.bus.call(check)


def test_relinking_warns_only_of_a_file_that_is_not_the_same(library, video):
    project_id = create(library, video)["data"]["projectId"]
    copy, other = shutil.copyfile(video, video.with_name("copy.mp4")), video.with_name("other.mp4")
    write_video(other, tone(3, hz=660))
    for path, codes in ((copy, []), (other, ["otherSource"])):
        reply = library.bus.call(ReplaceSource(project_id=project_id, video_path=str(path)))
        assert [notice.code for notice in reply.warnings] == codes


def test_a_101st_speaker_is_refused_from_subtitles_and_in_an_edit(library, video):
    assert "name 101 speakers, and a project holds at most 100" in create(library, video, 101)["message"]
    project_id = create(library, video, 100)["data"]["projectId"]
    assert len({line.speaker_id for line in library.projects.get(project_id).transcript.values()}) == 100
    refusal = change(library, "edit_project", project_id, speakers=[{"op": "add", "name": "One more"}])
    assert "from 1 to 100 speakers" in refusal["message"]


def test_separate_can_be_chosen_for_a_mono_source(library, video):
    project_id = create(library, video, audioMode="duck")["data"]["projectId"]
    assert change(library, "edit_project", project_id, settings={"audioMode": "separate"})["status"] == "ok"
    assert create(library, video, audioMode="separate")["status"] == "ok"
    copy = shutil.copyfile(video, video.with_name("copy.mp4"))
    assert not library.bus.call(ReplaceSource(project_id=project_id, video_path=str(copy))).warnings
    assert library.projects.get(project_id).settings.audio_mode == "separate"
