"""The name and the format of an export."""

from pathlib import Path

from core.access.outputs import Outputs
from core.media.formats import SCRIPT_FORMATS, SUBTITLE_FORMATS, VIDEO_FORMATS, ExportFormat, default_format, format_of
from core.model.history import Actor
from core.model.job import Destination
from core.model.project import Source

CREDITS_SUFFIX = ".credits.txt"

_OTHER_MEDIA = {".avi", ".flv", ".m4v", ".mpeg", ".mpg", ".ts", ".wmv", ".3gp", ".ogv", ".gif", ".aac", ".opus", ".wma"}


def export_format(source: Source, path: Path) -> ExportFormat:
    named = format_of(path)
    if named and (source.has_picture or named not in VIDEO_FORMATS):
        return named
    return "mp4" if source.has_picture else default_format(Path(source.path), has_picture=False)


def final_path(outputs: Outputs, source: Source, path: str, actor: Actor) -> Path:
    """Where an export goes: the name takes the format's extension if it lacks it."""
    resolved = outputs.permitted(path, actor)
    chosen = export_format(source, resolved)
    if format_of(resolved) == chosen or resolved.is_dir() or str(resolved) == source.path:
        return resolved
    if format_of(resolved) or resolved.suffix.lower() in _OTHER_MEDIA:
        return resolved.with_suffix(f".{chosen}")
    return resolved.with_name(f"{resolved.name}.{chosen}")


def holds_sound(destination: Destination) -> bool:
    return format_of(Path(destination.path)) not in (*SUBTITLE_FORMATS, *SCRIPT_FORMATS)


def credits_path(export: Path) -> Path:
    return export.with_name(export.name + CREDITS_SUFFIX)
