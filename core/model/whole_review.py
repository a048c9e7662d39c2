"""Reviewing every line. An assistant reviews anew for each page and after each edit, so only changes are redone."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from core.model.project import Project
from core.model.review import Problem, Voicing, reviewer
from core.model.segment import Segment

_REACH = 6
"""A line's problems depend on no line further away than this, through its sentence or its caption's time."""


class _Reviewed(NamedTuple):
    settings: object
    rows: Sequence[Segment]
    voicings: Mapping[int, Voicing]
    problems: list[list[Problem]]


_latest: deque[_Reviewed] = deque(maxlen=1)
"""It is used only where its inputs are equal, so it needs no invalidation and may be of any project."""


def problems_of(project: Project, rows: Sequence[Segment], voicings: Mapping[int, Voicing]) -> list[list[Problem]]:
    """For each of `rows`, which are all of the project's segments. The lists must not be changed."""
    review = reviewer(project, lambda row: voicings[row.id])
    settings = project.settings, project.language, project.dub
    earlier = _latest[0] if _latest else None
    if earlier and earlier.settings == settings and len(earlier.rows) == len(rows):
        # A line with no source text also depends on the other languages.
        differing = (
            at
            for at, (old, new) in enumerate(zip(earlier.rows, rows, strict=True))
            if old != new or earlier.voicings[old.id] != voicings[new.id] or not new.source_text.strip()
        )
        problems = earlier.problems.copy()
        nearby = {near for at in differing for near in range(max(0, at - _REACH), min(len(rows), at + _REACH + 1))}
        for position in nearby:
            problems[position] = review(rows[position])
    else:
        problems = list(map(review, rows))
    _latest.append(_Reviewed(settings, rows, voicings, problems))
    return problems
