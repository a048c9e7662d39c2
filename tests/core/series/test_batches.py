"""Many videos and many projects at once, defaults, and each language's state."""

import os
import shutil
import threading
from pathlib import Path

import pytest

from core.commands.access import GrantPath
from core.commands.defaults import DefaultsChoice
from core.commands.dubs.batches import Batch, QueueVideos
from core.commands.dubs.new_projects import CreateProject
from core.commands.dubs.picked_videos import DescribeVideos
from core.commands.exports import ExportProject
from core.commands.many_projects import ArchiveProjects, DeleteProjects, DubProjects, LanguageStates
from core.commands.projects.choices import Choices, new_project
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DuplicateProject
from core.commands.projects.settings import GlossaryItem
from core.commands.segments.operations import SetText
from core.commands.series.assistant import EditSeries
from core.commands.series.editing import ChangeSeries
from core.commands.series.patch import GlossaryChange
from core.commands.settings import ChangeSettings
from core.commands.sources import CheckSource
from core.errors import Code
from core.library import Library
from core.media.folders import grouped
from tests.support.jobs import edit, ended, occupied, succeeded
from tests.support.media import tone, write_video
from tests.support.projects import add_project, record
from tests.support.studio import write_subtitles

ENGLISH = ["The house by the river is very small.", "The water in the well is always cold."]
GERMAN = ["Das Haus am Fluss ist sehr klein.", "Das Wasser im Brunnen ist immer kalt."]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "season").mkdir()
    for number in (10, 2, 1):
        write_video(folder / f"Ep {number}.mp4", tone(6, hz=300 + number), fps=1)
    return folder


def test_subtitles_go_with_the_longest_name_and_dubs_with_their_video():
    names = ["e1.5.MKV", "E1.mp4", "e1.5.srt", "e1.ger.SRT", "E1.de.mp4", "E1.de.vtt", "E10.srt", "notes.txt"]
    found = {one.path.name: ([path.name for path in one.subtitles], one.dub_of) for one in grouped(map(Path, names))}
    assert found == {
        "E1.mp4": (["E1.de.vtt", "e1.ger.SRT"], None),
        "e1.5.MKV": (["e1.5.srt"], None),
        "E1.de.mp4": ([], Path("E1.mp4")),
    }


@pytest.mark.parametrize(
    ("beside", "source", "transcript", "translation", "warns"),
    [
        (["srt"], None, "srt", None, False),
        (["en.forced.srt"], None, None, None, False),
        (["eng.sdh.srt", "en.srt", "German.srt"], None, "en.srt", "German.srt", False),
        (["es.srt", "en.srt"], None, None, None, True),
        (["es.srt", "en.srt"], "en", "en.srt", None, False),
        (["de.srt"], None, None, None, True),
        (["en.srt", "fr.srt"], None, "en.srt", None, True),
        (["hi.srt"], "en", "hi.srt", None, False),
        (["5.srt", "S01E02.en.srt", "commentary.srt"], None, None, None, False),
    ],
)
def test_the_right_subtitles_are_chosen(library, folder, beside, source, transcript, translation, warns):
    for ending in beside:
        write_subtitles(folder / f"Ep 1.{ending}", GERMAN if ending in ("German.srt", "de.srt") else ENGLISH)
    asked = DescribeVideos(paths=[str(folder / "Ep 1.mp4")], languages=["fr", "de"], source_language=source)
    (video,) = library.bus.call(asked).data
    expected = [ending and folder / f"Ep 1.{ending}" for ending in (transcript, translation)]
    assert [video.transcript, video.translation, bool(video.warnings)] == [*expected, warns]
    assert not library.grants.all()


def test_subtitles_for_another_region_are_no_translation(library, folder):
    write_subtitles(folder / "Ep 1.de-CH.srt", GERMAN)
    asked = (DescribeVideos(paths=[str(folder / "Ep 1.mp4")], languages=[tag]) for tag in ("de", "de-AT"))
    assert [bool(library.bus.call(one).data[0].translation) for one in asked] == [True, False]


def test_two_seasons_with_the_same_names_keep_their_own_subtitles(library, folder):
    other = shutil.copytree(folder, folder.with_name("specials"))
    subtitles = [write_subtitles(one / "Ep 1.srt", ENGLISH) for one in (folder, other)]
    paths = [str(path) for one in subtitles for path in (one, one.with_suffix(".mp4"))]
    assert [one.transcript for one in library.bus.call(DescribeVideos(paths=paths)).data] == subtitles
    assert library.bus.call(DescribeVideos(paths=[paths[0], paths[3]])).data[0].transcript == subtitles[1]
    for one in (folder, other):
        (one / "Subs").mkdir()
    moved = [one.rename(one.parent / "Subs" / one.name) for one in subtitles]
    paths = [*paths[1::2], *map(str, moved)]
    assert [one.transcript for one in library.bus.call(DescribeVideos(paths=paths)).data] == moved


