"""One interface to every recogniser, translator, voice and separator, on this computer or at a provider.

`Engines.get` is the only place that asks which. Callers ask the engine what they need to know: what it must download,
what it costs, and which resource it occupies.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, get_args

from core.engines.in_worker import in_worker
from core.engines.models import catalog
from core.engines.models.catalog import ModelInfo, ModelKind
from core.engines.models.folder import ModelFolder, not_installed
from core.engines.providers import registry
from core.engines.providers.answers import Answers
from core.engines.providers.registry import FIELDS, engine_named, is_remote
from core.engines.providers.service import Providers
from core.engines.separate.interface import SeparateRequest
from core.engines.transcribe.interface import Heard, TranscribeRequest
from core.engines.translate.interface import TranslateRequest, Translation
from core.engines.voice.interface import Spoken
from core.engines.voice.revisions import reading_revision
from core.errors import Notice, invalid
from core.messages import tr
from core.model.job import MODELS
from core.model.speech import Utterance

P = ParamSpec("P")
Request = TypeVar("Request")
Result = TypeVar("Result")


@dataclass(frozen=True)
class EngineKind(Generic[Request, Result]):
    name: ModelKind
    device_module: str
    """Only the worker imports it. It has `load(model_id, models)`, and the function below."""
    function: str
    """The name of the function in that module, and of the method of `Providers`, that turns a request into results."""


RECOGNISER = EngineKind[TranscribeRequest, Heard]("recogniser", "core.engines.transcribe.device", "transcribe")
TRANSLATOR = EngineKind[TranslateRequest, list[Translation]]("translator", "core.engines.translate.device", "translate")
VOICE = EngineKind[Sequence[Utterance], Spoken]("voice", "core.engines.voice.device", "speak")
SEPARATOR = EngineKind[SeparateRequest, float]("separator", "core.engines.separate.device", "separate")


class Host(Protocol):
    """What a running job lends to an engine: its stop signal and its worker process."""

    stop: threading.Event

    def stream(self, task: Callable[P, Iterator[Result]], *args: P.args, **kwargs: P.kwargs) -> Iterator[Result]: ...
    def own(self, results: Iterator[Result]) -> Iterator[Result]: ...
    def warm(self, task: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None: ...


@dataclass(frozen=True)
class Engine(ABC, Generic[Request, Result]):
    kind: EngineKind[Request, Result]
    id: str
    name: str
    resource: str
    """What a job occupies while it uses the engine. Voices that share a resource can take each other's lines."""

    @property
    def download(self) -> ModelInfo | None:
        """The model that must be installed before it can run."""
        return None

    def cost(self, characters: int | None, duration_ms: int | None) -> Notice | None:
        """What this much work will be billed at. An amount of None is not known yet."""
        return None

    def load(self, host: Host) -> None:
        """Get ready beside whatever the host is doing."""

    @abstractmethod
    def check(self) -> None:
        """Refuse, without the network, an engine that could not start now."""

    @abstractmethod
    def run(self, request: Request, host: Host, answers: Answers) -> Iterator[Result]:
        """Yield results as they finish. Those that are paid for are kept in `answers`, and taken from there."""


@dataclass(frozen=True)
class _OnDevice(Engine[Request, Result]):
    model: ModelInfo
    models: ModelFolder

    @property
    def download(self) -> ModelInfo | None:
        return None if self.models.is_installed(self.id) else self.model

    def load(self, host: Host) -> None:
        host.warm(in_worker, self.kind.device_module, "load", self.id, self.models)

    def check(self) -> None:
        if self.download:
            raise not_installed(self.id)

    def run(self, request: Request, host: Host, answers: Answers) -> Iterator[Result]:
        return host.stream(in_worker, self.kind.device_module, self.kind.function, request, self.models)


@dataclass(frozen=True)
class _AtProvider(Engine[Request, Result]):
    providers: Providers
    work: registry.Kind

    def cost(self, characters: int | None, duration_ms: int | None) -> Notice | None:
        return self.providers.billing(self.id, self.work, characters, duration_ms)

    def check(self) -> None:
        self.providers.check(self.id, self.work)

    def run(self, request: Request, host: Host, answers: Answers) -> Iterator[Result]:
        return host.own(getattr(self.providers, self.kind.function)(request, host.stop, answers))


@dataclass(frozen=True, slots=True)
class Engines:
    models: ModelFolder
    providers: Providers

    def get(self, kind: EngineKind[Request, Result], engine_id: str) -> Engine[Request, Result]:
        """Refuses an id that names no engine of this kind."""
        work = next((one for one in registry.KINDS if one == kind.name), None)  # No provider separates.
        if work and is_remote(engine_id):
            remote = engine_named(engine_id, work)
            return _AtProvider(kind, engine_id, remote.title, f"provider:{remote.provider.id}", self.providers, work)
        model = catalog.find_model(engine_id)
        if model is None or model.kind != kind.name:
            field = FIELDS[work] if work else "model"
            message = tr(
                "{field} names nothing that Dubroom has. See `dubroom models list`, or list_capabilities.",
                field=field,
            )
            raise invalid(field, message)
        return _OnDevice(kind, engine_id, model.name, MODELS, model, self.models)

    def check_known(self, kind: EngineKind[Any, Any], engine_id: str | None) -> None:
        """An empty id, which leaves the choice to Dubroom, passes."""
        if engine_id:
            self.get(kind, engine_id)

    def installed_voices(self, language: str) -> list[str]:
        """The best first."""
        return [voice.id for voice in catalog.voices_for(language) if self.models.is_installed(voice.id)]

    def version(self, voice: str) -> str | None:
        return None if is_remote(voice) else self.models.version(voice)

    def revision(self, voice: str, text: str) -> str:
        return reading_revision(voice, text)


def unload_all_but(host: Host, kinds: Collection[ModelKind]) -> None:
    host.warm(in_worker, "core.engines.models.loaded", "unload", tuple(set(get_args(ModelKind)) - set(kinds)))
