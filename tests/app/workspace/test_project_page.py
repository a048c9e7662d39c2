import threading

import pytest

from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import KeepOriginal
from core.errors import Code, DubroomError
from core.jobs.queue import new_job
from core.model.history import PERSON
from core.model.job import BRIEF_VOICING, ENCODING, Destination, Order
from tests.support.projects import add_project


@pytest.fixture
def project(library, clip):
    return add_project(library, 2, clip, also=("fr",))


def titles(page):
    return [row.job.operation for row in page.jobs.rows if row.isVisible()]


def fail_to_voice(library, project):
    def task(run):
        raise DubroomError(Code.INTERNAL_ERROR, "The voice broke.")

    job = new_job("revoice_segments", PERSON, project_id=project.id, order=Order(("de",), voice=(1,)))
    library.jobs.submit(job, task, [BRIEF_VOICING], brief=True)


def test_dub_all_is_offered_only_for_several_languages_and_dubs_them(person, library, project):
    page = person.open(project)
    person.click("Dub all")
    person.finish_jobs()
    person.wait(lambda: [one and one.ready for one in map(page.languages.progress.of, ("de", "fr"))] == [2, 2])
    person.menu("remove_language")
    assert not page.dub_all_button.isVisible()


def test_a_failure_shows_until_the_project_lacks_nothing(person, library, project):
    page = person.open(project)
    fail_to_voice(library, project)
    person.wait(lambda: "The voice broke." in person.words(page.jobs))
    person.press("Ctrl+W")
    page = person.open(project)
    assert "The voice broke." in person.words(page.jobs)
    library.bus.call(EditSegments(project_id=project.id, operations=[KeepOriginal(id=1), KeepOriginal(id=2)]))
    person.wait(lambda: not titles(page))


def test_an_export_neither_hides_a_dub_nor_disables_dub(person, library, project, held_job):
    page, release = person.open(project), threading.Event()
    order = Order(("de",), exports=(Destination("out.mp4", languages=("de",)),))
    export = new_job("export_project", PERSON, project_id=project.id, order=order)
    library.jobs.submit(export, lambda run: release.wait(60) and None, [ENCODING])
    person.wait(lambda: titles(page) == ["export_project"])
    assert page.dub_button.isEnabled()
    held_job(project_id=project.id, order=Order(("de",), voice="missing"))
    person.wait(lambda: not page.dub_button.isEnabled())
    release.set()
    person.wait(lambda: page.jobs.rows[1].status.text().startswith("Finished"))
    assert titles(page) == ["dub_project", "export_project"] and not page.dub_button.isEnabled()
    person.click("Dismiss", page.jobs.rows[1])
    person.press("F7")
    assert page.dub_button.isEnabled() and page.dub_all_button.isEnabled()
    held_job.release.set()
    person.finish_jobs()
    assert titles(page) == ["dub_project"]


def test_a_waiting_job_leaves_dub_enabled_and_the_running_one_first(person, library, project, held_job):
    page = person.open(project)
    running = held_job(project_id=project.id, order=Order(("fr",), voice="missing"))
    waiting = held_job(project_id=project.id, order=Order(("de",), voice="missing"))
    person.wait(lambda: len(titles(page)) == 2)
    person.settle()
    assert [row.job.id for row in page.jobs.rows] == [running.id, waiting.id] and page.dub_button.isEnabled()
    held_job.release.set()
    person.finish_jobs()


def test_a_project_is_duplicated_with_all_its_languages(person, project):
    person.open(project)
    person.menu("duplicate")
    copy = person.wait(lambda: (shown := person.window.project_page.project).id != project.id and shown)
    assert copy.languages == ["de", "fr"]
