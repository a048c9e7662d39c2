"""How well default dubs of the corpus keep step with their speakers, and how well they are understood when heard again.

Speech overlap is the time when the original and the dub both speak, over the time when either does. Silero finds the
speech in the exported sound, with pauses from 300 ms. The timing rules were chosen on the first half of each language's
clips, so `--half second` gives the figures to report.
"""

import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from core.media.decode import SPEECH_RATE
from core.model.timing import NATURAL_ACCELERATION
from tests.benchmarks import corpus

PAIRS = ("de-en", "es-en", "en-de", "conversations-de")
HALVES = {"first": slice(0, 5), "second": slice(5, 10), "both": slice(0, 10)}


def dubroom(*arguments):
    command = [sys.executable, "-m", "app", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def speaking(samples, length):
    """For each millisecond, whether somebody speaks."""
    heard = np.zeros(length, bool)
    for span in get_speech_timestamps(samples, VadOptions(min_silence_duration_ms=300, speech_pad_ms=30)):
        heard[span["start"] * 1000 // SPEECH_RATE : span["end"] * 1000 // SPEECH_RATE] = True
    return heard


def speech_overlap(original, dub):
    length = max(len(original), len(dub)) * 1000 // SPEECH_RATE
    first, second = speaking(original, length), speaking(dub, length)
    return float((first & second).sum() / (first | second).sum())


def programme(folder, source, half):
    if source == "conversations":
        return corpus.join([corpus.Clip(path, "", "en", "") for path in sorted(folder.glob("conversation/*/*.wav"))])
    return corpus.join(corpus.clips(folder, source)[HALVES[half]])


def score(folder, samples, target):
    video = corpus.write_video(folder / "source.mp4", samples)
    saved = ("--save-project", folder / "project.dubroom")
    dub = dubroom("dub", video, "--to", target, "--audio", "replace", "--overwrite", *saved)
    lines = [line for line in dub["segments"] if line["targetText"]]
    (folder / "lines.json").write_text(json.dumps(dub, indent=1))
    speeds = [line["speed"] for line in lines]
    again = "-"
    if target == "en":
        heard = dubroom("transcribe", dub["outputPath"])["segments"]
        said = " ".join(line["targetText"] for line in lines)
        again = corpus.word_error_rate(said, " ".join(line["sourceText"] for line in heard))
    neighbours = [(one, other) for one, other in pairwise(lines) if one["speakerName"] == other["speakerName"]]
    return [
        ", ".join(sorted({line["voice"].partition(":")[0] for line in lines})),
        len(lines),
        speech_overlap(samples, corpus.sound(Path(dub["outputPath"]))),
        100 * float(np.mean([abs(line["plannedEndMs"] - line["spokenEndMs"]) <= 500 for line in lines])),
        100 * float(np.mean([speed <= NATURAL_ACCELERATION for speed in speeds])),
        min(speeds),
        max(speeds),
        max((abs(one["speed"] - other["speed"]) for one, other in neighbours), default=0),
        max(abs(line["startMs"] - line["spokenStartMs"]) for line in lines),
        again,
    ]


def main():
    parser = corpus.arguments(__doc__)
    parser.add_argument("--pairs", nargs="+", default=PAIRS)
    parser.add_argument("--half", choices=HALVES, default="both")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the videos and their lines")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for pair in options.pairs:
            source, target = pair.split("-")
            (folder := (options.keep or Path(scratch)) / pair).mkdir(parents=True, exist_ok=True)
            rows.append([pair, *score(folder, programme(options.corpus, source, options.half).samples, target)])
    header = ["Pair", "Voices", "Lines", "Speech overlap", "Ending within 0.5 s, %", "At 1.25x or less, %", "Slowest"]
    last = ["Fastest", "Largest step within a speaker", "Largest shift of a start, ms", "WER transcribed again, %"]
    corpus.print_table([*header, *last], rows)


if __name__ == "__main__":
    main()
