"""Hearing a voice say one of its speaker's lines."""

from functools import partial
from itertools import chain

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from app.dialogs.base import MessageBox
from app.formatting import size_text
from app.workspace.document import Document
from app.workspace.preview.player import Player
from core.commands.base import Reply
from core.commands.models import InstallModels
from core.commands.preview import MixAudition, PreviewMix
from core.events import JobChanged
from core.messages import tr
from core.model.job import Job
from core.model.speech import speakable

_LONGEST_TEXT = 200


class Auditions(QObject):
    def __init__(self, document: Document, player: Player) -> None:
        super().__init__(document)
        self._document, self._player = document, player
        self._latest: MixAudition | None = None
        self._download_id = ""
        document.language_changed.connect(self._forget)
        document.session.event_received.connect(self._follow)

    def play(self, speaker_id: int, voice: str, speed: float, download_bytes: int) -> None:
        document = self._document
        own = (row for row in chain(document.selected(), document.project.segments) if row.speaker_id == speaker_id)
        texts = (speakable(row.target_text) for row in chain(own, document.project.segments))
        text = next(filter(None, texts), "1, 2, 3, 4, 5.")  # A voice can read digits in any language.
        self._latest = MixAudition(project=document.project, voice=voice, speed=speed, text=text[:_LONGEST_TEXT])
        if download_bytes:
            install = partial(document.send, InstallModels(model_ids=[voice]), self._await_download)
            text = tr(
                "This voice is a download of {size}, which is kept for next time.", size=size_text(download_bytes)
            )
            MessageBox(QApplication.activeWindow(), tr("Download the voice?"), text, tr("Download"), install).open()
        else:
            self._say()

    def _forget(self) -> None:
        self._latest = None

    def _await_download(self, reply: Reply[Job]) -> None:
        self._download_id = reply.data.id

    def _follow(self, event: object) -> None:
        if isinstance(event, JobChanged) and event.job.id == self._download_id and event.job.state == "succeeded":
            self._say()

    def _say(self) -> None:
        def hear(reply: Reply[PreviewMix]) -> None:
            if command is self._latest:
                self._player.play_aside(reply.data)

        if (command := self._latest) and not self._document.closed.is_set():
            self._document.send(command, hear)
