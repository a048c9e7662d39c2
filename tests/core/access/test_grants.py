import os

import pytest

from core.commands.access import GrantPath, RevokeGrant
from core.errors import Code, DubroomError
from core.library import Library
from core.model.history import PERSON, Actor
from tests.support.projects import add_project

ASSISTANT = Actor("assistant")


@pytest.fixture
def granted(library, tmp_path):
    for name in ("open/video.mp4", "opened/video.mp4", "secret/video.mp4"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(name)
    library.bus.call(GrantPath(path=str(tmp_path / "open")))
    return tmp_path / "open"


def code_of(action, *arguments):
    with pytest.raises(DubroomError) as caught:
        action(*arguments)
    return caught.value.code


def test_nothing_outside_a_grant_is_read_written_or_shown_to_exist(library, granted):
    (granted / "link").symlink_to(granted.parent / "secret")
    (granted / "loop").symlink_to(granted / "loop")
    places = ["link", "../secret", "../opened", "../nowhere", "loop/../link", "../OPEN"]
    paths = [f"{granted}/{place}/{name}" for place in places for name in ("video.mp4", "missing.mp4")]
    paths += ["video.mp4", f"file://{granted}/video.mp4", f"concat:{granted}/video.mp4", f"{granted}/a\0b", "\ud800"]
    if (granted.parent / "OPEN").exists():  # a file system that ignores letter case
        paths = [path for path in paths if "OPEN" not in path]
    for path in paths:
        assert code_of(library.grants.readable, path) is Code.PATH_ACCESS_REQUIRED, path
        assert code_of(library.outputs.check, path, ASSISTANT, True) is Code.PATH_ACCESS_REQUIRED, path
    assert library.grants.readable(f"{granted}/../open/video.mp4") == granted / "video.mp4"
    assert code_of(library.grants.readable, granted / "missing.mp4") is Code.VIDEO_NOT_FOUND


def test_a_picked_file_can_only_be_read_and_a_revoked_one_not_at_all(library, granted):
    video = granted.parent / "secret" / "video.mp4"
    library.bus.call(GrantPath(path=str(video)))
    assert library.grants.readable(video) == video
    assert code_of(library.outputs.check, video, ASSISTANT, True) is Code.PATH_ACCESS_REQUIRED
    library.bus.call(RevokeGrant(path=str(video)))
    assert code_of(library.grants.readable, video) is Code.PATH_ACCESS_REQUIRED


def test_only_a_person_grants_and_never_the_library(library, tmp_path):
    assert code_of(library.bus.call, GrantPath(path=str(tmp_path)), ASSISTANT) is Code.PERSON_REQUIRED
    library.bus.call(GrantPath(path=str(tmp_path)))
    assert code_of(library.grants.readable, library.folder / "library.sqlite") is Code.PATH_ACCESS_REQUIRED
    assert code_of(library.outputs.check, library.folder / "new.mp4", PERSON, True) is Code.PATH_ACCESS_REQUIRED


def test_an_assistant_overwrites_only_what_dubroom_wrote_and_only_when_it_asks(library, granted):
    output = granted / "out.mp4"
    with library.outputs.writing(output, ASSISTANT, False) as partial:
        partial.write_text("first")
        assert not output.exists()
    assert code_of(library.outputs.check, output, ASSISTANT, False) is Code.OUTPUT_EXISTS
    assert library.outputs.check(output, ASSISTANT, True) == output
    output.write_text("the person's own version")
    assert code_of(library.outputs.check, output, ASSISTANT, True) is Code.OUTPUT_EXISTS
    assert library.outputs.check(output, PERSON, True) == output


def test_nobody_overwrites_a_source_under_any_name(library, granted):
    add_project(library, path=granted / "video.mp4")
    os.link(granted / "video.mp4", granted / "same.mp4")
    for name in ("video.mp4", "same.mp4"):
        with pytest.raises(DubroomError, match="would replace a source file"):
            library.outputs.check(granted / name, PERSON, True)


def test_a_file_that_appears_during_the_work_is_not_replaced(library, granted):
    output = granted / "out.mp4"
    with pytest.raises(DubroomError, match="already exists"), library.outputs.writing(output, ASSISTANT, False):
        output.write_text("theirs")
    assert output.read_text() == "theirs"
    assert sorted(path.name for path in granted.iterdir()) == ["out.mp4", "video.mp4"]


def test_the_next_start_removes_what_a_killed_app_was_writing(tmp_path):
    (tmp_path / "out").mkdir()
    with Library(tmp_path / "library") as library:
        unfinished = library.outputs.writing(tmp_path / "out" / "video.mp4", PERSON, False)
        unfinished.__enter__().write_text("half")
    Library(tmp_path / "library").close()
    assert list((tmp_path / "out").iterdir()) == []
