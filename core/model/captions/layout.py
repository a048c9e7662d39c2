"""A project's captions.

A line's captions depend only on the line and on when its near neighbours start. So the preview and review lay out
just the lines that they need, and get exactly what an export of the whole project does.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from core.model.caption_style import WIDESCREEN, CaptionStyle, Limits, limits_for
from core.model.captions.division import LONGEST_CAPTION_MS
from core.model.captions.imported import unchanged_cues
from core.model.captions.line_layout import Wording, imported_captions, spoken_captions
from core.model.captions.pacing import LONGEST_LINGER_MS, SpeechTiming, speech_of
from core.model.captions.readability import Fault, faults
from core.model.captions.track import Caption, CaptionTrack, together
from core.model.captions.words import columns
from core.model.delivery import Delivery
from core.model.job import SubtitleText
from core.model.project import UNNAMED, Project
from core.model.segment import ImportedCue, Segment

Deliveries = Callable[[Segment], Delivery | None]

_NEIGHBOURS = (1, 2, 3, 4, 5, -1, -2)
"""Lines are in the order of their windows, which may differ a little from the order in which they were spoken."""
_SLIGHT_OVERLAP_MS = 300
"""Two people who overlap by no more than this don't share the screen."""
_TOGETHER_MS = 100
"""Lines that start as close together as this share the screen, whoever speaks them."""
_STRAY_MS = 30_000
"""How far from its window a line's caption is looked for."""
_SLIVER_MS = 250
"""A caption of which a clip's edge leaves less than this would only flash, and is left out."""
_REMEMBERED = 50_000

_TIMES = itemgetter(0, 1)


class _TimedLine(NamedTuple):
    segment: Segment
    wording: Wording
    speech: SpeechTiming
    cues: list[ImportedCue]
    """The imported cues whose times it keeps, if any."""


class Layout:
    """The captions of one state of a project, in one language. It is cheap to make, and remembers what it lays out.

    With `deliveries`, a line follows the dub's voice if it has one. Otherwise it follows the original's. With
    `ends_in_time`, a voice that would run past the video's end starts that much earlier, as it does in such an export.
    `aspect` and `style` replace the project's own.
    """

    def __init__(
        self,
        project: Project,
        text: SubtitleText,
        deliveries: Deliveries | None = None,
        aspect: float | None = None,
        style: CaptionStyle | None = None,
        ends_in_time: bool = False,
    ) -> None:
        self.text, self.style = text, style or project.settings.caption_style
        self.aspect = aspect or project.settings.source.aspect or WIDESCREEN
        self._ends_in_time = ends_in_time
        self.language = project.settings.source_language if text == "source" else project.language
        self._project, self._segments, self._deliveries = project, project.segments, deliveries
        self._limits: dict[str, Limits] = {}
        self._heard: dict[int, _TimedLine | None] = {}
        self._captions: dict[int, list[Caption]] = {}

    def track(self) -> CaptionTrack:
        return self._track(self._each_line())

    def track_between(self, start_ms: int, end_ms: int) -> CaptionTrack:
        """The captions of a clip, with the whole video's times. One that only lingers into the clip is left out."""

        def is_shown(caption: Caption) -> bool:
            left_ms = min(caption.end_ms, end_ms) - max(caption.start_ms, start_ms)
            return left_ms >= min(_SLIVER_MS, (caption.end_ms - caption.start_ms) / 2)

        heard = filter(None, map(self._hear, range(len(self._segments))))
        inside = (one.segment for one in heard if one.speech.start_ms < end_ms and start_ms < one.speech.end_ms)
        return self._track(list(filter(is_shown, self.of(segment))) for segment in inside)

    def of(self, segment: Segment) -> list[Caption]:
        return self._of(self._segments.position(segment))

    def at(self, time_ms: int) -> Caption | None:
        """What is on screen at this time."""
        rows = self._project.dubs[self._project.language].rows
        near = rows.between(time_ms - _STRAY_MS, time_ms + _STRAY_MS)
        first = rows.position(near[0]) if near else 0
        lines = (self._of(at) for at in range(first, first + len(near)) if self._may_show(at, time_ms))
        showing = _in_order([one for one in captions if one.start_ms <= time_ms < one.end_ms] for captions in lines)
        return together(showing, showing[-1].start_ms, min(one.end_ms for one in showing)) if showing else None

    def wording(self, segment: Segment) -> Wording:
        """The text that the line's captions show, or show first. Until it is translated, that is its source text."""
        if self.text == "source" or not segment.target_text.strip():
            return self._source(segment)
        return Wording(segment.target_text, self.language, self._limits_for(self.language), segment.target_breaks)

    def faults(self, segment: Segment) -> frozenset[Fault]:
        """The limits that some caption of the line can't keep to."""
        position = self._segments.position(segment)
        if not (heard := self._hear(position)):
            return frozenset()
        deadline_ms = 0 if heard.cues else self._deadline(position, heard)
        return _faults(heard.wording, heard.speech, tuple(heard.cues), deadline_ms)

    def _track(self, lines: Iterable[list[Caption]]) -> CaptionTrack:
        return CaptionTrack(self.language, tuple(_in_order(lines)), self.style, self.aspect)

    def _each_line(self) -> Iterator[list[Caption]]:
        """It forgets the lines that it has passed, which would otherwise keep the garbage collector busy."""
        for position in range(len(self._segments)):
            yield self._lay_out(position)
            self._heard.pop(position + min(_NEIGHBOURS), None)

    def _may_show(self, position: int, time_ms: int) -> bool:
        if not (heard := self._hear(position)):
            return False
        longest_hold_ms = max(LONGEST_LINGER_MS, heard.wording.limits.least_duration_ms)
        return heard.speech.start_ms <= time_ms <= heard.speech.end_ms + longest_hold_ms

    def _of(self, position: int) -> list[Caption]:
        if (captions := self._captions.get(position)) is None:
            captions = self._captions[position] = self._lay_out(position)
        return captions

    def _lay_out(self, position: int) -> list[Caption]:
        if not (heard := self._hear(position)):
            return []
        segment, wording, speech, cues = heard
        is_bilingual = self.text == "bilingual" and segment.source_text.split() not in ([], wording.text.split())
        second = self._source(segment) if is_bilingual else None
        if cues:
            captions = imported_captions(wording, second, cues)
        else:
            captions = spoken_captions(wording, second, speech, self._deadline(position, heard))
        if len(speakers := self._project.speakers) > 1:
            return [Caption(*one[:4], speakers[segment.speaker_id].name) for one in captions]
        return captions

    def _hear(self, position: int) -> _TimedLine | None:
        if position not in self._heard:
            is_line = 0 <= position < len(self._segments)
            self._heard[position] = self._listen_to(self._segments.at(position)) if is_line else None
        return self._heard[position]

    def _listen_to(self, segment: Segment) -> _TimedLine | None:
        if not (wording := self.wording(segment)).text.strip():
            return None
        cues = [] if wording.breaks else unchanged_cues(segment, wording.text)
        # An imported translation gives way to the voice that reads it. No voice of the dub reads the source text.
        delivery = self._deliveries(segment) if self._deliveries and not (cues and wording.is_source) else None
        if cues and not delivery:
            speech = SpeechTiming(min(cue.start_ms for cue in cues), max(cue.end_ms for cue in cues), ())
            return _TimedLine(segment, wording, speech, cues)
        speech = speech_of(segment, delivery)
        if delivery and self._ends_in_time:
            speech = speech.started_to_end_by(self._project.settings.source.duration_ms)
        return _TimedLine(segment, wording, speech, [])

    def _deadline(self, position: int, heard: _TimedLine) -> int:
        """When the line's last caption must be gone. Only another speaker who talks over it may share the screen."""
        start_ms, end_ms = heard.speech[:2]
        deadline_ms = max(end_ms, self._project.settings.source.duration_ms)
        for step in _NEIGHBOURS:
            other = self._heard.get(position + step) or self._hear(position + step)
            if other and start_ms < (next_ms := other.speech.start_ms) < deadline_ms:
                is_same_speaker = other.segment.speaker_id == heard.segment.speaker_id
                takes_over = is_same_speaker or end_ms - next_ms <= _SLIGHT_OVERLAP_MS
                if next_ms >= end_ms or (takes_over and next_ms - start_ms >= _TOGETHER_MS):
                    deadline_ms = next_ms
        return deadline_ms

    def _source(self, segment: Segment) -> Wording:
        language = segment.language or self._project.settings.source_language
        return Wording(segment.source_text, language, self._limits_for(language), segment.source_breaks, True)

    def _limits_for(self, language: str) -> Limits:
        if language not in self._limits:
            self._limits[language] = limits_for(self.style, language, self.aspect)
        return self._limits[language]


