"""What the Export dialog asks and does before an export starts."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from core.commands.base import Command, Context, Reply
from core.commands.dubs.existing_projects import Process
from core.commands.fields import Language, ProjectRef
from core.commands.idempotency import seen_in
from core.dubbing.clips import SHORTEST_CLIP_MS, around_lines, covering, crossing_lines
from core.dubbing.credits import needs_credit
from core.dubbing.inventory import Inventory
from core.dubbing.stages.export_checks import allowance_notice, blocked_ids, is_unfinished, sound_notices
from core.errors import Notice
from core.events import SettingsChanged
from core.jobs.queue import MAX_JOBS
from core.media.formats import SOUND_FORMATS, VIDEO_FORMATS
from core.media.plans import Span
from core.model.job import Destination, Order, Stem
from core.model.project import Project
from core.model.review import awaits_translator, translation_problem
from core.model.spans import without

_SOUNDS: tuple[tuple[Stem, bool], ...] = (("mix", False), ("mix", True), ("dub", False), ("background", False))
"""The stems that the dialog can ask for, each with whether it has the video's exact length."""


class OpenProjects(Command[list[Project]]):
    exclusive = False

    project_ids: list[ProjectRef] = Field(min_length=1, max_length=MAX_JOBS)

    def run(self, context: Context) -> Reply[list[Project]]:
        return Reply([context.library.projects.get(project_id) for project_id in dict.fromkeys(self.project_ids)])


class RememberExportChoices(Command[None]):
    exclusive, in_order = False, True

    choices: dict[str, Any]

    def run(self, context: Context) -> Reply[None]:
        library = context.library
        settings = library.settings.update(lambda old: old.model_copy(update={"export_choices": self.choices}))
        library.events.publish(SettingsChanged(settings))
        return Reply(None)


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
    losses: dict[tuple[str, Stem, bool], list[Notice]]
    """What the sound would lack, by a file's extension, `stem` and `exact_length`."""
    needing_credit: set[str]
    """The languages with a voice whose licence asks for a credit."""
    selected_span: Span | None
    """The clip that holds the selected lines."""
    whole_span: Span | None
    """The clip with room for each line that one of its edges falls inside. None if there is no such line."""
    is_unfinished: bool
    """Some of the clip, or of the whole video, has no lines yet. That blocks every kind of export."""
    ready_span: Span | None
    """Of an unfinished project, the longest clip that has its lines and cuts none of them."""


class ExportObstacles(Command[Obstacles]):
    exclusive = False

    project_id: ProjectRef
    languages: list[str] = Field(default_factory=list)
    """Those in which a clip's lines are to be whole."""
    span: Span | None = None
    selected_ids: list[int] = Field(default_factory=list)

    def run(self, context: Context) -> Reply[Obstacles]:
        project, inventory = context.library.projects.get(self.project_id), context.library.dubbing.inventory()
        span, languages = self.span, [tag for tag in self.languages if tag in project.dubs]
        clip = Destination("", start_ms=span.start_ms, end_ms=span.end_ms) if span else Destination("")
        ids = project.transcript.keys() & self.selected_ids if languages else ()
        crossing = crossing_lines(project, languages, span, inventory) if span else {}
        dub, subtitles = (
            {tag: blocked_ids(project.in_language(tag), replace(clip, path=name), inventory) for tag in project.dubs}
            for name in ("a.mp4", "a.srt")
        )
        outdated = {
            tag: [one for one in project.in_language(tag).segments if translation_problem(one) == "outdated"]
            for tag in project.dubs
        }
        losses: dict[tuple[str, Stem, bool], list[Notice]] = {
            (name, stem, is_exact): list(
                sound_notices(project, Destination(f"a.{name}", stem=stem, exact_length=is_exact), inventory)
            )
            for name in (*VIDEO_FORMATS, *SOUND_FORMATS)
            for stem, is_exact in _SOUNDS
        }
        return Reply(
            Obstacles(
                dub,
                subtitles,
                {tag: {one.id for one in segments} for tag, segments in outdated.items()},
                {tag: {one.id for one in segments if not awaits_translator(one)} for tag, segments in outdated.items()},
                allowance_notice(project, inventory.allowance, require_full_dub=False),
                losses,
                {tag for tag in project.dubs if needs_credit(project.in_language(tag), inventory.engines.models)},
                around_lines(project, languages, ids, inventory) if ids else None,
                covering([span, *crossing.values()]) if span and crossing else None,
                is_unfinished(project, clip),
                _ready_span(project, inventory) if project.unfinished_spans else None,
            )
        )


def _ready_span(project: Project, inventory: Inventory) -> Span | None:
    ready = without([(0, project.settings.source.duration_ms)], project.unfinished_spans)
    start_ms, end_ms = max(ready, key=lambda span: span[1] - span[0], default=(0, 0))
    cut = crossing_lines(project, list(project.dubs), Span(start_ms, end_ms), inventory).values()
    first_ms = max((line.end_ms for line in cut if line.start_ms < start_ms), default=start_ms)
    last_ms = min((line.start_ms for line in cut if line.end_ms > end_ms), default=end_ms)
    return Span(first_ms, last_ms) if last_ms - first_ms >= SHORTEST_CLIP_MS else None


class TranslateLanguages(Process):
    """Make the translations that subtitles in these languages still lack, and voice nothing."""

    operation = "retranslate_segments"

    languages: list[Language] = Field(min_length=1)

    def order(self, context: Context, project: Project) -> Order:
        return Order(tuple(seen_in(project, tag).language for tag in self.languages), translate="missing")
