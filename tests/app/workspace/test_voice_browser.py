from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QLineEdit

from app.dialogs.base import FittedDialog, MessageBox
from app.dialogs.voices import view
from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.providers import GiveConsent, SetProviderAddress, SetProviderKey
from core.engines.models.packages import catalog_data
from core.model.project import Speaker
from tests.support.media import level_db
from tests.support.models import real_models
from tests.support.projects import project_value
from tests.support.providers import KEY, MemoryKeyring, stand_in, using_keyring
from tests.support.samples import mp3
from tests.support.window import Person

LJSPEECH = "piper:en_US-ljspeech-medium"
ENGLISH = {"target_language": "en", "source_language": "de"}


def shown(browser):
    return [voice.id for voice in browser.rows.shown]


def spoken(browser, voice):
    return browser.rows.index(browser.rows.place(voice)).data(Qt.ItemDataRole.AccessibleTextRole)


def heard(editor, listener, loudspeakers, count=1):
    editor.until(lambda: len(loudspeakers) == count and listener.state == "idle")
    return loudspeakers[-1].samples


def add_voice(editor, browser, voice):
    editor.click(browser.another)
    dialog = next(one for one in browser.findChildren(FittedDialog) if one.isVisible())
    dialog.findChild(QLineEdit).setText(voice)
    dialog.accept()
    editor.settle()


