"""Who speaks each line, as far as the subtitles tell. The sound may later tell apart those who have no name."""

from collections.abc import Sequence
from itertools import count

from core.media.subtitles.passage import SubtitlePassage, has_words, talks_over
from core.model.lyrics import is_sung

Who = str | int
"""A name from the subtitles, or the number of a stand-in, counted from 0."""

_LINES_FOR_A_NAME = 5
"""Subtitles with a name for every so many lines give one at each change of speaker."""


def speakers_of(lines: Sequence[SubtitlePassage], most_stand_ins: int) -> list[Who]:
    """Replies, and lines that are spoken at the same time, get different speakers."""
    speaks = [has_words(text := line.text or line.translation) and not is_sung(text) for line in lines]
    speech = [line for line, spoken in zip(lines, speaks, strict=True) if spoken]
    # Captions for the deaf name a speaker only when they can't be seen, so there a name says nothing of the next line.
    names_hold = (
        bool(speech and speech[0].speaker)
        and _LINES_FOR_A_NAME * sum(bool(line.speaker) for line in speech) >= len(speech)
        and not any(line.entry and not line.speaker for line in speech)
    )
    holds = names_hold or any(line.entry == "handover" for line in speech)
    found: list[Who] = []
    floor: Who = 0
    talking: dict[Who, SubtitlePassage] = {}
    for line in speech:
        talking = {who: other for who, other in talking.items() if talks_over(other, line)}
        taken = {*talking, *(found[-1:] if line.entry in ("reply", "handover") else ())}
        who = line.speaker or (floor if holds else 0)
        if not line.speaker and who in taken:
            who = min(next(number for number in count() if number not in taken), most_stand_ins - 1)
        if line.speaker or not talking:
            floor = who
        talking[who] = line
        found.append(who)
    # A sound or a song has no speaker, and must not add one to the project.
    nobody, spoken_by = 0 if 0 in found or not found else found[0], iter(found)
    return [next(spoken_by) if spoken else line.speaker or nobody for line, spoken in zip(lines, speaks, strict=True)]
