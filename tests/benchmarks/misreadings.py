"""Recordings of real sentences, half of them with one planted fault, for measuring how well a check finds them."""

import io
import random
import re
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysubs2

from core.engines.voice.device import speak
from core.fingerprint import fingerprint
from core.media.samples import from_pcm, wav_bytes
from core.model.speech import Utterance, speakable
from tests.support.models import real_models

FAULTS = ("dropped", "swapped", "garbled", "reversed")
VOICES = {
    "tuning": ("piper:en_US-ljspeech-medium", "piper:en_US-john-medium", "piper:en_US-bryce-medium"),
    "held-out": ("piper:en_US-lessac-medium", "piper:en_US-kristin-medium", "piper:en_US-norman-medium"),
}
_FILMS = {
    "tuning": ("elephants-dream/captions.en.vtt", "ableplayer/deadline_captions_en.vtt"),
    "held-out": ("tears-of-steel/TOS-en.srt", "ableplayer/wwa_captions_en.vtt"),
}
_WORD = re.compile(r"(?<![\w'’.-])[^\W\d_]+(?![\w'’-])")
_VOWELS, _CONSONANTS = "aeiou", "bdfgklmnprstvz"
_REVERSED_S = 0.35


@dataclass(frozen=True)
class Case:
    path: Path
    text: str
    """What the recording should say."""
    voice: str
    fault: str
    """Empty for a good recording."""
    word: str
    said: str


def dialogue(corpus, half):
    """The cues of films' English subtitles that are whole sentences. The halves come from different films."""
    cues = (cue for name in _FILMS[half] for cue in pysubs2.load(corpus / "subtitles" / name))
    texts = (speakable(" ".join(cue.plaintext.split())) for cue in cues)
    return list(dict.fromkeys(text for text in texts if re.fullmatch(r"[A-Z]\S*( \S+){2,}[.?!]", text)))


def news(corpus, half):
    """Sentences of a line's usual length, which are full of names and numbers."""
    return [line for line in _stories(corpus, half) if 4 <= len(line.split()) <= 20]


def clauses(corpus, half):
    """The sentences that are too long for `news`, cut at their commas as recognition would cut them."""
    parts = (part for line in _stories(corpus, half) if len(line.split()) > 20 for part in re.split(r"(?<=,) ", line))
    return [part for part in parts if 4 <= len(part.split()) <= 20]


def _stories(corpus, half):
    lines = [line.strip() for line in (corpus / "parallel_text" / "ntrex.en.txt").read_text("utf-8").splitlines()]
    return lines[: len(lines) // 2] if half == "tuning" else lines[len(lines) // 2 :]


def cases(texts, voices, count, folder, seed, language="en"):
    """`count` good recordings and as many faulty ones, in a mixed order. Those already in `folder` are kept."""
    words, made = [word.lower() for text in texts for word in _WORD.findall(text)], []
    texts = random.Random(seed).sample(texts, len(texts))
    for number in range(2 * count):
        chance, text = random.Random(f"{seed} {number}"), texts[number // 2 % len(texts)]
        fault = FAULTS[number // 2 % len(FAULTS)] if number % 2 else ""
        word, said = _planted(text, fault, words, chance)
        voice, speed = chance.choice(voices), chance.choice((0.9, 1, 1.1))
        path = folder / f"{fingerprint(said, voice, speed, fault)}.wav"
        made.append((Case(path, text, voice, fault, word, said), Utterance(path.stem, said, language, voice, speed)))
    folder.mkdir(parents=True, exist_ok=True)
    missing = {utterance.key: (case, utterance) for case, utterance in made if not case.path.exists()}
    for spoken in speak([utterance for _, utterance in missing.values()], real_models(*voices)):
        case, _ = missing[spoken.key]
        case.path.write_bytes(_partly_reversed(spoken.wav) if case.fault == "reversed" else spoken.wav)
    return random.Random(0).sample([case for case, _ in made], len(made))


def _planted(text, fault, words, chance):
    """Any word may be hit, "a" and "of" as well as a name. The voice says the result, so no splice gives it away."""
    if fault in ("", "reversed"):
        return "", text
    found = chance.choice(list(_WORD.finditer(text)))
    word, other = found[0], ""
    if fault == "swapped":
        other = chance.choice([one for one in words if one != word.lower()])
    elif fault == "garbled":
        letters = list(word.lower())
        for at in chance.sample(range(len(letters)), min(len(letters), max(2, (len(letters) + 1) // 2))):
            letters[at] = chance.choice((_VOWELS if letters[at] in _VOWELS else _CONSONANTS).replace(letters[at], ""))
        other = "".join(letters)
    return word, " ".join(f"{text[: found.start()]}{other}{text[found.end() :]}".split())


def _partly_reversed(wav):
    """Garbles the samples themselves: about a word's length of unbroken speech runs backwards."""
    with wave.open(io.BytesIO(wav)) as file:
        samples, rate = from_pcm(file.readframes(file.getnframes())), file.getframerate()
    size = int(_REVERSED_S * rate)
    starts = random.Random(len(samples)).choices(range(len(samples) - size), k=3)
    start = max(starts, key=lambda at: np.median(np.abs(samples[at : at + size])))
    samples[start : start + size] = samples[start : start + size][::-1].copy()
    return wav_bytes(samples, rate)
