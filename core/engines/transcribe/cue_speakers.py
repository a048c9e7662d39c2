"""Who speaks each line that came from subtitles, by the sound under it. No words are recognised."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.engines.transcribe.cues import CueSpeakers, CueSpeakersRequest, SpokenCue
from core.engines.transcribe.speakers import Speakers, find_speakers, likeliest_run, median_pitch
from core.engines.transcribe.speech import FRAME_MS, scan
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints
from core.media.decode import speech_blocks

_MARGIN_MS = 500  # Speech this near to a cue may be the cue's own. Any other is left out.
_LEAST_SPEECH = 0.1  # With less than this share of the cues' time in speech, they are not subtitles of this sound.
_MOST_SHIFT_MS = 1500
_FEWEST_REPLIES = 3
# The rest are in seconds of speech.
_COST_OF_CHANGE = 0.02
_COST_OF_SHIFT = 0.05
"""Moving a cue by a second costs this much."""
_CERTAIN = 1e6


def hear_cues(request: CueSpeakersRequest) -> Iterator[int | CueSpeakers]:
    """Yields how far it has listened, in milliseconds, and at last the speakers, unless the cues have no speech."""
    wanted = np.zeros((max(cue.end_ms for cue in request.cues) + _MARGIN_MS) // FRAME_MS, np.bool_)
    for cue in request.cues:
        wanted[max(cue.start_ms - _MARGIN_MS, 0) // FRAME_MS : (cue.end_ms + _MARGIN_MS) // FRAME_MS] = True
    parts, first = [], 0
    for frames, found in scan(speech_blocks(request.source, request.audio_track)):
        near = wanted[first : first + len(frames)]
        parts.append(take_voiceprints(frames, found.voiced() & np.pad(near, (0, len(frames) - len(near))), first))
        yield (first := first + len(frames)) * FRAME_MS
        if first >= len(wanted):
            break
    if parts and (speakers := cue_speakers(Voiceprints.join(parts), request.cues, request.speaker_count)):
        yield speakers


def cue_speakers(prints: Voiceprints, cues: Sequence[SpokenCue], count: int | None) -> CueSpeakers | None:
    """`cues` are in time order."""
    spans = np.array([(cue.start_ms, cue.end_ms) for cue in cues])
    if not len(prints.spans_ms) or len(prints.timbres.times_ms) * FRAME_MS < _LEAST_SPEECH * np.diff(spans).sum():
        return None
    spans, seconds = _seconds_heard(prints, find_speakers(prints, count), spans)
    if seconds.shape[1] == 1 and count != 1 and (replies := np.flatnonzero([cue.is_reply for cue in cues])).size:
        # The subtitles tell of a second person. If the voice, divided in two, changes where they say, it was two.
        _, divided = _seconds_heard(prints, find_speakers(prints, 2), spans)
        changes = divided[replies].argmax(axis=1) != divided[replies - 1].argmax(axis=1)
        is_two = changes.sum() >= max(_FEWEST_REPLIES, 0.75 * len(replies))
        # Otherwise the second person was too brief to be heard, and gets the shorter turn of each exchange.
        seconds = divided if is_two else np.hstack([seconds, np.full_like(seconds, -1)])
    people = _people(cues, seconds, count)
    in_cue = prints.spans_ms.mean(axis=1).searchsorted(spans)
    pitches: dict[int, list[np.ndarray]] = {}
    for person, (first, stop) in zip(people, in_cue, strict=True):
        pitches.setdefault(person, []).append(prints.pitches_hz[first:stop])
    return CueSpeakers(people, {person: median_pitch(np.concatenate(own)) for person, own in pitches.items()})


def _seconds_heard(prints: Voiceprints, speakers: Speakers, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cues' spans, moved to where they fit the speech best, and how long each voice is heard in each."""
    voices, times = speakers.of_frames(prints.timbres), prints.timbres.times_ms
    own_times = [times[voices == voice] for voice in range(len(speakers.pitches_hz))]

    def heard(spans: np.ndarray) -> np.ndarray:
        return np.asarray(np.hstack([np.diff(own.searchsorted(spans)) for own in own_times]) * FRAME_MS / 1000)

    def fit(shift_ms: int) -> float:
        return float(heard(spans + shift_ms).max(axis=1).mean() - _COST_OF_SHIFT * abs(shift_ms) / 1000)

    spans = spans + max(range(-_MOST_SHIFT_MS, _MOST_SHIFT_MS + 1, 100), key=fit)
    return spans, heard(spans)


def _people(cues: Sequence[SpokenCue], seconds: np.ndarray, count: int | None) -> tuple[int, ...]:
    """For each cue, a known speaker's id, or a number below zero for somebody new."""
    known = {cue.speaker: np.zeros(seconds.shape[1]) for cue in cues if cue.speaker is not None}
    for cue, row in zip(cues, seconds, strict=True):
        if cue.speaker is not None:
            known[cue.speaker] += row
    # A voice is a known speaker's if it is the main one of their cues. Where several share it, the most heard has it.
    by_length = sorted(known.items(), key=lambda item: item[1].max())
    owners = {int(heard.argmax()): speaker for speaker, heard in by_length if heard.max() > 0}
    strangers = [voice for voice in np.argsort(-seconds.sum(axis=0), kind="stable").tolist() if voice not in owners]
    if count is not None:
        strangers = strangers[: max(count - len(known), 0)]
    everyone = [*known, *(-1 - voice for voice in strangers)]
    voices = {speaker: voice for voice, speaker in owners.items()} | {-1 - voice: voice for voice in strangers}
    evidence = np.stack([seconds[:, voices[one]] if one in voices else np.full(len(cues), -1.0) for one in everyone], 1)
    for cue, row in zip(cues, evidence, strict=True):
        if cue.speaker is not None:
            row[everyone.index(cue.speaker)] += 10 * _CERTAIN
    costs = [-_CERTAIN if cue.is_reply else _COST_OF_CHANGE for cue in cues[1:]]
    return tuple(everyone[column] for column in likeliest_run(evidence, costs))
