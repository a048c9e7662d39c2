"""What a command asks for: one `Output` for each file that it writes, or for a transcript that it prints."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from app.cli.arguments import track_number
from core.errors import invalid
from core.files import unicode_path
from core.fingerprint import fingerprint
from core.languages import normalise_language
from core.media.formats import SUBTITLE_FORMATS, default_format, format_of
from core.media.probe import probe
from core.messages import tr


@dataclass(frozen=True, slots=True)
class Output:
    video: Path
    has_picture: bool
    path: Path | None
    """None for a transcript that is printed."""
    choices: dict[str, Any]
    """The arguments of `StartDub`, without those that say where to write."""
    overwrite: bool
    project_file: Path | None

    @property
    def inputs(self) -> Sequence[Path]:
        """The video, and its subtitle files."""
        keys = ("videoPath", "transcriptPath", "translationPath")
        return [Path(path) for key in keys if (path := self.choices.get(key))]

    @property
    def kind(self) -> Literal["dub", "subtitles"] | None:
        if self.path is None:
            return None
        return "subtitles" if format_of(self.path) in SUBTITLE_FORMATS else "dub"

    def recipe(self) -> str:
        """A name for the inputs and options. It leaves out the path, so a run can go on under another name."""
        return fingerprint(self.choices, self.kind, [stamp(path) for path in self.inputs])


def output_for(video: Path, options: Namespace) -> Output:
    choices = _choices(video, options)
    has_picture = probe(video).picture is not None
    project_file = full_path(options.save_project) if getattr(options, "save_project", None) else None
    return Output(video, has_picture, _path(video, has_picture, options), choices, options.overwrite, project_file)


def full_path(path: str) -> Path:
    return Path(unicode_path(path)).expanduser().absolute()


def is_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or full_path(output).is_dir()


def stamp(path: Path) -> tuple[int, int] | None:
    """A file's size and modification time, or None if there is no such file."""
    return (path.stat().st_size, path.stat().st_mtime_ns) if os.path.isfile(path) else None


def _choices(video: Path, options: Namespace) -> dict[str, Any]:
    choices = {
        "videoPath": str(video),
        "sourceLanguage": None if options.source is None else normalise_language(options.source, "--from"),
        "model": options.model,
        "speakerCount": options.speakers,
        "audioTrack": options.audio_track,
    }
    if options.command == "transcribe":
        return choices | {"transcriptOnly": True, "subtitleText": "source"}
    for role in ("transcript", "translation"):
        if (track := track_number(given := getattr(options, role))) is not None:
            choices |= {"embeddedSubtitles": track, "embeddedSubtitlesAre": role}
        elif given is not None:
            choices[f"{role}Path"] = str(full_path(given))
    if options.subtitle_encoding:
        choices["subtitleEncoding"] = options.subtitle_encoding
    return choices | {
        "targetLanguage": normalise_language(options.target, "--to"),
        "translator": options.translator,
        "voice": options.voice,
        "audioMode": options.audio,
        "keepOriginalTrack": options.keep_original,
        "subtitleTracks": options.subtitles,
        "subtitleText": {"source": "source", "both": "bilingual"}.get(options.subtitles, "translated"),
    }


def _path(video: Path, has_picture: bool, options: Namespace) -> Path | None:
    given = full_path(options.output) if options.output else None
    in_folder = given is not None and is_folder(options.output)
    if given and in_folder:
        with suppress(OSError):  # the check of the output then says why
            given.mkdir(parents=True, exist_ok=True)
    if options.command == "transcribe":
        if given and not in_folder and format_of(given) not in SUBTITLE_FORMATS:
            raise invalid("output", tr("A transcript is a subtitle file. End its name in .srt, .vtt or .ass."))
        return given / f"{video.stem}.srt" if given and in_folder else given
    if given and not in_folder:
        return given
    language = normalise_language(options.target, "--to")
    return (given or video.parent) / f"{video.stem}.{language}.{default_format(video, has_picture)}"
