from app.jobs.dialog import JobsDialog
from core.errors import Notice
from core.jobs.queue import new_job
from core.model.history import PERSON, Actor
from core.model.job import Destination, Order
from tests.support.projects import add_project


def test_an_assistants_job_can_be_followed_and_cancelled(person, library, held_job):
    job = held_job(Actor("assistant", "Some host"), project_id=add_project(library, name="Talk").id)
    person.click("Jobs · 40%")
    dialog = person.dialog(JobsDialog)
    assert "Dub · Talk\nTranscribing · 40% · German · about 3 min left · Started by Some host" in person.words(dialog)
    person.click("Cancel", dialog)
    person.finish_jobs()
    assert library.jobs.get(job.id).state == "cancelled" and "Cancelled" in person.words(dialog)


def test_continue_finishes_what_a_stopped_job_left(person, library, clip, held_job):
    project = add_project(library, 2, clip)
    held_job(project_id=project.id, order=Order(("de",), voice="missing"))
    page = person.open(project)
    person.click("Cancel")
    person.click("Continue")
    person.finish_jobs()
    assert page.jobs.rows[0].status.text().startswith("Finished")
    assert {library.recordings.of(project).voicing(row).state for row in project.segments} == {"voiced"}


def test_continue_asks_for_another_place_when_the_exports_folder_has_gone(person, library, clip, held_job, tmp_path):
    project = add_project(library, 2, clip)
    held_job(
        project_id=project.id,
        order=Order(("de",), exports=(Destination(str(tmp_path / "gone" / "talk.srt"), languages=("de",)),)),
    )
    person.open(project)
    person.click("Cancel")
    person.click("Continue")
    assert "its folder does not exist" in person.words(person.dialog())
    person.click("Choose…")
    person.choose_file(tmp_path / "talk.srt")
    person.finish_jobs()
    assert "Zeile 2." in (tmp_path / "talk.srt").read_text()


def test_continue_moves_several_files_to_another_folder(person, library, clip, held_job, tmp_path):
    project = add_project(library, 2, clip, also=("fr",))
    files = tuple(Destination(str(tmp_path / "gone" / f"talk.{tag}.srt"), languages=(tag,)) for tag in ("de", "fr"))
    held_job(project_id=project.id, order=Order(("de", "fr"), exports=files))
    (folder := tmp_path / "elsewhere").mkdir()
    (folder / "talk.fr.srt").write_text("mine")
    person.open(project)
    person.click("Cancel")
    person.click("Continue")
    person.click("Choose…")
    person.choose_file(folder)
    assert "talk.fr.srt already exists" in person.dialog().message.text()
    person.click("Replace")
    person.finish_jobs()
    assert "Zeile 2." in (folder / "talk.de.srt").read_text() and "fr 2." in (folder / "talk.fr.srt").read_text()


def test_warnings_wait_for_the_project_to_be_opened_and_lead_to_their_lines_and_language(person, library, clip):
    project = add_project(library, 3, clip, also=("fr",))
    warning = Notice("linesOverrun", "Some lines run over.", (2, 3), language="fr")
    library.jobs.submit(new_job("dub_project", PERSON, project_id=project.id), lambda run: run.warn(warning), [])
    person.finish_jobs()
    assert "Some lines run over." in person.window.toast.text()
    page = person.open(project)
    person.click("Warnings: 1")
    person.click("Show lines")
    assert [row.target_text for row in page.workspace.document.selected()] == ["fr 2.", "fr 3."]


def test_quitting_during_work_asks_first(person, library, held_job):
    ended = []
    person.desktop.ended.connect(lambda: ended.append(True))
    for _ in range(3):
        held_job()
    person.settle()
    person.window.close()
    assert "Quit and stop it?" in person.dialog().windowTitle()
    assert "Waiting jobs that are kept for next time: 2." in person.words()
    person.press("Return")
    assert person.window.isVisible() and library.jobs.active() and not ended
    person.press("Ctrl+Q")
    person.click("Quit and stop")
    assert ended and not person.window.isVisible()
