"""After Delete, nothing that a project said is left in any byte of the library, apart from a backup."""

import threading
from contextlib import suppress

import pytest
from filelock import FileLock

from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import DubProject
from core.commands.models import Audition
from core.commands.projects.library import DeleteProject
from core.commands.providers import GiveConsent, SetProviderAddress, SetProviderKey
from core.commands.storage import ClearLeftovers, MeasureLeftovers
from core.commands.video_tools.sound import TranscribeAudio
from core.errors import DubroomError
from core.library import Library
from core.store.recordings import Recordings
from tests.support.assistant import wait_until
from tests.support.models import real_models
from tests.support.projects import add_project, record
from tests.support.providers import KEY, Answer, MemoryKeyring, stand_in, using_keyring, write_speech
from tests.support.tools import ASSISTANT, call, change, finish

PAID = {"translator": "server:talker", "voice": "server:af_bella"}
SOUND = "WAVEfmt"


def found(folder, *texts):
    """Those of the texts that some file holds, in any letter case."""
    contents = []
    for path in folder.rglob("*"):
        # Reading a lock or SQLite's shared memory would release this process's hold on it, and neither holds text.
        if path.is_file() and not path.name.endswith((".backup", ".lock", "-shm")):
            with suppress(FileNotFoundError):
                contents.append(path.read_bytes().lower())
    return [text for text in texts if any(text.encode().lower() in content for content in contents)]


def unclaimed(library):
    with library.database.transaction() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM results WHERE key LIKE 'answer:%'").scalar()


def cancel_in_flight(library, server, tool, project_id):
    """Returns the event that lets the stand-in answer."""
    release, asked = threading.Event(), len(server.paid_texts())
    server.rule = lambda request: Answer(wait=release)
    job_id = change(library, tool, project_id, missing=True)["jobId"]
    wait_until(lambda: len(server.paid_texts()) > asked)
    library.jobs.cancel(job_id)
    assert library.jobs.wait(job_id, 30).state == "cancelled"
    return release


def test_deleting_a_project_that_was_dubbed_edited_and_cancelled_leaves_none_of_its_words(tmp_path, serve):
    real_models("whisper-tiny")
    folder, speech = tmp_path / "library", tmp_path / "speech.wav"
    write_speech(speech, ["The weather is lovely this morning."])
    with using_keyring(MemoryKeyring()), stand_in("openai") as cloud, Library(folder) as library:
        server, other = serve(library), add_project(library, 200)
        for command in (
            GrantPath(path=str(speech)),
            SetProviderAddress(provider="openai", address=cloud.url),
            SetProviderKey(provider="openai", key=KEY),
            GiveConsent(provider="openai"),
        ):
            library.bus.call(command)
        creation = {"videoPath": str(speech), "name": "Quokka", "targetLanguage": "de", "model": "openai:whisper-1"}
        created = call(library, "create_project", requestKey="first", **creation, **PAID)
        project_id = finish(library, created["jobId"]).project_id
        speakers = [{"op": "rename", "name": "Speaker 1", "newName": "Wombat"}]
        settings = {"notes": "Numbat", "glossary": [{"source": "Dingo", "target": "Emu bird"}], "targetLanguage": "fr"}
        change(library, "edit_project", project_id, speakers=speakers, settings=settings)
        finish(library, library.bus.call(DubProject(project_id=project_id, every_language=True)).data.job_id)
        library.bus.call(GrantPath(path=str(tmp_path)))
        finish(library, change(library, "export_project", project_id, outputPath=str(tmp_path / "Quokka.srt"))["jobId"])
        library.bus.call(Audition(project_id=project_id, voice=PAID["voice"], text="Kookaburra", language="de"))
        transcript = library.bus.call(TranscribeAudio(audio_path=str(speech), language="en"), ASSISTANT).data.text

        def edit(**texts):
            change(library, "edit_segments", project_id, operations=[{"op": "set_text", "id": 1, **texts}])

        edit(targetText="Echidna " * 600)
        change(library, "project_history", project_id, action="undo")
        edit(targetText="Platypus.")
        for tool in ("revoice_segments", "retranslate_segments"):
            kept = unclaimed(library)
            cancel_in_flight(library, server, tool, project_id).set()
            wait_until(lambda kept=kept: unclaimed(library) > kept)
            edit(sourceText=f"Wallaby {tool}.", targetText="")
        texts = ["what was heard", "Quokka", "Wombat", "Numbat", "Dingo", "Emu bird", "Echidna", "Platypus", "Wallaby"]
        texts += [transcript, SOUND]
        assert found(folder, *texts) == texts

        library.bus.call(DeleteProject(project_id=project_id))
        assert found(folder, *texts) == []
        assert library.bus.call(MeasureLeftovers()).data.total == 0
        asked = len(cloud.requests)
        assert call(library, "create_project", requestKey="first", **creation, **PAID)["code"] == "projectNotFound"
        assert (library.projects.ids(), library.jobs.recent(), len(cloud.requests)) == ({other.id}, [], asked)
    assert found(folder, *texts) == []
    with Library(folder) as library:
        assert library.projects.get(other.id) == other


