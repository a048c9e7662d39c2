"""Making, using and deleting clones, against stand-ins."""

import logging
import threading

import pytest

from core.commands.cloning import DeleteClone, ListClones, ReadCloneChoices, SetReference
from core.commands.dubs.existing_projects import RevoiceSegments
from core.commands.exports import ExportProject
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DeleteProject, DuplicateProject
from core.commands.projects.settings import EditProject, MergeSpeaker, SettingsPatch
from core.commands.providers import CheckProvider, RevokeConsent, SetProviderAddress
from core.errors import DubroomError
from core.library import Library
from tests.support.assistant import wait_until
from tests.support.cloning import MODEL, add_talk, clone_command, cloner, write_talk
from tests.support.jobs import finished, succeeded
from tests.support.media import read_sound, tone_db
from tests.support.providers import Answer, stand_in, wav_seconds


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return write_talk(tmp_path_factory.mktemp("talk") / "talk.wav")


@pytest.fixture
def project(library, talk):
    return add_talk(library, talk)


@pytest.fixture(params=["elevenlabs", "server"])
def provider(request, library):
    with cloner(library, request.param) as stand:
        yield stand


def only(name):
    return pytest.mark.parametrize("provider", [name], indirect=True)


def clone(library, project, provider, **changes):
    return library.bus.call(clone_command(library, project.id, provider, **changes)).data


def refusal(library, command):
    with pytest.raises(DubroomError) as raised:
        library.bus.call(command)
    return raised.value


def voices(library, project_id, speaker_id=1):
    return {tag: dub.settings.part(speaker_id).voice for tag, dub in library.projects.get(project_id).dubs.items()}


def listed(library):
    return library.bus.call(ListClones()).data


def revoice(project, *ids, **options):
    return RevoiceSegments(project_id=project.id, ids=list(ids), **options)


def test_one_sample_voices_every_language_even_one_added_later(library, project, provider):
    made = clone(library, project, provider)
    library.bus.call(EditProject(project_id=project.id, settings=SettingsPatch(target_language="es")))
    assert voices(library, project.id) == dict.fromkeys(["de", "es", "fr"], made.voice)
    assert made.voice not in voices(library, project.id, 2).values()
    for language in ("de", "fr"):
        succeeded(library, revoice(project, 1, language=language))
    (name,), (sample,) = provider.voices, provider.samples
    assert wav_seconds(sample) == pytest.approx(22)
    spoken = [one for one in provider.server.requests if "speech" in one.path][-2:]
    assert [(one.texts, name in one.path or one.body["voice"] == name) for one in spoken] == [
        (["Zeile 1."], True),
        (["fr 1."], True),
    ]
    library.bus.call(CheckProvider(provider=made.provider))
    (offer,) = (one for one in library.providers.offers("voice") if name in one.id)
    assert offer.id == made.voice and offer.name.startswith("Ana, cloned")


@only("server")
def test_a_server_gets_the_samples_words_and_its_own_models_name(library, project, provider):
    made = clone(library, project, provider)
    assert made.voice == f"server:{MODEL}/{made.tag}"
    assert provider.voices[made.tag]["ref_text"].startswith("Line 1. Line 2.")


@pytest.mark.parametrize(
    "change", [{"has_permission": False}, {"origin": "https://shown.invalid"}, {"spans": ((24_000, 35_000),)}]
)
def test_nothing_is_sent_without_permission_elsewhere_or_of_another_speaker(library, project, provider, change):
    assert refusal(library, clone_command(library, project.id, provider, **change)).code == "invalidInput"
    assert not provider.samples and not listed(library)


@only("elevenlabs")
def test_cloning_needs_consent_and_deleting_does_not(library, project, provider):
    made = clone(library, project, provider)
    library.bus.call(RevokeConsent(provider="elevenlabs"))
    library.bus.call(DeleteClone(tag=made.tag))
    assert not provider.voices
    assert refusal(library, clone_command(library, project.id, provider)).code == "externalAiConsentRequired"
    assert len(provider.samples) == 1


def test_a_double_click_an_undo_a_copy_and_a_new_reference_make_no_second_clone(library, project, provider):
    command = clone_command(library, project.id, provider)
    (voice,) = {click.result().data.voice for click in [library.bus.submit(command) for _ in range(3)]}
    library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    assert voice not in voices(library, project.id).values()
    library.bus.call(SetReference(project_id=project.id, speaker_id=1, spans=command.spans[:5]))
    copy = library.bus.call(DuplicateProject(project_id=project.id)).data.project_id
    for project_id in (project.id, copy):
        library.bus.call(clone_command(library, project_id, provider, has_permission=False))
        assert set(voices(library, project_id).values()) == {voice}
    assert len(provider.samples) == len(provider.voices) == len(listed(library)) == 1


