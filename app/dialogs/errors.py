"""Shows the errors that the session reports, each with a button for its remedy."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from app.dialogs.base import MessageBox, frontmost
from app.dialogs.file_engines import FileEnginesDialog
from app.dialogs.plan import use_installed_button
from app.files import relink
from app.session import ErrorReport, Session
from app.widgets import button
from core.access.backgrounds import FIELD as BACKGROUND_FIELD
from core.commands.base import Reply
from core.commands.dubs.planning import NamedEngine, UnconfirmedEngines
from core.commands.projects.settings import ConfirmEngines
from core.commands.providers import GiveConsent, ListProviders, ProviderList
from core.engines.providers.service import ProviderState
from core.errors import Code, DubroomError
from core.messages import tr

_ABOUT_PROVIDERS = (Code.API_KEY_MISSING, Code.API_KEY_INVALID, Code.PROVIDER_UNREACHABLE)
_ABOUT_MODELS = (Code.MODEL_NOT_INSTALLED, Code.MODEL_DAMAGED, Code.DOWNLOAD_FAILED)
_ABOUT_THE_SOURCE = (Code.VIDEO_NOT_FOUND, Code.SOURCE_CHANGED, Code.PATH_ACCESS_REQUIRED)


class ErrorPresenter(QObject):
    """Opens a message box over `window` for each error. A remedy that lies in another dialog is asked for by signal."""

    settings_wanted = Signal(str, str)
    """Carries the settings page to open, and the provider or model to select on it."""
    jobs_wanted = Signal()
    help_wanted = Signal(str)
    """Carries the error code to look up."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        session.problem_reported.connect(self._show)

    def _show(self, report: ErrorReport) -> None:
        error, session, window = report.error, self._session, self._window
        provider = str(error.details.get("provider", ""))
        if error.code is Code.EXTERNAL_AI_CONSENT_REQUIRED and provider:

            def agree() -> None:
                session.send(GiveConsent(provider=provider), lambda _: report.retry and report.retry(), owner=window)

            def ask(reply: Reply[ProviderList]) -> None:
                state = next(state for state in reply.data.providers if state.id == provider)
                ask_consent(frontmost(window), state, agree)

            session.send(ListProviders(), ask, owner=window)
            return
        if error.code is Code.ENGINE_NOT_CONFIRMED and report.project_id:
            self._ask_about_engines(report, report.project_id)
            return
        parent = frontmost(window)
        if error.code is Code.CANCELLED or (isinstance(parent, MessageBox) and parent.message.text() == error.message):
            return
        title, answer = tr("That didn't work"), ""
        action: Callable[[], object] | None = None
        if error.code in _ABOUT_PROVIDERS:
            title, answer = tr("The provider isn't ready"), tr("Set up providers…")
            action = partial(self.settings_wanted.emit, "providers", provider)
        elif error.code in _ABOUT_MODELS:
            title, answer = tr("A model isn't ready"), tr("Show models…")
            action = partial(self.settings_wanted.emit, "models", str(error.details.get("model", "")))
        elif error.details.get("field") == BACKGROUND_FIELD:
            title = tr("The music-and-effects track can't be used")
        elif error.code in _ABOUT_THE_SOURCE and report.project_id and error.details.get("field") != "outputPath":
            title, answer = tr("The video isn't available"), tr("Relink…")
            action = partial(relink, session, parent, report.project_id, report.retry)
        elif error.code is Code.BUSY:
            title, answer, action = tr("Another job is running"), tr("Show jobs"), self.jobs_wanted.emit

        def explain() -> None:
            dialog.reject()
            self.help_wanted.emit(error.code.value)

        def go_on_without() -> None:
            dialog.reject()
            assert report.use_installed
            report.use_installed()

        can_go_on = error.code is Code.DOWNLOAD_FAILED and report.use_installed
        dialog = MessageBox(
            parent,
            title,
            error.message,
            answer,
            action,
            dismiss=tr("Close"),
            second=use_installed_button(go_on_without) if can_go_on else None,
            extra=button(tr("Help"), explain, "quiet", "help"),
        )
        dialog.open()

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
        MessageBox(parent, tr("Replace the file?"), error.message, tr("Replace"), replace, grave=True).open()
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
            MessageBox(parent, tr("Replace the files?"), text, tr("Replace"), replace, grave=True).open()

    if error.code is Code.OUTPUT_EXISTS:
        session.run(lambda: [path.name for path in paths if os.path.exists(path)], ask, owner=parent)
    return error.code is Code.OUTPUT_EXISTS
