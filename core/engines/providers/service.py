"""Servers and clouds, as the rest of Dubroom uses them.

Only what is for the person reveals an address: states, consent texts and clones. Nothing here reveals a key.
The adapters are imported where they are first needed, to keep the HTTP client and the media libraries out of start-up.
"""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from core.access import keys
from core.access.consent import Consents, consent_required
from core.engines.providers.address import Address, parse_address
from core.engines.providers.answers import Answers
from core.engines.providers.clones import Clone, Clones
from core.engines.providers.refusals import failure
from core.engines.providers.registry import PROVIDERS, Kind, Offer, Provider, engine_named, offer, provider_named
from core.engines.transcribe.interface import Heard, TranscribeRequest
from core.engines.translate.interface import TranslateRequest, Translation
from core.engines.voice.interface import Spoken
from core.errors import Code, DubroomError, Notice
from core.files import whole_file
from core.messages import mark, tr
from core.model.speech import Utterance
from core.settings import Settings, SettingsFile

if TYPE_CHECKING:
    from core.engines.providers.cloning import CloneRequest
    from core.engines.providers.connection import Connection

_POLL_S = 0.05
_SENT: dict[Kind, str] = {
    "recogniser": mark("To recognise speech: the speech in your video, and the project's terms."),
    "translator": mark("To translate: the lines and those around them, speakers' names, notes, glossary and terms."),
    "voice": mark("To make voices: the translated lines."),
}


@dataclass(frozen=True, slots=True)
class ProviderState:
    id: str
    name: str
    kinds: tuple[Kind, ...]
    address: str
    """The address that the person entered, or an empty text."""
    default_address: str
    needs_key: bool
    has_key: bool
    needs_consent: bool
    has_consent: bool
    consent_text: str
    origin: str = ""
    """The scheme, host and port that it is reached at. Empty if it has no address."""


