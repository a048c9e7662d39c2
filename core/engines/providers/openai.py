"""OpenAI's API, which Gemini and most servers that people run themselves also speak."""

import re
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel, ConfigDict

from core.engines.providers.connection import Connection
from core.engines.providers.llm import Prompt
from core.engines.providers.registry import Kind, Offer, ProviderModel, offer
from core.errors import Code, DubroomError
from core.model.speech import Utterance

_RECOGNISER = re.compile(r"whisper|transcribe|parakeet", re.I)
_NO_USE = re.compile(
    r"tts|kokoro|piper|speech|audio|realtime|live|diarize|embed|rerank|moderation|image|dall-e|sora|veo|lyria", re.I
)
_HINT_CHARACTERS = 600
"""Whisper reads only the last 224 tokens of a prompt."""


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Completion(BaseModel):
    choices: list[_Choice]


class TimedText(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    start: float
    end: float
    text: str
    avg_logprob: float | None = None


class _Language(BaseModel):
    code: str


class Transcription(BaseModel):
    text: str
    segments: list[TimedText] | None = None
    language: str | None = None
    """The language that was heard, as a code or as an English name."""
    languages: list[_Language] | None = None


class _Named(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Named] | None


class _Voices(BaseModel):
    voices: list[str | _Named]


def complete(connection: Connection, model: str, prompt: Prompt) -> str:
    own_server = not connection.provider.is_cloud
    messages = [{"role": "system", "content": prompt.rules}, {"role": "user", "content": prompt.data}]
    request: dict[str, object] = {"model": model, "messages": messages}
    if own_server:
        # Small models wander or loop without these two settings, which the clouds' reasoning models refuse.
        request |= {"temperature": 0.2, "max_tokens": 2048 + len(prompt.data)}
    schema = {"name": "translations", "strict": True, "schema": prompt.schema(bounded=own_server)}
    structured = {**request, "response_format": {"type": "json_schema", "json_schema": schema}}
    reply = _or_plainer(connection, lambda body: connection.post("chat/completions", json=body), structured, request)
    return "".join(choice.message.content or "" for choice in connection.parse(_Completion, reply).choices[:1])


def gives_times(model: str) -> bool:
    return not model.startswith("gpt-")


def transcribe(connection: Connection, model: str, wav: bytes, language: str, hints: tuple[str, ...]) -> Transcription:
    form: dict[str, object] = {"model": model, "response_format": "json"}
    if model.startswith("gpt-transcribe"):
        form |= {"languages[]": [language] if language else [], "keywords[]": list(hints)}
    else:
        optional = {"language": language, "prompt": ", ".join(hints)[:_HINT_CHARACTERS]}
        form |= {name: value for name, value in optional.items() if value}

    def send(fields: dict[str, object]) -> bytes:
        return connection.post("audio/transcriptions", data=fields, files={"file": ("speech.wav", wav, "audio/wav")})

    timed = {**form, "response_format": "verbose_json", "timestamp_granularities[]": "segment"}
    reply = _or_plainer(connection, send, timed, form) if gives_times(model) else send(form)
    return connection.parse(Transcription, reply)


def speak(connection: Connection, engine: ProviderModel, utterance: Utterance) -> bytes:
    request = {
        "model": engine.model,
        "voice": engine.voice,
        "input": utterance.text,
        "speed": utterance.speed,
        "response_format": "wav",
    }
    return connection.post("audio/speech", json=request)


def model_names(connection: Connection) -> list[str]:
    return [model.id for model in connection.parse(_Models, connection.get("models")).data or []]


def offers(connection: Connection) -> list[Offer]:
    """The API doesn't say what kind of work a model does, so that is guessed from its name."""
    provider = connection.provider
    found: list[Offer] = []
    for model in model_names(connection):
        kind: Kind = "recogniser" if _RECOGNISER.search(model) else "translator"
        if kind in provider.suggested and not _NO_USE.search(model):
            found.append(offer(provider, kind, model.removeprefix("models/") if provider.is_cloud else model))
    if not provider.is_cloud:
        with suppress(DubroomError):  # Only speech servers have this list.
            voices = connection.parse(_Voices, connection.get("audio/voices")).voices
            found += [offer(provider, "voice", voice if isinstance(voice, str) else voice.id) for voice in voices]
    return found


def _or_plainer(
    connection: Connection,
    send: Callable[[dict[str, object]], bytes],
    rich: dict[str, object],
    plain: dict[str, object],
) -> bytes:
    """Compatible servers differ in the reply formats that they know. A request refused as invalid costs nothing."""
    try:
        return send(rich)
    except DubroomError as error:
        unknown_format = error.code == Code.PROVIDER_FAILED and error.details.get("httpStatus") in (400, 422)
        if connection.provider.is_cloud or not unknown_format:
            raise
    return send(plain)
