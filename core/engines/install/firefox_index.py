"""Mozilla's index of Firefox's translation models. It says which files make a direction's released model today."""

import os
import threading
import time
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import httpx2
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from core.engines.install.download import download_failed, unreachable
from core.engines.models.failures import FailureReason
from core.engines.models.firefox_pairs import learn_pairs
from core.engines.models.packages import ModelPackage, RemoteFile
from core.errors import Code, DubroomError
from core.messages import tr

_PUBLISHERS = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/db/models.json"
_RELEASED = ("Release Desktop", "Release", "Release Android")  # The best model for a computer comes first.
_VOCABULARY_BYTES = 1_000_000
_MOST_BYTES = 32 << 20
_ANSWER_SECONDS = 10.0
# A server that has lately kept silent gets only a moment, so that a network which drops its packets delays one dub.
_SILENT, _SILENT_FOR_SECONDS, _SECOND_CHANCE_SECONDS = ".firefox-index-silent", 3600, 2.0


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _File(_Record):
    path: str
    uncompressed_size: int | None = Field(None, gt=0)
    uncompressed_hash: str = Field("", pattern="^([0-9a-fA-F]{64})?$")


class _Entry(_Record):
    release_status: str | None = None
    files: dict[str, _File | None]


class FirefoxIndex(_Record):
    base_url: str | None = None
    models: dict[str, JsonValue]

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, value: str | None) -> str | None:
        urlsplit(value or "")  # Its ValueError refuses the index.
        return value

    def released(self, pair: str) -> list[_File]:
        """The weights, then one vocabulary for both languages or one for each. Empty if there is no such model."""
        listed = self.models.get(pair)
        entries = [entry for value in listed if (entry := _entry(value))] if isinstance(listed, list) else []
        for status in _RELEASED:
            for entry in (one for one in entries if one.release_status == status):
                for names in (("model", "srcVocab", "trgVocab"), ("model", "vocab")):
                    if len(files := [file for name in names if (file := entry.files.get(name))]) == len(names):
                        return files
        return []

    @property
    def pairs(self) -> list[str]:
        return sorted(filter(self.released, self.models))


def index_url() -> str:
    return os.environ.get("DUBROOM_FIREFOX_INDEX") or _PUBLISHERS


def read_index(client: httpx2.Client, root: Path, model_id: str) -> FirefoxIndex:
    """Fetch the index, and record every pair that it names in the models folder."""
    silent = root / _SILENT
    was_silent = silent.exists() and time.time() - silent.stat().st_mtime < _SILENT_FOR_SECONDS
    host = tr("the server")
    try:
        host = httpx2.URL(index_url()).host or host
        index = FirefoxIndex.model_validate_json(
            _fetch(client, _SECOND_CHANCE_SECONDS if was_silent else _ANSWER_SECONDS)
        )
    except (TimeoutError, httpx2.TimeoutException):
        if not was_silent:
            silent.touch()
        cause = tr("{host} doesn't answer", host=host)
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
        cause = tr("the address of its mirror is not a web address")
    except httpx2.HTTPStatusError as error:
        cause = tr("{host} answered with HTTP status {status}", host=host, status=error.response.status_code)
    except httpx2.RequestError:
        cause = unreachable(httpx2.URL(index_url()))
    except ValidationError:
        cause = tr("what {host} sent is not a list of Firefox's models", host=host)
    else:
        silent.unlink(missing_ok=True)
        learn_pairs(root, index.pairs)
        return index
    raise download_failed(model_id, cause, reason=FailureReason.INDEX_UNAVAILABLE.value)


def with_files(package: ModelPackage, index: FirefoxIndex, model_id: str) -> ModelPackage:
    """The package with the files that the index names, under names that `layouts` knows."""
    pair = package.name.removeprefix("firefox-")
    if not (files := index.released(pair)):
        message = tr("Mozilla has released no {model} model. Choose another translator.", model=package.name)
        raise DubroomError(Code.DOWNLOAD_FAILED, message, model=model_id, reason=FailureReason.NOT_PUBLISHED.value)
    base = urljoin(index_url(), index.base_url.rstrip("/") + "/" if index.base_url else ".")
    # The checksum is in the names, so that an earlier release's unfinished download is never taken for this one's.
    release = files[0].uncompressed_hash[:12].lower() or "latest"
    names = (
        "model.{}.intgemm.bin",
        *(("vocab.{}.spm",) if len(files) == 2 else ("srcvocab.{}.spm", "trgvocab.{}.spm")),
    )
    sizes = (package.size_bytes, _VOCABULARY_BYTES, _VOCABULARY_BYTES)
    remote = (
        RemoteFile(
            name.format(release) + ".gz" * file.path.endswith(".gz"),
            (base + file.path.lstrip("/"),),
            file.uncompressed_size or size_bytes,
            unpacked_checksum=file.uncompressed_hash and f"sha256:{file.uncompressed_hash.lower()}",
        )
        for file, name, size_bytes in zip(files, names, sizes, strict=False)
    )
    return replace(package, files=tuple(remote))


def _entry(value: JsonValue) -> _Entry | None:
    """An entry of another shape, such as an experiment's, doesn't spoil the rest."""
    try:
        return _Entry.model_validate(value)
    except ValidationError:
        return None


def _fetch(client: httpx2.Client, seconds: float) -> bytes:
    """A thread bounds the wait, because the client's timeout starts again for each of a host's addresses."""
    answered, body = threading.Event(), Future[bytes]()

    def receive() -> None:
        try:
            with client.stream("GET", index_url(), headers={"Accept-Encoding": "gzip"}, timeout=seconds) as response:
                answered.set()
                data = bytearray()
                for chunk in response.raise_for_status().iter_bytes():
                    data += chunk
                    if len(data) > _MOST_BYTES:
                        break
                body.set_result(bytes(data))
        except Exception as error:
            body.set_exception(error)
            answered.set()

    threading.Thread(target=receive, name="firefox index", daemon=True).start()
    if not answered.wait(seconds):
        raise TimeoutError
    return body.result()
