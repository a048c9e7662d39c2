"""The person's consent to send content to a provider. It holds for the one origin that they were shown."""

from core.errors import Code, DubroomError
from core.messages import tr
from core.settings import SettingsFile


class Consents:
    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings

    def given(self, provider_id: str, origin: str) -> bool:
        return self._settings.read().consents.get(provider_id) == origin

    def give(self, provider_id: str, origin: str) -> None:
        self._settings.update(lambda old: old.model_copy(update={"consents": {**old.consents, provider_id: origin}}))

    def revoke(self, provider_id: str) -> None:
        def others(consents: dict[str, str]) -> dict[str, str]:
            return {each: origin for each, origin in consents.items() if each != provider_id}

        self._settings.update(lambda old: old.model_copy(update={"consents": others(old.consents)}))


def consent_required(provider_id: str, name: str) -> DubroomError:
    message = tr(
        "Nothing is sent to {name} without your consent. Allow it in Settings → Providers, or choose an engine on this "
        "computer.",
        name=name,
    )
    return DubroomError(Code.EXTERNAL_AI_CONSENT_REQUIRED, message, provider=provider_id)
