"""How each kind of model lies in its publisher's folder: telling which it is, and making it ready to run."""

import json
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from core.engines.install import firefox_files
from core.engines.models.catalog import ModelInfo, all_models, find_model
from core.engines.models.packages import KOKORO, SPLEETER, ModelPackage, hub_package
from core.errors import is_disk_full
from core.messages import tr

_SEARCH_DEPTHS = ("*", "*/*", "*/*/*")
_MAX_SEARCHED = 5000
_SHAPE_KEYS = ("model_type", "d_model", "d_ff", "encoder_layers", "decoder_layers")
_SHAPES = {
    ("whisper", 384, 4, 4): "whisper-tiny",
    ("whisper", 512, 6, 6): "whisper-base",
    ("whisper", 768, 12, 12): "whisper-small",
    ("whisper", 1024, 24, 24): "whisper-medium",
    ("whisper", 1280, 32, 32): "whisper-large-v3",
    ("whisper", 1280, 32, 4): "whisper-large-v3-turbo",
    ("t5", 512, 2048): "t5-small",
    ("t5", 768, 2048): "flan-t5-base",
}


class UnusableModel(Exception):
    """The files are no usable model. The text gives the cause, as a clause that fits into a sentence."""


def identify(source: Path) -> ModelInfo:
    """The one catalog model that a folder or file holds."""
    ids = {model.id for file in _files(source) if (model := find_model(_stated_id(file)))}
    if not ids:
        # Converted models say nothing of their origin, but people keep the name: faster-whisper-small.
        names = [(source if source.is_dir() else source.parent).name, *(file.parent.name for file in _files(source))]
        endings = {model.packages[0].name.lower(): model.id for model in all_models() if model.packages}
        ids = {model_id for ending, model_id in endings.items() for name in set(names) if name.lower().endswith(ending)}
    if len(ids) > 1:
        ids.discard(KOKORO)
    if len(ids) > 1:
        raise UnusableModel(tr("it holds several models, so give the id of one"))
    if not ids or not (model := find_model(ids.pop())):
        raise UnusableModel(tr("its files don't say which model of the catalog they are, so give the model's id"))
    return model


def locate(package: ModelPackage, source: Path) -> Path:
    """The package's weights in a folder, or beside a file."""
    files = list(_files(source.parent if source.is_file() else source))
    if source.is_file():
        files.insert(0, source)
    if package.layout == "argos":
        packages = [file.parent for file in files if _stated_id(file) == package.name]
        found = [folder / "model" / "model.bin" for folder in packages]
    elif package.layout == "firefox":
        found = firefox_files.find_weights(package, files)
    elif package.layout in ("whisper", "t5"):
        found = [file for file in files if file.name == "model.bin" or file.suffix == ".safetensors"]
        found = [file for file in found if _stated_id(file.with_name("config.json")) in ("", package.name)]
    else:
        found = [file for file in files if file.name == package.weights.name]
        if package.layout == "piper" and (not found or source.suffix == ".onnx"):
            # A person's own voice may be installed in a catalog voice's place.
            networks = [file for file in (files if source.is_dir() else [source]) if file.suffix == ".onnx"]
            found = [file for file in networks if _piper_config(file).exists()] or networks
            found = found if len(found) == 1 else []
    if not found or not found[0].is_file():
        raise UnusableModel(tr("it doesn't hold the weights of {model}", model=package.name))
    return found[0]


def prepare(package: ModelPackage, weights: Path, destination: Path) -> None:
    """Fill a new folder with the package as the engines load it, and check that they can."""
    destination.mkdir()
    try:
        _PREPARERS[package.layout](package, weights, destination)
    except FileNotFoundError as error:
        raise UnusableModel(tr("{name} is missing", name=Path(error.filename or weights).name)) from error
    except Exception as error:  # The native libraries that read weights have no common error type.
        if isinstance(error, MemoryError) or is_disk_full(error):
            raise
        raise UnusableModel(tr("its files are damaged, or are not those of {model}", model=package.name)) from error


def _files(source: Path) -> Iterator[Path]:
    found = (path for depth in _SEARCH_DEPTHS for path in source.glob(depth)) if source.is_dir() else iter([source])
    # macOS adds a "._" twin of every file to archives and removable disks.
    return (path for path in islice(found, _MAX_SEARCHED) if path.is_file() and not path.name.startswith("._"))


