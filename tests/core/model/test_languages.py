"""Edits in one language, as the others see them, when each language has windows of its own."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from core.errors import DubroomError
from core.model.change import change_to
from core.model.integrity import first_fault
from core.model.languages import remove_language, switch_language
from core.model.project import UNNAMED, DubSettings
from core.model.review import take_is_outdated, translation_problem, words_of
from core.model.segment import DubRow, DubRows, Line
from core.model.windows import blank_rows, with_room
from tests.support.edits import edited
from tests.support.projects import project_value

LANGUAGES = ("de", "fr", "it")
DURATION_MS = 12_000


def windows(rng, count, duration_ms):
    """Some touch, some last a millisecond, and some lie at the very ends."""
    edges = {0, 1, 2, duration_ms - 2, duration_ms - 1, duration_ms, *(rng.randrange(duration_ms) for _ in range(12))}
    edges = sorted(edges)
    starts = sorted(rng.sample(range(len(edges) - 1), min(count, len(edges) - 1)))
    ends = (rng.randint(start + 1, limit) for start, limit in zip(starts, [*starts[1:], len(edges) - 1], strict=True))
    return [(edges[start], edges[end]) for start, end in zip(starts, ends, strict=True)]


def scattered(rng):
    """Five lines, whose windows and even whose order differ from one language to the next."""
    project, rows = project_value(5, duration_ms=DURATION_MS, also=LANGUAGES[1:]), {}
    lines = {n: Line(n, *span, 1, f"Line {n} of five.") for n, span in enumerate(windows(rng, 5, DURATION_MS), 1)}
    for tag in LANGUAGES:
        order = rng.sample(range(1, 6), 5) if rng.random() < 0.3 else range(1, 6)
        rows[tag] = {
            n: DubRow(
                n, *span, f"{tag} {n} a b", rng.choice(["", f"said {n} a"]), 0, False, f"Line {n} of five.", "person"
            )
            for n, span in zip(order, windows(rng, 5, DURATION_MS), strict=True)
        }
    return change_to(project, lines=lines, rows=rows).apply(project)


def restructuring(rng, seen):
    rows = list(seen.segments)
    at, start_ms = rng.randrange(len(rows)), rng.randrange(DURATION_MS)
    row = rows[at]
    end_ms = rng.choice([min(start_ms + rng.randint(100, 2000), DURATION_MS), DURATION_MS])
    return rng.choice(
        [
            ("add", start_ms, end_ms, None, "", ""),
            ("split", row.id, rng.randint(row.start_ms, row.end_ms), None, None),
            ("merge", [row.id, rows[at - 1].id]),
            ("move", row.id, rng.randint(-3000, 3000), None, rng.random() < 0.5, True),
            ("move", row.id, None, start_ms, False, True),
            ("retime", row.id, start_ms, end_ms, True),
        ]
    )


def restructured(seed):
    """Each state that a run of random edits leads through."""
    rng = random.Random(seed)
    project = scattered(rng)
    yield project
    for _ in range(25):
        seen = project.in_language(rng.choice(LANGUAGES))
        with suppress(DubroomError):
            operations = [restructuring(rng, seen) for _ in range(rng.choice([1, 1, 2]))]
            yield (project := edited(project, *operations, language=seen.language))


def words(project):
    """All that the source says, and all that each dub shows."""
    dubs = (project.in_language(tag).segments for tag in LANGUAGES)
    texts = [
        [line.source_text for line in project.transcript.values()],
        *([one.target_text for one in dub] for dub in dubs),
    ]
    return [Counter(" ".join(one).split()) for one in texts]


def spoken_words(project):
    rows = (row for dub in project.dubs.values() for row in dub.rows.ordered)
    return Counter(word for row in rows for word in row.spoken_text.split() if word == "said")


def is_inside(project):
    return all(row.end_ms <= DURATION_MS for dub in project.dubs.values() for row in dub.rows.ordered)


def test_no_window_overlaps_or_leaves_the_video_and_no_word_is_lost_in_any_language():
    edits = 0
    for seed in range(150):
        first, *later = restructured(seed)
        edits += len(later)
        for project in later:
            assert (first_fault(project), is_inside(project)) == (None, True), seed
            assert (words(project), spoken_words(project)) == (words(first), spoken_words(first)), seed
    assert edits > 600


class Tape:
    """A cutter whose takes are lists of words. Some have no pause to be divided at."""

    def __init__(self, rng):
        self.rng, self.takes = rng, {}

    def save(self, words):
        self.takes[address := f"own-{len(self.takes):032x}"] = words
        return address

    def divided(self, address, share):
        words = self.takes[address]
        at = self.rng.randrange(max(1, len(words)))
        return (self.save(words[:at]), self.save(words[at:])) if at else None

    def joined(self, addresses):
        return self.save([word for address in addresses for word in self.takes[address]])


def test_no_edit_loses_any_of_a_take_and_one_that_is_not_flagged_says_its_lines_words():
    current = flagged = 0
    for seed in range(100):
        tape = Tape(rng := random.Random(seed))
        project = scattered(rng)
        for tag in LANGUAGES:
            lines = rng.sample(list(project.in_language(tag).segments), 4)
            takes = (("set_own_take", one.id, tape.save(words_of(one).split())) for one in lines)
            project = edited(project, *takes, language=tag)
        recorded = Counter(word for take in tape.takes.values() for word in take)
        for _ in range(15):
            seen = project.in_language(rng.choice(LANGUAGES))
            with suppress(DubroomError):
                project = edited(project, restructuring(rng, seen), language=seen.language, cutter=tape)
            lines = [one for tag in LANGUAGES for one in project.in_language(tag).segments if one.own_take]
            assert Counter(word for one in lines for word in tape.takes[one.own_take]) == recorded, seed
            assert first_fault(project) is None, seed
            unflagged = [one for one in lines if not take_is_outdated(one)]
            assert all(tape.takes[one.own_take] == words_of(one).split() for one in unflagged), seed
            current, flagged = current + len(unflagged), flagged + len(lines) - len(unflagged)
    assert min(current, flagged) > 1000


def test_a_new_language_inherits_no_window_and_no_words():
    for seed in range(800, 900):
        *_, project = restructured(seed)
        added = switch_language(project, "es", DubSettings()).apply(project)
        assert (first_fault(added), is_inside(added)) == (None, True), seed
        assert added.dubs["es"].rows == DubRows(blank_rows(project.transcript.values(), DURATION_MS))
        assert all(row == DubRow(*row[:3], overlap_ms=row.overlap_ms) for row in added.dubs["es"].rows.ordered)
        assert {tag: added.dubs[tag] for tag in LANGUAGES} == project.dubs


def test_a_new_language_starts_from_when_the_lines_were_spoken():
    stretched = edited(project_value(2), ("retime", 1, 0, 2900, False), ("keep_original", 2, True))
    added = switch_language(stretched, "es", DubSettings()).apply(stretched)
    assert [(one.start_ms, one.end_ms, translation_problem(one)) for one in added.segments] == [
        (0, 2000, "untranslated"),
        (3000, 5000, "untranslated"),
    ]


def test_an_edit_of_one_languages_text_or_window_changes_nothing_else():
    rng, edits = random.Random(0), 0
    for _ in range(100):
        project, line, start_ms = scattered(rng), rng.randint(1, 5), rng.randrange(DURATION_MS)
        for operation in (
            ("set_text", line, None, "Neu.", "Noi."),
            ("retime", line, start_ms, start_ms + 1000, False),
            ("move", line, rng.randint(-500, 500), None, rng.random() < 0.5, False),
            ("new_take", line),
            ("keep_original", line, True),
            ("confirm", line),
        ):
            with suppress(DubroomError):
                after, edits = edited(project, operation, language="fr"), edits + 1
                assert (after.transcript, after.settings) == (project.transcript, project.settings)
                assert (after.dubs["de"], after.dubs["it"]) == (project.dubs["de"], project.dubs["it"])
    assert edits > 420


@pytest.mark.parametrize("duration_ms", [12, 400, 12_000])
def test_making_room_always_succeeds_inside_the_video(duration_ms):
    rng = random.Random(duration_ms)
    for _ in range(1000):
        rows = DubRows(DubRow(n, *span) for n, span in enumerate(windows(rng, 6, duration_ms), 1))
        wanted = {n: DubRow(n, *windows(rng, 1, duration_ms)[0]) for n in rng.sample(range(1, 10), rng.randint(1, 4))}
        placed = rows.changed(with_room(rows, wanted)).ordered
        edges = [0, *(edge for row in placed for edge in (row.start_ms, row.end_ms)), duration_ms]
        assert edges == sorted(edges) and all(row.start_ms < row.end_ms for row in placed), (rows, wanted)
        assert {row.id for row in placed} == {row.id for row in rows.ordered} | wanted.keys()


def test_a_stretched_neighbour_gives_up_only_the_time_that_a_new_line_needs():
    project = edited(project_value(2, also=("fr",)), ("retime", 1, 0, 2900, False), language="fr")
    french = edited(project, ("add", 2200, 2800, None, "Oh.", "Oh.")).in_language("fr").segments
    assert [(one.id, one.start_ms, one.end_ms) for one in french] == [(1, 0, 2200), (3, 2200, 2800), (2, 3000, 5000)]


def test_the_first_language_takes_over_what_was_written_before_there_was_one():
    project = project_value(2, target_language=UNNAMED)
    named = switch_language(project, "de", DubSettings()).apply(project)
    assert (named.dubs, named.language) == ({"de": project.dubs[UNNAMED]}, "de")


def test_removing_the_current_language_makes_another_current_and_the_last_one_stays():
    project = project_value(2, also=("fr",))
    french = remove_language(project, "de").apply(project)
    assert (french.dubs, french.language) == ({"fr": project.dubs["fr"]}, "fr")
    with pytest.raises(DubroomError, match="keeps at least one language"):
        remove_language(french, "fr")
