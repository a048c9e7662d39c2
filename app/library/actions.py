"""What can be done in the library to the current project, to the selected ones and to a series."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from app.actions import Action, Shortcut
from app.dialogs.base import MessageBox
from app.dialogs.projects import ask_name, confirm_deletion, save_project_file
from app.dialogs.series_choice import MoveDialog
from app.jobs.many_projects import dub_projects, report_outcomes
from app.jobs.resume import continue_job
from app.library.grid import CardGrid
from app.library.groups import Group
from app.series.files import confirm_series_deletion, save_series_file
from app.session import Session
from core.commands.base import Reply
from core.commands.many_projects import ArchiveProjects, DeleteProjects, ForEachProject, Outcome
from core.commands.projects.library import DuplicateProject
from core.commands.queue import DismissJob
from core.commands.series.editing import MoveToSeries
from core.messages import tr
from core.store.projects import ProjectCard

Cards = Sequence[ProjectCard]


class LibraryActions(QObject):
    episodes_wanted = Signal(str)
    """Carries the id of the series to add videos to."""

    def __init__(self, session: Session, page: QWidget, grid: CardGrid) -> None:
        super().__init__(page)
        self._session, self._page, self._grid = session, page, grid

    def project_actions(self) -> list[Action]:
        session, grid, cards = self._session, self._grid, self._grid.cards

        def on_many(
            name: str,
            title: str | Callable[[], str],
            run: Callable[[Cards], object],
            key: Shortcut,
            icon: str,
            section: int,
        ) -> Action:
            def trigger() -> None:
                run(grid.targets)

            return Action(
                name, title, trigger, "edit", key or (), icon, section, lambda: bool(grid.targets), scope=grid
            )

        def on_one(
            name: str, title: str, run: Callable[[ProjectCard], object], key: str, icon: str, section: int
        ) -> Action:
            action = on_many(name, title, lambda targets: run(targets[0]), key, icon, section)
            return replace(action, enabled=lambda: len(grid.targets) == 1)

        def asking(ask: Callable[[Session, QWidget, str, str], None]) -> Callable[[ProjectCard], None]:
            return lambda card: ask(session, self._page, card.id, card.settings.name)

        def duplicate(card: ProjectCard) -> None:
            session.send(DuplicateProject(project_id=card.id))

        def archive_title() -> str:
            return tr("Move out of the archive") if any(card.archived for card in grid.targets) else tr("Archive")

        every = QKeySequence.StandardKey.SelectAll
        return [
            on_one("open_card", tr("Open"), lambda card: grid.opened.emit(card.id), "", "", 0),
            on_many("dub_cards", tr("Dub"), self._dub, "Ctrl+Shift+D", "dub", 0),
            on_many("export_cards", tr("Export…"), self._export, "Ctrl+E", "export", 0),
            on_one("rename", tr("Rename…"), asking(ask_name), "F2", "rename", 1),
            on_one("duplicate", tr("Duplicate"), duplicate, "Ctrl+D", "copy", 1),
            on_one("save_card", tr("Save a project file…"), asking(save_project_file), "", "file", 1),
            on_many("move_cards", tr("Move to a series…"), self._move, "", "series", 2),
            on_many("archive", archive_title, self._archive, "", "archive", 2),
            on_many("delete", tr("Delete…"), self._delete, "Del", "trash", 2),
            Action(
                "select_cards", tr("Select all"), lambda: cards.select(cards.cards), "edit", every, "", 3, scope=grid
            ),
        ]

    def context_actions(self) -> list[Action]:
        """The actions for the context menu of the current card or heading."""
        row = self._grid.current_row
        if isinstance(row, Group):
            return self._group_actions(row)
        actions = [action for action in self.project_actions() if action.enabled()]
        if row and len(self._grid.targets) == 1 and (job := self._grid.cards.stopped_job(row)):
            session = self._session
            actions += [
                Action("continue", tr("Continue the job"), partial(continue_job, session, self._page, job), "edit"),
                Action("dismiss", tr("Dismiss the job"), partial(session.send, DismissJob(job_id=job.id)), "edit"),
            ]
        return actions

    def _group_actions(self, group: Group) -> list[Action]:
        session, page, cards, item = self._session, self._page, self._grid.cards, partial(Action, menu="edit")
        fold = tr("Show the projects") if group.id in cards.folded_ids else tr("Hide the projects")
        actions = [
            item("dub_group", tr("Dub all"), partial(self._dub, group.cards), icon="dub", section=1),
            item("export_group", tr("Export all…"), partial(self._export, group.cards), icon="export", section=1),
            item("select_group", tr("Select all"), partial(cards.select, group.cards), section=1),
            item("fold_group", fold, partial(cards.fold, group), section=1),
        ]
        actions = actions if group.cards else []
        if series := group.series:
            save, delete = (
                partial(save_series_file, session, page, series),
                partial(confirm_series_deletion, session, page, series),
            )
            actions += [
                item(
                    "edit_series",
                    tr("Edit the series…"),
                    partial(self._grid.series_opened.emit, series.id),
                    icon="series",
                ),
                item("add_episodes", tr("Add episodes…"), partial(self.episodes_wanted.emit, series.id), icon="plus"),
                item("save_series", tr("Save a series file…"), save, icon="file", section=2),
                item("delete_series", tr("Delete the series…"), delete, icon="trash", section=2),
            ]
        return actions

    def _dub(self, cards: Cards) -> None:
        dub_projects(self._session, self._page, _names(cards))

    def _export(self, cards: Cards) -> None:
        from app.export.many_projects import export_projects  # Deferred because it loads NumPy.

        export_projects(self._session, self._page, [card.id for card in cards])

    def _move(self, cards: Cards) -> None:
        def move(series_id: str | None) -> None:
            self._send(MoveToSeries(project_ids=[card.id for card in cards], series_id=series_id), cards)

        MoveDialog(self._session, self._page, self._grid.cards.series, cards, move).open()

    def _archive(self, cards: Cards) -> None:
        self._send(ArchiveProjects(project_ids=[card.id for card in cards], archived=not cards[0].archived), cards)

    def _delete(self, cards: Cards) -> None:
        if len(cards) == 1:
            confirm_deletion(self._session, self._page, cards[0].id, cards[0].settings.name)
            return
        title = tr("Delete {count} projects?", count=len(cards))
        text = tr("Their lines, voices and history will be gone for good. Their videos and their exports stay.")
        delete = partial(self._send, DeleteProjects(project_ids=[card.id for card in cards]), cards)
        MessageBox(self._page, title, text, tr("Delete"), delete, destructive=True).open()

    def _send(self, command: ForEachProject, cards: Cards) -> None:
        """The projects that the command refuses stay selected."""

        def retry(ids: list[str]) -> None:
            self._send(command.model_copy(update={"project_ids": ids}), cards)

        def answered(reply: Reply[list[Outcome]]) -> None:
            model, done = self._grid.cards, {one.project_id for one in reply.data if not one.error}
            model.select(card for card in model.selected if card.id not in done)
            report_outcomes(self._session, self._page, _names(cards), reply.data, retry)

        self._session.send(command, answered, owner=self)


def _names(cards: Cards) -> dict[str, str]:
    return {card.id: card.settings.name for card in cards}
