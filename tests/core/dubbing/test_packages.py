from pathlib import Path

import pytest

from core.commands.dubs.existing_projects import DubProject
from core.commands.dubs.stopped_jobs import ContinueJob
from core.commands.exports import ExportProject, ExportProjects
from core.dubbing.packages import Package, paths_of
from core.errors import Code, DubroomError
from core.events import JobChanged
from core.jobs.run import Run
from core.media.probe import probe
from core.model.job import Destination
from core.model.project import Source
from tests.support.clips import times
from tests.support.jobs import at_first, ended, finished, started, succeeded, warned
from tests.support.media import read_channels, tone, write_video
from tests.support.mixes import metered
from tests.support.projects import add_project, project_value, record

BOTH = Destination("", languages=("de", "fr"))


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "video.mp4", tone(6, level=0.1), fps=5)


@pytest.fixture
def out(tmp_path):
    (folder := tmp_path / "out").mkdir()
    return folder


def dubbed(library, video, name="Talk"):
    project = add_project(library, 2, video, name=name, also=("fr",))
    for language in project.languages:
        record(library, project.id, {1: 2000, 2: 2000}, language)
    return project.id


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("each", "de.mkv fr.mkv"),
        ("multitrack", "multi.mkv"),
        ("youtube", "de.wav de.srt fr.wav fr.srt"),
        ("stems", "de.dub.wav de.background.wav fr.dub.wav fr.background.wav"),
    ],
)
def test_a_packages_names_are_predictable(kind, expected):
    files = Package(kind, BOTH).files(Path("out"), "Ep. 1", Source("a.mkv", 1000))
    assert paths_of(files) == [Path("out", f"Ep. 1.{ending}") for ending in expected.split()]


def test_projects_of_one_name_get_files_of_their_own():
    places = (("Pilot", "/s1/a.mp4"), ("pilot", "/s2/a.mp4"), ("End", "/s1/b.mp4"), ("End", "/s1/c.mp4"))
    projects = [project_value(1, path, name=name) for name, path in places]
    listed = Package("each", BOTH).files_of(projects, Path())
    assert [file.path for (file,) in listed] == [
        "s1 - Pilot.de.mp4",
        "s2 - pilot.de.mp4",
        "End.de.mp4",
        "End (2).de.mp4",
    ]


def test_youtube_gets_sound_of_the_videos_length_and_loudness(library, video, out):
    command = ExportProject(
        project_id=dubbed(library, video), output_path=str(out), package="youtube", loudness="original"
    )
    assert len(succeeded(library, command).result["files"]) == 4
    assert names(out) == ["Talk.de.srt", "Talk.de.wav", "Talk.fr.srt", "Talk.fr.wav"]
    assert len(sound := read_channels(out / "Talk.fr.wav")[0]) == probe(video).duration_ms * 48
    assert metered(sound)[0] == pytest.approx(metered(read_channels(video)[0])[0], abs=0.5)
    assert "fr 2." in (out / "Talk.fr.srt").read_text()


def test_a_line_that_is_longer_than_the_video_is_refused_rather_than_cut(library, video, out):
    project = add_project(library, 2, video)
    record(library, project.id, {1: 2000, 2: 20_000})
    with pytest.raises(DubroomError, match="longer than the whole video") as refusal:
        started(library, ExportProject(project_id=project.id, output_path=str(out), package="youtube"))
    assert refusal.value.details["blockedSegmentIds"] == [2] and not names(out)


def test_a_last_line_that_is_moved_across_the_start_of_a_clip_is_named(library, video, out):
    project = add_project(library, 2, video)
    record(library, project.id, {1: 2000, 2: 10_500})
    job = succeeded(library, ExportProject(project_id=project.id, output_path=f"{out}/a.wav", start_ms=2800))
    assert [one.segment_ids for one in job.warnings if one.code == "linesCut"] == [(2,)]


@pytest.mark.parametrize(("package", "format"), [("youtube", "m4a"), ("youtube", "wav"), ("stems", "m4a")])
def test_a_platforms_track_or_a_stem_is_the_only_sound_in_its_file(library, tmp_path, out, package, format):
    video = write_video(tmp_path / "commented.mp4", tone(6, level=0.1), more_tracks=[tone(6, 900)], fps=5)
    options = {"package": package, "language": "de", "output_path": f"{out}/a.{format}"}
    assert not warned(succeeded(library, ExportProject(project_id=dubbed(library, video), **options)))
    assert {len(probe(path).audio_tracks) for path in out.glob(f"*.{format}")} == {1}


def test_one_video_has_tagged_tracks_for_each_language(library, video, out):
    succeeded(library, ExportProject(project_id=dubbed(library, video), output_path=str(out), package="multitrack"))
    info = probe(out / "Talk.multi.mp4")
    assert [one.language for one in (*info.audio_tracks, *info.subtitle_tracks)] == ["deu", "fra"] * 2


