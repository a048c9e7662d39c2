"""The settings file: JSON, replaced atomically, shared by the editor and the command line and read by the proxy."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.files import whole_file
from core.home import settings_file

log = logging.getLogger(__name__)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    mcp_enabled: bool = False
    language: str = ""
    """Of the interface. Empty follows the system."""
    theme: Literal["system", "light", "dark"] = "system"
    target_language: str = ""
    """The last one dubbed into, offered first for the next video."""
    exports_folder: str = ""
    """Empty for the default."""
    dub_allowance: int | None = Field(default=None, ge=1)
    """How many segments an export dubs, in a limited edition."""
    servers: dict[str, str] = {}
    """Provider id to the base URL that the person entered."""
    consents: dict[str, str] = {}
    """Provider id to the origin that the person agreed to send to."""


class SettingsFile:
    """Reads go to the disk each time, so that consent revoked in one process stops the next request of another."""

    def __init__(self, library: Path) -> None:
        self._path = settings_file(library)

    def read(self) -> Settings:
        try:
            return Settings.model_validate_json(self._path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return Settings()
        except (ValidationError, UnicodeDecodeError):
            log.warning("The settings file is not valid, so the defaults apply.")
            return Settings()

    def update(self, change: Callable[[Settings], Settings]) -> Settings:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(self._path.with_suffix(".lock")):
            settings = change(self.read())
            with whole_file(self._path) as partial:
                partial.write_text(settings.model_dump_json(indent=2), encoding="utf-8")
        return settings
