"""A season from the command line: whether time grows linearly with the episodes, and the memory of all processes.

It dubs ten short episodes into three languages with `--series`, and measures each episode up to its report.
Memory is the resident size of the command and its children together.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from tests.benchmarks import corpus as media


def write_season(corpus, folder, count, turns_each):
    """Each episode has three readers in a new order, in turns of six seconds."""
    readers, random = media.readers(corpus)[:3], np.random.default_rng(0)
    pause = np.zeros(media.SPEECH_RATE, np.float32)
    for number in range(count):
        parts = []
        for turn in range(number, number + turns_each):
            for clips in (readers[index] for index in random.permutation(3)):
                parts += [media.sound(clips[turn % len(clips)].path)[: 6 * media.SPEECH_RATE], pause]
        samples = np.concatenate(parts)
        yield media.write_video(folder / f"Episode {number + 1}.mp4", samples)


def watch(process, seen):
    """Keeps the latest CPU time of each process, and the peak of their memory."""
    while process.is_running():
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            seen["cpu"] |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
            sizes = [one.memory_info() for one in family]
            seen["peak"] = max(seen["peak"], sum(size.rss for size in sizes))
        threading.Event().wait(0.25)


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--turns", type=int, default=1, help="of each reader in each episode")
    parser.add_argument("--to", default="de,fr,pt")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root)
        videos = list(write_season(options.corpus, folder, options.episodes, options.turns))
        command = [sys.executable, "-m", "app", "dub", *videos, "--to", options.to, "-o", f"{folder}/dubs/"]
        command += ["--series", folder / "series.json", "--installed-only", "--json"]
        environment = os.environ | {"DUBROOM_HOME": str(folder / "home"), "PYTHONUNBUFFERED": "1"}
        process = psutil.Popen(command, stdout=subprocess.PIPE, env=environment)
        seen, rows, spent = {"cpu": {}, "peak": 0}, [], 0
        threading.Thread(target=watch, args=(process, seen), daemon=True).start()
        for number, line in enumerate(process.stdout, 1):
            report = json.loads(line)
            if number % len(options.to.split(",")) == 0:
                speakers = ", ".join(dict.fromkeys(one["speakerName"] for one in report["segments"]))
                rows.append((len(rows) + 1, sum(seen["cpu"].values()) - spent, seen["peak"] // 10**6, speakers))
                spent, seen["peak"] = sum(seen["cpu"].values()), 0
                print(*rows[-1], file=sys.stderr)
        assert process.wait() == 0
        media.print_table(("Episode", "CPU seconds", "Peak memory, MB", "Speakers, in order"), rows)
        print("Files:", len(list((folder / "dubs").iterdir())))


if __name__ == "__main__":
    main()
