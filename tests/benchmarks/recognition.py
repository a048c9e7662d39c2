"""Recognition's accuracy: word error rates beside the baseline's, and the cases that recognisers get wrong."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from core.engines.install import installer
from core.engines.models.folder import ModelFolder
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.errors import DubroomError
from core.home import models_folder
from core.media.decode import SPEECH_RATE
from tests.benchmarks import corpus as media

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


def accuracy(options, scratch):
    corpus, english = options.corpus, media.clips(options.corpus, "en")
    programmes = {
        "English": media.join([*english, media.clip(corpus / "speech_en" / "jfk" / "moon-speech.mp3", "en")]),
        "English over music": media.over_music(media.join(english[::4]), corpus / "music" / "vibe-ace.ogg", 10),
        "German": media.join(media.clips(corpus, "de")),
        "Spanish": media.join(media.clips(corpus, "es")),
    }
    for name, programme in programmes.items():
        path = media.write_video(scratch / "speech.mp4", programme.samples)
        start = time.perf_counter()
        lines = hear(path, options.model)
        pace = programme.seconds / (time.perf_counter() - start)
        baseline = baseline_error_rate(programme.text, path, options.model) if options.baseline else "not run"
        yield name, round(programme.seconds), error_rate(programme.text, lines), baseline, pace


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
    parser.add_argument("--baseline", action="store_true", help="run the int8 baseline too, which takes minutes")
    options = parser.parse_args()
    installer.install(MODELS, options.model)
    with tempfile.TemporaryDirectory() as folder:
        header = ["Speech", "Seconds", "WER %", "Baseline's WER %", "Times real time"]
        media.print_table(header, list(accuracy(options, Path(folder))))
        print()
        media.print_table(["Case", "Result"], list(hard_cases(options, Path(folder))))


if __name__ == "__main__":
    main()
