"""Loudness, true peak and length of exported files, as other programs read them.

    python -m tests.benchmarks.packages --corpus DIR [loudness] [lengths]

It needs ffmpeg, ffprobe, mediainfo and gst-launch-1.0. The dub is the corpus's German speech, so no model is needed.
"""

import argparse
import re
import subprocess
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np

from core.media.clip_edges import ending_in_time
from core.media.export import export
from core.media.formats import SOUND_FORMATS
from core.media.mastering import level_for, original_loudness
from core.media.plans import DubTrack, ExportPlan, MixPlan, Span
from core.media.probe import probe
from tests.support.media import RATE, read_channels, read_sound, write_sound
from tests.support.mixes import clip

SECONDS = 20
CLIP = Span(3300, 9800)


def output_of(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return done.stdout, done.stderr.decode(errors="replace")


def metered(path, span=None):
    trim = f"atrim={span.start_ms / 1000}:{span.end_ms / 1000}," if span else ""
    options = ("-map", "0:a:0", "-af", f"{trim}ebur128=peak=true:framelog=verbose", "-f", "null", "-")
    _, log = output_of("ffmpeg", "-nostats", "-i", path, *options)
    return tuple(float(re.findall(rf"{name}:\s+(\S+)", log)[-1]) for name in (" I", "Peak"))


def sources(corpus, folder):
    """Real videos, and speech over music in mono and in 5.1."""
    length = SECONDS * RATE
    files = sorted(path for path in (corpus / "speech_en/librispeech").rglob("*") if path.suffix == ".flac")
    speech = np.concatenate([read_sound(path) for path in files[:5]])[:length]
    music = read_sound(corpus / "music/vibe-ace.ogg", span_ms=(0, 1000 * SECONDS))
    other = read_sound(corpus / "music/hungarian-dance-5.ogg", span_ms=(0, 1000 * SECONDS))
    surround = np.column_stack([0.3 * music, 0.3 * other, speech, 0.3 * music, 0.15 * other, 0.15 * music])
    yield "mono speech", write_sound(folder / "mono.wav", speech)
    yield "5.1", write_sound(folder / "surround.wav", surround)
    for name in ("jordi", "bunny-voiceover", "friday"):
        yield name, corpus / "video_speech" / f"{name}.mp4"


def dub_of(source, corpus, folder):
    duration_ms, clips, start_ms = probe(source).duration_ms, [], 400
    for path in cycle(sorted(path for path in (corpus / "speech_other/de").iterdir() if path.suffix != ".txt")):
        if start_ms > duration_ms - 4000:
            break
        clips.append(clip(folder, read_sound(path, span_ms=(1500, 5000)), start_ms))
        start_ms += 4200
    speech = tuple(Span(one.start_ms, one.start_ms + one.duration_ms) for one in clips)
    return MixPlan(source, None, duration_ms, "duck", tuple(clips), speech, (), folder / "cache")


def written(folder, mix, format, level=None, **options):
    path = folder / f"{options.get('stem', 'mix')}.{format}"
    export(ExportPlan((DubTrack("de", mix, level),), format, "en", **options), path, lambda _: None)
    return path


def loudness(corpus, folder):
    errors, peaks, formats = [], [], cycle(("m4a", "ogg", "mp3", "wav", "m4a"))
    for name, source in sources(corpus, folder):
        mix = dub_of(source, corpus, folder)
        print(f"{name}: as in the preview {metered(written(folder, mix, 'wav'))[0] - metered(source)[0]:+.1f} LU")
        for span, target in [
            (None, "original"),
            (None, -14),
            (None, -16),
            (None, -23),
            (CLIP, -14),
            (CLIP, "original"),
        ]:
            span = span and Span(span.start_ms, min(span.end_ms, mix.duration_ms))
            format, is_matched = next(formats), target == "original"
            level = level_for(mix, format, span, original_loudness(mix, span) if is_matched else target, lambda _: None)
            lufs, peak = metered(written(folder, mix, format, level, span=span))
            errors.append(lufs - (metered(source, span)[0] if is_matched else target))
            peaks.append(peak)
            part = "clip" if span else "whole"
            print(f"  {part:5} {target:>8} {format:3} {errors[-1]:+.1f} LU, {peak:+.1f} dBTP, hold {level.hold_ms} ms")
        level = level_for(mix, "wav", None, -14, lambda _: None)
        stems = [read_channels(written(folder, mix, "wav", level, stem=one))[0] for one in ("mix", "dub", "background")]
        print(
            f"  The stems differ from the mix by at most {32768 * np.abs(stems[0] - stems[1] - stems[2]).max():.0f} LSB"
        )
    print(f"{len(errors)} files: worst error {np.abs(errors).max():.1f} LU, highest true peak {max(peaks):.1f} dBTP")


def lengths(corpus, folder):
    """Each reader's length of the sound file, less the video's, in milliseconds."""
    for name in ("video_speech/friday.mp4", "video_odd/sample_shorter_audio.mp4", "video_odd/rotate-buck-bunny.mp4"):
        mix = ending_in_time(dub_of(corpus / name, corpus, folder))
        print(f"{name}: {mix.duration_ms} ms, and by ffprobe {stated_ms(corpus / name):.1f} ms")
        for format in SOUND_FORMATS:
            path, raw = written(folder, mix, format, span=Span(0, mix.duration_ms)), folder / "raw"
            decoded, _ = output_of("ffmpeg", "-i", path, "-map", "0:a:0", "-ac", 1, "-ar", RATE, "-f", "s16le", "-")
            read = {
                "ffprobe": stated_ms(path),
                "ffmpeg": len(decoded) / 96,
                "MediaInfo": float(output_of("mediainfo", "--Inform=General;%Duration%", path)[0]),
            }
            if format != "m4a":  # GStreamer's base and good plugins have no AAC decoder.
                steps = f"decodebin ! audioconvert ! audio/x-raw,format=S16LE,channels=1 ! filesink location={raw}"
                output_of("gst-launch-1.0", "-q", "filesrc", f"location={path}", "!", *steps.split())
                read["GStreamer"] = raw.stat().st_size / 96
            print(f"  {format:4}", ", ".join(f"{key} {ms - mix.duration_ms:+.1f}" for key, ms in read.items()))


def stated_ms(path):
    return 1000 * float(output_of("ffprobe", "-show_entries", "format=duration", "-of", "csv=p=0", path)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("parts", nargs="*", default=["loudness", "lengths"])
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            {"loudness": loudness, "lengths": lengths}[part](options.corpus, Path(folder))


if __name__ == "__main__":
    main()
