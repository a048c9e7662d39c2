"""Reading series. No reply holds a voiceprint."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from core.commands.base import Command, Context, Reply, Tool
from core.commands.defaults import DefaultsChoice
from core.commands.envelope import glossary_json
from core.commands.fields import Language, ProjectRef, SeriesRef
from core.commands.jobs import visible_outcome
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.commands.parts import LibraryParts
from core.dubbing.series.learning import voice_samples
from core.errors import invalid
from core.languages import normalise_language
from core.messages import tr
from core.model.job import ACTIVE_STATES
from core.model.project import ProjectId
from core.model.series import CastMember, Series


class AllSeries(Command[list[Series]]):
    """In order of name. `SeriesChanged` tells when to ask again."""

    def run(self, context: Context) -> Reply[list[Series]]:
        return Reply(context.library.series.all())


class SeriesOfProject(Command[Series | None]):
    project_id: ProjectRef

    def run(self, context: Context) -> Reply[Series | None]:
        return Reply(context.library.series.of(self.project_id))


@dataclass(frozen=True, slots=True)
class OpenedSeries:
    series: Series
    episode_ids: list[ProjectId]
    appearances: dict[str, int]
    """In how many episodes each person's voice was heard, by their id. Someone with none is not yet known by voice."""


class OpenSeries(Command[OpenedSeries]):
    series_id: SeriesRef

    def run(self, context: Context) -> Reply[OpenedSeries]:
        library = context.library
        series = library.series.get(self.series_id)
        return Reply(OpenedSeries(series, library.series.episode_ids(series.id), _appearances(library, series)))


class ListSeries(Command[Item]):
    """List the series, or one's items. Episodes come with each language's state and any job.

    A series shares a cast, glossaries, notes and defaults among its episodes. Its glossary needs a language.
    """

    tool = Tool("list_series", "List series", read_only=True)
    exclusive = False

    series_id: SeriesRef | None = None
    items: Literal["episodes", "cast", "glossary", "terms"] = "episodes"
    language: Language | None = None
    """The glossary's."""
    limit: Limit = 50
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Item]:
        library = context.library
        if self.series_id is None:
            listed = [outline(library, series) for series in library.series.all()]
            summary = tr("Series found: {count}.", count=len(listed))
            return self._paged({}, "series", listed, 0, summary)
        series = library.series.get(self.series_id)
        data = outline(library, series)
        if not self.cursor:
            defaults = DefaultsChoice.of(series.defaults).model_dump(exclude_none=True)
            sizes = {language: len(glossary) for language, glossary in series.glossaries.items()}
            data |= {"notes": series.notes, "defaults": defaults, "glossarySizes": sizes}
        items = self._items(context, series)
        return self._paged(data, self.items, items, series.revision, tr("Items found: {count}.", count=len(items)))

    def _items(self, context: Context, series: Series) -> list[Item]:
        if self.items == "episodes":
            return _episodes(context, series)
        if self.items == "terms":
            return [{"term": term} for term in series.terms]
        if self.items == "cast":
            appearances = _appearances(context.library, series)
            people = (one for one in series.people if not one.is_guest or one.id in appearances)
            return [_member_json(one, appearances.get(one.id, 0)) for one in people]
        if not self.language:
            raise invalid("language", tr("{field} is required.", field="language"), rule="required")
        return list(map(glossary_json, series.glossaries.get(normalise_language(self.language), ())))

    def _paged(self, data: Item, name: str, items: list[Item], revision: int, summary: str) -> Reply[Item]:
        pager = Pager(self.cursor, revision, "series", self.series_id, name, self.language)
        # Notes may take half of a reply, so the page leaves them room.
        page, cursor = pager.page(enumerate(items[pager.start :], pager.start), self.limit, copies=2)
        advice = more_advice(cursor) or _advice(items if name == "episodes" else [])
        return Reply(data | {name: page, "nextCursor": cursor}, summary, revision=revision or None, next=advice)


def outline(library: LibraryParts, series: Series) -> Item:
    return {
        "seriesId": series.id,
        "name": series.name,
        "languages": list(series.languages),
        "episodeCount": len(library.series.episode_ids(series.id)),
        "castCount": len(series.cast),
    }


def _advice(episodes: list[Item]) -> str:
    """It names the earliest step that any episode lacks."""
    states = {state for one in episodes for state in one["states"].values()}
    jobs = {one["lastJob"]["state"] for one in episodes if one["lastJob"]}
    if not states:
        return tr("Make or change a series, or dub videos into it, with edit_series.")
    if jobs.intersection(ACTIVE_STATES):
        return tr("Wait for the episodes' jobs with get_job_status.")
    if jobs & {"failed", "interrupted"}:
        return tr("Tell the user which episodes' jobs failed, and why. Don't retry unasked.")
    if states & {"untranslated", "outdated"}:
        return tr(
            "Translate each episode with list_segments and edit_segments, in each language. Or, if the user asks, call "
            "edit_series with an empty dub, which translates and voices whatever is lacking."
        )
    if "translated" in states:
        return tr("If the user asks, voice every episode with edit_series and an empty dub.")
    if "dubbed" in states:
        return tr("Use review_project and check_segments on each. Export them all with edit_series' dub.outputFolder.")
    return tr("Every episode is exported. Tell the user the paths. get_job_status explains any warningCodes.")


def _appearances(library: LibraryParts, series: Series) -> dict[str, int]:
    with library.database.transaction():
        return Counter(sample.member_id for sample in voice_samples(library.series, library.projects, series.id))


def _member_json(member: CastMember, appearances: int) -> Item:
    parts = [
        {"language": language, "voice": part.voice or None, "speed": part.speed, "pitchShift": part.pitch_shift}
        for language, part in member.parts.items()
    ]
    return {"name": member.name, "guest": member.is_guest, "heardInEpisodes": appearances, "parts": parts}


def _last_job(context: Context, project_id: str) -> Item | None:
    """It has enough of the outcome that a batch needs no get_job_status for each of its episodes."""
    if not (jobs := context.library.jobs.recent(project_id, 1)):
        return None
    job = jobs[0]
    result, warnings = visible_outcome(context, job)
    files = result.get("files", [result]) if result and "path" in result else []
    outcome = {"paths": [one["path"] for one in files], "warningCodes": sorted({str(one.code) for one in warnings})}
    always: Item = {"jobId": job.id, "state": job.state, "error": job.error and job.error.message}
    return always | {name: values for name, values in outcome.items() if values}


def _episodes(context: Context, series: Series) -> list[Item]:
    library = context.library
    cards = [card for card in reversed(library.projects.cards()) if card.series_id == series.id]
    states = library.dub_states.of(cards)
    return [
        {
            "projectId": card.id,
            "name": card.settings.name,
            "revision": card.revision,
            "states": {language: state.name for language, state in states[card.id].items()},
            "lastJob": _last_job(context, card.id),
        }
        for card in cards
        if card.id in states
    ]
