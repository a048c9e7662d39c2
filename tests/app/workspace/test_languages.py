import pytest
from PySide6.QtWidgets import QPushButton

from app.pickers import LanguagePicker
from app.workspace import language_progress
from app.workspace.table.model import Column
from core.commands.preview import SurveyDub
from core.commands.projects.settings import EditProject, GlossaryItem, SettingsPatch, UpdateSpeaker
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Move, SetText
from core.events import PendingChanged
from core.model.glossary import GlossaryEntry
from core.model.history import Actor
from tests.support.projects import project_value


@pytest.fixture
def editor(open_editor, library):
    """German, French and Italian, each with a provider's voice, so that no edit starts voicing."""
    editor = open_editor(also=("fr", "it"))
    for language in ("fr", "it"):
        voice = UpdateSpeaker(name="Speaker 1", voice="server:alto")
        library.bus.call(EditProject(project_id=editor.id, language=language, speakers=[voice]))
    editor.settle()
    return editor


def switch_elsewhere(editor, language, **options):
    """Without the window's knowing, and so without its saving what is being typed."""
    editor.library.bus.call(
        EditProject(project_id=editor.id, settings=SettingsPatch(target_language=language), **options)
    )


def text_in(editor, language, segment_id):
    return editor.project.in_language(language).segments.get(segment_id).target_text


def listed(editor):
    """What the switcher's menu says of each language."""
    menu = editor.languages.button.menu()
    menu.aboutToShow.emit()
    return dict(item.text().split("\t") for item in menu.actions() if "\t" in item.text())


def test_the_switcher_lists_each_languages_progress_and_switches(editor):
    editor.record(dict.fromkeys(range(1, 6), 900))
    editor.record({1: 900, 2: 900}, "fr")
    expected = {"French": "2 of 5 ready · 3 to voice", "German": "5 of 5 ready", "Italian": "0 of 5 ready · 5 to voice"}
    editor.until(lambda: listed(editor) == expected)
    editor.click(editor.languages.button)
    editor.choose("French\t2 of 5 ready · 3 to voice")
    assert (editor.languages.button.text(), editor.languages.current.text()) == ("English → French", expected["French"])
    assert (editor.shown(1, Column.TRANSLATION), editor.labels()[-1]) == ("fr 1.", "Switch to French")


def test_with_one_language_it_is_only_a_button(open_editor):
    editor = open_editor()
    editor.until(lambda: editor.languages.progress.of("de"))
    assert not editor.languages.current.isVisible() and not editor.languages.others.isVisible()
    assert [item.text() for item in editor.languages.button.menu().actions() if item.text()][1:] == ["Add language…"]
    editor.keys("F7")
    assert editor.labels() == []


def test_a_language_is_added_and_removed_and_undo_brings_it_back(open_editor):
    editor = open_editor()
    editor.click(editor.languages.button)
    editor.choose("Add language…")
    picker = editor.dialog().findChild(LanguagePicker)
    assert picker.findData("de") < 0 and picker.value not in ("de", "en")
    picker.set_value("fr")
    editor.answer(next(one for one in editor.dialog().findChildren(QPushButton) if one.text() == "Add"))
    assert (editor.project.languages, editor.shown(1, Column.VOICE)) == (["de", "fr"], "Not translated")
    editor.until(lambda: editor.languages.current.text() == "0 of 5 ready · 5 to translate")
    editor.table.setFocus()
    editor.keys("F7")
    editor.click(editor.languages.button)
    editor.choose("Remove German")
    assert (editor.project.languages, list(listed(editor))) == (["fr"], ["French"])
    editor.table.setFocus()
    editor.keys("Ctrl+Z")
    assert editor.shown(1, Column.TRANSLATION) == "Zeile 1."


