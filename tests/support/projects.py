"""Projects for tests, made quickly and without a recogniser."""

import io
import wave
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.commands.access import GrantPath
from core.model.project import Dub, DubSettings, Part, Project, ProjectSettings, Source, Speaker
from core.model.segment import DubRow, DubRows, Line
from core.store.projects import new_project_id


def project_value(
    count=5,
    path="/nowhere/video.mp4",
    duration_ms=None,
    voice="espeak:de",
    translator="",
    glossary=(),
    also=(),
    **settings,
):
    """Line N is spoken from 3N-3 s to 3N-1 s, in English, and a person has translated it into German.

    Each language in `also` gets a dub too, whose lines say "TAG N." in its eSpeak NG voice.
    """
    spans = {n: (n * 3000 - 3000, n * 3000 - 1000) for n in range(1, count + 1)}
    lines = {n: Line(n, *span, 1, f"Line {n}.") for n, span in spans.items()}

    def dub(word, own):
        rows = (
            DubRow(n, *span, f"{word} {n}.", translated_from=f"Line {n}.", author="person") for n, span in spans.items()
        )
        return Dub(own, DubRows(rows))

    source = Source(str(path), duration_ms or count * 3000 + 3000)
    values = replace(ProjectSettings("Test", source, "de", "en"), **settings)
    dubs = {tag: dub(tag, DubSettings(parts={1: Part(f"espeak:{tag}", voice_chosen=True)})) for tag in also}
    dubs[values.target_language] = dub("Zeile", DubSettings(translator, glossary, {1: Part(voice, voice_chosen=True)}))
    return Project(new_project_id(), 1, values, {1: Speaker(1, "Speaker 1")}, lines, dict(sorted(dubs.items())))


def add_project(library, count=5, video=None, **options):
    """With a video, which is then granted, the project can be previewed and exported."""
    if video:
        from core.media.probe import probe

        library.bus.call(GrantPath(path=str(video)))
        options |= {"path": Path(video).resolve(), "duration_ms": probe(Path(video)).duration_ms}
    project = project_value(count, **options)
    library.projects.create(project)
    return project


def tone_wav(duration_ms, rate=16000):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((8000 * np.sin(np.arange(duration_ms * rate // 1000) * 0.17)).astype("<i2").tobytes())
    return buffer.getvalue()


def record(library, project_id, durations_ms, language=None):
    """Give lines recordings of these lengths, by segment id."""
    project = library.projects.get(project_id)
    project = project.in_language(language or project.language)
    recordings = library.recordings.of(project)
    for segment_id, duration_ms in durations_ms.items():
        recordings.save(recordings.utterance(project.segments.get(segment_id)).key, tone_wav(duration_ms))


def voiced_project(library, count, duration_ms=100):
    """Every line has a recording, so small that thousands take no room. Returns the project's id."""
    project, wav = add_project(library, count), tone_wav(duration_ms, rate=200)
    recordings = library.recordings.of(project)
    recordings.path("any").parent.mkdir(parents=True)
    for row in project.segments:
        recordings.path(recordings.utterance(row).key).write_bytes(wav)
    return project.id
