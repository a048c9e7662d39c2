"""Hearing a voice say one of its speaker's lines."""

from dataclasses import replace
from functools import partial
from itertools import chain

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from app.dialogs.voices.player import VoicePlayer, confirm_download
from app.dialogs.voices.role import Role
from app.workspace.document import Document
from app.workspace.preview.player import Player
from core.commands.voices import VoiceChoice
from core.dubbing.casting import shift_with
from core.model.segment import SpeakerId
from core.model.speech import speakable


def role_of(document: Document, speaker_id: SpeakerId) -> Role:
    """What a voice is tried out with. The line is the speaker's selected one, their first, or else anyone's."""
    project = document.project
    speaker = project.speakers[speaker_id]
    own = (row for row in chain(document.selected(), project.segments) if row.speaker_id == speaker_id)
    texts = (speakable(row.spoken_text or row.target_text) for row in chain(own, project.segments))
    taken: dict[str, list[str]] = {}
    for other in project.speakers.values():
        if other.id != speaker_id:
            taken.setdefault(project.dub.part(other.id).voice, []).append(other.name)
    return Role(
        (project.language,),
        next(filter(None, texts), ""),
        project.id,
        speaker.name,
        speaker.pitch_hz,
        project.dub.part(speaker_id).speed,
        partial(shift_with, project, speaker_id),
        taken,
    )


class Auditions(QObject):
    """An audition and the preview never sound together."""

    def __init__(self, document: Document, player: Player, panel: QWidget) -> None:
        super().__init__(panel)
        self.speaker_id: SpeakerId | None = None
        self.voice_player = VoicePlayer(document.session, panel)
        self._document, self._player, self._panel = document, player, panel
        self.voice_player.failed.connect(document.session.notify)
        self.voice_player.changed.connect(self._pause_preview)
        document.language_changed.connect(self.voice_player.stop)
        player.state_changed.connect(self._stop_for_preview)

    def toggle(self, speaker_id: SpeakerId, voice: VoiceChoice, speed: float) -> None:
        """Play a line of the speaker's, or stop the one that is playing."""
        was_theirs = self.voice_player.state != "idle" and self.speaker_id == speaker_id
        self.voice_player.stop()
        self.speaker_id = speaker_id
        if was_theirs:
            return
        play = partial(self.voice_player.play_line, voice, replace(role_of(self._document, speaker_id), speed=speed))
        if voice.download_bytes:
            confirm_download(self._panel.window(), voice, play)
        else:
            play()

    def silence(self) -> None:
        self.voice_player.stop()
        self._player.pause()

    def _pause_preview(self) -> None:
        if self.voice_player.state == "playing":
            self._player.pause()

    def _stop_for_preview(self) -> None:
        if self._player.rate and self.voice_player.state == "playing":
            self.voice_player.stop()
