"""Which lines the table shows, and replacing text in them."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from core.commands.preview import LineState
from core.commands.segments.operations import Operation
from core.commands.segments.replacing import ReplaceWords
from core.model.project import Project
from core.model.review import Problem
from core.model.segment import DubRow, Line, Segment

Scope = Literal["translation", "source", "both"]


@dataclass(frozen=True)
class LineFilter:
    text: str = ""
    """The text to find. It is matched literally, not as a regular expression."""
    match_case: bool = False
    problem: Problem | Literal["any", "unapproved"] | None = None
    speaker_id: int | None = None

    @cached_property
    def pattern(self) -> re.Pattern[str] | None:
        return re.compile(re.escape(self.text), 0 if self.match_case else re.IGNORECASE) if self.text else None

    @property
    def narrows(self) -> bool:
        return bool(self.text or self.problem or self.speaker_id)

    def finds(self, line: Line | Segment, row: DubRow | Segment, state: LineState | None) -> bool:
        problems = state.problems if state else ()
        kinds: dict[str, bool] = {"any": bool(problems), "unapproved": not row.approved}
        return (
            self.speaker_id in (None, line.speaker_id)
            and (not self.problem or self.problem in problems or kinds.get(self.problem, False))
            and (
                not self.pattern or bool(self.pattern.search(row.target_text) or self.pattern.search(line.source_text))
            )
        )

    def found_ids(self, project: Project, states: Mapping[int, LineState], kept: Collection[int]) -> list[int]:
        """The lines that it finds and those in `kept`, in order. It runs after every edit, so it makes no segments."""
        lines, rows = project.transcript, project.dubs[project.language].rows.ordered
        return [row.id for row in rows if row.id in kept or self.finds(lines[row.id], row, states.get(row.id))]

    def replacements(self, rows: Iterable[Segment], replacement: str, scope: Scope) -> list[Operation]:
        def replaced(text: str, wanted: bool) -> str | None:
            new = self.pattern.sub(lambda _: replacement, text) if self.pattern and wanted else text
            return None if new == text else new

        texts = (
            (row.id, replaced(row.source_text, scope != "translation"), replaced(row.target_text, scope != "source"))
            for row in rows
        )
        return [
            ReplaceWords(id=key, source_text=source, target_text=target)
            for key, source, target in texts
            if (source, target) != (None, None)
        ]
