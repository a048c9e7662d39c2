"""Short scenes whose speakers are known word by word, cut from readers' clips and from labelled conversations."""

from dataclasses import dataclass, replace
from itertools import cycle, permutations

import numpy as np

from core.engines.transcribe.sentences import Word
from core.media.decode import SPEECH_RATE
from tests.benchmarks import corpus as media

PER_MS = SPEECH_RATE // 1000


@dataclass(frozen=True)
class Turn:
    start_ms: int
    end_ms: int
    person: str
    is_reply: bool = False
    """It is a sentence of one to three words."""


@dataclass(frozen=True)
class Scene:
    samples: np.ndarray
    words: list[Word]
    turns: list[Turn]


def whole(samples, words, person):
    return Scene(samples, words, [Turn(words[0].start_ms, words[-1].end_ms, person)])


def moved(timed, by_ms):
    return replace(timed, start_ms=timed.start_ms + by_ms, end_ms=timed.end_ms + by_ms)


def excerpt(scene, longest_ms, first=0):
    """As many of a clip's words as fit, from number `first` on, as a sentence with no silence around it."""
    start_ms = scene.words[first].start_ms
    words = [word for word in scene.words[first:] if word.end_ms - start_ms <= longest_ms] or [scene.words[first]]
    words = [moved(word, -start_ms) for word in words]
    words[0] = replace(words[0], text=words[0].text.title())
    words[-1] = replace(words[-1], text=words[-1].text.rstrip(",;:.?!") + ".")
    return whole(scene.samples[start_ms * PER_MS :][: words[-1].end_ms * PER_MS], words, scene.turns[0].person)


def reply(scene, random):
    while True:
        cut = excerpt(scene, random.integers(400, 1100), random.integers(len(scene.words)))
        if len(cut.words) <= 3 and 300 <= cut.words[-1].end_ms <= 1100:
            return replace(cut, turns=[replace(cut.turns[0], is_reply=True)])


def joined(scenes, pauses_ms=(200,)):
    parts, words, turns, at_ms = [], [], [], 0
    for scene, pause_ms in zip(scenes, cycle(pauses_ms)):
        words += [moved(word, at_ms) for word in scene.words]
        turns += [moved(turn, at_ms) for turn in scene.turns]
        length_ms = len(scene.samples) // PER_MS
        parts += [scene.samples[: length_ms * PER_MS], np.zeros(pause_ms * PER_MS, np.float32)]
        at_ms += length_ms + pause_ms
    return Scene(np.concatenate(parts), words, turns)


def by_telephone(scene):
    """One narrow band and one hiss for everybody, which hides much of what told their microphones apart."""
    hertz = np.fft.rfftfreq(len(scene.samples), 1 / SPEECH_RATE)
    band = np.interp(hertz, (200, 350, 3300, 3600), (0, 1, 1, 0))
    narrow = np.fft.irfft(np.fft.rfft(scene.samples) * band, len(scene.samples))
    hiss = np.random.default_rng(0).normal(0, narrow.std() / 30, len(narrow))
    return replace(scene, samples=(narrow + hiss).astype(np.float32))


def half_over_music(scene, music):
    """Music sets in halfway, 12 dB under the speech, which must not pass for a change of speaker."""
    backing = np.resize(music[5 * SPEECH_RATE :], len(scene.samples))
    backing = backing * (scene.samples.std() / backing.std() / 4)
    backing[: len(backing) // 2] = 0
    return replace(scene, samples=scene.samples + backing)


def alone(conversation):
    """For each person with 5 s to themselves, a scene of only their turns."""
    for person in sorted({turn.person for turn in conversation.turns}):
        others = [turn for turn in conversation.turns if turn.person != person]
        parts = []
        for turn in (turn for turn in conversation.turns if turn.person == person):
            words = [word for word in conversation.words if turn.start_ms <= word.start_ms < turn.end_ms - 100]
            shared = (one for one in others if min(one.end_ms, turn.end_ms) - max(one.start_ms, turn.start_ms) > 700)
            if words and not any(shared):
                parts.append(excerpt(whole(conversation.samples, words, person), turn.end_ms - turn.start_ms))
        if sum(len(part.samples) for part in parts) >= 5 * SPEECH_RATE:
            yield joined(parts)


def from_readers(readers, music):
    """Scenes by kind. `readers` holds each reader's clips as scenes. The same scenes come out every time."""
    random = np.random.default_rng(0)
    roar = np.convolve(np.random.default_rng(1).normal(size=len(music)), np.hanning(12), "same").astype(np.float32)

    def some(clips, count):
        return [clips[number] for number in random.permutation(len(clips))[:count]]

    def monologue(clips):
        return joined([excerpt(clip, 7000) for clip in some(clips, random.integers(2, 5))])

    def in_turn(cast, longest_ms):
        return joined([excerpt(some(clips, 1)[0], longest_ms) for clips in cast])

    def dialogue(first, second):
        """Of its four short sentences, three are the other's replies and one is the speaker's own."""
        a, b = iter(some(first, 6)), iter(some(second, 4))
        parts = [excerpt(next(a), 5000), reply(next(b), random), excerpt(next(a), 4000), reply(next(a), random)]
        parts += [excerpt(next(a), 3000), excerpt(next(b), 6000), reply(next(a), random), excerpt(next(b), 4000)]
        parts += [excerpt(next(a), 3000), reply(next(b), random)]
        return joined(parts, random.integers(30, 300, len(parts)).tolist())

    pairs, trios = list(permutations(readers, 2)), list(permutations(readers, 3))
    yield from (("One reader", clip) for clips in readers for clip in clips)
    for scene in map(joined, readers):
        yield from (("One reader for 80 s", one) for one in (scene, by_telephone(scene), half_over_music(scene, music)))
    made = {
        "One reader": [monologue(clips) for clips in readers * 8],
        "Two readers in 15 s": [in_turn(pair, random.integers(3000, 7500)) for pair in pairs * 10],
        "Three readers in 15 s": [in_turn(trio, 5000) for trio in trios * 4],
        "Dialogue with short replies": [dialogue(*pair) for pair in pairs * 4],
    }
    for kind, scenes in made.items():
        yield from ((kind, scene) for scene in scenes)
        yield from ((f"{kind}, by telephone", by_telephone(scene)) for scene in scenes[: len(scenes) // 2])
    for kind in ("One reader", "Dialogue with short replies"):
        yield from ((f"{kind}, half over music", half_over_music(scene, music)) for scene in made[kind][-12:])
    for kind in ("One reader", "Dialogue with short replies"):
        yield from ((f"{kind}, half over noise", half_over_music(scene, roar)) for scene in made[kind][:12])
    scene = joined(media.taking_turns(readers), (500,))
    yield from (("Three readers for 4 min", one) for one in (scene, by_telephone(scene), half_over_music(scene, music)))
