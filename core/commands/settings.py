"""The app's own settings. Only a person changes them."""

from typing import Annotated

from pydantic import Field

from core.commands.base import Command, Context, Reply
from core.commands.defaults import DefaultsChoice
from core.events import SettingsChanged
from core.settings import Settings, Theme


class ReadSettings(Command[Settings]):
    exclusive = False

    def run(self, context: Context) -> Reply[Settings]:
        return Reply(context.library.settings.read())


class ChangeSettings(Command[Settings]):
    """Only the fields that are given change."""

    exclusive, in_order = False, True

    mcp_enabled: bool = False
    language: str = ""
    theme: Theme = "system"
    target_language: str = ""
    exports_folder: str = ""
    dub_allowance: Annotated[int, Field(ge=1)] | None = None
    defaults: DefaultsChoice = Field(default_factory=DefaultsChoice)
    """What new projects start with."""

    def run(self, context: Context) -> Reply[Settings]:
        library = context.library
        values = {name: getattr(self, name) for name in self.model_fields_set}
        if "defaults" in values:
            values["defaults"] = self.defaults.checked(library.engines)
        settings = library.settings.update(lambda old: old.model_copy(update=values))
        library.events.publish(SettingsChanged(settings))
        return Reply(settings)
