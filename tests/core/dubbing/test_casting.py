"""Voices' shifts, licences and credits, from the plan to the export."""

from dataclasses import replace

import pytest

from core.commands.dubs.existing_projects import DubProject
from core.commands.exports import ExportProject
from core.commands.projects.settings import AddSpeaker, EditProject, UpdateSpeaker
from core.dubbing import casting
from core.dubbing.plan import plan
from core.engines.models.folder import ModelFolder
from core.model.change import change_to
from core.model.job import Order
from core.model.project import Part, Speaker
from tests.support.jobs import succeeded
from tests.support.media import read_sound, tone_db
from tests.support.projects import add_project, project_value, record
from tests.support.studio import Studio

JOHN, LJSPEECH = "piper:en_US-john-medium", "piper:en_US-ljspeech-medium"


def with_speakers(project, pitches_hz, part):
    """Speaker N says line N."""
    speakers = {key: Speaker(key, f"S{key}", hz) for key, hz in enumerate(pitches_hz, 1)}
    lines = {key: project.transcript[key]._replace(speaker_id=key) for key in speakers}
    dubs = {project.language: replace(project.dub, parts=dict.fromkeys(speakers, part))}
    return change_to(project, speakers=speakers, lines=lines, dubs=dubs).apply(project)


def shifts(dub):
    return [part.pitch_shift for part in dub.parts.values()]


def planned(library, project, tmp_path, **order):
    inventory = library.dubbing.inventory()
    inventory = replace(inventory, engines=replace(inventory.engines, models=ModelFolder(tmp_path / "none")))
    return plan(project, Order((project.language,), voice="missing", fit=True, install=True, **order), inventory)


def edit_speakers(library, project_id, *operations):
    library.bus.call(EditProject(project_id=project_id, speakers=list(operations)))
    return library.projects.get(project_id).dub


def test_cast_voices_move_towards_their_speakers_and_stay_apart():
    project = with_speakers(project_value(4, target_language="en"), [104, 230, 180, 205], Part())
    dub = casting.cast(project, list(project.speakers.values()), [JOHN, LJSPEECH])
    assert [(part.voice, part.pitch_shift) for part in dub.parts.values()] == [
        (JOHN, -2),
        (LJSPEECH, 3),
        (LJSPEECH, -3),
        (LJSPEECH, 0),
    ]


def test_a_chosen_voice_moves_only_when_it_is_shared_and_a_providers_never(library):
    library.projects.create(project := with_speakers(project_value(2), [100, 130], Part("espeak:de")))
    assert shifts(edit_speakers(library, project.id, UpdateSpeaker(name="S1", voice=JOHN))) == [0, 0]
    foreseen = casting.shift_with(library.projects.get(project.id), 2, JOHN)
    assert shifts(edit_speakers(library, project.id, UpdateSpeaker(name="S2", voice=JOHN))) == [0, foreseen]
    assert foreseen == 3
    assert shifts(edit_speakers(library, project.id, AddSpeaker(name="Slow", voice=JOHN, speed=0.8)))[2] == 0
    remote = [UpdateSpeaker(name=name, voice="server:alto") for name in ("S1", "S2")]
    assert shifts(edit_speakers(library, project.id, *remote)) == [0, 0, 0]


def test_a_job_leaves_a_stored_projects_voices_as_they_are(library, tmp_path):
    project = with_speakers(project_value(2, target_language="it"), [180, 240], Part("piper:it_IT-paola-medium"))
    made = planned(library, project, tmp_path)
    assert [engine.id for engine in made.engines("voice")] == ["piper:it_IT-paola-medium"]
    assert not any(step.change for _, step in made.steps)
    assert "Not cleared for commercial use: Piper Paola" in made.warnings[0].message


def test_a_provisional_voice_gives_way_to_a_cleared_one(library, tmp_path):
    part = Part("piper:it_IT-paola-medium", provisional=True)
    made = planned(library, with_speakers(project_value(1, target_language="it"), [200], part), tmp_path)
    assert ([engine.id for engine in made.engines("voice")], made.warnings) == (["piper:it_IT-serena-medium"], ())


