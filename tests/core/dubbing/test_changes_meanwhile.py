"""A project that changes while its job waits, runs or lies stopped, and a language that fails beside others."""

import threading

import pytest

import resources
from core.commands.access import GrantPath
from core.commands.dubs.acceptance import OutputFile
from core.commands.dubs.existing_projects import DubProject, RetranscribeProject, RetranslateSegments, RevoiceSegments
from core.commands.dubs.new_projects import CreateProject, StartDub
from core.commands.dubs.stopped_jobs import ContinueJob
from core.commands.exports import ExportProject
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DuplicateProject
from core.commands.projects.settings import EditProject, UpdateSpeaker
from core.commands.providers import GiveConsent, SetProviderAddress, SetProviderKey
from core.commands.segments.operations import Add, Confirm, SetText
from core.errors import Code, DubroomError
from core.events import JobChanged, PendingChanged, RecordingsChanged
from core.model.integrity import first_fault
from tests.support.dubs import SOURCES, change_settings, problems, untranslated
from tests.support.jobs import (
    at_first,
    edit,
    ended,
    finished,
    occupied,
    started,
    succeeded,
    targets,
    translations_arrive,
    warned,
)
from tests.support.models import real_models
from tests.support.projects import add_project
from tests.support.providers import KEY, Answer, MemoryKeyring, stand_in, using_keyring
from tests.support.studio import write_subtitles


def is_voicing(event):
    return isinstance(event, JobChanged) and event.job.stage == "voicing"


def remove(library, project_id, language):
    library.bus.call(EditProject(project_id=project_id, remove_language=language))


def dub_to_files(library, video, *languages):
    transcript = write_subtitles(video.with_suffix(".srt"), SOURCES)
    library.bus.call(GrantPath(path=str(video.parent)))
    return StartDub(
        video_path=str(video),
        transcript_path=str(transcript),
        source_language="en",
        target_language=languages[0],
        more_languages=list(languages[1:]),
        translator="server:talker",
        installed_only=True,
        outputs=[OutputFile(path=str(video.with_name(f"{tag}.wav")), languages=[tag]) for tag in languages],
    )


def written(video):
    return sorted(path.stem for path in video.parent.glob("*.wav"))


def test_continuing_keeps_what_was_written_after_translate_again_was_asked_for(library, server):
    project = add_project(library, 3, translator="server:talker")
    with occupied(library, "provider:server"):
        job_id = started(library, RetranslateSegments(project_id=project.id, all=True))
        library.jobs.cancel(job_id)
    edit(library, project.id, SetText(id=2, target_text="Von Hand."))
    assert warned(succeeded(library, ContinueJob(job_id=job_id)))["staleResultsDiscarded"] == (2,)
    assert targets(library, project.id) == ["LINE 1.", "Von Hand.", "LINE 3."]


@pytest.mark.slow
def test_continuing_a_dub_translates_a_line_that_was_corrected_after_its_translation(library, video, server):
    def correct():
        edit(library, library.jobs.active()[0].project_id, SetText(id=2, source_text="Few people are here."))

    at_first(library, is_voicing, correct)
    job = finished(library, dub_to_files(library, video, "de"))
    assert (job.error.code, warned(job)["translationsOutdated"]) == (Code.EXPORT_BLOCKED, (2,))
    assert "translationsOutdated" not in warned(succeeded(library, ContinueJob(job_id=job.id)))
    assert (targets(library, job.project_id)[1], written(video)) == ("FEW PEOPLE ARE HERE.", ["de"])


def test_a_dub_does_not_record_words_that_became_outdated_while_it_ran(library, video, server):
    project_id = untranslated(library, video, "server:talker", ("de", "fr"))
    at_first(
        library,
        lambda event: translations_arrive(event) and event.language == "fr",
        lambda: edit(library, project_id, SetText(id=2, source_text="Few people are here.")),
    )
    job = succeeded(library, DubProject(project_id=project_id, every_language=True))
    assert [(one.language, one.segment_ids) for one in job.warnings if one.code == "translationsOutdated"] == [
        ("de", (2,))
    ]
    project = library.projects.get(project_id)
    assert list(library.recordings.of(project).missing(project.segments)) == [2]


def test_a_line_confirmed_while_it_is_being_translated_keeps_its_words(library, video, server):
    project_id = untranslated(library, video, "server:talker")
    succeeded(library, DubProject(project_id=project_id))
    edit(library, project_id, SetText(id=2, source_text="Lots of people are here."))
    at_first(library, translations_arrive, lambda: edit(library, project_id, Confirm(ids=[2])))
    assert warned(succeeded(library, DubProject(project_id=project_id)))["staleResultsDiscarded"] == (2,)
    assert targets(library, project_id)[1] == "MANY PEOPLE ARE HERE."


def test_a_model_that_repeats_the_source_has_failed(library, video, server):
    def echo_one(lines):
        return [one | {"translation": SOURCES[1]} if "MANY" in one["translation"] else one for one in lines]

    project_id = untranslated(library, video, "server:talker")
    server.rule = lambda request: Answer(content=echo_one)
    succeeded(library, DubProject(project_id=project_id))
    assert problems(library, project_id) == {2: "translationFailed"}


