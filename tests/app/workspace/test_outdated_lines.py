from dataclasses import replace

import pytest

from app.workspace.table.model import Column
from app.workspace.timeline.blocks import BlockPainter
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetText
from core.model.project import Dub
from tests.support.models import real_models
from tests.support.projects import project_value


@pytest.fixture
def editor(open_editor):
    """Every line is voiced, and lines 1, 2 and 4 are outdated in German and French."""
    editor = open_editor(also=("fr",))
    editor.record(dict.fromkeys(range(1, 6), 900))
    reword(editor, 1, 2, 4)
    return editor


def reword(editor, *ids):
    operations = [SetText(id=key, source_text=f"Good morning {key}.") for key in ids]
    editor.library.bus.call(EditSegments(project_id=editor.id, operations=operations))
    editor.settle()


def outdated(editor):
    return [key for key in range(1, 6) if editor.shown(key, Column.VOICE).startswith("Outdated")]


def test_a_voiced_line_that_is_outdated_says_so_everywhere(editor, monkeypatch):
    labels = {}
    editor.record({3: 1800})  # It fills its window, so the timeline has only its speed to show.
    monkeypatch.setattr(BlockPainter, "_draw_label", lambda _, row, block, badge, _left: labels.update({row.id: badge}))
    editor.click_cell(1)
    editor.window.grab()
    assert (labels[2].text, labels[2].tone, labels[3].text) == ("Outdated", "warning", "1.00×")
    editor.pick(editor.space.lines.problem, "outdated")
    assert editor.table.lines.ids == [1, 2, 4]


def test_the_line_panel_shows_the_earlier_source_and_confirms(editor):
    editor.library.bus.call(
        EditSegments(
            project_id=editor.id, operations=[SetText(id=3, source_text="<i>A</i> cat.", target_text="Katze.")]
        )
    )
    editor.library.bus.call(EditSegments(project_id=editor.id, operations=[SetText(id=3, source_text="One cat.")]))
    editor.click_cell(3)
    panel = editor.panel("line")
    assert panel.earlier_source.text() == "The source was: “<b>&lt;i&gt;A&lt;/i&gt;</b> cat.”"
    assert panel.facts.text().endswith("Translated by a person.")
    editor.click(panel.confirm)
    assert outdated(editor) == [1, 2, 4]
    assert not any(one.isVisible() for one in (panel.confirm, panel.translate_again, panel.earlier_source))


def test_one_click_confirms_the_selection_or_all_in_this_language(editor):
    panel = editor.panel("line")
    assert (panel.advice.text(), panel.confirm_all.text()) == ("Outdated: 3", "Confirm all (3)")
    editor.keys("C")
    assert outdated(editor) == [1, 2, 4]
    editor.space.select_lines([1, 2, 3])
    assert panel.confirm.text() == "Confirm (2)"
    editor.click(panel.confirm)
    assert outdated(editor) == [4]
    editor.keys("Ctrl+Z")
    editor.keys("C")
    assert outdated(editor) == [4]
    editor.keys("Ctrl+Z")
    editor.click(panel.confirm_all)
    assert (outdated(editor), editor.labels()[-1]) == ([], "Confirm the translation: 3 lines (German)")
    editor.keys("F7")
    assert outdated(editor) == [1, 2, 4]


def test_replacing_a_word_does_not_confirm_an_outdated_line(editor):
    lines = editor.space.lines
    editor.keys("Ctrl+R")
    editor.type("Zeile")
    lines.replacement.setText("Reihe")
    editor.click(lines.replace_all)
    editor.settle()
    lines.show_everything()
    assert [row.target_text for row in editor.project.segments] == [f"Reihe {key}." for key in range(1, 6)]
    assert outdated(editor) == [1, 2, 4]
    assert editor.project.in_language("fr").segments.get(1).target_text == "fr 1."


def test_translate_again_takes_the_outdated_and_failed_lines_of_the_selection(open_editor, library):
    real_models("t5-small")
    project = project_value(5, voice="server:alto", translator="t5-small")
    rows = project.dubs["de"].rows
    failed = rows.changed({2: rows.get(2)._replace(target_text="", author="engine")})
    library.projects.create(project := replace(project, dubs={"de": Dub(project.dub, failed)}))
    editor = open_editor(project=project)
    reword(editor, 1, 5)
    assert editor.shown(2, Column.VOICE) == "Translation failed"
    editor.space.select_lines([1, 2, 3])
    assert editor.panel("line").advice.text() == "Outdated: 1\nTranslation failed: 1"
    editor.click(editor.panel("line").translate_again)
    editor.until(lambda: "Morgen" in editor.line(1).target_text)
    assert [row.author for row in editor.project.segments] == ["engine", "engine", "person", "person", "person"]
    assert editor.line(2).target_text and outdated(editor) == [5]
