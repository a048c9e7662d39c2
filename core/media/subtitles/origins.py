"""Finds the cues that each line of a new project came from, so that they can be written back with their own times."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from core.media.plans import Cue
from core.media.subtitles.passage import SubtitlePassage
from core.model.captions.imported import checksum
from core.model.project import Project
from core.model.segment import ImportedCue, Line

_NEAR_MS = 1500
"""A translation's cue may lie this far outside the line that it was paired with."""
_NEIGHBOURS = 8
"""Cues may overlap, so this many that start earlier are looked at too. The bound keeps the cost linear."""


class Origins:
    """The turns of one file, each with the times of its whole cue. The turns of a dialogue share one."""

    def __init__(self, cues: Sequence[Cue], turns: Sequence[SubtitlePassage]) -> None:
        cue_starts = [cue.start_ms for cue in cues]
        self._starts = [turn.start_ms for turn in turns]
        self._turns: list[Cue | None] = []
        for turn in turns:
            stop = bisect_right(cue_starts, turn.start_ms)
            around = [cue for cue in reversed(cues[max(0, stop - _NEIGHBOURS) : stop]) if cue.end_ms >= turn.end_ms]
            if len(around) > 1:
                around.sort(key=lambda cue: ((cue.start_ms, cue.end_ms) != turn[:2], turn.text[-3:] not in cue.text))
            self._turns.append(Cue(around[0].start_ms, around[0].end_ms, turn.text) if around else None)

    def take(self, line: Line, text: str) -> list[ImportedCue]:
        """The unclaimed turns near the line that make up `text`, or none if they don't make up all of it."""
        first = max(0, bisect_left(self._starts, line.spoken_start_ms) - _NEIGHBOURS)
        stop = bisect_left(self._starts, line.spoken_end_ms + _NEAR_MS)
        taken: dict[int, ImportedCue] = {}
        at, mark = 0, checksum(line, text)
        for index in range(first, stop):
            turn = self._turns[index]
            if turn and turn.end_ms > line.spoken_start_ms - _NEAR_MS and text.startswith(turn.text, at):
                at += len(turn.text)
                taken[index] = ImportedCue(mark, turn.start_ms, turn.end_ms, at)
                if at == len(text):
                    for each in taken:
                        self._turns[each] = None
                    return list(taken.values())
                at += text[at] == " "
        return []


def with_origins(project: Project, transcript: Origins, translation: Origins) -> Project:
    lines, rows = dict(project.transcript), project.dubs[project.language].rows
    for line in sorted(lines.values(), key=lambda line: line.spoken_start_ms):
        cues = transcript.take(line, line.source_text)
        if row := rows.get(line.id):
            translated = translation.take(line, row.target_text)
            cues += [] if cues and row.target_text == line.source_text else translated
        lines[line.id] = line._replace(imported=tuple(cues))
    return replace(project, transcript=lines)
