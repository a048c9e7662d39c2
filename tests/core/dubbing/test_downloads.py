"""The plan beside what its job downloads and uses. All download hosts are stand-ins on the loopback interface."""

import os
import shutil
from dataclasses import replace

import pytest

from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import DubProject
from core.commands.dubs.new_projects import StartDub
from core.commands.dubs.plans import PlanJob, PlanNewDub
from core.commands.dubs.stopped_jobs import ContinueJob, ResumeQueue
from core.commands.queue import PauseQueue
from core.commands.segments.operations import SetText
from core.dubbing.plan import plan
from core.engines.models.catalog import find_model
from core.engines.models.folder import ModelFolder
from core.engines.models.manifest import write_manifest
from core.errors import Code, DubroomError
from core.events import JobChanged
from core.library import Library
from core.model.job import ENCODING, Order
from core.model.project import Dub, DubSettings, Part, Speaker
from core.model.review import translation_problem
from core.model.segment import DubRow, DubRows, Line
from tests.support.argos import argos_package
from tests.support.jobs import Held, edit, ended, finished, occupied, started, succeeded, targets, warned
from tests.support.models import download_server, real_models
from tests.support.projects import project_value
from tests.support.studio import write_subtitles

INSTEAD_OF_FIREFOX = "firefox-{0}-de could not be downloaded, so argos-{0}-de is used instead."


@pytest.fixture
def host(tmp_path, monkeypatch):
    """No model is installed, and the host has none until it is given one."""
    real_models("t5-small")
    with download_server() as server:
        for name in ("HF_ENDPOINT", "DUBROOM_ARGOS_ENDPOINT"):
            monkeypatch.setenv(name, server.url)
        monkeypatch.setenv("DUBROOM_FIREFOX_INDEX", f"{server.url}/models.json")
        monkeypatch.setenv("DUBROOM_MODELS", str(tmp_path / "models"))
        yield server


@pytest.fixture
def library(tmp_path, host):
    with Library(tmp_path / "library") as opened:
        yield opened


def install_t5(library):
    shutil.copytree(real_models().path("t5-small"), library.models.root / "t5-small", copy_function=os.symlink)


def publish(host, source, dictionary):
    host.files[file_of(f"argos-{source}-de")] = argos_package(source, "de", dictionary)


def file_of(model_id):
    return find_model(model_id).packages[0].weights.name


def asked_for(host):
    return [path.rpartition("/")[2] for path, _ in host.requests]


def untranslated(library, *lines, translator="", part=None):
    """Each line is its text and its language, which is empty for English."""
    transcript = {
        key: Line(key, key * 3000, key * 3000 + 2000, 1, text, language=language)
        for key, (text, language) in enumerate(lines or [("Hi", "")], 1)
    }
    rows = DubRows(DubRow(*line[:3]) for line in transcript.values())
    settings = DubSettings(translator, parts={1: part or Part("espeak:de", voice_chosen=True)})
    library.projects.create(
        project := replace(project_value(), transcript=transcript, dubs={"de": Dub(settings, rows)})
    )
    return project.id


def planned(library, command):
    return library.bus.call(PlanJob(command=command)).data


def fallbacks(job):
    return [notice.message for notice in job.warnings if notice.code == "modelFallback"]


def test_a_job_downloads_and_uses_what_its_plan_named(library, host):
    publish(host, "en", {"Hi": "Hallo"})
    dub, argos = DubProject(project_id=untranslated(library, translator="argos-en-de")), find_model("argos-en-de")
    plan = planned(library, dub)
    assert ([one.name for one in plan.downloads], plan.works_with_installed) == ([argos.name], False)
    assert plan.engines == {"recogniser": [], "translator": [argos.name], "voice": [find_model("espeak:de").name]}
    assert succeeded(library, dub).warnings == plan.warnings == ()
    assert (asked_for(host), targets(library, dub.project_id)) == ([file_of(argos.id)], ["Hallo"])


