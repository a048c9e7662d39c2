"""A whole dub into English as one cold process, beside the baseline in float32 and int8. Takes a few minutes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from core.engines.install import installer
from core.engines.models.folder import ModelFolder
from core.home import models_folder
from tests.benchmarks import corpus as media

MODELS = {"--model": "whisper-small", "--translator": "flan-t5-base", "--voice": "piper:en_US-ljspeech-medium"}
VIDEOS = {
    "short": ("es", slice(2, 6)),
    "minute": ("de", slice(3, 8)),
    "medium": ("es", slice(None)),
    "long": ("de", slice(None)),
}


def timed(arguments, scratch):
    environment = os.environ | {"DUBROOM_HOME": str(scratch / "library")}
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, json.loads(done.stdout)


def dubroom(video, scratch):
    """Only the translator is named, as a better one is the default where it can be downloaded."""
    options = ["--to", "en", "--translator", MODELS["--translator"], "--overwrite", "--json"]
    seconds, report = timed(["app", "dub", video, *options], scratch)
    return seconds, report["stageSeconds"], " ".join(segment["sourceText"] for segment in report["segments"])


def baseline(video, precision, models, scratch):
    folders = [part for option, model in MODELS.items() for part in (option, models.path(model))]
    options = ["--to", "en", "--precision", precision, *folders]
    seconds, report = timed(["tests.benchmarks.baseline", video, *options], scratch)
    return seconds, report["stageSeconds"], report["transcript"]


def compare(name, options, models, scratch):
    language, chosen = VIDEOS[name]
    programme = media.join(media.clips(options.corpus, language)[chosen])
    video = media.write_video(scratch / f"{name}.mp4", programme.samples)
    dubroom(video, scratch)  # installs the voices that it casts, and fills the disk cache as earlier use would have
    runs = {f"Baseline, {precision}": baseline(video, precision, models, scratch) for precision in options.precisions}
    faster = min(options.precisions, key=lambda precision: runs[f"Baseline, {precision}"][0])
    rival, runs["Dubroom"] = f"Baseline, {faster}", dubroom(video, scratch)
    for _ in range(options.rounds - 1):  # in turns, keeping each one's best, since a machine's speed drifts
        runs[rival] = min(runs[rival], baseline(video, faster, models, scratch), key=lambda run: run[0])
        runs["Dubroom"] = min(runs["Dubroom"], dubroom(video, scratch), key=lambda run: run[0])
    fastest = runs[rival][0]
    for way, (seconds, stages, transcript) in runs.items():
        parts = ", ".join(f"{stage} {spent:.1f}" for stage, spent in stages.items())
        errors = media.word_error_rate(programme.text, transcript)
        yield (
            f"{programme.seconds:.0f} s, {language}",
            way,
            seconds,
            fastest / seconds,
            errors,
            parts,
        )


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--videos", nargs="+", choices=VIDEOS, default=list(VIDEOS))
    parser.add_argument("--precisions", nargs="+", choices=["float32", "int8"], default=["float32", "int8"])
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    models = ModelFolder(models_folder())
    for model in MODELS.values():
        installer.install(models, model)
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name in options.videos for row in compare(name, options, models, Path(folder))]
    media.print_table(["Video", "Way", "Seconds", "Times the faster baseline", "WER %", "Stages, in seconds"], rows)


if __name__ == "__main__":
    main()
