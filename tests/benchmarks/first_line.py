"""Listening while a long video is dubbed in the window, beside the same dub made at once, as the command line does.

eSpeak NG reads the corpus's Spanish news in three voices over music, so no line repeats. Each run is a new process.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtWidgets import QApplication

from app.desktop import Desktop
from app.new_dub.one_video import NewDubDialog
from core.commands.defaults import DefaultsChoice
from core.commands.settings import ChangeSettings
from core.engines.voice import espeak
from core.fingerprint import fingerprint
from core.library import Library
from core.model.spans import span_from
from core.model.speech import Utterance
from tests.benchmarks import corpus as media
from tests.benchmarks.season import watch
from tests.support.window import Person

WAYS = {
    "at once": "At once",
    "portions": "In portions",
    "played": "In portions, played from the first line",
    "jump": "In portions, played from three quarters",
}


def news(corpus, minutes):
    lines, parts = (corpus / "parallel_text" / "ntrex.es.txt").read_text(encoding="utf-8").splitlines(), []
    for number, line in enumerate(lines):
        if sum(map(len, parts)) >= minutes * 60 * media.SPEECH_RATE:
            break
        sound = espeak.espeak_sound(Utterance("", line, "es", "espeak:es", speed=0.9), line)
        # Played faster or slower, one voice passes for three people.
        step = espeak.RATE / media.SPEECH_RATE * (0.9, 1.05, 1.25)[number // 3 % 3]
        parts += [np.interp(np.arange(0, len(sound), step), np.arange(len(sound)), sound), np.zeros(12_000)]
    speech = media.Programme(np.concatenate(parts).astype(np.float32) / 2, ())
    return media.over_music(speech, corpus / "music" / "hungarian-dance-5.ogg", below_db=18)


def start(person, video):
    person.drop(video)
    dialog = person.dialog(NewDubDialog)
    person.pick(dialog.target, "English")
    person.click("Use what is installed" if person.button("Use what is installed") else "Dub")


def listen(person, library, way):
    """Seconds until the first line, the least lead over the playhead, and the wait after a jump."""
    began, figures = time.perf_counter(), {}
    workspace = person.wait(lambda: person.window.project_page).workspace
    document, player = workspace.document, workspace.player

    def is_voiced():
        project = document.project
        return project.transcript and library.recordings.of(project).recording(project.segments.at(0))

    def lead_ms():
        unfinished = document.project.settings.unfinished
        gap = unfinished and span_from(unfinished.spans, player.position_ms)
        return gap[0] - player.position_ms if gap else None

    def is_over():
        if way in ("played", "jump") and (lead := lead_ms()) is not None:
            figures["lead"] = min(figures.get("lead", lead), lead / 1000)
        time.sleep(0.03)
        return not library.jobs.active()

    person.wait(is_voiced, 3600)
    figures["first"] = time.perf_counter() - began
    if way == "jump":
        player.seek(player.duration_ms * 3 // 4)
        person.wait(lambda: (lead := lead_ms()) is None or lead > 0, 3600)
        figures["jump"] = time.perf_counter() - began - figures["first"]
    if way in ("played", "jump"):
        player.play()
    person.wait(is_over, 3600)
    person.finish_jobs()  # The last portion may still be on its way to the window.
    lines = [
        (one.spoken_start_ms, one.speaker_id, one.source_text, one.target_text) for one in document.project.segments
    ]
    return figures | {"whole": time.perf_counter() - began, "lines": len(lines), "words": fingerprint(lines)[:6]}


def run(video, way, audio_mode):
    _application = QApplication([])
    # A library that stands beside another is the command line's kind, which dubs at once.
    with (
        tempfile.TemporaryDirectory() as root,
        Library(Path(root), beside=Path(root) if way == "at once" else None) as library,
    ):
        library.bus.call(ChangeSettings(defaults=DefaultsChoice(audio_mode=audio_mode, translator="flan-t5-base")))
        desktop, seen = Desktop(library), {"cpu": {}, "peak": 0}
        desktop.show().resize(1280, 720)
        threading.Thread(target=watch, args=(psutil.Process(), seen), daemon=True).start()
        start(person := Person(desktop, library), video)
        figures = listen(person, library, way)
        [job] = library.jobs.recent()
        assert job.state == "succeeded", job.error
        desktop.close()
    print(json.dumps(figures | {"cpu": sum(seen["cpu"].values()), "peak": seen["peak"] // 10**6}))
    print(job.stage_seconds, file=sys.stderr)


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--audio", default="auto")
    parser.add_argument("--video", type=Path, help="dub this file in the first of the ways, in this process")
    options = parser.parse_args()
    if options.video:
        return run(options.video, options.ways[0], options.audio)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        video = media.write_video(Path(scratch) / "long.mp4", news(options.corpus, options.minutes).samples)
        for way in options.ways:
            command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--video", video, "--ways", way]
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # The app's entry point sets this too.
            seen = json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)
            names = ("first", "jump", "lead", "whole", "cpu", "peak", "lines", "words")
            rows.append([WAYS[way], *(seen.get(name, "") for name in names)])
    seconds = ["First line, s", "After the jump, s", "Least lead, s", "Whole job, s", "CPU, s"]
    return media.print_table(["Way", *seconds, "Peak memory, MB", "Lines", "Fingerprint of their words"], rows)


if __name__ == "__main__":
    main()