@pytest.fixture
def season(library, folder, server):
    """One dubbed episode, and the batch that queued it."""
    write_subtitles(folder / "Ep 1.srt", ENGLISH)
    settings = DefaultsChoice(translator="server:model", audio_mode="duck", speaker_count=1)
    batch = QueueVideos(paths=[str(folder / "Ep 1.mp4")], languages=["nl"], settings=settings, installed_only=True)
    queued = library.bus.call(batch.model_copy(update={"new_series_name": "Season"})).data
    assert ended(library, queued.videos[0].job_id).state == "succeeded"
    return queued.videos[0].project_id, batch.model_copy(update={"series_id": queued.series_id})


def test_an_episode_that_waited_starts_in_a_new_worker(library, folder, worker):
    write_subtitles(folder / "Ep 1.srt", ENGLISH)
    stop = threading.Event()
    with occupied(library):
        before = worker.call(stop, os.getpid)
        (video,) = library.bus.call(QueueVideos(paths=[str(folder / "Ep 1.mp4")], transcript_only=True)).data.videos
    assert ended(library, video.job_id).state == "succeeded"
    assert worker.call(stop, os.getpid) != before


def test_an_archived_episode_is_not_dubbed_a_second_time(library, season):
    project_id, batch = season
    library.bus.call(ArchiveProjects(project_ids=[project_id]))
    (video,) = library.bus.call(batch).data.videos
    assert (video.project_id, len(library.projects.cards())) == (project_id, 1)


def test_one_call_changes_a_glossary_and_dubs_what_that_outdates_in_every_episode(library, season):
    project_id, batch = season
    copy = library.bus.call(DuplicateProject(project_id=project_id)).data
    words = GlossaryChange(language="nl", entries=[GlossaryItem(source="river", target="stroom")])
    edited = library.bus.call(EditSeries(series_id=batch.series_id, glossaries=[words], dub=Batch())).data
    assert [one["projectId"] for one in edited["videos"]] == [project_id, copy.project_id]
    assert {ended(library, one["jobId"]).state for one in edited["videos"]} == {"succeeded"}
    assert {states["nl"].name for states in library.bus.call(LanguageStates()).data.values()} == {"dubbed"}


def test_a_folder_is_queued_in_order_and_each_refusal_is_told(library, folder, server, tmp_path):
    for number in (1, 2, 10):
        write_subtitles(folder / f"Ep {number}.srt", ENGLISH)
    (folder / "Ep 3.mp4").write_bytes(b"not a video")
    (folder / "._Ep 1.mp4").write_bytes(b"a hidden file")
    shutil.copy(folder / "Ep 2.mp4", folder / "Ep 2 copy.mp4")
    write_video(folder / "Ep 4.mp4", tone(2), fps=1)
    (folder / "Ep 4.srt").write_text("no cues", encoding="utf-8")
    settings = DefaultsChoice(translator="server:model", audio_mode="duck", speaker_count=1)
    batch = QueueVideos(
        paths=[str(folder)],
        new_series_name="Season",
        languages=["nl", "sv"],
        settings=settings,
        output_folder=str(folder),
        installed_only=True,
    )
    queued = library.bus.call(batch).data
    assert [(one.path.stem, one.error and one.error.code) for one in queued.videos] == [
        ("Ep 1", None),
        ("Ep 2", None),
        ("Ep 2 copy", Code.INVALID_INPUT),
        ("Ep 3", Code.VIDEO_UNREADABLE),
        ("Ep 4", Code.SUBTITLES_UNREADABLE),
        ("Ep 10", None),
    ]
    assert {ended(library, one.job_id).state for one in queued.videos if one.job_id} == {"succeeded"}
    assert len([*folder.glob("*.nl.mp4"), *folder.glob("*.sv.mp4")]) == 6
    series = library.series.get(queued.series_id)
    assert (series.languages, series.defaults.translator) == (("nl", "sv"), "server:model")

    more = library.bus.call(
        QueueVideos(paths=[str(folder)], series_id=series.id, languages=["da"], installed_only=True)
    )
    assert [one.project_id for one in more.data.videos] == [one.project_id for one in queued.videos]
    assert {ended(library, one.job_id).state for one in more.data.videos if one.job_id} == {"succeeded"}
    states = library.bus.call(LanguageStates()).data.values()
    assert [[one.name for one in each.values()] for each in states] == [["dubbed", "exported", "exported"]] * 3


def test_a_batch_with_nothing_to_dub_makes_no_series(library, tmp_path):
    (tmp_path / "empty").mkdir()
    queued = library.bus.call(QueueVideos(paths=[str(tmp_path / "empty")], new_series_name="S", languages=["de"])).data
    assert "no video or sound file" in queued.videos[0].error.message
    assert (queued.series_id, library.series.all()) == (None, [])


