"""The library's projects: reading, copying, archiving and deleting them."""

import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from core.access.grants import Grants
from core.commands.advice import no_lines_advice, unfinished_advice, unfinished_notices
from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.caption_styles import CaptionStyleChoice
from core.commands.envelope import envelope, glossary_json, room_left, timestamp, too_large, unfinished_json
from core.commands.fields import DubLanguage, Language, ProjectName, ProjectRef
from core.commands.idempotency import Keyed, once, replay, seen_in
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.commands.parts import LibraryParts
from core.dubbing import casting
from core.dubbing.series.learning import release
from core.errors import Code, DubroomError
from core.languages import language_name, normalise_language
from core.messages import tr
from core.model.change import Change
from core.model.languages import switch_language
from core.model.project import Project, derived_name
from core.store.projects import ProjectCard, new_project_id


class ListProjects(Command[Item]):
    """List the projects, the newest first. query is part of a name.

    They need not be open. To edit one, use its own revision, not the list's.
    """

    tool = Tool("list_projects", "List projects", read_only=True)
    exclusive = False

    query: Annotated[str, Field(max_length=255)] = ""
    """Part of the name, in any letter case."""
    limit: Limit = 50
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Item]:
        query = self.query.casefold()
        cards = [card for card in context.library.projects.cards() if query in card.settings.name.casefold()]
        revision = zlib.crc32(" ".join(card.id for card in cards).encode())
        pager = Pager(self.cursor, revision, "projects", query)
        projects, cursor = pager.page(enumerate(map(_card_json, cards[pager.start :]), pager.start), self.limit)
        advice = tr("Read one with get_project and list_segments.") if cards else tr("Start one with create_project.")
        summary = tr("Projects found: {count}.", count=len(cards))
        data = {"projects": projects, "nextCursor": cursor}
        return Reply(data, summary, revision=revision, next=more_advice(cursor) or advice)


class GetProject(Command[Item]):
    """Read a project's languages, settings and speakers. It has one transcript, and a dub for each language.

    list_segments reads its lines. settings.targetLanguage is the current language.
    """

    tool = Tool("get_project", "Read a project", read_only=True)
    exclusive = False

    project_id: ProjectRef
    language: DubLanguage = None
    omit: list[Literal["notes", "glossary", "terms"]] = Field(default_factory=list, max_length=3)
    """Settings to leave out, if the reply would be too large with them."""

    def run(self, context: Context) -> Reply[Item]:
        library = context.library
        with library.database.reading():
            card, project = library.projects.card(self.project_id), library.projects.get(self.project_id)
            series = library.series.of(project.id)
        cast = {one.id for one in series.cast} if series else set()
        project = seen_in(project, self.language)
        dub = project.dub
        settings, source, background = project.settings, project.settings.source, project.settings.background
        lines = Counter(line.speaker_id for line in project.transcript.values())
        data: Item = _card_json(card) | {
            "language": project.language or None,
            "source": {
                "path": source.path if library.grants.covers(Path(source.path)) else None,
                "durationMs": source.duration_ms,
                "hasPicture": source.has_picture,
            },
            "settings": {
                "name": settings.name,
                "sourceLanguage": settings.source_language or None,
                "targetLanguage": settings.target_language or None,
                "model": settings.model,
                "translator": dub.translator,
                "speakerCount": settings.speaker_count,
                "audioTrack": settings.audio_track,
                "audioMode": settings.audio_mode,
                "backgroundPath": background and _shown_path(library.grants, background.path),
                "backgroundOffsetMs": background and background.offset_ms,
                "duckDb": settings.duck_db,
                "dubGainDb": settings.dub_gain_db,
                "keepOriginalTrack": settings.keep_original_track,
                "subtitleTracks": settings.subtitle_tracks,
                "captionStyle": CaptionStyleChoice.of(settings.caption_style).model_dump(),
                "notes": settings.notes,
                "glossary": list(map(glossary_json, dub.glossary)),
                "terms": list(settings.terms),
            },
            "speakers": [
                {
                    "name": one.name,
                    "voice": part.voice or None,
                    "speed": part.speed,
                    "pitchShift": part.pitch_shift,
                    "segmentCount": lines[one.id],
                    **({"inCast": one.member_id in cast} if series else {}),
                }
                for one, part in zip(project.speakers.values(), map(dub.part, project.speakers), strict=True)
            ],
        }
        data["settings"] = {name: value for name, value in data["settings"].items() if name not in self.omit}
        summary = tr(
            "Lines: {lines}. Speakers: {speakers}.", lines=len(project.segments), speakers=len(project.speakers)
        )
        advice = tr("Read the lines with list_segments, or find those that need attention with review_project.")
        if settings.unfinished:
            advice = unfinished_advice(library, project.id)
        elif not project.transcript:
            advice = no_lines_advice(library, project.id)
        reply = Reply(data, summary, revision=project.revision, next=advice)
        if context.actor.kind != "person" and room_left(envelope(reply)) < 0:
            raise too_large(next=tr("Call get_project with omit, and read the glossary with project_sheets."))
        return reply


