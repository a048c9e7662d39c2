"""A person's choosing, installing, removing and auditioning of models and voices."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from core.commands.base import Command, Context, Reply
from core.commands.fields import EngineId, FilePath, Language, LineText, ProjectRef, Speed
from core.commands.paging import Item
from core.commands.parts import LibraryParts
from core.dubbing.installing import install
from core.dubbing.plan import check_confirmed
from core.engines.engine import VOICE
from core.engines.in_worker import in_worker
from core.engines.models import catalog
from core.engines.models.catalog import ModelInfo
from core.engines.models.folder import known_model
from core.events import ModelsChanged
from core.fingerprint import fingerprint
from core.jobs.queue import new_job
from core.jobs.run import Run
from core.jobs.scheduling import Task
from core.jobs.worker import cancelled
from core.languages import normalise_language
from core.model.job import BRIEF_VOICING, DOWNLOADS, Job
from core.model.speech import Utterance


@dataclass(frozen=True, slots=True)
class EngineChoice:
    id: str
    name: str
    download_bytes: int = 0
    at_provider: bool = False


class EngineChoices(Command[list[EngineChoice]]):
    """The best first. While the source language is unknown, every translator into the target."""

    exclusive = False

    kind: Literal["recogniser", "translator"]
    source_language: str = ""
    target_language: str = ""

    def run(self, context: Context) -> Reply[list[EngineChoice]]:
        library, target = context.library, self.target_language
        models: list[ModelInfo] = []
        if self.kind == "recogniser":
            models = catalog.recognisers(library.models.is_installed)
        elif target:
            models = catalog.translators_into(target, self.source_language)
        offers = [EngineChoice(one.id, one.name, at_provider=True) for one in library.providers.offers(self.kind)]
        return Reply([*(_choice(library, model) for model in models), *offers])


class AllModels(Command[list[tuple[ModelInfo, bool]]]):
    """Each model that takes up room, and whether it is installed."""

    exclusive = False

    def run(self, context: Context) -> Reply[list[tuple[ModelInfo, bool]]]:
        installed = {model.id for model in context.library.models.installed()}
        models = (model for model in catalog.all_models() if model.packages and model.kind != "support")
        return Reply([(model, model.id in installed) for model in models])


class InstallModels(Command[Job]):
    """A job that downloads each model, or repairs it."""

    exclusive, in_order = False, True

    model_ids: list[EngineId]

    def run(self, context: Context) -> Reply[Job]:
        for model_id in self.model_ids:
            known_model(model_id)

        def task(run: Run) -> None:
            for model_id in self.model_ids:
                install(run, run.worker, context.library.models, model_id, context.library.events)

        return _installing(context, task)


class InstallFromDisk(Command[Job]):
    """A job that installs a folder, an archive or a file. Its result has the `modelId`."""

    exclusive, in_order = False, True

    path: FilePath
    model_id: EngineId = ""

    def run(self, context: Context) -> Reply[Job]:
        def task(run: Run) -> Item:
            run.enter("installing", Path(self.path).name)
            arguments = context.library.models, Path(self.path), self.model_id or None
            model_id = run.call(in_worker, "core.engines.install.installer", "install_from", *arguments)
            context.library.events.publish(ModelsChanged())
            return {"modelId": model_id}

        return _installing(context, task)


class RemoveModel(Command[None]):
    exclusive = False

    model_id: EngineId

    def run(self, context: Context) -> Reply[None]:
        from core.engines.install.installer import remove  # deferred: it loads an HTTP client

        context.library.jobs.check_idle()
        context.library.jobs.unload_models()
        remove(context.library.models, self.model_id)
        context.library.events.publish(ModelsChanged())
        return Reply(None)


class Audition(Command[bytes]):
    """A voice saying a text, as a WAV file. It doesn't wait for a dub."""

    exclusive = False

    project_id: ProjectRef | None = None
    """None while a voice is chosen for a project that doesn't exist yet."""
    voice: EngineId
    text: LineText
    language: Language
    speed: Speed = 1.0
    pitch_shift: float = 0.0
    """For a voice on this computer. A provider's is shifted as it is played."""

    def run(self, context: Context) -> Reply[bytes]:
        library = context.library
        engine = library.engines.get(VOICE, self.voice)
        if self.project_id:
            check_confirmed(library.projects.card(self.project_id).settings, engine)
        engine.check()
        said = self.text, normalise_language(self.language), self.voice, self.speed
        utterance = Utterance(fingerprint(*said, self.pitch_shift), *said, pitch_shift=self.pitch_shift)

        def say(run: Run) -> bytes:
            # The engine is run to its end, because a worker whose task is abandoned is killed.
            for spoken in list(engine.run([utterance], run, library.answers(self.project_id or ""))):
                return spoken.wav
            raise cancelled()

        job = new_job("audition", context.actor, project_id=self.project_id)
        return Reply(library.jobs.call(job, say, [BRIEF_VOICING], context.abandoned))


def _installing(context: Context, task: Task) -> Reply[Job]:
    context.library.jobs.unload_models()
    job = context.library.jobs.submit(new_job("install_models", context.actor), task, [DOWNLOADS], {"installing": 1})
    return Reply(job, status="accepted")


def _choice(library: LibraryParts, model: ModelInfo) -> EngineChoice:
    return EngineChoice(model.id, model.name, 0 if library.models.is_installed(model.id) else model.size_bytes)
