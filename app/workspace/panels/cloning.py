"""Cloning a speaker's voice: the sample, where it goes, and the person's word that they have permission."""

import threading
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget
from shiboken6 import isValid

from app.dialogs.base import FittedDialog
from app.dialogs.clones import ask_to_delete
from app.dialogs.errors import ask_consent
from app.widgets import Banner, Form, Label, button, column, frame
from app.workspace.document import Document
from app.workspace.panels.reference import ReferenceEditor
from app.workspace.preview.player import Player
from core.commands.base import Reply
from core.commands.cloning import (
    CloneChoices,
    CloneVoice,
    MixReference,
    ReadCloneChoices,
    ReadReference,
    ReferenceClip,
    SetReference,
)
from core.commands.preview import PreviewMix
from core.commands.providers import GiveConsent
from core.engines.providers.clones import Clone
from core.engines.providers.service import ProviderState
from core.errors import DubroomError
from core.messages import mark, tr
from core.model.segment import SpeakerId
from core.model.spans import Spans

_EXISTING = {
    "ready": mark("{name} has a clone of this speaker, so no sample is sent. For another sample, delete it first."),
    "unverified": mark("{name} has a clone of this speaker, which its owner must verify on their website."),
    "unfinished": mark("An earlier attempt didn't finish. The sample is sent again only if {name} doesn't have it."),
}


