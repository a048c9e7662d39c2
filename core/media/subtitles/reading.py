"""Subtitle files to cues: plain text, in order of start. Overlapping cues stay as they are."""

import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pysubs2
from pysubs2.time import timestamp_to_ms

from core.errors import Code, DubroomError, Notice
from core.media.plans import Cue
from core.media.subtitles.cue_text import join_lines
from core.media.subtitles.decoding import decode
from core.media.subtitles.markup import plain_from_ass, plain_from_html
from core.media.subtitles.rolling import unroll
from core.media.subtitles.webvtt_voices import as_one_cue, by_voice
from core.messages import tr
from core.scripts import without_direction_marks

MAX_BYTES = 32_000_000

_TIME = r"(?:(\d{1,3}):)?([0-5]?\d):([0-5]?\d)(?:[.,:](\d{1,3})\d*)?"
_TIMING = re.compile(rf"{_TIME}\s*(?:[-–—]{{1,3}} ?>|→)\s*{_TIME}(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"-?\d+:\S*\s*-->|-->\s*\d+:")
_TIME_START = re.compile(r"\d+:\d\d:")
"""After a cue's number, this is a line of times even without its arrow."""
_WEBVTT_ASIDE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_ASS_EVENT = re.compile(r"Dialogue:[^,]*,")


@dataclass(frozen=True, slots=True)
class SubtitleFile:
    shown: tuple[Cue, ...]
    """The cues with a line break between their rows, since a row may be another speaker's."""
    rolls: bool
    """Whether they were rolling captions, which break wherever a row is full."""
    encoding: str = "utf-8"
    warnings: tuple[Notice, ...] = ()

    @property
    def cues(self) -> tuple[Cue, ...]:
        """The cues with their text on one line."""
        return tuple(replace(cue, text=join_lines(cue.text.split("\n"))) for cue in self.shown)


def read_subtitles(path: Path, *, encoding: str = "") -> SubtitleFile:
    """Reads SRT, WebVTT, ASS or SSA, whatever the extension says. The encoding is detected unless it is named."""
    return parse_subtitles(_read_bytes(path), path, encoding)


def parse_subtitles(content: bytes, path: Path, encoding: str = "") -> SubtitleFile:
    """`path` only names the file in messages."""
    decoded = decode(content, path.name, encoding)
    lines = [_stripped(line) for line in decoded.lines]
    is_ass = any(map(_ASS_EVENT.match, lines)) and not any(map(_TIMING.fullmatch, lines))
    cues, rolls = distinct_cues(_ass_cues(path, lines) if is_ass else _timed_cues(path, lines))
    if not cues:
        message = tr("{name} holds no subtitles. Choose an SRT, WebVTT or ASS file with timed text.", name=path.name)
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message)
    return SubtitleFile(cues, rolls, decoded.encoding, decoded.warnings)


def language_of(cues: Sequence[Cue]) -> str:
    """Identify the cues' language from their text, since it need not be the language of the speech."""
    import py3langid  # deferred: it loads a model

    return str(py3langid.classify(without_direction_marks(" ".join(cue.text for cue in cues[:500])))[0])


def distinct_cues(cues: Iterable[Cue]) -> tuple[tuple[Cue, ...], bool]:
    """The cues in order, with each word once, and whether they rolled. ASS draws copies of a cue for effect."""
    distinct: dict[tuple[int, int, str, str], Cue] = {}
    for cue in cues:
        if cue.text:
            distinct.setdefault((cue.start_ms, cue.end_ms, cue.text.replace("\n", " "), cue.speaker), cue)
    unrolled, rolls = unroll(sorted(distinct.values(), key=lambda cue: cue.start_ms))
    return tuple(sorted((part for cue in unrolled for part in by_voice(cue)), key=lambda cue: cue.start_ms)), rolls


def _stripped(line: str) -> str:
    """Some editors put direction marks on every line of a file, where they would hide a cue's number and times."""
    if line.isascii():
        return line.strip()
    bare = without_direction_marks(line).strip()
    return bare if not bare or bare.isdigit() or _TIMING.fullmatch(bare) else line.strip()


