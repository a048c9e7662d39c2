"""The field that shows a voice, and opens the browser to change it."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon

from app.dialogs.voices.role import Role
from app.dialogs.voices.rows import size_and_state, traits_text, use_text
from app.icons import icon
from app.pickers import Picker
from app.session import Session
from app.widgets import plain_tip
from core.commands.base import Reply
from core.commands.voices import DescribeVoice, VoiceChoice
from core.engines.models import catalog
from core.events import Event, ModelsChanged, SettingsChanged
from core.messages import tr


class VoiceField(Picker):
    """Its value is a voice's id or, with `automatic`, "" for leaving the choice to Dubroom."""

    opening = Signal()
    outdated = Signal()
    """Its owner emits this when the role changes, to close a browser that shows the old one's voices."""

    def __init__(self, session: Session, role: Callable[[], Role], *, automatic: bool = False) -> None:
        super().__init__(tr("Voice"), [("", "")])
        self.choice: VoiceChoice | None = None
        self._session, self._role, self._automatic = session, role, automatic
        session.event_received.connect(self._follow)
        self._show(None)

    @property
    def is_in_catalog(self) -> bool:
        return catalog.find_model(self.value) is not None

    def set_value(self, value: str) -> None:
        if value != self.value:
            self.setItemData(0, value)
            self._show(None)
            self._load()

    def showPopup(self) -> None:
        from app.dialogs.voices.browser import VoiceBrowser  # Deferred because playing a voice loads NumPy.

        self.opening.emit()
        role, automatic = self._role(), self._automatic
        browser = VoiceBrowser(self._session, self.window(), role, self.value, self._take, automatic=automatic)
        self.outdated.connect(browser.reject)
        self.destroyed.connect(browser.reject)
        browser.open()

    def _take(self, value: str) -> None:
        self.set_value(value)
        self.chosen.emit(value)

    def _follow(self, event: Event) -> None:
        if isinstance(event, ModelsChanged | SettingsChanged):
            self._load()

    def _load(self) -> None:
        def loaded(reply: Reply[VoiceChoice]) -> None:
            if reply.data.id == self.value:
                self._show(reply.data)

        if self.value:
            # An id that names no voice is shown as it is.
            self._session.send(DescribeVoice(voice=self.value), loaded, lambda error: None, owner=self)

    def _show(self, voice: VoiceChoice | None) -> None:
        self.choice = voice
        if voice is None:
            model = catalog.find_model(self.value)
            self.setItemText(0, model.label if model else self.value or tr("Automatic"))
            self.setItemIcon(0, QIcon())
            self.setToolTip("")
            return
        symbol = "cloud" if voice.at_provider else "download" if voice.download_bytes else ""
        self.setItemText(0, " · ".join(dict.fromkeys((voice.name, voice.provider))))
        self.setItemIcon(0, icon(symbol, "muted") if symbol else QIcon())
        facts = ((traits_text(voice),), (use_text(voice), voice.terms.licence), size_and_state(voice))
        self.setToolTip(plain_tip("\n".join((voice.name, *(" · ".join(filter(None, line)) for line in facts)))))
