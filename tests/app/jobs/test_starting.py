import pytest

from app.dialogs.file_engines import FileEnginesDialog
from app.dialogs.plan import PlanDialog
from app.jobs.start import dub_project
from core.engines.models.licences import LicenceTerms
from tests.support.projects import add_project
from tests.support.providers import KEY, MemoryKeyring, stand_in, using_keyring

NOT_INSTALLED = "piper:de_DE-thorsten-medium"


def dub(person, project, **options):
    dub_project(person.desktop.session, person.window, project, **options)
    person.settle()


def voiced(library, project):
    """The languages in which every line has its recording."""
    dubs = map(library.projects.get(project.id).in_language, project.languages)
    return [dub.language for dub in dubs if not library.recordings.of(dub).missing(dub.segments)]


@pytest.fixture
def openai(library):
    with using_keyring(MemoryKeyring()), stand_in("openai") as server:
        library.providers.set_address("openai", server.url)
        library.providers.set_key("openai", KEY)
        library.providers.give_consent("openai")
        yield server


def test_a_free_dub_with_nothing_to_download_starts_at_once(downloads, person, library, clip):
    project = add_project(library, 2, clip, also=("fr", "it"))
    dub(person, project.in_language("fr"))
    person.finish_jobs()
    assert voiced(library, project) == ["fr"]
    dub(person, project, every_language=True)
    person.finish_jobs()
    assert voiced(library, project) == ["de", "fr", "it"]
    dub(person, project)
    assert person.window.toast.text() == "Every line is already translated and voiced."


def test_a_paid_dub_shows_its_bill_first(openai, person, library, clip):
    project = add_project(library, 2, clip, voice="openai:alloy")
    dub(person, project)
    words = person.words(person.dialog(PlanDialog))
    assert "OpenAI will bill for speaking about 16 characters." in words and "Voice: alloy" in words
    person.click("Cancel")
    assert not library.jobs.recent()
    dub(person, project)
    person.click("Dub")
    person.finish_jobs()
    assert voiced(library, project) == ["de"]


def test_a_voice_that_is_not_cleared_is_named_before_the_dub_starts(person, library, clip, monkeypatch):
    monkeypatch.setattr(type(library.models), "terms", lambda self, voice: LicenceTerms("CC BY-NC 4.0", "restricted"))
    dub(person, add_project(library, 1, clip))
    dialog = person.dialog(PlanDialog)
    assert "Not cleared for commercial use" in person.words(dialog)
    assert not library.jobs.active()
    dialog.reject()


def test_what_is_installed_can_stand_in_for_a_download(downloads, person, library, clip):
    project = add_project(library, 2, clip, voice=NOT_INSTALLED)
    dub(person, project)
    assert "Thorsten" in person.words(person.dialog(PlanDialog)) and person.button("Download and dub")
    person.click("Use what is installed")
    person.finish_jobs()
    assert voiced(library, project) == ["de"] and not downloads.requests


def test_a_failed_download_offers_what_is_installed_on_its_job_and_on_the_next_refusal(
    downloads, person, library, clip, held_job
):
    held_job(resources=())  # Failed downloads are remembered for as long as a batch lasts.
    first, second = (add_project(library, 2, clip, voice=NOT_INSTALLED) for _ in range(2))
    person.open(first)
    dub(person, first)
    person.click("Download and dub")
    person.wait(lambda: person.button("Use what is installed"))
    asked = len(downloads.requests)
    dub(person, second)
    assert person.dialog().windowTitle() == "A model isn't ready"
    person.click("Use what is installed")
    person.click("Use what is installed", person.window)
    held_job.release.set()
    person.finish_jobs()
    assert voiced(library, first) == voiced(library, second) == ["de"] and len(downloads.requests) == asked


def test_a_files_engines_are_named_and_used_only_after_a_yes(openai, person, library, clip):
    named = ("openai:alloy", "server:<b>model</b>")
    project = add_project(library, 2, clip, voice=named[0], unconfirmed_engines=named)
    dub(person, project)
    engines = person.dialog(FileEnginesDialog).engines
    listed = [(engines.topLevelItem(at).text(0), engines.topLevelItem(at).text(1)) for at in range(2)]
    assert listed == [("OpenAI", named[0]), ("Server", named[1])]
    person.press("Return")
    assert library.projects.get(project.id).settings.unconfirmed_engines and not library.jobs.recent()
    dub(person, project)
    person.click("Allow")
    assert "OpenAI will bill" in person.words(person.dialog(PlanDialog)) and not openai.paid_texts()
    person.click("Dub")
    person.finish_jobs()
    assert voiced(library, project) == ["de"]