def _read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            message = tr(
                "{name} is not a subtitle file of at most {size} MB. Choose an SRT, WebVTT or ASS file.",
                name=path.name,
                size=MAX_BYTES // 1_000_000,
            )
            raise DubroomError(Code.SUBTITLES_UNREADABLE, message, maximum=MAX_BYTES)
        return path.read_bytes()
    except OSError as error:
        message = tr("{name} can't be read: {reason}. Choose it again.", name=path.name, reason=error.strerror)
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message) from error


def _bad_times(path: Path, line: int) -> DubroomError:
    message = tr(
        "Line {line} of {name} needs a start time and an end time that is not before it. Correct it and try again.",
        line=line,
        name=path.name,
    )
    return DubroomError(Code.SUBTITLES_UNREADABLE, message, line=line)


def _ass_cues(path: Path, lines: list[str]) -> Iterator[Cue]:
    """Parse each event alone, so that its fault has a line number, and a fault in the unused styles is harmless."""
    for number, line in enumerate(lines, 1):
        if _ASS_EVENT.match(line):
            try:
                [event] = pysubs2.SSAFile.from_string(line, format_="ssa" if "Marked=" in line else "ass")
            except ValueError:
                raise _bad_times(path, number) from None
            if event.end < event.start or line.count(",") < 9:
                raise _bad_times(path, number)
            yield Cue(max(0, event.start), max(0, event.end), plain_from_ass(event.text), event.name.strip())


def _timed_cues(path: Path, lines: list[str]) -> Iterator[Cue]:
    """SRT and WebVTT.

    The cues are told apart here because pysubs2 drops one whose time has no fraction, reads `.04` in WebVTT as 4 ms,
    and takes comments and cue names for speech, all without a word.
    """
    timings = []
    for number, line in enumerate(lines):
        if ":" not in line:
            continue
        if match := _TIMING.fullmatch(line):
            timings.append((number, match.groups("0")))
        elif _BROKEN_TIMING.match(line) or (_TIME_START.match(line) and _is_number(lines, number - 1)):
            raise _bad_times(path, number + 1)
    if not timings:
        return
    header = [line for line in lines[: timings[0][0]] if line]
    webvtt = any(line.startswith("WEBVTT") for line in header)
    numbered = bool(header) and header[-1].isdigit()
    for (number, times), following in zip(timings, [*(number for number, _ in timings[1:]), None], strict=True):
        start_ms, end_ms = timestamp_to_ms(times[:4]), timestamp_to_ms(times[4:])
        if end_ms < start_ms:
            raise _bad_times(path, number + 1)
        body = lines[number + 1 : following]
        if following is not None:
            body = _without_next_name(body, webvtt, numbered)
        body = _without_asides(body) if webvtt else body
        first, *voiced = _VOICE.split("\n".join(body))
        if not voiced:
            yield Cue(start_ms, end_ms, plain_from_html(first))
            continue
        turns = zip(["", *voiced[::2]], [first, *voiced[1::2]], strict=True)
        parts = [Cue(start_ms, end_ms, plain_from_html(text), _one_row(name)) for name, text in turns]
        if spoken := [part for part in parts if part.text]:
            yield as_one_cue(spoken)


def _one_row(name: str) -> str:
    return plain_from_html(name).replace("\n", " ")


def _is_number(lines: list[str], index: int) -> bool:
    return index >= 0 and lines[index].isdigit() and (index == 0 or not lines[index - 1])


def _without_next_name(body: list[str], webvtt: bool, numbered: bool) -> list[str]:
    """The number or name of a cue stands before its times, so at the end of the text of the cue before."""
    last = max((index for index, line in enumerate(body) if line), default=None)
    if last is None:
        return []
    adjacent, apart = last == len(body) - 1, last > 0 and not body[last - 1]
    is_name = (adjacent or (numbered and apart)) if body[last].isdigit() else (webvtt and adjacent and apart)
    return body[:last] if is_name else body


def _without_asides(body: list[str]) -> list[str]:
    asides = (index for index in range(1, len(body)) if not body[index - 1] and _WEBVTT_ASIDE.match(body[index]))
    return body[: next(asides, None)]
