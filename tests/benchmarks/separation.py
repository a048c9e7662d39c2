"""How well the voice is separated, and what that costs.

levels: Readers are laid over a background, unfiltered, and the background stem is exported. The masks of that run are
then applied to the speech alone and to the music alone, in two more exports, which shows what stayed of each.
words: Whisper finds the lines in the mix, and is then made to decode all of the exported background.
cost: A whole dub with music throughout, as a cold process, in `auto` and in `duck`. It needs the ffmpeg program.
memory: The peak of a process that only separates, as the source grows.
layout: sherpa-onnx's own runtime, which must be installed, loads the test copy of the model.

The thresholds were chosen on both pieces of music, on the readers in TUNED_ON, on the other readers' first three clips,
and on a few Spanish and German clips. By default the other readers' next three clips are reported. `--voices unheard`
takes the Chinese speakers, who shaped nothing. The Japanese clip is left out because it has a steady noise of its own,
12 dB under its speech, which rightly stays and would count as voice.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import jiwer
import numpy as np
from faster_whisper import WhisperModel

from core.engines.models.packages import SPLEETER
from core.engines.separate.device import separate
from core.engines.separate.interface import SeparateRequest
from core.media.export import export
from core.media.plans import DubTrack, ExportPlan, Separation, Span
from core.media.separation_cache import Pieces
from tests.benchmarks import corpus as media
from tests.benchmarks.length import measure
from tests.benchmarks.recognition import MODELS, hear
from tests.support.media import RATE, level_db, read_sound, write_wav
from tests.support.mixes import mix_plan
from tests.support.spleeter import install_spleeter, write_copy

TUNED_ON = ("1688", "2033", "367")
SPEECH_DBFS = -32
"""Low enough that the limiter stays idle."""


def voices(corpus, name):
    if name == "unheard":
        return media.clips(corpus, "zh")
    return media.taking_turns(one[3:6] for one in media.readers(corpus) if one[0].speaker not in TUNED_ON)


class Scene:
    """The clips, with two seconds between them."""

    def __init__(self, corpus, folder, name="librispeech"):
        self.folder, self._corpus, self.spans, parts = folder, corpus, [], [np.zeros((2 * RATE, 2), np.float32)]
        chosen = voices(corpus, name)
        for clip in chosen:
            sound, start = read_sound(clip.path, channels=2), sum(map(len, parts))
            self.spans.append((start // 48, (start + len(sound)) // 48))
            parts += [sound * 10 ** ((SPEECH_DBFS - level_db(sound)) / 20), parts[0]]
        self.speech, self.text = np.concatenate(parts), " ".join(clip.text for clip in chosen)

    def backing(self, name, under_db):
        if name == "rain":
            spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=self.speech.shape), axis=0)
            sound = np.fft.irfft(
                spectrum / np.sqrt(np.arange(len(spectrum)) + 20000)[:, None], len(self.speech), axis=0
            )
        else:
            sound = np.resize(read_sound(self._corpus / "music" / f"{name}.ogg", channels=2), self.speech.shape)
        return sound * 10 ** ((SPEECH_DBFS - under_db - level_db(self.spoken(sound))) / 20)

    def spoken(self, sound):
        return np.concatenate([sound[start * 48 : end * 48] for start, end in self.spans]).astype(float)

    def separated(self, name, sound, spans=None, like=None):
        """Exports NAME-background.wav, with the source's own masks or with those of the source `like`."""
        source, version = write_wav(self.folder / f"{name}.wav", sound), MODELS.version(SPLEETER)
        plan = mix_plan(source, speech=spans or self.spans, mode="separate", separation=Separation(version))
        if like:
            theirs, ours = (Pieces(self.folder / f"{one}.wav", None, plan.cache, version) for one in (like, name))
            for number in theirs.numbers():
                ours.write(number, theirs.read(number))
        else:
            list(separate(SeparateRequest(SPLEETER, source, None, plan.cache, plan.speech), MODELS))
        return exported(plan, self.folder / f"{name}-background.wav")


