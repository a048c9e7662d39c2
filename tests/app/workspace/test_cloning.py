"""The dialog in which a person hears a speaker's sample, gives permission and clones the voice."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from app.dialogs.base import MessageBox
from app.dialogs.clones import ClonesDialog
from app.settings.providers import ProvidersPage
from app.workspace.panels.cloning import CloneDialog
from core.commands.projects.library import DeleteProject
from tests.support.cloning import add_talk, clone_command, cloner, write_talk
from tests.support.providers import Answer, wav_seconds

SEND = "Send the sample and clone"


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return write_talk(tmp_path_factory.mktemp("talk") / "talk.wav")


@pytest.fixture
def editor(open_editor, library, talk):
    return open_editor(project=add_talk(library, talk, voice="server3:alto"))


def opened(editor, speaker_id=1):
    (dialog := CloneDialog(editor.window, editor.document, editor.player, speaker_id)).open()
    editor.settle()
    return dialog


def button(within, text):
    return next((one for one in within.findChildren(QPushButton) if one.text() == text and one.isVisible()), None)


def words(within):
    return "\n".join(label.text() for label in within.findChildren(QLabel) if label.isVisible())


def answer(editor, text):
    question = editor.until(lambda: isinstance(front := QApplication.activeModalWidget(), MessageBox) and front)
    said = words(question)
    editor.click(button(question, text))
    editor.settle()
    return said


def test_the_sample_that_is_heard_is_sent_after_permission_and_consent(editor, library, loudspeakers):
    with cloner(library, "elevenlabs", consent=False) as cloud:
        dialog = opened(editor)
        assert f"sends this voice sample once to {cloud.server.url}" in words(dialog)
        assert not dialog.permission.isChecked() and not button(dialog, SEND).isEnabled()
        editor.click(dialog.permission)
        for number in range(6):
            dialog.sample.lines.topLevelItem(number).setCheckState(0, Qt.CheckState.Unchecked)
        assert "8.0 s. Choose from 10 to 20 s." in words(dialog) and not button(dialog, SEND).isEnabled()
        dialog.sample.lines.topLevelItem(10).setCheckState(0, Qt.CheckState.Checked)
        editor.click(button(dialog, "Hear the sample"))
        editor.until(lambda: loudspeakers and loudspeakers[0].samples.any())
        editor.click(button(dialog, SEND))
        assert not cloud.server.requests
        assert "voice sample" in answer(editor, "Allow")
        assert [wav_seconds(sample) for sample in cloud.samples] == [11]
        assert sorted(editor.labels()) == ["Change a voice sample", "Use a cloned voice"]
        assert (field := editor.panel("speakers").cards[1].voice).currentText() == "Ana, cloned · ElevenLabs"

        dialog = opened(editor)
        assert button(dialog, "Use this clone").isEnabled() and not dialog.permission.isVisible()
        editor.click(button(dialog, "Delete clone…"))
        assert "keep their recordings" in answer(editor, "Delete")
        assert not cloud.voices and not button(dialog, SEND).isEnabled()
        dialog.reject()
        assert len(editor.labels()) == 2
        assert field.currentText() == "Deleted clone · ElevenLabs"


def test_the_work_outlives_its_dialog(editor, library, session):
    with cloner(library, "server") as server:
        server.after_upload = Answer(wait=(reply := threading.Event()))
        dialog = opened(editor)
        editor.click(dialog.permission)
        for _ in range(2):
            button(dialog, SEND).click()
        dialog.reject()
        reply.set()
        editor.settle()
        assert session.notes == ["Ana now has their cloned voice, in every language."] and len(server.samples) == 1


def test_the_dialog_says_what_is_missing(editor):
    dialog = opened(editor, 2)
    assert "needs 10 s of Ben" in words(dialog) and "Settings → Providers" in words(dialog)
    assert not button(dialog, SEND)
    dialog.reject()


def test_settings_deletes_the_clone_of_a_deleted_project(editor, library, session, talk, qtbot):
    with cloner(library, "server") as server:
        project = add_talk(library, talk)
        library.bus.call(clone_command(library, project.id, server))
        library.bus.call(DeleteProject(project_id=project.id))
        qtbot.addWidget(page := ProvidersPage(session))
        page.show()
        editor.click(button(page, "Cloned voices…"))
        dialog = page.findChild(ClonesDialog)
        assert dialog.list.topLevelItem(0).text(0) == "Ana"
        editor.click(button(dialog, "Delete clone…"))
        answer(editor, "Delete")
        assert not server.voices and "no cloned voices" in words(dialog)
        dialog.reject()
