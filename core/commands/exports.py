"""Exporting a project, in one language or several."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, get_args

from pydantic import Field

from core.commands.base import Command, Context, Reply, Tool
from core.commands.dubs.accepting import OutputFile, checked_destinations
from core.commands.dubs.processing import Process
from core.commands.fields import ADDED_LATER, Credits, FilePath, Language, ProjectRef
from core.commands.idempotency import seen_in
from core.commands.jobs import JOB_KEYS
from core.dubbing.credits import needs_credit
from core.dubbing.plan import Plan
from core.dubbing.stages.export import allowance_notice, blocked_ids, check_unblocked, sound_notices
from core.errors import Notice
from core.media.formats import SOUND_FORMATS, VIDEO_FORMATS
from core.model.job import Destination, Order, Stem, SubtitleText
from core.model.project import Project
from core.model.review import awaits_translator, translation_problem


class _Export(Process):
    def check(self, context: Context, planned: Plan) -> None:
        if not self.follows_others(context):  # The jobs ahead of it may yet make what the lines lack.
            for destination in planned.order.exports:
                check_unblocked(planned.project, destination, context.library.dubbing.inventory())


class ExportProject(_Export):
    """Write the dubbed video, its sound alone or its subtitles to a folder that the user has picked, as a job.

    It uses the project's audio settings and current recordings, and never translates or voices: if a line needs that,
    the error exportBlocked lists blockedSegmentIds. It doesn't wait for a dub, unless you give queue: true.
    """

    tool = Tool("export_project", "Export", destructive=True, top_level=JOB_KEYS)

    output_path: FilePath
    """The extension picks the format: mp4, mov, mkv, webm; m4a, mp3, wav, flac, ogg; or srt, vtt, ass."""
    overwrite: bool = False
    """Replace a file that Dubroom wrote earlier."""
    require_full_dub: bool = False
    """In an edition with a dub allowance, fail rather than dub only part."""
    subtitle_text: SubtitleText = "translated"
    """What a subtitle file holds."""
    stem: Annotated[Stem | None, ADDED_LATER] = None
    """What the sound holds: the whole mix (the default), the dub's voices alone, or the background without them."""
    credits: Credits = None

    def order(self, context: Context, project: Project) -> Order:
        wanted = Destination(
            self.output_path,
            self.overwrite,
            self.subtitle_text,
            (project.language,),
            self.stem or "mix",
            bool(self.credits),
        )
        exports = checked_destinations(context, project, [wanted])
        return Order((project.language,), exports=exports, require_full_dub=self.require_full_dub)


class ExportLanguages(_Export):
    """A person's export of several languages, as one job: each to a file of its own, or as the tracks of one."""

    operation = "export_project"

    outputs: list[OutputFile] = Field(min_length=1)
    overwrite: bool = False
    subtitle_text: SubtitleText = "translated"
    stem: Stem = "mix"
    credits: bool = False

    def order(self, context: Context, project: Project) -> Order:
        wanted = [one.destination(self.overwrite, self.subtitle_text, self.stem, self.credits) for one in self.outputs]
        languages = tuple(dict.fromkeys(language for destination in wanted for language in destination.languages))
        for language in languages:
            seen_in(project, language)
        return Order(languages, exports=checked_destinations(context, project, wanted))


class ExportsFolder(Command[Path]):
    exclusive = False

    def run(self, context: Context) -> Reply[Path]:
        return Reply(context.library.grants.exports_folder())


@dataclass(frozen=True, slots=True)
class Obstacles:
    dub_ids: dict[str, list[int]]
    """The lines that block an export of the dub, by language."""
    subtitle_ids: dict[str, list[int]]
    """The lines that block translated subtitles, by language."""
    outdated_ids: dict[str, set[int]]
    """Those of either kind whose translation is outdated, by language."""
    written_ids: dict[str, set[int]]
    """The outdated ones that a person or an assistant wrote, which no job translates again, by language."""
    notices: tuple[Notice, ...]
    losses: dict[tuple[str, Stem], list[Notice]]
    """What the sound would lack, for each format and stem."""
    needing_credit: set[str]
    """The languages with a voice whose licence asks for a credit."""


class ExportObstacles(Command[Obstacles]):
    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[Obstacles]:
        project, inventory = context.library.projects.get(self.project_id), context.library.dubbing.inventory()
        dub, subtitles = (
            {tag: blocked_ids(project.in_language(tag), Destination(name), inventory) for tag in project.dubs}
            for name in ("a.mp4", "a.srt")
        )
        outdated = {
            tag: [one for one in project.in_language(tag).segments if translation_problem(one) == "outdated"]
            for tag in project.dubs
        }
        return Reply(
            Obstacles(
                dub,
                subtitles,
                {tag: {one.id for one in segments} for tag, segments in outdated.items()},
                {tag: {one.id for one in segments if not awaits_translator(one)} for tag, segments in outdated.items()},
                allowance_notice(project, inventory.allowance, require_full_dub=False),
                {
                    (name, stem): list(sound_notices(project, Destination(f"a.{name}", stem=stem), inventory))
                    for name in (*VIDEO_FORMATS, *SOUND_FORMATS)
                    for stem in get_args(Stem)
                },
                {tag for tag in project.dubs if needs_credit(project.in_language(tag), inventory.engines.models)},
            )
        )


class TranslateLanguages(Process):
    """Make the translations that subtitles in these languages still lack, and voice nothing."""

    operation = "retranslate_segments"

    languages: list[Language] = Field(min_length=1)

    def order(self, context: Context, project: Project) -> Order:
        return Order(tuple(seen_in(project, tag).language for tag in self.languages), translate="missing")
