"""Projects made from subtitles get their speakers from the sound, through the whole job."""

from functools import partial

import numpy as np
import pytest

from core.commands.access import GrantPath
from core.commands.dubs.new_projects import StartDub
from core.commands.projects.history import ProjectHistory
from core.commands.projects.settings import AddSpeaker, EditProject, RenameSpeaker
from core.commands.segments.operations import AssignSpeaker, Delete, SetText
from core.events import JobChanged
from core.media.decode import SPEECH_RATE
from core.model.integrity import first_fault
from tests.support.jobs import at_first, edit, succeeded
from tests.support.media import tone, write_video, write_wav

TALK = [
    ("man", "We left the harbour before sunrise, with a steady wind behind us."),
    ("woman", "My brother told me a very different story about that voyage."),
    ("woman", "He says that you were all asleep when the storm broke."),
    ("man", "Your brother was locked in the hold for most of the week."),
    ("woman", "Was he?"),
    ("man", "So he can hardly know what happened on deck."),
]
BY_VOICE = [f"Speaker {number}" for number in (1, 2, 2, 1, 2, 1)]


@pytest.fixture
def library(library, tmp_path):
    library.bus.call(GrantPath(path=str(tmp_path)))
    return library


@pytest.fixture
def record(say, tmp_path):
    """Gives the sound's path and a cue for each sentence."""

    def recorded(talk):
        parts, cues = [np.zeros(SPEECH_RATE, np.float32)], []
        for who, text in talk:
            start_ms = sum(map(len, parts)) * 1000 // SPEECH_RATE
            cues.append((start_ms, start_ms + len(say(text, who)) * 1000 // SPEECH_RATE, text))
            parts += [say(text, who), np.zeros(SPEECH_RATE // 5, np.float32)]
        return write_wav(tmp_path / "talk.wav", np.concatenate([*parts, parts[0]]), SPEECH_RATE), cues

    return recorded


def made(library, source, cues, **choices):
    def stamp(ms):
        return f"00:00:{ms // 1000:02},{ms % 1000:03}"

    path = source.with_suffix(".srt")
    path.write_text("".join(f"1\n{stamp(start)} --> {stamp(end)}\n{text}\n\n" for start, end, text in cues))
    command = StartDub(
        video_path=str(source),
        transcript_path=str(path),
        source_language="en",
        target_language="en-GB",
        transcript_only=True,
        **choices,
    )
    project = library.projects.get(succeeded(library, command).project_id)
    assert first_fault(project) is None
    return project


def names(project):
    return [project.speakers[segment.speaker_id].name for segment in project.segments]


def labelled(cues, **labels):
    by_number = {number: name for name, number in labels.items()}
    return [(a, b, f"{by_number[at]}: {text}" if at in by_number else text) for at, (a, b, text) in enumerate(cues)]


def test_cues_get_their_speakers_with_pitches_in_one_step_that_can_be_undone(library, record):
    project = made(library, *record(TALK))
    assert names(project) == BY_VOICE
    man, woman = project.speakers.values()
    assert man.pitch_hz < 150 < woman.pitch_hz
    assert project.dub.part(man.id).voice != project.dub.part(woman.id).voice
    assert [entry.label for entry in library.history.entries(project.id)] == ["Find the speakers"]
    library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    undone = library.projects.get(project.id)
    assert (names(undone), len(undone.speakers)) == (["Speaker 1"] * 6, 1)


@pytest.mark.parametrize("late_ms", [-800, 800])
def test_cues_may_be_early_or_late(library, record, late_ms):
    source, cues = record(TALK)
    assert names(made(library, source, [(a + late_ms, b + late_ms, text) for a, b, text in cues])) == BY_VOICE


def test_a_named_speaker_keeps_their_lines_and_gains_those_in_their_voice(library, record):
    source, cues = record(TALK)
    project = made(library, source, labelled(cues, ANNA=1))
    assert names(project) == ["Speaker 1", "Anna", "Anna", "Speaker 1", "Anna", "Speaker 1"]
    assert project.speaker_named("Anna").pitch_hz > 150


def test_names_are_kept_against_the_sound_and_an_unneeded_stand_in_goes(library, record):
    source, cues = record(TALK)
    project = made(library, source, labelled(cues, ANNA=1, MAY=4, TOM=3))
    assert names(project) == ["Tom", "Anna", "Anna", "Tom", "May", "Tom"]
    assert len(project.speakers) == 3


def test_dashed_turns_stay_apart_even_in_one_voice(library, record):
    source, (*cues, asked, answered) = record([("man", text) for _, text in TALK])
    dashed = (asked[0], answered[1], f"- {asked[2]}\n- {answered[2]}")
    assert names(made(library, source, [*cues, dashed])) == [*["Speaker 1"] * 4, "Speaker 2", "Speaker 1"]


def test_the_first_of_two_dashed_turns_may_be_the_second_speakers(library, record):
    source, (*cues, asked, answered) = record(TALK)
    dashed = (asked[0], answered[1], f"- {asked[2]}\n- {answered[2]}")
    assert names(made(library, source, [*cues, dashed])) == BY_VOICE


def test_a_given_count_is_kept_and_includes_named_speakers(library, record):
    source, cues = record([("man", text) for _, text in TALK])
    assert [len(made(library, source, cues, speaker_count=count).speakers) for count in (None, 2)] == [1, 2]
    source, cues = record(TALK)
    assert set(names(made(library, source, labelled(cues, ANNA=1, MAY=2), speaker_count=2))) == {"Anna", "May"}


@pytest.mark.parametrize("sound", ["none", "a tone", "speech elsewhere"])
def test_nothing_changes_without_speech_under_the_cues(library, say, tmp_path, sound):
    speech = np.concatenate([*(say(text, who) for who, text in TALK[:2]), np.zeros(10 * SPEECH_RATE, np.float32)])
    samples = {"none": None, "a tone": tone(16, rate=SPEECH_RATE), "speech elsewhere": speech}[sound]
    write_video(source := tmp_path / "video.mkv", samples, rate=SPEECH_RATE, seconds=16)
    project = made(library, source, [(11_000, 13_000, "Who is there?"), (13_000, 15_000, "- Me.\n- And me.")])
    assert (project.revision, names(project)) == (1, ["Speaker 1", "Speaker 1", "Speaker 2"])


def meanwhile(library, action):
    def is_listening(event):
        return isinstance(event, JobChanged) and event.job.stage == "listening" and event.job.stage_progress > 0

    at_first(library, is_listening, lambda: action(library.jobs.active()[0].project_id))


def test_a_speaker_chosen_meanwhile_is_kept_and_other_edits_do_not_matter(library, record):
    operations = AssignSpeaker(id=3, speaker_name="Guest"), SetText(id=2, source_text="No."), Delete(id=6)

    def work(project_id):
        library.bus.call(EditProject(project_id=project_id, speakers=[AddSpeaker(name="Guest")]))
        edit(library, project_id, *operations)

    meanwhile(library, work)
    project = made(library, *record(TALK))
    assert names(project) == ["Speaker 1", "Speaker 2", "Guest", "Speaker 1", "Speaker 2"]
    assert project.transcript[2].source_text == "No."


def test_a_stand_in_who_is_named_meanwhile_keeps_their_lines(library, record):
    rename = partial(EditProject, speakers=[RenameSpeaker(name="Speaker 1", new_name="Narrator")])
    meanwhile(library, lambda project_id: library.bus.call(rename(project_id=project_id)))
    assert names(made(library, *record(TALK))) == ["Narrator"] * 6
