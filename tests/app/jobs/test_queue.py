import pytest

from app.jobs.dialog import JobsDialog
from core.commands.dubs.existing_projects import DubProject
from core.commands.queue import PauseQueue
from core.errors import Code, DubroomError
from core.jobs.queue import new_job
from core.library import Library
from core.model.history import PERSON
from core.model.job import Order
from tests.support.projects import add_project


def waiting_titles(dialog):
    jobs = dialog.waiting.jobs
    return [jobs.topLevelItem(at).text(1).removeprefix("Dub · ") for at in range(jobs.topLevelItemCount())]


def statuses(person):
    cards = person.window.library_page.cards
    return [cards.status(card).text or "No job" for card in cards.cards]


@pytest.fixture
def queued(person, library, held_job):
    """A runs, while B, C and D wait. The Jobs dialog is open."""
    order = Order(("de", "fr"), transcribe=True)
    jobs = {name: held_job(project_id=add_project(library, name=name).id, order=order) for name in "ABCD"}
    person.click("Jobs · 40% · 3 waiting")
    return jobs


def test_waiting_jobs_are_reordered_and_cancelled_by_button_and_by_key(person, library, queued):
    dialog = person.dialog(JobsDialog)
    assert waiting_titles(dialog) == ["B", "C", "D"] and dialog.waiting.jobs.topLevelItem(0).text(2) == "German, French"
    assert not person.nameless(dialog) and not person.button("Move up", dialog).isEnabled()
    person.click("Move down", dialog)
    person.press("Alt+Down", dialog)
    assert waiting_titles(dialog) == ["C", "D", "B"]
    person.press("Alt+Up", dialog)
    assert library.jobs.waiting() == tuple(queued[name].id for name in "CBD")
    person.press("Del", dialog)
    assert waiting_titles(dialog) == ["C", "D"] and library.jobs.get(queued["B"].id).state == "cancelled"
    person.click("Clear the queue…", dialog)
    person.click("Clear")
    assert [job.id for job in library.jobs.active()] == [queued["A"].id] and not dialog.waiting.isVisible()


def test_a_paused_queue_starts_nothing_until_it_is_resumed(person, library, queued, held_job):
    dialog = person.dialog(JobsDialog)
    person.click("Pause the queue", dialog)
    held_job.release.set()
    person.wait(lambda: "Finished" in person.words(dialog))
    assert statuses(person) == ["Paused · number 3", "Paused · number 2", "Paused · number 1", "No job"]
    assert "The queue is paused" in person.words(person.window.library_page)
    person.click("Resume", dialog)
    person.finish_jobs()
    assert {job.state for job in library.jobs.recent()} == {"succeeded"} and "paused" not in person.words()


@pytest.fixture
def closed_with_jobs(tmp_path, clip):
    """Name it before `person`, whose library it leaves with two dubs that never started."""
    with Library(tmp_path / "library") as earlier:
        earlier.bus.call(PauseQueue())
        for name in "AB":
            earlier.bus.call(DubProject(project_id=add_project(earlier, 1, clip, name=name).id))


def test_after_a_restart_jobs_wait_for_one_click(closed_with_jobs, person, library):
    person.wait(lambda: "Jobs waiting since Dubroom closed: 2." in person.words())
    assert not library.jobs.active()
    person.click("Continue all")
    person.finish_jobs()
    assert [job.state for job in library.jobs.recent()] == ["succeeded"] * 2 + ["interrupted"] * 2
    assert "Jobs waiting" not in person.words() and statuses(person) == ["No job", "No job"]


def test_a_job_that_waits_since_a_restart_can_be_dismissed(closed_with_jobs, person, library):
    person.click("Show jobs")
    person.click("Dismiss the job", person.dialog(JobsDialog))
    assert "Jobs waiting since Dubroom closed: 1." in person.words() and not library.jobs.active()


def test_a_failure_stops_showing_once_the_project_lacks_nothing(person, library, clip):
    def fail(run):
        raise DubroomError(Code.PROVIDER_UNREACHABLE, "No answer.")

    project = add_project(library, 1, clip)
    failing = new_job("dub_project", PERSON, project_id=project.id, order=Order(("de",), voice="missing"))
    library.jobs.submit(failing, fail, [])
    person.wait(lambda: statuses(person) == ["Failed"])
    person.press("Ctrl+J")
    dialog = person.dialog(JobsDialog)
    assert "No answer." in person.words(dialog)
    library.bus.call(DubProject(project_id=project.id))
    person.finish_jobs()
    person.wait(lambda: statuses(person) == ["No job"] and "No answer." not in person.words(dialog))
    assert "No answer." not in person.window.toast.text()
