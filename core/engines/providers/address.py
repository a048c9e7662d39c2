"""Where a provider is reached."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from core.engines.providers.registry import Provider
from core.errors import invalid
from core.messages import tr

_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[a-z0-9_.:-]{1,253}")


@dataclass(frozen=True, slots=True, repr=False)
class Address:
    origin: str
    """The scheme, host and port. A key and a consent are each tied to one origin."""
    path: str
    is_loopback: bool

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def is_encrypted(self) -> bool:
        return self.origin.startswith("https:")


def parse_address(provider: Provider, text: str) -> Address:
    """Read an address as people paste it: `localhost:11434` means `http://localhost:11434/v1`."""
    text = text.strip()
    if "://" not in text:
        text = f"{'https' if provider.is_cloud else 'http'}://{text}"
    try:
        parts = urlsplit(text)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host = ""
    if not _HOST.fullmatch(host) or parts.scheme not in _PORTS or not text.isprintable() or " " in text:
        raise invalid("address", tr("That is not a web address. Enter one such as http://localhost:11434/v1."))
    if "@" in parts.netloc or parts.query or parts.fragment:
        message = tr(
            "The address is saved in a file, so it can't hold a password or a query. Enter the key on its own."
        )
        raise invalid("address", message)
    origin = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}"
    if port not in (None, _PORTS[parts.scheme]):
        origin += f":{port}"
    usual_path = urlsplit(provider.address).path if provider.is_cloud else "/v1"
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or usual_path
    address = Address(origin, path, _is_loopback(host))
    if provider.is_cloud and not (address.is_encrypted or address.is_loopback):
        raise invalid("address", tr("The key would travel unencrypted. Enter an address that starts with https://."))
    return address


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