@pytest.mark.parametrize("answer", [Answer(cut=True), Answer(503), Answer(200, b"{")])
@only("elevenlabs")
def test_a_clone_whose_reply_was_lost_is_found_again(library, project, provider, answer):
    provider.after_upload = answer
    refusal(library, clone_command(library, project.id, provider))
    assert [one.state for one in listed(library)] == ["unfinished"]
    assert clone(library, project, provider).state == "ready"
    assert len(provider.samples) == len(listed(library)) == 1


def test_a_clone_that_was_under_way_when_the_app_died_is_found_again(library, project, provider, talk, tmp_path):
    provider.after_upload = Answer(wait=(reply := threading.Event()))
    click = library.bus.submit(clone_command(library, project.id, provider))
    wait_until(lambda: provider.voices)
    after_crash = tmp_path / "after the crash"
    (after_crash / "providers").mkdir(parents=True)
    for name in ("settings.json", "providers/clones.json"):
        (after_crash / name).write_bytes((library.folder / name).read_bytes())
    with Library(after_crash) as reopened:
        assert [one.state for one in listed(reopened)] == ["unfinished"]
        found = clone(reopened, add_talk(reopened, talk), provider)
    reply.set()
    assert found.voice == click.result().data.voice and len(provider.samples) == 1


def test_an_unfinished_clone_can_be_deleted(library, project, provider):
    provider.after_upload = Answer(cut=True)
    refusal(library, clone_command(library, project.id, provider))
    library.bus.call(DeleteClone(tag=listed(library)[0].tag))
    assert provider.samples and not provider.voices and not listed(library)


@only("elevenlabs")
@pytest.mark.parametrize(
    ("status", "code", "words"),
    [
        (400, "voice_limit_reached", "no room for another voice"),
        (403, "voice_add_edit_limit_reached", "this month"),
        (401, "can_not_use_instant_voice_cloning", "doesn't include instant voice cloning"),
        (401, "missing_permissions", "refused the key"),
    ],
)
def test_elevenlabs_limits_are_named_and_leave_nothing(library, project, provider, status, code, words):
    provider.refusal = status, code
    assert words in refusal(library, clone_command(library, project.id, provider)).message
    assert not listed(library) and library.projects.get(project.id).revision == 1


@only("elevenlabs")
def test_a_plan_without_cloning_is_sent_no_sample(library, project, provider):
    provider.may_clone = False
    assert "doesn't include" in refusal(library, clone_command(library, project.id, provider)).message
    assert not provider.samples


@only("elevenlabs")
def test_a_clone_is_not_used_until_it_is_verified(library, project, provider):
    provider.requires_verification = True
    for _ in range(2):
        assert "verify the voice" in refusal(library, clone_command(library, project.id, provider)).message
    assert library.projects.get(project.id).revision == 1
    assert listed(library)[0].voice not in [one.id for one in library.providers.offers("voice")]
    provider.requires_verification = False
    assert clone(library, project, provider).voice == voices(library, project.id)["de"]
    assert len(provider.samples) == 1


@only("server")
def test_a_server_with_only_ready_made_voices_is_sent_no_sample(library, project, provider):
    provider.server.rule = lambda request: Answer()
    assert "doesn't take voice samples" in refusal(library, clone_command(library, project.id, provider)).message
    assert not provider.samples and not listed(library)


@only("server")
def test_a_server_that_answers_any_name_must_sound_like_the_sample(library, project, provider):
    provider.takes_any_name = provider.ignores_samples = True
    assert "doesn't speak in its voice" in refusal(library, clone_command(library, project.id, provider)).message
    assert not provider.voices and not listed(library) and library.projects.get(project.id).revision == 1
    provider.ignores_samples = False
    assert clone(library, project, provider).state == "ready"


@only("server")
def test_a_server_that_has_lost_a_clone_voices_nothing_in_its_place(library, project, provider):
    clone(library, project, provider)
    provider.takes_any_name = True
    provider.voices.clear()
    assert finished(library, revoice(project, 1)).error.code == "cloneUnavailable"
    assert refusal(library, clone_command(library, project.id, provider)).code == "cloneUnavailable"
    assert len(provider.samples) == 1


