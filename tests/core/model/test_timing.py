from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.model.fitting import MAX_SHIFT_MS, even_out
from core.model.review import Voicing, reviewer
from core.model.terms import GlossaryEntry, respeller
from core.model.timing import timing
from core.model.transcript import TimedLine, with_transcript
from tests.support.projects import project_value


def laid_out(spans, duration_ms):
    lines = [TimedLine(start, end, "a", "b") for start, end in spans]
    project = project_value(0, duration_ms=duration_ms)
    return with_transcript(project, lines, "en").apply(project)


def speeds(project, durations):
    return [timing(project.segments.get(key), length).required_acceleration for key, length in durations.items()]


@pytest.mark.parametrize(
    ("duration_ms", "expected"), [(1500, (1, 1, 1500, 0)), (3000, (1.5, 1.5, 2000, 0)), (9000, (4.5, 3, 3000, 1000))]
)
def test_a_recording_is_sped_up_to_its_window_but_never_past_three_times(duration_ms, expected):
    fit = timing(project_value().segments.get(1), duration_ms)
    assert (fit.required_acceleration, fit.applied_acceleration, fit.planned_end_ms, fit.overrun_ms) == expected


def test_a_hurried_line_takes_the_pause_after_it_before_starting_early():
    project = laid_out([(1000, 3000), (5000, 7000)], 9000)
    row = even_out(project, {1: 3000}).apply(project).segments.get(1)
    assert (row.start_ms, row.end_ms) == (1000, 4000)


def test_sharing_brings_neighbours_to_one_speed():
    project, durations = laid_out([(0, 3000), (3000, 6000)], 6000), {1: 3600, 2: 3100}
    first, second = speeds(even_out(project, durations, share=True).apply(project), durations)
    assert first == pytest.approx(second, abs=0.01)
    assert not even_out(project, durations)


line = st.tuples(st.integers(0, 3000), st.integers(1, 6000), st.none() | st.integers(1, 15_000))


@given(st.lists(line, min_size=1, max_size=12), st.booleans())
def test_fitting_keeps_windows_apart_and_near_their_place(lines, share):
    edges = list(accumulate(length for gap, window, _ in lines for length in (gap, window)))
    project = laid_out(list(zip(edges[::2], edges[1::2], strict=True)), edges[-1] + 500)
    durations = {n: length for n, (_, _, length) in enumerate(lines, 1) if length}
    after = even_out(project, durations, share=share).apply(project)
    assert [row.id for row in after.segments] == [row.id for row in project.segments]
    assert all(first.end_ms <= second.start_ms for first, second in pairwise(after.segments))
    for old, new in zip(project.segments, after.segments, strict=True):
        assert 0 <= new.start_ms < new.end_ms <= edges[-1] + 500
        assert abs(new.start_ms - old.start_ms) <= MAX_SHIFT_MS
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
    review = reviewer(project, lambda row: Voicing("voiced", 2600 if row.id == 2 else 1000))
    assert [review(row) for row in project.segments] == [["glossaryMissed"], ["tooFast"]]
