"""A person's work on glossaries. Reading and writing their files touches no project, so it serves a series too."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import Field, InstanceOf

from core.access.grants import Grants
from core.commands.base import Command, Context, Reply
from core.commands.fields import FilePath
from core.commands.idempotency import OnProject
from core.commands.receipts import Receipt, commit
from core.errors import Notice
from core.languages import normalise_language
from core.media.sheets.files import sheet_format
from core.media.sheets.glossaries import GlossaryFile, pasted_glossaries, read_glossaries, write_glossaries
from core.messages import tr
from core.model.change import change_to
from core.model.glossary import Glossary, GlossaryEntry, with_entries
from core.model.project import Project


class ReadGlossaries(Command[GlossaryFile]):
    """Reads the file at `path`, or else the rows in `pasted`."""

    exclusive = False

    path: str = ""
    pasted: str = ""
    source_language: str = ""
    languages: list[str] = Field(min_length=1)
    """Pasted rows that have no headings are for the first."""

    def run(self, context: Context) -> Reply[GlossaryFile]:
        source, *targets = (tag and normalise_language(tag) for tag in (self.source_language, *self.languages))
        if self.path:
            found = read_glossaries(Path(self.path), source, targets)
        else:
            found = pasted_glossaries(self.pasted, source, targets)
        return Reply(found, warnings=found.warnings)


class WriteGlossaries(Command[None]):
    exclusive = False

    path: FilePath
    overwrite: bool = False
    source_language: str = ""
    glossaries: dict[str, tuple[InstanceOf[GlossaryEntry], ...]]

    def run(self, context: Context) -> Reply[None]:
        file_format = sheet_format(self.path)
        with context.library.outputs.writing(self.path, context.actor, self.overwrite, field="path") as partial:
            write_glossaries(partial, file_format, self.source_language, self.glossaries)
        return Reply(None)


class SetGlossaries(OnProject[Receipt]):
    """Replaces the glossaries of some of a project's languages, as one undo step."""

    glossaries: dict[str, tuple[InstanceOf[GlossaryEntry], ...]]

    def run(self, context: Context) -> Reply[Receipt]:
        checked = {language: with_entries((), glossary) for language, glossary in self.glossaries.items()}
        return save_glossaries(context, self.project(context), checked)


def save_glossaries(
    context: Context, project: Project, glossaries: Mapping[str, Glossary], warnings: tuple[Notice, ...] = ()
) -> Reply[Receipt]:
    dubs = {
        tag: replace(dub.settings, glossary=glossaries[tag]) for tag, dub in project.dubs.items() if tag in glossaries
    }
    return commit(context, project, change_to(project, dubs=dubs), tr("Change the glossary"), warnings)


def with_glossary_file(grants: Grants, project: Project, path: str | None) -> tuple[Project, tuple[Notice, ...]]:
    """A project that is not yet saved, with a granted file's entries in each of its languages."""
    if not path:
        return project, ()
    file = read_glossaries(grants.readable(path, "glossaryPath"), project.settings.source_language, list(project.dubs))
    dubs = {
        tag: replace(dub, settings=replace(dub.settings, glossary=file.merged_into(dub.settings.glossary, tag)))
        for tag, dub in project.dubs.items()
    }
    return replace(project, dubs=dubs), file.warnings
