"""A publisher's sample of a voice, so that a person can hear it before they download it."""

import threading
import time
from http import HTTPStatus

import httpx2

from core.engines.install.download import connect, unreachable
from core.engines.models.catalog import ModelInfo
from core.engines.voice.sound import trimmed_wav
from core.errors import Code, DubroomError
from core.media.memory_sound import decode_mono
from core.messages import tr

MOST_BYTES = 5_000_000
MOST_SECONDS = 15.0
_SILENCE_SECONDS = 6.0
"""How long the server may send nothing."""
_LONGEST_MS = 30_000
_RATE = 24_000


def fetch_sample(voice: ModelInfo, stop: threading.Event) -> bytes:
    """The sample as a WAV file that is as loud as a recording, so that voices can be compared fairly."""
    if not voice.sample_url:
        raise _no_sample(voice)
    file = _receive(voice, stop)
    try:
        sound, _ = decode_mono(file, _RATE, _LONGEST_MS)
    except ValueError:
        sound = None
    if sound is None or not sound.any():
        raise _failed(tr("the file that arrived holds no sound"))
    return trimmed_wav(sound, _RATE)


def _receive(voice: ModelInfo, stop: threading.Event) -> bytes:
    file, deadline = bytearray(), time.monotonic() + MOST_SECONDS
    try:
        with connect() as client, client.stream("GET", voice.sample_url, timeout=_SILENCE_SECONDS) as response:
            if response.status_code == HTTPStatus.NOT_FOUND:
                raise _no_sample(voice)
            if not response.is_success:
                host, status = response.url.host, response.status_code
                raise _failed(tr("{host} answered with HTTP status {status}", host=host, status=status))
            # Raw bytes, since a compressed reply could unpack to any size.
            for chunk in response.iter_raw():
                file += chunk
                if stop.is_set():
                    raise DubroomError(Code.CANCELLED, tr("The sample was stopped."))
                if len(file) > MOST_BYTES:
                    raise _failed(tr("the file on the server is too large for a sample"))
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("", request=response.request)
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol) as error:
        raise _failed(tr("the address of its mirror is not a web address")) from error
    except httpx2.ReadTimeout as error:
        raise _failed(tr("{host} is too slow to answer", host=error.request.url.host)) from error
    except httpx2.RequestError as error:
        raise _failed(unreachable(error.request.url)) from error
    return bytes(file)


def _no_sample(voice: ModelInfo) -> DubroomError:
    message = tr("The publisher has no sample of {name}. Download the voice to hear it.", name=voice.label)
    return DubroomError(Code.DOWNLOAD_FAILED, message)


def _failed(cause: str) -> DubroomError:
    message = tr("The sample couldn't be fetched: {cause}. Check the connection, and try again.", cause=cause)
    return DubroomError(Code.DOWNLOAD_FAILED, message)
