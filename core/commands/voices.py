"""What a person chooses a voice from: every voice of a language, with its terms, and its publisher's sample."""

from collections.abc import Iterable
from dataclasses import dataclass

from core.commands.base import Command, Context, Reply
from core.commands.fields import EngineId
from core.commands.parts import LibraryParts
from core.engines.engine import VOICE
from core.engines.models import catalog
from core.engines.models.catalog import ModelInfo, Register
from core.engines.models.folder import known_model
from core.engines.models.licences import LicenceTerms
from core.engines.models.manifest import MANIFEST
from core.engines.models.packages import catalog_data
from core.engines.providers.registry import engine_named
from core.errors import DubroomError
from core.messages import tr

_ENGINE_TITLES = {"piper": "Piper", "kokoro": "Kokoro", "espeak": "eSpeak NG"}


@dataclass(frozen=True, slots=True)
class VoiceChoice:
    id: str
    name: str
    provider: str
    """The name of the provider, or of the engine on this computer."""
    terms: LicenceTerms
    at_provider: bool = False
    is_billed: bool = False
    quality: str = ""
    """Piper's, from `x_low` to `high`."""
    accent: str = ""
    register: Register = ""
    pitch_hz: float | None = None
    size_bytes: int = 0
    download_bytes: int = 0
    has_sample: bool = False
    is_castable: bool = False
    """Whether automatic casting considers it. It leaves out most speakers of a model that has hundreds."""

    @property
    def is_installed(self) -> bool:
        return not (self.at_provider or self.download_bytes)


class VoiceChoices(Command[list[VoiceChoice]]):
    """The voices that speak all of `languages`: the best first, then providers', then the rest of many-speaker models.

    The voices in `also`, which a project may use although no list offers them, come last. Unknown ids are left out.
    """

    exclusive = False

    languages: list[str]
    also: list[str] = []  # noqa: RUF012 (pydantic copies a default)

    def run(self, context: Context) -> Reply[list[VoiceChoice]]:
        describe = _Describer(context.library)
        found = catalog.voices_for(self.languages[0]) if self.languages else []
        best = [voice for voice in found if all(map(voice.serves, self.languages))]
        choices = {voice.id: describe.model(voice, is_castable=True) for voice in best}
        for voice_id in (*describe.offers, *_fellow_speakers(best), *self.also):
            if voice_id not in choices and (choice := describe.known(voice_id)):
                choices[voice_id] = choice
        return Reply(list(choices.values()))


class DescribeVoice(Command[VoiceChoice]):
    """Refuses an id that names no voice."""

    exclusive = False

    voice: EngineId

    def run(self, context: Context) -> Reply[VoiceChoice]:
        return Reply(_Describer(context.library).voice(self.voice))


class FetchSample(Command[bytes]):
    """The publisher's sample of a voice of the catalog, as a WAV file."""

    exclusive = False

    voice: EngineId

    def run(self, context: Context) -> Reply[bytes]:
        from core.engines.install.samples import fetch_sample  # deferred: it loads an HTTP client

        return Reply(fetch_sample(known_model(self.voice), context.abandoned))


class _Describer:
    """Looks at the disk once for each model, however many speakers it has."""

    def __init__(self, library: LibraryParts) -> None:
        self._library = library
        self._on_disk: dict[str, tuple[int, LicenceTerms]] = {}
        self.offers = {offer.id: offer.name for offer in library.providers.offers("voice")}

    def known(self, voice_id: str) -> VoiceChoice | None:
        try:
            return self.voice(voice_id)
        except DubroomError:
            return None

    def voice(self, voice_id: str) -> VoiceChoice:
        if (model := catalog.find_model(voice_id)) and model.kind == "voice":
            return self.model(model)
        engine = self._library.engines.get(VOICE, voice_id)
        provider = engine_named(voice_id, "voice").provider
        name = self.offers.get(voice_id, engine.name).removesuffix(f" ({provider.name})")
        if voice_id not in self.offers and self._library.providers.is_deleted_clone(voice_id):
            name = tr("Deleted clone")
        terms = self._library.models.terms(voice_id)
        is_billed = engine.cost(None, None) is not None
        return VoiceChoice(voice_id, name, provider.name, terms, at_provider=True, is_billed=is_billed)

    def model(self, model: ModelInfo, is_castable: bool = False) -> VoiceChoice:
        engine, key, *_ = model.id.split(":")
        if key not in self._on_disk:
            models = self._library.models
            # Kokoro's voices share one large package, which needn't be downloaded twice.
            missing = sum(one.size_bytes for one in model.packages if not (models.root / one.name / MANIFEST).is_file())
            self._on_disk[key] = missing, models.terms(model.id)
        download_bytes, terms = self._on_disk[key]
        return VoiceChoice(
            model.id,
            model.label,
            _ENGINE_TITLES[engine],
            terms,
            quality=key.rpartition("-")[2] if engine == "piper" else "",
            accent=model.accent,
            register=model.register,
            pitch_hz=model.pitch_hz,
            size_bytes=model.size_bytes,
            download_bytes=download_bytes,
            has_sample=bool(model.sample_url),
            is_castable=is_castable,
        )


def _fellow_speakers(voices: Iterable[ModelInfo]) -> list[str]:
    """Every speaker of the Piper models that these voices belong to."""
    keys = dict.fromkeys(voice.id.split(":")[1] for voice in voices if voice.id.startswith("piper:"))
    return [f"piper:{key}:{speaker}" for key in keys for speaker in catalog_data("piper")[key][2]]
