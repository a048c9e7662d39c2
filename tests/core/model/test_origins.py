"""A translation knows the source text that it translates."""

import pytest

from core.model.change import with_rows
from core.model.edits import SegmentDraft
from core.model.integrity import first_fault
from core.model.review import awaits_translator, translation_problem
from tests.support.edits import edited
from tests.support.projects import project_value

FEW = ("set_text", 1, "Few people came, and left.", None, None)


def by_engine(project, language, line, text):
    """An empty text is a translation that failed."""
    seen = project.in_language(language)
    segment = seen.segments.get(line)
    row = segment._replace(target_text=text, translated_from=segment.source_text, author="engine")
    return with_rows(seen, [row]).apply(project)


@pytest.fixture
def project():
    """A person wrote the first line's German, an engine its French, and an assistant its Italian."""
    project = project_value(2, also=("fr", "it"))
    project = edited(project, ("set_text", 1, "Many people came, and left.", "Viele kamen, und gingen.", None))
    project = edited(project, ("set_text", 1, None, "Molti vennero, e via.", None), language="it", author="assistant")
    return by_engine(project, "fr", 1, "Beaucoup sont venus, et partis.")


def problems(project, line=1):
    """In German, French and Italian."""
    return [translation_problem(project.in_language(language).segments.get(line)) for language in project.dubs]


def test_a_new_source_text_outdates_that_line_in_every_language_and_only_an_engines_is_replaced(project):
    assert problems(project) == [None] * 3
    after = edited(project, FEW)
    assert (problems(after), problems(after, 2)) == (["outdated"] * 3, [None] * 3)
    assert [awaits_translator(after.in_language(tag).segments.get(1)) for tag in after.dubs] == [False, True, False]


@pytest.mark.parametrize(
    "operations",
    [
        [("set_text", 1, "Few came.", "Wenige kamen.", None)],
        [("set_text", 1, "Few came.", "Viele kamen, und gingen.", None)],
        [FEW, ("set_text", 1, None, "Wenige kamen.", None)],
        [("set_text", 1, None, "Wenige kamen.", None), FEW],
        [("confirm", 1), FEW],
    ],
)
def test_both_texts_in_one_batch_leave_that_language_current(project, operations):
    assert problems(edited(project, *operations)) == [None, "outdated", "outdated"]


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("Many people came, and left.", " Many  people came ,\nand left. ", None),
        ("很多人来了", "很多人 来了", None),
        ("The rapist came.", "Therapist came.", "outdated"),
        ("They came.", "They came?", "outdated"),
    ],
)
def test_spacing_outdates_nothing_unless_it_changes_the_words(before, after, problem):
    project = edited(project_value(1), ("set_text", 1, before, "Text.", None))
    assert problems(edited(project, ("set_text", 1, after, None, None))) == [problem]


def test_confirming_serves_one_language_until_the_source_changes_again(project):
    confirmed = edited(edited(project, FEW), ("confirm", 1), language="it")
    assert problems(confirmed) == ["outdated", "outdated", None]
    back = edited(confirmed, ("set_text", 1, "Many people came, and left.", None, None))
    assert problems(back) == [None, None, "outdated"]


def test_other_edits_of_an_outdated_line_confirm_nothing(project):
    operations = ("set_text", 1, None, None, "Fiele"), ("new_take", 1), ("retime", 1, 0, 2500, False)
    assert problems(edited(edited(project, FEW), *operations)) == ["outdated"] * 3


def test_undo_makes_the_translations_current_again(project):
    draft = SegmentDraft(project)
    draft.set_text(*FEW[1:])
    change = draft.finish()
    assert problems(change.inverse().apply(change.apply(project))) == [None] * 3


def test_a_failed_line_cannot_be_confirmed_and_is_tried_again(project):
    failed = edited(by_engine(project, "de", 1, ""), ("confirm", 1))
    assert (problems(failed)[0], awaits_translator(failed.segments.get(1))) == ("translationFailed", True)
    assert problems(edited(failed, FEW))[0] == "untranslated"
    assert problems(edited(failed, ("set_text", 1, None, "Viele.", None)))[0] is None


def test_halves_are_as_current_as_the_whole(project):
    current = edited(project, ("split", 1, 1000, None, None))
    assert problems(current) + problems(current, 3) == [None] * 6
    assert current.in_language("fr").segments.get(3).target_text == "et partis."
    outdated = edited(edited(project, FEW), ("split", 1, 1000, None, None))
    assert problems(outdated) + problems(outdated, 3) == ["outdated"] * 6


@pytest.mark.parametrize(("then", "now"), [("Many.", "Few."), ("", "Few."), ("Many.", "Many. Few."), ("Many.", "")])
def test_no_half_of_an_outdated_translation_passes_for_current(then, now):
    project = edited(project_value(1), ("set_text", 1, then, "Viele Leute", None))
    halves = edited(edited(project, ("set_text", 1, now, None, None)), ("split", 1, 1000, None, None))
    assert [(one.target_text, translation_problem(one)) for one in halves.segments] == [
        ("Viele", "outdated"),
        ("Leute", "outdated"),
    ]


def test_both_halves_of_a_failed_line_await_the_translator(project):
    halves = edited(by_engine(project, "fr", 1, ""), ("split", 1, 1000, None, None)).in_language("fr")
    assert [awaits_translator(one) for one in halves.segments] == [True, True, False]


def test_a_half_with_no_source_text_gets_no_words_in_another_language(project):
    halves = edited(project, ("split", 1, 1000, len(project.transcript[1].source_text), None)).in_language("fr")
    assert [one.target_text for one in halves.segments.rows(0, 2)] == ["Beaucoup sont venus, et partis.", ""]


def test_a_merged_line_is_current_only_where_every_part_was(project):
    merge = ("merge", [1, 2])
    assert problems(edited(project, merge)) == [None] * 3
    assert problems(edited(edited(project, FEW), merge)) == ["outdated"] * 3
    half_translated = edited(by_engine(project, "fr", 2, ""), ("set_text", 2, None, "", None), language="it")
    merged = edited(half_translated, merge)
    assert problems(merged) == [None, "outdated", "outdated"]
    assert [awaits_translator(merged.in_language(tag).segments.get(1)) for tag in ("fr", "it")] == [True, False]


def test_a_merged_line_that_holds_anyones_words_is_never_replaced_unasked(project):
    merged = edited(edited(project, FEW), ("merge", [1, 2])).in_language("fr").segments.get(1)
    assert (merged.author, awaits_translator(merged)) == ("person", False)


def test_merged_origins_stay_within_the_limit_of_a_text():
    project = edited(project_value(2), *(("set_text", line, "x" * 5000, "Lang.", None) for line in (1, 2)))
    project = edited(project, *(("set_text", line, "Short.", None, None) for line in (1, 2)))
    merged = edited(project, ("merge", [1, 2]))
    assert (first_fault(merged), problems(merged)) == (None, ["outdated"])
