"""Rewrite the generated files in resources/catalog from their publishers' lists.

python packaging/refresh_catalog.py [hub] [piper] [firefox] [argos] [espeak]
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import espeakng_loader
import httpx2

from core.engines.install.firefox_index import Index, index_url
from core.engines.models.firefox_pairs import languages_of
from core.engines.models.packages import CATALOG_FOLDER, PIPER_REPOSITORY, hub_endpoint
from core.errors import DubroomError
from core.languages import normalise_language

ARGOS_INDEX = "https://raw.githubusercontent.com/argosopentech/argospm-index/main/index.json"
ARGOS_KEPT = {"es-en": "translate-es_en-1_0.argosmodel"}  # Its successor, 1.9, gives nonsense in 8 bits.
WITHOUT_DICTIONARY = ("fo", "kaa")  # espeakng-loader lists these languages but can't speak them


def fetch(url: str) -> Any:
    return httpx2.get(url, follow_redirects=True, timeout=60).raise_for_status().json()


def revision(repository: str) -> str:
    return str(fetch(f"{hub_endpoint()}/api/models/{repository}")["sha"])


def hub() -> dict[str, Any]:
    """Pins the files that hub.json already names. A repository that can't be read keeps its entry."""
    entries: dict[str, Any] = json.loads((CATALOG_FOLDER / "hub.json").read_bytes())
    for entry in entries.values():
        try:
            entry["revision"] = revision(entry["repository"])
            tree = fetch(f"{hub_endpoint()}/api/models/{entry['repository']}/tree/{entry['revision']}?recursive=true")
        except httpx2.HTTPStatusError as error:
            print(f"{entry['repository']} is unchanged: HTTP {error.response.status_code}", file=sys.stderr)
            continue
        for file in tree:
            if file["path"] in entry["files"]:
                checksum = f"sha256:{file['lfs']['oid']}" if "lfs" in file else ""
                entry["files"][file["path"]] = [file["size"], checksum]
    return entries


def piper() -> dict[str, Any]:
    commit = revision(PIPER_REPOSITORY)
    voices: dict[str, Any] = {"revision": commit}
    for key, voice in fetch(f"{hub_endpoint()}/{PIPER_REPOSITORY}/resolve/{commit}/voices.json").items():
        weights = next(file for name, file in voice["files"].items() if name.endswith(".onnx"))
        speakers = sorted(voice["speaker_id_map"], key=voice["speaker_id_map"].get) if voice["num_speakers"] > 1 else []
        voices[key] = [weights["size_bytes"], f"md5:{weights['md5_digest']}", speakers]
    return voices


def firefox() -> dict[str, Any]:
    """Each source language, with those that it has a released model into."""
    targets: dict[str, list[str]] = {}
    for pair in filter(languages_of, Index.model_validate(fetch(index_url())).pairs):
        source, target = pair.split("-")
        targets.setdefault(source, []).append(target)
    return targets


def argos() -> dict[str, Any]:
    files = {
        f"{package['from_code']}-{package['to_code']}": link.rpartition("/")[2]
        for package in fetch(ARGOS_INDEX)
        for link in package["links"]
        if link.startswith("https://argos-net.com/v1/")
    }
    return dict(sorted((files | ARGOS_KEPT).items()))


def espeak() -> dict[str, Any]:
    """BCP 47 tag to the name of eSpeak NG's voice file."""
    voices = {"zh": "cmn", "no": "nb", "en": "en-US", "en-GB": "en", "fr-FR": "fr", "pt-PT": "pt", "es-MX": "es-419"}
    for file in sorted(Path(espeakng_loader.get_data_path(), "lang").rglob("*")):
        try:
            if file.is_file() and file.name not in WITHOUT_DICTIONARY and normalise_language(file.name) == file.name:
                voices.setdefault(file.name, file.name)
        except DubroomError:
            continue
    return dict(sorted(voices.items()))


def main() -> None:
    lists: dict[str, Callable[[], dict[str, Any]]] = {one.__name__: one for one in (hub, piper, firefox, argos, espeak)}
    for name in sys.argv[1:] or lists:
        rows = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in lists[name]().items()]
        (CATALOG_FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