@pytest.mark.parametrize("transcribe", [False, True])
def test_the_plan_says_when_a_language_has_no_cleared_voice(library, tmp_path, transcribe):
    project = with_speakers(project_value(1, target_language="tr"), [200], Part())
    warnings = planned(library, project, tmp_path, transcribe=transcribe).warnings
    (notice,) = (one for one in warnings if one.code == "voiceLicence")
    assert notice.message.startswith("No natural voice for Turkish")


@pytest.mark.parametrize(("language", "doubted"), [("fr", ["Upmc pierre"]), ("ru", ["Irina"]), ("de", [])])
def test_the_plan_warns_before_recognition_if_only_men_or_only_women_have_a_cleared_voice(
    library, tmp_path, language, doubted
):
    project = with_speakers(project_value(1, target_language=language), [None], Part())
    warnings = [
        one for one in planned(library, project, tmp_path, transcribe=True).warnings if one.code == "voiceLicence"
    ]
    assert all(name in one.message for name, one in zip(doubted, warnings, strict=True))


def test_a_job_never_shifts_a_speaker_who_has_recordings(library):
    project = with_speakers(project_value(4, target_language="eo"), [100, 200], Part("espeak:eo"))
    library.projects.create(project)
    record(library, project.id, {1: 500})
    succeeded(library, DubProject(project_id=project.id))
    assert shifts(library.projects.get(project.id).dub) == [0, 3]


def test_a_providers_voice_is_shifted_without_a_second_charge(library, server, video):
    project = add_project(library, 1, video, voice="server:alto", audio_mode="replace")
    succeeded(library, DubProject(project_id=project.id))
    edit_speakers(library, project.id, UpdateSpeaker(name="Speaker 1", pitch_shift=3))
    succeeded(library, DubProject(project_id=project.id))
    succeeded(library, ExportProject(project_id=project.id, output_path=str(path := video.with_suffix(".wav"))))
    sound = read_sound(path, span_ms=(50, 350))
    assert tone_db(sound, 220 * 2 ** (3 / 12)) > tone_db(sound, 220) + 10
    assert len(server.paid_texts()) == 1


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with Studio.open(tmp_path_factory.mktemp("casting")) as opened:
        yield opened


def test_an_assistant_sets_a_shift_and_0_finds_the_first_recordings_again(studio):
    project = studio.project(lines=1).voiced()

    def update(shift):
        return {"speakers": [{"op": "update", "name": "Speaker 1", "pitchShift": shift}]}

    def state():
        (speaker,) = project.read()["speakers"]
        seen = studio.library.projects.get(project.id)
        return speaker["voice"], speaker["pitchShift"], bool(studio.library.recordings.of(seen).missing(seen.segments))

    assert state() == ("espeak:de", 0, False)
    project.do("edit_project", **update(-1.5))
    assert state() == ("espeak:de", -1.5, True)
    for wrong in (3.5, "high", True):
        assert project.refusal("edit_project", **update(wrong))["code"] == "invalidInput"
    project.do("edit_project", **update("auto"))
    assert state() == ("espeak:de", 0, False)


def test_credits_are_written_with_the_export_or_not_at_all(studio):
    project = studio.project(lines=1, voice="piper:de_DE-kerstin-medium")
    path = studio.path(".wav")
    credits = path.with_name(f"{path.name}.credits.txt")
    assert project.refusal("export_project", outputPath=str(path), credits=True)["code"] == "exportBlocked"
    record(studio.library, project.id, {1: 500})
    credits.write_text("mine")
    assert (
        project.refusal("export_project", outputPath=str(path), credits=True, overwrite=True)["code"] == "outputExists"
    )
    assert (credits.read_text(), path.exists()) == ("mine", False)
    credits.unlink()
    subtitles = str(studio.path(".srt"))
    assert project.refusal("export_project", outputPath=subtitles, credits=True)["code"] == "invalidInput"
    assert str(credits) in str(project.process("export_project", outputPath=str(path), credits=True))
    assert "Kerstin" in credits.read_text() and "https://www.openslr.org/109/ (CC BY 4.0" in credits.read_text()
