"""What only the window asks: the engines to offer, and what a dub or an export still needs."""

from dataclasses import dataclass

from core.commands.base import Command, Context, Reply
from core.engines import catalog
from core.engines.catalog import ModelInfo
from core.engines.providers.registry import Kind
from core.engines.transcribe.languages import LANGUAGES
from core.library import Library


@dataclass(frozen=True, slots=True)
class EngineChoice:
    id: str
    name: str
    download_bytes: int = 0
    is_remote: bool = False


class EngineChoices(Command[list[EngineChoice]]):
    """The best first. While the source language is unknown, every translator into the target."""

    exclusive = False

    kind: Kind
    source_language: str = ""
    target_language: str = ""

    def run(self, context: Context) -> Reply[list[EngineChoice]]:
        library, target = context.library, self.target_language
        models: list[ModelInfo] = []
        if self.kind == "recogniser":
            models = catalog.recognisers()
        elif target and self.kind == "voice":
            models = catalog.voices_for(target)
        elif target:
            sources = [self.source_language] if self.source_language else ["en", *LANGUAGES]
            models = [model for source in sources for model in catalog.translators_for(source, target)]
        offers = [EngineChoice(one.id, one.name, is_remote=True) for one in library.providers.offers(self.kind)]
        return Reply([*dict.fromkeys(_choice(library, model) for model in models), *offers])


def _choice(library: Library, model: ModelInfo) -> EngineChoice:
    return EngineChoice(model.id, model.name, 0 if library.models.is_installed(model.id) else model.size_bytes)