def pitch_hz(samples):
    frames = samples[: len(samples) // 2400 * 2400].reshape(-1, 2400)
    frames = frames[frames.std(axis=1) > 0.1]
    likeness = np.fft.irfft(np.abs(np.fft.rfft(frames, 4800)) ** 2)[:, 160:800]
    return 48000 / (160 + np.median(likeness.argmax(axis=1)))


def test_a_voice_is_found_and_chosen_from_the_keyboard(editor):
    editor.panel("speakers").cards[1].voice.setFocus()
    editor.keys("Space")
    browser = editor.front()
    editor.type("KERST")
    assert shown(browser) and all("kerstin" in voice for voice in shown(browser))
    editor.keys("Down")
    editor.keys(*"espeak")
    assert (browser.bar.search.text(), shown(browser)) == ("espeak", ["espeak:de"])
    assert not Person.nameless(None, browser)
    editor.keys("Return")
    assert editor.project.dub.part(1).voice == "espeak:de"


def test_tab_goes_through_the_browser_from_top_to_bottom(open_editor):
    editor = open_editor(voice="espeak:de")
    browser = editor.browse(1)
    bar = browser.bar
    for widget in (bar.accent, bar.register, bar.licence, bar.installed, bar.provider, browser.list, browser.line):
        editor.keys("Tab")
        assert widget.hasFocus()


def test_women_are_found_by_that_word(editor):
    browser = editor.browse(1)
    editor.type("woman")
    assert {voice.register for voice in browser.rows.shown} == {"high"}


def test_the_browser_closes_when_someone_else_changes_the_language(editor):
    browser = editor.browse(1)
    closed = []
    browser.rejected.connect(lambda: closed.append(True))
    editor.library.bus.call(EditProject(project_id=editor.id, settings=SettingsPatch(target_language="fr")))
    editor.until(lambda: closed)


def test_a_failed_download_is_explained_and_can_be_tried_again(downloads, editor):
    browser = editor.browse(1)
    editor.type("thorsten medium")
    editor.click(browser.hear)
    editor.until(lambda: "couldn't be downloaded" in browser.note.text())
    editor.settle()
    assert browser.hear.text().startswith("Download ") and browser.player.state == "idle"


def test_a_download_is_cancelled_from_the_browser(downloads, editor, loudspeakers):
    downloads.files["de_DE-thorsten-medium.onnx.json"], downloads.stall_after = b" " * 4000, 10
    browser = editor.browse(1)
    editor.type("thorsten medium")
    editor.click(browser.hear)
    assert browser.hear.text() == "Cancel the download"
    editor.click(browser.hear)
    editor.until(lambda: browser.hear.text().startswith("Download "))
    assert browser.player.state == "idle" and not loudspeakers


def test_nothing_is_chosen_by_escape_or_from_an_empty_list(editor):
    browser = editor.browse(1)
    editor.type("no such voice")
    editor.keys("Return")
    assert browser.isVisible() and not browser.primary.isEnabled() and not browser.hear.isEnabled()
    editor.keys("Escape")
    assert editor.labels() == []


def test_each_filter_narrows_the_list(downloads, open_editor):
    editor = open_editor(**ENGLISH)
    browser = editor.browse(1)
    everything = len(shown(browser))
    for picker, value, holds in (
        (browser.bar.accent, "en-GB", lambda voice: voice.accent == "en-GB"),
        (browser.bar.register, "low", lambda voice: voice.pitch_hz < 155),
        (browser.bar.licence, "cleared", lambda voice: voice.terms.commercial == "cleared"),
        (browser.bar.installed, True, lambda voice: voice.id.startswith("espeak:")),
        (browser.bar.installed, False, lambda voice: voice.download_bytes),
        (browser.bar.provider, "OpenAI", lambda voice: voice.id.startswith("openai:")),
    ):
        picker.setCurrentIndex(picker.findData(value))
        picker.activated.emit(picker.currentIndex())
        assert 0 < len(shown(browser)) < everything and all(map(holds, browser.rows.shown))
        assert browser.bar.count.text() == f"{len(shown(browser))} of {everything}"
        browser.bar.clear()
        assert len(shown(browser)) == everything


def test_every_speaker_of_a_large_model_is_listed_and_only_those_in_sight_are_painted(open_editor, monkeypatch):
    editor, key, painted = open_editor(**ENGLISH), "en_US-libritts_r-medium", set()
    traits = view.traits_text
    monkeypatch.setattr(view, "traits_text", lambda voice: painted.add(voice.id) or traits(voice))
    browser = editor.browse(1)
    speakers = [f"piper:{key}:{name}" for name in catalog_data("piper")[key][2]]
    assert len(speakers) > 900 and set(speakers) <= set(shown(browser))
    assert len({browser.rows.voices[voice].name for voice in speakers}) == len(speakers)
    browser.grab()
    assert 0 < len(painted) < 30
    editor.choose_voice(browser, speakers[-1])
    assert editor.project.dub.part(1).voice == speakers[-1]


def test_the_nearest_voice_and_other_speakers_voices_come_first(open_editor, library):
    project = project_value(2, voice=LJSPEECH, **ENGLISH)
    dub = project.dubs["en"]
    parts = dub.settings.parts | {2: replace(dub.settings.part(1), voice="espeak:en-US")}
    speakers = {1: Speaker(1, "<b>Ana</b>", 108), 2: Speaker(2, "<i>Bo & Co</i>")}
    project = replace(
        project, speakers=speakers, dubs={"en": replace(dub, settings=replace(dub.settings, parts=parts))}
    )
    library.projects.create(project)
    browser = open_editor(project=project).browse(1)
    current, nearest, taken = shown(browser)[:3]
    assert (current, nearest, taken) == (LJSPEECH, "piper:en_US-norman-medium", "espeak:en-US")
    assert "Current" in spoken(browser, current) and "Nearest in pitch" in spoken(browser, nearest)
    assert "Used by <i>Bo & Co</i>" in spoken(browser, taken)
    assert all(words in spoken(browser, nearest) for words in ("Low voice", "United States", "Commercial use", " MB"))
    assert {label.textFormat() for label in browser.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_a_sample_is_fetched_only_when_it_is_played_and_only_once(downloads, editor, loudspeakers):
    downloads.files["speaker_0.mp3"] = mp3(0.4, hz=200)
    browser = editor.browse(1)
    editor.type("thorsten medium")
    editor.keys("Down")
    assert not downloads.requests
    QTest.mouseClick(browser.list.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(24, 24))
    assert pitch_hz(heard(editor, browser.player, loudspeakers)) == pytest.approx(200, abs=3)
    editor.keys("Space")
    assert browser.player.state == "playing"
    editor.keys("Space")
    assert browser.player.state == "idle"
    assert len(downloads.requests) == 1 and not editor.session.active_jobs and editor.labels() == []


def test_a_missing_sample_is_explained_beside_the_list(downloads, editor, loudspeakers):
    browser = editor.browse(1)
    editor.type("thorsten medium")
    editor.click(browser.sample)
    assert browser.note.text() == "The publisher has no sample of Thorsten. Download the voice to hear it."
    assert not loudspeakers and not editor.session.problems and browser.player.state == "idle"


@pytest.mark.slow
def test_a_downloaded_voice_says_the_speakers_line_and_keeps_its_place(downloads, open_editor, loudspeakers):
    for name, suffix in (("voice.onnx", "onnx"), ("voice.json", "onnx.json")):
        downloads.files[f"en_US-ljspeech-medium.{suffix}"] = (real_models(LJSPEECH).path(LJSPEECH) / name).read_bytes()
    editor = open_editor(voice="espeak:en-US", **ENGLISH)
    browser = editor.browse(1)
    browser.list.setCurrentIndex(browser.rows.index(browser.rows.place(LJSPEECH)))
    order = shown(browser)
    assert browser.hear.text().startswith("Download 6") and browser.line.text() == "Zeile 1."
    editor.click(browser.hear)
    assert level_db(heard(editor, browser.player, loudspeakers)) > -30
    assert (shown(browser), browser.list.voice.id, browser.hear.text()) == (order, LJSPEECH, "Hear this line")


def test_an_audition_has_the_speakers_speed_and_pitch_shift(open_editor, loudspeakers):
    editor = open_editor(voice="espeak:de")
    card = editor.panel("speakers").cards[1]
    sounds = []
    for speed, shift in ((1, 0.0), (1, 3.0), (1.6, 0.0)):
        card.speed.setValue(speed)
        card.speed.editingFinished.emit()
        editor.pick(card.shift, shift)
        browser = editor.browse(1)
        browser.line.setText("Morgen wollen wir malen.")
        editor.click(browser.hear)
        sounds.append(heard(editor, browser.player, loudspeakers, len(sounds) + 1))
        editor.answer(browser.dismiss)
    plain, raised, fast = sounds
    assert 12 * np.log2(pitch_hz(raised) / pitch_hz(plain)) == pytest.approx(3, abs=0.7)
    assert len(fast) < 0.8 * len(plain)


def test_the_pitch_shift_is_set_and_given_back(open_editor):
    editor = open_editor(voice="espeak:de")
    shift = editor.panel("speakers").cards[1].shift
    editor.pick(shift, -1.5)
    part = editor.project.dub.part(1)
    assert (part.pitch_shift, part.shift_chosen, shift.currentText()) == (-1.5, True, "−1.5 semitones")
    editor.pick(shift, "auto")
    assert (editor.project.dub.part(1).shift_chosen, shift.currentText()) == (False, "Automatic")


def test_a_provider_bills_only_after_saying_so_and_once_for_a_line(editor, loudspeakers):
    with using_keyring(MemoryKeyring()), stand_in("elevenlabs") as server:
        editor.library.bus.call(SetProviderAddress(provider="elevenlabs", address=server.url))
        editor.library.bus.call(SetProviderKey(provider="elevenlabs", key=KEY))
        editor.library.bus.call(GiveConsent(provider="elevenlabs"))
        browser = editor.browse(1)
        add_voice(editor, browser, "elevenlabs:rachel")
        bill = "ElevenLabs will bill for speaking about 8 characters."
        assert browser.note.text().startswith(bill)
        editor.click(browser.hear)
        question = browser.findChild(MessageBox)
        assert question.message.text().startswith(bill) and not server.requests
        question.accept()
        heard(editor, browser.player, loudspeakers)
        editor.click(browser.hear)
        heard(editor, browser.player, loudspeakers, 2)
    assert len(server.requests) == 1


def test_a_providers_voice_is_shifted_without_asking_it_again(editor, loudspeakers):
    card, listener = editor.panel("speakers").cards[1], editor.panel("speakers").auditions.voice_player
    with stand_in("server") as server:
        editor.library.bus.call(SetProviderAddress(provider="server", address=server.url))
        editor.click(card.listen)
        plain = heard(editor, listener, loudspeakers)
        editor.pick(card.shift, -2.0)
        editor.click(card.listen)
        lowered = heard(editor, listener, loudspeakers, 2)
    peaks_hz = [np.abs(np.fft.rfft(sound, 48000)).argmax() for sound in (plain, lowered)]
    assert 12 * np.log2(peaks_hz[1] / peaks_hz[0]) == pytest.approx(-2, abs=0.2)
    assert len(lowered) == pytest.approx(len(plain), rel=0.05)
    assert len([request for request in server.requests if request.body]) == 1


def test_a_voice_that_no_list_offers_is_named_by_its_id(editor):
    browser = editor.browse(1)
    add_voice(editor, browser, "nobody:nothing")
    assert len(editor.session.problems) == 1 and "nobody:nothing" not in shown(browser)
    add_voice(editor, browser, "server:bass")
    editor.answer(browser.primary)
    assert editor.project.dub.part(1).voice == "server:bass"


def test_the_speakers_menu_opens_cloning(editor):
    editor.click(editor.panel("speakers").cards[1].more)
    editor.choose("Clone this voice…")
    assert type(editor.dialog()).__name__ == "CloneDialog"
    editor.dialog().reject()
