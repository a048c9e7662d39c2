"""Divides cues where the speaker changes, and takes out the dashes, arrows and labels that show it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.media.plans import Cue
from core.media.subtitles.cue_text import divide, join_lines
from core.media.subtitles.labels import SpeakerLabels
from core.media.subtitles.passage import SubtitlePassage, TurnMark, has_words
from core.model.function_words import function_words
from core.model.lyrics import is_sung
from core.model.phrases import SENTENCE_END
from core.model.speech import NOTES
from core.scripts import DIRECTION_MARKS

_DASHES = r"\-‐‑–—－"
_ANY_MARK = re.compile(rf"[:：{NOTES}#]|>>|(?:^|[\s。！？{DIRECTION_MARKS}])[{_DASHES}]")
_OPENER = re.compile(rf"([{DIRECTION_MARKS}]*)(?:(>>+)|[{_DASHES}](?![{_DASHES}]))\s*")
_AFTER_A_SENTENCE = rf"(?:(?<=[.!?…)\]{NOTES}]) |(?<=[。！？]) ?)"
_INSIDE_A_ROW = re.compile(
    rf" (?=>>)|{_AFTER_A_SENTENCE}(?=[{_DASHES}] ?[^\s\d{_DASHES}])"
    rf"|(?<![A-Z]\.)(?<![A-Z]r\.){_AFTER_A_SENTENCE}(?=[A-ZÀ-Þ][A-ZÀ-Þ\d #]+:)"
)
_SONG_THEN_SPEECH = re.compile(rf"([{NOTES}][^{NOTES}]*[{NOTES}])\s*([^{NOTES}]*\w[^{NOTES}]*)")
_RUNS_ON_MS = 500
_REPLY_MS = 2000
"""A dashed cue that follows another within this time answers it."""


@dataclass(slots=True)
class _Turn:
    rows: list[str]
    speaker: str = ""
    entry: TurnMark = ""

    @property
    def text(self) -> str:
        return self.rows[0] if len(self.rows) == 1 else join_lines(self.rows)


def turns(cues: Sequence[Cue], language: str = "en") -> list[SubtitlePassage]:
    """The turns of one cue share its time, each for as long as its text deserves."""
    marked = {cue.text: list(_rows(cue.text)) for cue in cues if _ANY_MARK.search(cue.text)}
    rows = (row for cue in cues for row in marked.get(cue.text, ()))
    labels = SpeakerLabels((_without_opener(row) for row in rows), len(cues))
    passages: list[SubtitlePassage] = []
    announced = ""  # A label may be a cue of its own.
    for cue in cues:
        speaker, announced = cue.speaker or announced, ""
        if cue.text not in marked:
            passages.append(SubtitlePassage(cue.start_ms, cue.end_ms, join_lines(cue.text.split("\n")), speaker))
            continue
        runs_on = bool(passages) and _is_cut_off(passages[-1], cue, language)
        found = _turns_of(marked[cue.text], speaker, labels, runs_on)
        announced = "" if found[-1].text else found[-1].speaker
        found = [turn for turn in found if turn.text]
        is_dialogue = passages and passages[-1].entry and cue.start_ms - passages[-1].end_ms <= _REPLY_MS
        if is_dialogue and len(found) == 1 and found[0].entry == "dash" and not found[0].text[0].islower():
            found[0].entry = "reply"
        parts = divide([Cue(cue.start_ms, cue.end_ms, turn.text) for turn in found])
        for part, turn in zip(parts, found, strict=True):
            passages.append(SubtitlePassage(part.start_ms, part.end_ms, part.text, turn.speaker, turn.entry))
    return sorted(passages, key=lambda passage: passage.start_ms)


def _is_cut_off(last: SubtitlePassage, cue: Cue, language: str) -> bool:
    """Whether the last cue ended just now in an article, so that its sentence can't be over."""
    word = last.text.rpartition(" ")[2].casefold()
    return cue.start_ms - last.end_ms <= _RUNS_ON_MS and word in function_words(language).articles


def _rows(text: str) -> Iterator[str]:
    """The cue's rows, divided further wherever a turn may start."""
    for row in text.split("\n"):
        for part in _INSIDE_A_ROW.split(row):
            yield from match.groups() if (match := _SONG_THEN_SPEECH.fullmatch(part)) else [part]


def _without_opener(row: str) -> str:
    return opener[1] + row[opener.end() :] if (opener := _OPENER.match(row)) else row


def _turns_of(rows: list[str], speaker: str, labels: SpeakerLabels, runs_on: bool) -> list[_Turn]:
    found: list[_Turn] = []
    for index, row in enumerate(rows):
        entry = _entry(rows, index, found)
        row = _without_opener(row) if entry else row
        last = found[-1] if found else None
        label = labels.of(row)
        if label and runs_on and not (last or entry or labels.recurs(label)):
            label = None  # It is the next word of the sentence, as in "He told the / FBI: Nobody was home."
        if label and (not last or entry or last.speaker or _is_complete(last.text)):
            # The file's own field for the speaker is the same in every cue, as a label may not be.
            found.append(_Turn([label.rest], label.name if last else speaker or label.name, entry))
        elif not last:
            found.append(_Turn([row], speaker, entry))
        elif entry and not has_words(last.text):  # A sound is nobody's turn, so this is the first.
            last.rows.append(row)
        elif entry and has_words(row):
            found.append(_Turn([row], "", entry))
        elif _song_starts_or_ends(last.text, rows[index:]):
            found.append(_Turn([row]))
        else:
            last.rows.append(row)
    return found


def _entry(rows: list[str], index: int, found: list[_Turn]) -> TurnMark:
    """A dash may also be a minus sign, or set off a clause that was wrapped onto a new row."""
    if not (opener := _OPENER.match(rows[index])) or not (rest := rows[index][opener.end() :]):
        return ""
    if opener[2]:
        return "handover"
    if not found:
        if any(map(_OPENER.match, rows[1:])):
            return "dash"
        # Alone, a dash before a small letter carries a sentence on from the last cue, and stays in the text.
        return "" if rest[0].islower() or (rest[0].isdigit() and opener[0][-1] != " ") else "dash"
    if _OPENER.match(rows[0]) and (found[0].entry or not rest[0].islower()):
        return "reply"
    may_answer = found[-1].entry == "reply" or _is_complete(found[-1].text)
    return "reply" if may_answer and not rest[0].islower() else ""


def _is_complete(text: str) -> bool:
    return bool(SENTENCE_END.search(text)) or text.endswith((*")]）", *NOTES))


def _song_starts_or_ends(before: str, rows: list[str]) -> bool:
    if rows[0].startswith(tuple(NOTES)):
        return has_words(before) and not is_sung(before) and is_sung(join_lines(rows))
    # A note on a row of its own stands for music, which people may talk over.
    has_closed = before.startswith(tuple(NOTES)) and before.endswith(tuple(NOTES))
    return has_closed and has_words(rows[0]) and not rows[-1].endswith(tuple(NOTES))
