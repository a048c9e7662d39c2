"""What a line still lacks, and which lines need attention. Review, Dub and export all ask here, so they agree."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from core.messages import mark, tr
from core.model.captions.layout import readability_check
from core.model.delivery import Delivery
from core.model.glossary import WORD_OR_SIGN, folded, phrase_pattern, wordings_of
from core.model.phrases import SENTENCE_END
from core.model.project import Project
from core.model.segment import Segment
from core.model.speech import speakable
from core.model.timing import LONGEST_EARLY_MS, NATURAL_ACCELERATION, early_ms, timing
from core.model.verdict import Verdict

VoicingState = Literal["empty", "needsVoice", "voiced", "takeMissing"]
Problem = Literal[
    "untranslated",
    "translationFailed",
    "outdated",
    "unvoiced",
    "takeMissing",
    "takeOutdated",
    "misread",
    "overrunning",
    "tooFast",
    "endsEarly",
    "doubtful",
    "glossaryMissed",
    "commented",
    "hardToRead",
]

_TAKE_REMEDIES: dict[Problem, str] = {
    "misread": mark("Listen to the take, and record it again or accept the line."),
    "overrunning": mark("Record a shorter take, or give the line a longer window."),
    "tooFast": mark("Even out the pace, or record a shorter take."),
    "endsEarly": mark("Record a longer take, or end the line's window sooner."),
}
"""Other words would not change the sound of an own take."""
_WORDS: dict[Problem, tuple[str, str]] = {
    "untranslated": (mark("Not translated"), mark("Translate the line, write its translation, or keep its original.")),
    "translationFailed": (
        mark("Translation failed"),
        mark("The line keeps its original sound. Translate it again, or write its translation."),
    ),
    "outdated": (
        mark("Outdated"),
        mark("The source text has changed. Correct or confirm the translation, or translate the line again."),
    ),
    "unvoiced": (mark("Needs a voice"), mark("Voice the line.")),
    "takeMissing": (
        mark("Take missing"),
        mark("The file of its own take is missing or damaged. Record or import it again, or remove the take."),
    ),
    "takeOutdated": (
        mark("Take outdated"),
        mark("The words have changed. Listen to the take, and confirm, replace or remove it."),
    ),
    "misread": (mark("Misread"), mark("Make a new take, respell the word in the spoken text, or accept the line.")),
    "overrunning": (mark("Runs over"), mark("Shorten the translation, or give the line a longer window.")),
    "tooFast": (mark("Too fast"), mark("Even out the pace, or shorten the translation.")),
    "endsEarly": (mark("Ends early"), mark("Lengthen the translation, or end the line's window sooner.")),
    "doubtful": (mark("May be misheard"), mark("Listen to the original, and correct or confirm the source text.")),
    "glossaryMissed": (mark("Glossary missed"), mark("Use the glossary's wording in the translation.")),
    "commented": (mark("Has a comment"), mark("Act on the comment, then clear it or approve the line.")),
    "hardToRead": (
        mark("Caption hard to read"),
        mark("Shorten the text, move a caption break, or give the line more time."),
    ),
}
_SENTENCE_REACH = 5
"""How many lines away a translator may have put a line's words."""
_ENDING_LENGTH = 8
"""A sentence's stop, and any quotation marks after it, lie within this many characters of its end."""


class Voicing(NamedTuple):
    state: VoicingState
    """The state is `empty` when there is nothing to say, which includes a line that keeps its original sound."""
    delivery: Delivery | None = None
    verdict: Verdict | None = None
    """None until the recording has been checked against these words."""

    @property
    def duration_ms(self) -> int | None:
        """How long the line takes before its window hurries it."""
        return self.delivery.duration_ms if self.delivery else None


def title(problem: Problem) -> str:
    return tr(_WORDS[problem][0])


def remedy(problem: Problem, segment: Segment) -> str:
    return tr(_TAKE_REMEDIES[problem]) if problem in _TAKE_REMEDIES and heard_take(segment) else tr(_WORDS[problem][1])


def text_to_speak(segment: Segment, respell: Callable[[str], str]) -> str:
    """What the line's voice is given, or "" if it says nothing. `respell` applies the glossary's pronunciations."""
    if segment.keep_original or segment.own_take:
        return ""
    return speakable(segment.spoken_text.strip() or respell(segment.target_text))


def words_of(segment: Segment) -> str:
    """What a person who records the line has to say."""
    return speakable(segment.spoken_text.strip() or segment.target_text)


def heard_take(segment: Segment) -> str:
    """The address of the line's own take, unless it has none or keeps its original sound for now."""
    return "" if segment.keep_original else segment.own_take


def take_is_outdated(segment: Segment) -> bool:
    return bool(heard_take(segment)) and not _have_same_words(segment.take_text, words_of(segment))


