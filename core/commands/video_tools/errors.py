"""The video tools name each refusal by one of six types, beside its code."""

from core.errors import Code, DubroomError

READ = "VideoReadError"
WRITE = "VideoWriteError"
PROCESSING = "VideoProcessingError"
FRAME_EXTRACTION = "FrameExtractionError"
AUDIO_EXTRACTION = "AudioExtractionError"
UNSUPPORTED_FORMAT = "UnsupportedFormatError"

_BY_CODE = {
    Code.VIDEO_NOT_FOUND: READ,
    Code.VIDEO_UNREADABLE: READ,
    Code.SOURCE_CHANGED: READ,
    Code.PATH_ACCESS_REQUIRED: READ,
    Code.OUTPUT_EXISTS: WRITE,
    Code.OUTPUT_NOT_WRITABLE: WRITE,
    Code.DISK_FULL: WRITE,
    Code.UNSUPPORTED_FORMAT: UNSUPPORTED_FORMAT,
}


def video_error_type(error: DubroomError, default: str) -> str:
    """`default` is the tool's own type, for when no closer one applies."""
    field = error.details.get("field")
    if error.code is Code.INVALID_INPUT and field in ("format", "output_format", "audio_format"):
        return UNSUPPORTED_FORMAT
    if field in ("output_path", "output_directory") and error.code is not Code.UNSUPPORTED_FORMAT:
        return WRITE
    return _BY_CODE.get(error.code, default)
