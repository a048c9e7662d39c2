"""The library's projects: reading, copying, archiving and deleting them."""

import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.envelope import envelope, room_left, timestamp, too_large
from core.commands.fields import Language, ProjectName, ProjectRef
from core.commands.keyed import Keyed, once
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.engines.providers.registry import is_remote
from core.errors import Code, DubroomError
from core.jobs import casting
from core.languages import language_name, normalise_language
from core.messages import tr
from core.model.change import change_to
from core.model.project import Project
from core.store.projects import ProjectCard, new_project_id


class ListProjects(Command[Item]):
    """List the projects in Dubroom's library, the newest first, whether or not they are open.

    To edit one, use its own revision, not the list's.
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
    """Read a project's settings, notes, glossary, terms and speakers. list_segments reads its lines."""

    tool = Tool("get_project", "Read a project", read_only=True)
    exclusive = False

    project_id: ProjectRef
    omit: list[Literal["notes", "glossary", "terms"]] = Field(default_factory=list, max_length=3)
    """Settings to leave out, if the reply would be too large with them."""

    def run(self, context: Context) -> Reply[Item]:
        library = context.library
        with library.database.transaction():
            card, project = library.projects.card(self.project_id), library.projects.get(self.project_id)
        settings, source = project.settings, project.settings.source
        lines = Counter(row.speaker_id for row in project.segments)
        data: Item = _card_json(card) | {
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
                "translator": settings.translator,
                "speakerCount": settings.speaker_count,
                "audioTrack": settings.audio_track,
                "audioMode": settings.audio_mode,
                "duckDb": settings.duck_db,
                "dubGainDb": settings.dub_gain_db,
                "keepOriginalTrack": settings.keep_original_track,
                "subtitleTracks": settings.subtitle_tracks,
                "notes": settings.notes,
                "glossary": [
                    {"source": entry.source, "target": entry.target} | ({"sayAs": entry.say_as} if entry.say_as else {})
                    for entry in settings.glossary
                ],
                "terms": list(settings.terms),
            },
            "speakers": [
                {"name": one.name, "voice": one.voice or None, "speed": one.speed, "segmentCount": lines[one.id]}
                for one in project.speakers.values()
            ],
        }
        data["settings"] = {name: value for name, value in data["settings"].items() if name not in self.omit}
        summary = tr(
            "Lines: {lines}. Speakers: {speakers}.", lines=len(project.segments), speakers=len(project.speakers)
        )
        advice = tr("Read the lines with list_segments, or find those that need attention with review_project.")
        reply = Reply(data, summary, revision=project.revision, next=advice)
        if context.actor.kind != "person" and room_left(envelope(reply)) < 0:
            raise too_large(next=tr("Call get_project with omit, to leave out the glossary, terms or notes."))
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
    """Copy a project, free of charge.

    With another targetLanguage, the copy keeps the corrected transcript, the speakers, notes and terms, and starts
    with no translations, glossary or recordings.
    """

    tool = Tool("duplicate_project", "Duplicate a project")

    project_id: ProjectRef
    target_language: Language | None = None
    name: ProjectName | None = None

    def run(self, context: Context) -> Reply[Copy]:
        return once(context, self.request_key, self.inputs(), Copy, lambda: self._copy(context))

    def _copy(self, context: Context) -> Reply[Copy]:
        library = context.library
        original = library.projects.get(self.project_id)
        old = original.settings
        language = (
            normalise_language(self.target_language, "targetLanguage") if self.target_language else old.target_language
        )
        if language == old.target_language:
            change = change_to(original, replace(old, name=self.name or tr("{name} (copy)", name=old.name)))
        else:
            name = self.name or f"{old.name} ({language_name(language)})"
            translator = old.translator if is_remote(old.translator) else ""
            settings = replace(old, name=name, target_language=language, translator=translator, glossary=())
            rows = {row.id: replace(row, target_text="", spoken_text="", take=0) for row in original.segments}
            change = casting.with_voices(library, original, change_to(original, settings, segments=rows))
        copy = replace(change.apply(original), id=new_project_id(), revision=1)
        library.projects.create(copy)
        library.recordings.copy(original, copy)
        advice = tr("Read the copy with list_segments. Translate it with edit_segments or retranslate_segments.")
        return Reply(
            Copy(project_id=copy.id, name=copy.settings.name), tr("The project is copied."), revision=1, next=advice
        )


class ArchiveProject(Command[None]):
    project_id: ProjectRef
    archived: bool = True

    def run(self, context: Context) -> Reply[None]:
        context.library.projects.mark(self.project_id, archived=self.archived)
        return Reply(None)


class DeleteProject(Command[None]):
    """Its lines, history and recordings. The source and any exports stay."""

    project_id: ProjectRef

    def run(self, context: Context) -> Reply[None]:
        library = context.library
        if any(job.project_id == self.project_id for job in library.jobs.active()):
            raise DubroomError(Code.BUSY, tr("A job is working on this project. Cancel it first."))
        library.projects.delete(self.project_id)
        library.database.after_commit(lambda: library.recordings.delete(self.project_id))
        return Reply(None)


def _card_json(card: ProjectCard) -> Item:
    return {
        "id": card.id,
        "name": card.settings.name,
        "revision": card.revision,
        "sourceLanguage": card.settings.source_language or None,
        "targetLanguage": card.settings.target_language or None,
        "durationMs": card.settings.source.duration_ms,
        "segmentCount": card.segment_count,
        "status": "archived" if card.archived else "completed" if card.completed else "draft",
        "completed": card.completed,
        "archived": card.archived,
        "updatedAt": timestamp(card.updated_at),
    }
