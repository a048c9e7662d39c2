"""The order of a first dub's work, against a recogniser that is only a list of sentences."""

from itertools import accumulate, pairwise

from hypothesis import given
from hypothesis import strategies as st

from core.dubbing.frontier import Finish, next_work
from core.model.spans import merged, without
from core.model.transcript import TimedLine


class Dubbing:
    """Sentences of two lines each, and a recogniser that stops between any two lines."""

    def __init__(self, lengths_s):
        edges = list(accumulate((1000 * length for length in lengths_s), initial=0))
        self.lines = [TimedLine(start + 200, end - 200, str(n)) for n, (start, end) in enumerate(pairwise(edges))]
        self.cuts = [*edges[:-1:5], edges[-1]]
        self.unfinished, self.heard, self.portions = [(0, edges[-1])], [], []

    def sentences(self, span):
        groups = {}
        for line in self.lines:
            if span[0] <= line.start_ms < span[1]:
                groups.setdefault(int(line.source_text) // 2, []).append(line)
        return list(groups.values())

    def step(self, listener_ms):
        work = next_work(self.unfinished, self.heard, self.sentences, listener_ms)
        if isinstance(work, Finish):
            self.portions.append(work)
            self.unfinished = without(self.unfinished, [work.span])
            return
        first_ms, enough_ms, limit_ms = work.stretch.first_ms, work.stretch.enough_ms, work.stretch.limit_ms
        span = (
            max(work.resume_ms, *(cut for cut in self.cuts if cut <= first_ms)),
            min(limit_ms, next((cut for cut in self.cuts if cut > enough_ms), limit_ms)),
        )
        assert without([span], self.heard) == [span]
        self.heard = merged([*self.heard, span])


@given(st.lists(st.integers(1, 12), min_size=1, max_size=150), st.lists(st.floats(0, 1.1), max_size=20))
def test_wherever_the_listener_jumps_each_line_is_finished_once_and_with_its_whole_sentence(lengths_s, jumps):
    dubbing = Dubbing(lengths_s)
    places = [round(jump * 1000 * sum(lengths_s)) for jump in jumps] or [0]
    for number in range(3 * len(lengths_s)):
        if dubbing.unfinished:
            dubbing.step(places[min(number, len(places) - 1)])
    assert not dubbing.unfinished
    finished = [line for portion in dubbing.portions for line in portion.lines]
    assert sorted(finished, key=lambda line: line.start_ms) == dubbing.lines
    assert all(int(portion.lines[0].source_text) % 2 == 0 for portion in dubbing.portions)


def test_an_hour_starts_with_a_small_portion_and_takes_few_in_all():
    dubbing = Dubbing([6] * 600)
    while dubbing.unfinished:
        dubbing.step(0)
    assert dubbing.portions[0].span[1] < 30_000
    assert len(dubbing.portions) < 20


def test_the_portion_after_a_jump_holds_the_listeners_place():
    dubbing = Dubbing([6] * 600)
    while not dubbing.portions:
        dubbing.step(0)
    while len(dubbing.portions) < 2:
        dubbing.step(2_000_000)
    start_ms, end_ms = dubbing.portions[1].span
    assert 1_980_000 < start_ms <= 2_000_000 < end_ms < 2_040_000
