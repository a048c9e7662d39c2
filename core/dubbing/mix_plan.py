"""A dub as the sound that the media code makes of it, for the preview and the export alike."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from pathlib import Path

from core.engines.providers.registry import is_remote
from core.media.plans import MixPlan, PlacedRecording, Span
from core.model.delivery import Delivery, deliver
from core.model.lyrics import is_sung
from core.model.project import Project
from core.model.review import translation_problem
from core.model.segment import Segment
from core.model.speech import speakable
from core.model.timing import timing
from core.store.recordings import Recordings

_START = attrgetter("start_ms")
_WORD_EDGE_MS = 80


def mix_plan(project: Project, source: Path, store: Recordings, allowance: int | None) -> MixPlan:
    """A line without a recording keeps its original sound in `duck`."""
    recordings, settings = store.of(project), project.settings
    placed, speech = [], []
    kept: list[Span] = []
    songs: list[Span] = []
    for row in project.segments.rows(0, allowance):
        spoken = Span(row.spoken_start_ms, row.spoken_end_ms)
        address = recordings.address(row)
        if address and (recording := recordings.measure(address)):
            part = project.dub.part(row.speaker_id)
            # A voice on the device was recorded at its shift, and a person's own take has none.
            shift = part.pitch_shift if is_remote(part.voice) and not row.own_take else 0.0
            placed.append(_placed(row, recordings.path(address), deliver(row, recording), shift))
            speech.append(spoken)
        elif row.keep_original or translation_problem(row) == "translationFailed":
            (songs if is_sung(row.source_text) else kept).append(spoken)
        elif row.target_text.strip() and not address and speakable(row.source_text):
            speech.append(spoken)  # It is translated as something unspoken, such as "(sighs)".
    speech.sort(key=_START)
    return MixPlan(
        source,
        settings.audio_track,
        settings.source.duration_ms,
        settings.audio_mode,
        tuple(placed),
        tuple(speech),
        tuple(sorted([*kept, *_between_speech(songs, speech)], key=_START)),
        store.cache(project.id),
        settings.duck_db,
        settings.dub_gain_db,
        settings.background,
    )


def _between_speech(songs: Sequence[Span], speech: Sequence[Span]) -> Iterator[Span]:
    """The parts of the songs with no dubbed dialogue over them, which would otherwise be heard in both languages."""
    latest_ends_ms = list(accumulate((span.end_ms + _WORD_EDGE_MS for span in speech), max))
    for song in songs:
        start_ms = song.start_ms
        for index in range(bisect(latest_ends_ms, start_ms), bisect(speech, song.end_ms, key=_START)):
            if start_ms < (end_ms := speech[index].start_ms - _WORD_EDGE_MS):
                yield Span(start_ms, end_ms)
            start_ms = latest_ends_ms[index]
        if start_ms < song.end_ms:
            yield Span(start_ms, song.end_ms)


def _placed(segment: Segment, path: Path, delivery: Delivery, pitch_shift: float) -> PlacedRecording:
    hurry, recording = timing(segment, delivery.duration_ms).applied_acceleration, delivery.recording
    rests = zip(recording.pauses, delivery.rests_ms, strict=True)
    return PlacedRecording(
        path,
        segment.start_ms,
        recording.duration_ms,
        round(delivery.stretch * hurry, 6),
        tuple((sum(pause) // 2, round(rest_ms / hurry)) for pause, rest_ms in rests if rest_ms),
        segment.gain_db,
        Span(segment.spoken_start_ms, segment.spoken_end_ms),
        pitch_shift,
    )
