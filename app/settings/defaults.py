"""Settings → New projects."""

from PySide6.QtWidgets import QWidget

from app.dialogs.defaults import DefaultsForm
from app.session import Session
from app.widgets import Label, column
from core.commands.defaults import DefaultsChoice
from core.commands.settings import ChangeSettings
from core.messages import tr
from core.model.defaults import Defaults


class DefaultsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.form = form = DefaultsForm(session, session.settings.defaults, Defaults())
        form.changed.connect(lambda: session.send(ChangeSettings(defaults=DefaultsChoice.of(form.defaults))))
        note = tr("New projects start with these, unless their series has its own. Existing projects don't change.")
        self.setLayout(column(Label(note, "muted", wrap=True), form, None, spacing=14))
