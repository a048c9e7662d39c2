"""The waveforms that the timeline draws, read in the background."""

import threading

from PySide6.QtCore import QObject, Signal

from app.workspace.document import Document
from app.workspace.preview.player import Player
from core.commands.base import Reply
from core.commands.preview import ReadRecordingWaveforms, ReadWaveform
from core.errors import Code, DubroomError
from core.media.waveform import Waveform
from core.messages import tr
from core.model.change import Change

_MOST_RECORDINGS = 2000


class Waveforms(QObject):
    changed = Signal()

    def __init__(self, document: Document, player: Player) -> None:
        super().__init__(document)
        self.original: Waveform | None = None
        self.note = ""
        """The reason why there is no `original`, to be shown in its place."""
        self.recordings: dict[str, Waveform | None] = {}
        self._document, self._player = document, player
        self._stop = threading.Event()
        self._reading_recordings = False
        player.source_opened.connect(lambda: self._read_original())
        player.background_changed.connect(lambda: self._read_original(keep=True))
        document.changed.connect(self._follow)

    def read_recordings(self, keys: list[str]) -> None:
        """Read one batch at a time. Each redraws the timeline, which then asks for whatever it still lacks."""

        def read(reply: Reply[dict[str, Waveform]]) -> None:
            self._reading_recordings = False
            if len(self.recordings) > _MOST_RECORDINGS:
                self.recordings.clear()
            self.recordings |= {key: reply.data.get(key) for key in keys}
            self.changed.emit()

        if keys and not self._reading_recordings:
            self._reading_recordings = True
            self._document.send(ReadRecordingWaveforms(project=self._document.project, keys=keys), read)

    def close(self) -> None:
        self._stop.set()

    def _follow(self, change: Change) -> None:
        if change.settings and change.settings[0].audio_track != change.settings[1].audio_track:
            self._read_original()

    def _read_original(self, *, keep: bool = False) -> None:
        """With `keep`, the waveform that is drawn stays until the new one is read."""
        self._stop.set()
        self._stop = stop = threading.Event()

        def show(waveform: Waveform | None, note: str = "") -> None:
            if not stop.is_set():
                self.original, self.note = waveform, note
                self.changed.emit()

        def read(reply: Reply[Waveform]) -> None:
            show(reply.data)
            self._player.remix()  # The source's loudness is known now, and the dub should match it.

        def failed(error: DubroomError) -> None:
            show(None, tr("The source has no sound.") if error.code is Code.NO_AUDIO else error.message)

        if self._player.source:
            show(self.original if keep else None, tr("Reading the sound…"))
            command = ReadWaveform(project=self._document.project, stop=stop)
            self._document.send(command, read, failed)
        else:
            show(None, tr("The source is missing."))
