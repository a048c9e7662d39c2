"""A project's script, for review outside Dubroom."""

from collections.abc import Callable
from pathlib import Path

from core.media.sheets.files import SheetFormat
from core.media.sheets.script_sheets import ScriptLine, write_script_sheet
from core.model.pace import budget_chars
from core.model.project import Project
from core.model.review import Voicing, reviewer, title
from core.model.segment import Segment

_NOT_FOR_A_READER = ("commented", "unvoiced")


def write_script(project: Project, voicing: Callable[[Segment], Voicing], file_format: SheetFormat, path: Path) -> None:
    """Write the script of the language that `project` is seen in."""
    review = reviewer(project, voicing)

    def line(segment: Segment) -> ScriptLine:
        problems = ", ".join(title(one) for one in review(segment) if one not in _NOT_FOR_A_READER)
        return ScriptLine(segment, budget_chars(project, segment, segment.available_ms), problems)

    write_script_sheet(path, file_format, project, map(line, project.segments))
