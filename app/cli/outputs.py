"""What a command asks for: a `Request` for each video, and in it an output for each file or printed transcript."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from app.cli.arguments import track_number
from core.commands.bus import Bus
from core.commands.command_line import NameFiles, ProbeVideo
from core.dubbing.destinations import holds_sound
from core.errors import invalid
from core.files import file_stamp, unicode_path
from core.fingerprint import fingerprint
from core.languages import normalise_language
from core.media.formats import SUBTITLE_FORMATS, format_of
from core.messages import tr
from core.model.crop import Crop
from core.model.job import Destination, SubtitleText
from core.model.project import UNNAMED

_EXPORT_OPTIONS = (
    "package",
    "loudness",
    "burn_subtitles",
    "caption_style",
    "start",
    "end",
    "aspect",
    "crop_position",
    "credits",
)
_TEXTS: dict[str, SubtitleText] = {"source": "source", "translated": "translated", "both": "bilingual"}


@dataclass(frozen=True, slots=True)
class RequestedOutput:
    path: Path | None
    """None for a transcript that is printed."""
    languages: tuple[str, ...]
    """A transcript's only language is `UNNAMED`."""
    files: tuple[Destination, ...] = ()
    """The file at `path`, and then any that a package puts beside it for the same languages."""

    @property
    def paths(self) -> list[Path]:
        return [Path(file.path) for file in self.files]


@dataclass(frozen=True, slots=True)
class Request:
    video: Path
    has_picture: bool
    outputs: tuple[RequestedOutput, ...]
    choices: dict[str, Any]
    """The arguments of `StartDub`, without the target languages and those that a second attempt may change."""
    overwrite: bool
    installed_only: bool
    project_file: Path | None
    export_options: dict[str, Any] = field(default_factory=dict)
    """The export's options that were given. They are no arguments of `StartDub`, but they belong to the recipe."""

    @property
    def languages(self) -> tuple[str, ...]:
        return languages_of(self.outputs)

    @property
    def writes_several(self) -> bool:
        return sum(len(output.files) for output in self.outputs) > 1

    @property
    def inputs(self) -> Sequence[Path]:
        """The video, its subtitle files, its music-and-effects track and its glossary."""
        keys = ("videoPath", "transcriptPath", "translationPath", "backgroundPath", "glossaryPath")
        return [Path(path) for key in keys if (path := self.choices.get(key))]

    @property
    def kind(self) -> Literal["dub", "subtitles"] | None:
        if (path := self.outputs[0].path) is None:
            return None
        return "dub" if holds_sound(Destination(str(path))) else "subtitles"

    def choices_in(self, languages: Sequence[str]) -> dict[str, Any]:
        first, *more = languages
        return self.choices | ({"targetLanguage": first} if first else {}) | ({"moreLanguages": more} if more else {})

    def recipe(self, languages: Sequence[str]) -> str:
        """A name for the inputs and options. It leaves out the path, so a run can go on under another name."""
        return fingerprint(
            self.choices_in(languages) | self.export_options, self.kind, [file_stamp(path) for path in self.inputs]
        )


def request_for(bus: Bus, video: Path, options: Namespace) -> Request:
    languages, choices = target_languages(options), _choices(video, options)
    if len(languages) > 1 and options.translation is not None:
        raise invalid("translationPath", tr("--translation holds one language, so give --to only that one."))
    has_picture = bus.call(ProbeVideo(path=video)).data.picture is not None
    outputs = _outputs(bus, video, has_picture, languages, options)
    project_file = full_path(options.save_project) if options.save_project else None
    # A package may have subtitle tracks unasked, so there `--subtitles none` is not the same as leaving it out.
    names = (*_EXPORT_OPTIONS, "subtitles") if vars(options).get("package") else _EXPORT_OPTIONS
    given = {name: value for name in names if (value := vars(options).get(name)) is not None and value is not False}
    return Request(video, has_picture, outputs, choices, options.overwrite, options.installed_only, project_file, given)


def target_languages(options: Namespace) -> tuple[str, ...]:
    """The languages of `--to`, each once and in the order given."""
    return tuple(dict.fromkeys(normalise_language(target, "--to") for target in options.targets)) or (UNNAMED,)


def languages_of(outputs: Sequence[RequestedOutput]) -> tuple[str, ...]:
    return tuple(language for output in outputs for language in output.languages)


def full_path(path: str) -> Path:
    return Path(unicode_path(path)).expanduser().absolute()


def is_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or full_path(output).is_dir()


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
    if options.glossary is not None:
        choices["glossaryPath"] = str(full_path(options.glossary))
    if options.subtitle_encoding:
        choices["subtitleEncoding"] = options.subtitle_encoding
    if options.check:
        choices["check"] = True
    if options.subtitle_offset:
        choices["subtitleOffsetMs"] = options.subtitle_offset
    if options.background is not None:
        choices |= {
            "backgroundPath": str(full_path(options.background)),
            "backgroundOffsetMs": options.background_offset,
        }
    return choices | {
        "stem": options.stem,
        "translator": options.translator,
        "voice": options.voice,
        "audioMode": options.audio or "auto",
        "keepOriginalTrack": options.keep_original,
        "subtitleTracks": options.subtitles or "none",
        "subtitleText": _TEXTS.get(options.subtitles, "translated"),
    }


def _outputs(
    bus: Bus, video: Path, has_picture: bool, languages: tuple[str, ...], options: Namespace
) -> tuple[RequestedOutput, ...]:
    given = full_path(options.output) if options.output else None
    in_folder = given is not None and is_folder(options.output)
    if given and in_folder:
        with suppress(OSError):  # The check of the output then says why.
            given.mkdir(parents=True, exist_ok=True)
    if options.command == "transcribe":
        if given and not in_folder and format_of(given) not in SUBTITLE_FORMATS:
            raise invalid("output", tr("A transcript is a subtitle file. End its name in .srt, .vtt or .ass."))
        if not given:
            return (RequestedOutput(None, languages),)
        path = given / f"{video.stem}.srt" if in_folder else given
        return (
            RequestedOutput(path, languages, (Destination(str(path), subtitle_text="source", languages=languages),)),
        )
    like = _destination(options, languages)
    files = bus.call(
        NameFiles(
            video_path=video,
            has_picture=has_picture,
            output=given,
            is_folder=in_folder,
            package=options.package,
            like=like,
        )
    ).data
    groups = (tuple(group) for _, group in groupby(files, key=lambda file: file.languages))
    return tuple(RequestedOutput(Path(group[0].path), group[0].languages, group) for group in groups)


def _destination(options: Namespace, languages: tuple[str, ...]) -> Destination:
    position = 0.5 if options.crop_position is None else options.crop_position
    return Destination(
        "",
        subtitle_text=_TEXTS.get(options.subtitles, "translated"),
        languages=languages,
        stem=options.stem,
        credits=options.credits,
        loudness=options.loudness,
        burn=_TEXTS.get(options.burn_subtitles),
        caption_style=options.caption_style,
        start_ms=options.start or 0,
        end_ms=options.end,
        crop=Crop(options.aspect, position) if options.aspect else None,
        subtitle_tracks=options.subtitles,
    )
