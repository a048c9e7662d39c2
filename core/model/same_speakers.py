"""Which of a project's speakers the speakers of a new transcript of the same sound are."""

from collections import Counter
from collections.abc import Iterable, Mapping

from core.model.segment import Line, SpeakerId

_RIVAL_SHARE = 0.5
"""A new speaker may be an old one with whom they share at least this part of what they share with any other."""


def same_by_time(old: Iterable[Line], new: Iterable[tuple[int, int, int]]) -> dict[int, SpeakerId]:
    """The old speaker of each new one who has one. `new` holds each line's start, end and speaker's number.

    In one sound, the voice that is heard at a given time is the same voice, however the speakers were numbered.
    """
    waiting = sorted(old, key=lambda line: -line.spoken_start_ms)
    shared_ms, near = Counter[tuple[int, SpeakerId]](), list[Line]()
    for start_ms, end_ms, number in sorted(new):
        while waiting and waiting[-1].spoken_start_ms < end_ms:
            near.append(waiting.pop())
        near = [line for line in near if line.spoken_end_ms > start_ms]
        for line in near:
            shared_ms[number, line.speaker_id] += max(
                min(end_ms, line.spoken_end_ms) - max(start_ms, line.spoken_start_ms), 0
            )
    most: dict[int, int] = {}
    pairs = [
        (pair, ms) for pair, ms in shared_ms.most_common() if ms and ms >= _RIVAL_SHARE * most.setdefault(pair[0], ms)
    ]
    return best_pairs(dict(pairs))


def best_pairs(scores: Mapping[tuple[int, SpeakerId], float]) -> dict[int, SpeakerId]:
    """Pairs new speakers with old ones, the highest score first, and each at most once."""
    same: dict[int, SpeakerId] = {}
    for number, speaker_id in sorted(scores, key=lambda pair: -scores[pair]):
        if number not in same and speaker_id not in same.values():
            same[number] = speaker_id
    return same