def exported(plan, path):
    export(ExportPlan((DubTrack("en", plan),), "wav", "en", stem="background"), path, lambda _: None)
    return read_sound(path, channels=2)


def levels(options, folder):
    scene, rows = Scene(options.corpus, folder, options.voices), []
    cases = [(name, under) for name in ("hungarian-dance-5", "vibe-ace") for under in (10, 0)]
    if options.on_the_left:
        scene.speech *= np.array([np.sqrt(2), 0], np.float32)
    for name, under_db in [*cases, ("hungarian-dance-5", 20), ("rain", 10), ("rain", 200)][: options.cases]:
        backing = scene.backing(name, under_db)
        shutil.rmtree(folder / "cache", ignore_errors=True)
        whole = scene.separated("mix", scene.speech + backing)
        room = scene.separated("room", 0 * backing, like="mix")
        voice = scene.separated("voice", scene.speech, like="mix") - room
        music = scene.separated("music", backing, like="mix") - room
        assert np.abs(voice + music + room - whole).max() < 1e-3, "The parts must add up to the real export."
        before, after = scene.spoken(backing), scene.spoken(whole)
        changes = [
            level_db(scene.spoken(music)) - level_db(before),
            20 * np.log10((after * before).sum() / np.square(before).sum()),
            level_db(after) - level_db(before),
        ]
        row = [level_db(scene.spoken(voice)) - level_db(scene.spoken(scene.speech))]
        rows.append([name, under_db, *row, *changes] if under_db < 200 else ["none", "", *row, "", "", ""])
    header = ["Background", "dB under the speech", "Voice", "Music", "Music, by projection", "All that is heard"]
    media.print_table(header, rows)


def words(options, folder):
    scene, rows = Scene(options.corpus, folder), []
    reference = media.plain_words(scene.text)
    for name in ("hungarian-dance-5", "vibe-ace"):
        mix = scene.speech + scene.backing(name, 10)
        lines = hear(write_wav(folder / "mix.wav", mix), "whisper-small", language="en")
        spans = [(line.start_ms, line.end_ms) for line in lines]
        scene.separated("mix", mix, spans)
        exported(mix_plan(folder / "mix.wav", speech=spans), folder / "ducked.wav")
        for mode, file in ("separate", "mix-background.wav"), *[("duck", "ducked.wav")] * options.with_duck:
            heard = " ".join(media.plain_words(forced(folder / file)))
            (chunks,) = jiwer.process_words(" ".join(reference), heard).alignments
            hits = [reference[one.ref_start_idx : one.ref_end_idx] for one in chunks if one.type == "equal"]
            count = sum(map(len, hits))
            rows.append([name, mode, count, 100 * count / len(reference), "; ".join(map(" ".join, hits))[:200]])
    media.print_table(["Background", "Mode", f"Words recovered of {len(reference)}", "%", "Which"], rows)


def forced(path):
    """Whisper with no voice detector before it, which would otherwise find nothing to decode."""
    whisper = WhisperModel(str(MODELS.path("whisper-small")), "cpu", compute_type="int8")
    sound = media.sound(path)
    settings = {"beam_size": 1, "temperature": 0, "no_speech_threshold": None, "condition_on_previous_text": False}
    segments, _ = whisper.transcribe(sound / np.abs(sound).max(), "en", max_new_tokens=120, **settings)
    return " ".join(segment.text for segment in segments)


def cost(options, folder):
    programme = media.join(media.clips(options.corpus, "es")[: options.clips])
    programme = media.over_music(programme, options.corpus / "music" / "vibe-ace.ogg", 10)
    video, runs = media.write_video(folder / "video.mp4", programme.samples), {"duck": [], "auto": []}
    for _ in range(options.rounds):
        for mode, measured in runs.items():
            measured.append(measure(video, "--audio", mode, "--overwrite"))
    seconds, cpu = (min(run[column] for run in runs["duck"]) for column in (0, 1))
    rows = []
    for mode, measured in runs.items():
        best, least, peak = (min(run[column] for run in measured) for column in range(3))
        stages = json.dumps(min(measured, key=lambda run: run[0])[3]["stageSeconds"])
        rows.append([mode, best, best / seconds, least, least / cpu, round(peak / 1e6), stages])
    print(f"{programme.seconds:.0f} s of speech over music")
    media.print_table(["Mode", "Seconds", "Ratio", "CPU seconds", "Ratio", "Peak memory, MB", "Stages"], rows)


