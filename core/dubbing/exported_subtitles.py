"""Subtitle files that may come back corrected.

A subtitle file has no room to say what it was exported with, so the project keeps a record of its last few.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from pydantic import TypeAdapter

from core.dubbing.captions import caption_track
from core.errors import Code, DubroomError, Notice
from core.languages import language_name
from core.media.subtitles.corrections import Corrected, ShownCue, ShownText, corrected, squeezed
from core.media.subtitles.reading import MAX_BYTES, SubtitleFile, parse_subtitles, read_subtitles
from core.messages import tr
from core.model.corrections import ReturnedLine, Stamp, stamp_of
from core.model.glossary import WORD_OR_SIGN
from core.model.job import SubtitleText
from core.model.plain_text import tidied
from core.model.project import Project
from core.store.results import OwnedResults

_KEPT = 6
"""This many exports of each language are remembered."""
_LEAST_SAME_CUES = 0.2
_LEAST_SAME_TIMES = 0.5
_LEAST_SAME_WORDS = 0.3
"""A file is taken for an export if it has that share of the export's cues, or these shares of its times and words."""
_SURELY_THE_SAME = 0.5
"""With fewer of its cues unchanged than this, the file may be an export of a related language."""

_Field = Literal["source", "target"]


@dataclass(frozen=True, slots=True)
class _ExportRecord:
    language: str
    cues: list[ShownCue]
    passages: list[ShownText]
    origins: list[tuple[Stamp, _Field]]
    """For each of `passages`, the stamp of its line, and whether it is the source text or the translation."""


_EXPORT = TypeAdapter(tuple[str, _ExportRecord])
"""A file's text, and its export without the cues. Most files never come back, so they are parsed only when one does."""
_RECORD = TypeAdapter(str)
"""Each is kept as the text of its JSON, so that adding one parses none of the others."""


def remember_export(results: OwnedResults, project: Project, text: SubtitleText, path: Path, start_ms: int = 0) -> None:
    """`path` is the file that was just written, and `start_ms` the time in the video at which it starts."""
    if 0 < path.stat().st_size <= MAX_BYTES:  # No other file can be read, so no other can come back.
        record = _EXPORT.dump_json((path.read_text(encoding="utf-8"), _export(project, text, [], start_ms))).decode()
        earlier = [one for one in results.appended(_RECORD, _key(project.language)) if one != record]
        results.clear(_key(project.language))
        results.append(_RECORD, _key(project.language), [*earlier, record][-_KEPT:])


def returned_lines(
    results: OwnedResults, project: Project, path: Path
) -> tuple[list[ReturnedLine], tuple[Notice, ...]]:
    file = read_subtitles(path)
    cues, warnings = _cues(file), file.warnings
    own = _likest(cues, list(_remembered(results, project.language)))
    if not own or _likeness(cues, own)[0] < _SURELY_THE_SAME:
        others = (one for tag in project.dubs if tag != project.language for one in _remembered(results, tag))
        own = _likest(cues, [*filter(None, [own]), *others])
    if own and own.language != project.language and any(field == "target" for _, field in own.origins):
        message = tr(
            "{name} holds the subtitles in {language}. Switch to that language first.",
            name=path.name,
            language=language_name(own.language),
        )
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message)
    if not own and (own := _likest(cues, list(_as_they_are_now(project)))):
        message = tr(
            "Dubroom has no record of exporting this file, so it can't tell which lines were edited here since. Check "
            "each difference."
        )
        warnings += (Notice("exportNotRemembered", message),)
    if not own:
        message = tr(
            "{name} doesn't match this project's subtitles in this language. It may be of another project or language.",
            name=path.name,
        )
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message)
    found = corrected(own.passages, own.cues, cues)
    lines: dict[int, ReturnedLine] = {}
    for at, words in found.texts.items():
        stamp, field = own.origins[at]
        line = lines.get(stamp.id, ReturnedLine(stamp))
        lines[stamp.id] = replace(line, source=words) if field == "source" else replace(line, target=words)
    return list(lines.values()), (*warnings, *_notices(found))


