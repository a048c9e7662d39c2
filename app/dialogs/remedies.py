"""The button that each kind of error offers, in a message box and beside a failed job alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from app.session import Session
from core.errors import Code, DubroomError
from core.messages import tr

ABOUT_THE_SOURCE = (Code.VIDEO_NOT_FOUND, Code.SOURCE_CHANGED, Code.PATH_ACCESS_REQUIRED)
ABOUT_THE_OUTPUT = (Code.OUTPUT_NOT_WRITABLE, Code.DISK_FULL)
ABOUT_MODELS = (Code.MODEL_NOT_INSTALLED, Code.MODEL_DAMAGED, Code.DOWNLOAD_FAILED)
_ABOUT_PROVIDERS = (Code.API_KEY_MISSING, Code.API_KEY_INVALID, Code.KEYRING_UNAVAILABLE, Code.PROVIDER_UNREACHABLE)


@dataclass(frozen=True, slots=True)
class Remedy:
    title: str
    run: Callable[[], object]
    heading: str = ""
    """The title of a message box that offers it."""


def remedy_elsewhere(session: Session, error: DubroomError, project_id: str | None) -> Remedy | None:
    """The remedy that lies in Settings, in the list of jobs or in one of the project's panels, if there is one."""
    navigation, code = session.navigation, error.code
    if code in _ABOUT_PROVIDERS:
        show = partial(navigation.settings_wanted.emit, "providers", str(error.details.get("provider", "")))
        return Remedy(tr("Set up providers…"), show, tr("The provider isn't ready"))
    if code in ABOUT_MODELS:
        show = partial(navigation.settings_wanted.emit, "models", str(error.details.get("model", "")))
        return Remedy(tr("Show models…"), show, tr("A model isn't ready"))
    if code is Code.BUSY:
        return Remedy(tr("Show jobs"), navigation.jobs_wanted.emit, tr("Another job is running"))
    if code is Code.DISK_FULL:
        return Remedy(tr("Free some space…"), partial(navigation.settings_wanted.emit, "storage", ""))
    if code is Code.UNSUPPORTED_LANGUAGE and project_id:
        return Remedy(tr("Change the settings"), partial(navigation.panel_wanted.emit, project_id, "settings"))
    if code is Code.CLONE_UNAVAILABLE and project_id:
        return Remedy(tr("Choose another voice"), partial(navigation.panel_wanted.emit, project_id, "speakers"))
    return None
