"""Many videos at once: a project and a job for each, in order, so that each episode knows the cast of those before."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from core.access.sources import describe_source
from core.commands.base import Command, Context, Data, Reply
from core.commands.defaults import DefaultsChoice
from core.commands.dubs.acceptance import accept, as_ordered_by, checked_destinations
from core.commands.dubs.new_projects import prepared_project, whole_order
from core.commands.dubs.picked_videos import (
    MAX_VIDEOS,
    PickedVideo,
    check_video_count,
    picked_videos,
    with_subtitles_chosen,
)
from core.commands.episodes import series_change
from core.commands.fields import EXPLAINED, EngineId, FilePath, Language, ProjectName, SeriesRef, TrackNumber
from core.commands.projects.choices import Choices, defaults_for, save_new_project
from core.dubbing.packages import Package, PackageKind
from core.dubbing.plan import Plan
from core.dubbing.series.following import NO_SERIES
from core.errors import DubroomError, Notice, invalid
from core.languages import normalise_language
from core.messages import tr
from core.model.change import Change
from core.model.defaults import Defaults
from core.model.job import Destination, Order
from core.model.limits import MAX_LANGUAGES
from core.model.project import Project
from core.model.series import Series, new_series
from core.store.projects import ProjectCard


@dataclass(frozen=True, slots=True)
class QueuedVideo:
    path: Path
    project_id: str | None = None
    job_id: str | None = None
    subtitles: tuple[Path, ...] = ()
    """Those that its lines came from."""
    warnings: tuple[Notice, ...] = ()
    error: DubroomError | None = None
    """Why it was refused. It then has no job, and no new project."""


@dataclass(frozen=True, slots=True)
class PreparedVideo:
    video: QueuedVideo
    plan: Plan | None = None
    is_new: bool = True


class Batch(Data):
    """A video that is already an episode is not added again: its project gets whatever it lacks."""

    paths: Annotated[list[FilePath], EXPLAINED] = Field(default_factory=list, max_length=4 * MAX_VIDEOS)
    """Videos and folders. Left out, every episode gets what it lacks.

    Subtitles that are named after a video are used.
    """
    output_folder: Annotated[FilePath | None, EXPLAINED] = None
    """A folder that exists. Left out, nothing is exported."""
    package: PackageKind = "each"
    """As in export_project."""
    overwrite: bool = False
    transcript_only: Annotated[bool, EXPLAINED] = False
    """To translate them yourself. An empty dub then voices them all."""


@dataclass(frozen=True, slots=True)
class BatchStart:
    """It checks every video first, which is slow and holds up no edit, and then saves them all in one transaction."""

    context: Context
    batch: Batch
    series: Series | None
    """As it will be saved."""
    languages: Sequence[str]
    given: Defaults = field(default_factory=Defaults)
    """The settings that were given for all the videos."""
    voice: str = ""
    audio_track: int | None = None
    use_subtitles: bool = True
    installed_only: bool = False
    most_videos: int = MAX_VIDEOS

    def prepare(self) -> list[PreparedVideo]:
        context, library = self.context, self.context.library
        if not (self.languages or self.batch.transcript_only):
            raise invalid("languages", tr("Choose at least one language to dub into."), rule="required")
        if self.batch.output_folder:
            if self.batch.transcript_only:
                raise invalid("outputFolder", tr("Transcripts alone have no dub to export. Leave out the folder."))
            library.outputs.permitted(self.batch.output_folder, context.actor, "outputFolder")
        prepared, outputs = [], set[str]()
        videos = self._picked() if self.batch.paths else self._episodes()
        for index, (video, episode_id) in enumerate(videos):
            context.progress(index / len(videos), video.path.name)
            try:
                if video.error:
                    raise video.error
                one = self._again(video.path, episode_id) if episode_id else self._new(video)
                names = {each.path.casefold() for each in one.plan.order.exports} if one.plan else set()
                if not outputs.isdisjoint(names):
                    raise invalid(
                        "paths", tr("Its dub would have the same name as another's. Rename one of the videos.")
                    )
                outputs |= names
                prepared.append(one)
            except DubroomError as error:
                prepared.append(PreparedVideo(QueuedVideo(video.path, error=error)))
        return prepared

    def start(self, prepared: Sequence[PreparedVideo]) -> list[QueuedVideo]:
        """Call it inside a transaction, once the series is saved."""
        context, library, queued = self.context, self.context.library, []
        for one in prepared:
            plan, video = one.plan, one.video
            if plan and one.is_new:
                save_new_project(library, plan.project, self.series.id if self.series else None)
            elif plan:
                try:
                    plan = self._caught_up(plan)
                except DubroomError as error:
                    plan, video = None, replace(video, error=error)
            if plan:
                video = replace(video, project_id=plan.project.id)
            if plan and plan.has_work:
                job = accept(context, "translate_video", plan, video.warnings, queue=True, after_others=True)
                video = replace(video, job_id=job.data.job_id, warnings=job.warnings)
            queued.append(video)
        return queued

    def _caught_up(self, plan: Plan) -> Plan:
        """Give an episode the batch's languages. If it has changed since it was planned, it may have more to do."""
        library, actor = self.context.library, self.context.actor
        project = library.projects.get(plan.project.id)
        change = self._languages_added(project)
        library.leases.check(project, change, actor)
        if (now := change.apply(project)).revision != plan.project.revision:
            plan = library.dubbing.prepare(now, plan.order)
        return replace(plan, project=library.history.commit(project, change, actor, tr("Add the series' languages"))[0])

    def _cards(self) -> list[ProjectCard]:
        """The series' episodes, the newest first."""
        return [
            card for card in self.context.library.projects.cards() if self.series and card.series_id == self.series.id
        ]

    def _episodes(self) -> list[tuple[PickedVideo, str | None]]:
        """Every episode that is not archived, with its project's id."""
        if not (cards := [card for card in reversed(self._cards()) if not card.archived]):
            raise invalid("paths", tr("{field} is required.", field="paths"), rule="required")
        check_video_count(len(cards), self.most_videos)
        return [(PickedVideo(Path(card.settings.source.path)), card.id) for card in cards]

    def _picked(self) -> list[tuple[PickedVideo, str | None]]:
        """Each video, with its project's id if it is an episode already. One that is not archived counts first."""
        cards = sorted(self._cards(), key=lambda card: not card.archived)
        episodes = {card.settings.source.digest: card.id for card in cards}
        videos, digests = list[tuple[PickedVideo, str | None]](), dict[str, Path]()
        for video in picked_videos(self.context, self.batch.paths, self.most_videos):
            try:
                digest = self._digest(video)
                if (same := digests.setdefault(digest, video.path)) != video.path:
                    raise invalid("paths", tr("It is the same video as {name}, so it is left out.", name=same.name))
                videos.append((video, episodes.get(digest)))
            except DubroomError as error:
                videos.append((replace(video, error=error), None))
        return videos

    def _digest(self, video: PickedVideo) -> str:
        if video.error:
            raise video.error
        self._grant(video.path)
        return describe_source(self.context.library.grants, str(video.path)).digest

    def _grant(self, *paths: Path) -> None:
        """A person's picking is what grants."""
        for path in paths if self.context.actor.kind == "person" else ():
            self.context.library.grants.add(path)

    def _new(self, video: PickedVideo) -> PreparedVideo:
        if self.use_subtitles:
            source = self.given.over(defaults_for(self.context.library, self.series)).source_language or ""
            video = with_subtitles_chosen(video, source, self.languages)
        if video.error:
            raise video.error
        self._grant(*(subtitles := tuple(filter(None, (video.transcript, video.translation)))))
        first, *more = list(dict.fromkeys(filter(None, (video.translation_language, *self.languages)))) or [""]
        choices = Choices(
            video_path=str(video.path),
            target_language=first or None,
            voice=self.voice,
            audio_track=self.audio_track,
            transcript_path=str(video.transcript) if video.transcript else None,
            translation_path=str(video.translation) if video.translation else None,
        )
        project, warnings, order = prepared_project(self.context.library, choices, more, self.series, self.given)
        queued = QueuedVideo(video.path, subtitles=subtitles, warnings=(*video.warnings, *warnings))
        return PreparedVideo(queued, self._plan(project, order))

    def _again(self, path: Path, project_id: str) -> PreparedVideo:
        project = self.context.library.projects.get(project_id)
        project = self._languages_added(project).apply(project)
        plan = self._plan(project, Order((), transcribe=not project.is_transcribed))
        return PreparedVideo(QueuedVideo(path), plan, is_new=False)

    def _languages_added(self, project: Project) -> Change:
        return series_change(self.context.library, NO_SERIES, self.series or NO_SERIES).adding(project, self.languages)

    def _plan(self, project: Project, order: Order) -> Plan:
        batch = self.batch
        if batch.transcript_only:
            order = replace(order, languages=())
        else:
            order = replace(whole_order(order), languages=tuple(self.languages))
        if batch.output_folder:
            folder = self.context.library.outputs.permitted(batch.output_folder, self.context.actor, "outputFolder")
            wanted = Destination("", batch.overwrite, languages=order.languages)
            (files,) = Package(batch.package, wanted).files_of([project], folder)
            order = replace(order, exports=checked_destinations(self.context, project, files))
        return self.context.library.dubbing.prepare(project, as_ordered_by(self.context, order, self.installed_only))


