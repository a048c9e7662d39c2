"""What a glossary of 5,000 entries costs on 20,000 lines, and a script of 20,000 rows, in CPU time."""

import random
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.commands.corrections import CompareCorrections, TakeCorrections
from core.commands.glossaries import ReadGlossaries, SetGlossaries, WriteGlossaries
from core.commands.projects.history import ReadDifferences
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Delete, Move
from core.commands.segments.review import ReviewProject
from core.dubbing.captions import caption_track
from core.dubbing.exported_subtitles import remember_export
from core.dubbing.script_export import write_script
from core.engines.translate.terms import Terms
from core.library import Library
from core.media.sheets.files import read_tables, write_table
from core.media.sheets.table import Heading
from core.media.subtitles.caption_files import render_captions
from core.model.glossary import GlossaryEntry
from core.model.project import Dub
from core.model.segment import DubRows
from core.store.recordings import _address
from tests.benchmarks.corpus import print_table
from tests.support.projects import project_value, tone_wav

LINES, ENTRIES = 20_000, 5000


def season(seed, lines=LINES, entries=ENTRIES):
    """Lines of six to nine words. Each has a phrase of the glossary, and one translation in ten misses its wording."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices("etaoinshrdlucmfwypgb", k=chance.randint(3, 7)))

    words = [word() for _ in range(8000)]
    phrases = {f"{word()} {word()}" if number % 2 else word() + "x" for number in range(2 * entries)}
    glossary = tuple(GlossaryEntry(one, word().title()) for one in sorted(phrases)[::2][:entries])
    project, transcript, rows = project_value(lines, glossary=glossary), {}, []
    for segment in project.segments:
        entry = chance.choice(glossary)
        source = f"{' '.join(chance.choices(words, k=chance.randint(5, 7)))} {entry.source}."
        target = f"{' '.join(chance.choices(words, k=4))} {entry.target if segment.id % 10 else word()}."
        transcript[segment.id] = segment.line._replace(source_text=source)
        rows.append(segment.row._replace(target_text=target, translated_from=source))
    return replace(project, transcript=transcript, dubs={"de": Dub(project.dub, DubRows(rows))})


def without_glossary(project):
    return replace(project, dubs={"de": replace(project.dubs["de"], settings=replace(project.dub, glossary=()))})


def timed(work):
    started = time.process_time()
    result = work()
    return round(time.process_time() - started, 3), result


def reviews(library):
    """Every line is voiced."""
    for name, project in (("no glossary", without_glossary(season(2))), ("5,000 entries", season(3))):
        library.projects.create(project)
        recordings, wav = library.recordings.of(library.projects.get(project.id)), tone_wav(1800, rate=200)
        recordings.path("any").parent.mkdir(parents=True)
        for segment in project.segments:
            recordings.path(recordings.address(segment)).write_bytes(wav)
        _address.cache_clear()  # Dubroom knows no address when it starts.
        review = partial(library.bus.call, ReviewProject(project_id=project.id))
        yield f"Review, {name}: first", timed(review)[0]
        reworded = (GlossaryEntry("new", "neu"), *project.dub.glossary[1:])
        for what, command in (
            ("an edit", EditSegments(project_id=project.id, operations=[Move(id=5, delta_ms=100)])),
            ("deleting a line", EditSegments(project_id=project.id, operations=[Delete(id=9)])),
            ("a glossary change", SetGlossaries(project_id=project.id, glossaries={"de": reworded})),
        ):
            library.bus.call(command)
            yield f"Review, {name}: after {what}", timed(review)[0]


def glossaries(library, project, folder):
    call, glossary = library.bus.call, project.dub.glossary
    edited = (*glossary[:100], GlossaryEntry("new", "neu"), *glossary[101:])
    seconds, reply = timed(lambda: call(SetGlossaries(project_id=project.id, glossaries={"de": edited})))
    yield "Change one entry", seconds
    yield "Its history entry, in bytes", len(library.history.stored_change(project.id, reply.data.history_entry_id))
    terms = Terms(glossary, ())
    yield (
        "Mask the phrases of every line",
        timed(lambda: [terms.masked(one.source_text) for one in project.segments])[0],
    )
    for path in (str(folder / "glossary.csv"), str(folder / "glossary.xlsx")):
        write = WriteGlossaries(path=path, source_language="en", glossaries={"de": glossary})
        yield f"Write {Path(path).name}", timed(lambda: call(write))[0]  # noqa: B023
        seconds, reply = timed(lambda: call(ReadGlossaries(path=path, source_language="en", languages=["de"])))  # noqa: B023
        assert reply.data.glossaries["de"] == glossary
        yield f"Read {Path(path).name}", seconds


def scripts(library, project, path):
    """A reviewer corrects every other row."""
    call, project, kind = library.bus.call, library.projects.get(project.id), path.suffix[1:]
    yield (
        f"Export {path.name}",
        timed(lambda: write_script(project, library.recordings.of(project).voicing, kind, path))[0],
    )
    headings, *rows = (list(row.cells) for row in read_tables(path)[0][0].rows)
    for cells in rows[::2]:
        cells[4] += " Ja."
    write_table(path, kind, "Script", list(map(Heading, headings)), rows)
    seconds, reply = timed(lambda: call(CompareCorrections(project_id=project.id, path=str(path))))
    assert len(reply.data.corrections) == LINES // 2
    yield f"Compare {path.name}", seconds
    seconds, reply = timed(lambda: call(TakeCorrections(project_id=project.id, corrections=reply.data.corrections)))
    yield "Take its 10,000 corrections", seconds
    show = ReadDifferences(project_id=project.id, entry_id=reply.data.history_entry_id)
    yield "Show that history entry", timed(lambda: call(show))[0]


def subtitles(library, project, path):
    """A reviewer corrects every other line."""
    project = library.projects.get(project.id)
    path.write_text(render_captions(caption_track(project, "translated"), "srt"), encoding="utf-8")
    results = library.results.of(project.id)
    yield "Remember exported subtitles", timed(lambda: remember_export(results, project, "translated", path))[0]
    path.write_text(path.read_text(encoding="utf-8").replace("Ja.", "Nein."), encoding="utf-8")
    seconds, reply = timed(lambda: library.bus.call(CompareCorrections(project_id=project.id, path=str(path))))
    assert len(reply.data.corrections) == LINES // 2
    yield f"Compare {path.name}", seconds


def main():
    with tempfile.TemporaryDirectory() as name, Library(Path(name) / "library") as library:
        folder = Path(name)
        rows = list(reviews(library))
        library.projects.create(project := season(9))
        rows += glossaries(library, project, folder)
        for path in (folder / "script.csv", folder / "script.xlsx"):
            rows += scripts(library, project, path)
        rows += subtitles(library, project, folder / "subtitles.srt")
    rows.append(("For scale: summing a million squares", timed(lambda: sum(n * n for n in range(10**6)))[0]))
    print_table(("What", "CPU seconds"), [(what, str(result)) for what, result in rows])


if __name__ == "__main__":
    main()
