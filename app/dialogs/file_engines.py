"""Asks whether a project may use the providers' engines that its file named."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from app.dialogs.base import FittedDialog
from app.formatting import one_line
from app.widgets import Label, button, fit_rows, plain_tip, table
from core.commands.dubs.plans import NamedEngine
from core.messages import tr


class FileEnginesDialog(FittedDialog):
    def __init__(self, parent: QWidget, engines: Sequence[NamedEngine], agree: Callable[[], object]) -> None:
        super().__init__(parent, tr("Use the engines that the file chose?"))
        text = tr(
            "This project came from a file that names these engines. If you allow them, the project's text or sound is "
            "sent to their providers with your keys, and you may be charged. Or choose other engines in the project."
        )
        self.engines = table(tr("Engines"), tr("Provider"), tr("Engine"))
        self.engines.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        self.engines.header().setStretchLastSection(True)
        for engine in engines:
            QTreeWidgetItem(self.engines, [engine.provider, one_line(engine.id)]).setToolTip(1, plain_tip(engine.id))
        fit_rows(self.engines, 8)
        allow = button(tr("Allow"), self.accept, "primary")
        self.lay_out(Label(text, wrap=True), self.engines, primary=allow, dismiss=tr("Don't allow"), width=520)
        self.accepted.connect(lambda: agree())
        self.prefer_dismissal()
