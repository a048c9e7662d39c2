"""The settings file: JSON, replaced atomically, shared by the editor and the command line and read by the proxy."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from core.files import whole_file
from core.home import settings_file
from core.model.defaults import Defaults
from core.model.integrity import defaults_fault

Theme = Literal["system", "light", "dark"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    mcp_enabled: bool = False
    language: str = ""
    """The language of the interface. If it is empty, the system's is used."""
    theme: Theme = "system"
    target_language: str = ""
    """The language that was last dubbed into, which is offered first for the next video."""
    exports_folder: str = ""
    """If this is empty, exports go to the default folder."""
    dub_allowance: int | None = Field(default=None, ge=1)
    """How many segments an export dubs, in a limited edition."""
    servers: dict[str, str] = {}
    """The base URL that the person entered for each provider, by its id."""
    consents: dict[str, str] = {}
    """The origin that the person agreed to send to for each provider, by its id."""
    defaults: Defaults = Defaults()
    """What new projects start with."""
    export_choices: dict[str, Any] = {}
    """What the Export dialog last had chosen."""

    @field_validator("defaults")
    @classmethod
    def _within_limits(cls, defaults: Defaults) -> Defaults:
        if fault := defaults.values and defaults_fault(defaults):
            raise ValueError(fault)
        return defaults


class SettingsFile:
    """Reads go to the disk each time, so that consent revoked in one process stops the next request of another."""

    def __init__(self, library: Path) -> None:
        self._path = settings_file(library)

    def read(self) -> Settings:
        """A value that isn't valid takes its default, and the others stay."""
        values = self._values() or {}
        try:
            return Settings.model_validate(values)
        except ValidationError as error:
            wrong = {problem["loc"][0] for problem in error.errors()}
            return Settings.model_validate({name: value for name, value in values.items() if name not in wrong})

    def update(self, change: Callable[[Settings], Settings]) -> Settings:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(self._path.with_suffix(".lock")):
            if self._values() is None:
                shutil.copyfile(self._path, self._path.with_suffix(".invalid.json"))
            settings = change(self.read())
            with whole_file(self._path) as partial:
                partial.write_text(settings.model_dump_json(indent=2), encoding="utf-8")
        return settings

    def _values(self) -> dict[str, object] | None:
        """The file's values, or None if it holds no JSON object."""
        try:
            values = json.loads(self._path.read_bytes())
        except FileNotFoundError:
            return {}
        except ValueError:
            return None
        return values if isinstance(values, dict) else None
