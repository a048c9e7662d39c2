"""Dubs every video of the corpus with the command line, and checks each result with ffprobe and ffmpeg.

The videos of video_speech are recognised and translated. Those of video_odd have no speech, and are dubbed from a
subtitle file. Each is exported twice: with the default audio mode, and with the dub alone, to hear when that starts.
The exit status is 1 if a check fails.
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import numpy as np

from core.media.plans import Cue
from tests.benchmarks.corpus import arguments, print_table
from tests.support.captions import written
from tests.support.models import download_server

RATE = 8000
SLACK_MS = 40
TRAITS = ("codec_name", "width", "height", "pix_fmt", "sample_aspect_ratio", "color_transfer", "color_primaries")
OF_THE_BYTES = {"major_brand", "minor_version", "compatible_brands", "encoder"}


def run(*command):
    return subprocess.run([str(part) for part in command], capture_output=True, check=False)


class Described:
    """What ffprobe sees. Times are in milliseconds from the container's start."""

    def __init__(self, path):
        shown = ("-show_format", "-show_streams", "-show_chapters", "-show_entries")
        entries = "packet=stream_index,pts_time,duration_time,flags,data_hash"
        report = json.loads(run("ffprobe", "-of", "json", "-show_data_hash", "crc32", *shown, entries, path).stdout)
        # An older ffprobe starts a Matroska file below zero, with the encoder's delay that players skip.
        self.path, self.zero = path, max(0, float(report["format"].get("start_time", 0)))
        self.picture, self.sound = (
            max((s for s in report["streams"] if s["codec_type"] == kind), key=self._is_default, default=None)
            for kind in ("video", "audio")
        )
        self.subtitles = sum(stream["codec_type"] == "subtitle" for stream in report["streams"])
        self.chapters = [(self._ms(c["start_time"]), c.get("tags", {}).get("title")) for c in report["chapters"]]
        self.tags = {key.lower(): value for key, value in report["format"].get("tags", {}).items()}
        if "creation_time" in self.tags:
            self.tags["creation_time"] = datetime.fromisoformat(self.tags["creation_time"]).replace(tzinfo=None)
        played = [packet for packet in report["packets"] if "pts_time" in packet and "D" not in packet["flags"]]
        frames = [packet for packet in played if packet["stream_index"] == self.picture["index"]]
        self.frames = [packet["data_hash"] for packet in frames]
        self.frame_times = np.array([self._ms(packet["pts_time"]) for packet in frames])
        used = {stream["index"] for stream in (self.picture, self.sound) if stream}
        ends = (float(p["pts_time"]) + float(p.get("duration_time", 0)) for p in played if p["stream_index"] in used)
        self.length_ms = self._ms(max(ends))

    def looks(self):
        """The codec, size, aspect and colours, the display matrix, and the records of HDR."""
        sides = sorted(json.dumps(each, sort_keys=True) for each in self.picture.get("side_data_list", ()))
        traits = {name: self.picture.get(name) for name in TRAITS}
        return traits | {"sample_aspect_ratio": traits["sample_aspect_ratio"] or "1:1"}, sides

    def samples(self):
        """Mono, from time zero."""
        placed = f"asetpts=PTS-{self.zero}/TB,aresample=async=1:first_pts=0"
        options = ("-copyts", "-map", f"0:{self.sound['index']}", "-af", placed, "-ac", 1, "-ar", RATE)
        return np.frombuffer(run("ffmpeg", "-i", self.path, *options, "-f", "f32le", "-").stdout, np.float32)

    def complaints(self):
        """Those of the muxer, which gets the decoded frames at a steady rate, are not about the file."""
        decoding = run("ffmpeg", "-v", "error", "-i", self.path, "-map", "0:v", "-map", "0:a?", "-f", "null", "-")
        return [line for line in decoding.stderr.decode().splitlines() if not line.startswith("[null")]

    def _ms(self, seconds):
        return round((float(seconds) - self.zero) * 1000)

    @staticmethod
    def _is_default(stream):
        return stream["disposition"]["default"]


def dub(video, output, *options):
    done = run(sys.executable, "-m", "app", "dub", video, "-o", output, "--json", *options)
    report = json.loads(done.stdout)
    if "error" in report:
        raise SystemExit(f"{video.name}: {report['error']['message']}")
    return report


