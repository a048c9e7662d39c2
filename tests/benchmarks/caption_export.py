"""For `captions.py`: exports the lines of a JSON file as subtitles, in whichever checkout is on the path.

Prints the CPU seconds of the export alone.
"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from core.commands.access import GrantPath
from core.commands.exports import ExportProject
from core.library import Library
from core.model.project import Dub
from core.model.segment import DubRow, DubRows, Line
from tests.support.jobs import succeeded
from tests.support.projects import project_value


def project_of(texts):
    lines, rows, start_ms = {}, [], 0
    for key, text in enumerate(texts, 1):
        end_ms = start_ms + 300 + 60 * len(text)
        lines[key] = Line(key, start_ms, end_ms, 1, "Line.")
        rows.append(DubRow(key, start_ms, end_ms, text, translated_from="Line.", author="person"))
        start_ms = end_ms + 200
    project = project_value(1, duration_ms=start_ms)
    return replace(project, transcript=lines, dubs={"de": Dub(project.dub, DubRows(rows))})


def main():
    given, output = map(Path, sys.argv[1:])
    project = project_of(json.loads(given.read_text()))
    with tempfile.TemporaryDirectory() as folder, Library(Path(folder)) as library:
        library.projects.create(project)
        library.bus.call(GrantPath(path=str(output.parent)))
        start = time.process_time()
        succeeded(library, ExportProject(project_id=project.id, output_path=str(output), overwrite=True))
        print(time.process_time() - start)


if __name__ == "__main__":
    main()
