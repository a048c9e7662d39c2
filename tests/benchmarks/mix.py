"""How the mix sounds, and what exporting again costs.

Quality: English clips are laid over music, so both stems are known, and German clips stand in for the dub's recordings.
Everything is measured on exported files, with FFmpeg's meter. Speed: a minute of that programme is repeated to make a
long video, with a different recording every four seconds. The bare export encodes ready-mixed samples with the same
encoder and muxes them with the copied picture.
"""

import heapq
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import av
import numpy as np
import psutil

from core.media.decode import audio_frame
from core.media.export import export
from core.media.mixer import Mixer, prepare
from core.media.plans import DubTrack, ExportPlan, Span
from core.media.waveform import waveform
from tests.benchmarks.corpus import arguments, clips, print_table, readers
from tests.support.media import RATE, read_sound, write_sound, write_video, write_wav
from tests.support.mixes import clip, metered, mix_plan

UNIT_S = 64  # a whole number of AAC frames and of groups of pictures
VOICE_RATE = 22050


class Programme:
    """Speech in `spans`, music throughout, and a recording for each span."""

    def __init__(self, corpus, folder):
        self.speech, self.spans, self.clips = np.zeros(UNIT_S * RATE, np.float32), [], []
        self.voices = [read_sound(each.path, VOICE_RATE) for each in clips(corpus, "de")]
        start_ms = 4000
        for number, line in enumerate(readers(corpus)[1]):
            sound = read_sound(line.path)
            end_ms = start_ms + len(sound) // 48
            if end_ms > (UNIT_S - 2) * 1000:
                break
            self.speech[start_ms * 48 :][: len(sound)] = sound
            self.spans.append((start_ms, end_ms))
            voice = self.voices[number][VOICE_RATE:][: int(1.1 * len(sound) * VOICE_RATE / RATE)]
            self.clips.append(clip(folder, voice, start_ms, 1.15, VOICE_RATE))
            start_ms = end_ms + 2500
        self.music = [np.resize(read_sound(path, channels=2), (UNIT_S * RATE, 2)) for path in music_files(corpus)]

    def speech_at(self, lufs):
        return to_loudness(np.column_stack([self.speech] * 2), lufs)

    def spoken(self, sound):
        return np.concatenate([sound[start * 48 : end * 48] for start, end in self.spans])


def music_files(corpus):
    return sorted((corpus / "music").glob("*.ogg"))


def to_loudness(sound, lufs):
    return sound * np.float32(10 ** ((lufs - metered(sound)[0]) / 20))


def heard(mix, format="m4a"):
    path = mix.source.with_name("heard")
    export(ExportPlan((DubTrack("de", mix),), format, "en"), path, lambda _: None)
    return read_sound(path, channels=2)


def share_db(sound, stem):
    """How much of `stem` is in `sound`, by least squares."""
    return 20 * np.log10(abs(np.vdot(sound, stem) / np.vdot(stem, stem)) + 1e-5)


def loudness_rows(programme, folder):
    cases = [(-20, None, 0), (-20, -35, 0), (-20, -26, 1), (-12, -22, 0), (-45, -60, 1)]
    for number, (speech_lufs, music_lufs, piece) in enumerate(cases):
        sound = programme.speech_at(speech_lufs)
        if music_lufs:
            sound = sound + to_loudness(programme.music[piece], music_lufs)
        source = write_sound(folder / f"{number}.wav", sound, audio_codec="pcm_f32le")
        mix = mix_plan(source, programme.clips, programme.spans)
        case = f"speech at {speech_lufs} LUFS" + (f", music at {music_lufs}" if music_lufs else "")
        target = "within 1 of the speech" if speech_lufs > -23 else "-23 or more"
        yield f"Dub's loudness, {case}", f"{metered(heard(replace(mix, mode='replace')))[0]:.1f} LUFS", target
        if speech_lufs > -15:
            for format in "m4a", "ogg", "mp3":
                yield f"True peak as {format}, {case}", f"{metered(heard(mix, format))[1]:.1f} dBTP", "under -1"


def duck_rows(programme, folder):
    sound = programme.speech_at(-24) + to_loudness(programme.music[0], -30)
    mix = mix_plan(write_wav(folder / "duck.wav", sound), programme.clips, programme.spans)
    ducked, original = heard(mix, "wav"), read_sound(mix.source, channels=2)
    yield "`duck`: original under speech", f"{share_db(*map(programme.spoken, (ducked, original))):.1f} dB", "-18"
    away = np.ones(len(sound), bool)
    for start_ms, end_ms in programme.spans:
        away[(start_ms - 500) * 48 : (end_ms + 500) * 48] = False
    yield "`duck`: largest change 0.5 s or more from speech", f"{np.abs(ducked - original)[away].max():g}", "0"
    steady = mix_plan(write_wav(folder / "steady.wav", np.full(len(sound), 0.5)), speech=programme.spans)
    gain = np.concatenate(list(prepare(steady).blocks()))[4800:-4800, 0] * 2
    yield "`duck`: largest step in gain between samples", f"{100 * np.abs(np.diff(gain)).max():.3f}%", "no clicks"