def lag_ms(source, mixed, voiced):
    """How late the original sound is in the mix, away from the `voiced` samples. None if too little is left to tell."""
    dubbed = mixed.copy()
    dubbed[max(0, voiced[0] - RATE // 20) : voiced[-1] + RATE // 20] = 0
    if not source.any() or np.count_nonzero(dubbed) < RATE // 10:
        return None
    size = len(source) + len(dubbed)
    # Whitened, so that a hum or a held note does not match itself a period later.
    cross = np.fft.rfft(dubbed, size) * np.fft.rfft(source, size).conj()
    peak = int(np.fft.irfft(cross / (np.abs(cross) ** 0.8 + 1e-9), size).argmax())
    return round((peak if peak < len(dubbed) else peak - size) * 1000 / RATE)


def check(video, spoken, folder, file_format):
    source = Described(video)
    suffix = f".{file_format}" if file_format else video.suffix.lower()
    mixed, alone, lines = folder / f"mixed{suffix}", folder / f"alone{suffix}", folder / "lines.srt"
    voice = ("--to", "de", "--voice", "espeak:de")
    if spoken:
        report = dub(video, mixed, *voice, "--model", "whisper-small")
        cues = [Cue(line["startMs"], line["endMs"], line["targetText"]) for line in report["segments"][:1]]
    else:
        cues = [Cue(source.length_ms // 3 if source.length_ms > 500 else 0, source.length_ms, "Ah")]
    lines.write_text(written(cues), encoding="utf-8")
    if not spoken:
        report = dub(video, mixed, *voice, "--translation", lines)
    due_ms = dub(video, alone, *voice, "--translation", lines, "--audio", "replace")["segments"][0]["startMs"]

    result, voice_alone = Described(mixed), np.abs(Described(alone).samples())
    voiced = np.flatnonzero(voice_alone > voice_alone.max() / 30)
    late_ms = round(voiced[0] * 1000 / RATE) - due_ms
    lag = lag_ms(source.samples(), result.samples(), voiced) if source.sound else None
    longer_ms = result.length_ms - source.length_ms
    warnings = dict.fromkeys(warning["code"] for warning in report["warnings"])
    same_frames = result.frames == source.frames
    checks = {
        "decodes": not result.complaints(),
        "length": abs(longer_ms) <= max(SLACK_MS, 1000 / Fraction(source.picture["r_frame_rate"])),
        "frames": same_frames,
        "frame times": same_frames and np.abs(result.frame_times - source.frame_times).max() <= SLACK_MS / 2,
        "looks": result.looks() == source.looks(),
        "chapters": result.chapters == source.chapters,
        "subtitles": result.subtitles == source.subtitles,
        "tags": all(result.tags.get(key) == source.tags[key] for key in source.tags.keys() - OF_THE_BYTES),
        "dub's start": abs(late_ms) <= 2 * SLACK_MS,
        "original's sync": abs(lag or 0) <= SLACK_MS / 2,
    }
    failed = ", ".join(name for name, passed in checks.items() if not passed)
    frames = f"{len(result.frames)} of {len(source.frames)}"
    return video.name, frames, longer_ms, late_ms, "-" if lag is None else lag, ", ".join(warnings), failed or "none"


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", default="*", help="a pattern of file names")
    parser.add_argument("--format", help="of the exports, if not each source's own")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch, download_server({}) as no_packages:
        # With no Firefox or Argos model to be had, the translator is the same everywhere.
        os.environ.update(DUBROOM_HOME=str(Path(scratch, "home")), DUBROOM_ARGOS_ENDPOINT=no_packages.url)
        os.environ["DUBROOM_FIREFOX_INDEX"] = f"{no_packages.url}/models.json"
        for kind in ("video_odd", "video_speech"):
            for video in sorted((options.corpus / kind).glob(options.only)):
                if video.suffix not in (".srt", ".vtt"):
                    folder = Path(tempfile.mkdtemp(dir=scratch))
                    rows.append(check(video, kind == "video_speech", folder, options.format))
    header = ("File", "Frames", "Longer by, ms", "Dub late by, ms", "Original late by, ms", "Warnings", "Failed checks")
    print_table(header, rows)
    return any(row[-1] != "none" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
