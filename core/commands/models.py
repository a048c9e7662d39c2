"""Models and voices: what there is, and a person's installing, removing and auditioning of them."""

from pathlib import Path
from typing import Literal, get_args

from core.commands.base import Command, Context, Reply, Tool
from core.commands.fields import EngineId, FilePath, Language, LineText, Speed
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.engines import catalog
from core.engines.catalog import ModelInfo
from core.engines.folder import known_model
from core.engines.providers.registry import KINDS, PROVIDERS, is_remote
from core.engines.transcribe.languages import LANGUAGES
from core.engines.voice.interface import Utterance
from core.events import ModelsChanged
from core.jobs import choosing
from core.jobs.jobs import Task
from core.jobs.run import Run
from core.jobs.worker import cancelled
from core.languages import base_language, language_name, normalise_language
from core.library import Library
from core.messages import tr
from core.model.job import Job

Listing = Literal["languages", "providers", "models", "voices"]
_CATALOGS: tuple[Listing, ...] = get_args(Listing)


class ListCapabilities(Command[Item]):
    """List the languages, providers, models and voices that Dubroom knows, and which are installed.

    With no kind you get the languages, the providers, and the models and voices that are ready to use. Give a kind,
    and perhaps a language, to page through everything of that kind. Only the user can install a model or set up a
    provider, in Dubroom's Settings. A translator works only in its pairs, each [from, to]. Empty languages means any,
    and installed is null for a provider's engine.
    """

    tool = Tool("list_capabilities", "List languages and engines", read_only=True, top_level=_CATALOGS)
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


class InstallModels(Command[Job]):
    """A job that downloads each model, or repairs it."""

    model_ids: list[EngineId]

    def run(self, context: Context) -> Reply[Job]:
        for model_id in self.model_ids:
            known_model(model_id)

        def install(run: Run) -> None:
            for model_id in self.model_ids:
                choosing.install(run, model_id, run.worker)

        return _installing(context, install)


class InstallFromDisk(Command[Job]):
    """A job that installs a folder, an archive or a file. Its result has the `modelId`."""

    path: FilePath
    model_id: EngineId = ""

    def run(self, context: Context) -> Reply[Job]:
        def install(run: Run) -> Item:
            run.enter("installing", Path(self.path).name)
            model_id = run.call(run.library.models.install_from, Path(self.path), self.model_id or None)
            run.library.events.publish(ModelsChanged())
            return {"modelId": model_id}

        return _installing(context, install)


class RemoveModel(Command[None]):
    exclusive = False

    model_id: EngineId

    def run(self, context: Context) -> Reply[None]:
        context.library.jobs.check_free()
        context.library.unload_models()
        context.library.models.remove(self.model_id)
        context.library.events.publish(ModelsChanged())
        return Reply(None)


class Audition(Command[bytes]):
    """A voice saying a text, as a WAV file. A provider's voice is paid work, so it is refused while a job runs."""

    exclusive = False

    voice: EngineId
    text: LineText
    language: Language
    speed: Speed = 1.0

    def run(self, context: Context) -> Reply[bytes]:
        library = context.library
        choosing.check_ready(library, self.voice, "voice", install=False)
        utterance = Utterance("audition", self.text, normalise_language(self.language), self.voice, self.speed)
        if not is_remote(self.voice):
            return Reply(library.quick_voices.say(utterance, context.abandoned))
        library.jobs.check_free()
        for spoken in library.providers.speak([utterance], context.abandoned):
            return Reply(spoken.wav)
        raise cancelled()


def _installing(context: Context, task: Task) -> Reply[Job]:
    context.library.unload_models()
    job = context.library.jobs.start("install_models", context.actor, task, leased=False, weights={"installing": 1})
    return Reply(job, status="accepted")


def _catalog(library: Library, kind: Listing, language: str) -> list[Item]:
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
    kinds = KINDS[2:] if kind == "voices" else KINDS[:2]
    models = catalog.voices_for(language) if language and kind == "voices" else catalog.all_models()
    items = [
        _model_json(library, one) for one in models if one.kind in kinds and (not language or one.serves(language))
    ]
    items.sort(key=lambda item: (not item["installed"], catalog.is_basic_voice(item["id"])))
    offers = (offer for one in kinds for offer in library.providers.offers(one))
    return items + [
        {"id": offer.id, "kind": offer.kind, "name": offer.name, "provider": offer.provider, "installed": None}
        for offer in offers
    ]


def _model_json(library: Library, model: ModelInfo) -> Item:
    return {
        "id": model.id,
        "kind": model.kind,
        "name": model.name,
        "provider": "device",
        "languages": list(model.languages),
        **({"pairs": model.pairs} if model.kind == "translator" else {}),
        "sizeBytes": model.size_bytes,
        "installed": library.models.is_installed(model.id),
    }
