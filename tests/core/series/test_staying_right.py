"""The cast stays right through what happens to a real season: new cuts, cancelled jobs, doubles and slips."""

from dataclasses import replace

import pytest

from core.commands.defaults import DefaultsChoice
from core.commands.dubs.batches import QueueVideos
from core.commands.dubs.new_projects import CreateProject
from core.commands.dubs.stopped_jobs import ResumeQueue
from core.commands.many_projects import DubProjects
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import OpenProject
from core.commands.projects.settings import AddSpeaker, EditProject, RenameSpeaker, SettingsPatch
from core.commands.segments.operations import AssignSpeaker
from core.commands.series.editing import ChangeSeries, MoveToSeries
from core.commands.series.patch import CastChange
from core.commands.series.reading import OpenSeries
from core.commands.sources import ReplaceSource
from core.dubbing.series.parts import followed_part, with_parts_learnt
from core.library import Library
from core.model.change import change_to
from core.model.project import Part, Speaker
from core.model.series import CastMember, new_member, new_series
from tests.support.episodes import cast_of, names_of, rename, write_episode
from tests.support.jobs import edit, ended, occupied, warned
from tests.support.projects import project_value

LABELS = {"woman": "Doctor", "man": "Host"}
BY_SERVER = DefaultsChoice(translator="server:model")


def appearances(library, series_id):
    opened = library.bus.call(OpenSeries(series_id=series_id)).data
    return {one.name: opened.appearances.get(one.id, 0) for one in opened.series.people}


def dub(library, project):
    (outcome,) = library.bus.call(DubProjects(project_ids=[project.id], installed_only=True)).data
    job = ended(library, outcome.job_id)
    assert job.state == "succeeded", job.error
    return job


@pytest.mark.slow
def test_the_lines_of_a_new_cut_are_not_laid_over_the_old_sound(library, series_id, add, server, tmp_path):
    (first,) = add(series_id, (["woman", "man"], 0), labels=LABELS, languages=["nl"], settings=BY_SERVER)
    recut = write_episode(tmp_path / "recut.wav", ["man", "woman"], 0)
    library.bus.call(ReplaceSource(project_id=first.id, video_path=str(recut)))
    edit(library, first.id, AssignSpeaker(id=1, speaker_name="Host"), AssignSpeaker(id=2, speaker_name="Doctor"))
    assert names_of(*add(series_id, (["woman"], 1))) == ["Doctor"]
    dub(library, first)
    assert library.series.recording(first.id) == library.projects.get(first.id).settings.source.digest
    assert appearances(library, series_id) == {"Doctor": 2, "Host": 1}


def test_an_episode_whose_job_stopped_early_still_gets_its_speakers(library, series_id, add, server, tmp_path):
    add(series_id, (["woman", "man"], 0), labels=LABELS)
    path = write_episode(tmp_path / "second.wav", ["man", "woman"], 1)
    batch = QueueVideos(
        paths=[str(path)], series_id=series_id, languages=["nl"], settings=BY_SERVER, installed_only=True
    )
    with occupied(library):
        library.jobs.cancel(library.bus.call(batch).data.videos[0].job_id)
    (again,) = library.bus.call(batch).data.videos
    assert ended(library, again.job_id).state == "succeeded"
    assert names_of(library.projects.get(again.project_id)) == ["Host", "Doctor"]


def test_a_batch_goes_on_in_order_after_a_restart(tmp_path, worker):
    casts = (["woman", "man"], ["man", "woman"])
    paths = [str(write_episode(tmp_path / f"{at}.wav", people, at)) for at, people in enumerate(casts)]
    with Library(tmp_path / "restarted", worker=worker) as library:
        library.jobs.pause(True)
        videos = library.bus.call(QueueVideos(paths=paths, new_series_name="S", transcript_only=True)).data.videos
    with Library(tmp_path / "restarted", worker=worker) as library:
        library.bus.call(ResumeQueue())
        assert {ended(library, job.id).state for job in library.jobs.active()} == {"succeeded"}
        names = [names_of(library.projects.get(one.project_id)) for one in videos]
    assert names == [["Speaker 1", "Speaker 2"], ["Speaker 2", "Speaker 1"]]


def test_someone_who_is_known_twice_is_still_recognised(library, series_id, add):
    add(series_id, (["woman"], 0), labels=LABELS)
    series, (sample,), double = (
        library.series.get(series_id),
        library.series.samples(series_id),
        new_member("Speaker 7"),
    )
    library.series.save(replace(series, people=(double, *series.people)))
    library.series.keep_samples(series_id, [replace(sample, member_id=double.id, recording="other")], "other")
    assert names_of(*add(series_id, (["woman"], 1))) == ["Doctor"]


