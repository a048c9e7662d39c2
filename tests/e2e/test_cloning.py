"""Only a person can have a voice sample sent: not an assistant, a project file or the command line."""

import json
import subprocess

import pytest

from core.commands import cloning
from core.commands.base import Command
from core.commands.dubs.existing_projects import RevoiceSegments
from core.commands.projects.files import OpenProjectFile, SaveProjectFile
from core.commands.projects.settings import ConfirmEngines
from core.errors import DubroomError
from core.library import Library
from core.model.history import Actor
from tests.support.assistant import APP, ROOT, Assistant, environment, served_library
from tests.support.cloning import add_talk, clone_command, cloner, write_talk
from tests.support.jobs import finished
from tests.support.studio import ProjectUnderTest, new_key, write_subtitles


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return write_talk(tmp_path_factory.mktemp("talk") / "talk.wav")


def test_an_assistant_can_use_a_clone_but_never_make_one(tmp_path, talk):
    with (
        served_library(folder := tmp_path.resolve() / "library") as library,
        cloner(library, "elevenlabs") as cloud,
        Assistant(folder) as assistant,
    ):
        project = ProjectUnderTest(assistant, add_talk(library, talk).id)
        schemas = json.dumps([tool.model_dump(mode="json") for tool in assistant.ask("list_tools").tools])
        assert not any(name in schemas for name in ("hasPermission", '"reference"', "clone_"))
        for field in ({"reference": [[0, 15_000]]}, {"clone": True}):
            operation = {"op": "update", "name": "Ana", "speed": 1.1} | field
            assert project.refusal("edit_project", speakers=[operation])["code"] == "invalidInput"
        project.do("edit_project", speakers=[{"op": "update", "name": "Ana", "voice": "elevenlabs:clone"}])
        assert assistant.finish(project.do("revoice_segments", ids=[1])["jobId"])["state"] == "failed"
        assert not cloud.samples

        made = library.bus.call(clone_command(library, project.id, cloud)).data
        project.replay("undo")
        project.replay("redo")
        project.do("edit_project", speakers=[{"op": "update", "name": "Ben", "voice": made.voice}])
        project.process("revoice_segments", ids=[1, 12])
        assistant.ok("duplicate_project", projectId=project.id, targetLanguage="it", requestKey=new_key())
        library.bus.call(cloning.DeleteClone(tag=made.tag))
        assert project.refusal("revoice_segments", ids=[2])["code"] == "cloneUnavailable"
        assert len(cloud.samples) == 1 and not cloud.voices


def test_the_bus_refuses_an_assistant_every_command_about_clones(library):
    own = (one for one in vars(cloning).values() if getattr(one, "__module__", "") == cloning.__name__)
    commands = [one for one in own if isinstance(one, type) and issubclass(one, Command)]
    assert cloning.CloneVoice in commands
    for command in commands:
        with pytest.raises(DubroomError) as refusal:
            library.bus.call(command.model_construct(), Actor("assistant"))
        assert refusal.value.code == "personRequired"


def test_a_project_file_and_the_command_line_send_no_sample(library, tmp_path, talk):
    project, file = add_talk(library, talk), tmp_path / "talk.dubroom"
    with cloner(library, "server") as own:
        voice = library.bus.call(clone_command(library, project.id, own)).data.voice
    library.bus.call(SaveProjectFile(project_id=project.id, path=str(file)))
    assert own.samples[0][20_000:20_064] not in file.read_bytes()

    with Library(folder := tmp_path / "another computer") as other, cloner(other, "server") as server:
        server.takes_any_name = True
        opened = other.bus.call(OpenProjectFile(path=str(file))).data
        other.bus.call(ConfirmEngines(project_id=opened))
        assert finished(other, RevoiceSegments(project_id=opened, ids=[1])).error.code == "cloneUnavailable"
        subtitles = write_subtitles(tmp_path / "de.srt", ["Hallo."])
        options = ["--to", "de", "--translation", subtitles, "--voice", voice, "--audio", "replace"]
        command = [*APP, "dub", talk, *options, "-o", tmp_path / "out.wav"]
        run = subprocess.run(command, cwd=ROOT, env=environment(folder), capture_output=True, text=True)
        assert run.returncode and "no longer has this cloned voice" in run.stderr
        assert {one.method for one in server.server.requests} == {"GET"}
