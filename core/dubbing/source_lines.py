"""A project's lines as a translator gets them, and which of them it takes together as one sentence."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby

from core.engines.providers.registry import engine_named, is_remote
from core.engines.translate.interface import SourceLine
from core.engines.translate.passages import joined, passages
from core.languages import same_language
from core.model.continuation_marks import run_on
from core.model.project import Project
from core.model.segment import Segment
from core.model.speech import speakable
from core.scripts import without_direction_marks

# Two lines may be one sentence if they overlap by no more than this, or have no longer a pause between them.
_MOST_OVERLAP_MS, _LONGEST_PAUSE_MS = 250, 1200


def source_lines(project: Project) -> list[tuple[Segment, SourceLine]]:
    """Each line that has a source text, with the form in which a translator gets it."""
    said = [segment for segment in project.segments if segment.source_text.strip()]
    lines = []
    for before, one in zip([None, *said], said, strict=False):
        speaker, follows_on = project.speakers[one.speaker_id].name, before is not None and _follows_on(before, one)
        lines.append((one, SourceLine(one.id, _readable(one.source_text), speaker, follows_on=follows_on)))
    return lines


def by_language(project: Project, segments: list[Segment]) -> Iterator[tuple[str, list[Segment]]]:
    def language_of(segment: Segment) -> str:
        # A cue such as "(music)" is copied: a translator might drop its brackets, and then it would be read aloud.
        is_speech = speakable(segment.source_text)
        return (segment.language or project.settings.source_language) if is_speech else project.language

    return ((language, list(group)) for language, group in groupby(sorted(segments, key=language_of), key=language_of))


def joins_lines(translator: str) -> bool:
    """Whether it is given whole sentences. A language model is given lines, with their neighbours in view."""
    return not is_remote(translator) or engine_named(translator, "translator").provider.dialect == "deepl"


def in_same_sentences(project: Project, asked: list[Segment]) -> set[int]:
    """A correction may have moved a sentence's end, so lines count that were one sentence when they were translated."""
    now = source_lines(project)
    then = [replace(line, text=_readable(one.translated_from).strip() or line.text) for one, line in now]
    ids: set[int] = set()
    for source, group in by_language(project, asked):
        if not same_language(source, project.language):
            wanted = {one.id for one in group}
            sentences = chain(passages([line for _, line in now], source), passages(then, source))
            ids.update(line.id for lines in sentences if any(one.id in wanted for one in lines) for line in lines)
    return ids


def characters_sent(project: Project, wanted: list[Segment], source: str, translator: str) -> int:
    """How much text the translator is given. A sentence goes whole, even if somebody wrote some of its lines."""
    if not (is_remote(translator) and joins_lines(translator)):
        return sum(len(segment.source_text) for segment in wanted)
    ids = {segment.id for segment in wanted}
    sentences = passages([line for _, line in source_lines(project)], source)
    return sum(len(joined(lines, source).text) for lines in sentences if any(one.id in ids for one in lines))


def _readable(text: str) -> str:
    return run_on(without_direction_marks(text))


def _follows_on(before: Segment, segment: Segment) -> bool:
    """Whether one person says the two in one breath or nearly, and the dub is to say both."""
    return (
        (before.speaker_id, before.language) == (segment.speaker_id, segment.language)
        and -_MOST_OVERLAP_MS <= segment.spoken_start_ms - before.spoken_end_ms <= _LONGEST_PAUSE_MS
        and all(speakable(one.source_text) and not one.keep_original for one in (before, segment))
    )
