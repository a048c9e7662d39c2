"""Providers' keys. They live in the system's keyring and nowhere else, each with the origin that it was entered for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from core.errors import Code, DubroomError, invalid
from core.messages import tr

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "Dubroom"
_SYSTEM_BACKENDS = {
    f"keyring.backends.{name}" for name in ("SecretService", "libsecret", "kwallet", "macOS", "Windows")
}
"""Add-on back ends may keep secrets in plain files, and the library prefers even those to none."""
_KEY = re.compile(r"[!-~]{1,1000}")


def clean_key(text: str) -> str:
    """The key without the spaces and quotation marks that come along when it is copied."""
    key = text.strip().strip("\"'")
    if not _KEY.fullmatch(key):
        raise invalid("key", tr("That is not a key: it is empty or holds spaces or accents. Copy it again."))
    return key


def has_keyring() -> bool:
    return _system_keyring() is not None


def stored_key(provider_id: str, origin: str) -> str:
    """The key, or an empty text if there is no keyring, no key, or only one that was entered for another origin."""
    if not has_keyring():
        return ""
    with _keyring() as keyring:
        entered_for, _, key = (keyring.get_password(SERVICE, provider_id) or "").partition(" ")
    return key if entered_for == origin else ""


def store_key(provider_id: str, origin: str, key: str) -> None:
    secret = f"{origin} {clean_key(key)}"
    with _keyring() as keyring:
        keyring.set_password(SERVICE, provider_id, secret)


def remove_key(provider_id: str) -> None:
    with _keyring() as keyring:
        if keyring.get_password(SERVICE, provider_id) is not None:
            keyring.delete_password(SERVICE, provider_id)


def no_keyring_text() -> str:
    return tr(
        "This computer has no keyring, and keys are never saved in files. Install and start one, such as GNOME Keyring "
        "or KWallet. The command line also reads keys from environment variables."
    )


def _system_keyring() -> KeyringBackend | None:
    import keyring  # deferred: finding its back ends is slow, and most runs need no key

    chosen = keyring.get_keyring()
    for backend in getattr(chosen, "backends", [chosen]):
        if any(ancestor.__module__ in _SYSTEM_BACKENDS for ancestor in type(backend).__mro__):
            return backend  # type: ignore[no-any-return]
    return None


@contextmanager
def _keyring() -> Iterator[KeyringBackend]:
    backend = _system_keyring()
    if backend is None:
        raise DubroomError(Code.KEYRING_UNAVAILABLE, no_keyring_text())
    try:
        yield backend
    except Exception:  # Back ends let their platform's own errors through, and those may quote the secret.
        message = tr("The keyring is locked or doesn't answer. Unlock it and try again.")
        raise DubroomError(Code.KEYRING_UNAVAILABLE, message) from None
