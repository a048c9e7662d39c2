"""Sets a translation's cues beside a transcript's lines by their times. The two need not be divided alike."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from core.media.subtitles.cue_text import join_lines, shared_ms
from core.media.subtitles.passage import SubtitlePassage, has_words, talks_over
from core.media.subtitles.sentences import fits_a_line, joined
from core.model.lyrics import is_sung
from core.model.phrases import SENTENCE_END, share_out

_NEAR_MS = 1000
"""A cue that meets no line still belongs to one that is this near and has no other."""
_NEIGHBOURS = 8
"""A cue is compared with this many lines on each side, which keeps the cost linear."""


def paired(lines: Sequence[SubtitlePassage], cues: Sequence[SubtitlePassage], language: str) -> list[SubtitlePassage]:
    """The lines with their translations, and a passage with no text for each cue that translates none of them.

    A cue that covers several lines makes them one, or is shared out among them if different people may speak them.
    """
    starts, cues = [line.start_ms for line in lines], _with_the_same_replies(cues, lines)
    covered = [_covered(cue, lines, bisect_left(starts, cue.start_ms)) for cue in cues]
    best = {indexes[0] for indexes in covered if indexes}
    words: list[list[SubtitlePassage]] = [[] for _ in lines]
    joins_previous: set[int] = set()
    alone = []
    for cue, indexes in zip(cues, covered, strict=True):
        # A line that has a cue of its own takes nothing from one that only strays into its time.
        indexes = sorted(
            index for index in indexes if index == indexes[0] or index not in best or _lies_in(lines[index], cue)
        )
        if not indexes:
            near = _around(lines, bisect_left(starts, cue.start_ms))
            free = [index for index in near if index not in best and _are_alike(lines[index], cue)]
            indexes = sorted(free, key=lambda index: -shared_ms(lines[index], cue))[:1]
            indexes = [index for index in indexes if shared_ms(lines[index], cue) > -_NEAR_MS]
        group = [lines[index] for index in indexes]
        if not group:
            alone.append(cue)
        elif len(group) == 1 or (indexes[-1] - indexes[0] < len(group) and _may_join(group, cue)):
            words[indexes[0]].append(cue)
            joins_previous.update(indexes[1:])
        else:
            ends = list(accumulate(max(1, shared_ms(line, cue)) for line in group))
            parts = share_out(cue.text, [end / ends[-1] for end in ends[:-1]], language)
            for index, part in zip(indexes, parts, strict=True):
                words[index].append(cue._replace(text=part))
    extra = (cue._replace(text="", translation=cue.text) for cue in alone)
    return sorted((*_translated(lines, words, joins_previous), *extra), key=lambda one: one.start_ms)


def _with_the_same_replies(cues: Sequence[SubtitlePassage], lines: Sequence[SubtitlePassage]) -> list[SubtitlePassage]:
    """Where a reply starts within a cue is guessed from its length in each language. The transcript's guess holds."""
    moved = list(cues)
    edges = [(before, line) for before, line in pairwise(lines) if line.entry == "reply"]
    at = 0
    for index in range(1, len(moved)):
        before, cue = moved[index - 1 : index + 1]
        if cue.entry == "reply" and before.end_ms == cue.start_ms:
            while at < len(edges) and _is_over(edges[at][1], before.start_ms, cue.end_ms):
                at += 1
            if at < len(edges) and (edge_ms := edges[at][1].start_ms) < cue.end_ms:
                start_ms = before.start_ms if before.start_ms < edge_ms else edges[at][0].start_ms
                moved[index - 1] = before._replace(start_ms=start_ms, end_ms=edge_ms)
                moved[index], at = cue._replace(start_ms=edge_ms), at + 1
    return moved


def _is_over(line: SubtitlePassage, start_ms: int, end_ms: int) -> bool:
    """Whether the line belongs to the time before this span, though it may reach a little way into it."""
    return line.start_ms < start_ms and 2 * (line.end_ms - start_ms) < end_ms - start_ms


def _translated(
    lines: Sequence[SubtitlePassage], words: list[list[SubtitlePassage]], joins_previous: set[int]
) -> Iterator[SubtitlePassage]:
    start = 0
    for stop in range(1, len(lines) + 1):
        if stop in joins_previous and fits_a_line(lines[start : stop + 1]):
            continue
        line, cues = joined(lines[start:stop]), [cue for own in words[start:stop] for cue in own]
        speaker = line.speaker or next((cue.speaker for cue in cues if cue.speaker), "")
        entry = line.entry or (cues[0].entry if cues else "")
        yield line._replace(speaker=speaker, entry=entry, translation=join_lines(cue.text for cue in cues))
        start = stop


def _covered(cue: SubtitlePassage, lines: Sequence[SubtitlePassage], position: int) -> list[int]:
    """The lines that the cue translates, the likeliest first."""
    met = [index for index in _around(lines, position) if shared_ms(lines[index], cue) > 0]
    met = [index for index in met if lines[index][:2] == cue[:2] and _are_alike(lines[index], cue)] or met
    if len(met) > 1:
        met = [index for index in met if _are_alike(lines[index], cue)]
        met.sort(key=lambda index: -_likeness(lines[index], cue))
    elif met and not (_are_alike(lines[met[0]], cue) or _likeness(lines[met[0]], cue) > 0.5):
        return []
    if not met:
        return []
    first = lines[met[0]]
    others = (index for index in met[1:] if 2 * shared_ms(lines[index], cue) > _length_ms(lines[index]))
    return [met[0], *(index for index in others if shared_ms(lines[index], first) < _length_ms(lines[index]) // 2)]


def _around(lines: Sequence[SubtitlePassage], position: int) -> range:
    return range(max(0, position - _NEIGHBOURS), min(len(lines), position + _NEIGHBOURS))


def _may_join(group: Sequence[SubtitlePassage], cue: SubtitlePassage) -> bool:
    """Whether the cue is one sentence, and nothing says that different people speak the lines."""
    is_one_voice = not any(
        one.entry or one.speaker != group[0].speaker or talks_over(group[0], one) for one in group[1:]
    )
    is_one_sentence = not any(map(SENTENCE_END.search, cue.text.split()[:-1]))
    return is_one_voice and is_one_sentence and fits_a_line(group)


def _are_alike(line: SubtitlePassage, cue: SubtitlePassage) -> bool:
    """Speech goes with speech, a song with a song, and the description of a sound with another."""
    return has_words(line.text) == has_words(cue.text) and is_sung(line.text) == is_sung(cue.text)


def _lies_in(line: SubtitlePassage, cue: SubtitlePassage) -> bool:
    return shared_ms(line, cue) >= _length_ms(line) > 0


def _likeness(line: SubtitlePassage, cue: SubtitlePassage) -> float:
    """The time that both take, over the time that either does."""
    return shared_ms(line, cue) / (max(line.end_ms, cue.end_ms) - min(line.start_ms, cue.start_ms))


def _length_ms(passage: SubtitlePassage) -> int:
    return passage.end_ms - passage.start_ms