def test_a_language_that_fails_is_named_and_the_others_are_finished(library, video, server):
    server.rule = lambda request: Answer(status=500) if len(server.requests) == 2 else Answer()
    job = finished(library, dub_to_files(library, video, "de", "fr", "ro"))
    assert (job.error.code, job.error.message[:8], written(video)) == (Code.PROVIDER_FAILED, "French: ", ["de", "ro"])
    succeeded(library, ContinueJob(job_id=job.id))
    assert (written(video), len(server.paid_texts())) == (["de", "fr", "ro"], 9)


def test_removing_a_language_leaves_a_dub_of_the_others_to_finish(library, video, server):
    at_first(library, translations_arrive, lambda: remove(library, library.jobs.active()[0].project_id, "ro"))
    job = succeeded(library, dub_to_files(library, video, "de", "fr", "ro"))
    assert ("languageRemoved" in warned(job), written(video)) == (True, ["de", "fr"])


def test_a_provider_is_not_paid_to_voice_a_language_that_was_removed(library, server):
    project = add_project(library, 60, voice="server:alto", also=("fr",))
    at_first(library, lambda event: isinstance(event, RecordingsChanged), lambda: remove(library, project.id, "de"))
    release = threading.Event()
    server.rule = lambda request: Answer(wait=None if request is server.requests[0] else release)
    job = succeeded(library, RevoiceSegments(project_id=project.id, all=True))
    release.set()
    assert "languageRemoved" in warned(job)
    assert len(server.requests) <= 3  # The first, and one in flight on each of the two connections.


def test_a_waiting_job_warns_of_a_cost_that_an_edit_has_brought(library):
    with using_keyring(MemoryKeyring()), stand_in("openai") as cloud:
        library.bus.call(SetProviderAddress(provider="openai", address=f"{cloud.url}/v1"))
        library.bus.call(SetProviderKey(provider="openai", key=KEY))
        library.bus.call(GiveConsent(provider="openai"))
        project = add_project(library, 2)
        with occupied(library):
            job_id = started(library, RevoiceSegments(project_id=project.id, all=True))
            paid = UpdateSpeaker(name="Speaker 1", voice="openai:tts-1/alloy")
            library.bus.call(EditProject(project_id=project.id, speakers=[paid]))
        assert "providerBilling" in warned(ended(library, job_id))


@pytest.mark.slow
def test_a_new_transcript_spares_an_edit_made_while_it_waited_and_a_language_added_keeps_its_voice(library):
    real_models("whisper-tiny")
    library.bus.call(GrantPath(path=str(resources.SAMPLE_VIDEO)))
    at_first(
        library,
        lambda event: isinstance(event, PendingChanged) and event.lines,
        lambda: change_settings(library, library.jobs.active()[0].project_id, target_language="fr"),
    )
    choices = {"model": "whisper-tiny", "target_language": "de", "voice": "espeak:de"}
    project_id = succeeded(library, CreateProject(video_path=str(resources.SAMPLE_VIDEO), **choices)).project_id
    dubs = library.projects.get(project_id).dubs
    assert {part.voice for part in dubs["de"].settings.parts.values()} == {"espeak:de"}
    assert "espeak:de" not in {part.voice for part in dubs["fr"].settings.parts.values()}

    with occupied(library):
        job_id = started(library, RetranscribeProject(project_id=project_id))
        edit(library, project_id, SetText(id=1, source_text="Mientras tanto."))
    assert warned(ended(library, job_id))["staleResultsDiscarded"] == (1,)
    assert library.projects.get(project_id).segments.get(1).source_text == "Mientras tanto."


def test_a_line_written_in_one_language_alone_is_untranslated_in_the_others(library):
    project = add_project(library, 1, also=("fr",))
    edit(library, project.id, Add(start_ms=3000, end_ms=4000, target_text="Nur hier."))
    assert problems(library, project.id, "fr")[2] == "untranslated"


def test_a_copy_with_no_source_text_to_translate_is_not_exported_as_a_dub(library, video):
    project = add_project(library, 1, video)
    edit(library, project.id, SetText(id=1, source_text=""))
    copy = library.bus.call(DuplicateProject(project_id=project.id, target_language="fr")).data
    with pytest.raises(DubroomError, match="no source text"):
        library.bus.call(ExportProject(project_id=copy.project_id, output_path=str(video.with_name("out.mp4"))))


def test_correcting_the_source_language_outdates_what_an_engine_wrote(library, video, server):
    project_id = untranslated(library, video, "server:talker", source_language="de")
    edit(library, project_id, SetText(id=3, target_text="Von Hand."))
    succeeded(library, DubProject(project_id=project_id))
    change_settings(library, project_id, source_language="en")
    assert problems(library, project_id) == {1: "outdated", 2: "outdated"}
    succeeded(library, DubProject(project_id=project_id))
    assert targets(library, project_id) == ["THE HOUSE IS SMALL.", "MANY PEOPLE ARE HERE.", "Von Hand."]


def test_looking_at_another_language_keeps_what_can_be_redone(library):
    project = add_project(library, 1, also=("fr",))
    remove(library, project.id, "fr")
    library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    change_settings(library, project.id, target_language="fr")
    assert library.projects.get(project.id).language == "fr"
    library.bus.call(ProjectHistory(project_id=project.id, action="redo"))
    redone = library.projects.get(project.id)
    assert (redone.languages, redone.language, first_fault(redone)) == (["de"], "de", None)
