"""Translation and voices against the plain way of using the same models, on the corpus's parallel news text.

The plain way is ten lines a call with beam 5, and one Piper line at a time. Times include loading the model.
A line's budget is the time that its source takes to say.
"""

import tempfile
import time
import wave
from io import BytesIO
from pathlib import Path

import ctranslate2
import numpy as np
from piper import PiperVoice
from sacrebleu import corpus_chrf
from sentencepiece import SentencePieceProcessor

from core.engines.models.loaded import usable_cores
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.engines.translate.device import translate
from core.engines.translate.interface import SourceLine, TranslateRequest
from core.engines.voice.device import speak
from core.languages import language_name
from core.media.samples import wav_bytes
from core.model.pace import chars_per_second, spoken_chars, spoken_ms
from core.model.speech import Utterance
from tests.benchmarks.corpus import arguments, print_table, word_error_rate
from tests.support.models import real_models

# The small model gets three times the lines: chrF on a few dozen swings by a point or more.
PAIRS = (("t5-small", "en", "de", 3), ("flan-t5-base", "es", "en", 1), ("flan-t5-base", "de", "en", 1))
VOICE = "piper:en_US-ljspeech-medium"
RATE = 22_050
# A segment is at most about this long.
MOST_CHARS = 170


def parallel_lines(corpus, count):
    texts = {
        language: (corpus / "parallel_text" / f"ntrex.{language}.txt").read_text(encoding="utf-8").splitlines()
        for language in ("en", "de", "es")
    }
    chosen = [number for number, line in enumerate(texts["en"]) if len(line) <= MOST_CHARS][:count]
    return {language: [lines[number] for number in chosen] for language, lines in texts.items()}


def timed(work, *inputs):
    wall, cpu = time.perf_counter(), time.process_time()
    return work(*inputs), time.perf_counter() - wall, time.process_time() - cpu


def plain_translations(model, source, target, texts, budgets):
    folder = real_models(model).path(model)
    network = ctranslate2.Translator(str(folder), intra_threads=usable_cores())
    pieces = SentencePieceProcessor(str(folder / "spiece.model"))
    task = f"translate {language_name(source)} to {language_name(target)}: "
    inputs = [[*pieces.encode(task + text, out_type=str), "</s>"] for text in texts]
    calls = (network.translate_batch(inputs[at : at + 10], beam_size=5) for at in range(0, len(inputs), 10))
    return [pieces.decode(result.hypotheses[0]) for call in calls for result in call]


def translations(model, source, target, texts, budgets):
    lines = tuple(SourceLine(number, text, budget_chars=budgets[number]) for number, text in enumerate(texts))
    batches = translate(TranslateRequest(model, source, target, lines), real_models(model))
    return [one.text for batch in batches for one in batch]


def translation_rows(corpus, count):
    for model, source, target, times in PAIRS:
        lines = parallel_lines(corpus, count * times)
        real_models(model)
        budgets = [round(spoken_ms(text, source) / 1000 * chars_per_second(target)) for text in lines[source]]
        ways = (
            ("plain", plain_translations, budgets),
            ("Dubroom", translations, [None] * len(budgets)),
            ("Dubroom, with budgets", translations, budgets),
        )
        results = [(name, *timed(way, model, source, target, lines[source], given)) for name, way, given in ways]
        for name, texts, wall, cpu in results:
            fit = np.mean([spoken_chars(text, target) <= 1.1 * most for text, most in zip(texts, budgets, strict=True)])
            chrf = corpus_chrf(texts, [lines[target]]).score
            yield f"{model} {source}→{target}", name, chrf, 100 * fit, wall, results[0][2] / wall, cpu


def plain_sounds(texts):
    folder = real_models(VOICE).path(VOICE)
    voice = PiperVoice.load(folder / "voice.onnx", folder / "voice.json")
    return [np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)]) for text in texts]


def sounds(texts):
    found = {}
    for spoken in speak([Utterance(text, text, "en", VOICE) for text in texts], real_models(VOICE)):
        with wave.open(BytesIO(spoken.wav)) as wav:
            found[spoken.key] = np.frombuffer(wav.readframes(wav.getnframes()), "<i2") / 32768
    return [found[text] for text in texts]


def heard_again(clips):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        path.write_bytes(wav_bytes(np.concatenate([np.pad(clip, (0, RATE // 2)) for clip in clips]), RATE))
        heard = transcribe(TranscribeRequest(path, "whisper-small", language="en"), real_models("whisper-small"))
        return " ".join(line.text for batch in heard for line in batch.lines)


def voice_rows(texts):
    real_models(VOICE)
    results = [(name, *timed(way, texts)) for name, way in (("plain", plain_sounds), ("Dubroom", sounds))]
    for name, clips, wall, cpu in results:
        error_rate = word_error_rate(" ".join(texts), heard_again(clips))
        yield VOICE, name, error_rate, sum(map(len, clips)) / RATE, wall, results[0][2] / wall, cpu


def main():
    parser = arguments(__doc__)
    parser.add_argument("--lines", type=int, default=54, help="how many to translate; a third as many are spoken")
    options = parser.parse_args()
    lines = parallel_lines(options.corpus, options.lines // 3)
    times = ("Seconds", "Speed-up", "CPU seconds")
    print_table(
        ("Translator", "Way", "chrF", "% within 1.1 budgets", *times), translation_rows(options.corpus, options.lines)
    )
    print()
    print_table(("Voice", "Way", "WER %", "Seconds of speech", *times), voice_rows(lines["en"]))


if __name__ == "__main__":
    main()
