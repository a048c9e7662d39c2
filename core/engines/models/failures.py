"""The downloads that have failed lately, so that a batch of videos doesn't wait for each of them again."""

from enum import StrEnum

from core.engines.models.catalog import ModelInfo
from core.engines.models.packages import ModelPackage
from core.errors import Code, DubroomError
from core.messages import tr

_PATIENCE_SECONDS = 20
"""After failed downloads have taken this long, the network is taken to be down."""


class FailureReason(StrEnum):
    """The `reason` of a `downloadFailed` that says nothing of whether other publishers can be reached."""

    INDEX_UNAVAILABLE = "indexUnavailable"
    NOT_PUBLISHED = "notPublished"
    FAILED_TRIAL = "failedTrial"


def failed_trial(model_id: str) -> DubroomError:
    message = tr(
        "{model} was set aside, because it failed the trial that every model is given as it is installed. Choose "
        "another, or try it again with `dubroom models install {model}`.",
        model=model_id,
    )
    return DubroomError(Code.DOWNLOAD_FAILED, message, model=model_id, reason=FailureReason.FAILED_TRIAL.value)


class FailedDownloads:
    def __init__(self) -> None:
        self._errors: dict[tuple[ModelPackage, ...], DubroomError] = {}
        self._index_error: DubroomError | None = None
        self._network_error: DubroomError | None = None
        self._wasted_seconds = 0.0

    def note(self, model: ModelInfo, error: DubroomError, seconds: float) -> None:
        """It counts for every voice that shares the model's files, and an index's failure for all that it lists."""
        self._errors = {**self._errors, model.packages: error}
        if "reason" not in error.details:
            self._network_error = self._network_error or error
            self._wasted_seconds += seconds
        elif error.details["reason"] == FailureReason.INDEX_UNAVAILABLE:
            self._index_error = error

    def error(self, model: ModelInfo) -> DubroomError | None:
        """Why the model can't be downloaded now, or None if it is worth a try."""
        needs_index = any(package.layout == "firefox" for package in model.packages)
        return (
            self._errors.get(model.packages)
            or (self._index_error if needs_index else None)
            or (self._network_error if self._wasted_seconds >= _PATIENCE_SECONDS else None)
        )

    def clear(self) -> None:
        self._errors, self._wasted_seconds = {}, 0.0
        self._index_error = self._network_error = None
