"""Hearing one voice at a time: its publisher's sample, or a line of the speaker's.

Nothing is fetched, downloaded or billed until a person asks for it, and a provider's first charge is confirmed.
"""

import threading
from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from app import sound
from app.dialogs.base import MessageBox
from app.dialogs.voices.role import Role
from app.formatting import size_text, with_model_names
from app.session import Session
from core.commands.base import Command, Reply
from core.commands.models import Audition, InstallModels
from core.commands.preview import PreviewMix
from core.commands.voices import FetchSample, VoiceChoice
from core.errors import DubroomError
from core.events import Event, JobChanged
from core.media.memory_sound import MemorySound
from core.messages import tr
from core.model.job import Job

State = Literal["idle", "downloading", "preparing", "playing"]

_TICK_MS = 15
_KEPT = 24
"""How many sounds stay in memory, so that comparing voices is instant and is paid for once."""


def billing_text(voice: VoiceChoice, text: str) -> str:
    return tr("{name} will bill for speaking about {count} characters.", name=voice.provider, count=len(text))


def confirm_download(parent: QWidget, voice: VoiceChoice, download: Callable[[], object]) -> None:
    text = tr("This voice is a download of {size}, which is kept for next time.", size=size_text(voice.download_bytes))
    MessageBox(parent, tr("Download the voice?"), text, tr("Download"), download).open()


class VoicePlayer(QObject):
    changed = Signal()
    failed = Signal(str)
    """Carries a message for the person. A refusal that has a remedy is reported to the session instead."""
    download_started = Signal(object)
    """Carries the job."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.state: State = "idle"
        self.voice = ""
        """The voice that `state` is about."""
        self._session, self._widget = session, parent
        self._heard: dict[str, bytes] = {}
        self._may_bill: set[str] = set()
        self._wanted = ""
        self._asked: set[str] = set()
        self._abandoned = threading.Event()
        self._download: tuple[str, Callable[[], object]] | None = None
        self._installs: dict[str, Job] = {}
        self._sound: sound.Playback | None = None
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        session.event_received.connect(self._follow)

    def play_sample(self, voice: VoiceChoice) -> None:
        self._request(voice, FetchSample(voice=voice.id))

    def play_line(self, voice: VoiceChoice, role: Role) -> None:
        """It first downloads a voice that isn't installed, so the caller must have named the size."""
        audition = role.audition(voice)
        say = partial(self._request, voice, audition, role.shift_with(voice.id) if voice.at_provider else 0.0)

        def agree() -> None:
            self._may_bill.add(voice.provider)
            say()

        if voice.download_bytes:
            self._install(voice, say)
        elif voice.is_billed and voice.provider not in self._may_bill:
            text = billing_text(voice, audition.text) + " " + tr("It bills again for each new line or voice.")
            question = MessageBox(self._widget.window(), tr("Pay to hear this voice?"), text, tr("Hear it"), agree)
            question.prefer_dismissal()
            question.open()
        else:
            say()

    def stop(self) -> None:
        """A download goes on as a job, but is no longer heard when it ends."""
        self._timer.stop()
        self._wanted, self._download = "", None
        if self._sound:
            for thread in self._sound.stop():
                thread.join()
            self._sound = None
        self._enter("idle", "")

    def close(self) -> None:
        self.stop()
        self._abandoned.set()

    def _enter(self, state: State, voice: str) -> None:
        self.state, self.voice = state, voice
        self.changed.emit()

    def _install(self, voice: VoiceChoice, then: Callable[[], object]) -> None:
        def started(reply: Reply[Job]) -> None:
            job = self._installs.get(reply.data.id, reply.data)  # It may have ended before this reply came.
            self.download_started.emit(job)
            if (self.state, self.voice) == ("downloading", voice.id):
                self._download = job.id, then
                self._follow(JobChanged(job))

        def refused(error: DubroomError) -> None:
            self.stop()
            self._session.report(error)

        self.stop()
        self._enter("downloading", voice.id)
        self._session.send(InstallModels(model_ids=[voice.id]), started, refused, owner=self)

    def _follow(self, event: Event) -> None:
        if not (isinstance(event, JobChanged) and (job := event.job).operation == "install_models"):
            return
        self._installs[job.id] = job
        if self._download and job.id == self._download[0] and not job.active:
            if job.state == "succeeded":
                self._download[1]()
            elif job.error and job.state == "failed":
                self._fail(with_model_names(job.error.message))
            else:
                self.stop()

    def _request(self, voice: VoiceChoice, command: Command[bytes], shift: float = 0.0) -> None:
        """`shift` is applied as the sound is played, so that a provider isn't paid again for another."""
        key = repr(command)

        def arrived(reply: Reply[bytes]) -> None:
            self._asked.discard(key)
            self._heard = dict(list(self._heard.items())[1 - _KEPT :]) | {key: reply.data}
            if key == self._wanted:
                self._play(MemorySound.from_wav(reply.data, shift))

        def refused(error: DubroomError) -> None:
            self._asked.discard(key)
            if key != self._wanted:
                return
            self.stop()
            if isinstance(command, Audition):
                self._session.report(error, partial(self._request, voice, command, shift), command.project_id)
            else:
                self.failed.emit(error.message)

        if self._abandoned.is_set():
            return
        self.stop()
        self._wanted = key
        self._enter("preparing", voice.id)
        if key in self._heard:
            self._play(MemorySound.from_wav(self._heard[key], shift))
        elif key not in self._asked:
            self._asked.add(key)
            self._session.send(command, arrived, refused, owner=self, abandoned=self._abandoned)

    def _play(self, held: MemorySound) -> None:
        if not (sink := sound.open_sink()):
            self._fail(tr(sound.NO_OUTPUT))
            return
        self._sound = sound.Playback(sink, PreviewMix(held, True), 0, held.duration_ms, 1)
        self._timer.start()
        self._enter("playing", self.voice)

    def _tick(self) -> None:
        assert self._sound
        if self._sound.lost:
            self._fail(tr(sound.NO_OUTPUT))
        elif error := self._sound.error:
            self._fail(error.message)
        elif self._sound.advance()[1]:
            self.stop()

    def _fail(self, message: str) -> None:
        self.stop()
        self.failed.emit(message)