def test_fallback_warnings_name_the_planned_models_and_those_that_did_the_work(library, host):
    install_t5(library)
    dub = DubProject(project_id=untranslated(library, ("The house is small.", ""), part=Part("espeak:de")))
    plan, tried = planned(library, dub), []
    library.events.subscribe(lambda event: isinstance(event, JobChanged) and tried.append(event.job.detail))
    job = succeeded(library, dub)
    voice, *_, translator, _ = dict.fromkeys(filter(None, tried))
    assert [one.name for one in plan.downloads] == [find_model(voice).name, find_model(translator).name]
    assert fallbacks(job) == [
        f"{voice} could not be downloaded, so espeak:de is used instead.",
        "firefox-en-de and argos-en-de could not be downloaded, so t5-small is used instead.",
    ]
    assert "basicVoice" in warned(job)
    assert (library.projects.get(dub.project_id).dub.part(1).voice, targets(library, dub.project_id)) == (
        "espeak:de",
        ["Das Haus ist klein."],
    )


def test_a_pair_that_the_index_lacks_and_a_model_that_fails_its_trial_give_way_to_the_next(library, host):
    install_t5(library)
    host.files["models.json"] = b'{"models": {}}'
    host.files[file_of("argos-en-de")] = argos_package("en", "de", {"Hi": "Hallo"}, works=False)
    dub = DubProject(project_id=untranslated(library, ("The house is small.", "")))
    assert fallbacks(succeeded(library, dub)) == [
        "Mozilla has released no firefox-en-de model, so t5-small is used instead.",
        "argos-en-de failed its trial and was set aside, so t5-small is used instead.",
    ]
    assert targets(library, dub.project_id) == ["Das Haus ist klein."]

    host.requests.clear()
    edit(library, dub.project_id, SetText(id=1, source_text="The water is cold."))
    succeeded(library, dub)
    assert (asked_for(host), targets(library, dub.project_id)) == (["models.json"], ["Das Wasser ist kalt."])


def test_a_named_model_is_swapped_only_when_the_person_chooses_what_is_installed(library, host):
    install_t5(library)
    part = Part("piper:de_DE-thorsten-medium", voice_chosen=True)
    dub = DubProject(project_id=untranslated(library, ("The house is small.", ""), translator="argos-en-de", part=part))
    assert planned(library, dub).works_with_installed
    failed = finished(library, dub)
    assert (failed.error.code, targets(library, dub.project_id)) == (Code.DOWNLOAD_FAILED, [""])
    host.requests.clear()
    assert planned(library, dub.model_copy(update={"installed_only": True})).downloads == []
    succeeded(library, ContinueJob(job_id=failed.id, installed_only=True))
    assert (host.requests, targets(library, dub.project_id)) == ([], ["Das Haus ist klein."])


def test_a_job_that_was_to_use_what_is_installed_downloads_nothing_after_a_restart(tmp_path, host):
    with Library(tmp_path / "library") as library:
        install_t5(library)
        library.bus.call(PauseQueue())
        project_id = untranslated(library, ("The house is small.", ""), translator="argos-en-de")
        started(library, DubProject(project_id=project_id, installed_only=True))
    with Library(tmp_path / "library") as library:
        library.bus.call(ResumeQueue())
        assert (ended(library, library.jobs.recent()[0].id).state, host.requests) == ("succeeded", [])


@pytest.mark.slow
def test_a_failed_download_is_tried_once_for_a_batch_of_videos_and_again_for_the_next(library, host, video):
    install_t5(library)
    subtitles = write_subtitles(video.with_suffix(".srt"), ["The house is small."])
    library.bus.call(GrantPath(path=str(video.parent)))
    choices = {"source_language": "en", "target_language": "de", "voice": "espeak:de"}
    dub = StartDub(video_path=str(video), transcript_path=str(subtitles), **choices)
    with occupied(library):
        ids = [started(library, dub) for _ in range(3)]
    warning = "firefox-en-de and argos-en-de could not be downloaded, so t5-small is used instead."
    assert [fallbacks(ended(library, job_id)) for job_id in ids] == [[warning]] * 3
    assert [asked_for(host).count(name) for name in ("models.json", file_of("argos-en-de"))] == [1, 1]
    publish(host, "en", {"house": "Haus"})
    Held(library, ENCODING, order=None)  # A long export is no part of the batch.
    assert fallbacks(succeeded(library, dub)) == [INSTEAD_OF_FIREFOX.format("en")]


