"""Settings → General."""

from babel import Locale
from PySide6.QtWidgets import QWidget

from app.files import choose
from app.pickers import Picker
from app.session import Session
from app.widgets import ElidedLabel, Form, Label, button, column, row
from core.commands.export_dialog import ExportsFolder
from core.commands.settings import ChangeSettings
from core.messages import available_languages, tr


class GeneralPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        same = tr("Same as the system")
        self.language = Picker(
            tr("Language"),
            [("", same), *((tag, str(Locale(tag).display_name).capitalize()) for tag in available_languages())],
        )
        self.language.set_value(session.settings.language)
        self.language.chosen.connect(lambda tag: session.send(ChangeSettings(language=tag)))
        self.theme = Picker(tr("Theme"), [("system", same), ("light", tr("Light")), ("dark", tr("Dark"))])
        self.theme.set_value(session.settings.theme)
        self.theme.chosen.connect(lambda choice: session.send(ChangeSettings(theme=choice)))
        for picker in (self.language, self.theme):
            picker.setMaximumWidth(260)
        self.folder = ElidedLabel()
        change = button(tr("Change…"), lambda: choose(self, tr("Exports folder"), "folder", self._set_folder))
        self._reset = button(tr("Reset"), lambda: self._set_folder(""))
        where = row(self.folder, self._reset, change)
        where.setStretch(0, 1)
        note = Label(
            tr("Exports go here unless you choose otherwise. Assistants can always read and write here."),
            "muted",
            wrap=True,
        )
        form = Form(
            (tr("Language"), self.language), (tr("Theme"), self.theme), (tr("Exports folder"), where), ("", note)
        )
        self.setLayout(column(form, None))
        self._show_folder()

    def _set_folder(self, folder: str) -> None:
        self._session.send(ChangeSettings(exports_folder=folder), self._show_folder)

    def _show_folder(self, _changed: object = None) -> None:
        self._reset.setVisible(bool(self._session.settings.exports_folder))
        self._session.send(ExportsFolder(), lambda reply: self.folder.setText(str(reply.data)), owner=self)
