"""The servers and clouds that can do an engine's work, and how engine ids name them. It is quick to import."""

import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from core.errors import invalid
from core.messages import mark, tr

Kind = Literal["recogniser", "translator", "voice"]
Dialect = Literal["openai", "anthropic", "deepl", "elevenlabs"]

KINDS: tuple[Kind, ...] = get_args(Kind)
FIELDS: dict[Kind, str] = {"recogniser": "model", "translator": "translator", "voice": "voice"}
"""The argument that names an engine of each kind."""
_NAME = re.compile(r"[^\x00-\x1f\x7f]{1,200}")
_VOICE = re.compile(r"[\w(][\w ()+.,:-]*")


@dataclass(frozen=True, slots=True)
class Provider:
    id: str
    title: str
    dialect: Dialect
    suggested: dict[Kind, tuple[str, ...]]
    """The kinds of work that it does, each with the models or voices that are offered before any are fetched."""
    address: str = ""
    """A cloud's base URL. It is empty for a person's own server."""
    key_variables: tuple[str, ...] = ()
    voice_model: str = ""
    """The model that speaks a voice whose id names none."""
    parallel: int = 4
    """The most requests that may be in flight at once."""

    @property
    def name(self) -> str:
        return tr(self.title)

    @property
    def is_cloud(self) -> bool:
        return bool(self.address)

    @property
    def can_clone(self) -> bool:
        return self.dialect == "elevenlabs" or not self.is_cloud


@dataclass(frozen=True, slots=True)
class ProviderModel:
    provider: Provider = field(repr=False)
    model: str
    voice: str = ""

    @property
    def title(self) -> str:
        return offer(self.provider, "voice", self.voice or self.model).name


@dataclass(frozen=True, slots=True)
class Offer:
    id: str
    name: str
    provider: str
    kind: Kind


def _own_server(provider_id: str, title: str) -> Provider:
    return Provider(provider_id, title, "openai", dict.fromkeys(KINDS, ()), voice_model="tts-1", parallel=2)


PROVIDERS = {
    provider.id: provider
    for provider in (
        Provider(
            "openai",
            "OpenAI",
            "openai",
            {
                "recogniser": ("gpt-transcribe", "whisper-1"),
                "translator": ("gpt-6-luna", "gpt-6.1-terra"),
                "voice": ("marin", "cedar", "alloy", "ash", "ballad", "coral", "echo", "sage", "shimmer", "verse"),
            },
            "https://api.openai.com/v1",
            ("OPENAI_API_KEY",),
            voice_model="gpt-realtime-2.1-mini",
        ),
        Provider(
            "gemini",
            "Google Gemini",
            "openai",
            {"translator": ("gemini-flash-latest", "gemini-pro-latest")},
            "https://generativelanguage.googleapis.com/v1beta/openai",
            ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
            parallel=2,
        ),
        Provider(
            "anthropic",
            "Anthropic",
            "anthropic",
            {"translator": ("claude-haiku-5-5", "claude-sonnet-5-6")},
            "https://api.anthropic.com/v1",
            ("ANTHROPIC_API_KEY",),
        ),
        Provider(
            "deepl",
            "DeepL",
            "deepl",
            {"translator": ("",)},
            "https://api.deepl.com/v2",
            ("DEEPL_AUTH_KEY", "DEEPL_API_KEY"),
            parallel=2,
        ),
        Provider(
            "elevenlabs",
            "ElevenLabs",
            "elevenlabs",
            {"voice": ()},
            "https://api.elevenlabs.io",
            ("ELEVENLABS_API_KEY",),
            voice_model="eleven_multilingual_v2",
            parallel=2,  # The free plan allows no more.
        ),
        # Translation, recognition and speech are usually three programs.
        _own_server("server", mark("Server")),
        _own_server("server2", mark("Server 2")),
        _own_server("server3", mark("Server 3")),
    )
}


def is_remote(engine_id: str) -> bool:
    return engine_id.partition(":")[0] in PROVIDERS


def provider_named(provider_id: str) -> Provider:
    if provider_id not in PROVIDERS:
        raise invalid("provider", tr("There is no such provider. Choose one of {ids}.", ids=", ".join(PROVIDERS)))
    return PROVIDERS[provider_id]


def engine_named(engine_id: str, kind: Kind) -> ProviderModel:
    """A cloud's id alone, such as `openai`, stands for the first model or voice that it suggests."""
    provider_id, _, name = engine_id.partition(":")
    provider = PROVIDERS.get(provider_id)
    if provider is None or kind not in provider.suggested:
        able = ", ".join(each.id for each in PROVIDERS.values() if kind in each.suggested)
        raise invalid(FIELDS[kind], tr("That provider doesn't do this work. Choose one of {ids}.", ids=able))
    if provider.dialect == "deepl":
        if name:
            raise invalid(FIELDS[kind], tr("DeepL has no models to choose from. Name it as deepl."))
        return ProviderModel(provider, "")
    name = name or next(iter(provider.suggested[kind]), "")
    model, _, voice = name.rpartition("/") if kind == "voice" else (name, "", "")
    if not _NAME.fullmatch(name) or (kind == "voice" and not _VOICE.fullmatch(voice)):
        message = tr("Name one of the provider's models or voices after a colon, as in {id}:NAME.", id=provider.id)
        raise invalid(FIELDS[kind], message)
    return ProviderModel(provider, model or provider.voice_model, voice)


def offer(provider: Provider, kind: Kind, name: str, title: str = "") -> Offer:
    if not name:
        return Offer(provider.id, provider.name, provider.id, kind)
    return Offer(f"{provider.id}:{name}", f"{title or name} ({provider.name})", provider.id, kind)
