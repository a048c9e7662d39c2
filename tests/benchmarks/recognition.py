"""Recognition's accuracy: word error rates beside the baseline's, doubts, and the cases that recognisers get wrong.

The corpus is split by speaker. Thresholds are chosen on the tuning half, and figures come from the held-out half.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from core.engines.install import installer
from core.engines.models.folder import ModelFolder
from core.engines.transcribe import onnx_network
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.errors import DubroomError
from core.home import models_folder
from core.media.decode import SPEECH_RATE
from tests.benchmarks import corpus as media
from tests.benchmarks.misheard import doubt_counts, lost_at_edges

MODELS = ModelFolder(models_folder())


def hear(path, model, **options):
    try:
        return [line for heard in transcribe(TranscribeRequest(path, model, **options), MODELS) for line in heard.lines]
    except DubroomError as error:
        if error.code != "noSpeech":
            raise
        return []


def error_rate(reference, lines):
    return media.word_error_rate(reference, " ".join(line.text for line in lines))


def baseline_error_rate(reference, path, model):
    command = [sys.executable, "-m", "tests.benchmarks.baseline", path, "--model", MODELS.path(model)]
    return media.word_error_rate(reference, json.loads(subprocess.check_output(command))["transcript"])


def within(turn, lines):
    return [line for line in lines if turn.start_ms <= (line.start_ms + line.end_ms) / 2 < turn.end_ms]


def quick_turns(chosen):
    """Each clip without the silence around it, 200 ms after the one before."""
    parts, turns, position = [], [], 0
    for clip in chosen:
        sound = media.sound(clip.path)
        first, *_, last = np.flatnonzero(abs(sound) > abs(sound).max() * 10 ** (-30 / 20))
        turns.append(media.Turn(position * 1000 // SPEECH_RATE, (position + last - first) * 1000 // SPEECH_RATE, clip))
        parts += [sound[first:last], np.zeros(SPEECH_RATE // 5, np.float32)]
        position += last - first + len(parts[-1])
    return media.Programme(np.concatenate(parts), tuple(turns))


def programmes(corpus, held_out):
    """Every second English reader and German clip is held out, and all of Spanish. FLEURS names no speakers."""
    readers = media.readers(corpus)[held_out::2]
    english = [clip for reader in readers for clip in reader]
    yield "English", media.join(english)
    yield "English in quick turns", quick_turns(media.taking_turns(readers))
    yield "English over music", media.over_music(media.join(english[::2]), corpus / "music" / "vibe-ace.ogg", 10)
    yield "German", media.join(media.clips(corpus, "de")[held_out::2])
    if held_out:
        yield "Spanish", media.join(media.clips(corpus, "es"))


ACCURACY = ["Speech", "Words", "WER %", "Baseline's WER %", "Words lost at a turn's edge"]
ACCURACY += ["Wrong lines doubted", "Right lines doubted", "CPU s a minute"]


def accuracy(options, scratch):
    for name, programme in programmes(options.corpus, options.half == "held-out"):
        path = media.write_sound(scratch / "speech.wav", programme.samples)
        start = time.process_time()
        lines = hear(path, options.model)
        cost = 60 * (time.process_time() - start) / programme.seconds
        baseline = baseline_error_rate(programme.text, path, options.model) if options.baseline else "not run"
        lost = lost_at_edges([turn.clip.text for turn in programme.turns], lines)
        doubted = (f"{found} of {count}" for found, count in doubt_counts(programme.text, lines))
        words = len(media.plain_words(programme.text))
        yield name, words, error_rate(programme.text, lines), baseline, " ".join(lost) or "none", *doubted, cost


def padding(options):
    """Each clip is heard alone, with the encoder's padding thinned and with all of it."""
    clips = [clip for language in ("en", "de", "es") for clip in media.clips(options.corpus, language)]
    for name, stride in (("Thinned", onnx_network._PADDING_STRIDE), ("Whole", 1)):
        start = time.process_time()
        with patch.object(onnx_network, "_PADDING_STRIDE", stride):
            lines = [line for clip in clips for line in hear(clip.path, options.model, language=clip.language)]
        yield name, error_rate(" ".join(clip.text for clip in clips), lines), time.process_time() - start


def hard_cases(options, scratch):
    def heard(samples):
        return hear(media.write_sound(scratch / "case.wav", samples), options.model)

    english, german, spanish = (media.clips(options.corpus, language) for language in ("en", "de", "es"))
    music = np.concatenate([media.sound(path) for path in sorted((options.corpus / "music").glob("*.ogg"))])
    yield f"Lines invented over {len(music) // SPEECH_RATE} s of music", len(heard(music))

    late = media.join(german[1:3], lead_s=35)
    lines = heard(late.samples)
    yield "Lines invented in a 35 s silent intro", sum(line.start_ms < 35_000 for line in lines)
    yield "Language found after it (German)", " ".join({line.language for line in lines})

    uneven = media.join(english[1:30:4], pause_s=0.3, peaks_db=[-1, -50] * 4)
    lines, quiet = heard(uneven.samples), uneven.turns[1::2]
    reference = " ".join(turn.clip.text for turn in quiet)
    rate = error_rate(reference, [line for turn in quiet for line in within(turn, lines)])
    yield "WER % of clips peaking at -50 dBFS, between clips at -1 dBFS", rate

    mixed = media.join([english[1], english[3], german[1], english[4], english[11], spanish[3], english[12]])
    lines = heard(mixed.samples)
    right = sum({line.language for line in within(turn, lines)} == {turn.clip.language} for turn in mixed.turns)
    yield "Clips given the right language, in a mix of three", f"{right} of {len(mixed.turns)}"
    yield "WER % of that mix", error_rate(mixed.text, lines)


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--model", default="whisper-small")
    parser.add_argument("--half", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--baseline", action="store_true", help="run the int8 baseline too, which takes minutes")
    parser.add_argument("--padding", action="store_true", help="only compare thinned padding with whole padding")
    options = parser.parse_args()
    installer.install(MODELS, options.model)
    if options.padding:
        media.print_table(["Padding", "WER %", "CPU s"], list(padding(options)))
        return
    with tempfile.TemporaryDirectory() as folder:
        media.print_table(ACCURACY, list(accuracy(options, Path(folder))))
        print()
        media.print_table(["Case", "Result"], list(hard_cases(options, Path(folder))))


if __name__ == "__main__":
    main()