def test_continue_tries_a_failed_download_again_even_while_another_dub_runs(library, host):
    with occupied(library, "provider"):
        failed = finished(library, DubProject(project_id=untranslated(library, translator="argos-en-de")))
        assert failed.error.code is Code.DOWNLOAD_FAILED
        publish(host, "en", {"Hi": "Hallo"})
        succeeded(library, ContinueJob(job_id=failed.id))


def test_a_line_whose_translator_could_not_be_downloaded_is_tried_by_the_next_dub(library, host):
    publish(host, "en", {"Hi": "Hallo", "Cat": "Katze"})
    dub = DubProject(project_id=untranslated(library, ("Hi", ""), ("Kot", "pl")))
    assert warned(succeeded(library, dub)) == {
        "modelFallback": (),
        "otherLanguageKept": (2,),
        "translationFailed": (2,),
    }
    line = library.projects.get(dub.project_id).segments.get(2)
    assert (line.target_text, translation_problem(line)) == ("", "translationFailed")
    host.files[file_of("argos-pl-en")] = argos_package("pl", "en", {"Kot": "Cat"})
    assert [notice.message for notice in succeeded(library, dub).warnings] == [INSTEAD_OF_FIREFOX.format("pl")]
    assert targets(library, dub.project_id) == ["Hallo", "Katze"]


@pytest.mark.parametrize(
    ("installed", "best"),
    [
        (["whisper-tiny", "whisper-large-v3"], "whisper-large-v3"),
        (["whisper-tiny"], "whisper-small"),
    ],
)
def test_the_best_recogniser_is_a_large_one_only_if_that_is_installed(library, installed, best):
    for model_id in installed:
        (library.models.root / model_id).mkdir(parents=True)
        write_manifest(library.models.root / model_id, "1")
    new_dub = PlanNewDub(source_language="", target_languages=[], model="", translator=None, voice=None)
    plan = library.bus.call(new_dub).data
    assert (plan.engines["recogniser"], bool(plan.downloads)) == ([find_model(best).name], best not in installed)


def test_a_large_cast_downloads_five_voices_once_and_shares_them(library, monkeypatch):
    installed = set()
    monkeypatch.setattr(ModelFolder, "is_installed", lambda _, model_id: model_id in installed)
    project = project_value(8, target_language="en", source_language="de")
    speakers = {key: Speaker(key, f"Speaker {key}", 110 + key) for key in project.transcript}
    transcript = {key: line._replace(speaker_id=key) for key, line in project.transcript.items()}
    dubs = {"en": replace(project.dubs["en"], settings=DubSettings())}
    project = replace(project, speakers=speakers, transcript=transcript, dubs=dubs)
    order = Order(("en",), voice="missing", fit=True, install=True)
    first = library.dubbing.foresee(project, order)
    assert len(first.downloads) == len(first.engines("voice")) == 5
    installed.update(voice.id for voice in first.engines("voice"))
    assert library.dubbing.foresee(project, order).downloads == []

    # One of them can't be had, and the installed voices do in place of any further download.
    installed.remove(lost := first.engines("voice")[0].id)
    installed.add("piper:en_US-ljspeech-medium")
    inventory = library.dubbing.inventory()
    inventory.failed_downloads.note(find_model(lost), DubroomError(Code.DOWNLOAD_FAILED, "Away."), 0)
    again = plan(project, order, inventory)
    assert (again.downloads, {notice.code for notice in again.warnings}) == ([], {"modelFallback"})
