"""Importing and exporting subtitles through the real proxy and the command line, and how long reads wait meanwhile.

The cues are the corpus's German film dialogue and its French news, repeated. Each ends in its own number, so that none
is laid out only once.
"""

import subprocess
import tempfile
import time
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

from core.commands.access import GrantPath
from core.library import Library
from core.media.subtitles.reading import read_subtitles
from tests.benchmarks import corpus
from tests.support.assistant import APP, Assistant, environment, running_app
from tests.support.media import write_video
from tests.support.studio import STEP_MS, new_key, write_subtitles

SIZES = (200, 20_000)
MOST_CHARACTERS = 80


def texts(folder):
    """The cues' texts, by language."""
    film = read_subtitles(folder / "subtitles" / "tears-of-steel" / "TOS-de.srt").cues
    news = (folder / "parallel_text" / "ntrex.fr.txt").read_text(encoding="utf-8").splitlines()
    return {"de": [cue.text for cue in film], "fr": [one[:MOST_CHARACTERS].rpartition(" ")[0] for one in news]}


def seconds(work, *arguments, **keywords):
    started = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - started, result


def export(assistant, project_id, output):
    """The slowest of the reads that are sent while the job runs, in seconds."""
    revision = assistant.call("list_segments", projectId=project_id, limit=1)["revision"]
    keyed = {"projectId": project_id, "expectedRevision": revision, "requestKey": new_key()}
    job_id, slowest = assistant.ok("export_project", outputPath=str(output), **keyed)["jobId"], 0.0
    while assistant.ok("get_job_status", jobId=job_id, waitMs=100)["state"] != "succeeded":  # A failure raises.
        slowest = max(slowest, seconds(assistant.ok, "list_segments", projectId=project_id, limit=1)[0])
    return slowest


def row(assistant, home, video, subtitles, language):
    choices = {"videoPath": str(video), "translationPath": str(subtitles), "targetLanguage": language}
    importing, created = seconds(assistant.ok, "create_project", requestKey=new_key(), findSpeakers=False, **choices)
    output = subtitles.with_suffix(".assistant.srt")
    exporting, slowest_read = seconds(export, assistant, created["projectId"], output)
    command = [*APP, "dub", video, "--to", language, "--translation", subtitles, "--speakers", "1", "--installed-only"]
    command += ["-o", subtitles.with_suffix(".command.srt")]
    both, _ = seconds(subprocess.run, command, env=environment(home), check=True, capture_output=True)
    return [len(read_subtitles(output).cues), importing, exporting, round(1000 * slowest_read), both]


def main():
    options = corpus.arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch) / "library", Path(scratch).resolve() / "files"
        folder.mkdir()
        length = max(SIZES) * STEP_MS // 1000
        video = write_video(folder / "long.mkv", seconds=length, size=(16, 16), fps=Fraction(1, 60))
        with Library(home) as library:
            library.bus.call(GrantPath(path=str(folder)))
        rows = []
        with running_app(home), Assistant(home) as assistant:
            for language, lines in texts(options.corpus).items():
                for size in SIZES:
                    cues = [f"{text} {number}." for number, text in enumerate(islice(cycle(lines), size))]
                    subtitles = write_subtitles(folder / f"{language}-{size}.srt", cues)
                    rows.append([language, size, *row(assistant, home, video, subtitles, language)])
    header = ["Language", "Cues in", "Cues out", "Import, s", "Export, s", "Slowest read, ms", "Command line, both, s"]
    corpus.print_table(header, rows)


if __name__ == "__main__":
    main()
