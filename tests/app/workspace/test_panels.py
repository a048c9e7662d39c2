from dataclasses import replace

import pytest

from app.workspace.table.model import Column
from core.commands.providers import SetProviderAddress
from core.model.glossary import GlossaryEntry
from tests.support.media import level_db
from tests.support.models import real_models
from tests.support.projects import project_value
from tests.support.providers import stand_in


def retype(editor, field, text):
    field.setFocus()
    editor.keys("Ctrl+A")
    editor.type(text)


def test_spoken_text_belongs_to_the_line_that_it_was_typed_for(editor):
    editor.click_cell(1)
    panel = editor.panel("line")
    retype(editor, panel.spoken, "Tsai-le")
    editor.keys("Alt+Down")
    assert [editor.line(key).spoken_text for key in (1, 2)] == ["Tsai-le", ""]
    assert panel.spoken.text == ""


def test_a_line_gets_a_new_take_keeps_its_original_and_is_confirmed(open_editor, library):
    project = project_value(2, voice="server:alto")
    project = replace(
        project, transcript={key: line._replace(doubtful=True) for key, line in project.transcript.items()}
    )
    library.projects.create(project)
    editor = open_editor(project=project)
    editor.record({1: 3000})
    editor.click_cell(1)
    panel = editor.panel("line")
    assert panel.facts.text().startswith("3.00 s of speech in 2.00 s, at 1.50×.")
    assert "May be misheard" in panel.advice.text()
    for control in (panel.confirm_source, panel.take, panel.keep):
        editor.click(control)
    line = editor.line(1)
    assert (line.doubtful, line.take, line.keep_original) == (False, 1, True)
    assert editor.shown(1, Column.VOICE) == "Original sound"


def test_space_presses_a_button_that_was_reached_by_keyboard(editor):
    editor.click_cell(1)
    editor.panel("line").take.setFocus()
    editor.keys("Space")
    assert (editor.line(1).take, editor.player.rate) == (1, 0)


def test_speakers_are_added_renamed_sped_up_and_merged(editor):
    panel = editor.panel("speakers")
    editor.click(panel.add)
    retype(editor, panel.cards[2].name, "Ana")
    editor.keys("Return")
    panel.cards[2].speed.setFocus()
    editor.keys("Up", "Up", "Return")
    editor.choose_voice(editor.browse(2), "espeak:de")
    editor.click(panel.cards[1].more)
    editor.choose("Merge into Ana")
    (speaker,) = editor.project.speakers.values()
    part = editor.project.dub.part(speaker.id)
    assert (speaker.name, part.speed, part.voice) == ("Ana", 1.1, "espeak:de")
    assert (list(panel.cards), editor.shown(1, Column.SPEAKER)) == ([2], "Ana")
    editor.table.setFocus()
    editor.keys("Ctrl+Z")
    assert sorted(panel.cards) == [1, 2]


def test_a_voice_is_auditioned_without_moving_the_playhead(open_editor, loudspeakers):
    editor = open_editor(voice="espeak:de")
    editor.click(editor.panel("speakers").cards[1].listen)
    editor.until(lambda: loudspeakers and len(loudspeakers[0].samples) > 14400)
    assert level_db(loudspeakers[0].samples) > -30
    assert (editor.player.position_ms, editor.labels()) == (0, [])


@pytest.mark.slow
def test_a_voice_is_downloaded_for_its_audition(downloads, open_editor, loudspeakers):
    voice = "piper:en_US-ljspeech-medium"
    for name, suffix in (("voice.onnx", "onnx"), ("voice.json", "onnx.json")):
        downloads.files[f"en_US-ljspeech-medium.{suffix}"] = (real_models(voice).path(voice) / name).read_bytes()
    editor = open_editor(voice=voice, target_language="en", source_language="de")
    editor.click(editor.panel("speakers").cards[1].listen)
    assert editor.dialog().windowTitle() == "Download the voice?" and not downloads.requests
    editor.answer(editor.dialog().primary)
    editor.until(lambda: not editor.session.active_jobs)
    assert editor.library.models.is_installed(voice)
    editor.until(lambda: loudspeakers and len(loudspeakers[0].samples) > 14400)
    assert level_db(loudspeakers[0].samples) > -30
    assert not editor.panel("speakers").cards[1].voice.choice.download_bytes


def test_a_providers_voice_is_auditioned(editor, loudspeakers):
    with stand_in("server") as server:
        editor.library.bus.call(SetProviderAddress(provider="server", address=server.url))
        editor.click(editor.panel("speakers").cards[1].listen)
        assert not editor.session.problems
        editor.until(lambda: loudspeakers and len(loudspeakers[0].samples) > 14400)
    assert [request.body["input"] for request in server.requests if request.body] == ["Zeile 1."]
    assert level_db(loudspeakers[0].samples) > -30


