"""Slow work holds up no read, and work on files holds up no edit. Each test stops the slow step until it has looked."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pytest

from core.access import backgrounds, sources
from core.commands.access import GrantPath
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DeleteProject, DuplicateProject
from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.queue import ReadQueue
from core.commands.settings import ChangeSettings
from core.commands.sources import ProjectThumbnail, ReplaceSource
from core.errors import Code, DubroomError
from core.jobs.queue import new_job
from core.library import Library
from core.model.history import PERSON
from core.store.database import Database
from core.store.jobs import JobRows
from tests.support.media import tone, write_video, write_wav
from tests.support.projects import add_project, record
from tests.support.tools import call, change

OPERATIONS = [{"op": "set_text", "id": 1, "targetText": "Neu."}]
PATIENCE_S = 30
"""Only a failing test waits this long."""


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    write_video(folder / "video.mp4", tone(3))
    write_wav(folder / "music.wav", tone(3))
    return folder


def elsewhere(work):
    """The result of work that another thread does, unless it has to wait for this one."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work).result(PATIENCE_S)
    finally:
        pool.shutdown(wait=False)


@contextmanager
def stopped_at(monkeypatch, owner, name, start):
    """Calls `start`, and runs the block while the first call of this function, on another thread, is kept waiting."""
    reached, released, original = threading.Event(), threading.Event(), getattr(owner, name)

    def stop(*arguments, **options):
        if not reached.is_set():
            reached.set()
            released.wait(2 * PATIENCE_S)
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, stop)
    started = start()
    try:
        assert reached.wait(PATIENCE_S)
        yield started
    finally:
        released.set()


def text_of(library, project):
    return library.projects.get(project.id).segments.get(1).target_text


def test_reads_see_the_last_commit_while_a_transaction_is_open(library):
    project = add_project(library)
    library.jobs.pause(True)
    job_id = change(library, "revoice_segments", project.id, missing=True, queue=True)["jobId"]

    def read():
        for tool in ("list_projects", "list_jobs"):
            assert call(library, tool)["status"] == "ok"
        for tool in ("get_project", "review_project"):
            assert call(library, tool, projectId=project.id)["status"] == "ok"
        assert call(library, "get_job_status", jobId=job_id, waitMs=0)["jobId"] == job_id
        library.bus.call(ReadQueue())
        page = call(library, "list_segments", projectId=project.id)
        return page["data"]["segments"][0]["targetText"], len(library.projects.ids())

    with library.database.transaction():
        change(library, "edit_segments", project.id, operations=OPERATIONS)
        add_project(library)
        assert text_of(library, project) == "Neu."
        assert elsewhere(read) == ("Zeile 1.", 1)
    assert elsewhere(read) == ("Neu.", 2)


def test_a_job_that_is_seen_to_have_ended_is_found_in_the_list(library, monkeypatch):
    job, pool = new_job("audition", PERSON), ThreadPoolExecutor(1)
    start = partial(library.jobs.submit, job, lambda run: 1 / 0, [], brief=True)
    with pool, stopped_at(monkeypatch, JobRows, "save", start):
        assert library.jobs.get(job.id).state == "failed"
        listed = pool.submit(library.jobs.recent)
        wait([listed], 0.1)  # A read that didn't wait for the commit would have ended by now, with nothing.
    assert [one.id for one in listed.result(PATIENCE_S)] == [job.id]


def test_nobody_sees_what_was_rolled_back(library):
    project = add_project(library)
    with pytest.raises(ZeroDivisionError), library.database.transaction():
        change(library, "edit_segments", project.id, operations=OPERATIONS)
        library.projects.get((other := add_project(library)).id)
        raise ZeroDivisionError
    assert text_of(library, project) == elsewhere(lambda: text_of(library, project)) == "Zeile 1."
    with pytest.raises(DubroomError, match="no such project"):
        library.projects.get(other.id)


def test_a_transaction_inside_a_read_is_refused_rather_than_left_to_deadlock(library):
    with library.database.reading(), pytest.raises(RuntimeError, match="deadlock"), library.database.transaction():
        pass


