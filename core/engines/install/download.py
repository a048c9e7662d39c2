"""Downloads that carry on where they stopped. A file gets its real name only once it is whole and verified."""

import hashlib
import os
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import httpx2

from core import __version__
from core.engines.models.packages import RemoteFile
from core.engines.web_client import web_client
from core.errors import Code, DubroomError
from core.files import rename
from core.messages import tr

_CONNECT_SECONDS = 5
_ATTEMPTS_WITHOUT_PROGRESS = 2
# How far a file without a checksum may exceed the catalog's estimate, so that no server can fill the disk.
_SIZE_ALLOWANCE = 10
_MIN_LIMIT_BYTES = 1 << 20

ByteProgress = Callable[[int, int], None]


class _Refused(Exception):
    """A download has failed. The text gives the cause, as a clause that fits into a sentence."""


def connect() -> httpx2.Client:
    return web_client(
        Code.DOWNLOAD_FAILED,
        follow_redirects=True,
        timeout=httpx2.Timeout(float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or 30), connect=_CONNECT_SECONDS),
        # Ranges count the bytes as sent, so they must be the file's own.
        headers={"User-Agent": f"Dubroom/{__version__}", "Accept-Encoding": "identity"},
    )


def download_failed(model: str, cause: str, **details: str) -> DubroomError:
    message = tr(
        "{model} couldn't be downloaded: {cause}. Try again later, choose another, or install it from a file.",
        model=model,
        cause=cause,
    )
    return DubroomError(Code.DOWNLOAD_FAILED, message, model=model, **details)


def checksum_of(path: Path, like: str) -> str:
    """The file's checksum, by the same algorithm as the checksum `like`."""
    algorithm = like.partition(":")[0]
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return f"{algorithm}:{digest.hexdigest()}"


def download(client: httpx2.Client, file: RemoteFile, folder: Path, model: str, progress: ByteProgress) -> None:
    """Leave `file` in `folder`. `progress` hears its bytes so far and its size."""
    whole, partial = folder / file.name, folder / f"{file.name}.part"
    try:
        while not whole.exists():
            resumed = partial.exists()
            _fetch(client, file, partial, progress)
            if not file.checksum or checksum_of(partial, like=file.checksum) == file.checksum:
                rename(partial, whole)
                continue
            partial.unlink()
            if not resumed:  # A resumed download gets another try, since the earlier run's bytes may be at fault.
                raise _Refused(tr("the file that arrived is not the one that was published"))
    except _Refused as refusal:
        raise download_failed(model, str(refusal)) from refusal
    finally:
        if not partial.exists():
            _etag_file(partial).unlink(missing_ok=True)
    progress(whole.stat().st_size, whole.stat().st_size)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _etag_file(partial: Path) -> Path:
    return partial.with_suffix(".etag")


def _fetch(client: httpx2.Client, file: RemoteFile, partial: Path, progress: ByteProgress) -> None:
    urls = list(file.urls)
    failures, furthest = 0, _size(partial)
    while True:
        host = tr("the server")
        try:
            host = httpx2.URL(urls[0]).host or host
            _receive(client, urls[0], file, partial, progress)
            return
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise _Refused(unreachable(error.request.url)) from error
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol) as error:
            raise _Refused(tr("the address of its mirror is not a web address")) from error
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and partial.exists():
                partial.unlink()
            elif status in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN) and len(urls) > 1:
                del urls[0]
            elif not error.response.is_server_error or (failures := failures + 1) == _ATTEMPTS_WITHOUT_PROGRESS:
                raise _Refused(tr("{host} answered with HTTP status {status}", host=host, status=status)) from error
        except httpx2.RequestError as error:
            failures = 0 if _size(partial) > furthest else failures + 1
            furthest = max(furthest, _size(partial))
            if failures == _ATTEMPTS_WITHOUT_PROGRESS:
                raise _Refused(tr("the connection to {host} keeps dropping", host=host)) from error


def unreachable(url: httpx2.URL) -> str:
    if getproxies().keys() & {url.scheme, "all"} and not proxy_bypass(url.host):
        return tr("{host} can't be reached through this computer's proxy", host=url.host)
    return tr("{host} can't be reached from this computer", host=url.host)


def _receive(client: httpx2.Client, url: str, file: RemoteFile, partial: Path, progress: ByteProgress) -> None:
    done, etag = _size(partial), _etag_file(partial)
    if file.checksum and done == file.size_bytes:
        return
    headers = {"Range": f"bytes={done}-"} if done else {}
    if done and not file.checksum and _size(etag):
        headers["If-Range"] = etag.read_text("latin-1")
    limit = file.size_bytes if file.checksum else max(_SIZE_ALLOWANCE * file.size_bytes, _MIN_LIMIT_BYTES)
    with client.stream("GET", url, headers=headers) as response:
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            done = 0
            partial.unlink(missing_ok=True)
            etag.write_text(response.headers.get("ETag", ""), "latin-1")
        length = response.headers.get("Content-Length")
        total = done + int(length) if length else file.size_bytes
        with partial.open("ab") as output:
            for chunk in response.iter_bytes():
                done += output.write(chunk)
                if max(done, total) > limit:
                    break
                progress(done, max(done, total))
    if max(done, total) > limit:
        partial.unlink()
        raise _Refused(tr("the file on the server is larger than the one that was published"))
