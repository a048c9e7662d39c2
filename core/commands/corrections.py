"""Bringing a corrected script or subtitle file back into its project."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import InstanceOf

from core.commands.base import Command, Context, Reply
from core.commands.fields import DubLanguage, FilePath, ProjectRef
from core.commands.idempotency import OnDub, seen_in
from core.commands.receipts import MAX_ROWS, Receipt, commit, lines_label
from core.errors import Notice
from core.media.sheets.script_sheets import read_script_sheet
from core.messages import tr
from core.model.corrections import Correction, compared, with_corrections
from core.model.project import Project

_SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")


@dataclass(frozen=True, slots=True)
class Comparison:
    corrections: list[Correction]
    warnings: tuple[Notice, ...]


def compare(context: Context, project: Project, path: Path) -> Comparison:
    if path.suffix.lower() in _SUBTITLE_SUFFIXES:
        from core.dubbing.exported_subtitles import returned_lines  # deferred: pysubs2 is slow to import

        lines, warnings = returned_lines(context.library.results.of(project.id), project, path)
    else:
        lines, warnings = read_script_sheet(path, project)
    return Comparison(compared(project, lines), warnings)


def apply_corrections(
    context: Context, project: Project, corrections: Sequence[Correction], *warnings: Notice
) -> Reply[Receipt]:
    """One history entry, however many lines it changes."""
    change, stale = with_corrections(project, corrections, "person" if context.actor.kind == "person" else "assistant")
    if stale:
        message = tr("Some lines changed while you were looking, and were left alone. Import the file again.")
        warnings += (Notice("correctionsSetAside", message, tuple(stale[:MAX_ROWS])),)
    return commit(context, project, change, lines_label(tr("Import corrections"), project, change), warnings)


class CompareCorrections(Command[Comparison]):
    """What a file that the person has picked would change. It changes nothing."""

    exclusive = False

    project_id: ProjectRef
    language: DubLanguage = None
    path: FilePath

    def run(self, context: Context) -> Reply[Comparison]:
        project = seen_in(context.library.projects.get(self.project_id), self.language)
        return Reply(compare(context, project, Path(self.path)))


class TakeCorrections(OnDub[Receipt]):
    """Takes the corrections that the person has seen, so the file can't have changed in between."""

    corrections: list[InstanceOf[Correction]]

    def run(self, context: Context) -> Reply[Receipt]:
        return apply_corrections(context, self.project(context), self.corrections)