def test_a_switch_keeps_the_place_and_shows_nothing_of_the_other_language(open_editor):
    editor = open_editor(60, also=("fr",), video=None)
    editor.record({40: 1500})
    editor.space.select_lines([40, 41])
    editor.player.seek(118_000)
    editor.settle()

    def place():
        bars = editor.table.verticalScrollBar(), editor.timeline.horizontalScrollBar()
        return editor.document.selection, editor.player.position_ms, *(bar.value() for bar in bars)

    def shown():
        return editor.shown(40, Column.TRANSLATION), editor.shown(40, Column.VOICE), editor.space.picture.subtitle

    before, german = place(), shown()
    assert all(before) and german == ("Zeile 40.", "Voiced\n1.00×", "Zeile 40.")
    for key, expected in (("F7", ("fr 40.", "Needs a voice", "fr 40.")), ("Ctrl+Z", german)):
        editor.keys(key)
        assert (shown(), place()) == (expected, before)


def test_a_survey_that_a_switch_overtakes_is_dropped(editor):
    editor.record({1: 900})
    seen, document = [], editor.document
    document.states_changed.connect(lambda: seen.append((document.language, document.states[1].voicing.state)))
    editor.library.bus.call(EditSegments(project_id=editor.id, operations=[Move(id=1, delta_ms=10)]))
    switch_elsewhere(editor, "fr")
    editor.settle()
    assert set(seen) == {("fr", "needsVoice")}


def test_quick_presses_of_the_shortcut_each_go_one_further(editor):
    step = next(action for action in editor.languages.menu_actions() if action.id == "next_language")
    step.trigger()
    step.trigger()
    assert editor.labels()[-2:] == ["Switch to Italian", "Switch to French"]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_typing_is_saved_in_the_language_that_it_was_typed_in(editor, elsewhere):
    editor.edit_cell(2)
    editor.keys("Ctrl+A")
    editor.type("Hallo")
    switch_elsewhere(editor, "it") if elsewhere else editor.keys("F7")
    editor.settle()
    assert editor.table.editor.text == "it 2."
    editor.type(" Ciao")
    editor.keys("Return")
    assert [text_in(editor, language, 2) for language in ("de", "fr", "it")] == ["Hallo", "fr 2.", "it 2. Ciao"]


def test_typing_in_a_language_that_is_removed_is_handed_back(editor):
    refused = []
    editor.document.text_refused.connect(lambda text, _: refused.append(text))
    editor.edit_cell(2)
    editor.keys("Ctrl+A")
    editor.type("Hallo")
    editor.library.bus.call(EditProject(project_id=editor.id, remove_language="de"))
    assert (text_in(editor, "fr", 2), refused) == ("fr 2.", ["Hallo"])
    editor.dialog().reject()


def test_a_verb_acts_in_the_language_that_was_on_screen(editor):
    editor.click_cell(2)
    switch_elsewhere(editor, "fr")
    editor.space.line_actions.new_take()
    editor.settle()
    assert [editor.project.in_language(tag).segments.get(2).take for tag in ("de", "fr")] == [1, 0]


def test_a_glossary_and_a_speed_stay_with_their_language(editor):
    french = SettingsPatch(glossary=[GlossaryItem(source="Line", target="Ligne")])
    editor.library.bus.call(EditProject(project_id=editor.id, language="fr", settings=french))
    speed = editor.panel("speakers").cards[1].speed
    speed.stepUp()
    panel = editor.panel("glossary")
    editor.click(panel.glossary.add)
    editor.type("Hafen")
    switch_elsewhere(editor, "fr")
    editor.settle()
    editor.space.commit()
    dubs = editor.project.dubs
    assert [dubs[tag].settings.glossary for tag in ("de", "fr")] == [
        (GlossaryEntry("Hafen", "Hafen"),),
        (GlossaryEntry("Line", "Ligne"),),
    ]
    assert [dubs[tag].settings.part(1).speed for tag in ("de", "fr")] == [1.05, 1]
    assert (panel.title.text(), speed.value()) == ("Glossary for French", 1)
    assert panel.glossary.phrases.texts(0) == ("Line", "Ligne", "")


