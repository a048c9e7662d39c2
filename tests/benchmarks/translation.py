"""Translation and voices against the plain way of using the same models, on the corpus's parallel news text.

The plain way is fxtranslate's own `translate_long`, for T5 ten lines a call with beam 5, and one Piper line at a time.
Times include loading the model. A line's budget is the time that its source takes to say. Firefox's models need
NTREX's Brazilian Portuguese for the same lines, as parallel_text/ntrex.pt.txt.
"""

import re
import tempfile
import textwrap
import time
import wave
from io import BytesIO
from pathlib import Path

import ctranslate2
import numpy as np
from fxtranslate import Translator
from piper import PiperVoice
from sacrebleu import corpus_chrf
from sentencepiece import SentencePieceProcessor

from core.engines.models.packages import FIREFOX_FILES
from core.engines.sizing import usable_cores
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.engines.translate.device import translate
from core.engines.translate.interface import SourceLine, TranslateRequest
from core.engines.voice.device import speak
from core.languages import language_name
from core.media.samples import wav_bytes
from core.model.glossary import GlossaryEntry, phrase_pattern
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


def read_lines(corpus, language):
    return (corpus / "parallel_text" / f"ntrex.{language}.txt").read_text(encoding="utf-8").splitlines()


def parallel_lines(corpus, count):
    texts = {language: read_lines(corpus, language) for language in ("en", "de", "es")}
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


def firefox_lines(source, target, texts, follows_on=(), **guidance):
    model = f"firefox-{source}-{target}"
    lines = tuple(SourceLine(at, text, follows_on=at in follows_on) for at, text in enumerate(texts))
    batches = translate(TranslateRequest(model, source, target, lines, **guidance), real_models(model))
    found = {one.id: one.text for batch in batches for one in batch}
    return [found[at] for at in range(len(texts))]


def engines_own(source, target, texts):
    folder = real_models(f"firefox-{source}-{target}").path(f"firefox-{source}-{target}")
    engine = Translator(*((folder / name).read_bytes() for name in FIREFOX_FILES))
    return list(map(engine.translate_long, texts))


def in_cues(way):
    """The way, given each line cut into cues of 42 characters. `way` also hears which cues follow on."""

    def joined(source, target, texts):
        cues = [(at, cue) for at, text in enumerate(texts) for cue in textwrap.wrap(text, 42, break_long_words=False)]
        follows_on = {number for number in range(1, len(cues)) if cues[number][0] == cues[number - 1][0]}
        parts = way(source, target, [cue for _, cue in cues], follows_on)
        return [
            " ".join(part for (at, _), part in zip(cues, parts, strict=True) if at == line)
            for line in range(len(texts))
        ]

    return joined


def firefox_rows(lines):
    for source, target in (("en", "pt"), ("pt", "en")):
        texts, shouted = lines[source], [text.upper() for text in lines[source]]
        cases = (
            ("as written", engines_own, firefox_lines, texts),
            ("in capitals", engines_own, firefox_lines, shouted),
            ("in cues", in_cues(lambda *given: engines_own(*given[:3])), in_cues(firefox_lines), texts),
        )
        for name, *ways, given in cases:
            results = [timed(way, source, target, given) for way in ways]
            scores = [corpus_chrf(found, [lines[target]]).score for found, _, _ in results]
            yield f"firefox {source}→{target}", name, *scores, *(cpu for _, _, cpu in results)


def term_rows(lines):
    """Every other line's longest word gets a made-up target, and each name of two words is to be kept."""
    for source, target in (("en", "pt"), ("pt", "en")):
        texts = lines[source]
        words = dict.fromkeys(max(re.findall(r"\b[^\W\d]+\b", text), key=len).lower() for text in texts[::2])
        targets = {word: word[::-1] + "um" for word in words}
        names = tuple({name for text in texts for name in re.findall(r"(?<=[a-z,] )[A-Z]\w+ [A-Z]\w+", text)})
        glossary = tuple(GlossaryEntry(*pair) for pair in targets.items())
        found = firefox_lines(source, target, texts, glossary=glossary, terms=names)
        pattern, wanted = phrase_pattern((*targets, *names)), targets | {name.lower(): name for name in names}
        kept = [
            wanted[term.lower()].lower() in result.lower()
            for text, result in zip(texts, found, strict=True)
            for term in pattern.findall(text)
        ]
        yield f"firefox {source}→{target}", len(kept), 100 * np.mean(kept), corpus_chrf(found, [lines[target]]).score


def firefox_tables(corpus):
    if not (corpus / "parallel_text" / "ntrex.pt.txt").exists():
        print("The corpus has no parallel_text/ntrex.pt.txt, so Firefox's models are left out.\n")
        return
    lines = {one: read_lines(corpus, one) for one in ("en", "pt")}
    print_table(
        ("Translator", "Text", "Engine's chrF", "Dubroom's", "Engine's CPU s", "Dubroom's"), firefox_rows(lines)
    )
    print()
    print_table(("Translator", "Terms", "% honoured", "chrF"), term_rows(lines))
    print()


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
    parser.add_argument("--only-firefox", action="store_true", help="leave out T5 and the voices")
    options = parser.parse_args()
    firefox_tables(options.corpus)
    if options.only_firefox:
        return
    lines = parallel_lines(options.corpus, options.lines // 3)
    times = ("Seconds", "Speed-up", "CPU seconds")
    print_table(
        ("Translator", "Way", "chrF", "% within 1.1 budgets", *times), translation_rows(options.corpus, options.lines)
    )
    print()
    print_table(("Voice", "Way", "WER %", "Seconds of speech", *times), voice_rows(lines["en"]))


if __name__ == "__main__":
    main()