def _key(language: str) -> str:
    return f"exported subtitles:{language}"


def _remembered(results: OwnedResults, language: str) -> Iterator[_ExportRecord]:
    for content, export in map(_EXPORT.validate_json, results.appended(_RECORD, _key(language))):
        with suppress(DubroomError):  # It had no cues.
            yield replace(export, cues=_cues(parse_subtitles(content.encode(), Path())))


def _cues(file: SubtitleFile) -> list[ShownCue]:
    return [ShownCue(cue.start_ms, cue.end_ms, cue.text) for cue in file.shown]


def _export(project: Project, text: SubtitleText, cues: list[ShownCue], start_ms: int = 0) -> _ExportRecord:
    export = _ExportRecord(project.language, cues, [], [])
    for one in project.segments:
        # A line with no translation shows its source text, and whoever corrects that is translating it.
        texts: dict[_Field, str] = {"target": one.target_text or one.source_text} if text != "source" else {}
        if text == "source" or (text == "bilingual" and one.target_text):
            texts["source"] = one.source_text
        span = min(one.start_ms, one.spoken_start_ms) - start_ms, max(one.end_ms, one.spoken_end_ms) - start_ms
        stamp = stamp_of(project, one)
        for field, words in texts.items():
            export.passages.append(ShownText(*span, tidied(words)))
            export.origins.append((stamp, field))
    return export


def _as_they_are_now(project: Project) -> Iterator[_ExportRecord]:
    for text in get_args(SubtitleText):
        captions = caption_track(project, text).captions
        yield _export(project, text, [ShownCue(one.start_ms, one.end_ms, tidied(one.text)) for one in captions])


def _likest(cues: Sequence[ShownCue], exports: Sequence[_ExportRecord]) -> _ExportRecord | None:
    """The export that is most like these cues. A tie goes to the oldest, so that no later edit is overwritten."""
    best = max(exports, key=lambda one: _likeness(cues, one), default=None)
    texts, times, words = _likeness(cues, best) if best else (0, 0, 0)
    return best if texts >= _LEAST_SAME_CUES or (times >= _LEAST_SAME_TIMES and words >= _LEAST_SAME_WORDS) else None


def _likeness(cues: Sequence[ShownCue], export: _ExportRecord) -> tuple[float, float, float]:
    """The shares of the file's cues that have the export's texts and times, and of its words that the export has."""
    texts, times = {squeezed(one.text) for one in export.cues}, {one.start_ms // 10 for one in export.cues}
    same_texts = sum(squeezed(one.text) in texts for one in cues) / len(cues)
    same_times = sum(one.start_ms // 10 in times for one in cues) / len(cues)
    if same_texts >= _LEAST_SAME_CUES:
        return same_texts, same_times, 0
    words = _words(cues)
    return same_texts, same_times, len(words & _words(export.cues)) / max(1, len(words))


def _words(cues: Sequence[ShownCue]) -> set[str]:
    return {word for cue in cues for word in WORD_OR_SIGN.findall(cue.text) if word.isalpha()}


def _notices(found: Corrected) -> Iterator[Notice]:
    if found.retimed:
        message = tr("Cues with new times: {count}. Only words are taken from a subtitle file.", count=found.retimed)
        yield Notice("timesNotTaken", message)
    if found.missing:
        message = tr("Cues that the file no longer has: {count}. Their words stay as they are.", count=found.missing)
        yield Notice("cuesMissing", message)
    if found.unplaced:
        message = tr(
            "Cues that belong to no line, and are left out: {count}. The first is “{text}”, at {seconds} s.",
            count=len(found.unplaced),
            text=" ".join(found.unplaced[0].text.split())[:80],
            seconds=found.unplaced[0].start_ms // 1000,
        )
        yield Notice("cuesNotPlaced", message)
