"""A season from the window: one dialog dubs ten short episodes into three languages, and one exports them.

It measures each episode's CPU time and the memory of all processes, as `season` does for the command line.
"""

import sys
import tempfile
import threading
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication

from app.desktop import Desktop
from app.dialogs.languages import LanguagesDialog
from app.new_dub.many_videos import NewDubsDialog
from core.commands.settings import ChangeSettings
from core.library import Library
from tests.benchmarks import corpus as media
from tests.benchmarks.season import watch, write_season
from tests.support.window import Person


def queue(person, folder):
    person.drop(folder)
    dialog = person.dialog(NewDubsDialog)
    person.pick(dialog.source, "English")
    person.pick(dialog.target, "German")
    person.click("Dub into more languages")
    for name in ("French", "Portuguese"):
        person.type(person.dialog(LanguagesDialog).search, name)
        person.press("Return")
    person.click("Done")
    person.click("Use what is installed" if person.button("Use what is installed") else "Dub")


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--episodes", type=int, default=10)
    options, _application = parser.parse_args(), QApplication([])
    with tempfile.TemporaryDirectory() as root, Library(Path(root) / "library") as library:
        (folder := Path(root) / "Season 1").mkdir()
        count = len(list(write_season(options.corpus, folder, options.episodes, 1)))
        library.bus.call(ChangeSettings(exports_folder=str(exports := Path(root) / "dubs")))
        desktop, seen = Desktop(library), {"cpu": {}, "peak": 0}
        desktop.show().resize(1280, 720)
        desktop.session.notified.connect(lambda text: print("Message:", text, file=sys.stderr))
        threading.Thread(target=watch, args=(psutil.Process(), seen), daemon=True).start()
        queue(person := Person(desktop), folder)
        rows = []
        for number in range(1, count + 1):
            spent, seen["peak"] = sum(seen["cpu"].values()), 0
            person.wait(lambda left=count - number: len(desktop.session.active_jobs) <= left, 900)
            rows.append((number, sum(seen["cpu"].values()) - spent, seen["peak"] // 10**6))
            print(*rows[-1], file=sys.stderr)
        person.menu("select_cards")
        person.click("Export…")
        person.click("Export")
        person.finish_jobs()
        media.print_table(("Episode", "CPU seconds", "Peak memory, MB"), rows)
        print("Files:", len(list(exports.iterdir())), "Peak memory of the export, MB:", seen["peak"] // 10**6)
        desktop.close()


if __name__ == "__main__":
    main()
