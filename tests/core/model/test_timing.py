from dataclasses import astuple
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.model.change import with_rows
from core.model.delivery import SLOWEST, Recording, deliver
from core.model.fitting import MAX_PUSH_MS, MAX_SHIFT_MS, MAX_STEP, even_out, fit
from core.model.glossary import GlossaryEntry, respeller
from core.model.review import Voicing, reviewer
from core.model.timing import timing
from core.model.transcript import TimedLine, with_transcript
from tests.support.projects import project_value


def laid_out(spans, duration_ms):
    lines = [TimedLine(start, end, "a", "b") for start, end in spans]
    project = project_value(0, duration_ms=duration_ms)
    return with_transcript(project, lines, "en").apply(project)


def fitted(project, durations):
    return fit(project, durations, lambda row: Recording(durations[row.id]) if row.id in durations else None).apply(
        project
    )


def speeds(project, durations):
    return [timing(project.segments.get(key), length).required_acceleration for key, length in durations.items()]


@pytest.mark.parametrize(
    ("duration_ms", "expected"), [(1500, (1, 1, 1500, 0)), (3000, (1.5, 1.5, 2000, 0)), (9000, (4.5, 3, 3000, 1000))]
)
def test_a_recording_is_sped_up_to_its_window_but_never_past_three_times(duration_ms, expected):
    assert astuple(timing(project_value().segments.get(1), duration_ms)) == expected


def test_a_hurried_line_takes_the_pause_after_it_before_starting_early():
    project = laid_out([(1000, 3000), (5000, 7000)], 9000)
    row = even_out(project, {1: 3000}).apply(project).segments.get(1)
    assert (row.start_ms, row.end_ms) == (1000, 4000)


def test_a_little_haste_is_preferred_to_swallowing_a_pause():
    project = laid_out([(1000, 7000), (8000, 10_000)], 12_000)
    after = fitted(project, {1: 6940})
    assert after.segments.get(1).end_ms <= 7350
    assert speeds(after, {1: 6940}) == [pytest.approx(1.1, abs=0.001)]


def test_a_rushed_line_pushes_later_ones_into_free_time_but_not_far():
    project, durations = laid_out([(0, 2000), (2100, 3100), (3200, 4200), (9000, 10_000)], 12_000), {2: 1000, 3: 1000}
    after = fitted(project, durations | {1: 3400})
    assert max(speeds(after, durations | {1: 3400})) <= 1.25
    assert [row.start_ms > row.spoken_start_ms for row in after.segments] == [False, True, True, False]
    assert fitted(project, durations | {1: 9000}).segments.get(2).start_ms == 2100 + MAX_PUSH_MS


def test_a_line_that_a_person_timed_is_not_pushed():
    project = laid_out([(0, 2000), (2100, 3100)], 12_000)
    project = with_rows(project, [project.segments.get(2)._replace(end_ms=3300)]).apply(project)
    assert fitted(project, {1: 5000, 2: 1000}).segments.get(2).start_ms == 2100


@pytest.mark.parametrize(("recorded_ms", "heard_ms"), [(3800, 4000), (2000, 2353)])
def test_a_short_line_is_slowed_to_end_with_its_speaker_but_only_a_little(recorded_ms, heard_ms):
    row = fitted(laid_out([(0, 4000)], 9000), {1: recorded_ms}).segments.get(1)
    assert deliver(row, Recording(recorded_ms)).duration_ms == heard_ms


def test_a_line_is_not_slowed_beside_a_hurried_one_of_the_same_speaker():
    project = laid_out([(0, 3000), (3000, 9000), (20_000, 26_000)], 30_000)
    after = fitted(project, {1: 3600, 2: 3000, 3: 3000})
    (hurried,) = speeds(after, {1: 3600})
    assert [row.slowest for row in after.segments][1:] == [pytest.approx(hurried - MAX_STEP, abs=0.001), SLOWEST]


def test_a_hurried_word_or_two_does_not_keep_a_long_line_from_being_slowed():
    project = laid_out([(0, 6000), (6500, 7300)], 30_000)
    after = fitted(project, {1: 3000, 2: 1800})
    assert speeds(after, {2: 1800})[0] > 1.15
    assert after.segments.get(1).slowest == SLOWEST