def translation_problem(segment: Segment) -> Problem | None:
    """What the line lacks of a translation that is right for its source text."""
    if segment.has_words:
        return None if _is_of_this_source(segment) else "outdated"
    if segment.keep_original or not speakable(segment.source_text):
        return None
    return "translationFailed" if segment.author == "engine" and _is_of_this_source(segment) else "untranslated"


def lack(project: Project, segment: Segment, voicing: Callable[[Segment], Voicing]) -> Problem | None:
    """The first thing that the line needs before it can be heard in the dub."""
    if heard_take(segment):
        # It is heard whether or not anybody has written down what it says.
        is_outdated = translation_problem(segment) == "outdated"
        return "takeMissing" if voicing(segment).state == "takeMissing" else "outdated" if is_outdated else None
    if not (segment.source_text.strip() or segment.has_words or segment.keep_original):
        # A line that was written in another language alone has no source text, and no translator will fill it in.
        rows = (dub.rows.get(segment.id) for dub in project.dubs.values())
        return "untranslated" if any(row and speakable(row.spoken_text or row.target_text) for row in rows) else None
    return translation_problem(segment) or ("unvoiced" if voicing(segment).state == "needsVoice" else None)


def awaits_translator(segment: Segment) -> bool:
    """Whether Dub translates the line. What a person or an assistant wrote waits for them, even when it is outdated."""
    if segment.approved:
        return False
    if segment.has_words:
        return segment.author == "engine" and translation_problem(segment) is not None
    # A cue such as "(music)" lacks nothing, but Dub copies it so that the translated captions are whole.
    return bool(segment.source_text.strip()) and not segment.keep_original


def reviewer(project: Project, voicing: Callable[[Segment], Voicing]) -> Callable[[Segment], list[Problem]]:
    """A function from a line to its problems, the gravest first."""
    wordings = wordings_of(project.settings.terms, project.dub.glossary)
    pattern = phrase_pattern(tuple(wordings))
    is_hard_to_read = readability_check(project, lambda segment: voicing(segment).delivery)

    def misses_a_wording(segment: Segment) -> bool:
        source, target = folded(segment.source_text), segment.target_text.casefold()
        for start, end in pattern.spans(source):
            wording = wordings.get(source[start:end], "")
            if wording not in target and wording not in _with_its_sentence(project, segment).casefold():
                return True
        return False

    def problems(segment: Segment) -> Iterator[Problem]:
        found = voicing(segment)
        if lacking := lack(project, segment, lambda _: found):
            yield lacking
        elif segment.own_take and (unwritten := translation_problem(segment)):
            yield unwritten  # Its subtitle still needs words.
        if segment.own_take and take_is_outdated(segment) and lacking != "takeMissing":
            yield "takeOutdated"
        if found.verdict and found.verdict.outcome == "misread":
            yield "misread"
        if not lacking and (duration_ms := found.duration_ms):
            fit = timing(segment, duration_ms)
            if fit.overrun_ms:
                yield "overrunning"
            elif fit.applied_acceleration > NATURAL_ACCELERATION:
                yield "tooFast"
            elif early_ms(segment, fit) > LONGEST_EARLY_MS:
                yield "endsEarly"
        if segment.doubtful:
            yield "doubtful"
        if wordings and segment.target_text and misses_a_wording(segment):
            yield "glossaryMissed"
        if segment.comment and not segment.approved:
            yield "commented"
        if is_hard_to_read(segment, found.delivery):
            yield "hardToRead"

    return lambda segment: list(problems(segment))


def _with_its_sentence(project: Project, segment: Segment) -> str:
    """The line's translation, with those of its sentence's other lines, which may have got some of its words."""
    rows, lines = project.dubs[project.language].rows, project.transcript

    def runs_on(position: int) -> bool:
        first, second = lines[rows.ordered[position].id], lines[rows.ordered[position + 1].id]
        # Subtitles carry a sentence over to the next cue with dots.
        ending = first.source_text.rstrip().removesuffix("...").removesuffix("…")[-_ENDING_LENGTH:]
        return first.speaker_id == second.speaker_id and not SENTENCE_END.search(ending)

    first = last = position = rows.position(segment)
    while first > max(0, position - _SENTENCE_REACH) and runs_on(first - 1):
        first -= 1
    while last < min(len(rows.ordered) - 1, position + _SENTENCE_REACH) and runs_on(last):
        last += 1
    return " ".join([row.target_text for row in rows.ordered[first : last + 1]])


def _is_of_this_source(segment: Segment) -> bool:
    return _have_same_words(segment.translated_from, segment.source_text)


def _have_same_words(then: str, now: str) -> bool:
    """Spacing doesn't count, unless it joins or divides words."""
    return then == now or WORD_OR_SIGN.findall(then) == WORD_OR_SIGN.findall(now)
