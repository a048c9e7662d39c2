"""Reviewing every line. An assistant reviews anew for each page and after each edit, so only changes are redone."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from core.model.glossary import PhrasePattern, wordings_of
from core.model.project import Project
from core.model.review import Problem, Voicing, reviewer
from core.model.segment import Segment

_REACH = 6
"""A line's problems depend on no line further away than this, through its sentence or its caption's time."""


class ReviewedLine(NamedTuple):
    segment: Segment
    voicing: Voicing
    problems: tuple[Problem, ...] = ()


class _Review(NamedTuple):
    settings: object
    """A difference in these may change any line's problems."""
    wordings: dict[str, str]
    lines: list[ReviewedLine]


_latest: deque[_Review] = deque(maxlen=1)
"""The last review is reused only where its inputs are equal, so it needs no invalidation and may be of any project."""


def reviewed_lines(project: Project, voicing: Callable[[Segment], Voicing]) -> list[ReviewedLine]:
    """All of the project's lines, in order. The list must not be changed."""
    settings = replace(project.settings, name="", notes="", terms=()), project.language
    wordings = wordings_of(project.settings.terms, project.dub.glossary)
    earlier = next((one for one in _latest.copy() if one.settings == settings), _Review(settings, wordings, []))
    lines, differing = _compared(project, voicing, earlier.lines)
    stale = {near for at in differing for near in range(max(0, at - _REACH), min(len(lines), at + _REACH + 1))}
    if reworded := earlier.wordings.items() ^ wordings.items():
        pattern = PhrasePattern(phrase for phrase, _ in reworded)
        stale.update(at for at, line in enumerate(lines) if pattern.spans(line.segment.source_text))
    voicings = {line.segment.id: line.voicing for line in lines}
    review = reviewer(project, lambda segment: voicings[segment.id])
    for at in sorted(stale):
        if (problems := tuple(review(lines[at].segment))) != lines[at].problems:
            lines[at] = lines[at]._replace(problems=problems)
    _latest.append(_Review(settings, wordings, lines))
    return lines


def _compared(
    project: Project, voicing: Callable[[Segment], Voicing], earlier: list[ReviewedLine]
) -> tuple[list[ReviewedLine], list[int]]:
    """The lines, and the positions of those that are new or changed, or that follow another line than they did.

    An unchanged line is the earlier object itself, so the garbage collector has no new ones to walk.
    """
    positions = {line.segment.id: at for at, line in enumerate(earlier)}
    lines, differing, expected = [], [], 0
    for at, segment in enumerate(project.segments):
        found, was_at = voicing(segment), positions.get(segment.id, -1)
        # A line with no source text also depends on the other languages.
        if was_at == expected and earlier[was_at][:2] == (segment, found) and segment.source_text.strip():
            lines.append(earlier[was_at])
        else:
            lines.append(ReviewedLine(segment, found))
            differing.append(at)
        expected = was_at + 1
    if expected != len(earlier):
        differing.append(len(lines))
    return lines, differing
