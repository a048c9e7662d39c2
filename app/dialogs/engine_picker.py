"""A drop-down list of recognisers or translators, which can also ask for a provider's own."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import (
    QLineEdit,
    QWidget,
)

from app.dialogs.base import FittedDialog
from app.formatting import model_name, size_text
from app.icons import icon
from app.pickers import ENGINE_NAMES, Picker
from app.session import Session
from app.widgets import Label, button, named
from core.commands.base import Reply
from core.commands.models import EngineChoice, EngineChoices
from core.engines.models import catalog
from core.events import Event, ModelsChanged, SettingsChanged
from core.messages import tr


def ask_for_engine(parent: QWidget, title: str, take: Callable[[str], object]) -> None:
    """Ask for the id of a provider's model or voice that no list offers."""
    dialog, typed = FittedDialog(parent, title), named(QLineEdit(maxLength=200), title)
    note = Label(tr("The provider and its name for the model or voice, such as server:NAME"), wrap=True)
    dialog.lay_out(note, typed, primary=button(tr("Done"), dialog.accept, "primary"))
    dialog.accepted.connect(lambda: typed.text().strip() and take(typed.text().strip()))
    typed.setFocus()
    dialog.open()


class EnginePicker(Picker):
    """Lists installed, downloadable and providers' engines. Its value is an engine's id, or "" for the best one."""

    def __init__(self, session: Session, kind: Literal["recogniser", "translator"]) -> None:
        super().__init__(tr(ENGINE_NAMES[kind]))
        self._session = session
        self._query = EngineChoices(kind=kind)
        self._more_targets: tuple[str, ...] = ()
        self._choices: dict[str, EngineChoice] = {}
        self._value = ""
        session.event_received.connect(self._follow)
        self._fill()
        self._load()

    @property
    def value(self) -> str:
        return self._value

    @property
    def is_in_catalog(self) -> bool:
        """Whether the chosen engine is one of the catalog's models, each of which serves only certain languages."""
        return catalog.find_model(self._value) is not None

    def set_value(self, value: str) -> None:
        if value != self._value:
            self._value = value
            self._fill()

    def set_languages(self, source: str, target: str, *more_targets: str) -> None:
        """With several targets, only the engines that serve them all are listed."""
        query = EngineChoices(kind=self._query.kind, source_language=source, target_language=target)
        if (query, more_targets) != (self._query, self._more_targets):
            self._query, self._more_targets = query, more_targets
            self._load()

    def _serves_every_target(self, choice: EngineChoice) -> bool:
        if not (model := catalog.find_model(choice.id)):
            return True
        return all(model in catalog.translators_into(tag, self._query.source_language) for tag in self._more_targets)

    def _follow(self, event: Event) -> None:
        if isinstance(event, ModelsChanged | SettingsChanged):
            self._load()

    def _load(self) -> None:
        query = self._query

        def loaded(reply: Reply[list[EngineChoice]]) -> None:
            if query is self._query:
                self._choices = {choice.id: choice for choice in reply.data if self._serves_every_target(choice)}
                self._fill()

        self._session.send(query, loaded, owner=self)

    def _fill(self) -> None:
        self.clear()
        self.addItem(tr("Automatic"), "")
        if self._value and self._value not in self._choices:
            self.addItem(model_name(self._value), self._value)
        here = [choice for choice in self._choices.values() if not choice.at_provider]
        for heading, icon_name, choices in (
            (tr("On this computer"), "", [choice for choice in here if not choice.download_bytes]),
            (tr("To download"), "download", [choice for choice in here if choice.download_bytes]),
            (tr("Providers"), "cloud", [choice for choice in self._choices.values() if choice.at_provider]),
        ):
            if choices and isinstance(rows := self.model(), QStandardItemModel):
                self.addItem(heading, False)
                rows.item(self.count() - 1).setFlags(Qt.ItemFlag.NoItemFlags)
            for choice in choices:
                size = f" · {size_text(choice.download_bytes)}" if choice.download_bytes else ""
                self.addItem(choice.name + size, choice.id)
                if icon_name:
                    self.setItemIcon(self.count() - 1, icon(icon_name, "muted"))
        self.addItem(tr("Another from a provider…"), True)
        self.setCurrentIndex(self.findData(self._value))

    def _choose(self) -> None:
        if isinstance(value := self.currentData(), str):
            self._take(value)
            return
        self.setCurrentIndex(self.findData(self._value))
        ask_for_engine(self, self.accessibleName(), self._take)

    def _take(self, value: str) -> None:
        self.set_value(value)
        self.chosen.emit(value)
