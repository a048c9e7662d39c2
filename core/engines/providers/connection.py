"""The one way that a request reaches a provider.

Consent is checked before each attempt. The key goes to one origin: no redirect is followed. A request is repeated only
when the provider turned it away unprocessed, so that nothing is charged twice.
"""

import email.utils
import logging
import random
import re
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from core.engines.providers import refusals
from core.engines.providers.address import Address
from core.engines.providers.registry import Provider
from core.engines.web_client import web_client
from core.errors import Code

# Their records name the address, and at debug level the reply's headers.
for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

CLOUD_TIMEOUT_S = 180.0
SERVER_TIMEOUT_S = 600.0
"""A person's own server may have to load a model first, and may have no GPU."""
LISTING_TIMEOUT_S = 15.0
FIRST_PAUSE_S = 1.0
LONGEST_PAUSE_S = 120.0
ATTEMPTS = 7
CONNECT_ATTEMPTS = 3
MAX_REPLY_BYTES = 64_000_000
_TURNED_AWAY = (429, 503, 529)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


class Halted(Exception):
    """The work has been stopped or has failed elsewhere, so no further request starts."""


class Refused(Exception):
    """The provider answered an attempt with an error status."""

    def __init__(self, status: int, body: str = "", retry_after: str = "") -> None:
        super().__init__(status)
        self.status, self.body, self.retry_after = status, body, retry_after


class Connection:
    """The requests of one piece of work to one provider. Any number of threads may send them."""

    def __init__(
        self, provider: Provider, address: Address, key: str, permit: Callable[[], None], stop: threading.Event
    ) -> None:
        self.provider = provider
        self.stop = stop
        self.halted = threading.Event()
        self.stragglers: list[threading.Thread] = []
        """The threads whose requests were still in flight when their work was stopped."""
        self.timeout_s = CLOUD_TIMEOUT_S if provider.is_cloud else SERVER_TIMEOUT_S
        self._permit = permit
        self._paused_until = 0.0
        url = address.url
        if url == provider.address and provider.dialect == "deepl" and key.endswith(":fx"):
            url = url.replace("//api.", "//api-free.")
        self.client = web_client(
            Code.PROVIDER_UNREACHABLE,
            base_url=url,
            headers=_credentials(provider, key),
            timeout=httpx2.Timeout(self.timeout_s, connect=10.0),
            follow_redirects=False,
            # A proxy would carry a loopback request off this computer, and could read an unencrypted one's key.
            trust_env=address.is_encrypted and not address.is_loopback,
        )

    def check_wanted(self) -> None:
        if self.halted.is_set() or self.stop.is_set():
            raise Halted

    def post(self, path: str, **request: Any) -> bytes:
        return self.attempt(lambda: self._send("POST", path, **request))

    def post_once(self, path: str, **request: Any) -> bytes:
        """Send a request that creates something, with no retry: even a 503 may come after it was carried out."""
        return self.attempt(lambda: self._send("POST", path, **request), attempts=1)

    def delete(self, path: str) -> bytes:
        return self.attempt(lambda: self._send("DELETE", path, timeout=LISTING_TIMEOUT_S), attempts=1)

    def get(self, path: str, **params: str | int) -> bytes:
        """Fetch a list with one short attempt, because a person is waiting for it."""
        return self.attempt(lambda: self._send("GET", path, params=params, timeout=LISTING_TIMEOUT_S), attempts=1)

    def parse(self, shape: type[M], reply: bytes | str) -> M:
        try:
            return shape.model_validate_json(reply)
        except ValidationError:
            raise refusals.malformed(self.provider) from None

    def attempt(self, send: Callable[[], T], attempts: int = ATTEMPTS) -> T:
        """Send a request, and retry it with backoff. The HTTP client's errors name the address, so none is chained."""
        number = 0
        while True:
            self.halted.wait(self._paused_until - time.monotonic())
            self.check_wanted()
            self._permit()
            number += 1
            pause_s = FIRST_PAUSE_S * 2 ** (number - 1) * random.uniform(1, 1.25)
            try:
                return send()
            except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
                if number >= min(attempts, CONNECT_ATTEMPTS):
                    raise refusals.unreachable(self.provider) from None
            except httpx2.HTTPError:
                raise refusals.unanswered(self.provider) from None
            except Refused as refused:
                pause_s = max(pause_s, _asked_pause_s(refused))
                may_pass = refused.status in _TURNED_AWAY and not refusals.is_out_of_credit(
                    refused.status, refused.body
                )
                if not may_pass or number >= attempts or pause_s > LONGEST_PAUSE_S:
                    raise refusals.refusal(self.provider, refused.status, refused.body) from None
            # Limits are the account's, so every thread waits.
            self._paused_until = max(self._paused_until, time.monotonic() + pause_s)

    def _send(self, method: str, path: str, **request: Any) -> bytes:
        body = bytearray()
        with self.client.stream(method, path, **request) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise refusals.malformed(self.provider)
        if not response.is_success:
            text = body[:10_000].decode(errors="replace")
            raise Refused(response.status_code, text, response.headers.get("retry-after", ""))
        return bytes(body)


def _credentials(provider: Provider, key: str) -> dict[str, str]:
    match provider.dialect:
        case "anthropic":
            return {"x-api-key": key, "anthropic-version": "2023-06-01"}
        case "deepl":
            return {"Authorization": f"DeepL-Auth-Key {key}"}
        case "elevenlabs":
            return {"xi-api-key": key}
        case "openai":
            return {"Authorization": f"Bearer {key}"} if key else {}


def _asked_pause_s(refused: Refused) -> float:
    """Retry-After holds seconds or a date. Gemini puts its delay in the body instead."""
    if date := email.utils.parsedate_tz(refused.retry_after):
        return email.utils.mktime_tz(date) - time.time()
    delay = _RETRY_DELAY.search(refused.body)
    try:
        return float(delay[1] if delay else refused.retry_after)
    except ValueError:
        return 0.0