@pytest.mark.parametrize("format", ["mp4", "mkv"])
def test_a_clip_of_selected_lines_is_cropped_once_for_all_languages(library, video, out, format, monkeypatch):
    plans, call = [], Run.call
    monkeypatch.setattr(Run, "call", lambda run, *given: plans.append(given[3]) or call(run, *given))
    options = {"package": "each", "segment_ids": [2], "aspect": "1:1"}
    job = succeeded(
        library, ExportProject(project_id=dubbed(library, video), output_path=f"{out}/c.{format}", **options)
    )
    first, second = (out / f"c.{language}.{format}" for language in ("de", "fr"))
    assert [plan.picture_from for plan in plans] == [None, first] and "linesCut" not in warned(job)
    assert probe(second).picture.width == probe(second).picture.height
    assert probe(second).duration_ms == pytest.approx(2500, abs=45)
    assert times(second) == pytest.approx(times(first), abs=0.002)


def test_only_a_clips_own_lines_block_it_and_a_line_that_is_cut_is_named(library, video, out):
    project = add_project(library, 2, video)
    record(library, project.id, {1: 2000})
    clip = ExportProject(project_id=project.id, output_path=f"{out}/a.wav", start_ms=500, end_ms=2800)
    (notice,) = succeeded(library, clip).warnings
    assert (notice.code, notice.segment_ids) == ("linesCut", (1,)) and "from 0.0 s to 2.8 s" in notice.message
    with pytest.raises(DubroomError, match="lack a translation or a voice: 1"):
        started(library, clip.model_copy(update={"end_ms": 4000, "overwrite": True}))


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.wav", {"aspect": "9:16"}, "no picture to crop"),
        ("a.srt", {"burn_subtitles": "source"}, "no picture to burn"),
        ("a.srt", {"loudness": -14.0}, "holds no sound"),
        ("a.mp4", {"package": "multitrack", "burn_subtitles": "translated"}, "only one language"),
        ("a.mp4", {"package": "youtube"}, "made of sound files"),
        ("a.wav", {"package": "youtube", "subtitle_text": "bilingual"}, "own captions"),
        ("a.srt", {"package": "multitrack", "language": "de"}, "several tracks"),
        ("a.mp4", {"start_ms": 60_000}, "starts after the video ends"),
        ("a.mp4", {"start_ms": 3000, "end_ms": 2000}, "at least 0.2 s after"),
        ("a.mp4", {"segment_ids": [1], "end_ms": 2000}, "not both"),
    ],
)
def test_an_option_that_the_file_has_no_place_for_is_refused(library, video, out, name, options, words):
    with pytest.raises(DubroomError, match=words):
        started(library, ExportProject(project_id=dubbed(library, video), output_path=str(out / name), **options))
    assert not names(out)


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_package_that_stops_says_which_files_were_written_and_can_go_on(library, video, out, ending):
    def stop():
        if ending == "failed":
            (out / "Talk.fr.wav").write_text("mine")
        else:
            library.jobs.cancel(library.jobs.active()[0].id)

    at_first(
        library,
        lambda event: isinstance(event, JobChanged) and len((event.job.result or {}).get("files", ())) == 2,
        stop,
    )
    job = finished(library, ExportProject(project_id=dubbed(library, video), output_path=str(out), package="youtube"))
    account = "Written: Talk.de.wav, Talk.de.srt. Not written: Talk.fr.wav, Talk.fr.srt."
    assert job.state == ending and (job.error or job.warnings[-1]).message.endswith(account)
    (out / "Talk.fr.wav").unlink(missing_ok=True)
    assert names(out) == ["Talk.de.srt", "Talk.de.wav"]
    assert "partlyWritten" not in warned(succeeded(library, ContinueJob(job_id=job.id))) and len(names(out)) == 4


def test_an_unexpected_fault_also_says_which_files_were_written(library, video, out, monkeypatch):
    monkeypatch.setattr("core.media.subtitles.caption_files.render_captions", lambda *given: 1 / 0)
    job = finished(library, ExportProject(project_id=dubbed(library, video), output_path=str(out), package="youtube"))
    assert job.error.code is Code.INTERNAL_ERROR and "Written: Talk.de.wav. Not written:" in job.error.message
    assert names(out) == ["Talk.de.wav"]


def test_a_blocked_episode_stops_no_other_and_one_that_is_being_dubbed_waits(library, video, out):
    blocked, dubbing = (add_project(library, 2, video, name=name).id for name in ("Blocked", "Dubbing"))
    ids = [blocked, dubbing, dubbed(library, video), dubbed(library, video), "gone"]
    library.jobs.pause(True)
    started(library, DubProject(project_id=dubbing))
    command = ExportProjects(project_ids=ids, folder=out, package=Package("each", BOTH, "wav"))
    outcomes = library.bus.call(command).data
    library.jobs.pause(False)
    assert [one.error and one.error.code for one in outcomes] == [
        Code.EXPORT_BLOCKED,
        *[None] * 3,
        Code.PROJECT_NOT_FOUND,
    ]
    assert {ended(library, one.job_id).state for one in outcomes if one.job_id} == {"succeeded"}
    assert names(out) == ["Dubbing.de.wav", "Talk (2).de.wav", "Talk (2).fr.wav", "Talk.de.wav", "Talk.fr.wav"]
    with pytest.raises(DubroomError, match="already exists"):
        library.bus.call(command)