SLOW_STEPS = {
    "hashing a new source": (
        sources,
        "content_digest",
        lambda key, media: ReplaceSource(project_id=key, video_path=str(media / "video.mp4")),
    ),
    "probing for an audio track": (
        sources,
        "probe",
        lambda key, media: EditProject(project_id=key, settings=SettingsPatch(audio_track=0)),
    ),
    "probing a background": (
        backgrounds,
        "probe",
        lambda key, media: EditProject(
            project_id=key, settings=SettingsPatch(background_path=str(media / "music.wav"))
        ),
    ),
    "resolving a pick": (os.path, "realpath", lambda key, media: GrantPath(path=str(media))),
    "copying recordings": (os, "link", lambda key, media: DuplicateProject(project_id=key)),
    "deleting recordings": (shutil, "rmtree", lambda key, media: DeleteProject(project_id=key)),
    "saving a thumbnail": (os, "fsync", lambda key, media: ProjectThumbnail(project_id=key)),
    "saving the settings": (os, "fsync", lambda key, media: ChangeSettings(theme="dark")),
}


@pytest.mark.parametrize("step", SLOW_STEPS)
def test_another_edit_goes_on_during(step, library, media, monkeypatch):
    owner, name, command = SLOW_STEPS[step]
    project, other = add_project(library, 1, media / "video.mp4"), add_project(library)
    record(library, project.id, {1: 100})
    library.bus.call(GrantPath(path=str(media)))
    with stopped_at(monkeypatch, owner, name, lambda: library.bus.submit(command(project.id, media))) as slow:
        assert elsewhere(lambda: change(library, "edit_segments", other.id, operations=OPERATIONS))["revision"] == 2
        assert not slow.done()
    slow.result(PATIENCE_S)


def test_a_project_that_is_deleted_while_it_is_copied_leaves_no_copy(library, monkeypatch):
    project = add_project(library)
    record(library, project.id, {1: 100})
    with stopped_at(
        monkeypatch, os, "link", lambda: library.bus.submit(DuplicateProject(project_id=project.id))
    ) as copy:
        library.bus.call(DeleteProject(project_id=project.id))
    assert copy.exception(PATIENCE_S).code is Code.PROJECT_NOT_FOUND
    assert library.recordings.folders() == []


def test_the_sweep_stops_for_an_edit_and_goes_on_at_the_next_open(tmp_path, monkeypatch):
    with Library(tmp_path) as library:
        project = add_project(library, 1)
        for text in ("dropped", "dropped too", "kept"):
            change(library, "edit_segments", project.id, operations=[OPERATIONS[0] | {"targetText": text}])
            record(library, project.id, {1: 100})
            library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    with stopped_at(monkeypatch, Path, "unlink", lambda: Library(tmp_path)) as library:
        assert elsewhere(lambda: change(library, "project_history", project.id, action="redo"))["status"] == "ok"
    library.close()
    assert len(list(tmp_path.glob("projects/*/recordings/*"))) == 2
    Library(tmp_path).close()
    assert len(list(tmp_path.glob("projects/*/recordings/*"))) == 1


def test_a_deletion_that_is_killed_halfway_is_finished_at_the_next_open(tmp_path, monkeypatch):
    with Library(tmp_path) as library, monkeypatch.context() as patch:
        project = add_project(library, voice="server:af_bella")
        record(library, project.id, {1: 100, 2: 100})
        unlink = os.unlink

        def die_after_one(*arguments, **options):
            unlink(*arguments, **options)
            raise KeyboardInterrupt

        patch.setattr(os, "unlink", die_after_one)
        with pytest.raises(KeyboardInterrupt):
            library.bus.call(DeleteProject(project_id=project.id))
        patch.undo()
        assert len(list(tmp_path.glob("projects/*/recordings/*"))) == 1
        assert library.database.needs_compacting()
    Library(tmp_path).close()
    assert list(tmp_path.glob("projects/*")) == []
    with closing(Database(tmp_path / "library.sqlite")) as database:
        assert not database.needs_compacting()