def test_an_answer_that_arrives_after_its_project_was_deleted_is_dropped(library, serve):
    server, project = serve(library), add_project(library, 1, **PAID)
    others = set(threading.enumerate())
    release = cancel_in_flight(library, server, "revoice_segments", project.id)
    library.bus.call(DeleteProject(project_id=project.id))
    waiting = [one for one in set(threading.enumerate()) - others if "process_request" not in one.name]
    release.set()
    wait_until(lambda: not any(thread.is_alive() for thread in waiting))
    assert waiting and found(library.folder, SOUND) == []


WORDS_OF = {
    "running": ["This is line", '"running"'],
    "cancelled": ["Later.", "Spät."],
    "transcript": ["Only a transcript", "Nur ein Transkript"],
    "edited": ["Willkommen", "Tschüs", "WELCOME TO DUBROOM", "Zoë", "Keep it informal", "Haafen", "talk.de.", SOUND],
}


def test_deleting_upgraded_projects_leaves_none_of_their_words(released, released_ids):
    with Library(released) as library:
        library.bus.call(DeleteProject(project_id=released_ids["archived"]))  # It is a copy of the edited one.
        for name, words in WORDS_OF.items():
            assert found(released, *words) == words
            library.bus.call(DeleteProject(project_id=released_ids[name]))
            assert found(released, *words) == []
        # 0.1.0 had kept these words of a project that it deleted.
        assert found(released, "what was heard") and library.bus.call(MeasureLeftovers()).data.results > 0
        assert library.bus.call(ClearLeftovers()).data.total == 0
        assert found(released, "what was heard") == []


def test_an_upgraded_project_takes_the_transcript_that_a_tool_made_of_its_file(released, released_ids, old_database):
    (words,) = old_database(
        "SELECT json_extract(value, '$.result.segments[0].text') FROM jobs WHERE project_id IS NULL"
    )[0]
    retold = "UPDATE segments SET value = json_set(value, '$.source_text', ?) WHERE project_id = ? AND id = 2"
    old_database(retold, words, released_ids["transcript"])
    with Library(released) as library:
        library.bus.call(DeleteProject(project_id=released_ids["transcript"]))
        assert "audio_transcribe" not in [job.operation for job in library.jobs.recent()]


def test_the_paid_recordings_of_a_killed_deletion_go_at_the_next_open(tmp_path, monkeypatch):
    with Library(tmp_path) as library, monkeypatch.context() as patch:
        project = add_project(library, **PAID)
        record(library, project.id, {1: 500})
        patch.setattr(Recordings, "delete", lambda *arguments: None)
        library.bus.call(DeleteProject(project_id=project.id))
    assert found(tmp_path, SOUND)
    Library(tmp_path).close()
    assert not found(tmp_path, SOUND)


def test_what_belongs_to_no_project_is_measured_and_cleared(tmp_path):
    with Library(tmp_path) as library:
        lost, kept = add_project(library, **PAID), add_project(library, **PAID)
        for project in (lost, kept):
            record(library, project.id, {1: 500})
            library.results.of(project.id).keep({project.id: b"Paid for."})
        library.projects.delete(lost.id)  # This is how restoring an older database would leave it.
        library.results.of_file("/videos/talk.mp4").keep({"answer": b"Bandicoot"})
    for name in ("runs/stopped", "runs/going", "finished"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "note").write_bytes(b"1" * 100)
    with Library(tmp_path) as library, FileLock(tmp_path / "runs/going/library.lock"):
        sizes = library.bus.call(MeasureLeftovers()).data
        assert (sizes.results, sizes.command_line, sizes.recordings) == (9, 300, 16_044)
        with library.recordings.arriving("import"):
            assert library.bus.call(ClearLeftovers()).data.total == 100
        assert found(tmp_path, "Bandicoot", "Paid for.") == ["Paid for."]
        assert {path.name for path in tmp_path.glob("[pr]*/*/")} == {kept.id, "import", "going"}


def test_a_project_with_a_running_job_is_not_deleted(library, serve):
    server, project, release = serve(library), add_project(library, 1, **PAID), threading.Event()
    server.rule = lambda request: Answer(wait=release)
    job_id = change(library, "revoice_segments", project.id, missing=True)["jobId"]
    with pytest.raises(DubroomError, match="Cancel it first"):
        library.bus.call(DeleteProject(project_id=project.id))
    release.set()
    finish(library, job_id)
    assert len(library.recordings.keys(project)) == 1