def memory(options, folder):
    programme = media.over_music(
        media.join(media.clips(options.corpus, "es")), options.corpus / "music" / "vibe-ace.ogg"
    )
    rows = []
    for minutes in options.minutes:
        repeats = max(1, round(minutes * 60 / programme.seconds))
        source, seconds = (
            media.write_sound(folder / "long.wav", programme.samples, repeats),
            repeats * programme.seconds,
        )
        request = SeparateRequest(SPLEETER, source, None, folder / f"cache-{minutes}", (Span(0, int(1000 * seconds)),))
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            cpu, peak = process.submit(_separate_alone, request).result()
        size = sum(path.stat().st_size for path in request.cache.rglob("*.npz"))
        rows.append([round(seconds / 60), 60 * cpu / seconds, round(peak / 1e3), 60 * size / 1e6 / seconds])
    media.print_table(["Minutes", "CPU seconds a minute", "Peak memory, MB", "Cache, MB a minute"], rows)


def _separate_alone(request):
    began = time.process_time()
    list(separate(request, MODELS))
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def layout(options, folder):
    """In a process of its own, because sherpa-onnx brings another build of ONNX Runtime."""
    scene, files = Scene(options.corpus, folder), write_copy(folder)
    speech, backing = scene.speech[: 20 * RATE], scene.backing("vibe-ace", 0)[: 20 * RATE]
    speech, backing = (read_sound(write_wav(folder / "stem.wav", one), 44100, 2) for one in (speech, backing))
    np.save(folder / "mix.npy", np.ascontiguousarray((speech + backing).T))
    subprocess.run([sys.executable, "-c", _IN_SHERPA, files], check=True)
    rows = []
    for name, stem in zip(("vocals", "accompaniment"), np.load(folder / "stems.npy"), strict=True):
        stem = stem.T[: len(speech)]
        shares = ((stem * one[: len(stem)]).sum() / np.square(one[: len(stem)]).sum() for one in (speech, backing))
        rows.append([name, *(float(20 * np.log10(abs(share))) for share in shares)])
    media.print_table(["Stem from sherpa-onnx", "Speech in it, dB", "Music in it, dB"], rows)


_IN_SHERPA = """
import sys, numpy as np, sherpa_onnx as so
folder = sys.argv[1]
files = so.OfflineSourceSeparationSpleeterModelConfig(
    vocals=f"{folder}/vocals.fp16.onnx", accompaniment=f"{folder}/accompaniment.fp16.onnx"
)
config = so.OfflineSourceSeparationConfig(model=so.OfflineSourceSeparationModelConfig(spleeter=files))
result = so.OfflineSourceSeparation(config).process(sample_rate=44100, samples=np.load(f"{folder}/mix.npy"))
np.save(f"{folder}/stems.npy", np.array([stem.data for stem in result.stems]))
"""


def main():
    parts = {part.__name__: part for part in (levels, words, cost, memory, layout)}
    parser = media.arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=["levels", "words", "cost", "memory"])
    parser.add_argument("--voices", choices=["librispeech", "unheard"], default="librispeech", help="for the levels")
    parser.add_argument("--on-the-left", action="store_true", help="put the voices in one channel, for the levels")
    parser.add_argument("--cases", type=int, help="measure only this many of the levels' rows")
    parser.add_argument("--with-duck", action="store_true", help="also count the words in the ducked background")
    parser.add_argument("--clips", type=int, default=10, help="how many clips the timed dub holds")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--minutes", type=int, nargs="+", default=[2, 60])
    options = parser.parse_args()
    install_spleeter(MODELS)
    for name in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](options, Path(folder))


if __name__ == "__main__":
    main()
