"""How readable exported captions are, how well they keep step with the voice, and how long a large export takes.

Each export runs in a process of its own, so `--against CHECKOUT` measures another version in the same run. The voice's
end is found in the exported sound, which holds the dub alone. A break counts as inside a phrase if it follows an
article, a preposition or the like, by the product's own word lists. The layout's costs were chosen on the German,
Japanese and Hindi files of Able Player, which are left out here.
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np
import pysubs2

from core.media.decode import SPEECH_RATE
from core.media.subtitles.reading import read_subtitles
from core.model.caption_style import script_limits
from core.model.captions.readability import FAULT_TITLES, faults
from core.model.captions.track import Caption
from core.model.phrases import INSIDE_A_PHRASE, break_cost
from tests.benchmarks import corpus

FILES = {
    "tears-of-steel/TOS-en.srt": "en",
    "tears-of-steel/TOS-de.srt": "de",
    "tears-of-steel/TOS-es.srt": "es",
    "elephants-dream/captions.ru.vtt": "ru",
    "ableplayer/wwa_captions_fr.vtt": "fr",
    "ableplayer/deadline_captions_ar.vtt": "ar",
}
READ_ALOUD = ("ableplayer/wwa_captions_fr.vtt", "ableplayer/wwa_captions_es.vtt")
MANY_CUES = 20_000
HERE = Path(__file__).parents[2]
LIMITS = ["Line length", "Line count", "Least duration", "Reading speed"]


def dub(checkout, video, language, output, *more):
    """The report, which is kept beside the output so that a second run with `--keep` only measures."""
    report = output.with_suffix(output.suffix + ".json")
    if not report.exists():
        command = [sys.executable, "-m", "app", "dub", video, "--to", language, "-o", output, "--overwrite", *more]
        surroundings = os.environ | {"PYTHONPATH": str(checkout)}
        done = subprocess.run([*command, "--json"], cwd=checkout, env=surroundings, check=True, stdout=subprocess.PIPE)
        report.write_bytes(done.stdout)
    return json.loads(report.read_text())


def captions_in(path):
    if path.suffix == ".mkv":
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", path, path := path.with_suffix(".srt")], check=True)
    return [Caption(one.start, one.end, tuple(one.plaintext.splitlines())) for one in pysubs2.load(str(path))]


def percent(truths):
    return 100 * float(np.mean(truths)) if len(truths) else "-"


def within_limits(captions, language):
    found = [faults(one, script_limits(language)) for one in captions]
    return [percent([fault not in each for each in found]) for fault in FAULT_TITLES]


def torn_phrases(captions, language):
    lines = [line.split() for one in captions for line in one.lines]
    return percent([break_cost(one[-1], other[0], language) >= INSIDE_A_PHRASE for one, other in pairwise(lines)])


def voice_ends_ms(path, lines):
    """For each line that is heard, its start and when the sound last falls silent before the next line."""
    loud = np.flatnonzero(np.abs(corpus.sound(path)) > 0.01) * 1000 // SPEECH_RATE
    for start_ms, next_ms in pairwise([*(line["startMs"] for line in lines), loud[-1] + 100]):
        if (heard := loud[(loud > start_ms + 100) & (loud < next_ms - 50)]).size:
            yield start_ms, int(heard[-1])


def dub_row(report, language):
    path = Path(report["outputPath"])
    captions = captions_in(path)
    after_ms = []
    for start_ms, end_ms in voice_ends_ms(path, report["segments"]):
        if own := [one.end_ms for one in captions if one.start_ms < end_ms - 100 and one.end_ms > start_ms]:
            after_ms.append(max(own) - end_ms)
    fastest = max(1000 * sum(map(len, one.lines)) / (one.end_ms - one.start_ms) for one in captions)
    timing = [percent(np.array(after_ms) < -100), -min(after_ms), max(after_ms)]
    return [len(captions), *within_limits(captions, language), fastest, torn_phrases(captions, language), *timing]


def silence(folder, seconds):
    path = folder / f"silence-{seconds}.flac"
    if not path.exists():
        source = ["-f", "lavfi", "-i", "anullsrc=r=8000:cl=mono", "-t", str(seconds)]
        subprocess.run(["ffmpeg", "-v", "error", *source, path], check=True)
    return path


def files(options, checkouts, folder):
    rows = []
    for name, language in FILES.items():
        source = options.corpus / "subtitles" / name
        given = {(cue.start_ms, cue.end_ms) for cue in read_subtitles(source).cues}
        for version, checkout in checkouts.items():
            output = folder / f"{source.stem}.{version}.srt"
            dub(checkout, silence(folder, 750), language, output, "--translation", source, "--speakers", "1")
            captions = captions_in(output)
            kept = percent([times in {one[:2] for one in captions} for times in given])
            rows.append([name, version, kept, *within_limits(captions, language), torn_phrases(captions, language)])
    corpus.print_table(["Imported file", "Version", "Own times, %", *LIMITS, "Breaks inside a phrase, %"], rows)


def dubs(options, checkouts, folder):
    cases = {}
    for source, target in (("en", "de"), ("de", "en")):
        if not (video := folder / f"{source}.mp4").exists():
            chosen = corpus.taking_turns(corpus.readers(options.corpus)) if source == "en" else []
            corpus.write_video(video, corpus.join((chosen or corpus.clips(options.corpus, source))[:6]).samples)
        cases[f"{source}-{target}"] = video, target, "--from", source, "--model", "whisper-base"
    if not (still := folder / "still.mp4").exists():
        corpus.write_video(still, np.zeros(60 * SPEECH_RATE, np.float32))
    for name in READ_ALOUD:
        cases[Path(name).stem] = still, name[-6:-4], "--translation", options.corpus / "subtitles" / name
    rows = []
    for name, (video, language, *more) in cases.items():
        more += ["--audio", "replace", "--subtitles", "translated", "--installed-only"]
        for version, checkout in checkouts.items():
            report = dub(checkout, video, language, folder / f"{name}.{version}.mkv", *more)
            rows.append([name, version, *dub_row(report, language)])
    ends = ["Gone before the voice ends, %", "Earliest, ms before", "Latest, ms after"]
    corpus.print_table(["Dub", "Version", "Cues", *LIMITS, "Fastest", "Breaks inside a phrase, %", *ends], rows)


def speed(options, checkouts, folder):
    sentences = (options.corpus / "parallel_text" / "ntrex.de.txt").read_text(encoding="utf-8").splitlines()
    cues = [cue.text for cue in read_subtitles(options.corpus / "subtitles" / "tears-of-steel" / "TOS-de.srt").cues]
    rows = []
    for name, texts, count in (("Film dialogue", cues, MANY_CUES), ("News sentences", sentences, MANY_CUES // 3)):
        # The number makes each line differ from every other, so that nothing is laid out only once.
        lines = [f"{' '.join(text.split())} {number}" for number, text in enumerate(islice(cycle(texts), count))]
        (given := folder / "lines.json").write_text(json.dumps(lines))
        for version, checkout in checkouts.items():
            command = [sys.executable, Path(__file__).with_name("caption_export.py"), given, folder / "many.srt"]
            seconds = subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)})
            rows.append([name, version, (folder / "many.srt").read_text().count("-->"), float(seconds)])
    corpus.print_table(["Text", "Version", "Cues", "Export, CPU s"], rows)


def main():
    parser = corpus.arguments(__doc__)
    parser.add_argument("--against", type=Path, help="another checkout of Dubroom")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the exports")
    options = parser.parse_args()
    checkouts = ({"other": options.against} if options.against else {}) | {"this": HERE}
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (options.keep or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        for part in options.parts:
            PARTS[part](options, checkouts, folder)


PARTS = {"files": files, "dubs": dubs, "speed": speed}

if __name__ == "__main__":
    main()