def test_a_line_that_still_ends_over_a_second_early_is_reviewed():
    project = fitted(laid_out([(0, 4000), (10_000, 14_000)], 20_000), lengths := {1: 2600, 2: 2500})
    review = reviewer(project, lambda row: Voicing("voiced", deliver(row, Recording(lengths[row.id]))))
    assert [review(row) for row in project.segments] == [[], ["endsEarly"]]


def test_a_remark_inside_another_speakers_line_hurries_neither():
    lines = [TimedLine(2000, 9000, "a", "b"), TimedLine(3000, 3800, "c", "d", speaker=1)]
    project, durations = project_value(0, duration_ms=20_000), {1: 6500, 2: 700}
    project = with_transcript(project, lines, "en").apply(project)
    for state in (project, fitted(project, durations)):
        assert speeds(state, durations) == [1, 1]
        assert [(row.start_ms, row.end_ms) for row in state.segments] == [(2000, 3000), (3000, 3800)]


def test_one_speakers_loosely_timed_lines_take_turns():
    assert [row.overlap_ms for row in laid_out([(0, 3200), (3000, 6000)], 9000).segments] == [0, 0]


def test_sharing_brings_neighbours_to_one_speed():
    project, durations = laid_out([(0, 3000), (3000, 6000)], 6000), {1: 3600, 2: 3100}
    first, second = speeds(fitted(project, durations), durations)
    assert first == pytest.approx(second, abs=0.01)
    assert not even_out(project, durations)


line = st.tuples(st.integers(0, 3000), st.integers(1, 6000), st.none() | st.integers(1, 15_000))


@given(st.lists(line, min_size=1, max_size=12), st.booleans())
def test_fitting_keeps_windows_apart_and_near_their_place(lines, share):
    edges = list(accumulate(length for gap, window, _ in lines for length in (gap, window)))
    project = laid_out(list(zip(edges[::2], edges[1::2], strict=True)), edges[-1] + 500)
    durations = {n: length for n, (_, _, length) in enumerate(lines, 1) if length}
    after = fitted(project, durations) if share else even_out(project, durations).apply(project)
    assert [row.id for row in after.segments] == [row.id for row in project.segments]
    assert all(first.end_ms <= second.start_ms for first, second in pairwise(after.segments))
    for old, new in zip(project.segments, after.segments, strict=True):
        assert 0 <= new.start_ms < new.end_ms <= edges[-1] + 500
        assert -MAX_SHIFT_MS <= new.start_ms - old.start_ms <= MAX_PUSH_MS
        assert SLOWEST <= new.slowest <= 1
        assert new == old or old.id in durations
        assert share or new.start_ms <= old.start_ms < old.end_ms <= new.end_ms


cue = st.tuples(st.integers(0, 20_000), st.integers(0, 8000), st.sampled_from(["Hello.", "(music)"]))


@given(st.lists(cue, min_size=1, max_size=12))
def test_overlapping_cues_all_become_lines_with_windows_of_their_own(cues):
    lines = [TimedLine(start, start + length, text) for start, length, text in sorted(cues)]
    project = project_value(0, duration_ms=30_000)
    rows = list(with_transcript(project, lines, "en").apply(project).segments)
    assert [(row.spoken_start_ms, row.source_text) for row in rows] == [
        (one.start_ms, one.source_text) for one in lines
    ]
    assert all(row.start_ms < row.end_ms for row in rows)
    assert all(first.end_ms <= second.start_ms for first, second in pairwise(rows))


def test_say_as_respells_whole_words_only():
    respell = respeller((GlossaryEntry("SQL", "SQL", "sequel"), GlossaryEntry("Tokyo", "東京", "とうきょう")))
    assert respell("sql, not MySQL, 在東京都") == "sequel, not MySQL, 在とうきょう都"


def test_the_review_notices_a_missed_glossary_entry():
    project = project_value(2, glossary=(GlossaryEntry("line 1", "Reihe 1"), GlossaryEntry("line 2", "zeile 2")))
    review = reviewer(project, lambda row: Voicing("voiced", deliver(row, Recording(2600 if row.id == 2 else 1000))))
    assert [review(row) for row in project.segments] == [["glossaryMissed"], ["tooFast"]]
