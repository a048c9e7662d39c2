"""Settings → About."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from app.files import show_in_folder
from app.session import Session
from app.widgets import ElidedLabel, Form, Label, Symbol, column, icon_button, row
from core import __version__
from core.messages import tr


class AboutPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.version = Label(tr("Version {version}", version=__version__), "muted")
        self.version.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        name = row(
            Symbol("dubroom", side=56),
            column(None, Label("Dubroom", "heading"), self.version, None, spacing=0),
            None,
            spacing=14,
        )
        places = Form()
        for title, folder in (
            (tr("Library and log"), session.folder),
            (tr("Models"), session.models_folder),
        ):
            reveal = icon_button("folder", tr("Show in folder"), partial(show_in_folder, str(folder)))
            places.add(title, row(ElidedLabel(str(folder), "muted"), reveal, None))
        paragraphs = (
            tr(
                "Transcribe, translate and dub videos on your own computer. "
                "Dubroom collects no statistics and uploads no crash reports."
            ),
            tr(
                "It is free software under the GNU General Public License, version 3 or later, "
                "and comes with no warranty. Models and voices have their own licences."
            ),
        )
        layout = column(name, *(Label(text, wrap=True) for text in paragraphs), places, None, spacing=14)
        self.setLayout(layout)
