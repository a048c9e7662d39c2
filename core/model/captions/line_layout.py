"""The captions of one line.

Every word is shown once and in order. Breaks come from the person who moved them, else from the subtitle file that the
text came from, else from the text's phrases and the voice's pauses.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from core.model.caption_style import Limits, script_limits
from core.model.captions.direction import keep_direction
from core.model.captions.division import LONGEST_CAPTION_MS, UNNOTICED_PAUSE_MS, Division, divided
from core.model.captions.moved_breaks import moved_breaks
from core.model.captions.pacing import ESTIMATED, SpeechTiming, WordTimes, display_times
from core.model.captions.track import Caption
from core.model.captions.words import Words, columns, tidy
from core.model.captions.wrapping import in_two_lines, wrap, wrapped
from core.model.phrases import BETWEEN_WORDS, INSIDE_A_PHRASE
from core.model.segment import ImportedCue

_SHARE_OF_ROOM = 0.85
"""The source text can't break exactly where its translation does, so a bilingual caption leaves it some room."""


class Wording(NamedTuple):
    """A line's text in one language."""

    text: str
    language: str
    limits: Limits
    breaks: str = ""
    is_source: bool = False

    @property
    def is_cramped(self) -> bool:
        """Whether the picture or the style leaves shorter lines than the script usually has."""
        return self.limits.line_length < script_limits(self.language).line_length


def spoken_captions(wording: Wording, second: Wording | None, speech: SpeechTiming, deadline_ms: int) -> list[Caption]:
    """Captions that follow the speech, and are gone by the deadline."""
    text, limits, speech = tidy(wording.text), wording.limits, speech.ending_by(deadline_ms)
    width, widest = columns(text), _widest(wording, second)
    may_be_one = not wording.breaks and width <= (widest or width) and _is_one_breath(speech)
    if may_be_one and width <= limits.columns:
        return _with_second(_alone((text,), width, speech, limits, deadline_ms), second)
    words = Words(text, wording.language, finely=bool(wording.breaks))
    if may_be_one and width <= 2 * limits.columns + 1 and limits.line_count > 1:
        wrapping = in_two_lines(words, 0, len(words), limits.columns)
        if wrapping and wrapping[0] <= BETWEEN_WORDS:  # Most lines are settled here, without a search.
            lines = next(_lines(words, [wrapping[1]]))
            return _with_second(_alone(lines, sum(map(columns, lines)), speech, limits, deadline_ms), second)
    times = WordTimes(words, speech, wording.is_source)
    if not (division := _as_moved(words, wording, times, deadline_ms)):
        # Where the line was joined from several cues, its captions change when they did.
        edges = (at for at, pause in times.pauses.items() if pause.ends_cue and words.costs[at - 1] < INSIDE_A_PHRASE)
        runs = pairwise((0, *edges, len(words)))
        division = [lines for run in runs for lines in divided(words, *run, times, limits, deadline_ms, widest)]
    return _with_second(_timed(words, division, times, limits, deadline_ms), second)


def imported_captions(wording: Wording, second: Wording | None, cues: Sequence[ImportedCue]) -> list[Caption]:
    """The cues with their own times. One is divided only where short lines would make it far too tall."""
    captions, limits, start = [], wording.limits, 0
    for cue in cues:
        text, start = wording.text[start : cue.text_end], cue.text_end
        lines = wrap(text, wording.language, limits.columns)
        if len(lines) > limits.line_count + 1 and wording.is_cramped:
            speech = SpeechTiming(cue.start_ms, cue.end_ms, ())
            captions += spoken_captions(wording._replace(text=text, breaks=""), None, speech, cue.end_ms)
        else:
            captions.append(Caption(cue.start_ms, cue.end_ms, tuple(lines)))
    return _with_second(captions, second)


def _is_one_breath(speech: SpeechTiming) -> bool:
    breaks = [one for one in speech.pauses if one.ends_cue or one.end_ms - one.start_ms > UNNOTICED_PAUSE_MS]
    return not breaks and speech.end_ms - speech.start_ms <= LONGEST_CAPTION_MS


def _alone(lines: tuple[str, ...], width: int, speech: SpeechTiming, limits: Limits, deadline_ms: int) -> list[Caption]:
    start_ms, end_ms, reading_ms = speech.start_ms, speech.end_ms, limits.reading_ms(width)
    if end_ms - start_ms < max(reading_ms, limits.least_duration_ms):
        end_ms = display_times([(start_ms, end_ms, reading_ms)], limits.least_duration_ms, deadline_ms)[0][1]
    return [Caption(start_ms, end_ms, lines)]


def _as_moved(words: Words, wording: Wording, times: WordTimes, deadline_ms: int) -> Division:
    """The breaks that somebody placed. A caption of theirs that a cramped picture can't hold is laid out again."""
    if not wording.breaks or (moved := moved_breaks(wording.breaks, words.text)) is None:
        return []
    stops = {words.stop_at(index): ends_caption for index, ends_caption in moved.items()} | {len(words): True}
    division: Division = []
    first, lines = 0, list[int]()
    for stop, ends_caption in sorted(stops.items()):
        lines.append(stop)
        if ends_caption:
            is_too_wide = any(words.width(*line) > wording.limits.columns for line in pairwise((first, *lines)))
            if is_too_wide and wording.is_cramped:
                division += divided(words, first, stop, times, wording.limits, deadline_ms)
            else:
                division.append(tuple(lines))
            first, lines = stop, []
    return division


def _timed(words: Words, division: Division, times: WordTimes, limits: Limits, deadline_ms: int) -> list[Caption]:
    spoken = [
        (times.starts_ms[first], times.ends_ms[stop - 1], limits.reading_ms(words.width(first, stop)))
        for first, stop in pairwise((0, *(stops[-1] for stops in division)))
    ]
    spans = display_times(spoken, limits.least_duration_ms, deadline_ms)
    return [Caption(*span, lines) for span, lines in zip(spans, _lines(words, division), strict=True)]


def _lines(words: Words, division: Division) -> Iterator[tuple[str, ...]]:
    runs = pairwise((0, *(stop for stops in division for stop in stops)))
    lines = iter(keep_direction([words.said(first, stop) for first, stop in runs]))
    return (tuple(islice(lines, len(stops))) for stops in division)


def _widest(wording: Wording, second: Wording | None) -> int | None:
    """How much of the translation one caption may hold, if the same share of the source text is to fit under it."""
    if not second or (width := columns(second.text)) <= second.limits.columns:
        return None
    room = second.limits.columns * second.limits.line_count
    return max(1, round(_SHARE_OF_ROOM * room * columns(wording.text) / width))


def _with_second(captions: list[Caption], second: Wording | None) -> list[Caption]:
    """The source text shared out under the captions. If it has too few words for all, its last ones stay up."""
    if not second:
        return captions
    words, lengths = Words(tidy(second.text), second.language), [len(one.text) + 1 for one in captions]
    *ends, total = accumulate(lengths)
    stops = words.breaks_near([end / total for end in ends], ESTIMATED)
    runs = pairwise((0, *filter(None, stops), len(words)))
    parts = list(_lines(words, [wrapped(words, *run, second.limits.columns)[1] for run in runs]))
    numbers = accumulate(map(bool, stops), initial=0)
    return [one._replace(second_lines=parts[number]) for one, number in zip(captions, numbers, strict=True)]