def test_what_is_given_wins_over_the_series_which_wins_over_settings(library, folder):
    library.bus.call(GrantPath(path=str(folder)))
    app = DefaultsChoice(duck_db=-9, audio_mode="replace", subtitle_tracks="source", translator="t5-small")
    library.bus.call(ChangeSettings(defaults=app))
    own = DefaultsChoice(audio_mode="duck", subtitle_tracks="both", source_language="en")
    series = library.bus.call(ChangeSeries(name="S", languages=["de", "sv"], defaults=own, notes="Du.")).data.series
    subtitles = str(write_subtitles(folder / "lines.srt", ENGLISH))
    create = CreateProject(
        video_path=str(folder / "Ep 1.mp4"), transcript_path=subtitles, series_id=series.id, subtitle_tracks="none"
    )
    project = library.projects.get(library.bus.call(create).data.project_id)
    settings = project.settings
    assert (settings.duck_db, settings.audio_mode, settings.subtitle_tracks, settings.notes) == (
        -9,
        "duck",
        "none",
        "Du.",
    )
    assert {tag: dub.settings.translator for tag, dub in project.dubs.items()} == {"de": "t5-small", "sv": ""}


def test_detection_can_be_chosen_over_a_default(library, folder):
    library.bus.call(GrantPath(path=str(folder)))
    library.bus.call(ChangeSettings(defaults=DefaultsChoice(source_language="fr", speaker_count=3)))
    detecting = DefaultsChoice(source_language="", speaker_count=0)
    series = library.bus.call(ChangeSeries(name="S", defaults=detecting)).data.series

    def settings(**choices):
        chosen = Choices(video_path=str(folder / "Ep 1.mp4"), **choices)
        made = new_project(library, chosen, series=chosen.series(library)).settings
        return made.source_language, made.speaker_count

    assert settings() == ("fr", 3)
    assert settings(series_id=series.id) == settings(source_language=None, speaker_count=None) == ("", None)


def test_a_languages_state_follows_edits_recordings_exports_and_undo(library, folder, monkeypatch):
    project = add_project(library, 2, folder / "Ep 1.mp4", also=["fr"])

    def states():
        return [(one.name, one.lacking) for one in library.bus.call(LanguageStates()).data[project.id].values()]

    assert states() == [("translated", 2)] * 2
    record(library, project.id, {1: 500, 2: 500})
    assert states() == [("dubbed", 0), ("translated", 2)]
    succeeded(library, ExportProject(project_id=project.id, output_path=str(folder / "out.wav")))
    edit(library, project.id, SetText(id=1, target_text=""), language="fr")
    assert states() == [("exported", 0), ("untranslated", 1)]
    edit(library, project.id, SetText(id=2, source_text="Other words."))
    assert states() == [("outdated", 1)] * 2
    library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    assert states()[0] == ("exported", 0)
    monkeypatch.setattr(library.projects, "get", None)  # A second listing reads no project.
    assert states()[0] == ("exported", 0)
    monkeypatch.undo()


def test_a_library_from_before_series_opens_whole_and_knows_what_was_exported(tmp_path, folder):
    with Library(tmp_path / "old") as library:
        projects = [add_project(library, 1, folder / "Ep 1.mp4", audio_mode="duck") for _ in range(2)]
        for project in projects:
            library.bus.call(CheckSource(project_id=project.id))  # Or the next start would, in the background.
            record(library, project.id, {1: 500})
            succeeded(library, ExportProject(project_id=project.id, output_path=str(folder / f"{project.id}.wav")))
        edit(library, projects[1].id, SetText(id=1, source_text="Changed since."))
        before = [library.projects.get(project.id) for project in projects]
        with library.database.transaction() as connection:
            for table in ("dub_states", "exported_dubs", "voice_samples", "episodes", "series"):
                connection.exec_driver_sql(f"DROP TABLE {table}")
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0002'")
    with Library(tmp_path / "old") as library:
        assert [library.projects.get(project.id) for project in projects] == before
        states = library.bus.call(LanguageStates()).data
        assert [states[project.id]["de"].name for project in projects] == ["exported", "outdated"]


def test_one_project_that_refuses_does_not_stop_the_others(library):
    ids = [add_project(library, 1).id for _ in range(3)]
    record(library, ids[1], {1: 500})
    with occupied(library):
        dubbed = library.bus.call(DubProjects(project_ids=[*ids[:2], "gone"], installed_only=True)).data
        assert [(bool(one.job_id), bool(one.error)) for one in dubbed] == [(True, False), (False, False), (False, True)]
        library.bus.call(ArchiveProjects(project_ids=ids))
        deleted = library.bus.call(DeleteProjects(project_ids=ids)).data
    assert [one.error and one.error.code for one in deleted] == [Code.BUSY, None, None]
    assert [(card.id, card.archived) for card in library.projects.cards()] == [(ids[0], True)]
