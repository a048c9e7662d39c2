"""Settings → Providers. Only a person can send these, so their replies may hold an address, but never a key."""

from pydantic import Field

from core.access import keys
from core.commands.base import Command, Context, Data, Reply, T
from core.engines.providers.registry import PROVIDERS, Offer, provider_named
from core.engines.providers.service import ProviderState
from core.messages import tr


class ProviderList(Data):
    providers: tuple[ProviderState, ...]
    keyring_problem: str
    """Why no key can be saved. Empty if there is a keyring."""


class ListProviders(Command[ProviderList]):
    """Every provider with its address, and whether it has a key and consent."""

    exclusive = False

    def run(self, context: Context) -> Reply[ProviderList]:
        states = tuple(map(context.library.providers.state, PROVIDERS))
        return Reply(
            ProviderList(providers=states, keyring_problem="" if keys.has_keyring() else keys.no_keyring_text())
        )


class _ProviderCommand(Command[T]):
    exclusive = False

    provider: str

    def _state(self, context: Context) -> Reply[ProviderState]:
        return Reply(context.library.providers.state(self.provider))


class SetProviderKey(_ProviderCommand[ProviderState]):
    """Saves a key in the keyring, for the provider's present address."""

    key: str = Field(repr=False)

    def run(self, context: Context) -> Reply[ProviderState]:
        context.library.providers.set_key(self.provider, self.key)
        return self._state(context)


class RemoveProviderKey(_ProviderCommand[ProviderState]):
    def run(self, context: Context) -> Reply[ProviderState]:
        keys.remove_key(provider_named(self.provider).id)
        return self._state(context)


class SetProviderAddress(_ProviderCommand[ProviderState]):
    """An empty address restores a cloud's own, or removes a server. Another host needs its own key and consent."""

    address: str = Field(repr=False)

    def run(self, context: Context) -> Reply[ProviderState]:
        context.library.providers.set_address(self.provider, self.address)
        return self._state(context)


class GiveConsent(_ProviderCommand[ProviderState]):
    """Send it only after the person has agreed to the provider's `consent_text`."""

    def run(self, context: Context) -> Reply[ProviderState]:
        context.library.providers.give_consent(self.provider)
        return self._state(context)


class RevokeConsent(_ProviderCommand[ProviderState]):
    """Withdraw consent. A job that is running stops at its next request."""

    def run(self, context: Context) -> Reply[ProviderState]:
        context.library.providers.revoke_consent(self.provider)
        return self._state(context)


class CheckProvider(_ProviderCommand[tuple[Offer, ...]]):
    """Tests the address and the key by fetching the provider's models and voices, which are offered from then on."""

    def run(self, context: Context) -> Reply[tuple[Offer, ...]]:
        offers = context.library.providers.fetch_offers(self.provider)
        name = provider_named(self.provider).name
        return Reply(offers, tr("{name} works. Models and voices: {count}.", name=name, count=len(offers)))