class ProjectCards(Command[list[ProjectCard]]):
    """Every project, the newest first, without its lines."""

    exclusive = False

    def run(self, context: Context) -> Reply[list[ProjectCard]]:
        return Reply(context.library.projects.cards())


class OpenProject(Command[Project]):
    """The whole project. Later states come with `ProjectChanged`."""

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[Project]:
        return Reply(context.library.projects.get(self.project_id))


class Copy(Data):
    project_id: str
    name: str


class DuplicateProject(Keyed[Copy]):
    """Copy a project. To add a language, use edit_project instead.

    With a targetLanguage that the project lacks, the copy has only that language, untranslated. It is free of charge.
    """

    tool = Tool("duplicate_project", "Duplicate a project")
    exclusive, in_order = False, True

    project_id: ProjectRef
    target_language: Language | None = None
    name: ProjectName | None = None

    def run(self, context: Context) -> Reply[Copy]:
        library = context.library
        if earlier := replay(context, self.request_key, self.inputs(), Copy):
            return earlier
        original = library.projects.get(self.project_id)
        copy = self._copy_of(original, library)

        def save() -> Reply[Copy]:
            series_id = library.projects.card(original.id).series_id
            library.projects.create(copy)
            library.series.enrol(copy.id, series_id)
            advice = tr("Read the copy with list_segments. Translate it with edit_segments or retranslate_segments.")
            data = Copy(project_id=copy.id, name=copy.settings.name)
            advice = unfinished_advice(library, copy.id) if copy.settings.unfinished else advice
            return Reply(data, tr("The project is copied."), revision=1, warnings=unfinished_notices(copy), next=advice)

        # The recordings come first, so that edits don't wait for them and no kill leaves a copy without them.
        with library.recordings.arriving(copy.id):
            library.recordings.copy(original, copy)
            reply = once(context, self.request_key, self.inputs(), Copy, save)
        if reply.data.project_id != copy.id:  # A retry with the same request key has finished first.
            library.recordings.delete(copy.id)
        return reply

    def _copy_of(self, original: Project, library: LibraryParts) -> Project:
        copy, name = original, original.settings.name
        language = normalise_language(self.target_language, "targetLanguage") if self.target_language else copy.language
        copy = switch_language(copy, language, casting.settings_for_a_new_language(copy)).apply(copy)
        if language in original.dubs:
            name = derived_name(lambda name: tr("{name} (copy)", name=name), name)
        else:
            name = derived_name(lambda name: f"{name} ({language_name(language)})", name)
            copy = replace(copy, dubs={language: copy.dubs[language]})
            copy = casting.with_voices(copy, Change(), library.engines.installed_voices).apply(copy)
        return replace(copy, id=new_project_id(), revision=1, settings=replace(copy.settings, name=self.name or name))


class DeleteProject(Command[None]):
    """Deletes its lines, history, recordings, results, receipts and jobs, and leaves no trace of them in the database.

    The source and any exports stay.
    """

    exclusive = False

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[None]:
        erase_project(context.library, self.project_id)
        context.library.database.compact()
        return Reply(None)


def erase_project(library: LibraryParts, project_id: str) -> None:
    """Delete a project's rows and then its files. Call it outside a transaction, and then compact the database."""
    library.jobs.end_brief_jobs(project_id)
    with library.database.transaction():
        if library.jobs.has_jobs(project_id):
            raise DubroomError(Code.BUSY, tr("A job is working on this project. Cancel it first."))
        source = library.projects.card(project_id).settings.source.path
        library.recordings.mark_disposable(project_id)
        release(library.series, library.projects, project_id)
        library.projects.delete(project_id)
        library.requests.erase(project_id)
        if not any(job.source_path == source for job in library.jobs.active()):
            library.leftovers.clear_results(source)  # An assistant may have transcribed the same file.
    library.recordings.delete(project_id)


def _shown_path(grants: Grants, path: str) -> str:
    """The path of a granted file, and only the name of any other."""
    return path if grants.covers(Path(path)) else Path(path).name


def _card_json(card: ProjectCard) -> Item:
    return {
        "id": card.id,
        "name": card.settings.name,
        "revision": card.revision,
        "sourceLanguage": card.settings.source_language or None,
        "targetLanguage": card.settings.target_language or None,
        "languages": list(card.languages),
        "durationMs": card.settings.source.duration_ms,
        "segmentCount": card.segment_count,
        "status": "archived" if card.archived else "completed" if card.completed else "draft",
        "completed": card.completed,
        "archived": card.archived,
        "updatedAt": timestamp(card.updated_at),
        "seriesId": card.series_id,
        **unfinished_json(card.settings),
    }
