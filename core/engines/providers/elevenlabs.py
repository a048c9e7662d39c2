"""ElevenLabs' voices."""

from urllib.parse import quote

from pydantic import BaseModel

from core.engines.providers.connection import Connection
from core.engines.providers.registry import Offer, ProviderModel, offer
from core.languages import base_language
from core.model.speech import Utterance

_MAX_PAGES = 50


class _Verification(BaseModel):
    requires_verification: bool
    is_verified: bool


class AccountVoice(BaseModel):
    voice_id: str
    name: str | None = None
    description: str | None = None
    voice_verification: _Verification | None = None

    @property
    def awaits_verification(self) -> bool:
        check = self.voice_verification
        return bool(check and check.requires_verification and not check.is_verified)


class _Voices(BaseModel):
    voices: list[AccountVoice]
    has_more: bool = False
    next_page_token: str | None = None


def speak(connection: Connection, engine: ProviderModel, utterance: Utterance) -> bytes:
    request: dict[str, object] = {"text": utterance.text, "model_id": engine.model, "seed": utterance.take}
    if "multilingual_v2" not in engine.model:
        request["language_code"] = base_language(utterance.language)
    if utterance.speed != 1:  # Otherwise the voice keeps the settings that its owner gave it.
        request["voice_settings"] = {"speed": min(1.2, max(0.7, utterance.speed))}
    path = f"v1/text-to-speech/{quote(engine.voice, safe='')}"
    return connection.post(path, params={"output_format": "wav_24000"}, json=request)


def offers(connection: Connection) -> list[Offer]:
    return [offer(connection.provider, "voice", voice.voice_id, voice.name or "") for voice in voices(connection)]


def voices(connection: Connection, **filters: str) -> list[AccountVoice]:
    found: list[AccountVoice] = []
    cursor: dict[str, str] = {}
    for _ in range(_MAX_PAGES):
        page = connection.parse(_Voices, connection.get("v2/voices", page_size=100, **filters, **cursor))
        found += page.voices
        if not (page.has_more and page.next_page_token):
            break
        cursor = {"next_page_token": page.next_page_token}
    return found
