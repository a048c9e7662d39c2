from app.jobs.recent import JobsDialog
from core.errors import Notice
from core.model.history import PERSON, Actor
from core.model.job import Destination, Order
from tests.support.projects import add_project


def test_an_assistants_job_can_be_followed_and_cancelled(person, library, held_job):
    job = held_job(Actor("assistant", "Some host"), project_id=add_project(library, name="Talk").id)
    person.click("Jobs · 40%")
    dialog = person.dialog(JobsDialog)
    assert "Dub · Talk\nTranscribing · 40% · about 3 min left · Started by Some host" in person.words(dialog)
    person.click("Cancel", dialog)
    person.finish_jobs()
    assert library.jobs.get(job.id).state == "cancelled" and "Cancelled" in person.words(dialog)


def test_continue_finishes_what_a_stopped_job_left(person, library, clip, held_job):
    project = add_project(library, 2, clip)
    held_job(project_id=project.id, order=Order(voice="missing"))
    page = person.open(project)
    person.click("Cancel")
    person.click("Continue")
    person.finish_jobs()
    assert page.job_bar.status.text().startswith("Finished")
    assert {library.recordings.of(project).voicing(row).state for row in project.segments} == {"voiced"}


def test_continue_asks_for_another_place_when_the_exports_folder_has_gone(person, library, clip, held_job, tmp_path):
    project = add_project(library, 2, clip)
    held_job(project_id=project.id, order=Order(export=Destination(str(tmp_path / "gone" / "talk.srt"))))
    person.open(project)
    person.click("Cancel")
    person.click("Continue")
    assert "its folder does not exist" in person.words(person.dialog())
    person.click("Choose…")
    person.choose_file(tmp_path / "talk.srt")
    person.finish_jobs()
    assert "Zeile 2." in (tmp_path / "talk.srt").read_text()


def test_warnings_wait_for_the_project_to_be_opened_and_lead_to_their_lines(person, library, clip):
    project = add_project(library, 3, clip)
    warning = Notice("linesOverrun", "Some lines run over.", (2, 3))
    library.jobs.start("dub_project", PERSON, lambda run: run.warn(warning), leased=True, project_id=project.id)
    person.finish_jobs()
    assert "Some lines run over." in person.window.toast.text()
    page = person.open(project)
    person.click("Warnings: 1")
    person.click("Show lines")
    assert [row.id for row in page.workspace.document.selected()] == [2, 3]


def test_quitting_during_work_asks_first(person, library, held_job):
    ended = []
    person.desktop.ended.connect(lambda: ended.append(True))
    held_job()
    person.settle()
    person.window.close()
    assert "Quit and stop it?" in person.dialog().windowTitle()
    person.press("Return")
    assert person.window.isVisible() and library.jobs.active() and not ended
    person.press("Ctrl+Q")
    person.click("Quit and stop")
    assert ended and not person.window.isVisible()
