import pytest

from core.errors import DubroomError
from core.model.change import change_to
from core.model.project import Speaker
from core.model.speaker_edits import SpeakerDraft
from tests.support.edits import edited
from tests.support.projects import project_value


def refusal(project, *operations, author="person"):
    with pytest.raises(DubroomError) as caught:
        edited(project, *operations, author=author)
    return caught.value.details | {"message": caught.value.message}


def windows(project):
    return [(row.id, row.start_ms, row.end_ms) for row in project.segments]


def with_text(source, target):
    return edited(project_value(2), ("set_text", 1, source, target, None))


def test_one_operation_may_take_the_room_that_a_later_one_frees():
    project = edited(project_value(2), ("retime", 1, 0, 4000, False), ("retime", 2, 4000, 6000, False))
    assert windows(project) == [(1, 0, 4000), (2, 4000, 6000)]
    assert project.segments.get(1).spoken_end_ms == 2000


def test_an_overlap_names_the_operation_that_made_it():
    found = refusal(project_value(3), ("set_text", 1, None, "x", None), ("retime", 2, 3000, 6001, False))
    assert (found["rule"], found["operationIndex"]) == ("overlap", 1)
    assert "Lines 2 and 3 would overlap" in found["message"]


def test_a_refusal_gives_a_person_a_lines_position_and_an_assistant_its_id():
    project = edited(project_value(3), ("add", 2000, 2400, None, "", ""))
    for author, lines in (("person", "3 and 4"), ("assistant", "2 and 3")):
        assert f"Lines {lines} would" in refusal(project, ("retime", 2, 3000, 6001, False), author=author)["message"]


def test_a_window_cannot_shrink_below_its_authors_limit_but_a_short_one_can_move():
    assert refusal(project_value(), ("retime", 1, 0, 999, False), author="assistant")["minimum"] == 1000
    assert refusal(project_value(), ("retime", 1, 0, 199, False))["minimum"] == 200
    project = edited(project_value(1), ("add", 2000, 2400, None, "", ""))
    assert windows(edited(project, ("retime", 2, 2500, 2900, False)))[1] == (2, 2500, 2900)


def test_a_ripple_moves_every_later_line_and_stays_inside_the_video():
    assert windows(edited(project_value(3), ("move", 2, 500, None, True, False))) == [
        (1, 0, 2000),
        (2, 3500, 5500),
        (3, 6500, 8500),
    ]
    assert refusal(project_value(3), ("move", 2, 4001, None, True, False))["maximum"] == 12000


def test_two_operations_cannot_write_the_same_part_of_a_line():
    first, second = ("set_text", 1, None, "a", None), ("set_text", 1, "b", None, None)
    assert edited(project_value(), first, second).segments.get(1).source_text == "b"
    for clash in (first, ("delete", 1), ("merge", [1, 2])):
        assert refusal(project_value(), first, clash)["rule"] == "conflictingWrite"


def test_an_added_line_never_takes_the_id_of_one_deleted_beside_it():
    assert windows(edited(project_value(2), ("delete", 2), ("add", 3000, 4000, None, "", "")))[1][0] == 3


def test_a_new_translation_drops_the_old_pronunciation():
    project = edited(project_value(), ("set_text", 1, None, None, "Tsai-le eins"))
    assert edited(project, ("set_text", 1, "Other.", None, None)).segments.get(1).spoken_text == "Tsai-le eins"
    assert edited(project, ("set_text", 1, None, "Anders.", None)).segments.get(1).spoken_text == ""


def test_merging_keeps_the_first_id_and_needs_neighbours():
    merged = edited(project_value(3), ("merge", [2, 1])).segments.get(1)
    assert (merged.end_ms, merged.source_text) == (5000, "Line 1. Line 2.")
    assert refusal(project_value(3), ("merge", [1, 3]))["rule"] == "adjacent"
    assert refusal(project_value(3), ("merge", [1, 1]))["rule"] == "adjacent"


def test_splitting_prefers_punctuation_and_merging_restores_the_text():
    project = with_text("We waited there, and then it rained", "我们在那里等，然后下起雨来了。")
    halves = edited(project, ("split", 1, 1000, None, None))
    assert [(row.source_text, row.target_text) for row in halves.segments.rows(0, 2)] == [
        ("We waited there,", "我们在那里等，"),
        ("and then it rained", "然后下起雨来了。"),
    ]
    assert edited(halves, ("merge", [1, 3])).segments == project.segments


def two_speakers():
    project = project_value(2)
    second = project.transcript[2]._replace(speaker_id=2)
    return change_to(project, speakers={2: Speaker(2, "Speaker 2")}, lines={2: second}).apply(project)


def test_speakers_swap_names_in_one_batch_and_keep_their_lines():
    project = two_speakers()
    draft = SpeakerDraft(project)
    draft.rename("Speaker 1", "Speaker 2")
    draft.operation = 1
    draft.rename("Speaker 2", "Speaker 1")
    after = draft.finish().apply(project)
    assert [after.speakers[row.speaker_id].name for row in after.segments] == ["Speaker 2", "Speaker 1"]


def test_a_speaker_with_lines_can_be_merged_but_not_removed():
    project = two_speakers()
    with pytest.raises(DubroomError, match="Lines still use this speaker"):
        SpeakerDraft(project).remove("Speaker 2")
    draft = SpeakerDraft(project)
    draft.remove("Speaker 2", "Speaker 1")
    after = draft.finish().apply(project)
    assert (list(after.speakers), {row.speaker_id for row in after.segments}) == ([1], {1})


def test_splitting_divides_the_spoken_text_where_it_divides_the_translation():
    project = edited(
        project_value(1), ("set_text", 1, "In 1984, he left.", "1984, da ging er.", "Vierundachtzig, da ging er.")
    )
    halves = edited(project, ("split", 1, 800, None, None))
    assert [row.spoken_text for row in halves.segments] == ["Vierundachtzig,", "da ging er."]
    whole = edited(project, ("split", 1, 800, None, len("1984, da ging er.")))
    assert [row.spoken_text for row in whole.segments] == ["Vierundachtzig, da ging er.", ""]
