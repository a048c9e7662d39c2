"""Glossary files, for a person who has picked one. These touch no project, so they serve a series too."""

from pathlib import Path

from pydantic import Field, InstanceOf

from core.commands.base import Command, Context, Reply
from core.commands.fields import FilePath
from core.languages import normalise_language
from core.media.sheets.files import sheet_format
from core.media.sheets.glossaries import GlossaryFile, pasted_glossaries, read_glossaries, write_glossaries
from core.model.terms import GlossaryEntry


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
