"""Burning captions in, beside ffmpeg's `subtitles` filter with the same captions and the same encoder settings.

Needs the ffmpeg program, built with libass. Each side is a new process, so Dubroom's time includes starting Python
and Qt. Neither writes sound, and Dubroom is kept from using a hardware encoder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from core.media.editing.encoders import ENCODERS, WHOLE_SETTINGS
from core.model.caption_style import PRESETS
from core.model.captions.track import Caption, CaptionTrack
from core.model.crop import Crop

CACHE = Path(tempfile.gettempdir()) / "dubroom-burn-in-benchmark"
CAPTION_MS = 3000
HLG = "-pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67"
# Each case has the source's size, its other options, the result's codec, a crop and a style.
CASES = {
    "1080p": ((1920, 1080), "-colorspace bt709", "h264", None, "plain"),
    "360p": ((640, 360), "", "h264", None, "plain"),
    "vertical": ((1920, 1080), "-colorspace bt709", "h264", Crop("9:16"), "large"),
    "hlg": ((1280, 720), HLG, "hevc", None, "boxed"),
}


def track_of(case, seconds):
    """Two lines of text are on screen all the time, and no two captions are alike."""
    (width, height), _, _, crop, style = CASES[case]
    _, _, width, height = crop.box(width, height) if crop else (0, 0, width, height)
    lines = (
        ("Caption {}, and its", "second line of text.")
        if crop
        else ("This is caption number {}, and it has", "a second line of quite a usual length.")
    )
    captions = tuple(
        Caption(start, start + CAPTION_MS, tuple(line.format(start) for line in lines))
        for start in range(0, seconds * 1000, CAPTION_MS)
    )
    return replace(CaptionTrack("en", captions, PRESETS[style]), aspect=width / height)


def ffmpeg(*arguments):
    return ["ffmpeg", "-v", "error", "-nostdin", "-y", *arguments]


def source_of(case, seconds):
    """Five seconds of a moving test card, repeated. It is made once and kept."""
    (width, height), options, *_ = CASES[case]
    clip, source = CACHE / f"{width}.mp4", CACHE / f"{width}-{seconds}.mp4"
    CACHE.mkdir(exist_ok=True)
    if not clip.exists():
        made = f"-f lavfi -i testsrc2=s={width}x{height}:r=30 -t 5 -c:v libx264 -preset veryfast {options}"
        subprocess.run(ffmpeg(*made.split(), clip), check=True)
    if not source.exists():
        subprocess.run(ffmpeg("-stream_loop", "-1", "-i", clip, "-t", str(seconds), "-c", "copy", source), check=True)
    return source


def burn(case, seconds):
    """Dubroom's side, which imports here what a worker would."""
    from core.media.editing import hardware
    from core.media.editing.export_picture import delivered_picture
    from core.media.editing.output import Output
    from core.media.editing.parts import all_of

    hardware.candidates = lambda codec, pixels: []
    with Output(Path("dubroom.mp4"), "mp4") as output:
        picture = delivered_picture(output, all_of(source_of(case, seconds)), CASES[case][3], track_of(case, seconds))
        output.write([picture], seconds, lambda done: None)


def commands(case, seconds, folder):
    from core.media.subtitles.caption_files import render_captions

    size, _, codec, crop, _ = CASES[case]
    (folder / "captions.ass").write_text(render_captions(track_of(case, seconds), "ass"), encoding="utf-8")
    graph = ("crop={2}:{3}:{0}:{1},".format(*crop.box(*size)) if crop else "") + "subtitles=captions.ass"
    settings = [word for name, value in WHOLE_SETTINGS[codec].items() for word in (f"-{name}", value)]
    theirs = ffmpeg("-i", source_of(case, seconds), "-vf", graph, "-c:v", ENCODERS[codec], *settings, "ffmpeg.mp4")
    return theirs, [sys.executable, "-m", __spec__.name, case, "--seconds", str(seconds), "--one"]


def measure(command, folder):
    """Wall seconds, CPU seconds and peak megabytes."""
    began, variables = time.perf_counter(), {"PYTHONPATH": str(Path.cwd()), "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.Popen(command, cwd=folder, env=os.environ | variables)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    parser.add_argument("--seconds", type=int, default=60, help="the video's length")
    parser.add_argument("--runs", type=int, default=2, help="each side keeps its best")
    parser.add_argument("--memory", action="store_true", help="compare peak memory with a video ten times as long")
    parser.add_argument("--one", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        burn(arguments.cases[0], arguments.seconds)
        return
    from tests.benchmarks.corpus import print_table

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for case in arguments.cases:
            if arguments.memory:
                lengths = (arguments.seconds, 10 * arguments.seconds)
                rows += [(case, each, f"{measure(commands(case, each, folder)[1], folder)[2]:.0f}") for each in lengths]
                continue
            pair = commands(case, arguments.seconds, folder)
            runs = [[measure(command, folder) for command in pair] for _ in range(arguments.runs)]
            theirs, ours = ([min(column) for column in zip(*side, strict=True)] for side in zip(*runs, strict=True))
            times = (f"{theirs[kind]:.1f} s / {ours[kind]:.1f} s = {theirs[kind] / ours[kind]:.2f}x" for kind in (0, 1))
            rows.append((case, *times, f"{theirs[2]:.0f} / {ours[2]:.0f}"))
    speed = ("Case", "Wall time, ffmpeg / Dubroom", "CPU time", "Peak MB")
    print_table(("Case", "Seconds", "Peak MB") if arguments.memory else speed, rows)


if __name__ == "__main__":
    main()
