"""A series knows its cast by voice, through whole jobs on real speech."""

import base64
import json
import zipfile

from core.commands.defaults import DefaultsChoice
from core.commands.dubs.existing_projects import RetranscribeProject
from core.commands.projects.files import SaveProjectFile
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DeleteProject
from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.segments.operations import AssignSpeaker
from core.commands.series.editing import AddToCast, ChangeSeries, DeleteSeries, MoveToSeries
from core.commands.series.files import OpenSeriesFile, SaveSeriesFile
from core.commands.series.patch import CastChange
from core.commands.series.reading import OpenSeries
from core.commands.sources import ReplaceSource
from tests.support.episodes import VOICES, cast_of, names_of, parts_of, rename, write_episode
from tests.support.jobs import edit, ended, succeeded
from tests.support.models import real_models
from tests.support.tools import call


def test_episodes_queued_together_share_names_and_voices_whatever_the_order(library, series_id, add, server):
    episodes = (["woman", "man"], 0), (["guest", "man", "woman"], 1), (["man"], 1)
    translator = DefaultsChoice(translator="server:model")
    first, second, third = add(series_id, *episodes, languages=["nl", "sv"], settings=translator)
    assert [names_of(one) for one in (second, third)] == [["Speaker 3", "Speaker 2", "Speaker 1"], ["Speaker 2"]]
    for language in ("nl", "sv"):
        assert (
            parts_of(third, language).items() < parts_of(first, language).items() < parts_of(second, language).items()
        )
        assert len(set(parts_of(second, language).values())) == 3

    rename(library, first, Doctor="Speaker 2")
    assert names_of(library.projects.get(third.id)) == ["Doctor"]
    assert cast_of(library, series_id) == ["Speaker 1", "Doctor"]
    library.bus.call(AddToCast(project_id=second.id, name="Speaker 3"))
    assert cast_of(library, series_id) == ["Speaker 1", "Doctor", "Speaker 3"]


def test_a_guest_leaves_an_absent_members_voice_alone_and_joins_on_returning(library, series_id, add):
    library.bus.call(ChangeSeries(series_id=series_id, languages=["en"]))
    (first,) = add(series_id, (["woman"], 0))
    voice = parts_of(first, "en")["Speaker 1"][0]
    library.bus.call(ChangeSeries(series_id=series_id, cast=[CastChange(name="Speaker 1", language="en", voice=voice)]))
    (second,) = add(series_id, (["guest"], 0))
    assert parts_of(second, "en")["Speaker 2"][0] not in (voice, "")
    assert cast_of(library, series_id) == ["Speaker 1"]
    (third,) = add(series_id, (["guest"], 1))
    assert (names_of(third), cast_of(library, series_id)) == (["Speaker 2"], ["Speaker 1", "Speaker 2"])


def test_corrections_teach_it_and_undo_unteaches(library, series_id, add):
    (first,) = add(series_id, (["woman", "man"], 0), labels={"woman": "Doctor", "man": "Host"})
    assert cast_of(library, series_id) == ["Doctor", "Host"]
    edit(library, first.id, AssignSpeaker(id=1, speaker_name="Host"), AssignSpeaker(id=2, speaker_name="Doctor"))
    (second,) = add(series_id, (["woman"], 1))
    assert names_of(second) == ["Host"]
    library.bus.call(ProjectHistory(project_id=first.id, action="undo"))
    rename(library, second, Doctor="Host")
    (third,) = add(series_id, (["man", "woman"], 1))
    assert names_of(third) == ["Host", "Doctor"]


def test_someone_who_was_mistaken_for_a_member_becomes_a_guest_with_another_voice(library, series_id, add):
    library.bus.call(ChangeSeries(series_id=series_id, languages=["en"]))
    add(series_id, (["woman"], 0), labels={"woman": "Doctor"})
    doctor = CastChange(name="Doctor", language="en", voice=VOICES["woman"])
    library.bus.call(ChangeSeries(series_id=series_id, cast=[doctor]))
    (second,) = add(series_id, (["woman"], 1))
    assert parts_of(second, "en")["Doctor"][0] == VOICES["woman"]
    assert parts_of(rename(library, second, Twin="Doctor"), "en")["Twin"][0] not in (VOICES["woman"], "")
    assert cast_of(library, series_id) == ["Doctor"]


