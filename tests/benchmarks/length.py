"""Time and peak memory of a default dub as videos grow. The corpus's Spanish speech is repeated to fill them."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks import corpus


def measure(video, *options):
    """Seconds, CPU seconds, the highest sum of all processes' resident memory, and the report."""
    command = [sys.executable, "-m", "app", "dub", video, "--to", "en", "--translator", "flan-t5-base", "--json"]
    command += options
    started, peak, spent = time.perf_counter(), 0, {}
    with tempfile.TemporaryFile() as output, psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL) as dub:
        while dub.poll() is None:
            with suppress(psutil.Error):
                processes = [dub, *dub.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in processes))
                spent |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
            time.sleep(0.1)
        output.seek(0)
        return time.perf_counter() - started, sum(spent.values()), peak, json.load(output)


def main():
    parser = corpus.arguments(__doc__)
    parser.add_argument("--minutes", type=int, nargs="+", default=[20, 180])
    options = parser.parse_args()
    programme, rows = corpus.join(corpus.clips(options.corpus, "es")), []
    for wanted in options.minutes:
        repeats = max(1, round(wanted * 60 / programme.seconds))
        minutes = repeats * programme.seconds / 60
        with tempfile.TemporaryDirectory() as scratch:
            seconds, cpu, peak, report = measure(
                corpus.write_video(Path(scratch) / "long.mp4", programme.samples, repeats)
            )
        lines = report["segments"]
        speakers = len({line["speakerName"] for line in lines})
        rows.append([round(minutes), len(lines), speakers, seconds / minutes, cpu / minutes, round(peak / 1e6)])
    corpus.print_table(
        ["Minutes", "Lines", "Speakers", "Seconds a minute", "CPU seconds a minute", "Peak memory, MB"], rows
    )


if __name__ == "__main__":
    main()