def test_a_speaker_who_is_added_for_a_guests_lines_is_known_when_they_return(library, series_id, add):
    (first,) = add(series_id, (["woman", "man"], 0), labels={"woman": "Doctor", "man": "Doctor"})
    library.bus.call(EditProject(project_id=first.id, speakers=[AddSpeaker(name="Nurse")]))
    edit(library, first.id, AssignSpeaker(id=2, speaker_name="Nurse"))
    assert names_of(*add(series_id, (["man", "woman"], 1))) == ["Nurse", "Doctor"]


def test_a_rename_says_what_else_it_did_and_a_slip_can_be_put_right(library, series_id, add):
    first, second = add(series_id, (["woman"], 0), (["woman"], 1))

    def warnings(old, new):
        command = EditProject(project_id=first.id, speakers=[RenameSpeaker(name=old, new_name=new)])
        return [notice.code for notice in library.bus.call(command).warnings]

    assert warnings("Speaker 1", "Docter") == ["seriesChanged"]
    assert warnings("Docter", "Doctor") == ["speakerLeftCast"]
    library.bus.call(ProjectHistory(project_id=first.id, action="undo"))
    library.bus.call(ChangeSeries(series_id=series_id, cast=[CastChange(name="Docter", new_name="Doctor")]))
    assert [names_of(library.projects.get(one.id)) for one in (first, second)] == [["Doctor"]] * 2


def test_a_guest_can_be_parted_from_a_member_who_has_no_name_yet(library, series_id, add):
    first, second = add(series_id, (["woman"], 0), (["woman"], 1))
    rename(library, second, **{"Speaker 2": "Speaker 1"})
    assert (names_of(library.projects.get(first.id)), cast_of(library, series_id)) == (["Speaker 1"], ["Speaker 1"])


def test_upgraded_projects_each_teach_their_own_voices(library, series_id, add):
    projects = add(None, (["woman"], 0), (["man"], 0), labels=LABELS)
    for project in projects:
        source = project.settings.source
        library.history.restate_source(project.id, source, replace(source, digest=""))
        assert not library.bus.call(OpenProject(project_id=project.id)).data.settings.source.digest
    for outcome in library.bus.call(MoveToSeries(project_ids=[one.id for one in projects], series_id=series_id)).data:
        assert ended(library, outcome.job_id).state == "succeeded"
    assert appearances(library, series_id) == {"Doctor": 1, "Host": 1}


def test_a_members_voice_that_is_not_installed_is_not_replaced_in_silence(library, series_id, add, server):
    (first,) = add(series_id, (["woman"], 0), labels=LABELS)
    series = library.series.get(series_id)
    part = Part("piper:nl_BE-nathalie-medium", shift_chosen=True)
    library.series.save(series.with_member(replace(series.cast[0], parts={"nl": part})))
    settings = SettingsPatch(target_language="nl", translator="server:model")
    library.bus.call(EditProject(project_id=first.id, settings=settings))
    assert "castVoiceMissing" in warned(dub(library, first))


def test_subtitles_that_are_not_listened_to_need_no_job(library, series_id, tmp_path):
    path = write_episode(tmp_path / "one.wav", ["woman", "man"])
    library.grants.add(tmp_path)
    lines = {"transcript_path": str(path.with_suffix(".srt")), "find_speakers": False}
    assert library.bus.call(CreateProject(video_path=str(path), series_id=series_id, **lines)).data.job_id is None


def test_a_voice_that_nobody_chose_follows_the_series_though_it_has_fallen_behind():
    robotic, natural, chosen = Part("espeak:de", pitch_shift=3, shift_chosen=True), Part("piper:a"), Part("piper:b")
    assert followed_part(robotic, natural, chosen) == replace(chosen, shift_chosen=True)
    assert followed_part(robotic, natural, replace(natural, speed=1.2)) == replace(robotic, speed=1.2)
    assert followed_part(replace(robotic, voice_chosen=True), natural, chosen).voice == "espeak:de"


def test_one_robotic_voice_does_not_take_anothers_place():
    theirs = Part("espeak:pt-PT", pitch_shift=2, shift_chosen=True)
    series = new_series("Harbour").with_member(CastMember("id", "Doctor", {"de": theirs}))
    project = project_value(1)
    recast = replace(project.dub, parts={1: Part("espeak:pt", provisional=True)})
    project = change_to(project, dubs={"de": recast}).apply(project)
    dub, _ = with_parts_learnt(replace(project, speakers={1: Speaker(1, "Doctor", member_id="id")}), series)
    assert dub.part(1) == theirs
