"""When a job separates, and what it does without the model. The hub is a stand-in on the loopback interface."""

import shutil

import pytest

from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import DubProject
from core.commands.dubs.plans import PlanJob
from core.commands.exports import ExportProject
from core.commands.preview import CompleteBackground
from core.commands.segments.operations import Add, KeepOriginal, Move, Retime, SetText
from core.engines.models.packages import SPLEETER
from core.engines.separate.spleeter import FILE
from core.errors import Code, DubroomError
from core.events import JobChanged
from core.library import Library
from core.model.history import PERSON, Actor
from tests.support.auto import models_folder_for_auto
from tests.support.jobs import at_first, edit, ended, finished, occupied, started, succeeded
from tests.support.media import read_sound, tone, tone_db, write_wav
from tests.support.projects import add_project, record
from tests.support.studio import new_key

ASSISTANT = Actor("assistant")


@pytest.fixture
def has_model():
    return True


@pytest.fixture
def hub(tmp_path, monkeypatch, has_model):
    with models_folder_for_auto(tmp_path, monkeypatch, spleeter=has_model) as server:
        yield server


@pytest.fixture
def library(tmp_path, worker, hub):
    with Library(tmp_path / "library", worker=worker) as opened:
        (tmp_path / "out").mkdir()
        opened.bus.call(GrantPath(path=str(tmp_path / "out")))
        yield opened


@pytest.fixture
def dubbed(library, tmp_path):
    def make(mode="auto", seconds=30, count=2, **options):
        source = write_wav(tmp_path / "source.wav", tone(seconds, 1500))
        project = add_project(library, count, source, audio_mode=mode, **options)
        record(library, project.id, dict.fromkeys(project.transcript, 500))
        return project.id

    return make


@pytest.fixture
def export(library, tmp_path):
    def command(project_id, name="dub.wav", **options):
        options |= {"expected_revision": library.projects.get(project_id).revision, "request_key": new_key()}
        return ExportProject(project_id=project_id, output_path=str(tmp_path / "out" / name), overwrite=True, **options)

    return command


def pieces(library, project_id):
    return sorted(path.name for path in library.recordings.cache(project_id).glob("background-*/*"))


def codes(job):
    return [notice.code for notice in job.warnings]


def test_a_dub_separates_once_for_all_its_languages(library, dubbed):
    project_id = dubbed(also=("fr",))
    job = succeeded(library, DubProject(project_id=project_id, every_language=True))
    assert ("separating" in job.stage_seconds, pieces(library, project_id)) == (True, ["0.npz"])
    assert "voiceLowered" not in codes(job)
    assert not library.bus.call(PlanJob(command=DubProject(project_id=project_id))).data.has_work


def test_an_export_completes_what_is_missing_without_waiting_for_another_dub(library, dubbed, export):
    project_id = dubbed()
    edit(library, project_id, Add(start_ms=25000, end_ms=27000, source_text="More.", target_text="Mehr."))
    record(library, project_id, {3: 500})

    def cache_vanishes():
        assert pieces(library, project_id) == ["0.npz", "2.npz"]
        shutil.rmtree(library.recordings.cache(project_id))

    at_first(library, lambda event: isinstance(event, JobChanged) and event.job.stage == "exporting", cache_vanishes)
    with occupied(library):
        assert not succeeded(library, export(project_id)).warnings
    assert pieces(library, project_id) == ["0.npz", "2.npz"]


@pytest.mark.parametrize(("mode", "name", "stem"), [("duck", "a.wav", "mix"), ("auto", "a.srt", None)])
def test_nothing_is_separated_that_nobody_will_hear(library, dubbed, export, mode, name, stem):
    project_id = dubbed(mode)
    assert "separating" not in succeeded(library, export(project_id, name, stem=stem)).stage_seconds
    assert not pieces(library, project_id)


@pytest.mark.parametrize("has_model", [False])
@pytest.mark.parametrize(("actor", "may_download"), [(PERSON, True), (ASSISTANT, False)])
def test_without_the_model_auto_ducks_with_one_notice(library, dubbed, export, hub, actor, may_download):
    job = succeeded(library, export(dubbed(), stem="background"), actor)
    assert codes(job) == ["voiceLowered"]
    assert "dubroom models install spleeter-2stems" in job.warnings[0].message
    assert len(hub.requests) == 2 * may_download  # The pinned revision is tried, and then the main branch.
    sound = read_sound(job.result["path"])
    assert tone_db(sound[:48000], 1500) == pytest.approx(tone_db(sound[-48000:], 1500) - 18, abs=0.1)


@pytest.mark.parametrize("has_model", [False])
def test_without_the_model_separate_fails_and_says_why(library, dubbed, export, hub):
    project_id = dubbed("separate")
    with pytest.raises(DubroomError, match=r"separate needs a model.*models install spleeter-2stems") as refusal:
        library.bus.call(export(project_id), ASSISTANT)
    assert (refusal.value.code, hub.requests) == (Code.MODEL_NOT_INSTALLED, [])
    assert not library.bus.call(CompleteBackground(project=library.projects.get(project_id))).data
    assert not hub.requests
    assert finished(library, export(project_id)).error.code is Code.DOWNLOAD_FAILED


def test_a_damaged_model_fails_only_separate(library, dubbed, export):
    (library.models.path(SPLEETER) / FILE).write_bytes(b"damaged")
    assert codes(succeeded(library, export(dubbed()))) == ["voiceLowered"]
    assert finished(library, export(dubbed("separate"))).error.code is Code.MODEL_DAMAGED


@pytest.mark.parametrize("mode", ["auto", "duck", "replace"])
@pytest.mark.parametrize(("text", "is_kept"), [("♪ The river runs ♪", False), ("Hush, all of you.", True)])
def test_a_kept_song_gives_way_to_the_dialogue_over_it(library, dubbed, export, tmp_path, mode, text, is_kept):
    project_id = dubbed(mode, seconds=9)
    edit(library, project_id, SetText(id=1, source_text=text, target_text=text), KeepOriginal(id=1))
    edit(library, project_id, Move(id=2, start_ms=6500))  # It was still spoken from 3 s to 5 s.
    edit(library, project_id, Retime(id=1, start_ms=0, end_ms=6500, spoken=True))
    succeeded(library, export(project_id, stem="background"))
    heard, source = read_sound(tmp_path / "out" / "dub.wav"), read_sound(tmp_path / "source.wav")
    losses = [
        tone_db(source[span], 1500) - tone_db(heard[span], 1500)
        for span in (slice(start * 48, (start + 1000) * 48) for start in (1950, 3500, 5100))
    ]
    assert [loss < 1 for loss in losses] == [True, is_kept, True]
    assert is_kept or losses[1] > 15


def test_cancelling_keeps_whole_pieces_and_writes_no_export(library, dubbed, export, tmp_path):
    project_id = dubbed(seconds=120, count=40)

    def is_under_way(event):
        return isinstance(event, JobChanged) and event.job.stage == "separating" and event.job.stage_progress > 0

    at_first(library, is_under_way, lambda: library.jobs.stop(library.jobs.active()[0].id))
    job = ended(library, started(library, export(project_id)))
    assert (job.state, codes(job), list((tmp_path / "out").iterdir())) == ("cancelled", [], [])
    assert 0 < len(pieces(library, project_id)) < 11
    assert all(name.endswith(".npz") for name in pieces(library, project_id))
