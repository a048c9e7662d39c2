"""How the library page's CPU time grows from 20 projects to 200, in series of ten, each with three languages.

QT_QPA_PLATFORM=offscreen python -m tests.benchmarks.library
"""

import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from app.desktop import Desktop
from core.commands.series.editing import ChangeSeries
from core.library import Library
from tests.support.projects import add_project
from tests.support.window import Person

_LINES = 100
_REPEATS = 20


def measure(library, count):
    """Milliseconds of the window's own thread, by action."""
    for number in range(count):
        if number % 10 == 0:
            series = library.bus.call(ChangeSeries(name=f"Series {number // 10}")).data.series
        library.series.enrol(add_project(library, _LINES, name=f"Episode {number}", also=("fr", "es")).id, series.id)
    desktop = Desktop(library)
    desktop.show().resize(1280, 720)
    person, page = Person(desktop), desktop.window.library_page
    cards = page.cards
    person.wait(lambda: len(cards.cards) == count)
    person.wait(lambda: cards.chips(cards.cards[-1]), 300)
    actions = {
        "scroll": lambda turn: page.grid.verticalScrollBar().setValue(10 * turn),
        "select all or none": lambda turn: cards.select(cards.cards if turn % 2 else ()),
        "search": lambda turn: page.search.setText("" if turn % 2 else "episode 1"),
    }
    times = {}
    for name, act in actions.items():
        started = time.thread_time()
        for turn in range(_REPEATS):
            act(turn)
            QApplication.processEvents()
            page.repaint()
        times[name] = 1000 * (time.thread_time() - started) / _REPEATS
    desktop.close()
    return times


def main():
    _application = QApplication([])
    results = {}
    for count in (20, 200):
        with tempfile.TemporaryDirectory() as folder, Library(Path(folder)) as library:
            results[count] = measure(library, count)
    for name, few in results[20].items():
        print(f"{name}: {few:.0f} ms with 20, {results[200][name]:.0f} ms with 200, {results[200][name] / few:.1f}x")


if __name__ == "__main__":
    main()
