import json

import pytest
from keyring.backends import fail
from PySide6.QtWidgets import QApplication

import resources
from app.dialogs.plan import PlanDialog
from app.settings.dialog import SettingsDialog
from app.theme import theme
from core import __version__
from mcp_bridge.endpoint import descriptor_file
from tests.support.assistant import Assistant
from tests.support.models import real_models
from tests.support.projects import add_project
from tests.support.providers import KEY, MemoryKeyring, stand_in, using_keyring

TITLES = ["General", "New projects", "Models", "Providers", "File access", "Storage", "MCP", "About"]


@pytest.fixture(autouse=True)
def keyring():
    with using_keyring(MemoryKeyring()) as backend:
        yield backend


def open_page(person, title):
    if not isinstance(person.front, SettingsDialog):
        person.press("Ctrl+,")
    dialog = person.dialog(SettingsDialog)
    person.click_row(dialog.sidebar, TITLES.index(title))
    return dialog.page


def test_every_page_has_names_for_its_controls(person):
    for title in TITLES:
        assert not person.nameless(open_page(person, title))
    assert f"Version {__version__}" in person.words()


def test_the_theme_and_the_exports_folder_change_at_once(person, library, tmp_path):
    page = open_page(person, "General")
    person.pick(page.theme, "Dark")
    assert theme.is_dark and person.window.grab().toImage().pixelColor(5, 400).lightness() < 60
    (tmp_path / "mine").mkdir()
    person.click("Change…")
    person.choose_file(tmp_path / "mine")
    assert page.folder.text() == library.settings.read().exports_folder == str(tmp_path / "mine")


def test_another_language_rebuilds_the_window_where_it_was(person, library, clip, tmp_path, monkeypatch):
    (tmp_path / "translations").mkdir()
    (tmp_path / "translations" / "es.po").write_text('msgid "Close"\nmsgstr "Cerrar"\n')
    monkeypatch.setattr("core.messages.resources", type("Resources", (), {"FOLDER": tmp_path}))
    project = add_project(library, 2, clip)
    person.open(project)
    person.pick(open_page(person, "General").language, "Español")
    person.click("Cerrar")
    assert person.wait(lambda: person.window.project_page).project.id == project.id
    assert QApplication.translate("QPlatformTheme", "Cancel") == "Cancelar"


@pytest.mark.slow
def test_a_model_is_installed_from_disk_and_removed(downloads, person, library):
    voice = "piper:en_US-ljspeech-medium"
    folder = real_models(voice).path(voice)
    page = open_page(person, "Models")
    person.type(page.search, "english ljspeech medium")
    person.click("Install")
    person.finish_jobs()
    assert downloads.requests and "download" in page.job_row.error.text()
    assert person.button("Help") and not person.button("Show models…")
    person.click("Install from disk…")
    person.menu("folder")
    person.choose_file(folder)
    person.finish_jobs()
    assert library.models.is_installed(voice) and page.models.currentItem().text(3) == "Installed"
    person.click("Remove…")
    person.click("Remove")
    assert not library.models.is_installed(voice) and page.models.currentItem().text(3) == ""


def test_what_belongs_to_no_project_is_measured_and_cleared_only_after_asking(person, library):
    project = add_project(library)
    (run := library.folder / "runs" / "abandoned").mkdir(parents=True)
    (run / "recording.wav").write_bytes(bytes(48_000))
    open_page(person, "Storage")
    assert "In all: 48 kB" in person.words()
    person.click("Clear…")
    assert "would be paid for again" in person.dialog().message.text()
    person.press("Return")
    assert run.exists()
    person.click("Clear…")
    person.click("Clear")
    assert not run.exists() and "nothing to clear" in person.words() and not person.button("Clear…").isEnabled()
    assert [card.id for card in library.projects.cards()] == [project.id]


def test_a_key_is_saved_in_the_keyring_and_tested(person, keyring):
    page = open_page(person, "Providers")
    with stand_in("openai") as server:
        person.type(page.address, server.url)
        person.type(page.key, "wrong")
        person.click("Save and test")
        if person.button("Allow"):
            person.click("Allow")
        assert page.outcome.property("tone") == "danger"
        person.type(page.key, KEY)
        person.click("Save and test")
    assert "OpenAI works" in person.words() and KEY in str(keyring.secrets) and not page.key.text()
    person.click("Remove")
    assert KEY not in str(keyring.secrets)


def test_consent_is_given_only_by_its_button_and_can_be_withdrawn(person, library):
    open_page(person, "Providers")
    person.click("Review and allow…")
    assert "api.openai.com" in person.dialog().message.text()
    person.press("Return")
    assert not library.settings.read().consents
    person.click("Review and allow…")
    person.click("Allow")
    assert list(library.settings.read().consents) == ["openai"]
    person.click("Withdraw")
    assert not library.settings.read().consents


def test_a_dub_that_needs_consent_asks_for_it_and_then_for_the_key(person, library, clip):
    person.open(add_project(library, 2, clip, voice="elevenlabs:abc"))
    person.click("Dub")
    person.click("Dub", person.dialog(PlanDialog))
    assert "ElevenLabs" in person.dialog().windowTitle()
    person.click("Allow")
    person.click("Set up providers…")
    assert person.dialog(SettingsDialog).page.providers.currentItem().text() == "ElevenLabs"
    assert not library.jobs.recent()


def test_without_a_keyring_it_says_so(person):
    with using_keyring(fail.Keyring()):
        open_page(person, "Providers")
        assert "no keyring" in person.words()


def test_access_is_added_and_revoked(person, library, tmp_path):
    (tmp_path / "films").mkdir()
    page = open_page(person, "File access")
    person.click("Add a folder…")
    person.choose_file(tmp_path / "films")
    assert library.grants.covers(tmp_path / "films" / "new.mp4", writing=True)
    person.click_row(page.grants, 0)
    person.click("Revoke")
    assert not library.grants.all() and not page.grants.topLevelItemCount()


def test_an_assistant_connects_once_allowed_and_asks_for_a_file(person, library):
    open_page(person, "MCP")
    assert "Off." in person.words() and not descriptor_file(library.folder).exists()
    person.click("Let AI assistants use Dubroom (MCP)")
    assert "Waiting for an assistant" in person.words()
    person.click("Copy for VS Code")
    assert json.loads(QApplication.clipboard().text())["servers"]["dubroom"]["args"][-1] == "--mcp"
    with Assistant(library.folder) as assistant:
        person.wait(lambda: "Connected." in person.words())
        for expected in ("declined", "granted"):
            answer = assistant.start("request_access", reason="To <b>dub</b> it.")
            person.wait(lambda: "Test host says:\nTo <b>dub</b> it." in person.words())
            person.click("Decline" if expected == "declined" else "Choose a file…")
            if expected == "granted":
                person.choose_file(resources.SAMPLE_VIDEO)
            assert answer.result(30).structured_content["data"]["state"] == expected
    assert [grant.path for grant in library.grants.all()] == [str(resources.SAMPLE_VIDEO)]
    person.click("Let AI assistants use Dubroom (MCP)")
    assert "Off." in person.words() and not descriptor_file(library.folder).exists()
