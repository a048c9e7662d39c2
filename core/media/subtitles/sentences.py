"""Joins the cues of one sentence, so that it is translated and spoken whole. Each cue's edge is kept as a pause."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from core.languages import base_language
from core.media.subtitles.cue_text import join_lines
from core.media.subtitles.passage import SubtitlePassage, talks_over
from core.model.lyrics import is_sung
from core.model.phrases import ABBREVIATION, CLAUSE_END, INSIDE_A_PHRASE, SENTENCE_END, break_cost
from core.model.segment import Pause
from core.model.speech import NOTES, speakable
from core.scripts import without_direction_marks

MAX_LINE_MS = 15_000
MAX_LINE_LENGTH = 300
MAX_GAP_MS = 1500
_UNMARKED_GAP_MS = 500
"""Where no punctuation shows that a sentence goes on, a longer silence than this ends it."""
_CUES_FOR_A_FULL_STOP = 8
"""A file with a full stop for every so many cues is punctuated, so a cue without one is unfinished."""
_LONGEST_VERSE_CUES = 8

_FULL_STOP = re.compile(r"(?<![.\d])[.。।۔։።။](?![.\w])|。")
_TRAILS_OFF = re.compile(r"(?:\.{2,}|…|[-–—])[\"'”’»]*$")
_PICKS_UP = re.compile(r"[\"'“‘«]*(?:\.{2,}|…)")
_FIRST_WORD = re.compile(r"[¿¡]|\w+")
_WORD_INSIDE_A_SENTENCE = re.compile(r"(?<=[\w,] )[^\W\da-z]\w*")
_SONG_ENDS = (*NOTES, " #")


@dataclass(frozen=True)
class _Writing:
    """How a file is written, which tells what the end of a cue means in it."""

    turns: Sequence[SubtitlePassage]
    language: str
    rolls: bool

    @cached_property
    def is_punctuated(self) -> bool:
        return _CUES_FOR_A_FULL_STOP * sum(bool(_FULL_STOP.search(turn.text)) for turn in self.turns) >= len(self.turns)

    @cached_property
    def _inner_words(self) -> set[str]:
        return {word for turn in self.turns for word in _WORD_INSIDE_A_SENTENCE.findall(turn.text)}

    def may_be_inside_a_sentence(self, word: str) -> bool:
        """A capital opens a sentence, unless the file shows the word to be a name. German gives one to every noun."""
        return (
            not word[:1].isupper() or word == "I" or base_language(self.language) == "de" or word in self._inner_words
        )


def sentences(turns: Sequence[SubtitlePassage], language: str, rolls: bool = False) -> list[SubtitlePassage]:
    """`turns` and the result are in order of start."""
    writing = _Writing(turns, language, rolls)
    runs: list[list[SubtitlePassage]] = []
    run: list[SubtitlePassage] = []
    for turn in _with_whole_verses(turns):
        last = run[-1] if run else None
        if last and _goes_on(last, turn, run[0].speaker, writing):
            if turn[:2] == last[:2]:  # Some files give each row a cue of its own.
                run[-1] = last._replace(text=join_lines([last.text, turn.text]))
                continue
            if not talks_over(last, turn):
                run.append(turn)
                continue
        runs.append([turn])
        if not (last and turn.end_ms <= last.end_ms):  # A sentence may go on after a remark that cuts into it.
            run = runs[-1]
    return sorted((joined(part) for run in runs for part in _bounded(run, language)), key=lambda one: one.start_ms)


def joined(parts: Sequence[SubtitlePassage]) -> SubtitlePassage:
    """One passage, with a pause at each edge between the parts and at each of their own."""
    if len(parts) == 1:
        return parts[0]
    text, edges = "", list[tuple[int, int, float]]()
    end_ms = parts[0].start_ms
    for part in parts:
        if text:
            edges.append((min(end_ms, part.start_ms), part.start_ms, len(text)))
        text = join_lines([text, part.text])
        before = len(text) - len(part.text)
        edges += ((one.start_ms, one.end_ms, before + round(one.share * len(part.text))) for one in part.pauses)
        end_ms = max(end_ms, part.end_ms)
    pauses = tuple(Pause(start, end, at / len(text), ends_cue=True) for start, end, at in edges)
    return parts[0]._replace(end_ms=end_ms, text=text, pauses=pauses)


def fits_a_line(parts: Sequence[SubtitlePassage]) -> bool:
    length = sum(len(part.text) + 1 for part in parts) - 1
    return parts[-1].end_ms - parts[0].start_ms <= MAX_LINE_MS and length <= MAX_LINE_LENGTH


def _goes_on(last: SubtitlePassage, turn: SubtitlePassage, speaker: str, writing: _Writing) -> bool:
    gap_ms = turn.start_ms - last.end_ms
    if gap_ms > MAX_GAP_MS or turn.entry in ("reply", "handover") or turn.speaker not in ("", speaker):
        return False
    word = last.text.rpartition(" ")[2]
    if SENTENCE_END.search(word) and not (_TRAILS_OFF.search(without_direction_marks(word)) or _abbreviates(word)):
        return False
    before, after = speakable(last.text), speakable(turn.text)
    if not (before and after) or is_sung(last.text) or is_sung(turn.text):
        return False
    first_word = match[0] if (match := _FIRST_WORD.search(after)) else ""
    first = first_word[:1]
    word = before.rpartition(" ")[2]
    if _TRAILS_OFF.search(before):
        return first.islower() or bool(_PICKS_UP.match(after))
    if _abbreviates(word):
        return turn.entry == "" and (first.islower() or (len(word) > 2 and word.count(".") == 1))
    if SENTENCE_END.search(before) or (turn.entry == "dash" and not first.islower()):
        return False
    if _PICKS_UP.match(after) or CLAUSE_END.search(before) or (writing.is_punctuated and first.islower()):
        return True
    is_unfinished = writing.is_punctuated or writing.rolls or first.islower()
    if not word.isdigit() and break_cost(word, after.partition(" ")[0], writing.language) == INSIDE_A_PHRASE:
        return is_unfinished
    if gap_ms > _UNMARKED_GAP_MS or not is_unfinished:
        return False
    return writing.rolls or (before.isupper() and after.isupper()) or writing.may_be_inside_a_sentence(first_word)


def _abbreviates(word: str) -> bool:
    return ABBREVIATION.fullmatch(word) is not None


def _bounded(run: list[SubtitlePassage], language: str) -> Iterator[list[SubtitlePassage]]:
    """A run that is too long for one line is divided at the cue edges that suit its phrases and its silences."""
    start = 0
    while start < len(run):
        stop = start + 1
        while stop < len(run) and fits_a_line(run[start : stop + 1]):
            stop += 1
        if stop < len(run):
            edges = range(stop, start + (stop - start) // 3, -1)
            stop = min(edges, key=lambda edge: _cost_of_edge(run[edge - 1], run[edge], language))
        yield run[start:stop]
        start = stop


def _cost_of_edge(before: SubtitlePassage, after: SubtitlePassage, language: str) -> float:
    cost = break_cost(before.text.rpartition(" ")[2], after.text.partition(" ")[0], language)
    return cost - (after.start_ms - before.end_ms) / _UNMARKED_GAP_MS


def _with_whole_verses(turns: Sequence[SubtitlePassage]) -> Iterator[SubtitlePassage]:
    """A note may open a song in one cue and close it some cues later. All between them is sung."""
    start = 0
    while start < len(turns):
        stop = start + 1
        if is_sung(turns[start].text) and not turns[start].text.endswith(_SONG_ENDS):
            for end, (before, after) in enumerate(pairwise(turns[start : start + _LONGEST_VERSE_CUES]), start + 2):
                is_apart = after.start_ms - before.end_ms > 2 * MAX_GAP_MS or talks_over(before, after)
                if is_apart or after.entry or after.speaker not in ("", turns[start].speaker) or is_sung(after.text):
                    break
                if after.text.endswith(_SONG_ENDS):
                    stop = end
                    break
        yield joined(turns[start:stop])
        start = stop
