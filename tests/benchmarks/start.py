"""How soon the window is up, what it costs while idle, and how long its event loop ever stalls.

python -m tests.benchmarks.start

It uses the display if there is one. The app is the real one, in a process of its own, with 50 projects.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

_RUNS = 5
_BARE_WINDOW = """
from PySide6.QtWidgets import QApplication, QMainWindow
application, window = QApplication([]), QMainWindow()
window.paintEvent = lambda event: (print("{}", flush=True), application.exit())
window.show()
application.exec()
"""
# The entry point, with a call once the first cards are painted. Nothing is imported early that it wouldn't import.
_APP = """
import os, sys
from app.main import main, prepare_editor_imports
os.environ["OPENBLAS_NUM_THREADS"] = "1"
prepare_editor_imports()
import app.launch
from PySide6.QtCore import QTimer
from app.library.grid import CardGrid

def painted(grid, event, paint=CardGrid.paintEvent):
    paint(grid, event)
    if grid.cards.cards and not hasattr(grid, "seen"):
        grid.seen = print("{}", flush=True)
        if os.environ.get("WORK"):
            from tests.benchmarks.start import work
            QTimer.singleShot(0, lambda: work(grid.window()))
        else:
            QTimer.singleShot(0, grid.window().close)

CardGrid.paintEvent = painted
sys.argv = ["dubroom"]
main()
"""


def work(window):
    """Inside the app. Imports are here, and in `main`, so that the app's memory holds none of the benchmark's."""
    from types import SimpleNamespace

    import psutil
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    from app.new_dub.one_video import NewDubDialog
    from core.commands.settings import ChangeSettings
    from tests.support.window import Person

    def rest(seconds):
        QTimer.singleShot(seconds * 1000, (loop := QEventLoop()).quit)
        loop.exec()

    def megabytes():
        return psutil.Process().memory_info().rss / 1e6

    rest(4)
    spent = time.process_time()
    rest(5)
    idle = {"cpu": (time.process_time() - spent) / 5 * 100, "megabytes": megabytes()}
    person, ticks, stalls = Person(SimpleNamespace(window=window, session=window.session)), [], {}
    timer = QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()

    def watch(name, action):
        ticks[:] = [time.perf_counter()]
        action()
        rest(1)
        stalls[name] = 1000 * max(later - earlier for earlier, later in pairwise(ticks))

    def wait_for_jobs():
        while window.session.active_jobs:
            rest(1)

    watch("opening Settings → Models", lambda: window.show_settings("models"))
    person.click("Close")
    watch("opening the new-dub dialog", lambda: person.menu("sample"))
    dialog = person.dialog(NewDubDialog)
    person.click("More options")
    person.pick(dialog.translator, "FLAN")
    watch("starting the dub and opening its project", lambda: person.click("Dub"))
    watch("while the dub runs", wait_for_jobs)
    assert window.project_page.jobs.rows[0].job.state == "succeeded"
    idle["dub"] = sum(window.project_page.jobs.rows[0].job.stage_seconds.values())
    rest(3)
    idle["working"] = megabytes()
    window.session.send(ChangeSettings(mcp_enabled=True))
    watch("as assistant access is turned on", lambda: rest(4))
    idle["assisted"] = megabytes()
    watch("at the first Play", window.project_page.workspace.player.play)
    print(json.dumps({"idle": idle, "stalls": stalls}), flush=True)
    window.close()


def launch(program, **variables):
    """The seconds until its first line, and its last line."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    began = time.perf_counter()
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, env=environment | variables, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline()]
        seconds = time.perf_counter() - began
        lines += process.stdout
    return seconds, json.loads(lines[-1])


def main():
    import resources
    from core.library import Library
    from tests.benchmarks.corpus import print_table
    from tests.support.models import real_models
    from tests.support.projects import add_project

    real_models("whisper-small", "flan-t5-base", "piper:en_US-ljspeech-medium")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as folder:
        with Library(Path(folder)) as library:
            for _ in range(50):
                add_project(library, 5, resources.SAMPLE_VIDEO)
        _, seen = launch(_APP, DUBROOM_HOME=folder, WORK="1")  # first, so that the bytecode and the pictures are cached
        app = statistics.median(launch(_APP, DUBROOM_HOME=folder)[0] for _ in range(_RUNS))
    bare = statistics.median(launch(_BARE_WINDOW)[0] for _ in range(_RUNS))
    rows = [
        ("Window up, with its cards (s)", app, "under 1.5"),
        ("Beside an empty Qt window (times)", app / bare, ""),
        ("Dubbing the sample, without an export (s)", seen["idle"]["dub"], ""),
        ("Idle CPU (% of a core)", seen["idle"]["cpu"], "none"),
        ("Idle memory (MB)", round(seen["idle"]["megabytes"]), "under 250"),
        ("The same after a dub, with its project open (MB)", round(seen["idle"]["working"]), "under 250"),
        ("The same with assistant access on (MB)", round(seen["idle"]["assisted"]), "under 250"),
        *((f"Longest stall {name} (ms)", round(stall), "under 100") for name, stall in seen["stalls"].items()),
    ]
    print_table(("Measure", "Dubroom", "Target"), rows)


if __name__ == "__main__":
    main()
