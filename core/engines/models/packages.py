"""Packages: what is downloaded and kept as one folder. A model needs none, one or several, and models may share one."""

import json
import os
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import resources

CATALOG_FOLDER = resources.FOLDER / "catalog"
KOKORO = "kokoro-82m"
SPLEETER = "spleeter-2stems"
FIREFOX_FILES = ("model.bin", "source.spm", "target.spm")
"""An installed Firefox model's weights, and the vocabularies of its two languages."""
PIPER_REPOSITORY = "rhasspy/piper-voices"

PackageLayout = Literal["whisper", "t5", "firefox", "argos", "piper", "spleeter", "files"]

# The Argos index gives no sizes. Progress switches to the real one as soon as the server states it.
_TYPICAL_ARGOS_BYTES = 100_000_000
_TYPICAL_FIREFOX_BYTES = 30_000_000
_ARGOS_HOSTS = ("https://argos-net.com/v1", "https://data.argosopentech.com/argospm/v1")
_KOKORO_STYLE_BYTES = 522_240


@dataclass(frozen=True, slots=True)
class RemoteFile:
    name: str
    urls: tuple[str, ...]
    """The addresses are tried in order, for as long as the server answers that it has no such file."""
    size_bytes: int
    """The size is exact if there is a checksum, and otherwise an estimate."""
    checksum: str = ""
    """It is written like `sha256:...`. A file that has none is checked by being unpacked or parsed."""
    unpacked_checksum: str = ""
    """The checksum of what a gzipped file holds, where the publisher states only that."""


@dataclass(frozen=True, slots=True)
class ModelPackage:
    name: str
    """The package's name is also its folder's."""
    layout: PackageLayout
    files: tuple[RemoteFile, ...]

    @property
    def size_bytes(self) -> int:
        return sum(file.size_bytes for file in self.files)

    @property
    def weights(self) -> RemoteFile:
        return max(self.files, key=lambda file: file.size_bytes)

    @property
    def version(self) -> str:
        return self.weights.checksum or self.weights.unpacked_checksum or self.weights.name


@cache
def catalog_data(name: str) -> dict[str, Any]:
    data: dict[str, Any] = json.loads((CATALOG_FOLDER / f"{name}.json").read_bytes())
    return data


def hub_endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _hub_file(repository: str, revision: str, path: str, size_bytes: int, checksum: str = "") -> RemoteFile:
    # Mirrors often hold only the main branch. The checksum still applies there.
    urls = (f"{hub_endpoint()}/{repository}/resolve/{at}/{path}" for at in dict.fromkeys((revision, "main")))
    return RemoteFile(path.rpartition("/")[2], tuple(urls), size_bytes, checksum)


def hub_package(name: str) -> ModelPackage:
    entry = catalog_data("hub")[name]
    files = (_hub_file(entry["repository"], entry["revision"], path, *facts) for path, facts in entry["files"].items())
    return ModelPackage(name, entry["layout"], tuple(files))


def argos_package(pair: str) -> ModelPackage:
    mirror, name = os.environ.get("DUBROOM_ARGOS_ENDPOINT"), catalog_data("argos")[pair]
    urls = tuple(f"{host.rstrip('/')}/{name}" for host in ([mirror] if mirror else _ARGOS_HOSTS))
    return ModelPackage(f"argos-{pair}", "argos", (RemoteFile(name, urls, _TYPICAL_ARGOS_BYTES),))


def firefox_package(pair: str) -> ModelPackage:
    """Its real files are known only from the publisher's index, which is read as it is installed."""
    return ModelPackage(f"firefox-{pair}", "firefox", (RemoteFile(FIREFOX_FILES[0], (), _TYPICAL_FIREFOX_BYTES),))


def piper_folder(key: str) -> str:
    locale, name, quality = key.split("-")
    return f"{locale.partition('_')[0]}/{locale}/{name}/{quality}"


def piper_sample_url(key: str, speaker_number: int) -> str:
    path = f"{piper_folder(key)}/samples/speaker_{speaker_number}.mp3"
    return f"{hub_endpoint()}/{PIPER_REPOSITORY}/resolve/main/{path}"


def piper_package(key: str) -> ModelPackage:
    voices = catalog_data("piper")
    size_bytes, checksum, _ = voices[key]
    path = f"{piper_folder(key)}/{key}.onnx"
    weights = _hub_file(PIPER_REPOSITORY, voices["revision"], path, size_bytes, checksum)
    config = _hub_file(PIPER_REPOSITORY, voices["revision"], f"{path}.json", 5000)
    return ModelPackage(f"piper-{key}", "piper", (config, weights))


def kokoro_style_package(voice: str) -> ModelPackage:
    entry = catalog_data("hub")[KOKORO]
    checksum = catalog_data("voices")["kokoro"][voice]
    style = _hub_file(entry["repository"], entry["revision"], f"voices/{voice}.bin", _KOKORO_STYLE_BYTES, checksum)
    return ModelPackage(f"kokoro-{voice}", "files", (style,))
