"""The models on this computer. It only reads, and is light to import: `core.engines.install` changes them."""

import time
from dataclasses import dataclass
from pathlib import Path

from core.engines.models.catalog import ModelInfo, all_models, find_model, is_supported
from core.engines.models.licences import LicenceTerms, piper_terms, provider_terms
from core.engines.models.manifest import MANIFEST, installed_version, is_sound
from core.errors import Code, DubroomError, invalid
from core.messages import tr

_SET_ASIDE_SECONDS = 7 * 24 * 3600
"""After this long, a model that failed its trial is downloaded again, since its publisher may have mended it."""


def known_model(model_id: str) -> ModelInfo:
    if model := find_model(model_id):
        return model
    raise invalid("model", tr("There is no model or voice with that id. `dubroom models list` shows them all."))


def unsupported_voice(model_id: str) -> DubroomError:
    message = tr("{model} needs a newer Piper than Dubroom has. Choose another voice.", model=model_id)
    return invalid("voice", message)


def not_installed(model_id: str) -> DubroomError:
    if not is_supported(model_id):
        return unsupported_voice(model_id)
    message = tr(
        "{model} is not installed. Install it in Settings → Models, or with `dubroom models install {model}`.",
        model=model_id,
    )
    return DubroomError(Code.MODEL_NOT_INSTALLED, message, model=model_id)


def model_damaged(model_id: str) -> DubroomError:
    message = tr("{model} is damaged. Install it again to repair it: `dubroom models install {model}`.", model=model_id)
    return DubroomError(Code.MODEL_DAMAGED, message, model=model_id)


@dataclass(frozen=True, slots=True)
class ModelFolder:
    root: Path

    def is_installed(self, model_id: str) -> bool:
        model = find_model(model_id)
        return model is not None and self._has(model)

    def installed(self) -> list[ModelInfo]:
        """The models that take up room in this folder, which the built-in voices don't."""
        return [model for model in all_models() if model.packages and self._has(model)]

    def paths(self, model_id: str) -> list[Path]:
        """The folder of each of the model's packages. Refuses a model that is missing or was altered."""
        model = known_model(model_id)
        if not self._has(model):
            raise not_installed(model_id)
        folders = [self.root / package.name for package in model.packages]
        if not all(map(is_sound, folders)):
            raise model_damaged(model_id)
        return folders

    def path(self, model_id: str) -> Path:
        """The folder of a model that is one package."""
        return self.paths(model_id)[0]

    def version(self, model_id: str) -> str:
        """An id of the model's weights. The publisher's weights have the same one before and after installing."""
        packages = model.packages if (model := find_model(model_id)) else ()
        return "+".join(installed_version(self.root / package.name) or package.version for package in packages)

    def terms(self, voice_id: str) -> LicenceTerms:
        """The terms of the installed copy, which may be older than the catalog's, or else those of the download."""
        if not (model := find_model(voice_id)):
            return provider_terms()
        if voice_id.startswith("piper:"):
            return piper_terms(voice_id.split(":")[1], self.version(voice_id))
        return LicenceTerms(model.licence, model.commercial, model.credit)

    def is_set_aside(self, model: ModelInfo) -> bool:
        """Whether a download of it has lately failed its trial."""
        marks = (self.set_aside_mark(package.name) for package in model.packages)
        return any(mark.exists() and time.time() - mark.stat().st_mtime < _SET_ASIDE_SECONDS for mark in marks)

    def set_aside_mark(self, package_name: str) -> Path:
        return self.root / ".set-aside" / package_name

    def _has(self, model: ModelInfo) -> bool:
        return all((self.root / package.name / MANIFEST).is_file() for package in model.packages)
