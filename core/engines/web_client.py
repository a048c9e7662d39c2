"""The HTTP client for downloads and providers, which goes through the HTTP or SOCKS 5 proxy that the computer names."""

import os
import re
from typing import Any

import httpx2

from core.errors import Code, DubroomError
from core.messages import tr

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


def web_client(failure: Code, **options: Any) -> httpx2.Client:
    """`options` are the client's. A proxy setting that can't be used is refused with `failure`, never bypassed."""
    for name, value in list(os.environ.items()):
        if name.lower() in _PROXY_VARIABLES:
            # GNOME writes a SOCKS 5 proxy as socks://, and httpx reads these variables itself.
            os.environ[name] = re.sub(r"(?i)^socks://", "socks5://", value)
    try:
        return httpx2.Client(**options)
    except (ValueError, httpx2.InvalidURL):
        # The value is not repeated, since it may hold a password.
        message = tr(
            "This computer's proxy setting can't be used. In HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, or the system's "
            "settings, give an address such as http://HOST:PORT or socks5://HOST:PORT."
        )
        raise DubroomError(failure, message) from None