def test_a_switch_abandons_a_drag(editor):
    editor.grab(editor.point(4000), end := editor.point(4500))
    assert editor.document.draft
    editor.keys("F7")
    editor.let_go(end)
    assert (editor.document.draft, editor.labels()[-1]) == (None, "Switch to Italian")


def test_a_drag_moves_the_window_in_one_language(editor):
    editor.drag(editor.point(4000), editor.point(4500))
    starts = [editor.project.in_language(tag).segments.get(2).start_ms for tag in ("de", "fr")]
    assert starts == [pytest.approx(3500, abs=40), 3000]


def test_pending_translations_and_an_assistants_edits_show_only_in_their_language(editor):
    editor.library.events.publish(PendingChanged(editor.id, (), ((2, "Presto"),), "it"))
    edit = EditSegments(
        project_id=editor.id,
        expected_revision=editor.project.revision,
        request_key="one",
        language="fr",
        operations=[SetText(id=3, target_text="Trois.")],
    )
    editor.library.bus.call(edit, Actor("assistant"))
    assert (editor.shown(2, Column.TRANSLATION), editor.document.highlighted) == ("Zeile 2.", {})
    editor.keys("F7")
    assert editor.shown(2, Column.TRANSLATION) == "Presto"


def test_playing_goes_on_with_the_other_languages_sound(editor, loudspeakers):
    editor.record(dict.fromkeys(range(1, 6), 2000))
    editor.record({5: 500}, "it")
    editor.player.listen_to("dub")
    editor.keys("Space")
    editor.until(lambda: editor.player.position_ms > 200)
    editor.keys("F7")
    editor.until(lambda: len(loudspeakers) == 2 and len(loudspeakers[1].samples) > 4800)
    assert abs(loudspeakers[0].samples).max() > 0.01 > abs(loudspeakers[1].samples).max()
    assert editor.player.rate == 1 and editor.player.position_ms > 200


def test_only_the_edited_lines_are_surveyed_again(editor, monkeypatch):
    surveys = editor.document.findChild(language_progress.LanguageProgress)._surveys.values()
    editor.until(lambda: all(survey.progress and not survey.unsurveyed for survey in surveys))
    asked = []
    monkeypatch.setattr(
        language_progress, "SurveyDub", lambda **given: asked.append(given["ids"]) or SurveyDub(**given)
    )
    editor.library.bus.call(EditSegments(project_id=editor.id, operations=[SetText(id=2, source_text="Other.")]))
    editor.until(lambda: editor.languages.others.text() == "Outdated in French (1), Italian (1)")
    assert asked == [[2]] * 3
    assert editor.languages.current.text() == "0 of 5 ready · 1 outdated · 4 to voice"


def test_lines_that_share_a_recording_are_ready_together(editor):
    same = [SetText(id=2, target_text="fr 1.")]
    editor.library.bus.call(EditSegments(project_id=editor.id, language="fr", operations=same))
    editor.until(lambda: listed(editor)["French"].startswith("0 of 5"))
    editor.record({1: 900}, "fr")
    editor.until(lambda: listed(editor)["French"].startswith("2 of 5"))


def test_a_transcript_gets_its_first_language(open_editor, library):
    project = project_value(2, target_language="")
    library.projects.create(project)
    editor = open_editor(project=project)
    assert (editor.languages.button.text(), listed(editor)) == ("English", {})
    editor.edit_cell(1, Column.SOURCE)
    editor.keys("Ctrl+A")
    editor.type("Hello.")
    editor.languages.switch("fr")
    assert (editor.project.languages, editor.line(1).source_text) == (["fr"], "Hello.")


def test_a_project_files_voice_is_not_heard_until_it_is_allowed(open_editor, library):
    project = project_value(2, voice="server:alto", unconfirmed_engines=("server:alto",))
    library.projects.create(project)
    editor = open_editor(project=project)
    editor.click(editor.panel("speakers").cards[1].listen)
    assert [(one.error.code, one.project_id) for one in editor.session.problems] == [("engineNotConfirmed", project.id)]