def test_a_deleted_clone_keeps_its_recordings_and_voices_no_more(library, project, provider):
    made = clone(library, project, provider)
    succeeded(library, revoice(project, 1))
    library.bus.call(DeleteClone(tag=made.tag))
    asked, now = len(provider.server.requests), library.projects.get(project.id)
    assert not provider.voices and made.voice not in [one.id for one in library.providers.offers("voice")]
    assert library.recordings.of(now).voicing(now.segments.get(1)).state == "voiced"
    error = refusal(library, revoice(project, 2))
    assert error.code == "cloneUnavailable" and "choose another voice" in error.message
    assert len(provider.server.requests) == asked
    assert clone(library, project, provider).voice != made.voice


@only("elevenlabs")
def test_a_finished_dub_is_exported_after_its_clone_is_deleted(library, project, provider, tmp_path):
    library.bus.call(EditProject(project_id=project.id, speakers=[MergeSpeaker(name="Ben", into="Ana")]))
    made = clone(library, project, provider)
    succeeded(library, RevoiceSegments(project_id=project.id, missing=True))
    library.bus.call(DeleteClone(tag=made.tag))
    library.bus.call(EditProject(project_id=project.id, settings=SettingsPatch(audio_mode="replace")))
    succeeded(library, ExportProject(project_id=project.id, output_path=str(tmp_path / "dub.wav")))
    assert (
        tone_db(read_sound(tmp_path / "dub.wav", span_ms=(100, 300)), 220) > -40
    )  # The stand-in speaks at this pitch.


def test_a_clone_outlives_its_project_and_leaves_no_trace_once_deleted(library, project, provider, caplog):
    caplog.set_level(logging.DEBUG)
    made = clone(library, project, provider)
    sound = provider.samples[0][20_000:20_064]
    assert any(sound) and not any(sound in one.read_bytes() for one in library.folder.rglob("*") if one.is_file())
    library.bus.call(DeleteProject(project_id=project.id))
    assert [(one.speaker_name, one.project_name) for one in listed(library)] == [("Ana", "Test")]
    library.bus.call(DeleteClone(tag=made.tag))
    assert not provider.voices and not listed(library)
    remains = (library.folder / "providers" / "clones.json").read_text() + caplog.text
    assert not any(trace in remains for trace in ("Ana", "Line 1", "RIFF", provider.server.url))


def test_a_failed_deletion_keeps_the_clone_on_the_list(library, project, provider):
    made = clone(library, project, provider)
    provider.server.rule = lambda request: Answer(500) if request.method == "DELETE" else provider(request)
    assert refusal(library, DeleteClone(tag=made.tag)).code == "providerFailed"
    with stand_in(made.provider) as other:
        library.bus.call(SetProviderAddress(provider=made.provider, address=other.url))
        assert provider.server.url in refusal(library, DeleteClone(tag=made.tag)).message
    assert listed(library) == [made] and not other.requests
    library.bus.call(DeleteClone(tag=made.tag, only_from_list=True))
    assert not listed(library) and provider.voices


@only("elevenlabs")
def test_another_accounts_key_does_not_pass_for_a_deletion(library, project, provider):
    made = clone(library, project, provider)
    provider.voices.clear()
    assert "nothing was deleted" in refusal(library, DeleteClone(tag=made.tag)).message
    assert listed(library) == [made]


@only("elevenlabs")
def test_a_clone_follows_the_lines_that_it_was_made_of(library, project, provider):
    def clones_of(speaker_id):
        command = ReadCloneChoices(project=library.projects.get(project.id), speaker_id=speaker_id)
        return library.bus.call(command).data.clones

    made = clone(library, project, provider)
    assert (clones_of(1), clones_of(2)) == ([made], [])
    library.bus.call(EditProject(project_id=project.id, speakers=[MergeSpeaker(name="Ana", into="Ben")]))
    assert clones_of(2) == [made]


@only("elevenlabs")
def test_a_damaged_list_is_never_replaced(library, project, provider):
    (library.folder / "providers").mkdir(exist_ok=True)
    (path := library.folder / "providers" / "clones.json").write_text("[{")
    assert refusal(library, clone_command(library, project.id, provider)).code == "libraryDamaged"
    assert path.read_text() == "[{" and not provider.samples and library.providers.offers("voice")
