"""Telling an assistant which languages, providers, models and voices there are."""

from collections import Counter
from typing import Literal, get_args

from core.commands.base import Command, Context, Reply, Tool
from core.commands.fields import Language
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.commands.parts import LibraryParts
from core.engines.models import catalog
from core.engines.models.catalog import ModelInfo
from core.engines.models.whisper_languages import LANGUAGES
from core.engines.providers.registry import KINDS, PROVIDERS
from core.languages import base_language, language_name, normalise_language
from core.messages import tr

Listing = Literal["languages", "providers", "models", "voices"]
_CATALOGS: tuple[Listing, ...] = get_args(Listing)
_VOICES_IN_A_SUMMARY = 8
_MOST_INSTALLED = 20
"""The most models, and the most voices, in a reply that is not paged."""


class ListCapabilities(Command[Item]):
    """Summarise the providers, and the models and voices that are installed. A language gives their details for it, and
    a kind pages through all of that kind. Only the user can install or set up engines.

    The summary's languages are those that an installed translator writes, and languagesWithVoices those that you can
    dub with your own translations. A translator works only in its pairs, each [from, to]. Empty languages means any,
    and installed is null for a provider's engine. A voice's commercialUse is cleared, restricted or unknown.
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
            data = _installed_for(library, language) if language else _summary(library)
            if not language:
                summary = tr("These are installed. With your own translations, any of languagesWithVoices will do.")
            return Reply(data, summary, next=advice + " " + tr("Give a kind or a language to see more."))
        pager = Pager(self.cursor, 0, self.kind, language)
        items = list(enumerate(_catalog(library, self.kind, language)))[pager.start :]
        page, cursor = pager.page(items, self.limit, copies=2)
        return Reply({self.kind: page, "nextCursor": cursor}, summary, next=more_advice(cursor) or advice)


def _summary(library: LibraryParts) -> Item:
    """The best of what is installed, with only the fields that tell one from another."""
    whole = {kind: _catalog(library, kind, "") for kind in _CATALOGS}
    models = [one for one in whole["models"] if one["installed"]][:_MOST_INSTALLED]
    voices = [one for one in whole["voices"] if one["installed"] and not catalog.is_basic_voice(one["id"])]
    # The first voice of each language comes before any language's second.
    taken = Counter[tuple[str, ...]]()
    ranks = {}
    for voice in voices:
        ranks[voice["id"]] = taken[languages := tuple(voice["languages"])]
        taken[languages] += 1
    voices.sort(key=lambda voice: ranks[voice["id"]])
    translated = {target for one in models for _, target in one.get("pairs", ())}
    return {
        "languages": [_only(one, "code", "name") for one in whole["languages"] if one["code"] in translated],
        "providers": [_only(one, "id") for one in whole["providers"]],
        "models": [_only(one, "id", "kind", "installed") for one in models],
        "voices": [_only(one, "id", "installed") for one in voices[:_VOICES_IN_A_SUMMARY]],
        "languagesWithVoices": " ".join(catalog.target_languages()),
        "totals": {kind: len(items) for kind, items in whole.items()},
    }


def _installed_for(library: LibraryParts, language: str) -> Item:
    data: Item = {kind: _catalog(library, kind, language) for kind in _CATALOGS}
    data["languages"] = [_only(one, "code", "name") for one in data["languages"]]
    for kind in ("models", "voices"):
        data[kind] = [one for one in data[kind] if one["installed"]][:_MOST_INSTALLED]
    return data


def _only(item: Item, *names: str) -> Item:
    return {name: item[name] for name in names}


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
