"""Long and many-voiced recordings, with their references, made by joining the clips of a corpus.

The corpus is a folder with speech_en/librispeech, speech_en/jfk, speech_other/LANGUAGE, conversation and music. A
`.txt` beside a recording is its transcript.
"""

import argparse
import os
import re
import subprocess
import wave
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import jiwer
import numpy as np

from core.media.decode import SPEECH_RATE, speech_blocks

_SPELLINGS = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint"}


@dataclass(frozen=True)
class Clip:
    path: Path
    text: str
    language: str
    speaker: str
    """Empty where the corpus doesn't say."""


@dataclass(frozen=True)
class Turn:
    start_ms: int
    end_ms: int
    clip: Clip


@dataclass(frozen=True)
class Programme:
    samples: np.ndarray
    """Mono, at SPEECH_RATE."""
    turns: tuple[Turn, ...]

    @property
    def text(self):
        return " ".join(turn.clip.text for turn in self.turns)

    @property
    def seconds(self):
        return len(self.samples) / SPEECH_RATE


def arguments(description):
    """A parser that already has --corpus, which defaults to DUBROOM_CORPUS."""
    parser = argparse.ArgumentParser(description=description)
    default = os.environ.get("DUBROOM_CORPUS")
    parser.add_argument("--corpus", type=Path, default=default, required=default is None)
    return parser


def clips(corpus, language):
    """Every transcribed clip of a language, by name. English is LibriSpeech, one reader after another."""
    folder = corpus / "speech_en" / "librispeech" if language == "en" else corpus / "speech_other" / language
    paths = sorted(path for path in folder.iterdir() if path.suffix != ".txt" and path.with_suffix(".txt").exists())
    return [clip(path, language, path.name.partition("-")[0] if language == "en" else "") for path in paths]


def clip(path, language, speaker=""):
    return Clip(path, path.with_suffix(".txt").read_text(encoding="utf-8").strip(), language, speaker)


def readers(corpus):
    """The English clips of each reader."""
    found = {}
    for one in clips(corpus, "en"):
        found.setdefault(one.speaker, []).append(one)
    return list(found.values())


def taking_turns(voices):
    return [one for round_ in zip_longest(*voices) for one in round_ if one]


def sound(path):
    return np.concatenate(list(speech_blocks(path, None)))


def join(chosen: Sequence[Clip], pause_s=0.5, lead_s=0.5, peaks_db=None):
    """`peaks_db` gives each clip's peak in dBFS. Without it, clips keep their levels."""
    parts, turns = [np.zeros(int(lead_s * SPEECH_RATE), np.float32)], []
    position = len(parts[0])
    for number, one in enumerate(chosen):
        samples = sound(one.path)
        if peaks_db:
            samples = samples * np.float32(10 ** (peaks_db[number] / 20) / np.abs(samples).max())
        turns.append(Turn(position * 1000 // SPEECH_RATE, (position + len(samples)) * 1000 // SPEECH_RATE, one))
        parts += [samples, np.zeros(int(pause_s * SPEECH_RATE), np.float32)]
        position += len(samples) + len(parts[-1])
    return Programme(np.concatenate(parts), tuple(turns))


def over_music(programme, music, below_db=15):
    """Lays it over a looped piece whose power is `below_db` under its own."""
    backing = np.resize(sound(music), len(programme.samples))
    backing *= programme.samples.std() / backing.std() * 10 ** (-below_db / 20)
    return Programme(programme.samples + backing, programme.turns)


def write_sound(path, samples, repeats=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SPEECH_RATE, 0, "NONE", ""))
        for _ in range(repeats):
            file.writeframes(np.rint(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def write_video(path, samples, repeats=1):
    """A small still picture with 48 kHz stereo AAC. Needs the ffmpeg program."""
    wav = write_sound(path.with_suffix(".wav"), samples, repeats)
    picture = f"color=navy:s=320x180:r=5:d={repeats * len(samples) / SPEECH_RATE}"
    codecs = ["-preset", "ultrafast", "-ar", "48000", "-ac", "2", "-aac_coder", "fast"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", picture, "-i", wav, *codecs, path], check=True)
    wav.unlink()
    return path


def plain_words(text):
    words = re.findall(r"\w+", re.sub(r"['’]", "", text.casefold()))
    return [_SPELLINGS.get(word, word) for word in words]


def word_error_rate(reference, heard):
    """In per cent, regardless of case and punctuation."""
    return 100 * jiwer.wer(" ".join(plain_words(reference)), " ".join(plain_words(heard)))


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
