"""Making, changing and deleting series, and changing what belongs to one."""

from contextlib import suppress
from dataclasses import dataclass, replace

from core.commands.base import Command, Context, Reply
from core.commands.dubs.acceptance import accept, as_ordered_by
from core.commands.episodes import EpisodeEffect, effects_of, series_change
from core.commands.fields import Name, ProjectRef, SeriesRef
from core.commands.many_projects import ForEachProject, Outcome
from core.commands.parts import LibraryParts
from core.commands.series.patch import CastChange, SeriesPatch
from core.commands.sources import check_source
from core.dubbing.series.following import NO_SERIES, with_outdated_wordings
from core.dubbing.series.learning import release, without_lost_guests
from core.dubbing.series.parts import with_parts_learnt
from core.errors import Code, DubroomError, invalid
from core.messages import tr
from core.model.change import change_to, combined
from core.model.job import Order
from core.model.project import Project
from core.model.series import Series, new_series


@dataclass(frozen=True, slots=True)
class ChangedSeries:
    series: Series
    episodes: list[EpisodeEffect]
    """Those that change."""


class ChangeSeries(SeriesPatch, Command[ChangedSeries]):
    """Change a series and its episodes, with one history entry in each. With no `series_id`, it makes a series."""

    exclusive = False

    series_id: SeriesRef | None = None
    preview: bool = False
    """Only tell what would change."""

    def run(self, context: Context) -> Reply[ChangedSeries]:
        if self.preview:  # It may read many episodes, so edits go on meanwhile.
            return Reply(changed_series(context, series_before(context, self.series_id, self.name), self, apply=False))
        with context.library.database.transaction():
            return Reply(changed_series(context, series_before(context, self.series_id, self.name), self, apply=True))


def series_before(context: Context, series_id: str | None, name: str | None) -> Series:
    """The series that a patch is for. A new one is blank until the patch names it."""
    if series_id:
        return context.library.series.get(series_id)
    if not name:
        raise invalid("name", tr("Give the new series a name."), rule="required")
    return replace(new_series(""), revision=0)


def patched(library: LibraryParts, series: Series, patch: SeriesPatch) -> Series:
    if patch.cast and series.people:
        with library.database.transaction():
            series = without_lost_guests(library.series, library.projects, series)
    return patch.applied_to(series, library.engines)


def changed_series(context: Context, old: Series, patch: SeriesPatch, *, apply: bool) -> ChangedSeries:
    new = patched(context.library, old, patch)
    if apply:
        context.library.series.save(new)
    return ChangedSeries(new, effects_of(context, old, new, apply=apply))


class DeleteSeries(Command[None]):
    """Deletes a series and all of its voiceprints, and leaves no trace of them in the database. Its projects stay."""

    exclusive = False

    series_id: SeriesRef

    def run(self, context: Context) -> Reply[None]:
        context.library.series.delete(self.series_id)
        context.library.database.compact()
        return Reply(None)


class MoveToSeries(ForEachProject):
    """Make projects episodes of a series, or of none.

    Each takes the series' languages, glossaries, notes and defaults, except where it has its own, as one history entry.
    A job then listens to its speakers, and gives those who are known their names and voices.
    """

    series_id: SeriesRef | None

    def one(self, context: Context, project_id: str) -> Outcome:
        library = context.library
        with suppress(DubroomError):  # An upgraded project gets its digest here. One whose video is away moves anyway.
            check_source(library, library.projects.card(project_id))
        with library.database.transaction():
            old, project = library.series.of(project_id), library.projects.get(project_id)
            if (old and old.id) == self.series_id:
                return Outcome(project_id)
            if library.dubbing.orders_ahead(project_id):
                raise DubroomError(Code.BUSY, tr("A job is working on this project. Cancel it first."))
            release(library.series, library.projects, project_id)
            if self.series_id is None:
                return Outcome(project_id)
            library.series.enrol(project_id, self.series_id)
            new = library.series.get(self.series_id)
            following = series_change(library, replace(old or NO_SERIES, languages=(), people=()), new)
            change = with_outdated_wordings(project, following.of(project), following)
            label = tr("Join the series {name}", name=new.name)
            project = library.history.commit(project, change, context.actor, label)[0]
            return Outcome(project_id, _listen(context, project))


class AddToCast(Command[Series]):
    """Add one of an episode's speakers to its series' cast, with the voices that they have in the episode."""

    project_id: ProjectRef
    name: Name

    def run(self, context: Context) -> Reply[Series]:
        library = context.library
        project, series = library.projects.get(self.project_id), library.series.of(self.project_id)
        if series is None:
            raise invalid("projectId", tr("This project is in no series. Move it into one first."))
        if (speaker := project.speaker_named(self.name)) is None:
            raise invalid("name", tr("No speaker has that name. Read the project again."), rule="missingSpeaker")
        name = member.name if (member := series.member(speaker.member_id)) else speaker.name
        series = SeriesPatch(cast=[CastChange(name=name)]).applied_to(series, library.engines)
        member_id = next(one.id for one in series.cast if one.name.casefold() == name.casefold())
        others = {one.id: replace(one, member_id="") for one in project.speakers.values() if one.member_id == member_id}
        linked = change_to(project, speakers=others | {speaker.id: replace(speaker, member_id=member_id)})
        after, dubs = linked.apply(project), {}
        for seen in map(after.in_language, after.languages):
            # A voice that casting only pencilled in is left to the first Dub, which may download a better one.
            if not seen.dub.part(speaker.id).provisional:
                dubs[seen.language], series = with_parts_learnt(
                    replace(seen, speakers={speaker.id: seen.speakers[speaker.id]}), series
                )
        library.series.save(series)
        change = combined(project, [linked, change_to(after, dubs=dubs)])
        project = library.history.commit(project, change, context.actor, tr("Add {name} to the cast", name=name))[0]
        if not (library.series.recording(project.id) or library.dubbing.orders_ahead(project.id)):
            _listen(context, project)
        return Reply(series)


def _listen(context: Context, project: Project) -> str | None:
    """The id of the job that listens to an episode's speakers. That waits until it has all its lines."""
    if not project.is_transcribed:
        return None
    planned = context.library.dubbing.prepare(project, as_ordered_by(context, Order((), name_speakers=True)))
    return accept(context, "name_speakers", planned, queue=True).data.job_id
