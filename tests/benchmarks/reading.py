"""How many sentences are read as a person reads them: `python -m tests.benchmarks.reading [--listen VOICE]`.

A sentence is right if eSpeak NG gives it the phonemes and the sentence breaks of its label in reading_cases.txt.
`--listen` also voices the English ones, and prints what whisper-small hears.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.engines.voice.device import speak
from core.engines.voice.phonemes import espeak_phonemes
from core.engines.voice.reading.words import spoken_words
from core.model.speech import Utterance
from tests.support.models import real_models

ESPEAK_VOICES = {"en": "en-us", "pt": "pt-br"}


def cases():
    rows = Path(__file__).with_name("reading_cases.txt").read_text("utf-8").splitlines()
    cells = (row.split(" | ") for row in rows if not row.startswith("#"))
    return [(row[0], row[1], row[-1]) for row in cells]


def readings(label):
    if not (choice := re.search(r"\{(.*?)\}", label)):
        return [label]
    return [one for words in choice[1].split("/") for one in readings(label.replace(choice[0], words, 1))]


def sounds(text, language):
    sentences = espeak_phonemes(text, ESPEAK_VOICES.get(language, language))
    return [re.sub(r"[ˈˌ\s.,!?-]", "", sentence) for sentence in sentences]


def score():
    counts, unaided, right, worse = Counter(), Counter(), Counter(), Counter()
    for language, text, label in cases():
        allowed = [sounds(one, language) for one in readings(label)]
        words = spoken_words(text, language, "piper:any")
        was_right, is_right = sounds(text, language) in allowed, sounds(words, language) in allowed
        counts[language] += 1
        unaided[language] += was_right
        right[language] += is_right
        worse[language] += was_right and not is_right
        if not is_right:
            print(f"{language}: {text} -> {words}")
    for language, count in counts.items():
        print(f"{language}: {right[language]} of {count}; {unaided[language]} as written; {worse[language]} made worse")
    started = time.process_time()
    for language, text, _ in cases():
        spoken_words(text, language, "piper:any")
    print(f"{1000 * (time.process_time() - started) / counts.total():.2f} CPU ms a sentence")


def listen(voice):
    texts = [text for language, text, _ in cases() if language == "en"]
    with tempfile.TemporaryDirectory() as folder:
        for spoken in speak([Utterance(text, text, "en", voice) for text in texts], real_models(voice)):
            (path := Path(folder, "line.wav")).write_bytes(spoken.wav)
            heard = transcribe(TranscribeRequest(path, "whisper-small", language="en"), real_models("whisper-small"))
            print(spoken.key, "->", " ".join(line.text for batch in heard for line in batch.lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listen", metavar="VOICE")
    voice = parser.parse_args().listen
    score()
    if voice:
        listen(voice)
