"""Reviewing every line. An assistant reviews anew for each page and after each edit, so only changes are redone."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from core.model.project import Project
from core.model.review import Problem, Voicing, reviewer
from core.model.segment import Segment
from core.model.terms import PhrasePattern, wordings_of

_REACH = 6
"""A line's problems depend on no line further away than this, through its sentence or its caption's time."""


class _Inputs(NamedTuple):
    settings: object
    """A difference in these may change any line's problems."""
    wordings: dict[str, str]
    rows: Sequence[Segment]
    voicings: Mapping[int, Voicing]


_latest: deque[tuple[_Inputs, dict[int, list[Problem]]]] = deque(maxlen=1)
"""It is used only where its inputs are equal, so it needs no invalidation and may be of any project."""


def problems_of(project: Project, rows: Sequence[Segment], voicings: Mapping[int, Voicing]) -> list[list[Problem]]:
    """For each of `rows`, which are all of the project's segments. The lists must not be changed."""
    review = reviewer(project, lambda row: voicings[row.id])
    settings = replace(project.settings, name="", notes="", terms=()), project.language
    now = _Inputs(settings, wordings_of(project.settings.terms, project.dub.glossary), rows, voicings)
    then, earlier = _latest[0] if _latest else (None, {})
    stale = _stale(then, now) if then and then.settings == settings else range(len(rows))
    problems = {row.id: review(row) if at in stale else earlier[row.id] for at, row in enumerate(rows)}
    _latest.append((now, problems))
    return list(problems.values())


def _stale(then: _Inputs, now: _Inputs) -> set[int]:
    """The positions of the lines whose problems may have changed."""
    stale = {near for at in _differing(then, now) for near in range(at - _REACH, at + _REACH + 1)}
    if reworded := then.wordings.items() ^ now.wordings.items():
        pattern = PhrasePattern(phrase for phrase, _ in reworded)
        stale.update(at for at, row in enumerate(now.rows) if pattern.spans(row.source_text))
    return stale


def _differing(then: _Inputs, now: _Inputs) -> Iterator[int]:
    """The positions of the lines that are new or changed, or that follow another line than they did."""
    positions = {row.id: at for at, row in enumerate(then.rows)}
    expected = 0
    for at, row in enumerate(now.rows):
        was_at = positions.get(row.id, -1)
        is_same = was_at == expected and then.rows[was_at] == row and then.voicings[row.id] == now.voicings[row.id]
        # A line with no source text also depends on the other languages.
        if not (is_same and row.source_text.strip()):
            yield at
        expected = was_at + 1
    if expected != len(then.rows):
        yield len(now.rows)
