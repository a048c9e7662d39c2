"""Who speaks when: voiceprints find the people, and each word goes to the one whose timbre it has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from core.engines.transcribe.clustering import frame_owners, group_people, group_sums
from core.engines.transcribe.sentences import Word, break_after, ends_sentence
from core.engines.transcribe.timbres import SpeakerTimbres, Timbres
from core.engines.transcribe.voiceprints import Voiceprints, unit
from core.media.samples import Samples

_PAUSE_MS = 250
_TIMBRE_WEIGHT = 0.3
_CELL_MS = 200
# The evidence that a change of speaker needs, by where it falls.
_BETWEEN_SENTENCES, _BETWEEN_CLAUSES, _WITHIN_CLAUSE = 0.03, 0.3, 0.9
_WITHIN_SPEECH = 0.2


@dataclass(frozen=True, slots=True)
class Speakers:
    spans_ms: np.ndarray
    likeness: Samples
    """The cosine of each voiceprint with each speaker. Speakers are in order of first appearance."""
    pitches_hz: tuple[float | None, ...]
    timbres: SpeakerTimbres | None = None
    """None where there is only one speaker."""

    def label(self, words: Sequence[Word]) -> list[Word]:
        """The likeliest run of speakers, given that a change is common between sentences and rare within a clause."""
        if len(self.pitches_hz) == 1 or not words:
            return list(words)
        evidence = np.array([self.evidence(word.start_ms, word.end_ms) for word in words])
        speakers = likeliest_run(evidence, [_cost_of_change(*pair) for pair in pairwise(words)])
        return [replace(word, speaker=speaker) for word, speaker in zip(words, speakers, strict=True)]

    def of_frames(self, timbres: Timbres) -> np.ndarray:
        """Each frame's speaker, by the sound alone."""
        if self.timbres is None:
            return np.zeros(len(timbres.times_ms), int)
        cells, cell_of = np.unique(timbres.times_ms // _CELL_MS, return_inverse=True)
        evidence = np.array([self.evidence(cell * _CELL_MS, (cell + 1) * _CELL_MS) for cell in cells.tolist()])
        costs = np.where(np.diff(cells) > 1, _BETWEEN_SENTENCES / 2, _WITHIN_SPEECH)
        return np.array(likeliest_run(evidence, costs.tolist()))[cell_of]

    def evidence(self, start_ms: int, end_ms: int) -> np.ndarray:
        """How well each speaker fits a span about as long as a word. The evidence of several spans can be added up."""
        if self.timbres is None:
            return np.zeros(1)
        first = np.searchsorted(self.spans_ms[:, 1], start_ms)
        near = slice(max(first - 1, 0), np.searchsorted(self.spans_ms[:, 0], end_ms) + 1)
        starts, stops = self.spans_ms[near].T
        # The voiceprints that cover the span count, and most of all those that are centred on it.
        overlap = np.maximum(np.minimum(stops, end_ms) - np.maximum(starts, start_ms), 0) + 1e-3
        weights = overlap / (1 + ((starts + stops - start_ms - end_ms) / 600) ** 2)
        likeness = np.average(self.likeness[near], axis=0, weights=weights) * max(end_ms - start_ms, 50) / 1000
        return np.asarray(likeness + _TIMBRE_WEIGHT * self.timbres.evidence(start_ms, end_ms))


def find_speakers(prints: Voiceprints, count: int | None) -> Speakers:
    """With a `count`, it finds that many speakers, unless there is too little speech to divide."""
    people = group_people(prints, count)
    found = int(people.max(initial=0)) + 1
    pitches = tuple(median_pitch(prints.pitches_hz[people == person]) for person in range(found))
    if found == 1:
        return Speakers(prints.spans_ms, np.ones((len(people), 1), np.float32), pitches)
    timbres = SpeakerTimbres(prints.timbres, frame_owners(prints.timbres, prints.spans_ms, people), found)
    rough = Speakers(prints.spans_ms, prints.vectors @ unit(group_sums(prints.vectors, people)).T, pitches, timbres)
    # The voiceprints gave each short reply to the speaker around it, so the timbres are learnt again without those.
    return replace(rough, timbres=SpeakerTimbres(prints.timbres, rough.of_frames(prints.timbres), found))


def likeliest_run(evidence: np.ndarray, costs: Sequence[float]) -> list[int]:
    """The Viterbi path: a speaker for each row of evidence, where `costs` are those of a change after each row.

    A cost below zero asks for a change.
    """
    everyone = np.arange(evidence.shape[1])
    totals, origins = evidence[0], []
    for row, cost in zip(evidence[1:], costs, strict=True):
        moves = totals[:, None] - np.where(everyone[:, None] == everyone, 0, cost)
        origins.append(moves.argmax(axis=0))
        totals = moves.max(axis=0) + row
    speakers = [int(totals.argmax())]
    for origin in reversed(origins):
        speakers.append(int(origin[speakers[-1]]))
    return speakers[::-1]


def median_pitch(pitches_hz: Samples) -> float | None:
    known = pitches_hz[~np.isnan(pitches_hz)]
    return round(float(np.median(known)), 1) if len(known) else None


def _cost_of_change(word: Word, following: Word) -> float:
    if ends_sentence(word, following):
        return _BETWEEN_SENTENCES
    is_break = break_after(word.text) or following.start_ms - word.end_ms >= _PAUSE_MS
    return _BETWEEN_CLAUSES if is_break else _WITHIN_CLAUSE
