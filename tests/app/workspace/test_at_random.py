import random
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from app.workspace.table.model import Column
from core.commands.preview import SurveyDub, SurveyLines
from core.commands.projects import settings as speakers
from core.commands.projects.history import ProjectHistory
from core.commands.segments import operations as lines
from core.commands.segments.editing import EditSegments
from core.errors import DubroomError
from core.model.history import Actor

KEYS = "S M N T I O Del Up Down Right Shift+Down Return Return Escape Tab Alt+Left Alt+Right Alt+Down Alt+Return F2 F6"
MORE_KEYS = "Ctrl+Z Ctrl+Z Ctrl+Shift+Z Ctrl+A Ctrl+Shift+F Ctrl+= Ctrl+0 Space J K Shift+Space Ctrl+L X Y F7 F7 C"


def interfere(editor, chance, step):
    project = editor.library.projects.get(editor.id)
    key, names = chance.randint(1, 9), [speaker.name for speaker in project.speakers.values()]
    common = {"project_id": editor.id, "expected_revision": project.revision}
    on_lines = [
        lines.Delete(id=key),
        lines.SetText(id=key, target_text=f"Schritt {step}"),
        lines.SetText(id=key, source_text=f"Step {step}"),
        lines.Move(id=key, start_ms=chance.randrange(16_000)),
        lines.AssignSpeaker(id=key, speaker_name=chance.choice(names)),
        lines.Add(start_ms=(start_ms := chance.randrange(17_000)), end_ms=start_ms + 400),
    ]
    on_speakers = [speakers.AddSpeaker(name=str(step)), speakers.MergeSpeaker(name=names[0], into=names[-1])]
    language, any_language = chance.choice(project.languages), chance.choice(["de", "fr", "it"])
    commands = [
        *(EditSegments(**common, request_key=str(step), language=language, operations=[one]) for one in on_lines),
        speakers.EditProject(
            **common, request_key=str(step), settings=speakers.SettingsPatch(target_language=any_language)
        ),
        speakers.EditProject(**common, request_key=str(step), remove_language=language),
        *(speakers.EditProject(**common, request_key=str(step), speakers=[one]) for one in on_speakers),
        ProjectHistory(**common, action="undo"),
    ]
    with suppress(DubroomError):
        editor.library.bus.call(chance.choice(commands), Actor("assistant"))


def knows_what_each_line_lacks(editor):
    project, call = editor.project, editor.library.bus.call
    return editor.document.states == call(SurveyLines(project=project, ids=list(project.transcript))).data and all(
        editor.languages.progress.of(language) == call(SurveyDub(project=project, language=language)).data
        for language in project.languages
    )


def test_whatever_both_do_the_views_show_what_is_saved(open_editor, loudspeakers):
    editor, chance, languages_seen = open_editor(also=("fr",)), random.Random(4), set()
    editor.record({1: 1500, 2: 2900, 3: 7000})

    def anywhere(widget):
        return QPoint(chance.randrange(widget.width()), chance.randrange(widget.height()))

    for step in range(200):
        table, timeline = editor.table.viewport(), editor.timeline.viewport()
        match chance.randrange(10):
            case 0:
                editor.grab(anywhere(timeline), end := anywhere(timeline))
                interfere(editor, chance, step)
                editor.settle()
                editor.let_go(end)
            case 1:
                QTest.mouseClick(table, Qt.MouseButton.LeftButton, pos=anywhere(table))
            case 2 | 3:
                interfere(editor, chance, step)
            case 4:
                editor.panel(chance.choice(["line", "speakers", "glossary", "history"]))
                editor.space.tools.records[chance.choice(["ripple", "spoken", "keep_original"])].trigger()
            case _:
                editor.keys(chance.choice(f"{KEYS} {MORE_KEYS}".split()))
        editor.settle()
        for dialog in editor.window.findChildren(QDialog):
            dialog.reject()
        while popup := QApplication.activePopupWidget():
            popup.close()
        editor.activate()
        if not QApplication.focusWidget():
            editor.table.setFocus()
        project, model = editor.project, editor.table.lines
        assert editor.document.shown == project
        assert editor.document.selection <= set(model.ids)
        assert {model.ids[index.row()] for index in editor.table.selectedIndexes()} == editor.document.selection
        shown = [(key, editor.cell(key, Column.TRANSLATION).data()) for key in model.ids]
        assert shown == [
            (row.id, row.target_text) for row in project.segments if row.id in model.ids or not model.search.narrows
        ]
        languages_seen.add(project.language)
        if step % 20 == 0:
            editor.until(partial(knows_what_each_line_lacks, editor))
    assert len(languages_seen) > 1
    assert not [problem for problem in editor.session.problems if problem.error.code == "internalError"]
