"""The one place where a refusal is shown, with the way out of it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from app.dialogs.base import Question, frontmost
from app.files import relink
from app.session import Problem
from app.widgets import button
from core.commands.base import Reply
from core.commands.providers import GiveConsent, ListProviders, ProviderList
from core.engines.providers.service import ProviderState
from core.errors import Code, DubroomError
from core.messages import tr

if TYPE_CHECKING:
    from app.window import MainWindow

_ABOUT_PROVIDERS = (Code.API_KEY_MISSING, Code.API_KEY_INVALID, Code.PROVIDER_UNREACHABLE)
_ABOUT_MODELS = (Code.MODEL_NOT_INSTALLED, Code.MODEL_DAMAGED, Code.DOWNLOAD_FAILED)
_ABOUT_THE_SOURCE = (Code.VIDEO_NOT_FOUND, Code.SOURCE_CHANGED, Code.PATH_ACCESS_REQUIRED)


def show_problem(window: "MainWindow", problem: Problem) -> None:
    error, session = problem.error, window.session
    provider = str(error.details.get("provider", ""))
    if error.code is Code.EXTERNAL_AI_CONSENT_REQUIRED and provider:

        def agree() -> None:
            session.send(GiveConsent(provider=provider), lambda _: problem.retry and problem.retry(), owner=window)

        def ask(reply: Reply[ProviderList]) -> None:
            state = next(state for state in reply.data.providers if state.id == provider)
            ask_consent(frontmost(window), state, agree)

        session.send(ListProviders(), ask, owner=window)
        return
    parent = frontmost(window)
    if error.code is Code.CANCELLED or (isinstance(parent, Question) and parent.message.text() == error.message):
        return
    title, answer = tr("That didn't work"), ""
    action: Callable[[], object] | None = None
    if error.code in _ABOUT_PROVIDERS:
        title, answer = tr("The provider isn't ready"), tr("Set up providers…")
        action = partial(window.show_settings, "providers", provider)
    elif error.code in _ABOUT_MODELS:
        title, answer = tr("A model isn't ready"), tr("Show models…")
        action = partial(window.show_settings, "models", str(error.details.get("model", "")))
    elif error.code in _ABOUT_THE_SOURCE and problem.project_id and error.details.get("field") != "outputPath":
        title, answer = tr("The video isn't available"), tr("Relink…")
        action = partial(relink, session, parent, problem.project_id, problem.retry)
    elif error.code is Code.BUSY:
        title, answer, action = tr("Another job is running"), tr("Show jobs"), window.show_jobs

    def explain() -> None:
        dialog.reject()
        window.show_help(error.code.value)

    dialog = Question(
        parent,
        title,
        error.message,
        answer,
        action,
        dismiss=tr("Close"),
        extra=button(tr("Help"), explain, "quiet", "help"),
    )
    dialog.open()


def ask_consent(parent: QWidget, state: ProviderState, agree: Callable[[], object]) -> None:
    title = tr("Send your content to {name}?", name=state.name)
    text = state.consent_text.replace("\n", "\n\n").replace("\n\n•", "\n•")
    question = Question(parent, title, text, tr("Allow"), agree, dismiss=tr("Don't allow"))
    question.prefer_dismissal()
    question.open()


def offer_to_replace(parent: QWidget, error: DubroomError, replace: Callable[[], object]) -> bool:
    """Whether the refusal was of a file that exists, and so has been put to the person."""
    if error.code is Code.OUTPUT_EXISTS:
        Question(parent, tr("Replace the file?"), error.message, tr("Replace"), replace, grave=True).open()
    return error.code is Code.OUTPUT_EXISTS