class CloneDialog(FittedDialog):
    """The dialog keeps the project as it was on opening, so the sample that is sent is the one that was heard."""

    def __init__(self, parent: QWidget, document: Document, player: Player, speaker_id: int) -> None:
        self._project, self._speaker = document.project, document.project.speakers[SpeakerId(speaker_id)]
        super().__init__(parent, tr("Clone the voice of {name}", name=self._speaker.name))
        self._document, self._session, self._player = document, document.session, player
        self._choices = CloneChoices([], [])
        self._closed, self._is_working = threading.Event(), False
        self._wanted_sound: MixReference | None = None
        self._saved_spans: Spans = ()
        self.sample = ReferenceEditor()
        self.sample.hide()
        self._about_sample = Label(tr("Finding the cleanest speech…"), "muted", wrap=True)
        self.provider = QComboBox()
        self.consent = Label(wrap=True)
        self.permission = QCheckBox(tr("I have this speaker's permission to clone their voice and dub with it"))
        self._destination = frame(
            "", column(Form((tr("Clone at"), self.provider), label_width=0), self.consent, spacing=10)
        )
        self._destination.hide()
        self.outcome = Banner()
        self._start = button(tr("Send the sample and clone"), self._ask_consent, "primary")
        self._delete = button(tr("Delete clone…"), self._ask_to_delete, "danger")
        parts = self._about_sample, self.sample, self._destination, self.permission, self.outcome
        self.lay_out(*parts, primary=None, second=self._start, dismiss=tr("Close"), extra=self._delete, width=660)
        self.prefer_dismissal()
        self.sample.changed.connect(self._show)
        self.sample.play_wanted.connect(self._play)
        self.sample.stop_wanted.connect(self._stop)
        self.provider.currentIndexChanged.connect(self._switch)
        self.permission.toggled.connect(self._show)
        self.finished.connect(self._finish)
        self._show()
        reading = ReadReference(project=self._project, speaker_id=speaker_id)
        self._session.send(reading, self._show_sample, self._show_sample_error, abandoned=self._closed)
        self._load()

    @property
    def _state(self) -> ProviderState | None:
        return next((one for one in self._choices.providers if one.id == self.provider.currentData()), None)

    @property
    def _clone(self) -> Clone | None:
        place = self._state and (self._state.id, self._state.origin)
        return next((one for one in self._choices.clones if (one.provider, one.origin) == place), None)

    def _load(self) -> None:
        def loaded(reply: Reply[CloneChoices]) -> None:
            chosen = self.provider.currentData() or next((one.provider for one in reply.data.clones), "")
            self._choices = reply.data
            self.provider.clear()
            for one in reply.data.providers:
                self.provider.addItem(one.name, one.id)
            self.provider.setCurrentIndex(max(0, self.provider.findData(chosen)))
            if not reply.data.providers:
                text = tr("To clone a voice, first set up ElevenLabs or your own server in Settings → Providers.")
                self.outcome.say(text, "accent")
            self._show()

        command = ReadCloneChoices(project=self._project, speaker_id=self._speaker.id)
        self._session.send(command, loaded, lambda error: self.outcome.say(error.message, "danger"), owner=self)

    def _show_sample(self, reply: Reply[ReferenceClip]) -> None:
        self._about_sample.setText(tr("The sample is made of the ticked lines. Check that nobody else is heard in it."))
        self._saved_spans = reply.data.chosen
        self.sample.show()
        self.sample.show_clip(reply.data)

    def _show_sample_error(self, error: DubroomError) -> None:
        self._about_sample.say(error.message, "warning")

    def _switch(self) -> None:
        self.permission.setChecked(False)  # Permission was given for the provider that was chosen before.
        self._show()

    def _show(self) -> None:
        state, clone = self._state, self._clone
        sends = not clone or clone.state == "unfinished"
        is_offered = bool(state and (clone or self.sample.clip.excerpts))
        lines = [tr(_EXISTING[clone.state], name=state.name)] if state and clone else []
        if state and sends:
            lines.append(_consent_text(state))
        self.consent.setText("\n\n".join(lines))
        self._destination.setVisible(is_offered)
        self.permission.setVisible(is_offered and sends)
        self._delete.setVisible(bool(clone))
        self._start.setVisible(is_offered)
        self._start.setText(tr("Send the sample and clone") if sends else tr("Use this clone"))
        is_allowed = not sends or (self.permission.isChecked() and self.sample.is_usable)
        self._start.setEnabled(is_allowed and not self._is_working)
        for widget in (self.sample, self.provider, self.permission, self._delete):
            widget.setEnabled(not self._is_working)

    def _play(self, spans: Spans) -> None:
        def hear(reply: Reply[PreviewMix]) -> None:
            if command is self._wanted_sound:
                self._player.play_aside(reply.data)

        command = self._wanted_sound = MixReference(project=self._project, speaker_id=self._speaker.id, spans=spans)
        self._session.send(command, hear, owner=self)

    def _stop(self) -> None:
        if self._wanted_sound and not self._document.closed.is_set():
            self._player.pause()
        self._wanted_sound = None

    def _ask_consent(self) -> None:
        if not (state := self._state) or self._is_working:
            return
        if state.needs_consent and not state.has_consent:
            give = partial(self._session.send, GiveConsent(provider=state.id), lambda _: self._send(state), owner=self)
            ask_consent(self, state, give)
        else:
            self._send(state)

    def _send(self, state: ProviderState) -> None:
        """The work goes on if the dialog is closed, and the window then tells how it ended."""
        session = self._session

        def done(reply: Reply[Clone]) -> None:
            session.notify(reply.summary)
            if isValid(self):
                self.accept()

        def failed(error: DubroomError) -> None:
            if self._closed.is_set():
                session.report(error)
            else:
                self._is_working = False
                self.outcome.say(error.message, "danger")
                self._load()

        command = CloneVoice(
            project=self._project,
            speaker_id=self._speaker.id,
            spans=self.sample.spans,
            provider=state.id,
            origin=state.origin,
            has_permission=self.permission.isChecked(),
        )
        self._stop()
        self._save_reference()
        self._is_working = True
        self.outcome.say(tr("Waiting for {name}…", name=state.name), "accent", "clock")
        self._show()
        session.send(command, done, failed)

    def _ask_to_delete(self) -> None:
        if clone := self._clone:
            self.outcome.say("")
            ask_to_delete(self, self._session, clone, self._load)

    def _save_reference(self) -> None:
        sample = self.sample
        if sample.is_usable and sample.spans != self._saved_spans and not self._document.closed.is_set():
            self._saved_spans = sample.spans
            spans = () if sample.spans == sample.clip.cleanest else sample.spans
            self._document.save(
                partial(SetReference, project_id=self._project.id, speaker_id=self._speaker.id, spans=spans)
            )

    def _finish(self) -> None:
        self._closed.set()
        self._stop()
        self._save_reference()


def _consent_text(state: ProviderState) -> str:
    text = tr(
        "Dubroom sends this voice sample once to {origin}, with its words or the speaker's name. {name} keeps it, and "
        "can say anything in that voice, until you delete the clone.",
        origin=state.origin,
        name=state.name,
    )
    is_exposed = state.needs_consent and not state.default_address and state.origin.startswith("http:")
    return f"{text} {tr('The connection is not encrypted.')}" if is_exposed else text
