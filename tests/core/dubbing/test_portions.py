"""A first dub that can be heard and edited while it is made, with the real whisper-tiny and eSpeak NG."""

from contextlib import closing
from itertools import pairwise

import numpy as np
import psutil
import pytest

import resources
from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import DubProject
from core.commands.exports import ExportProject
from core.commands.projects.history import ProjectHistory
from core.commands.queue import DubNext
from core.commands.segments.operations import Add, SetText
from core.errors import Code, DubroomError
from core.events import PendingChanged, ProjectChanged
from core.jobs.worker import Worker
from core.media.decode import SPEECH_RATE
from core.model.integrity import first_fault
from core.model.review import lack
from tests.support.jobs import at_first, edit, finished, succeeded
from tests.support.media import read_sound, write_wav
from tests.support.models import real_models
from tests.support.projects import add_project

pytestmark = pytest.mark.skipif(not hasattr(psutil.Process, "cpu_affinity"), reason="It needs to limit the cores.")


@pytest.fixture(scope="module")
def worker():
    """On one core, so that the video needs several portions however many cores the computer has."""
    process = psutil.Process()
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[-1:])  # Each worker process inherits this, and a cancel ends one.
    with closing(Worker()) as own:
        yield own
    process.cpu_affinity(cores)


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    sample = read_sound(resources.SAMPLE_VIDEO, SPEECH_RATE)
    sound = np.resize(sample, 130 * SPEECH_RATE // len(sample) * len(sample))
    return write_wav(tmp_path_factory.mktemp("talk") / "talk.wav", sound, SPEECH_RATE)


@pytest.fixture
def new_project(library, server, talk):
    real_models("whisper-tiny")
    options = {"model": "whisper-tiny", "translator": "server:any", "voice": "espeak:de", "source_language": "es"}
    return lambda: add_project(library, 0, talk, **options).id


def lines_arrive(event):
    return isinstance(event, ProjectChanged) and event.change.created_ids


def words_of(project):
    return [
        (one.spoken_start_ms, one.spoken_end_ms, one.speaker_id, one.source_text, one.target_text)
        for one in project.segments
    ]


def lacks(library, project):
    return {lack(project, one, library.recordings.of(project).voicing) for one in project.segments}


def test_lines_arrive_ready_to_play_and_neither_a_jump_an_edit_nor_a_cancel_changes_the_rest(
    library, new_project, tmp_path
):
    calm, arrivals = new_project(), []
    library.events.subscribe(
        lambda event: lines_arrive(event) and arrivals.append((event, lacks(library, event.project)))
    )
    succeeded(library, DubProject(project_id=calm))
    expected = library.projects.get(calm)
    assert len(arrivals) > 2 and all(lacking == {None} for _, lacking in arrivals)
    assert (expected.is_transcribed, first_fault(expected), min(expected.transcript)) == (True, None, 1)
    assert all(one.spoken_end_ms <= other.spoken_start_ms for one, other in pairwise(expected.segments))

    busy, jump_ms = new_project(), expected.segments.at(-2).spoken_start_ms

    def meanwhile():
        edit(library, busy, SetText(id=1, target_text="Meine Worte."))
        library.bus.call(DubNext(project_id=busy, time_ms=jump_ms))
        at_first(library, lines_arrive, lambda: library.jobs.stop(library.jobs.active()[0].id))

    at_first(
        library, lambda event: isinstance(event, PendingChanged) and library.projects.get(busy).transcript, meanwhile
    )
    assert finished(library, DubProject(project_id=busy)).state == "cancelled"
    project = library.projects.get(busy)
    assert project.segments.between(jump_ms, jump_ms + 500)
    assert project.settings.unfinished.spans[0][1] > 60_000
    library.bus.call(GrantPath(path=str(tmp_path)))
    with pytest.raises(DubroomError, match="not transcribed yet") as refusal:
        succeeded(library, ExportProject(project_id=busy, output_path=str(tmp_path / "early.wav")))
    assert refusal.value.code is Code.EXPORT_BLOCKED

    library.bus.call(ProjectHistory(project_id=busy, action="undo"))
    assert words_of(library.projects.get(busy))[0] == words_of(expected)[0]
    library.bus.call(ProjectHistory(project_id=busy, action="redo"))
    succeeded(library, DubProject(project_id=busy))
    project = library.projects.get(busy)
    assert (project.segments.at(0).target_text, lacks(library, project)) == ("Meine Worte.", {None})
    assert words_of(project)[1:] == words_of(expected)[1:]
    assert project.speakers == expected.speakers


def test_a_line_that_is_added_ahead_of_the_dub_stays_and_the_job_says_so(library, new_project):
    project_id = new_project()

    def add_a_line():
        edit(library, project_id, Add(start_ms=80_000, end_ms=95_000, source_text="Mis palabras."))

    at_first(
        library,
        lambda event: isinstance(event, PendingChanged) and library.projects.get(project_id).transcript,
        add_a_line,
    )
    job = succeeded(library, DubProject(project_id=project_id))
    project = library.projects.get(project_id)
    [own] = (one for one in project.segments if one.source_text == "Mis palabras.")
    assert first_fault(project) is None
    assert [one.segment_ids for one in job.warnings if one.code == "staleResultsDiscarded"] == [(own.id,)]