def separate_rows(programme, folder):
    voice, music = programme.speech_at(-24)[:, 0], to_loudness(programme.music[0], -27)
    source = write_sound(folder / "film.m4a", np.column_stack([music, voice, 0 * voice, music / 2]))
    mix = mix_plan(source, speech=programme.spans, mode="separate")
    before, after = programme.spoken(read_sound(source, channels=2)), programme.spoken(heard(mix))
    for name, stem, target in ("voice", np.column_stack([voice] * 2), "-20 or less"), ("music", music, "within 3"):
        change = share_db(after, programme.spoken(stem)) - share_db(before, programme.spoken(stem))
        yield f"`separate` on 5.1: {name}", f"{change:.1f} dB", target


def repeated(unit, path, times):
    with av.open(path, "w") as output:
        with av.open(unit) as source:
            streams = [output.add_stream_from_template(stream, opaque=True) for stream in source.streams]
        for number in range(times):
            with av.open(unit) as source:
                for packet in source.demux():
                    if packet.size and (packet.pts >= 0 or number == 0):
                        shift = int(number * UNIT_S / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream_index]
                        output.mux(packet)
    return path


def bare_export(source, unit, seconds, path):
    with av.open(source) as video, av.open(path, "w", container_options={"movflags": "+faststart"}) as output:
        picture = output.add_stream_from_template(video.streams.video[0], opaque=True)
        audio = output.add_stream("aac", RATE, {"aac_coder": "fast"}, bit_rate=160_000)
        output.start_encoding()

        def pictures():
            for packet in video.demux(video=0):
                if packet.size:
                    packet.stream = picture
                    yield packet

        def sound():
            for second in range(seconds):
                yield from audio.encode(audio_frame(unit[second % UNIT_S * RATE :][:RATE], RATE, second * RATE))
            yield from audio.encode(None)

        for packet in heapq.merge(pictures(), sound(), key=lambda packet: packet.dts * float(packet.time_base)):
            output.mux(packet)


def timed(work, *values):
    started = time.perf_counter()
    work(*values)
    return time.perf_counter() - started


def peak_growth_mb(work):
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.1):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    try:
        return timed(work), (max(sizes) - sizes[0]) / 1e6
    finally:
        done.set()


def lag_ms(path, other, start_ms):
    one, two = (read_sound(p, span_ms=(start_ms, start_ms + 2000)) for p in (path, other))
    match = np.fft.irfft(np.fft.rfft(one) * np.fft.rfft(two).conj())
    return ((match.argmax() + RATE) % (2 * RATE) - RATE) / 48


def speed_rows(programme, folder, minutes):
    times = max(1, round(minutes * 60 / UNIT_S))
    sound = programme.speech_at(-20) + to_loudness(programme.music[0], -30)
    unit = write_video(folder / "unit.mp4", sound, fps=25, size=(160, 90))
    source, seconds = repeated(unit, folder / "long.mp4", times), times * UNIT_S
    lines = []
    for number, start_ms in enumerate(range(0, seconds * 1000 - 8000, 4000)):
        voice = programme.voices[number % len(programme.voices)][VOICE_RATE + number :][: int(3.6 * VOICE_RATE)]
        lines.append(clip(folder, voice, start_ms, 1 + number % 3 / 10, VOICE_RATE))
    mix = mix_plan(source, lines, [(line.start_ms, line.start_ms + 3400) for line in lines])
    length = f"{seconds / 60:.0f} min"
    yield f"Measuring the source, once, {length}", f"{timed(prepare, mix):.1f} s", ""
    mixed = np.concatenate(list(prepare(mix).blocks(0, UNIT_S * 1000)))
    bare = timed(bare_export, source, mixed, seconds, folder / "bare.mp4")
    faster = replace(mix, recordings=(replace(lines[0], acceleration=1.2), *lines[1:]))
    edited = ExportPlan((DubTrack("de", faster),), "mp4", "en")
    again, growth = peak_growth_mb(lambda: export(edited, folder / "dub.mp4", lambda _: None))
    yield f"Export after an edit, {length}", f"{again:.1f} s", ""
    yield "... against the bare encode and mux", f"{again / bare:.2f}x of {bare:.1f} s", "1.3x or less"
    yield "... memory that it adds", f"{growth:.0f} MB", "only the MP4 indexes grow"
    yield "... sync at the end", f"{lag_ms(folder / 'dub.mp4', source, seconds * 1000 - 3000):.1f} ms", "within 40"

    more = [replace(lines[n % len(lines)], start_ms=4000 * n) for n in range(5000)]
    large = replace(mix, recordings=tuple(more), speech=tuple(Span(c.start_ms, c.start_ms + 3400) for c in more))
    starts = range(1000, seconds * 1000, seconds * 100)
    first_block = median(timed(lambda at: next(Mixer(large).blocks(at)), start_ms) for start_ms in starts)
    yield "New mixer of 5,000 lines, to its first block", f"{1000 * first_block:.0f} ms", ""
    yield "Waveform from its cache", f"{1000 * timed(waveform, source, None, mix.cache):.1f} ms", ""
    drawn = waveform(source, None, mix.cache)
    slowest = max(timed(drawn.peaks, 0, 2**power, 2000) for power in range(8, 25))
    yield "... 2,000 columns at the slowest zoom", f"{1000 * slowest:.2f} ms", ""


def main():
    parser = arguments(__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="of the long video; 60 takes about two minutes")
    parser.add_argument("--only", choices=["quality", "speed"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        programme = Programme(options.corpus, folder)
        if options.only != "speed":
            for part in loudness_rows, duck_rows, separate_rows:
                rows += part(programme, folder)
        if options.only != "quality":
            rows += speed_rows(programme, folder, options.minutes)
    print_table(["Measure", "Result", "Target"], rows)


if __name__ == "__main__":
    main()