def _stated_id(file: Path) -> str:
    """The id of the model that this file belongs to, if the file tells."""
    if file.name == hub_package(SPLEETER).weights.name:
        return SPLEETER
    if firefox_id := firefox_files.stated_id(file):
        return firefox_id
    if file.suffix == ".safetensors":
        file = file.with_name("config.json")
    if file.name not in ("config.json", "metadata.json"):
        named = {".onnx": f"piper:{file.stem}", ".json": f"piper:{Path(file.stem).stem}", ".bin": f"kokoro:{file.stem}"}
        return named.get(file.suffix, "")
    try:
        facts: dict[str, Any] = dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return ""
    if "from_code" in facts:
        return f"argos-{facts['from_code']}-{facts.get('to_code')}"
    if facts.get("model_type") == "style_text_to_speech_2":
        return KOKORO
    shape = tuple(facts[key] for key in _SHAPE_KEYS if key in facts)
    return next((model_id for known, model_id in _SHAPES.items() if known == shape), "")


def _piper_config(weights: Path) -> Path:
    shortened = weights.with_suffix(".json")
    return shortened if shortened.exists() else weights.with_suffix(".onnx.json")


def _copy_converted(source: Path, destination: Path, *required: str) -> None:
    # A folder that another Dubroom installed also has ONNX graphs and their weights.
    patterns = ("*vocabulary.*", "*config.json", "*.onnx", "*.weights")
    optional = (path.name for pattern in patterns for path in source.glob(pattern))
    for name in ("model.bin", *required, *optional):
        shutil.copyfile(source / name, destination / name)


# Each engine is imported by its own preparer, so that installing a voice doesn't load CTranslate2, nor the reverse.


def _prepare_whisper(package: ModelPackage, weights: Path, destination: Path) -> None:
    from ctranslate2.models import Whisper

    from core.engines.transcribe.convert import convert_whisper

    if weights.name == "model.bin":
        _copy_converted(weights.parent, destination, "tokenizer.json")
        Whisper(str(destination), compute_type="int8")
    else:
        convert_whisper(weights.parent, destination)


def _prepare_t5(package: ModelPackage, weights: Path, destination: Path) -> None:
    from core.engines.translate.convert import convert_t5
    from core.engines.translate.networks import T5

    if weights.name == "model.bin":
        _copy_converted(weights.parent, destination, "spiece.model")
    else:
        convert_t5(weights.parent, destination)
    T5(destination)


def _prepare_argos(package: ModelPackage, weights: Path, destination: Path) -> None:
    from core.engines.translate.networks import Argos

    (destination / "model").mkdir()
    _copy_converted(weights.parent, destination / "model")
    # The package's sentence splitter stays behind: it needs PyTorch.
    for name in ("metadata.json", "sentencepiece.model", "bpe.model", "README.md"):
        if (file := weights.parent.parent / name).exists():
            shutil.copyfile(file, destination / name)
    Argos(destination)


def _prepare_piper(package: ModelPackage, weights: Path, destination: Path) -> None:
    from core.engines.voice.piper import prepare_piper

    prepare_piper(weights, _piper_config(weights), destination)


def _prepare_spleeter(package: ModelPackage, weights: Path, destination: Path) -> None:
    from core.engines.separate.spleeter import prepare_spleeter

    prepare_spleeter(weights.parent, destination)


def _prepare_files(package: ModelPackage, weights: Path, destination: Path) -> None:
    if package.weights.checksum and weights.stat().st_size != package.weights.size_bytes:
        raise ValueError(weights.name)
    for file in package.files:
        # A repository may keep its weights a level below the rest.
        beside, above = weights.with_name(file.name), weights.parent.with_name(file.name)
        shutil.copyfile(beside if beside.exists() else above, destination / file.name)


_PREPARERS = {
    "whisper": _prepare_whisper,
    "t5": _prepare_t5,
    "firefox": firefox_files.prepare_firefox,
    "argos": _prepare_argos,
    "piper": _prepare_piper,
    "spleeter": _prepare_spleeter,
    "files": _prepare_files,
}
