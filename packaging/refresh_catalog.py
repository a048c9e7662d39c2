"""Rewrite the generated files in resources/catalog from their publishers' lists.

python packaging/refresh_catalog.py [hub] [piper] [licences] [samples] [firefox] [argos] [espeak]
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import espeakng_loader
import httpx2

from core.engines.install.firefox_index import FirefoxIndex, index_url
from core.engines.models.firefox_pairs import languages_of
from core.engines.models.model_cards import read_card
from core.engines.models.packages import CATALOG_FOLDER, KOKORO, PIPER_REPOSITORY, hub_endpoint, piper_folder
from core.errors import DubroomError
from core.languages import normalise_language

ARGOS_INDEX = "https://raw.githubusercontent.com/argosopentech/argospm-index/main/index.json"
ARGOS_KEPT = {"es-en": "translate-es_en-1_0.argosmodel"}  # Its successor, 1.9, gives nonsense in 8 bits.
WITHOUT_DICTIONARY = ("fo", "kaa")  # espeakng-loader lists these languages but can't speak them.


def fetch_text(url: str) -> str:
    return httpx2.get(url, follow_redirects=True, timeout=60).raise_for_status().text


def fetch(url: str) -> Any:
    return json.loads(fetch_text(url))


def stored(name: str) -> dict[str, Any]:
    """The entries that the catalog's file has now."""
    entries: dict[str, Any] = json.loads((CATALOG_FOLDER / f"{name}.json").read_bytes())
    return entries


def revision(repository: str) -> str:
    return str(fetch(f"{hub_endpoint()}/api/models/{repository}")["sha"])


def hub() -> dict[str, Any]:
    """Pins the files that hub.json already names. A repository that can't be read keeps its entry."""
    entries = stored("hub")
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


def licences() -> dict[str, Any]:
    """Reads the card of each voice in piper.json. What a person has filled in stays until the weights change."""
    voices, before, entries = stored("piper"), stored("licences"), {}
    commit = voices.pop("revision")
    for key, (_, weights, _) in voices.items():
        old = before.get(key, {})
        try:
            card = fetch_text(f"{hub_endpoint()}/{PIPER_REPOSITORY}/resolve/{commit}/{piper_folder(key)}/MODEL_CARD")
        except httpx2.HTTPStatusError as error:
            print(f"The card of {key} can't be read: HTTP {error.response.status_code}", file=sys.stderr)
            entries |= {key: old} if old else {}
            continue
        entry = {"weights": weights, **read_card(card)}
        if old.get("weights") == weights:
            entry |= {name: old[name] for name in ("licence", "source") if old[name] and not entry["licence"]}
            entry["base"] = old["base"] if entry["base"] is None else entry["base"]
        if not entry["licence"] or entry["base"] is None:
            print(f"The card of {key} needs a person to read it.", file=sys.stderr)
        entries[key] = entry
    return entries


def samples() -> dict[str, Any]:
    """The address of each Kokoro voice's sample, from the table in its model card."""
    entry = stored("hub")[KOKORO]
    card = fetch_text(f"{hub_endpoint()}/{entry['repository']}/resolve/{entry['revision']}/README.md")
    return dict(re.findall(r'^\| \**([a-z]{2}_[a-z]+)\** .*?src="([^"]+)"', card, re.MULTILINE))


def firefox() -> dict[str, Any]:
    """Maps each source language to the target languages for which it has a released model."""
    targets: dict[str, list[str]] = {}
    for pair in filter(languages_of, FirefoxIndex.model_validate(fetch(index_url())).pairs):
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
    """Maps each BCP 47 tag to the name of eSpeak NG's voice file."""
    voices = {"zh": "cmn", "no": "nb", "en": "en-US", "en-GB": "en", "fr-FR": "fr", "pt-PT": "pt", "es-MX": "es-419"}
    for file in sorted(Path(espeakng_loader.get_data_path(), "lang").rglob("*")):
        try:
            if file.is_file() and file.name not in WITHOUT_DICTIONARY and normalise_language(file.name) == file.name:
                voices.setdefault(file.name, file.name)
        except DubroomError:
            continue
    return dict(sorted(voices.items()))


def main() -> None:
    makers: dict[str, Callable[[], dict[str, Any]]] = {
        maker.__name__: maker for maker in (hub, piper, licences, samples, firefox, argos, espeak)
    }
    if unknown := [name for name in sys.argv[1:] if name not in makers]:
        sys.exit(f"There is no list named {unknown[0]}. Choose from: {', '.join(makers)}.")
    for name in sys.argv[1:] or makers:
        rows = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in makers[name]().items()]
        (CATALOG_FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
