"""Downloads and tries the default translators and voice of each of the ten largest languages.

    python -m tests.benchmarks.defaults [LANGUAGE...]

Nothing falls back here, so the exit status tells whether a new user would get the defaults. Each voice says what the
translator made of a few sentences, which must also survive the way back into English.
"""

import argparse
import tempfile
import wave
from io import BytesIO
from pathlib import Path

from sacrebleu import corpus_chrf

from core.engines.install import installer
from core.engines.models.catalog import translators_for, voices_for
from core.engines.models.folder import ModelFolder
from core.engines.translate.device import translate
from core.engines.translate.interface import SourceLine, TranslateRequest
from core.engines.voice.device import speak
from core.errors import DubroomError
from core.model.pace import spoken_ms
from core.model.speech import Utterance

# By their numbers of speakers. English is the other side of every translator.
LANGUAGES = ("en", "zh", "hi", "es", "ar", "fr", "bn", "pt", "ru", "id")
SENTENCES = [
    "My sister works in a hospital near the river.",
    "We could not sleep because the music was too loud.",
    "How much does this book cost?",
    "They will open the new school next year.",
]
LEAST_CHRF = 40


def translated(models, texts, source, target):
    model = translators_for(source, target)[0]
    installer.install(models, model.id)
    lines = tuple(SourceLine(at, text) for at, text in enumerate(texts))
    found = [one for batch in translate(TranslateRequest(model.id, source, target, lines), models) for one in batch]
    print(f"  {model.id}: {' '.join(one.text for one in found)}")
    return [one.text for one in found]


def faults(models, language):
    texts = SENTENCES
    if language != "en":
        texts = translated(models, SENTENCES, "en", language)
        if (chrf := corpus_chrf(translated(models, texts, language, "en"), [SENTENCES]).score) < LEAST_CHRF:
            yield f"chrF is only {chrf:.0f} after the way back into English"
    voice, text = voices_for(language)[0], " ".join(texts)
    installer.install(models, voice.id)
    [spoken] = speak([Utterance("", text, language, voice.id)], models)
    with wave.open(BytesIO(spoken.wav)) as sound:
        share = 1000 * sound.getnframes() / sound.getframerate() / max(spoken_ms(text, language), 1)
    print(f"  {voice.id}: {share:.2f} times the expected length")
    if not 0.4 < share < 2.5:
        yield f"{voice.id} takes {share:.2f} times as long as expected"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES, metavar="LANGUAGE")
    failures = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for language in parser.parse_args().languages:
            print(language)
            try:
                failures += [f"{language}: {fault}" for fault in faults(ModelFolder(Path(folder)), language)]
            except DubroomError as error:
                failures.append(f"{language}: {error}")
    parser.exit(bool(failures), "".join(f"{failure}\n" for failure in failures))


if __name__ == "__main__":
    main()
