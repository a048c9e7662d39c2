from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.model.delivery import KEPT_PAUSE_MS, SLOWEST, UNNOTICED, Recording, best_speed, deliver
from core.model.edits import SegmentDraft
from core.model.integrity import first_fault
from core.model.segment import Pause
from core.model.transcript import TimedLine, with_transcript
from tests.support.projects import project_value

TEXT = "We waited, and nobody came at all."


def heard(*lines):
    project = project_value(0, duration_ms=100_000)
    return with_transcript(project, lines, "en").apply(project)


def segment(end_ms, *pauses):
    return heard(TimedLine(1000, end_ms, TEXT, "b", pauses=tuple(Pause(*one, 0.5) for one in pauses))).segments.get(1)


def starts(delivery):
    return [round(after_ms) for _, _, after_ms in delivery.phrases]


def test_a_phrase_waits_for_the_speakers():
    delivery = deliver(segment(7000, (3000, 5000)), Recording(4200, pauses=((2000, 2200),)))
    assert (starts(delivery), delivery.duration_ms) == ([0, 4000], 6000)


def test_a_recording_without_a_pause_is_never_divided():
    assert deliver(segment(7000, (3000, 5000)), Recording(4200)).duration_ms == 4200


def test_a_dramatic_pause_survives_in_a_line_that_fills_its_time():
    line, recording = segment(12_000, (6000, 7000)), Recording(11_000, pauses=((5400, 5600),))
    delivery = deliver(line, recording)
    assert delivery.rests_ms[0] > 500
    assert delivery.duration_ms <= 11_000 * UNNOTICED + 1


def test_a_short_line_is_spread_but_gets_no_long_pause_that_the_speaker_never_made():
    delivery = deliver(segment(9000), Recording(3000, pauses=((1400, 1600),)))
    assert delivery.rests_ms == (700,)


@pytest.mark.parametrize(
    ("spoken_ms", "rest_ms", "heard_ms"), [(5000, 0, 5000), (4800, -200, 4800), (4000, -460, 4540)]
)
def test_a_long_lines_own_pause_is_shortened_as_far_as_it_needs(spoken_ms, rest_ms, heard_ms):
    delivery = deliver(segment(1000 + spoken_ms), Recording(5000, pauses=((2000, 2700),)))
    assert (delivery.rests_ms, delivery.duration_ms) == ((rest_ms,), heard_ms)


def test_a_pause_that_only_the_voice_made_gives_its_time_to_the_speakers():
    delivery = deliver(segment(8000, (5200, 6000)), Recording(7000, pauses=((2000, 2800), (4760, 5000))))
    assert (starts(delivery), delivery.duration_ms) == ([0, 2240, 5000], 7000)


def test_a_pause_that_meets_the_speakers_may_last_longer():
    delivery = deliver(segment(11_000, (3000, 4000)), Recording(4200, pauses=((2000, 2200),)))
    assert starts(delivery) == [0, 3800]


def test_a_recording_that_the_voice_already_slowed_is_not_slowed_twice():
    line = segment(9000)._replace(slowest=SLOWEST)
    assert deliver(line, Recording(4000, SLOWEST)).stretch == 1


def test_a_line_that_was_given_more_words_is_no_longer_slowed():
    line = segment(5000)._replace(slowest=SLOWEST)
    assert [deliver(line, Recording(length)).duration_ms for length in (3800, 4400)] == [4000, 4400]


def test_a_speed_that_somebody_set_stands():
    assert deliver(segment(5000)._replace(speed=0.5), Recording(4000)).duration_ms == 8000


spans = st.lists(st.tuples(st.integers(50, 4000), st.integers(1, 1500)), min_size=1, max_size=6)


def edges(lengths, first):
    found = list(accumulate((length for pair in lengths for length in pair), initial=first))
    return found[-2], tuple(zip(found[1:-2:2], found[2:-1:2], strict=True))


@given(spans, spans, st.sampled_from([0.85, 1, 1.1]))
def test_a_delivery_keeps_every_word_in_order_and_never_outlasts_the_speaker_by_its_own_doing(original, dub, pace):
    (end_ms, pauses), (length_ms, own) = edges(original, 1000), edges(dub, 0)
    line, recording = segment(end_ms, *pauses), Recording(length_ms, pace, own)
    delivery = deliver(line._replace(slowest=best_speed(line, recording)), recording)
    assert SLOWEST <= delivery.speed <= 1
    for (start_ms, stop_ms), rest_ms in zip(own, delivery.rests_ms, strict=True):
        assert stop_ms - start_ms + rest_ms * delivery.stretch >= min(stop_ms - start_ms, KEPT_PAUSE_MS) - 1
    assert starts(delivery) == sorted(starts(delivery))
    assert delivery.duration_ms <= max(length_ms * pace, (end_ms - 1000) * UNNOTICED) + 15


@pytest.fixture
def project():
    pauses = (Pause(1900, 2600, 10 / len(TEXT)), Pause(3800, 4200, 26 / len(TEXT)))
    doubts = ((3, 9), (15, 21))
    first = TimedLine(1000, 5000, TEXT, "b", doubtful=True, pauses=pauses, doubts=doubts)
    return heard(first, TimedLine(6000, 8000, "So we left.", "c", doubtful=True, doubts=((6, 10),)))


def edited(project, edit):
    draft = SegmentDraft(project)
    edit(draft)
    after = draft.finish().apply(project)
    assert first_fault(after) is None
    return list(after.segments)


def doubted(line):
    return [line.source_text[start:end] for start, end in line.doubts]


def before_pauses(line):
    return [line.source_text[: round(one.share * len(line.source_text))].split()[-1] for one in line.pauses]


def test_a_split_gives_each_half_its_own_pauses_and_doubts(project):
    head, tail, _ = edited(project, lambda draft: draft.split(1, 2200, 10, None))
    assert (doubted(head), doubted(tail)) == (["waited"], ["nobody"])
    assert (before_pauses(head), before_pauses(tail)) == ([], ["came"])


def test_a_merge_keeps_pauses_and_doubts_and_makes_the_gap_a_pause(project):
    (line,) = edited(project, lambda draft: draft.merge([1, 2]))
    assert doubted(line) == ["waited", "nobody", "left"]
    assert before_pauses(line) == ["waited,", "came", "all."]
    assert line.pauses[-1][:2] == (5000, 6000)


def test_pauses_follow_the_time_when_a_line_was_spoken(project):
    moved = edited(project, lambda draft: draft.move(1, 500, None, False, True))[0]
    assert [one.start_ms for one in moved.pauses] == [2400, 4300]
    assert len(edited(project, lambda draft: draft.retime(1, 2000, 5000, True))[0].pauses) == 1


def test_correcting_the_source_ends_its_doubts(project):
    assert edited(project, lambda draft: draft.set_text(1, "We wait.", None, None))[0].doubts == ()
