"""The one error family. A refusal has a stable code, a message that names cause and remedy, and details as data."""

import errno
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Code(StrEnum):
    # Requests
    INVALID_INPUT = "invalidInput"
    PERSON_REQUIRED = "personRequired"
    RESPONSE_TOO_LARGE = "responseTooLarge"
    REQUEST_CONFLICT = "requestConflict"
    REVISION_CONFLICT = "revisionConflict"
    EDIT_BUSY = "editBusy"
    BUSY = "busy"
    PROJECT_NOT_FOUND = "projectNotFound"
    SERIES_NOT_FOUND = "seriesNotFound"
    JOB_NOT_FOUND = "jobNotFound"
    PLAN_NOT_FOUND = "planNotFound"
    MCP_DISABLED = "mcpDisabled"
    # Files
    PATH_ACCESS_REQUIRED = "pathAccessRequired"
    VIDEO_NOT_FOUND = "videoNotFound"
    VIDEO_UNREADABLE = "videoUnreadable"
    SOURCE_CHANGED = "sourceChanged"
    UNSUPPORTED_FORMAT = "unsupportedFormat"
    SUBTITLES_UNREADABLE = "subtitlesUnreadable"
    SHEET_UNREADABLE = "sheetUnreadable"
    NO_AUDIO = "noAudio"
    NO_PICTURE = "noPicture"
    NO_SPEECH = "noSpeech"
    OUTPUT_EXISTS = "outputExists"
    OUTPUT_NOT_WRITABLE = "outputNotWritable"
    DISK_FULL = "diskFull"
    MEDIA_FAILED = "mediaFailed"
    EXPORT_BLOCKED = "exportBlocked"
    FONT_MISSING = "fontMissing"
    FREE_TIER_LIMITED = "freeTierLimited"
    # Engines
    UNSUPPORTED_LANGUAGE = "unsupportedLanguage"
    MODEL_NOT_INSTALLED = "modelNotInstalled"
    MODEL_DAMAGED = "modelDamaged"
    DOWNLOAD_FAILED = "downloadFailed"
    EXTERNAL_AI_CONSENT_REQUIRED = "externalAiConsentRequired"
    ENGINE_NOT_CONFIRMED = "engineNotConfirmed"
    API_KEY_MISSING = "apiKeyMissing"
    API_KEY_INVALID = "apiKeyInvalid"
    KEYRING_UNAVAILABLE = "keyringUnavailable"
    PROVIDER_RATE_LIMITED = "providerRateLimited"
    PROVIDER_UNREACHABLE = "providerUnreachable"
    PROVIDER_FAILED = "providerFailed"
    CLONE_UNAVAILABLE = "cloneUnavailable"
    # The app
    LIBRARY_IN_USE = "libraryInUse"
    LIBRARY_TOO_NEW = "libraryTooNew"
    LIBRARY_DAMAGED = "libraryDamaged"
    WORKER_CRASHED = "workerCrashed"
    TIMED_OUT = "timedOut"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    INTERNAL_ERROR = "internalError"


class DubroomError(Exception):
    """`details` are JSON values under camelCase keys, such as `field`, `minimum`, `maximum` and `operationIndex`."""

    def __init__(self, code: Code, message: str, /, **details: Any) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = details

    def __str__(self) -> str:
        return self.message


def invalid(field: str, message: str, /, **details: Any) -> DubroomError:
    """The refusal of one argument. The message must not repeat text that the caller sent."""
    return DubroomError(Code.INVALID_INPUT, message, field=field, **details)


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning: the work went on, and the user should hear of this."""

    code: str
    message: str
    segment_ids: tuple[int, ...] = ()
    language: str = ""
    """The dub that it is about, if it is about only one."""


def is_disk_full(error: Exception) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
