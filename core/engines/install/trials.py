"""The trial that a translator or a voice is given before it is installed. Other models are only loaded.

A trial is lenient on purpose: it finds a model that gives nothing or nonsense, and doesn't judge quality.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from core.engines.models.folder import ModelFolder, known_model
from core.engines.models.loaded import unload
from core.engines.models.packages import ModelPackage
from core.errors import Code, DubroomError


@dataclass(frozen=True, slots=True)
class _WithStaged(ModelFolder):
    """The models folder as it will be, once the staged packages are in it."""

    staged: Mapping[ModelPackage, Path]

    def paths(self, model_id: str) -> list[Path]:
        return [self.staged.get(package, self.root / package.name) for package in known_model(model_id).packages]


def passes_trial(model_id: str, root: Path, staged: Mapping[ModelPackage, Path]) -> bool:
    """`model_id` is a voice, or a translator of one package. A fault of this computer's is raised, not blamed on it."""
    model, models = known_model(model_id), _WithStaged(root, staged)
    try:
        # Each engine is imported for its own trial, so that installing a voice doesn't load a translator's libraries.
        if model.kind == "translator":
            from core.engines.translate.trial import translates

            return translates(model, models.path(model_id))
        if model.kind == "voice":
            from core.engines.voice.trial import speaks

            return speaks(model, models)
    except DubroomError as error:
        if error.code is not Code.MODEL_DAMAGED:
            raise
        return False
    except (MemoryError, ImportError, OSError):
        raise
    except Exception:  # The native libraries have no common error type.
        return False
    finally:
        if model.kind == "voice":
            unload(("voice",))  # It was loaded from a folder that is about to be renamed.
    return True
