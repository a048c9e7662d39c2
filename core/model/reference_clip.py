"""A speaker's reference clip: which of their lines may be in it, and which are by default.

Only a line that the speaker has to themselves may be, whatever `Speaker.reference` says, so no edit and no project
file can put anyone else's speech into a sample.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from core.errors import Code, DubroomError, invalid
from core.messages import tr
from core.model.lyrics import is_spoken
from core.model.project import Project
from core.model.segment import Line, SpeakerId
from core.model.spans import Spans
from core.model.speech import speakable

SHORTEST_MS, LONGEST_MS = 10_000, 20_000
NOISY_DB = 22.0
"""Speech that is less than this far above its quietest moments has music or noise under it."""
_SHORTEST_LINE_MS = 800
_AS_CLEAN_DB = 6.0


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A line, or the start of one that is longer than a clip."""

    start_ms: int
    end_ms: int
    text: str
    clarity_db: float = 0.0
    """How far the speech is above its quietest moments."""
    is_clipped: bool = False

    @property
    def span(self) -> tuple[int, int]:
        return self.start_ms, self.end_ms

    @property
    def duration_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def is_noisy(self) -> bool:
        return self.clarity_db < NOISY_DB


def length_ms(excerpts: Iterable[Excerpt]) -> int:
    return sum(one.duration_ms for one in excerpts)


def own_excerpts(project: Project, speaker_id: int) -> list[Excerpt]:
    """The speaker's spoken lines that no other line overlaps, in time order and not yet measured."""
    lines = sorted(project.transcript.values(), key=lambda line: line.spoken_start_ms)
    starts = [line.spoken_start_ms for line in lines]
    latest_ends = list(accumulate((line.spoken_end_ms for line in lines), max, initial=0))
    found = []
    for index, line in enumerate(lines):
        is_alone = latest_ends[index] <= line.spoken_start_ms and bisect_left(starts, line.spoken_end_ms) == index + 1
        if line.speaker_id == speaker_id and is_alone and is_spoken(line.source_text):
            found.append(_excerpt(line, project.settings.source.duration_ms))
    return [one for one in found if one.duration_ms >= _SHORTEST_LINE_MS]


def cleanest(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """The cleanest 10 to 20 s in time order, or nothing. Beyond 10 s, only lines that are about as clean are added."""
    ranked = sorted(excerpts, key=lambda one: (one.is_clipped, -one.clarity_db))
    taken: list[Excerpt] = []
    for one in ranked:
        if length_ms(taken) >= SHORTEST_MS:
            if one.is_clipped or one.is_noisy or one.clarity_db < taken[0].clarity_db - _AS_CLEAN_DB:
                break
            if length_ms([*taken, one]) <= LONGEST_MS:
                taken.append(one)
        else:
            # A line that doesn't fit beside less than 10 s is long enough alone.
            taken = [*taken, one] if length_ms([*taken, one]) <= LONGEST_MS else [one]
    return sorted(taken, key=lambda one: one.start_ms) if length_ms(taken) >= SHORTEST_MS else []


def among(excerpts: Sequence[Excerpt], spans: Spans) -> list[Excerpt]:
    """The excerpts at these spans, or nothing if edits have left too little of them for a clip."""
    wanted = set(spans)
    found = [one for one in excerpts if one.span in wanted]
    return found if SHORTEST_MS <= length_ms(found) <= LONGEST_MS else []


def required_among(excerpts: Sequence[Excerpt], spans: Spans) -> list[Excerpt]:
    found = among(excerpts, spans)
    if not found or len(found) != len(spans):
        raise invalid("spans", tr("A sample is 10 to 20 s of lines that the speaker has to themselves. Choose again."))
    return found


def too_little_speech(name: str, excerpts: Sequence[Excerpt]) -> DubroomError:
    message = tr(
        "A clone needs 10 s of {name} speaking alone, and this video has {seconds} s. Check which lines are theirs, or "
        "choose a ready-made voice.",
        name=name,
        seconds=length_ms(excerpts) // 1000,
    )
    return DubroomError(Code.NO_SPEECH, message)


def speaker_at(project: Project, spans: Spans) -> SpeakerId | None:
    """Who speaks for more than half of these spans. Unlike a speaker's id or name, this survives a new transcript."""
    spoken_ms: dict[SpeakerId, int] = {}
    for line in project.transcript.values():
        shared = (min(end, line.spoken_end_ms) - max(start, line.spoken_start_ms) for start, end in spans)
        spoken_ms[line.speaker_id] = spoken_ms.get(line.speaker_id, 0) + sum(ms for ms in shared if ms > 0)
    half_ms = sum(end - start for start, end in spans) / 2
    return next((key for key, ms in spoken_ms.items() if ms > half_ms), None)


def _excerpt(line: Line, duration_ms: int) -> Excerpt:
    start_ms, text = line.spoken_start_ms, line.source_text
    end_ms = min(line.spoken_end_ms, duration_ms, start_ms + LONGEST_MS)
    if end_ms < line.spoken_end_ms:
        share = (end_ms - start_ms) / (line.spoken_end_ms - start_ms)
        for pause in line.pauses:
            if start_ms + SHORTEST_MS <= pause.start_ms <= min(duration_ms, start_ms + LONGEST_MS):
                end_ms, share = pause.start_ms, pause.share
        cut = round(share * len(text))
        text = text[: cut + 1].rpartition(" ")[0] or text[:cut]
    return Excerpt(start_ms, end_ms, speakable(text))
