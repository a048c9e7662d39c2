"""How well listening back finds planted faults, and what it costs beside recognition.

The two halves have different voices and sentences.
"""

import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from core.engines.check.device import check
from core.engines.check.interface import CheckRequest, Reading
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.engines.transcribe.loading import load_whisper
from core.media.decode import SPEECH_RATE
from tests.benchmarks.corpus import arguments, print_table, sound, write_sound
from tests.benchmarks.misreadings import FAULTS, VOICES, cases, clauses, dialogue, news
from tests.support.models import real_models

SETS = {"dialogue": (dialogue, 60), "news": (news, 40), "clauses": (clauses, 60)}
"""Where each set's texts come from, and how many good recordings it has. It has as many faulty ones."""


def findings(chosen, model):
    request = CheckRequest(model, "en", tuple(Reading(case.path, case.text) for case in chosen))
    return list(check(request, real_models(model)))


def accuracy(sets, model):
    counts, flagged = Counter(), Counter()
    for name, chosen in sets.items():
        for case, finding in zip(chosen, findings(chosen, model), strict=True):
            kind = case.fault or "good"
            for key in (kind, *(["any word"] if case.word else [])):
                counts.update([(name, key), ("all", key)])
                flagged.update([(name, key), ("all", key)] * finding.misread)
            if finding.misread != bool(case.fault):
                print(f"{kind} {case.word} ({case.voice}): {case.said} -> {finding.heard or 'passed'}", flush=True)
    kinds = ("good", "any word", *FAULTS)
    rows = [[name, *(f"{flagged[name, kind]} of {counts[name, kind]}" for kind in kinds)] for name in (*sets, "all")]
    print_table(["Flagged", *kinds], rows)


def cost(chosen, model, folder):
    """The same speech both ways, with the model loaded. Recognition gets it as one file, and is told the language."""
    models = real_models(model)
    load_whisper(models, model)
    speech = np.concatenate([np.pad(sound(case.path), (0, SPEECH_RATE // 2)) for case in chosen])
    path = write_sound(folder / "speech.wav", speech)
    started = time.process_time()
    list(transcribe(TranscribeRequest(path, model, language="en"), models))
    recognised = time.process_time()
    findings(chosen, model)
    seconds = recognised - started, time.process_time() - recognised
    header = ["Speech, s", "Recognition, CPU s", "Check, CPU s", "Ratio"]
    print_table(header, [[len(speech) / SPEECH_RATE, *seconds, seconds[1] / seconds[0]]])


def main():
    parser = arguments(__doc__)
    parser.add_argument("--half", choices=tuple(VOICES), default="held-out")
    parser.add_argument("--model", default="whisper-small")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the recordings from one run to the next")
    parser.add_argument("--sets", nargs="+", choices=tuple(SETS), default=tuple(SETS))
    parser.add_argument("--seed", type=int, default=1, help="draws other sentences and other faults")
    parser.add_argument("--only", choices=("accuracy", "cost"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus, half, folder = options.corpus, options.half, options.keep or Path(scratch)
        sets = {
            name: cases(SETS[name][0](corpus, half), VOICES[half], SETS[name][1], folder, options.seed)
            for name in options.sets
        }
        if options.only != "cost":
            accuracy(sets, options.model)
        if options.only != "accuracy":
            good = ([case for case in chosen if not case.fault][:12] for chosen in sets.values())
            cost([case for some in good for case in some], options.model, Path(scratch))


if __name__ == "__main__":
    main()
