"""The downloads that have failed lately, so that a batch of videos doesn't wait for each of them again."""

from core.engines.models.catalog import ModelInfo
from core.engines.models.packages import Package
from core.errors import DubroomError

_PATIENCE_SECONDS = 20
"""After failed downloads have taken this long, the network is taken to be down."""


class FailedDownloads:
    def __init__(self) -> None:
        self._errors: dict[tuple[Package, ...], DubroomError] = {}
        self._wasted_seconds = 0.0

    def note(self, model: ModelInfo, error: DubroomError, seconds: float) -> None:
        """It counts for every voice that shares the model's files."""
        self._errors = {**self._errors, model.packages: error}
        self._wasted_seconds += seconds

    def error(self, model: ModelInfo) -> DubroomError | None:
        """Why the model can't be downloaded now, or None if it is worth a try."""
        errors = self._errors
        is_offline = self._wasted_seconds >= _PATIENCE_SECONDS
        return errors.get(model.packages) or (next(iter(errors.values()), None) if is_offline else None)

    def clear(self) -> None:
        self._errors, self._wasted_seconds = {}, 0.0
