"""The editor with 10,000 lines in 10 languages: opening, editing, scrolling, dragging, a running job, and idling."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from app.project_page import ProjectPage
from app.session import Session
from app.theme import theme
from app.window import preload_workspace
from app.workspace.view import Workspace
from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import RevoiceSegments
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DeleteProject
from core.commands.segments.operations import Move, SetText
from core.events import PendingChanged
from core.library import Library
from core.media.probe import probe
from core.media.waveform import waveform
from core.model.change import difference
from core.model.history import JOB
from core.model.project import Dub, DubSettings, Part, Speaker
from core.model.segment import DubRow, DubRows, Line
from core.model.transcript import TimedLine
from tests.benchmarks.corpus import print_table
from tests.support.media import silence, tone, write_video
from tests.support.projects import add_project, project_value, tone_wav

LINES, MINUTES, UNVOICED = 10_000, 360, 150
LANGUAGES = ("de", "es", "fi", "fr", "it", "nl", "pl", "pt", "ro", "sv")
WORDS = "wir sehen uns morgen früh am Hafen wenn die Boote zurück sind und niemand weiß warum".split()  # noqa: SIM905


def long_video(folder):
    """One minute, repeated without encoding it again."""
    sound = tone(60, rate=8000) * np.abs(np.sin(np.arange(480_000) / 1500)).astype(np.float32)
    minute = write_video(folder / "minute.mov", sound, rate=8000, size=(320, 180), fps=2, audio_codec="pcm_s16le")
    with av.open(folder / "long.mov", "w") as output:
        with av.open(minute) as source:
            streams = [output.add_stream_from_template(stream) for stream in source.streams]
        for number in range(MINUTES):
            with av.open(minute) as source:
                for packet in filter(lambda packet: packet.size, source.demux()):
                    shift = int(Fraction(60 * number) / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream.index]
                    output.mux(packet)
    return folder / "long.mov"


def long_project(library, video):
    chance, step_ms = random.Random(1), MINUTES * 60_000 // LINES

    def sentence(number):
        return f"{' '.join(chance.choices(WORDS, k=chance.randint(3, 14)))} {number}."

    def dub(language):
        rows = (
            DubRow(*line[:3], sentence(line.id), translated_from=line.source_text, author="engine") for line in lines
        )
        return Dub(DubSettings(parts=dict.fromkeys(speakers, Part(f"espeak:{language}", 1.0, True))), DubRows(rows))

    library.bus.call(GrantPath(path=str(video)))
    speakers = {key: Speaker(key, f"Speaker {key}") for key in (1, 2, 3)}
    lines = [
        Line(n, (n - 1) * step_ms, n * step_ms - 200, chance.randint(1, 3), sentence(n)) for n in range(1, LINES + 1)
    ]
    project = project_value(0, video.resolve(), probe(video).duration_ms)
    dubs = {language: dub(language) for language in LANGUAGES}
    project = replace(project, speakers=speakers, transcript={line.id: line for line in lines}, dubs=dubs)
    library.projects.create(project)
    recordings = library.recordings.of(project)
    recordings.path("any").parent.mkdir(parents=True)
    wavs = [tone_wav(length_ms, rate=4000) for length_ms in (1200, 1700, 1900, 2200, 2900)]
    for row in project.segments.rows(UNVOICED):
        recordings.path(recordings.utterance(row).key).write_bytes(chance.choice(wavs))
    waveform(video, None, library.recordings.cache(project.id))
    return project.id


def run_until(condition, every_ms=2):
    """Returns the longest time, in ms, for which the event loop did not come round."""
    loop, timer, times = (
        QEventLoop(),
        QTimer(interval=every_ms, timerType=Qt.TimerType.PreciseTimer),
        [time.perf_counter()],
    )
    timer.timeout.connect(lambda: (times.append(time.perf_counter()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    return 1000 * np.diff(times).max()


def frames(step, count=120):
    """The median and the 95th percentile, in ms, of a step and all the painting that follows."""
    times = []
    for number in range(count):
        began = time.perf_counter()
        step(number)
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(max(0, began + 1 / 60 - time.perf_counter()))
    return f"{statistics.median(times):.1f} ms, 95% under {np.percentile(times, 95):.1f} ms"


def edits(space, operation, count=20):
    """The median and the longest time, in ms, from sending an edit to having drawn it. All are undone at the end."""
    document, times = space.document, []
    for number in range(count):
        began, loop = time.perf_counter(), QEventLoop()
        document.edit([operation(number)], lambda _, loop=loop: loop.quit())
        loop.exec()
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - began))
        run_until(lambda: True, random.Random(number).randint(20, 250))
    document.send(ProjectHistory(project_id=document.project.id, action="rollTo", entry_id=0))
    return f"{statistics.median(times):.1f} ms, at most {max(times):.1f} ms"


def source_edit(number):
    return SetText(id=3, source_text=f"Take {number}.")


def mouse(timeline, kind, point):
    left = Qt.MouseButton.LeftButton
    event = QMouseEvent(kind, point, point, left, left, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(timeline.viewport(), event)


def measure(folder, project_id, size):
    with Library(folder) as library:
        session, window = Session(library), QMainWindow()
        window.resize(*size)
        window.show()
        QApplication.processEvents()
        preload_workspace()  # as the app does, once its window is up
        began = time.perf_counter()
        page = ProjectPage(session, library.projects.get(project_id), window, False)
        window.setCentralWidget(page)
        space, progress = page.workspace, page.languages.progress
        timeline, player = space.timeline, space.player
        run_until(lambda: timeline.waveforms.original and player.frame and space.document.states)
        window.repaint()
        yield (
            "Open, until the table, the waveform and the picture show",
            f"{time.perf_counter() - began:.2f} s",
            "0.5 s",
        )
        stall = run_until(lambda: len(space.document.states) == LINES)
        yield "Open, until every line's recording is checked", f"{time.perf_counter() - began:.2f} s", ""
        yield "Correct a source text while the languages are counted", edits(space, source_edit), ""
        stall = max(stall, run_until(lambda: all(map(progress.of, LANGUAGES))))
        yield "Open, until every language is counted", f"{time.perf_counter() - began:.2f} s", ""
        yield "Longest stall meanwhile", f"{stall:.0f} ms", "100 ms"
        yield "Correct a source text, until it is saved and drawn", edits(space, source_edit), ""
        move = edits(space, lambda number: Move(id=5, delta_ms=10 if number % 2 else -10, spoken=True))
        yield "Move a line in every language, until it is saved and drawn", move, ""
        for language in ("fr", "de"):
            began = time.perf_counter()
            page.languages.switch(language)
            run_until(lambda wanted=language: space.document.language == wanted and space.document.states)
            window.repaint()
            seconds = time.perf_counter() - began
            run_until(lambda: not session.awaited)
        yield "Switch language, until the lines in view have their states", f"{1000 * seconds:.0f} ms", "100 ms"

        across, down = timeline.horizontalScrollBar(), space.table.verticalScrollBar()
        yield "Scroll the table", frames(lambda number: down.setValue(1000 + 3 * number)), "16 ms"
        yield "Jump through the table", frames(lambda number: down.setValue(41 * number)), "16 ms"
        yield "Scroll the timeline", frames(lambda number: across.setValue(5_000_000 + 700 * number)), "16 ms"
        yield (
            "Zoom, from 24 s to 6 h and back",
            frames(lambda n: timeline.zoom(1.12 ** (1 if n >= 60 else -1))),
            "16 ms",
        )
        space.select_lines([2500])
        timeline.zoom(timeline.view_geometry.ms_per_pixel / 15)
        space.select_lines([2500])
        point = timeline.view_geometry.block(space.document.current).center()
        mouse(timeline, QEvent.Type.MouseButtonPress, point)
        drag = frames(lambda number: mouse(timeline, QEvent.Type.MouseMove, point + QPointF(number % 24 - 12, 0)))
        timeline.cancel_drag()
        yield "Drag a line", drag, ""
        space.select_lines([2])
        space.modes.ripple, point = True, timeline.view_geometry.block(space.document.current).center()
        mouse(timeline, QEvent.Type.MouseButtonPress, point)
        drag = frames(lambda number: mouse(timeline, QEvent.Type.MouseMove, point + QPointF(number % 24 - 12, 0)))
        timeline.cancel_drag()
        yield "Drag a line and, with ripple, all after it", drag, ""

        space.select_lines([1])
        session.send(RevoiceSegments(project_id=project_id, missing=True))
        stall = run_until(lambda: session.active_jobs)
        stall = max(stall, run_until(lambda: not session.active_jobs and not session.awaited))
        yield f"Longest stall while a job voices {UNVOICED} lines", f"{stall:.0f} ms", "100 ms"
        run_until(lambda: True, 1000)
        began = time.process_time()
        run_until(lambda: True, 3000)
        yield "Processor use while idle", f"{(time.process_time() - began) / 3:.2%}", "0"
        page.shut()
        yield from transcription(library, session, window, space.document.project)
        window.close()
        session.close()


def transcription(library, session, window, finished):
    """Another thread does to an empty project what a job does: shows lines as they come, then applies them all."""
    rows = list(finished.segments)
    empty = replace(finished, id=project_value(0).id, revision=1, transcript={}, dubs={"de": Dub(finished.dub)})
    library.projects.create(empty)
    window.setCentralWidget(space := Workspace(session, empty, window))
    run_until(lambda: space.timeline.waveforms.original and not session.awaited)

    change = difference(empty, replace(empty, transcript=finished.transcript, dubs={"de": finished.dubs["de"]}))

    def hear():
        lines = tuple(TimedLine(row.start_ms, row.end_ms, row.source_text) for row in rows)
        for count in range(100, LINES + 1, 100):
            library.events.publish(PendingChanged(empty.id, lines[:count]))
            time.sleep(0.05)

    def land():
        with library.database.transaction():
            library.projects.save(empty, change, JOB)
        library.events.publish(PendingChanged(empty.id))

    for name, step in ((f"while {LINES} lines are heard", hear), ("as they land in the project", land)):
        session.run(step)
        yield f"Longest stall {name}", f"{run_until(lambda: not session.awaited):.0f} ms", "100 ms"
    assert len(space.document.states) == LINES
    space.shut()
    library.bus.call(DeleteProject(project_id=empty.id))


def sync(folder, monitor):
    """How far the picture is behind the sound, from a flash and a beep each second."""
    seconds, rate = 12, 48000
    beeps = np.tile(np.concatenate([silence(0.6), tone(0.2, 1000), silence(0.2)]), seconds)
    flashes = [np.full((720, 1280, 3), level, np.uint8) for level in (0, 255)]
    video = write_video(
        folder / "beeps.mp4", beeps, size=(1280, 720), fps=30, draw=lambda n: flashes[18 <= n % 30 < 24]
    )
    heard, seen = [], []
    command = ["parec", "-d", monitor, "--format=s16le", f"--rate={rate}", "--channels=1", "--latency-msec=5"]

    def listen():
        while block := recorder.stdout.read(480):
            now, loud = time.perf_counter(), np.abs(np.frombuffer(block, "<i2")) > 2000
            if loud.any() and (not heard or now - heard[-1] > 0.6):
                heard.append(now - (len(loud) - loud.argmax()) / rate)

    def watch():
        middle = space.picture.mapTo(space, space.picture.rect().center())
        pixel = space.screen().grabWindow(space.winId(), middle.x(), middle.y(), 1, 1).toImage().pixelColor(0, 0)
        if pixel.red() > 128 and (not seen or time.perf_counter() - seen[-1] > 0.6):
            seen.append(time.perf_counter())
        return not space.player.rate

    with Library(folder / "sync") as library, subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        session = Session(library)
        space = Workspace(session, add_project(library, 0, video))
        space.resize(1280, 720)
        space.show()
        run_until(lambda: space.player.frame and not session.awaited)
        space.player.play()
        run_until(watch)
        space.shut()
        session.close()
        recorder.terminate()
        listener.join()
    lags = [1000 * (flash - beep) for flash, beep in zip(seen, heard, strict=True)]
    yield (
        "Picture behind sound",
        f"{statistics.median(lags):.0f} ms, from {min(lags):.0f} to {max(lags):.0f}",
        "within 80 ms",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="not needed: the media is generated")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1000), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the project for the next run")
    parser.add_argument("--monitor", help="also measure sync: the monitor of PulseAudio's default sink. Needs X11")
    arguments = parser.parse_args()
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    theme.apply("light")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        with Library(folder / "library") as library:
            cards = library.projects.cards()
            project = library.projects.get(cards[0].id if cards else long_project(library, long_video(folder)))
            recordings = library.recordings.of(project)
            for row in project.segments.rows(0, UNVOICED):
                recordings.path(recordings.utterance(row).key).unlink(missing_ok=True)
        sys.setswitchinterval(0.0005)  # as the app sets it
        rows = list(measure(folder / "library", project.id, arguments.size))
        rows += sync(Path(scratch), arguments.monitor) if arguments.monitor else []
        print_table(["Measure", "Result", "Target"], rows)
    application.quit()


if __name__ == "__main__":
    main()
