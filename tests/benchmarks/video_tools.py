"""The video tools through the real proxy, beside ffmpeg, ffprobe and OpenCV, on generated 1080p H.264.

Needs the ffmpeg and ffprobe programs. Unless a row says otherwise, its calls name files new to Dubroom.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path

import cv2

from core.media.editing.encoders import WHOLE_SETTINGS
from tests.benchmarks.corpus import print_table
from tests.support.assistant import Assistant, served_library
from tests.support.home import prepare_home

CACHE = Path(tempfile.gettempdir()) / "dubroom-video-benchmark"
CLIP_S, CLIPS = 25, 5  # each clip is three of x264's default GOPs
VERYFAST = "-c:v libx264 -preset veryfast"
SAME_SETTINGS = "-c:v libx264 -preset {preset} -crf {crf} -c:a copy".format(**WHOLE_SETTINGS["h264"])
EDITS = {
    "resize": ({"operation": "resize", "width": 1280, "height": 720}, "scale=1280:720"),
    "crop": ({"operation": "crop", "x": 320, "y": 180, "width": 1280, "height": 720}, "crop=1280:720:320:180"),
    "grayscale": ({"operation": "filter", "filter_type": "grayscale"}, "hue=s=0"),
    "blur": ({"operation": "filter", "filter_type": "blur"}, "gblur=sigma=6:steps=2"),
}


def ffmpeg(arguments, *paths):
    """Each {} in `arguments` stands for the next path."""
    remaining = iter(paths)
    words = [str(next(remaining)) if word == "{}" else word for word in arguments.split()]
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *words], check=True)


def sources():
    """A file of two minutes and one of five seconds. They are made once and kept."""
    long, clip, short = (CACHE / f"{name}.mp4" for name in ("long", "clip", "short"))
    if not short.exists():
        CACHE.mkdir(exist_ok=True)
        picture, sound = "-f lavfi -i testsrc2=s=1920x1080:r=30", "-f lavfi -i anoisesrc=c=pink:r=48000 -ac 2"
        ffmpeg(f"{picture} {sound} -t {CLIP_S} {VERYFAST} -sc_threshold 0 -colorspace bt709 {{}}", clip)
        ffmpeg(f"-stream_loop {CLIPS - 1} -i {{}} {sound} -map 0:v -map 1:a -c:v copy -shortest {{}}", clip, long)
        ffmpeg("-i {} -t 5 -c copy {}", clip, short)
    return long, short


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def opencv_frames(source, folder):
    capture = cv2.VideoCapture(str(source))
    for number in range(CLIP_S * CLIPS // 5):
        capture.set(cv2.CAP_PROP_POS_MSEC, number * 5000)
        cv2.imwrite(str(folder / f"opencv_{number}.png"), capture.read()[1])


def comparisons(assistant, folder):
    """For each kind of work: the baseline's name, the target, and pairs of the baseline and Dubroom doing the same."""
    long, short = sources()
    numbers = count()

    def fresh(source):
        os.link(source, path := folder / f"in{next(numbers)}.mp4")
        return str(path)

    def ours(tool, source, output=None, **arguments):
        inputs = {"video_paths": [*map(fresh, source)]} if tool == "video_merge" else {"video_path": fresh(source)}
        field = "output_directory" if output == "" else "output_path"
        outputs = {} if output is None else {field: str(folder / f"out{next(numbers)}{output}")}
        assert "job_id" not in assistant.ok(tool, **inputs, **outputs, **arguments)

    ours("video_extract_frame", short, ".png", timestamp=0)  # the app has been in use
    out, image = folder / "baseline.mp4", folder / "baseline.png"
    trim = partial(ours, "video_process", long, ".mp4", operation="trim", start=29.5, end=89.5)
    yield (
        "exact 60 s trim",
        "ffmpeg, veryfast",
        8,
        [(partial(ffmpeg, f"-ss 29.5 -i {{}} -t 60 {VERYFAST} {{}}", long, out), trim)],
    )
    concat = partial(ffmpeg, f"{'-i {} ' * 4} -filter_complex concat=n=4:a=1 {VERYFAST} {{}}", *[short] * 4, out)
    yield (
        "merge of four 5 s clips",
        "ffmpeg, veryfast",
        20,
        [(concat, partial(ours, "video_merge", [short] * 4, ".mp4"))],
    )
    frames = partial(ours, "video_extract_frames", long, "", interval=5)
    yield "a frame every 5 s", "OpenCV seeks", 1.5, [(partial(opencv_frames, long, folder), frames)]
    yield (
        "a frame every 5 s",
        "ffmpeg fps=",
        1.5,
        [(partial(ffmpeg, "-i {} -vf fps=1/5 {}", long, folder / "%d.png"), frames)],
    )
    pairs = [
        (
            partial(ffmpeg, f"-ss {time_s} -i {{}} -frames:v 1 {{}}", long, image),
            partial(ours, "video_extract_frame", long, ".png", timestamp=time_s),
        )
        for time_s in (50.8, 52.5, 54.2, 55.8, 57.5)  # evenly through one GOP
    ]
    yield "one frame", "ffmpeg -ss", 2, pairs
    command = ["ffprobe", "-v", "error", "-show_format", "-show_streams", "-of", "json", str(long)]
    ffprobe = partial(subprocess.run, command, check=True, capture_output=True)
    yield "info", "ffprobe", 5, [(ffprobe, partial(ours, "video_info", long))] * 9
    known = partial(assistant.ok, "video_info", video_path=fresh(long))
    yield "info, on a file seen before", "ffprobe", 5, [(ffprobe, known)] * 9
    for name, (arguments, graph) in EDITS.items():
        baseline = partial(ffmpeg, f"-i {{}} -vf {graph} {SAME_SETTINGS} {{}}", short, out)
        yield (
            name,
            "ffmpeg, same settings",
            0.9,
            [(baseline, partial(ours, "video_process", short, ".mp4", **arguments))],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run only the rows whose work or baseline has one of these words")
    only = parser.parse_args().only
    sources()
    rows = []
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "files")
        folder.mkdir()
        prepare_home(home, mcp=True, grants=[folder])
        with served_library(home), Assistant(home) as assistant:
            assistant.ask("list_tools")
            for work, beside, target, pairs in comparisons(assistant, folder):
                if not only or any(word in work + beside for word in only):
                    times = [(seconds(baseline), seconds(dubroom)) for baseline, dubroom in pairs]
                    middle = statistics.median if beside == "ffprobe" else statistics.mean
                    theirs, mine = (middle(column) for column in zip(*times, strict=True))
                    rows.append((work, beside, f"{theirs:.3f}", f"{mine:.3f}", f"{theirs / mine:.2f}x", f"{target}x"))
    print_table(("Work", "Beside", "Its seconds", "Dubroom's seconds", "Ratio", "Target"), rows)


if __name__ == "__main__":
    main()