def test_a_cast_that_was_written_down_first_is_learnt_by_renaming(library, series_id, add):
    doctor = CastChange(name="Doctor", language="de", voice="espeak:de", pitch_shift=2)
    library.bus.call(ChangeSeries(series_id=series_id, languages=["de"], cast=[doctor]))
    first, second = add(series_id, (["man"], 0), (["man"], 1))
    rename(library, first, Doctor="Speaker 1")
    assert cast_of(library, series_id) == ["Doctor"]
    for project in (first, second):
        assert parts_of(library.projects.get(project.id), "de") == {"Doctor": ("espeak:de", 2)}


def test_naming_the_wrong_speaker_can_be_undone_and_done_again(library, series_id, add):
    first, second = add(series_id, (["woman", "man"], 0), (["man", "woman"], 1))
    rename(library, first, Doctor="Speaker 1")
    library.bus.call(ProjectHistory(project_id=first.id, action="undo"))
    assert names_of(rename(library, first, Doctor="Speaker 2")) == ["Speaker 1", "Doctor"]
    assert names_of(library.projects.get(second.id)) == ["Doctor", "Speaker 1"]


def test_a_project_that_moves_in_is_named_and_a_file_carries_the_cast(library, series_id, add, tmp_path):
    (first,) = add(series_id, (["woman", "man"], 0), labels={"woman": "Doctor", "man": "Host"})
    library.bus.call(DeleteProject(project_id=first.id))
    library.bus.call(SaveSeriesFile(series_id=series_id, path=str(tmp_path / "harbour.json")))
    copy = library.bus.call(OpenSeriesFile(path=str(tmp_path / "harbour.json"))).data
    (alone,) = add(None, (["man", "woman"], 1))
    (outcome,) = library.bus.call(MoveToSeries(project_ids=[alone.id], series_id=copy.id)).data
    assert ended(library, outcome.job_id).state == "succeeded"
    assert names_of(library.projects.get(alone.id)) == ["Host", "Doctor"]
    assert list(library.bus.call(OpenSeries(series_id=copy.id)).data.appearances.values()) == [2, 2]


def test_voiceprints_are_only_in_the_library_and_go_with_the_series(library, series_id, add, tmp_path):
    (project,) = add(series_id, (["woman", "man"], 0))
    replies = json.dumps(
        [
            call(library, "list_series", seriesId=series_id, items="cast"),
            call(library, "get_project", projectId=project.id),
        ]
    )
    samples = [one.voiceprint for one in library.series.samples(series_id)]
    heard = library.series.heard(project.id).voiceprints
    secrets = [*(one[:64] for one in samples), heard[len(heard) // 2 :][:64]]
    secrets += [base64.b64encode(one)[:64] for one in samples]
    library.bus.call(SaveProjectFile(project_id=project.id, path=str(tmp_path / "one.dubroom")))
    shared = zipfile.ZipFile(tmp_path / "one.dubroom").read("project.json") + replies.encode()

    def stored():
        everything = b"".join(path.read_bytes() for path in library.folder.glob("library.sqlite*"))
        return [one for one in secrets if one in everything]

    assert len(samples) == 2 and stored()
    assert not [one for one in secrets if one in shared]
    library.bus.call(DeleteSeries(series_id=series_id))
    assert not stored()
    assert (library.projects.card(project.id).series_id, library.projects.get(project.id)) == (None, project)


def test_transcribing_a_new_cut_keeps_names_by_voice_with_no_series(library, add, tmp_path):
    real_models("whisper-tiny")
    (project,) = add(None, (["woman", "man"], 0), labels={"woman": "Doctor", "man": "Host"})
    library.bus.call(EditProject(project_id=project.id, settings=SettingsPatch(model="whisper-tiny")))
    recut = write_episode(tmp_path / "recut.wav", ["man", "woman"], 1)
    library.bus.call(ReplaceSource(project_id=project.id, video_path=str(recut)))
    succeeded(library, RetranscribeProject(project_id=project.id))
    assert list(dict.fromkeys(names_of(library.projects.get(project.id)))) == ["Host", "Doctor"]
