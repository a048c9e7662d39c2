"""A whole dub into English as one cold process, beside two baselines with the same models.

Each video takes one to four minutes. All three ways only lower the original sound.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from core.engines.install import installer
from core.engines.models.folder import ModelFolder
from core.home import models_folder
from tests.benchmarks import corpus as media

MODELS = {"--model": "whisper-small", "--translator": "flan-t5-base", "--voice": "piper:en_US-ljspeech-medium"}
VIDEOS = {
    "short": ("es", slice(2, 6)),
    "minute": ("de", slice(3, 8)),
    "minute-es": ("es", slice(5, 10)),
    "medium": ("es", slice(None)),
    "long": ("de", slice(None)),
}
BASELINES = {"Baseline": [], "Batched": ["--batched"]}
COLUMNS = ["Video", "Way", "Seconds", "Times Dubroom's", "WER %", "Stages, in seconds"]


@dataclass(frozen=True)
class Result:
    seconds: float
    stage_seconds: dict[str, float]
    transcript: str


def timed(arguments, scratch):
    environment = os.environ | {"DUBROOM_HOME": str(scratch / "library")}
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, json.loads(done.stdout)


def dubroom(video, scratch, may_download=False):
    """The voices are left to casting, which takes Piper's medium ones as the baselines do."""
    models = [part for option in ("--model", "--translator") for part in (option, MODELS[option])]
    options = ["--to", "en", "--audio", "duck", *models, "--overwrite", "--json"]
    options += [] if may_download else ["--installed-only"]
    seconds, report = timed(["app", "dub", video, *options], scratch)
    return Result(seconds, report["stageSeconds"], " ".join(segment["sourceText"] for segment in report["segments"]))


def baseline(video, options, models, scratch):
    folders = [part for option, model in MODELS.items() for part in (option, models.path(model))]
    seconds, report = timed(["tests.benchmarks.baseline", video, "--to", "en", *options, *folders], scratch)
    return Result(seconds, report["stageSeconds"], report["transcript"])


def compare(name, options, models, scratch):
    language, chosen = VIDEOS[name]
    programme = media.join(media.clips(options.corpus, language)[chosen])
    video = media.write_video(scratch / f"{name}.mp4", programme.samples)
    dubroom(video, scratch, may_download=True)  # This installs the voices that it casts, and fills the disk cache.
    ways = {"Dubroom": partial(dubroom, video, scratch)} | {
        f"{way}, {precision}": partial(baseline, video, [*flags, "--precision", precision], models, scratch)
        for way, flags in BASELINES.items()
        for precision in options.precisions
    }
    # The ways take turns and each keeps its best, since a machine's speed drifts.
    rounds = [{way: run() for way, run in ways.items()} for _ in range(options.rounds)]
    best = {way: min((results[way] for results in rounds), key=lambda result: result.seconds) for way in ways}
    for way, result in best.items():
        stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in result.stage_seconds.items())
        errors = media.word_error_rate(programme.text, result.transcript)
        ratio = result.seconds / best["Dubroom"].seconds
        yield f"{programme.seconds:.0f} s, {language}", way, result.seconds, ratio, errors, stages


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--videos", nargs="+", choices=VIDEOS, default=list(VIDEOS))
    parser.add_argument("--precisions", nargs="+", choices=["float32", "int8"], default=["int8"], help="the baselines'")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    models = ModelFolder(models_folder())
    for model in MODELS.values():
        installer.install(models, model)
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name in options.videos for row in compare(name, options, models, Path(folder))]
    media.print_table(COLUMNS, rows)


if __name__ == "__main__":
    main()
