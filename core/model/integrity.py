"""What must hold of any project or series. Edits keep it so, and one from a file is checked."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from core.model import limits
from core.model.defaults import Defaults
from core.model.delivery import SLOWEST
from core.model.own_takes import ADDRESS
from core.model.project import UNNAMED, Dub, DubSettings, Part, Project, ProjectSettings, Source
from core.model.segment import Line
from core.model.series import MAX_CAST, MAX_GUESTS, Series

_MAX_ID = 2**31
_MAX_MS = 2**32
_MAX_FILE_NAME_LENGTH = 255
_MAX_PITCH_HZ = 20_000
_MAX_SPANS = 100
_MAX_MEMBER_ID_LENGTH = 64
_BLANK_SETTINGS = ProjectSettings("-", Source("", 1), UNNAMED)


def first_fault(project: Project) -> str | None:
    """The name of a field that breaks a rule or a limit, or None if the project is sound."""
    return _first_of(_checks(project))


def defaults_fault(defaults: Defaults) -> str | None:
    settings = defaults.applied_to(_BLANK_SETTINGS)
    return _first_of(_settings_checks(settings), _dub_checks(Dub(DubSettings(defaults.translator or ""))))


def series_fault(series: Series) -> str | None:
    """Like `first_fault`. A series may hold only what a project may."""
    return defaults_fault(series.defaults) or _first_of(_series_checks(series))


def _first_of(*checks: Iterator[tuple[str, bool]]) -> str | None:
    return next((field for field, is_sound in chain(*checks) if not is_sound), None)


def _series_checks(series: Series) -> Iterator[tuple[str, bool]]:
    yield from _settings_checks(replace(_BLANK_SETTINGS, name=series.name, notes=series.notes, terms=series.terms))
    people = series.people
    yield "cast", len(series.cast) <= MAX_CAST and len(people) - len(series.cast) <= MAX_GUESTS
    yield "cast.name", _are_names((one.name for one in people), limits.MAX_NAME_LENGTH)
    yield "cast.name", len({one.name.casefold() for one in people}) == len(people)
    yield "cast.id", _are_names((one.id for one in people), _MAX_MEMBER_ID_LENGTH)
    yield "cast.id", len({one.id for one in people}) == len(people)
    counts = (len(series.languages), len(series.glossaries), *(len(one.parts) for one in people))
    yield "languages", max(counts) <= limits.MAX_LANGUAGES
    yield from _part_checks([part for one in people for part in one.parts.values()])
    for glossary in series.glossaries.values():
        yield from _dub_checks(Dub(DubSettings(glossary=glossary)))
        yield "glossary", len({entry.source.lower() for entry in glossary}) == len(glossary)


def _checks(project: Project) -> Iterator[tuple[str, bool]]:
    yield from _settings_checks(project.settings)
    speakers, lines = project.speakers.values(), project.transcript.values()
    yield "speakers", 0 < len({speaker.name for speaker in speakers}) == len(speakers) <= limits.MAX_SPEAKERS
    yield "speakers.name", _are_names((speaker.name for speaker in speakers), limits.MAX_NAME_LENGTH)
    yield "member_id", all(len(speaker.member_id) <= _MAX_MEMBER_ID_LENGTH for speaker in speakers)
    yield "pitch_hz", all(0 <= (speaker.pitch_hz or 0) < _MAX_PITCH_HZ for speaker in speakers)
    spans = [speaker.reference for speaker in speakers]
    yield "reference", all(len(one) <= _MAX_SPANS and all(0 <= a < b < _MAX_MS for a, b in one) for one in spans)
    yield "id", all(0 < key < _MAX_ID for key in (*project.speakers, *project.transcript))
    yield "speaker_id", all(line.speaker_id in project.speakers for line in lines)
    yield "spoken_start_ms", all(0 <= line.spoken_start_ms <= line.spoken_end_ms < _MAX_MS for line in lines)
    yield "source_text", all(len(line.source_text) <= limits.MAX_TEXT_LENGTH for line in lines)
    yield "source_breaks", all(len(line.source_breaks) <= limits.MAX_BREAKS_LENGTH for line in lines)
    yield "pauses", all(map(_has_sound_pauses, lines))
    yield "doubts", all(0 <= start < end <= len(line.source_text) for line in lines for start, end in line.doubts)
    yield "target_language", project.settings.target_language in project.dubs
    yield "dubs", len(project.dubs) <= (1 if UNNAMED in project.dubs else limits.MAX_LANGUAGES)
    for dub in project.dubs.values():
        yield "rows", sorted(row.id for row in dub.rows.ordered) == sorted(project.transcript)
        yield "parts", dub.settings.parts.keys() <= project.speakers.keys()
        yield from _dub_checks(dub)


def _settings_checks(settings: ProjectSettings) -> Iterator[tuple[str, bool]]:
    source = settings.source
    yield "name", _are_names([settings.name], limits.MAX_PROJECT_NAME_LENGTH)
    yield "source", 0 < source.duration_ms < _MAX_MS and len(source.digest) <= 64
    yield "source.aspect", source.aspect == 0 or 1e-6 < source.aspect < 1e6
    yield "source.path", _is_path(source.path)
    if background := settings.background:
        yield "background", bool(background.path) and _is_path(background.path) and abs(background.offset_ms) < _MAX_MS
    yield "model", len(settings.model) <= limits.MAX_ENGINE_ID_LENGTH
    yield "speaker_count", settings.speaker_count is None or 0 < settings.speaker_count <= limits.MAX_DETECTED_SPEAKERS
    yield "audio_track", 0 <= (settings.audio_track or 0) <= limits.MAX_TRACK_NUMBER
    yield "duck_db", limits.MIN_DUCK_DB <= settings.duck_db <= 0
    yield "dub_gain_db", abs(settings.dub_gain_db) <= limits.MAX_DUB_GAIN_DB
    if unfinished := settings.unfinished:
        edges = [edge for span in unfinished.spans for edge in span]
        bounded = (-1, *edges, source.duration_ms + 1)
        yield "unfinished", bool(edges) and all(first < second for first, second in pairwise(bounded))
        yield "unfinished", unfinished.speaker_count in (None, *range(1, limits.MAX_DETECTED_SPEAKERS + 1))
    yield "caption_style", settings.caption_style.fault() is None
    yield "notes", len(settings.notes) <= limits.MAX_NOTES_LENGTH
    yield "terms", len(settings.terms) <= limits.MAX_TERMS and _are_names(settings.terms, limits.MAX_PHRASE_LENGTH)


def _dub_checks(dub: Dub) -> Iterator[tuple[str, bool]]:
    glossary, parts, rows = dub.settings.glossary, dub.settings.parts.values(), dub.rows.ordered
    phrases = (phrase for entry in glossary for phrase in (entry.source, entry.target))
    yield "translator", len(dub.settings.translator) <= limits.MAX_ENGINE_ID_LENGTH
    yield "glossary", len(glossary) <= limits.MAX_PHRASES and _are_names(phrases, limits.MAX_PHRASE_LENGTH)
    yield "say_as", all(len(entry.say_as) <= limits.MAX_PHRASE_LENGTH for entry in glossary)
    yield "reserved", len(dub.settings.reserved) <= MAX_CAST
    yield from _part_checks([*parts, *dub.settings.reserved])
    yield "start_ms", all(0 <= row.start_ms < row.end_ms < _MAX_MS for row in rows)
    yield "end_ms", all(before.end_ms <= after.start_ms for before, after in pairwise(rows))
    yield "take", all(0 <= row.take < _MAX_ID for row in rows)
    yield "slowest", all(SLOWEST <= row.slowest <= 1 for row in rows)
    yield "speed", all(row.speed is None or limits.MIN_SPEED <= row.speed <= limits.MAX_SPEED for row in rows)
    yield "gain_db", all(abs(row.gain_db) <= limits.MAX_LINE_GAIN_DB for row in rows)
    yield "overlap_ms", all(0 <= row.overlap_ms < _MAX_MS for row in rows)
    yield "own_take", all(ADDRESS.fullmatch(row.own_take) for row in rows if row.own_take)
    yield "target_breaks", all(len(row.target_breaks) <= limits.MAX_BREAKS_LENGTH for row in rows)
    yield "comment", all(len(row.comment) <= limits.MAX_COMMENT_LENGTH for row in rows)
    for field in ("target_text", "spoken_text", "translated_from", "take_text"):
        yield field, all(len(getattr(row, field)) <= limits.MAX_TEXT_LENGTH for row in rows)


def _part_checks(parts: list[Part]) -> Iterator[tuple[str, bool]]:
    yield "voice", all(len(part.voice) <= limits.MAX_ENGINE_ID_LENGTH for part in parts)
    yield "speed", all(limits.MIN_SPEED <= part.speed <= limits.MAX_SPEED for part in parts)
    yield "pitch_shift", all(abs(part.pitch_shift) <= limits.MAX_PITCH_SHIFT for part in parts)


def _has_sound_pauses(line: Line) -> bool:
    edges = (line.spoken_start_ms, *(edge for pause in line.pauses for edge in pause[:2]), line.spoken_end_ms)
    are_in_order = all(first <= second for first, second in pairwise(edges))
    return (
        are_in_order and len(line.pauses) <= limits.MAX_TEXT_LENGTH and all(0 <= one.share <= 1 for one in line.pauses)
    )


def _is_path(path: str) -> bool:
    return "\0" not in path and len(path.rpartition("/")[2]) <= _MAX_FILE_NAME_LENGTH


def _are_names(texts: Iterable[str], longest: int) -> bool:
    return all(text.strip() and len(text) <= longest for text in texts)
