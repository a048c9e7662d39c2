"""Which lines need attention, and what to do about each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from core.messages import mark, tr
from core.model.project import Project
from core.model.segment import Segment
from core.model.speech import speakable
from core.model.terms import phrase_pattern
from core.model.timing import NATURAL_ACCELERATION, timing

VoicingState = Literal["empty", "needsVoice", "voiced"]
Problem = Literal["untranslated", "unvoiced", "overrunning", "tooFast", "doubtful", "glossaryMissed"]

_WORDS: dict[Problem, tuple[str, str]] = {
    "untranslated": (mark("Not translated"), mark("Translate the line, write its translation, or keep its original.")),
    "unvoiced": (mark("Needs a voice"), mark("Voice the line.")),
    "overrunning": (mark("Runs over"), mark("Shorten the translation, or give the line a longer window.")),
    "tooFast": (mark("Too fast"), mark("Even out the pace, or shorten the translation.")),
    "doubtful": (mark("May be misheard"), mark("Listen to the original, and correct or confirm the source text.")),
    "glossaryMissed": (mark("Glossary missed"), mark("Use the glossary's wording in the translation.")),
}


@dataclass(frozen=True, slots=True)
class Voicing:
    state: VoicingState
    """`empty` when there is nothing to say, which includes a line that keeps its original sound."""
    duration_ms: int | None = None


def title(problem: Problem) -> str:
    return tr(_WORDS[problem][0])


def remedy(problem: Problem) -> str:
    return tr(_WORDS[problem][1])


def untranslated(segment: Segment) -> bool:
    wordless = not (segment.target_text.strip() or segment.spoken_text.strip())
    return wordless and not segment.keep_original and bool(speakable(segment.source_text))


def reviewer(project: Project, voicing: Callable[[Segment], Voicing]) -> Callable[[Segment], list[Problem]]:
    """A function from a line to its problems, the gravest first."""
    pairs = [(term, term) for term in project.settings.terms]
    pairs += [(entry.source, entry.target) for entry in project.settings.glossary]
    wordings = {source.lower(): target.casefold() for source, target in pairs}
    pattern = phrase_pattern(tuple(source for source, _ in pairs))

    def problems(segment: Segment) -> Iterator[Problem]:
        found = voicing(segment)
        if untranslated(segment):
            yield "untranslated"
        elif found.state == "needsVoice":
            yield "unvoiced"
        elif found.duration_ms:
            fit = timing(segment, found.duration_ms)
            if fit.overrun_ms:
                yield "overrunning"
            elif fit.applied_acceleration > NATURAL_ACCELERATION:
                yield "tooFast"
        if segment.doubtful:
            yield "doubtful"
        if wordings and (target := segment.target_text.casefold()):
            expected = (wordings.get(phrase.lower(), "") for phrase in pattern.findall(segment.source_text))
            if any(wording not in target for wording in expected):
                yield "glossaryMissed"

    return lambda segment: list(problems(segment))
