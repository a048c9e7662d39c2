"""Settings → Models: what is installed, what can be downloaded, and installing from a disk."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from app.actions import Action, show_menu_under
from app.dialogs.base import MessageBox
from app.files import choose
from app.formatting import size_text
from app.icons import icon
from app.jobs.row import JobRow
from app.pickers import ENGINE_NAMES, Picker
from app.session import Session
from app.widgets import ElidedLabel, button, column, restyle, row, search_field, table
from core.commands.base import Reply
from core.commands.models import AllModels, InstallFromDisk, InstallModels, RemoveModel
from core.engines.models.catalog import ModelInfo
from core.events import Event, JobChanged, ModelsChanged
from core.languages import language_name
from core.messages import tr

_MODEL_ID = Qt.ItemDataRole.UserRole


class ModelsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._models: dict[str, tuple[ModelInfo, bool]] = {}
        self.search = search_field(tr("Search by name or language"), self._filter)
        kinds = [("recogniser", tr("Recognisers")), ("translator", tr("Translators")), ("voice", tr("Voices"))]
        kinds.append(("separator", tr("Separators")))
        self.kind = Picker(tr("Show"), [("", tr("All models")), ("installed", tr("Installed models")), *kinds])
        self.models = table(tr("Models"), tr("Name"), tr("Kind"), tr("Size"), tr("State"))
        self._about = ElidedLabel(kind="muted")
        self.job_row = JobRow(session, closable=True)
        self.job_row.failure.is_among_models = True
        self._from_disk = button(tr("Install from disk…"), self._offer_disk)
        self._remove = button(tr("Remove…"), self._confirm_removal, "danger")
        self._install = button(tr("Install"), self._install_current, "primary")
        buttons = row(self._from_disk, None, self._remove, self._install)
        layout = column(row(self.search, self.kind), self.models, self._about, self.job_row, buttons, spacing=10)
        layout.setStretchFactor(self.models, 1)
        self.setLayout(layout)
        self.kind.chosen.connect(self._filter)
        self.models.currentItemChanged.connect(self._describe)
        session.event_received.connect(self._follow)
        for job in session.active_jobs.values():
            self._follow(JobChanged(job))
        self._follow(ModelsChanged())
        self._describe()

    def select(self, model_id: str) -> None:
        self.search.setText(":".join(model_id.split(":")[:2]))  # All speakers of a voice share one download.

    def _follow(self, event: Event) -> None:
        if isinstance(event, ModelsChanged):
            self._session.send(AllModels(), self._show)
        elif isinstance(event, JobChanged) and event.job.operation == "install_models":
            shown = self.job_row.job
            if shown is None or not shown.active or event.job.error:
                self.job_row.show_job(event.job)

    def _show(self, reply: Reply[list[tuple[ModelInfo, bool]]]) -> None:
        """The rows keep their first order, so that a model doesn't jump away as it is installed."""
        is_first = not self._models
        self._models = {model.id: (model, installed) for model, installed in reply.data}
        if is_first:
            for model, _ in sorted(reply.data, key=lambda pair: (not pair[1], list(ENGINE_NAMES).index(pair[0].kind))):
                item = QTreeWidgetItem(
                    self.models, [model.name, tr(ENGINE_NAMES[model.kind]), size_text(model.size_bytes)]
                )
                item.setData(0, _MODEL_ID, model.id)
        for item in self._items():
            installed = self._models[item.data(0, _MODEL_ID)][1]
            item.setText(3, tr("Installed") if installed else "")
            item.setData(3, Qt.ItemDataRole.DecorationRole, icon("check", "success") if installed else None)
        self._filter()

    def _items(self) -> list[QTreeWidgetItem]:
        return [item for at in range(self.models.topLevelItemCount()) if (item := self.models.topLevelItem(at))]

    def _filter(self) -> None:
        words, shown = self.search.text().casefold().split(), []
        for item in self._items():
            model, installed = self._models[item.data(0, _MODEL_ID)]
            text = " ".join((model.id, model.name, *map(language_name, model.languages))).casefold()
            is_of_kind = self.kind.value in ("", model.kind) or (self.kind.value == "installed" and installed)
            item.setHidden(not (is_of_kind and all(word in text for word in words)))
            shown += [] if item.isHidden() else [item]
        if shown and self.models.currentItem() not in shown:
            self.models.setCurrentItem(shown[0])
        self._describe()

    def _current(self) -> tuple[ModelInfo | None, bool]:
        item = self.models.currentItem()
        return self._models[item.data(0, _MODEL_ID)] if item and not item.isHidden() else (None, False)

    def _describe(self) -> None:
        model, installed = self._current()
        self._install.setEnabled(model is not None)
        self._install.setText(tr("Check and repair") if installed else tr("Install"))
        restyle(self._install, "kind", "" if installed else "primary")
        self._remove.setEnabled(installed)
        facts = (
            (model.id, ", ".join(map(language_name, model.languages)), tr("Licence: {name}", name=model.licence))
            if model
            else ()
        )
        self._about.setText(" · ".join(filter(None, facts)))

    def _install_current(self) -> None:
        if model := self._current()[0]:
            self._session.send(InstallModels(model_ids=[model.id]))

    def _confirm_removal(self) -> None:
        if model := self._current()[0]:
            text = tr("{name} will have to be downloaded again before it can be used.", name=model.name)
            command = RemoveModel(model_id=model.id)
            MessageBox(
                self, tr("Remove the model?"), text, tr("Remove"), lambda: self._session.send(command), destructive=True
            ).open()

    def _offer_disk(self) -> None:
        def install(path: str) -> None:
            self._session.send(InstallFromDisk(path=path))

        title = tr("Install from disk")
        actions = [
            Action("file", tr("From a file or an archive…"), lambda: choose(self, title, "file", install), "file"),
            Action("folder", tr("From a folder…"), lambda: choose(self, title, "folder", install), "file"),
        ]
        show_menu_under(self._from_disk, actions)