@dataclass(frozen=True, slots=True)
class QueuedVideos:
    series_id: str | None
    videos: list[QueuedVideo]


class QueueVideos(Batch, Command[QueuedVideos]):
    """A person's batch: each video is granted, with its subtitles, and dubbed in turn.

    A video that is refused is reported, and doesn't stop the others. A new series is made only if one is accepted.
    """

    exclusive = False

    series_id: SeriesRef | None = None
    new_series_name: ProjectName | None = None
    """Make a series, with these settings as its defaults. With neither this nor `series_id`, there is no series."""
    languages: list[Language] = Field(default_factory=list, max_length=MAX_LANGUAGES)
    """Left out, the series' own. The series gains any that it lacks, though its other episodes don't."""
    settings: DefaultsChoice = Field(default_factory=DefaultsChoice)
    """They win over the series' defaults and the app's."""
    voice: EngineId = ""
    audio_track: TrackNumber | None = None
    use_subtitles: bool = True
    installed_only: bool = False

    def run(self, context: Context) -> Reply[QueuedVideos]:
        library = context.library
        given = self.settings.checked(library.engines)
        series = library.series.get(self.series_id) if self.series_id else None
        if self.new_series_name and not series:
            series = replace(new_series(self.new_series_name), defaults=given)
        named = dict.fromkeys(normalise_language(language, "languages") for language in self.languages)
        languages = tuple(named) or (series.languages if series else ())
        options = self.voice, self.audio_track, self.use_subtitles, self.installed_only
        batch = BatchStart(context, self, series, languages, given, *options)
        prepared = batch.prepare()
        with library.database.transaction():
            if series and (self.series_id or any(one.plan for one in prepared)):
                series = library.series.get(series.id) if self.series_id else series
                library.series.save(replace(series, languages=tuple(dict.fromkeys((*series.languages, *languages)))))
            else:
                series = None
            return Reply(QueuedVideos(series.id if series else None, batch.start(prepared)))
