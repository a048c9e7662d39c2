"""ElevenLabs' instant voice clones."""

from dataclasses import replace
from urllib.parse import quote

from pydantic import BaseModel, Field

from core.engines.providers import elevenlabs, refusals
from core.engines.providers.clones import Clone, CloneSample
from core.engines.providers.connection import Connection
from core.errors import Code, DubroomError


class _Subscription(BaseModel):
    can_use_instant_voice_cloning: bool


class _Added(BaseModel):
    voice_id: str = Field(pattern=r"^\w[\w-]*$", max_length=100)
    requires_verification: bool


def find(connection: Connection, clone: Clone) -> Clone | None:
    return next((_as(clone, one.voice_id, one.awaits_verification) for one in _copies(connection, clone)), None)


def prepare(connection: Connection, clone: Clone) -> Clone:
    """No sample goes to an account whose plan has no cloning, unless the key may not read the plan."""
    try:
        plan = connection.parse(_Subscription, connection.get("v1/user/subscription"))
    except DubroomError as error:
        if error.code is not Code.API_KEY_INVALID:
            raise
    else:
        if not plan.can_use_instant_voice_cloning:
            raise refusals.failure(connection.provider, Code.PROVIDER_FAILED, refusals.PLAN_LACKS_CLONING)
    return clone


def upload(connection: Connection, clone: Clone, sample: CloneSample) -> Clone:
    """ElevenLabs warns that removing the background makes a clean sample worse."""
    form = {"name": f"{clone.speaker_name[:80]} (Dubroom)", "description": clone.tag}
    form["remove_background_noise"] = "true" if sample.is_noisy else "false"
    reply = connection.post_once("v1/voices/add", data=form, files={"files": ("sample.wav", sample.wav, "audio/wav")})
    added = connection.parse(_Added, reply)
    return _as(clone, added.voice_id, added.requires_verification)


def delete(connection: Connection, clone: Clone) -> bool:
    """Return False if this key's account has no such voice, though another account may."""
    copies = _copies(connection, clone)
    for one in copies:
        connection.delete(f"v1/voices/{quote(one.voice_id, safe='')}")
    return bool(copies)


def _copies(connection: Connection, clone: Clone) -> list[elevenlabs.AccountVoice]:
    """The account's voices that are this clone, by id or by tag, since the website lets people edit a tag."""
    voices = elevenlabs.voices(connection, category="cloned")
    return [one for one in voices if one.description == clone.tag or f"{clone.provider}:{one.voice_id}" == clone.voice]


def _as(clone: Clone, voice_id: str, awaits_verification: bool) -> Clone:
    return replace(clone, voice=f"{clone.provider}:{voice_id}", state="unverified" if awaits_verification else "ready")
