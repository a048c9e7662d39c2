"""Settings → Providers: each one's address, key and consent. A key is never shown again once it is saved."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from app.dialogs.errors import ask_consent
from app.icons import icon
from app.session import Session
from app.widgets import Banner, Form, Label, button, column, frame, named, row
from core.commands.base import Command, Reply
from core.commands.providers import (
    CheckProvider,
    GiveConsent,
    ListProviders,
    ProviderList,
    RemoveProviderKey,
    RevokeConsent,
    SetProviderAddress,
    SetProviderKey,
)
from core.engines.providers.registry import PROVIDERS
from core.engines.providers.service import ProviderState
from core.errors import DubroomError
from core.messages import mark, tr

_WORK = {"recogniser": mark("Recognition"), "translator": mark("Translation"), "voice": mark("Voices")}


class ProvidersPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._states: dict[str, ProviderState] = {}
        note = tr("Optional. Nothing is sent to a provider until you set it up here and choose it for a project.")
        self.keyring = Banner()
        self.providers = named(QListWidget(), tr("Providers"), "rows")
        self.providers.setFixedWidth(170)
        self.providers.setIconSize(QSize(18, 18))
        for provider in PROVIDERS.values():
            self.providers.addItem(QListWidgetItem(icon("cloud", "muted"), provider.name))
        self._name = Label(kind="heading")
        self._work = Label(kind="muted", wrap=True)
        self.address = QLineEdit()
        self.key = named(QLineEdit(echoMode=QLineEdit.EchoMode.Password), tr("API key"))
        self._forget = button(tr("Remove"), lambda: self._change(RemoveProviderKey(provider=self._id)), "danger")
        self.consent = Label(wrap=True)
        self._consent_button = button("", self._toggle_consent)
        consent = row(self.consent, self._consent_button)
        consent.setStretch(0, 1)
        form = Form(
            (tr("Address"), self.address),
            (tr("API key"), row(self.key, self._forget)),
            (tr("Consent"), consent),
            label_width=0,
        )
        self.outcome = Banner()
        buttons = row(
            None, button(tr("Save and test"), lambda: self._save(self._test)), button(tr("Save"), self._save, "primary")
        )
        self._details = frame(
            "", column(column(self._name, self._work, spacing=2), form, buttons, self.outcome, None, spacing=12)
        )
        self._details.setEnabled(False)
        clones = button(tr("Cloned voices…"), self._show_clones)
        self.setLayout(
            column(
                Label(note, "muted", wrap=True),
                self.keyring,
                row(column(self.providers, clones), self._details, spacing=18),
                spacing=12,
            )
        )
        self.providers.setCurrentRow(0)
        self.providers.currentRowChanged.connect(self._switch)
        self.address.returnPressed.connect(self._save)
        self.key.returnPressed.connect(self._save)
        self._load()

    @property
    def _id(self) -> str:
        return list(PROVIDERS)[self.providers.currentRow()]

    def select(self, provider_id: str) -> None:
        self.providers.setCurrentRow(list(PROVIDERS).index(provider_id))

    def _show_clones(self) -> None:
        from app.dialogs.clones import ClonesDialog  # Deferred because the cloning commands load NumPy.

        ClonesDialog(self.window(), self._session).open()

    def _load(self) -> None:
        def loaded(reply: Reply[ProviderList]) -> None:
            self._states = {state.id: state for state in reply.data.providers}
            self.keyring.say(reply.data.keyring_problem)
            self._details.setEnabled(True)
            self._show()

        self._session.send(ListProviders(), loaded, owner=self)

    def _switch(self) -> None:
        self.key.clear()
        self.address.setModified(False)
        self.outcome.say("")
        self._show()

    def _show(self) -> None:
        for number, one in enumerate(self._states.values()):
            is_reachable = one.has_key if one.needs_key else bool(one.address)
            is_ready = is_reachable and (one.has_consent or not one.needs_consent)
            self.providers.item(number).setIcon(icon("check", "success") if is_ready else icon("cloud", "muted"))
        if not (state := self._states.get(self._id)):
            return
        self._name.setText(state.name)
        own = "" if state.default_address else "\n" + tr("Any OpenAI-compatible server, such as Ollama or llama.cpp.")
        self._work.setText(" · ".join(tr(_WORK[kind]) for kind in state.kinds) + own)
        if not self.address.isModified():
            self.address.setText(state.address)
        self.address.setPlaceholderText(state.default_address or "http://localhost:11434/v1")
        absent = tr("Paste your key") if state.needs_key else tr("Only if the server needs one")
        self.key.setPlaceholderText(tr("Saved in the keyring") if state.has_key else absent)
        self._forget.setVisible(state.has_key)
        needless = tr("Not needed: it runs on this computer.") if state.address else tr("Enter its address first.")
        self.consent.setText(
            needless if not state.needs_consent else tr("Given") if state.has_consent else tr("Not given")
        )
        self._consent_button.setVisible(state.needs_consent)
        self._consent_button.setText(tr("Withdraw") if state.has_consent else tr("Review and allow…"))

    def _change(self, command: Command[ProviderState], then: Callable[[], object] | None = None) -> None:
        def changed(reply: Reply[ProviderState]) -> None:
            self._states[reply.data.id] = reply.data
            self._show()
            if then and reply.data.id == self._id:
                then()

        self._session.send(command, changed, self._refused, owner=self)

    def _save(self, then: Callable[[], object] | None = None) -> None:
        """Save the address before the key, since a key is saved for the host that it was entered for."""
        provider, address, key = self._id, self.address.text().strip(), self.key.text().strip()

        def saved() -> None:
            self.key.clear()
            self.outcome.say(tr("Saved."), "success")
            if then:
                then()

        def save_key() -> None:
            self.address.setText(self._states[provider].address)
            if key:
                self._change(SetProviderKey(provider=provider, key=key), saved)
            else:
                saved()

        self._change(SetProviderAddress(provider=provider, address=address), save_key)

    def _test(self) -> None:
        state = self._states[self._id]

        def answered(answer: Reply[Any] | DubroomError) -> None:
            if state.id == self._id:
                self.outcome.say(
                    *((answer.summary, "success") if isinstance(answer, Reply) else (answer.message, "danger"))
                )

        if state.needs_consent and not state.has_consent:
            ask_consent(self, state, lambda: self._change(GiveConsent(provider=state.id), self._test))
        else:
            self.outcome.say(tr("Testing…"), "accent", "clock")
            self._session.send(CheckProvider(provider=state.id), answered, answered, owner=self)

    def _toggle_consent(self) -> None:
        state = self._states[self._id]
        if state.has_consent:
            self._change(RevokeConsent(provider=state.id))
        else:
            ask_consent(self, state, lambda: self._change(GiveConsent(provider=state.id)))

    def _refused(self, error: DubroomError) -> None:
        self.outcome.say(error.message, "danger")
