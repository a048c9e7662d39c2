"""Exporting a project or many, in one language or several."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from core.commands.base import Command, Context, Reply, Tool
from core.commands.dubs.acceptance import OutputFile, checked_destinations
from core.commands.dubs.existing_projects import Process
from core.commands.fields import (
    ADDED_LATER,
    EXPLAINED,
    Credits,
    FilePath,
    Language,
    Milliseconds,
    ProjectRef,
    SegmentRef,
)
from core.commands.idempotency import seen_in
from core.commands.jobs import JOB_KEYS
from core.commands.many_projects import Outcome
from core.commands.segments.reading import existing
from core.dubbing.clips import around_lines
from core.dubbing.packages import Package, PackageKind, files_at, languages_in_order, paths_of
from core.dubbing.plan import Plan
from core.dubbing.stages.export_checks import check_unblocked
from core.errors import Code, DubroomError, invalid
from core.files import file_name
from core.jobs.queue import MAX_JOBS
from core.messages import tr
from core.model.caption_style import StyleName
from core.model.crop import Aspect, Crop
from core.model.job import LOUDEST_LUFS, QUIETEST_LUFS, Destination, Order, Stem, SubtitleText
from core.model.limits import MAX_LANGUAGES
from core.model.project import Project

_Lufs = Annotated[float, Field(ge=QUIETEST_LUFS, le=LOUDEST_LUFS)]


class _Export(Process):
    def check(self, context: Context, planned: Plan) -> None:
        if not self.follows_others(context):  # The jobs ahead of it may yet make what the lines lack.
            for destination in planned.order.exports:
                check_unblocked(planned.project, destination, context.library.dubbing.inventory())


class ExportProject(_Export):
    """Export to a picked folder, as a job. outputPath's extension picks video, sound, subtitles (srt, vtt, ass) or
    script (xlsx, csv). It never translates or voices: exportBlocked lists the lines that need it. startMs and endMs, or
    segmentIds, make a clip. overwrite replaces only Dubroom's own files.

    It uses the project's audio settings and current recordings. It doesn't wait for a dub, unless you give queue: true.
    """

    tool = Tool("export_project", "Export", destructive=True, top_level=JOB_KEYS)

    output_path: FilePath
    """The extension picks the format: mp4, mov, mkv, webm; m4a, mp3, wav, flac, ogg; srt, vtt, ass; xlsx, csv."""
    overwrite: bool = False
    """Replace a file that Dubroom wrote earlier."""
    require_full_dub: bool = False
    """In an edition with a dub allowance, fail rather than dub only part."""
    subtitle_text: SubtitleText = "translated"
    """What a subtitle file holds."""
    stem: Annotated[Stem | None, ADDED_LATER, EXPLAINED] = None
    """What the sound holds. dub is the voices alone."""
    credits: Credits = None
    package: Annotated[PackageKind | None, ADDED_LATER, EXPLAINED] = None
    """Exports every language: a video each, one video, sound and captions, or stems. outputPath may be a folder.

    multitrack has an audio and a subtitle track for each, youtube has sound of the video's exact length, and stems
    are the dub and the background. With NAME.EXT as outputPath, the files are named NAME.LANG.EXT.
    """
    languages: Annotated[
        Annotated[list[Language], Field(min_length=1, max_length=MAX_LANGUAGES)] | None, ADDED_LATER
    ] = None
    """A package's, or one file's audio tracks."""
    loudness: Annotated[_Lufs | Literal["original"] | None, ADDED_LATER, EXPLAINED] = None
    """Of the whole mix, in LUFS."""
    burn_subtitles: Annotated[Literal["source", "translated", "both"] | None, ADDED_LATER] = None
    caption_style: Annotated[StyleName | None, ADDED_LATER] = None
    start_ms: Annotated[Milliseconds | None, ADDED_LATER] = None
    end_ms: Annotated[Milliseconds | None, ADDED_LATER] = None
    segment_ids: Annotated[Annotated[list[SegmentRef], Field(min_length=1, max_length=100_000)] | None, ADDED_LATER] = (
        None
    )
    """A clip from the first of these lines to the last, in place of startMs and endMs."""
    aspect: Annotated[Aspect | None, ADDED_LATER] = None
    crop_position: Annotated[Annotated[float, Field(ge=0, le=1)] | None, ADDED_LATER, EXPLAINED] = None
    """0 is left or top, 1 right or bottom."""

    def order(self, context: Context, project: Project) -> Order:
        wanted, settings = self._destination(context, project), project.settings
        files: tuple[Destination, ...] = (wanted,)
        if self.package:
            path = context.library.outputs.permitted(self.output_path, context.actor)
            name = file_name(settings.name) if path.is_dir() or self.output_path.endswith(("/", os.sep)) else None
            files = files_at(path, name, self.package, wanted, settings.source, settings.source_language)
        exports = checked_destinations(context, project, files)
        return Order(wanted.languages, exports=exports, require_full_dub=self.require_full_dub)

    def _destination(self, context: Context, project: Project) -> Destination:
        if self.language and self.languages:
            raise invalid("languages", tr("Give language or languages, and not both."))
        if self.crop_position is not None and not self.aspect:
            raise invalid("cropPosition", tr("cropPosition places a crop, so give aspect too."))
        named = dict.fromkeys(seen_in(project, tag, "languages").language for tag in self.languages or ())
        default = languages_in_order(project) if self.package and not self.language else (project.language,)
        languages, start_ms, end_ms = tuple(named) or default, self.start_ms or 0, self.end_ms
        if self.segment_ids:
            if self.start_ms is not None or self.end_ms is not None:
                raise invalid("segmentIds", tr("Give segmentIds, or startMs and endMs, and not both."))
            ids = [one.id for one in existing(project, self.segment_ids)]
            span = around_lines(project, languages, ids, context.library.dubbing.inventory())
            start_ms, end_ms = span.start_ms, span.end_ms
        return Destination(
            self.output_path,
            self.overwrite,
            self.subtitle_text,
            languages,
            self.stem or "mix",
            bool(self.credits),
            self.loudness,
            "bilingual" if self.burn_subtitles == "both" else self.burn_subtitles,
            self.caption_style,
            start_ms,
            end_ms,
            Crop(self.aspect, 0.5 if self.crop_position is None else self.crop_position) if self.aspect else None,
        )


class ExportLanguages(_Export):
    """A person's export of one project's files, as one job."""

    operation = "export_project"

    outputs: list[OutputFile] = Field(min_length=1)
    overwrite: bool = False
    in_batch: bool = False

    def order(self, context: Context, project: Project) -> Order:
        wanted = [one.destination(self.overwrite) for one in self.outputs]
        languages = tuple(dict.fromkeys(language for destination in wanted for language in destination.languages))
        for language in languages:
            if language not in project.dubs:
                seen_in(project, language)
        return Order(languages, exports=checked_destinations(context, project, wanted), in_batch=self.in_batch)


class ExportProjects(Command[list[Outcome]]):
    """A person's export of many projects into one folder, as one job for each. They run one after another.

    A project that can't be exported is reported, and doesn't stop the others. One that is being dubbed waits for that.
    If any of the files exists, nothing starts without `overwrite`.
    """

    exclusive = False

    project_ids: list[ProjectRef] = Field(min_length=1, max_length=MAX_JOBS)
    folder: Path
    package: Package
    overwrite: bool = False

    def run(self, context: Context) -> Reply[list[Outcome]]:
        library, ids = context.library, list(dict.fromkeys(self.project_ids))
        projects, outcomes = [], {}
        for project_id in ids:
            try:
                projects.append(library.projects.get(project_id))
            except DubroomError as error:
                outcomes[project_id] = Outcome(project_id, error=error)
        listed = self.package.files_of(projects, self.folder)
        for path in (path for files in listed for path in paths_of(files)):
            try:
                library.outputs.check(path, context.actor, self.overwrite)
            except DubroomError as error:
                if error.code is Code.OUTPUT_EXISTS:  # Any other fault is reported with its project.
                    raise
        for project, files in zip(projects, listed, strict=True):
            try:
                outcomes[project.id] = Outcome(project.id, self._start(context, project, files))
            except DubroomError as error:
                outcomes[project.id] = Outcome(project.id, error=error)
        return Reply([outcomes[project_id] for project_id in ids])

    def _start(self, context: Context, project: Project, files: tuple[Destination, ...]) -> str:
        if not files:
            raise DubroomError(Code.EXPORT_BLOCKED, tr("It has none of the chosen languages."))
        outputs = list(map(OutputFile.of, files))
        export = ExportLanguages(
            project_id=project.id, outputs=outputs, overwrite=self.overwrite, in_batch=True, queue=True
        )
        return export.run(context).data.job_id
