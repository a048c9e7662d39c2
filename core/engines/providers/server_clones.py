"""Clones on the person's own server: a sample is uploaded once to `audio/voices`, and then named as the voice.

The request is that of OpenAI's custom voices, as vLLM-Omni and SGLang-Omni serve it.
"""

from dataclasses import replace
from urllib.parse import quote

from pydantic import BaseModel

from core.engines.providers import openai, refusals
from core.engines.providers.clones import Clone, CloneSample, new_tag
from core.engines.providers.connection import Connection
from core.engines.providers.registry import engine_named
from core.errors import Code, DubroomError
from core.messages import mark


class _Uploaded(BaseModel):
    name: str


class _Voices(BaseModel):
    uploaded_voices: list[_Uploaded]


def uploaded_names(connection: Connection) -> set[str]:
    """Refuses a server that keeps no list of uploaded voices, since it would ignore a sample."""
    try:
        return {one.name for one in connection.parse(_Voices, connection.get("audio/voices")).uploaded_voices}
    except DubroomError as error:
        if error.code is not Code.PROVIDER_FAILED or error.details.get("httpStatus") not in (None, 404, 405, 422):
            raise
    message = mark("{name} doesn't take voice samples. Help names the servers that do.")
    raise refusals.failure(connection.provider, Code.PROVIDER_FAILED, message)


def find(connection: Connection, clone: Clone) -> Clone | None:
    """The clone, if the server lists it. It stays `unfinished` until a trial line has been heard in its voice."""
    return clone if clone.tag in uploaded_names(connection) else None


def prepare(connection: Connection, clone: Clone) -> Clone:
    """These servers run one model, and vLLM-Omni refuses a request that names another."""
    model = next(iter(openai.model_names(connection)), connection.provider.voice_model)
    voice = f"{clone.provider}:{model}/{clone.tag}"
    engine_named(voice, "voice")
    return replace(clone, voice=voice)


def upload(connection: Connection, clone: Clone, sample: CloneSample) -> Clone:
    form = {"name": clone.tag, "consent": f"confirmed-{round(clone.permitted_at)}"}
    form |= {"ref_text": sample.text} if sample.text else {}
    connection.post_once("audio/voices", data=form, files={"audio_sample": ("sample.wav", sample.wav, "audio/wav")})
    return clone


def delete(connection: Connection, clone: Clone) -> bool:
    """This always returns True: a server has no accounts, so a clone that it doesn't list is gone."""
    if find(connection, clone):
        connection.delete(f"audio/voices/{quote(clone.tag, safe='')}")
        if find(connection, clone):
            raise refusals.malformed(connection.provider)
    return True


def made_up_voice(clone: Clone) -> str:
    """The id of a voice that the server can't have."""
    return clone.voice.removesuffix(clone.tag) + new_tag()


def ignores_samples(connection: Connection) -> DubroomError:
    message = mark("{name} took the sample, but doesn't speak in its voice. Load a model that can clone voices.")
    return refusals.failure(connection.provider, Code.PROVIDER_FAILED, message)