def test_names_and_notes_take_no_more_than_can_be_saved(editor):
    panel = editor.panel("glossary")
    for field, too_much in ((panel.terms, "x" * 200), (panel.terms, "\nx" * 500), (panel.notes, "x" * 8000)):
        retype(editor, field, "Ana")
        field.insertPlainText(too_much)
    editor.space.shut()
    assert (editor.project.settings.terms, editor.project.settings.notes) == (("Ana",), "Ana")


def test_the_glossary_is_typed_cell_by_cell(editor):
    panel = editor.panel("glossary")
    editor.click(panel.glossary.add)
    for text in ("Line", "Reihe", "Rye-e"):
        editor.type(text)
        editor.keys("Tab")
    assert editor.project.dub.glossary == (GlossaryEntry("Line", "Reihe", "Rye-e"),)
    assert "glossaryMissed" in editor.document.states[1].problems
    editor.type("line")
    editor.keys("Return")
    assert "“line” is already in the glossary" in panel.glossary.message.text()
    panel.glossary.table.selectRow(0)
    editor.click(panel.glossary.remove)
    assert editor.project.dub.glossary == ()


def test_closing_saves_what_is_being_typed_in_a_panel(open_editor):
    editor = open_editor()
    panel = editor.panel("glossary")
    retype(editor, panel.terms, "Dubroom")
    editor.keys("Return", "Return")
    editor.type(" Ana ")
    retype(editor, panel.notes, "Informal.")
    editor.space.shut()
    assert (editor.project.settings.terms, editor.project.settings.notes) == (("Dubroom", "Ana"), "Informal.")
    editor = open_editor()
    editor.click(editor.panel("glossary").glossary.add)
    editor.type("Half")
    editor.space.shut()
    assert editor.project.dub.glossary == (GlossaryEntry("Half", "Half"),)


def test_settings_are_saved_as_they_are_chosen_and_follow_undo(editor):
    panel = editor.panel("settings")
    for name, value in (("speaker_count", 3), ("model", "whisper-tiny"), ("translator", "t5-small")):
        editor.pick(panel.pickers[name], value)
    retype(editor, panel.numbers["duck_db"], "-9")
    editor.table.setFocus()
    settings = editor.project.settings
    assert (settings.speaker_count, settings.model, editor.project.dub.translator) == (3, "whisper-tiny", "t5-small")
    assert settings.duck_db == -9
    editor.keys("Ctrl+Z", "Ctrl+Z")
    assert (panel.pickers["translator"].value, panel.numbers["duck_db"].value()) == ("", -18)
    assert len(editor.labels()) == 4


def test_transcribing_again_is_confirmed_first(editor):
    editor.click(editor.panel("settings").transcribe)
    assert "New lines will replace" in editor.dialog().message.text()
    editor.answer(editor.dialog().dismiss)
    assert not editor.library.jobs.recent()


def test_a_lines_speed_and_volume_are_set_and_belong_to_that_line(editor):
    editor.record({1: 1800, 2: 1800})
    editor.click_cell(1)
    panel = editor.panel("line")
    assert panel.speed.text() == "Automatic"
    panel.speed.setFocus()
    editor.keys("Up", "Down", "Down", "Down", "Down")
    panel.volume.setFocus()
    editor.keys("Down", "Down")
    editor.click_cell(2)
    first, second = editor.line(1), editor.line(2)
    assert (first.speed, first.gain_db, second.speed, second.gain_db) == (0.8, -2, None, 0)
    assert (first.window_ms, editor.shown(1, Column.VOICE)) == (2250, "Voiced\n0.80×")
    assert (panel.speed.text(), panel.volume.value()) == ("Automatic", 0)


def test_the_line_panel_names_doubtful_words_and_says_how_the_text_will_be_read(open_editor, library):
    project = project_value(2, voice="espeak:de")
    lines = {key: line._replace(doubtful=True, doubts=((0, 4),)) for key, line in project.transcript.items()}
    library.projects.create(project := replace(project, transcript=lines))
    editor = open_editor(project=project)
    editor.click_cell(1)
    panel = editor.panel("line")
    assert "In doubt: “Line”" in panel.advice.text()
    assert not panel.reading.isVisible()
    retype(editor, panel.spoken, "Heinrich VIII. kam.")
    editor.keys("Return")
    assert panel.reading.text().casefold() == "the voice says: “heinrich der achte kam.”"
