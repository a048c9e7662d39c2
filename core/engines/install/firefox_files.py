"""A Firefox model's files, as Mozilla names them: `model.enpt.intgemm.alphas.bin` and `vocab.enpt.spm`, or a
`srcvocab` and a `trgvocab`. Each may be gzipped.
"""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path

from core.engines.install.download import checksum_of
from core.engines.models.packages import FIREFOX_FILES, ModelPackage

_WEIGHTS = re.compile(r"model\.([^.]+)\.intgemm.*\.bin(?:\.gz)?")
_PAIR = re.compile("([a-z]{2}(?:_hant)?)([a-z]{2}(?:_hant)?)")
_MOST_BYTES = 1 << 30


def stated_id(file: Path) -> str:
    """The id of the model, if these are weights whose name, or whose folder's, tells."""
    if (weights := _WEIGHTS.fullmatch(file.name)) and (pair := _PAIR.fullmatch(weights[1])):
        return f"firefox-{pair[1]}-{pair[2]}"
    return file.parent.name if _is_installed_copy(file) and file.parent.name.startswith("firefox-") else ""


def find_weights(package: ModelPackage, files: Iterable[Path]) -> list[Path]:
    """The files that may be its weights, best first. Names don't always tell Traditional Chinese from Simplified."""
    found = [file for file in files if _WEIGHTS.fullmatch(file.name) or _is_installed_copy(file)]
    names = dict.fromkeys((package.name, package.name.replace("_hant", ""), ""))
    return [file for name in names for file in found if stated_id(file) == name]


def prepare_firefox(package: ModelPackage, weights: Path, destination: Path) -> None:
    from core.engines.translate.firefox import Firefox  # deferred: only this kind of model needs the engine

    sources = [weights, _vocabulary(weights, "src", FIREFOX_FILES[1]), _vocabulary(weights, "trg", FIREFOX_FILES[2])]
    checksums = {file.name: file.unpacked_checksum for file in package.files}
    for source, name in zip(sources, FIREFOX_FILES, strict=True):
        _unpack(source, destination / name)
        if (checksum := checksums.get(source.name)) and checksum_of(destination / name, like=checksum) != checksum:
            raise ValueError(source.name)
    Firefox(destination)


def _is_installed_copy(file: Path) -> bool:
    """Whether these are the weights in a folder that another Dubroom installed."""
    return file.name == FIREFOX_FILES[0] and file.with_name(FIREFOX_FILES[1]).exists()


def _vocabulary(weights: Path, side: str, installed_name: str) -> Path:
    """Both directions may share a folder, and a vocabulary may be named for the other direction."""
    if not (match := _WEIGHTS.fullmatch(weights.name)):
        return weights.with_name(installed_name)
    found = [file for kind in (f"{side}vocab", "vocab") for file in sorted(weights.parent.glob(f"{kind}.*spm*"))]
    found = [file for file in found if file.suffix in (".spm", ".gz")]
    own = [file for file in found if file.name.split(".")[1] == match[1]]
    return next(iter(own or found), weights.with_name(f"vocab.{match[1]}.spm"))


def _unpack(source: Path, destination: Path) -> None:
    with gzip.open(source) if source.suffix == ".gz" else source.open("rb") as data, destination.open("wb") as output:
        while block := data.read(1 << 20):
            if output.tell() + output.write(block) > _MOST_BYTES:
                raise ValueError(source.name)
