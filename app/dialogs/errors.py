"""Shows the errors that the session reports, each with a button for its remedy."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox, frontmost
from app.dialogs.file_engines import FileEnginesDialog
from app.dialogs.plan import use_installed_button
from app.dialogs.remedies import ABOUT_THE_SOURCE, Remedy, remedy_elsewhere
from app.files import relink
from app.formatting import with_model_names
from app.session import ErrorReport, Session
from app.widgets import button
from core.access.backgrounds import FIELD as BACKGROUND_FIELD
from core.commands.base import Reply
from core.commands.dubs.plans import NamedEngine, UnconfirmedEngines
from core.commands.projects.settings import ConfirmEngines
from core.commands.providers import GiveConsent, ListProviders, ProviderList
from core.engines.providers.service import ProviderState
from core.errors import Code, DubroomError
from core.messages import tr


class ErrorPresenter(QObject):
    """Opens a message box over `window` for each error. For missing consent, it asks for the consent instead."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        session.error_reported.connect(self._show)

    def _show(self, report: ErrorReport) -> None:
        error = report.error
        if error.code is Code.EXTERNAL_AI_CONSENT_REQUIRED and (provider := error.details.get("provider")):
            self._ask_for_consent(report, provider)
        elif error.code is Code.ENGINE_NOT_CONFIRMED and report.project_id:
            self._ask_about_engines(report, report.project_id)
        elif error.code is not Code.CANCELLED:
            self._tell(report)

    def _tell(self, report: ErrorReport) -> None:
        error, session, parent = report.error, self._session, frontmost(self._window)
        message, field = with_model_names(error.message), error.details.get("field")
        if isinstance(parent, MessageBox) and parent.message.text() == message:
            return
        remedy = remedy_elsewhere(session, error, report.project_id)
        title = (remedy and remedy.heading) or tr("That didn't work")
        if field == BACKGROUND_FIELD:
            title = tr("The music-and-effects track can't be used")
        elif error.code in ABOUT_THE_SOURCE and report.project_id and field != "outputPath":
            title = tr("The video isn't available")
            remedy = Remedy(tr("Relink…"), partial(relink, session, parent, report.project_id, report.retry))

        def instead(action: Callable[[], object]) -> None:
            dialog.reject()
            action()

        use_installed = report.use_installed if error.code is Code.DOWNLOAD_FAILED else None
        look_up = partial(session.navigation.help_wanted.emit, error.code.value)
        dialog = MessageBox(
            parent,
            title,
            message,
            remedy.title if remedy else "",
            remedy.run if remedy else None,
            dismiss=tr("Close"),
            second=use_installed_button(partial(instead, use_installed)) if use_installed else None,
            extra=button(tr("Help"), partial(instead, look_up), "quiet", "help"),
        )
        dialog.open()

    def _ask_for_consent(self, report: ErrorReport, provider: str) -> None:
        session, window = self._session, self._window

        def agree() -> None:
            session.send(GiveConsent(provider=provider), lambda _: report.retry and report.retry(), owner=window)

        def ask(reply: Reply[ProviderList]) -> None:
            state = next(state for state in reply.data.providers if state.id == provider)
            ask_consent(frontmost(window), state, agree)

        session.send(ListProviders(), ask, owner=window)

    def _ask_about_engines(self, report: ErrorReport, project_id: str) -> None:
        session, window = self._session, self._window

        def agree() -> None:
            session.send(ConfirmEngines(project_id=project_id), lambda _: report.retry and report.retry(), owner=window)

        def ask(reply: Reply[list[NamedEngine]]) -> None:
            if reply.data and not isinstance(frontmost(window), FileEnginesDialog):
                FileEnginesDialog(frontmost(window), reply.data, agree).open()

        session.send(UnconfirmedEngines(project_id=project_id), ask, owner=window)


def ask_consent(parent: QWidget, state: ProviderState, agree: Callable[[], object]) -> None:
    title = tr("Send your content to {name}?", name=state.name)
    text = state.consent_text.replace("\n", "\n\n").replace("\n\n•", "\n•")
    question = MessageBox(parent, title, text, tr("Allow"), agree, dismiss=tr("Don't allow"))
    question.prefer_dismissal()
    question.open()


def offer_to_replace(parent: QWidget, error: DubroomError, replace: Callable[[], object]) -> bool:
    """If the error is that the output file exists, ask whether to replace it and return True."""
    if error.code is Code.OUTPUT_EXISTS:
        MessageBox(parent, tr("Replace the file?"), error.message, tr("Replace"), replace, destructive=True).open()
    return error.code is Code.OUTPUT_EXISTS


def offer_to_replace_several(
    session: Session, parent: QWidget, error: DubroomError, paths: Sequence[Path], replace: Callable[[], object]
) -> bool:
    """Like `offer_to_replace`. The error names only the first file that exists, so the question names them all."""

    def ask(names: list[str]) -> None:
        if len(names) < 2:
            offer_to_replace(parent, error, replace)
        else:
            text = tr("These files already exist:") + "\n\n" + ("\n" if len(names) < 10 else ", ").join(names)
            MessageBox(parent, tr("Replace the files?"), text, tr("Replace"), replace, destructive=True).open()

    if error.code is Code.OUTPUT_EXISTS:
        session.run(lambda: [path.name for path in paths if os.path.exists(path)], ask, owner=parent)
    return error.code is Code.OUTPUT_EXISTS
