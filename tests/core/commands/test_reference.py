"""Which of a speaker's lines make their reference clip."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.commands.cloning import MixReference, ReadReference, SetReference
from core.commands.projects.history import ProjectHistory
from core.errors import DubroomError
from core.model.reference_clip import Excerpt, cleanest, length_ms, own_excerpts
from core.model.segment import Pause
from tests.support.cloning import RATE, add_talk, write_talk
from tests.support.media import tone
from tests.support.projects import project_value


def spans(*numbers):
    return tuple((3000 * number - 3000, 3000 * number - 1000) for number in numbers)


def read(library, project):
    return library.bus.call(ReadReference(project=project, speaker_id=1)).data


def with_line(project, key, **values):
    return replace(project, transcript=project.transcript | {key: project.transcript[key]._replace(**values)})


def test_the_default_leaves_out_music_noise_clipping_silence_and_other_people(library, tmp_path):
    def spoil(number, sound):
        noise = np.random.default_rng(0).normal(0, 0.02, len(sound))
        music = tone(2, 330, 0.05, RATE)
        return {1: sound + music, 2: sound + noise, 3: (6 * sound).clip(-1, 1), 4: 0 * sound}.get(number, sound)

    project = add_talk(library, write_talk(tmp_path / "talk.wav", spoil=spoil), others=(6,))
    clip = read(library, with_line(project, 6, spoken_start_ms=13_500))
    assert clip.chosen == clip.cleanest == spans(7, 8, 9, 10, 11, 12)
    assert [(one.is_noisy, one.is_clipped) for one in clip.excerpts[:3]] == [(True, False)] * 2 + [(False, True)]
    assert tuple(one.span for one in clip.excerpts) == spans(1, 2, 3, 7, 8, 9, 10, 11, 12)


def test_too_little_speech_says_how_much_there_is(library, tmp_path):
    project = add_talk(library, write_talk(tmp_path / "talk.wav", 5), 5, others=(5,))
    with pytest.raises(DubroomError, match="needs 10 s of Ana speaking alone, and this video has 8 s") as refusal:
        read(library, project)
    assert refusal.value.code == "noSpeech"


def test_a_persons_choice_is_kept_heard_and_undone(library, tmp_path):
    project, choice = add_talk(library, write_talk(tmp_path / "talk.wav")), spans(2, 4, 6, 8, 11)
    library.bus.call(SetReference(project_id=project.id, speaker_id=1, spans=choice))
    chosen = library.projects.get(project.id)
    assert read(library, chosen).chosen == choice
    mix = library.bus.call(MixReference(project=chosen, speaker_id=1, spans=choice)).data.mixer
    assert mix.duration_ms == 11_000 and abs(np.concatenate(list(mix.blocks()))).max() == pytest.approx(0.7)
    reassigned = read(library, with_line(chosen, 4, speaker_id=2))
    assert reassigned.chosen == reassigned.cleanest and spans(4)[0] not in reassigned.chosen
    library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    assert library.projects.get(project.id).speakers[1].reference == ()


@pytest.mark.parametrize("choice", [spans(1, 2), spans(*range(1, 12)), spans(1, 2, 3, 4, 5, 12), ((0, 15_000),)])
def test_a_choice_must_be_10_to_20_seconds_of_the_speakers_own_lines(library, tmp_path, choice):
    project = add_talk(library, write_talk(tmp_path / "talk.wav"))
    with pytest.raises(DubroomError, match="10 to 20 s"):
        library.bus.call(SetReference(project_id=project.id, speaker_id=1, spans=choice))


def test_songs_and_sounds_are_no_speech_and_a_long_line_ends_at_a_pause():
    project = with_line(
        with_line(project_value(3, duration_ms=60_000), 1, source_text="♪ La ♪"), 2, source_text="[bang]"
    )
    long = {"spoken_end_ms": 36_000, "source_text": "One two, six ten.", "pauses": (Pause(21_000, 21_500, 0.5),)}
    assert own_excerpts(with_line(project, 3, **long), 1) == [Excerpt(6000, 21_000, "One two,")]


@given(st.lists(st.tuples(st.integers(800, 20_000), st.floats(0, 45), st.booleans()), max_size=12))
def test_whoever_has_10_seconds_gets_a_clip_of_10_to_20(lines):
    excerpts = [Excerpt(at * 30_000, at * 30_000 + ms, "", *sound) for at, (ms, *sound) in enumerate(lines)]
    clip = cleanest(excerpts)
    assert 10_000 <= length_ms(clip) <= 20_000 if length_ms(excerpts) >= 10_000 else not clip
