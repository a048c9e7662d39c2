"""How hurried default dubs of the corpus are, and how well the English ones are understood when transcribed again."""

import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from core.model.timing import NATURAL_ACCELERATION
from tests.benchmarks import corpus

PAIRS = ("en-de", "de-en", "es-en")


def dubroom(*arguments):
    command = [sys.executable, "-m", "app", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def score(folder, programme, target):
    video = corpus.write_video(folder / "source.mp4", programme.samples)
    dub = dubroom("dub", video, "--to", target, "--audio", "replace", "--overwrite")
    lines = dub["segments"]
    (folder / "lines.json").write_text(json.dumps(dub, indent=1))
    speeds = [line["appliedAcceleration"] for line in lines]
    again = "-"
    if target == "en":
        heard = dubroom("transcribe", dub["outputPath"])["segments"]
        said = " ".join(line["targetText"] for line in lines)
        again = corpus.word_error_rate(said, " ".join(line["sourceText"] for line in heard))
    return [
        ", ".join(sorted({line["voice"].partition(":")[0] for line in lines})),
        len(lines),
        100 * sum(speed <= NATURAL_ACCELERATION for speed in speeds) / len(speeds),
        max(speeds),
        max(abs(first - second) for first, second in pairwise(speeds)),
        sum(first["endMs"] + first["overrunMs"] > second["startMs"] for first, second in pairwise(lines)),
        max(abs(line["startMs"] - line["spokenStartMs"]) for line in lines),
        again,
    ]


def main():
    parser = corpus.arguments(__doc__)
    parser.add_argument("--pairs", nargs="+", default=PAIRS)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the videos and their lines")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for pair in options.pairs:
            source, target = pair.split("-")
            (folder := (options.keep or Path(scratch)) / pair).mkdir(parents=True, exist_ok=True)
            rows.append([pair, *score(folder, corpus.join(corpus.clips(options.corpus, source)), target)])
    header = ["Pair", "Voices", "Lines", "At 1.25x or less, %", "Fastest", "Largest step between neighbours"]
    corpus.print_table([*header, "Overlaps", "Largest shift of a start, ms", "WER transcribed again, %"], rows)


if __name__ == "__main__":
    main()