class Providers:
    def __init__(self, settings: SettingsFile, use_environment: bool, folder: Path) -> None:
        self._settings = settings
        self._consents = Consents(settings)
        self._use_environment = use_environment
        self._folder = folder
        self.clones = Clones(folder)
        self._stragglers: dict[tuple[str, Kind], list[threading.Thread]] = {}

    def check(self, engine_id: str, kind: Kind) -> None:
        """Refuses, without the network, an engine that could not be used now."""
        provider = engine_named(engine_id, kind).provider
        if kind == "voice":
            self._check_not_deleted(engine_id)
        address = self._required_address(provider)
        self._permit(provider, address)
        self._required_key(provider, address)

    def transcribe(self, request: TranscribeRequest, stop: threading.Event, answers: Answers) -> Iterator[Heard]:
        from core.engines.providers.transcription import transcribe

        engine = engine_named(request.model, "recogniser")
        with answers.exclusively((request.model, request.source), stop):
            yield from transcribe(self._take_over(engine.provider, "recogniser", stop), engine, request, answers)

    def translate(
        self, request: TranslateRequest, stop: threading.Event, answers: Answers
    ) -> Iterator[list[Translation]]:
        from core.engines.providers.translation import translate

        engine = engine_named(request.translator, "translator")
        with answers.exclusively(
            (request.translator, request.target_language, [one.text for one in request.lines]), stop
        ):
            yield from translate(self._take_over(engine.provider, "translator", stop), engine, request, answers)

    def speak(self, utterances: Sequence[Utterance], stop: threading.Event, answers: Answers) -> Iterator[Spoken]:
        from core.engines.providers.voicing import speak

        for voice in {utterance.voice for utterance in utterances}:
            self._check_not_deleted(voice)
        by_provider: dict[str, list[Utterance]] = {}
        for utterance in utterances:
            by_provider.setdefault(engine_named(utterance.voice, "voice").provider.id, []).append(utterance)
        for provider_id, lines in by_provider.items():
            with answers.exclusively(sorted(line.key for line in lines), stop):
                yield from speak(self._take_over(PROVIDERS[provider_id], "voice", stop), lines, answers)

    def clone(self, request: CloneRequest, stop: threading.Event) -> Clone:
        """Sends a voice sample, unless the speaker has a clone there. Only a person's command may call it."""
        from core.engines.providers.cloning import make

        provider = provider_named(request.draft.provider)
        if not provider.can_clone:
            raise failure(provider, Code.INVALID_INPUT, mark("{name} can't clone voices. Choose another provider."))
        if self._required_address(provider).origin != request.draft.origin:
            message = mark("The address of {name} has changed. Read again where the sample will be sent.")
            raise failure(provider, Code.INVALID_INPUT, message)
        return make(self._connect(provider, stop), self.clones, request)

    def delete_clone(self, clone: Clone, stop: threading.Event) -> None:
        """It sends no content, so it also works after consent is withdrawn."""
        from core.engines.providers.cloning import delete
        from core.engines.providers.connection import Connection

        provider = provider_named(clone.provider)
        address = self._address(provider)
        if not address or address.origin != clone.origin:
            message = mark("This clone is at {origin}. Give {name} that address again in Settings → Providers.")
            raise failure(provider, Code.INVALID_INPUT, message, origin=clone.origin)
        key = self._required_key(provider, address)
        delete(Connection(provider, address, key, lambda: None, stop), self.clones, clone.tag)

    def billing(self, engine_id: str, kind: Kind, characters: int | None, duration_ms: int | None) -> Notice | None:
        provider = engine_named(engine_id, kind).provider
        if not provider.is_cloud:
            return None
        count = characters
        if kind == "recogniser":
            count = None if duration_ms is None else math.ceil(duration_ms / 60_000)
            message = mark("{name} will bill for recognising up to {count} min of speech.")
        elif kind == "voice":
            message = mark("{name} will bill for speaking about {count} characters.")
        elif provider.dialect == "deepl":
            message = mark("{name} will bill for translating about {count} characters.")
        else:
            message = mark("{name} will bill for translating about {count} characters, with their context and replies.")
        if count is None:
            message = mark("{name} will bill for its part of this work. How much depends on the transcript.")
        return Notice("providerBilling", tr(message, name=provider.name, count=count))

    def offers(self, kind: Kind) -> list[Offer]:
        """The clones, the suggested engines, then those that the last `fetch_offers` of each provider found."""
        clones = self._known_clones() if kind == "voice" else []
        found = {one.voice: one.offer for one in clones if one.state == "ready"}
        listed_as = {name for one in clones for name in (one.voice, f"{one.provider}:{one.tag}")}
        for provider in PROVIDERS.values():
            suggested = [offer(provider, kind, name) for name in provider.suggested.get(kind, ())]
            fetched = [each for each in self._fetched(provider) if each.id not in listed_as]
            found |= {each.id: each for each in [*suggested, *fetched] if each.kind == kind}
        return list(found.values())

    def fetch_offers(self, provider_id: str) -> tuple[Offer, ...]:
        """List the provider's models and voices. This is free, and shows that the address and the key work."""
        from core.engines.providers import anthropic, deepl, elevenlabs, openai

        provider = provider_named(provider_id)
        adapter = {"openai": openai, "anthropic": anthropic, "deepl": deepl, "elevenlabs": elevenlabs}[provider.dialect]
        connection = self._connect(provider, threading.Event())
        with connection.client:
            offers = tuple(adapter.offers(connection))
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with whole_file(self._offers_file(provider)) as partial:
            partial.write_bytes(TypeAdapter(tuple[Offer, ...]).dump_json(offers))
        return offers

    def state(self, provider_id: str) -> ProviderState:
        provider = provider_named(provider_id)
        address = self._address(provider)
        return ProviderState(
            id=provider.id,
            name=provider.name,
            kinds=tuple(provider.suggested),
            address=self._settings.read().servers.get(provider.id, ""),
            default_address=provider.address,
            needs_key=provider.is_cloud,
            has_key=bool(address and self._key(provider, address, or_none=True)),
            needs_consent=bool(address and _needs_consent(provider, address)),
            has_consent=bool(address and self._consents.given(provider.id, address.origin)),
            consent_text=self.consent_text(provider.id) if address else "",
            origin=address.origin if address else "",
        )

    def set_address(self, provider_id: str, text: str) -> None:
        provider = provider_named(provider_id)
        url = parse_address(provider, text).url if text.strip() else ""

        def change(old: Settings) -> Settings:
            if old.servers.get(provider.id, "") != url:
                self._offers_file(provider).unlink(missing_ok=True)
            servers = {**old.servers, provider.id: url}
            return old.model_copy(update={"servers": {each: value for each, value in servers.items() if value}})

        self._settings.update(change)
        address = self._address(provider)
        if not (address and self._consents.given(provider.id, address.origin)):
            self._consents.revoke(provider.id)  # Otherwise a running job would go on sending to the old host.

    def set_key(self, provider_id: str, key: str) -> None:
        provider = provider_named(provider_id)
        keys.store_key(provider.id, self._required_address(provider).origin, key)

    def consent_text(self, provider_id: str) -> str:
        provider = provider_named(provider_id)
        address = self._required_address(provider)
        lines = [
            tr(
                "When you or your assistant choose {name} for a job, Dubroom sends this to {origin}:",
                name=provider.name,
                origin=address.origin,
            ),
            *(f"• {tr(_SENT[kind])}" for kind in provider.suggested),
            tr("A voice sample is sent only if you clone a voice, which asks you first.") if provider.can_clone else "",
            tr("The picture is never sent. Their terms apply to what they receive, and they may charge you."),
            "" if address.is_encrypted or address.is_loopback else tr("The connection is not encrypted."),
            tr("You can withdraw your consent at any time in Settings → Providers."),
        ]
        return "\n".join(filter(None, lines))

    def give_consent(self, provider_id: str) -> None:
        provider = provider_named(provider_id)
        self._consents.give(provider.id, self._required_address(provider).origin)

    def revoke_consent(self, provider_id: str) -> None:
        self._consents.revoke(provider_named(provider_id).id)

    def is_deleted_clone(self, voice: str) -> bool:
        engine = engine_named(voice, "voice")
        return any(one.state == "deleted" and one.is_voice_of(engine) for one in self._known_clones())

    def _known_clones(self) -> list[Clone]:
        """A list that can't be read stops cloning, but not dubbing."""
        try:
            return self.clones.all()
        except DubroomError:
            return []

    def _check_not_deleted(self, voice: str) -> None:
        if self.is_deleted_clone(voice):
            message = mark(
                "This speaker's cloned voice was deleted at {name}. Lines that it has voiced are kept. For the others, "
                "choose another voice."
            )
            raise failure(engine_named(voice, "voice").provider, Code.CLONE_UNAVAILABLE, message)

    def _take_over(self, provider: Provider, kind: Kind, stop: threading.Event) -> Connection:
        """A connection, once the requests that a stopped job left in flight are answered and need not be sent again."""
        stragglers = self._stragglers.setdefault((provider.id, kind), [])
        for thread in list(stragglers):
            while thread.is_alive() and not stop.is_set():
                thread.join(_POLL_S)
        stragglers[:] = [thread for thread in stragglers if thread.is_alive()]
        connection = self._connect(provider, stop)
        connection.stragglers = stragglers
        return connection

    def _connect(self, provider: Provider, stop: threading.Event) -> Connection:
        from core.engines.providers.connection import Connection

        address = self._required_address(provider)
        self._permit(provider, address)
        key = self._required_key(provider, address)
        return Connection(provider, address, key, lambda: self._permit(provider, address), stop)

    def _permit(self, provider: Provider, address: Address) -> None:
        if _needs_consent(provider, address) and not self._consents.given(provider.id, address.origin):
            raise consent_required(provider.id, provider.name)

    def _address(self, provider: Provider) -> Address | None:
        """An address that was mistyped into the settings file counts as none, so that Settings can still correct it."""
        try:
            return parse_address(provider, self._settings.read().servers.get(provider.id) or provider.address)
        except DubroomError:
            return None

    def _required_address(self, provider: Provider) -> Address:
        if address := self._address(provider):
            return address
        raise failure(provider, Code.INVALID_INPUT, mark("{name} has no address. Enter one in Settings → Providers."))

    def _reads_environment(self, provider: Provider, address: Address) -> bool:
        own_host = provider.is_cloud and address.origin == parse_address(provider, provider.address).origin
        return self._use_environment and own_host

    def _key(self, provider: Provider, address: Address, or_none: bool) -> str:
        """With `or_none`, a locked keyring counts as holding no key."""
        if self._reads_environment(provider, address):
            for variable in provider.key_variables:
                if os.environ.get(variable, "").strip():
                    return keys.clean_key(os.environ[variable])
        try:
            return keys.stored_key(provider.id, address.origin)
        except DubroomError:
            if or_none:
                return ""
            raise

    def _required_key(self, provider: Provider, address: Address) -> str:
        key = self._key(provider, address, or_none=not provider.is_cloud)
        if key or not provider.is_cloud:
            return key
        if self._reads_environment(provider, address):
            message = mark("{name} needs a key. Set {variable}, or enter the key in Settings → Providers.")
        else:
            message = mark("{name} needs a key. Enter it in Settings → Providers, never in a chat.")
        raise failure(provider, Code.API_KEY_MISSING, message, variable=provider.key_variables[0])

    def _offers_file(self, provider: Provider) -> Path:
        return self._folder / f"{provider.id}.json"

    def _fetched(self, provider: Provider) -> tuple[Offer, ...]:
        try:
            saved = self._offers_file(provider).read_bytes()
            return TypeAdapter(tuple[Offer, ...]).validate_json(saved)
        except (OSError, ValidationError):
            return ()


def _needs_consent(provider: Provider, address: Address) -> bool:
    """A cloud reached through a gateway on this computer is still a cloud."""
    return provider.is_cloud or not address.is_loopback