def readability_check(project: Project, deliveries: Deliveries) -> Callable[[Segment, Delivery | None], bool]:
    """A function that tells whether a line with this delivery is hard to read, as it would be exported with the dub."""
    is_transcript = project.language == UNNAMED
    layout = Layout(project, "source" if is_transcript else "translated", deliveries)
    limits = limits_for(layout.style, layout.language, layout.aspect)
    longest, least_ms, reading_ms = limits.columns, limits.least_duration_ms, limits.reading_ms

    def is_hard(segment: Segment, delivery: Delivery | None) -> bool:
        if not (text := segment.source_text if is_transcript else segment.target_text):
            return False
        # Review looks at every line, so one short phrase that has its window to itself is not laid out.
        if delivery:
            has_pauses, heard_ms = bool(delivery.recording.pauses), min(delivery.duration_ms, segment.window_ms)
        else:
            has_pauses, heard_ms = bool(segment.pauses or segment.imported), segment.window_ms * segment.untimed
        is_plain = not (is_transcript or has_pauses or segment.target_breaks or segment.overlap_ms)
        if is_plain and (width := columns(text)) <= longest and max(least_ms, reading_ms(width), 1) <= heard_ms:
            return heard_ms > LONGEST_CAPTION_MS and bool(layout.faults(segment))
        return bool(text.strip() and layout.faults(segment))

    return is_hard


@lru_cache(maxsize=_REMEMBERED)
def _faults(
    wording: Wording, speech: SpeechTiming, cues: tuple[ImportedCue, ...], deadline_ms: int
) -> frozenset[Fault]:
    captions = imported_captions(wording, None, cues) if cues else spoken_captions(wording, None, speech, deadline_ms)
    return frozenset(fault for caption in captions for fault in faults(caption, wording.limits))


def _in_order(lines: Iterable[list[Caption]]) -> list[Caption]:
    """Captions with the very same times become one, as the turns of an imported dialogue were."""
    captions = sorted((caption for line in lines for caption in line), key=_TIMES)
    groups = (list(same) for _, same in groupby(captions, _TIMES))
    return [together(same, *same[0][:2]) if len(same) > 1 else same[0] for same in groups]
