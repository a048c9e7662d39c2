import wave

import pytest

from core.commands.access import GrantPath
from core.commands.dubs.checks import AcceptReadings, CheckSegments
from core.commands.dubs.plans import PlanJob
from core.commands.projects.files import OpenProjectFile, SaveProjectFile
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DuplicateProject
from core.commands.segments.operations import NewTake, OwnTake, SetText
from core.commands.segments.review import ReviewProject
from core.media.recording_marks import read_recording, with_marks, with_verdict
from core.model.verdict import Verdict
from tests.support.jobs import edit, succeeded, warned
from tests.support.projects import add_project, record, tone_wav
from tests.support.readings import MISREADING, TEXTS, misread_project, read_out, said


def outcomes(library, project_id):
    project = library.projects.get(project_id)
    verdicts = (library.recordings.of(project).voicing(row).verdict for row in project.segments)
    return [verdict and verdict.outcome for verdict in verdicts]


def stamps(library, project_id):
    folder = library.recordings.of(library.projects.get(project_id)).path("any").parent
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.fixture
def checked(library):
    project_id = misread_project(library)
    assert warned(succeeded(library, CheckSegments(project_id=project_id))) == {"linesMisread": (3,)}
    return project_id


def test_a_verdict_follows_its_recording(library, checked, tmp_path):
    found = ["passed", "passed", "misread", "passed"]
    assert outcomes(library, checked) == found
    before = stamps(library, checked)
    succeeded(library, CheckSegments(project_id=checked))
    assert stamps(library, checked) == before

    edit(library, checked, NewTake(id=3))
    read_out(library, checked, {3: TEXTS[2]})
    assert outcomes(library, checked)[2] is None
    assert not warned(succeeded(library, CheckSegments(project_id=checked)))
    assert not library.bus.call(PlanJob(command=CheckSegments(project_id=checked))).data.has_work
    library.bus.call(ProjectHistory(project_id=checked, action="undo"))
    assert outcomes(library, checked) == found

    library.bus.call(GrantPath(path=str(tmp_path)))
    library.bus.call(SaveProjectFile(project_id=checked, path=str(tmp_path / "a.dubroom")))
    assert outcomes(library, library.bus.call(OpenProjectFile(path=str(tmp_path / "a.dubroom"))).data) == found


def test_accepting_clears_the_flag_in_this_project_alone_and_can_be_taken_back(library, checked):
    copy = library.bus.call(DuplicateProject(project_id=checked)).data.project_id
    assert library.bus.call(AcceptReadings(project_id=checked, ids=[2, 3], accepted=True)).data["changedIds"] == [3]
    assert "misread" not in library.bus.call(ReviewProject(project_id=checked)).data["counts"]
    assert [outcomes(library, one)[2] for one in (checked, copy)] == ["accepted", "misread"]
    library.bus.call(AcceptReadings(project_id=checked, ids=[3], accepted=False))
    (line,) = library.bus.call(ReviewProject(project_id=checked, problem="misread")).data["segments"]
    assert line["check"]["missed"] == ["window"]


def test_an_own_take_is_checked_against_its_lines_present_words(library, tmp_path):
    project_id = misread_project(library)
    (tmp_path / "take.wav").write_bytes(said(MISREADING))
    library.bus.call(GrantPath(path=str(tmp_path)))
    edit(library, project_id, OwnTake(id=3, path=str(tmp_path / "take.wav")))
    succeeded(library, CheckSegments(project_id=project_id, ids=[3]))
    assert outcomes(library, project_id) == [None, None, "misread", None]
    edit(library, project_id, SetText(id=3, target_text=MISREADING))
    assert outcomes(library, project_id)[2] is None
    succeeded(library, CheckSegments(project_id=project_id, ids=[3]))
    assert outcomes(library, project_id)[2] == "passed"


def test_a_voice_that_is_not_understood_is_said_to_be_so_and_flags_nothing(library):
    project_id = misread_project(library)
    record(library, project_id, dict.fromkeys(range(1, 5), 1500))
    for _ in range(2):
        job = succeeded(library, CheckSegments(project_id=project_id))
        assert warned(job) == {"voiceNotUnderstood": (1, 2, 3, 4)}
    assert "server:alto" in job.warnings[0].message
    review = library.bus.call(ReviewProject(project_id=project_id)).data
    assert (review["unchecked"], "misread" in review["counts"]) == (4, False)


def test_a_language_that_the_recogniser_lacks_is_said_to_be_unchecked(library):
    project = add_project(library, 2, target_language="eo", voice="espeak:eo")
    record(library, project.id, {1: 500})
    job = succeeded(library, CheckSegments(project_id=project.id))
    assert warned(job) == {"languageNotChecked": (), "nothingToCheck": (2,)}
    assert outcomes(library, project.id) == [None, None]


def test_a_verdict_leaves_the_sound_and_its_marks_as_they_were(tmp_path):
    path, plain = tmp_path / "a.wav", tone_wav(1000)
    verdict = Verdict("misread", "Grüße", "whisper-tiny", 0.5, "Größe", ("Grüße",))
    path.write_bytes(
        with_verdict(with_verdict(with_marks(plain, 0.9, [(200, 400)]), verdict._replace(heard="")), verdict)
    )
    assert read_recording(str(path), path.stat().st_size) == (1000, 0.9, ((200, 400),), verdict)
    with wave.open(str(path)) as file:
        assert file.readframes(10**6) == plain[44:]
    path.write_bytes(path.read_bytes()[:-9])
    assert read_recording(str(path), path.stat().st_size) == (1000, 0.9, ((200, 400),), None)
