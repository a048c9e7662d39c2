"""Models and voices: what there is, and a person's installing, removing and auditioning of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from core.commands.base import Command, Context, Reply, Tool
from core.commands.fields import EngineId, FilePath, Language, LineText, ProjectRef, Speed
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.commands.parts import LibraryParts
from core.dubbing.installing import install
from core.dubbing.plan import check_confirmed
from core.engines.engine import VOICE
from core.engines.in_worker import in_worker
from core.engines.models import catalog
from core.engines.models.catalog import ModelInfo
from core.engines.models.folder import known_model
from core.engines.models.whisper_languages import LANGUAGES
from core.engines.providers.registry import KINDS, PROVIDERS
from core.events import ModelsChanged
from core.fingerprint import fingerprint
from core.jobs.queue import new_job
from core.jobs.run import Run
from core.jobs.scheduling import Task
from core.jobs.worker import cancelled
from core.languages import base_language, language_name, normalise_language
from core.messages import tr
from core.model.job import BRIEF_VOICING, DOWNLOADS, Job
from core.model.speech import Utterance

Listing = Literal["languages", "providers", "models", "voices"]
_CATALOGS: tuple[Listing, ...] = get_args(Listing)


class ListCapabilities(Command[Item]):
    """Summarise the languages, providers, models and voices that are ready to use. A kind lists all of it, and a
    language narrows that. Only the user can install or set them up.

    With a language and no kind, you get what is installed for that language, in full. A translator works only in its
    pairs, each [from, to]. Empty languages means any, and installed is null for a provider's engine. A voice's
    commercialUse is cleared, restricted or unknown.
    """

    tool = Tool("list_capabilities", "List engines", read_only=True, top_level=_CATALOGS)
    exclusive = False

    kind: Listing | None = None
    language: Language | None = None
    """Only voices that speak it, and translators into or out of it."""
    limit: Limit = 100
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Item]:
        library = context.library
        language = normalise_language(self.language) if self.language else ""
        summary = tr("These are Dubroom's languages and engines.")
        advice = tr("Use these ids in prepare_translation, create_project or edit_project.")
        if self.kind is None:
            data: Item = {kind: _catalog(library, kind, language) for kind in _CATALOGS}
            data["languages"] = [{"code": one["code"], "name": one["name"]} for one in data["languages"]]
            for kind in ("models", "voices"):
                usable = [one for one in data[kind] if one["installed"]]
                data[kind] = [one for one in usable if language or not catalog.is_basic_voice(one["id"])][:20]
            return Reply(data, summary, next=advice + " " + tr("Give a kind to see all of that kind."))
        pager = Pager(self.cursor, 0, self.kind, language)
        items = list(enumerate(_catalog(library, self.kind, language)))[pager.start :]
        page, cursor = pager.page(items, self.limit, copies=2)
        return Reply({self.kind: page, "nextCursor": cursor}, summary, next=more_advice(cursor) or advice)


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


def _catalog(library: LibraryParts, kind: Listing, language: str) -> list[Item]:
    if kind == "languages":
        targets = catalog.target_languages()
        tags = [tag for tag in sorted({*LANGUAGES, *targets}) if base_language(language) in ("", base_language(tag))]
        return [
            {
                "code": tag,
                "name": language_name(tag),
                "source": base_language(tag) in LANGUAGES,
                "target": tag in targets,
            }
            for tag in tags
        ]
    if kind == "providers":
        return [
            {"id": "device", "name": tr("This computer"), "kinds": list(KINDS), "cloud": False},
            *(
                {"id": one.id, "name": one.name, "kinds": [*one.suggested], "cloud": one.is_cloud}
                for one in PROVIDERS.values()
            ),
        ]
    kinds = ("voice",) if kind == "voices" else ("recogniser", "translator", "separator")
    models = catalog.voices_for(language) if language and kind == "voices" else catalog.all_models()
    items = [
        _model_json(library, one) for one in models if one.kind in kinds and (not language or one.serves(language))
    ]
    items.sort(key=lambda item: (not item["installed"], catalog.is_basic_voice(item["id"])))
    offers = (offer for one in KINDS if one in kinds for offer in library.providers.offers(one))
    return items + [
        {"id": offer.id, "kind": offer.kind, "name": offer.name, "provider": offer.provider, "installed": None}
        for offer in offers
    ]


def _choice(library: LibraryParts, model: ModelInfo) -> EngineChoice:
    return EngineChoice(model.id, model.name, 0 if library.models.is_installed(model.id) else model.size_bytes)


def _model_json(library: LibraryParts, model: ModelInfo) -> Item:
    return {
        "id": model.id,
        "kind": model.kind,
        "name": model.name,
        "provider": "device",
        "languages": list(model.languages),
        **({"pairs": model.pairs} if model.kind == "translator" else {}),
        **(_voice_json(library, model) if model.kind == "voice" else {}),
        "sizeBytes": model.size_bytes,
        "installed": library.models.is_installed(model.id),
    }


def _voice_json(library: LibraryParts, voice: ModelInfo) -> Item:
    terms = library.models.terms(voice.id)
    return {"licence": terms.licence, "commercialUse": terms.commercial, "register": voice.register or None}
