"""What the editor reads to show and play a project. Only a person sends these, and none of them changes a project."""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import GetPydanticSchema, InstanceOf
from pydantic_core import core_schema

from core.access.backgrounds import background_of
from core.access.sources import source_path
from core.commands.base import Command, Context, Reply
from core.commands.fields import ProjectRef
from core.dubbing.mix_plan import mix_plan
from core.dubbing.separation import model_version, separate_request, with_background
from core.engines.engine import SEPARATOR
from core.errors import DubroomError
from core.jobs.queue import new_job
from core.jobs.run import Run
from core.jobs.worker import cancelled
from core.media.memory_sound import MemorySound
from core.media.mixer import Mixer
from core.media.probe import MediaInfo, probe
from core.media.separation_cache import Pieces
from core.media.waveform import Waveform, waveform
from core.model.history import HistoryEntry
from core.model.project import Project
from core.model.review import Problem, Voicing, lack, reviewer

T = TypeVar("T")
_SEPARATING = "separating"
"""The resource that lets one preview at a time separate, in a worker that ends afterwards."""
Listening = Literal["original", "dub", "mix"]
# InstanceOf would also build a schema of the whole model for each command, which delays opening a project.
_Snapshot = Annotated[Project, GetPydanticSchema(lambda *_: core_schema.is_instance_schema(Project))]


@dataclass(frozen=True, slots=True)
class LineState:
    voicing: Voicing
    problems: tuple[Problem, ...]
    """The gravest first."""
    recording: str
    """Its key, or empty if the line has nothing to say."""
    voice_is_here: bool
    """It is installed on this computer."""


@dataclass(frozen=True, slots=True)
class OpenedSource:
    path: Path
    info: MediaInfo


@dataclass(frozen=True, slots=True)
class PreviewMix:
    mixer: Mixer | MemorySound
    dub_only: bool


@dataclass(frozen=True, slots=True)
class HistoryState:
    project: Project
    can_undo: bool
    can_redo: bool
    entries: list[HistoryEntry]
    """The newest first."""


class OfSnapshot(Command[T], Generic[T]):
    """Reads the state of the project that is on screen, so it never waits for the database."""

    exclusive = False

    project: _Snapshot

    @property
    def project_id(self) -> str:
        """A refusal's remedy, such as allowing a project file's engines, needs to know the project."""
        return self.project.id


class SurveyLines(OfSnapshot[dict[int, LineState]]):
    ids: list[int]

    def run(self, context: Context) -> Reply[dict[int, LineState]]:
        recordings = context.library.recordings.of(self.project)
        rows = list(filter(None, map(self.project.segments.get, self.ids)))
        keys = {row.id: recordings.address(row) for row in rows}
        voicings = {row.id: recordings.voicing(row) for row in rows}
        review = reviewer(self.project, lambda row: voicings.get(row.id) or recordings.voicing(row))
        here = {
            key: context.library.models.is_installed(self.project.dub.part(key).voice) for key in self.project.speakers
        }
        return Reply(
            {
                row.id: LineState(voicings[row.id], tuple(review(row)), keys[row.id], here[row.speaker_id])
                for row in rows
            }
        )


@dataclass(frozen=True)
class DubProgress:
    lines: int
    lacks: dict[int, Problem]
    """What each line that isn't ready lacks first: a translation, a current one, or a recording."""

    @cached_property
    def lacking(self) -> dict[Problem, int]:
        """How many lines lack each thing."""
        return Counter(self.lacks.values())

    @property
    def ready(self) -> int:
        return self.lines - len(self.lacks)


class SurveyDub(OfSnapshot[DubProgress]):
    """How far one language has come, in all of its lines or in those of `ids` that exist."""

    language: str
    ids: list[int] | None = None

    def run(self, context: Context) -> Reply[DubProgress]:
        project = self.project.in_language(self.language)
        recordings = context.library.recordings.of(project)
        # The table opens each recording of the current language anyway, and the count must agree with it.
        is_other = self.ids is None and self.language != project.settings.target_language
        voicing = recordings.unopened_presence if is_other else recordings.presence
        segments = list(project.segments if self.ids is None else filter(None, map(project.segments.get, self.ids)))
        return Reply(
            DubProgress(len(segments), {one.id: found for one in segments if (found := lack(project, one, voicing))})
        )


class OpenSource(OfSnapshot[OpenedSource]):
    def run(self, context: Context) -> Reply[OpenedSource]:
        path = source_path(context.library.grants, self.project.settings.source)
        return Reply(OpenedSource(path, probe(path)))


class ReadWaveform(OfSnapshot[Waveform]):
    """The source's. The first time, this decodes all of its sound."""

    stop: InstanceOf[threading.Event]

    def run(self, context: Context) -> Reply[Waveform]:
        def check(_: float) -> None:
            if self.stop.is_set() or context.abandoned.is_set():
                raise cancelled()

        library, settings = context.library, self.project.settings
        cache = library.recordings.cache(self.project.id)
        source, version = source_path(library.grants, settings.source), model_version(settings, library.models)
        return Reply(waveform(source, settings.audio_track, cache, check, version))


class CompleteBackground(OfSnapshot[bool]):
    """Separate what the lines need and the cache lacks, and say whether there was any. It never downloads the model.

    It leaves that to a job of the project's that is under way, and doesn't wait for any other.
    """

    def run(self, context: Context) -> Reply[bool]:
        library, project = context.library, self.project
        version = model_version(project.settings, library.models)
        if not (version and project.language) or library.dubbing.orders_ahead(project.id):
            return Reply(False)
        source, cache = source_path(library.grants, project.settings.source), library.recordings.cache(project.id)
        request = separate_request(project, source, cache, library.settings.read().dub_allowance)
        if not Pieces(source, request.audio_track, cache, version).missing(request.speech):
            return Reply(False)

        def separate(run: Run) -> bool:
            return any(
                list(library.engines.get(SEPARATOR, request.model).run(request, run, library.answers(project.id)))
            )

        return Reply(library.jobs.call(new_job("separate", context.actor), separate, [_SEPARATING], context.abandoned))


class ReadRecordingWaveforms(OfSnapshot[dict[str, Waveform]]):
    """By key. A recording that can't be read is left out."""

    keys: list[str]

    def run(self, context: Context) -> Reply[dict[str, Waveform]]:
        recordings = context.library.recordings.of(self.project)
        cache = context.library.recordings.cache(self.project.id)
        found = {}
        for key in self.keys:
            with suppress(DubroomError):
                found[key] = waveform(recordings.path(key), None, cache)
        return Reply(found)


class MixPreview(OfSnapshot[PreviewMix | None]):
    """None when there is nothing to hear. Without its source, a project still has its dub."""

    listening: Listening

    def run(self, context: Context) -> Reply[PreviewMix | None]:
        library, project = context.library, self.project
        plan = mix_plan(project, Path(), library.recordings, library.settings.read().dub_allowance)
        if self.listening == "original":
            plan = replace(plan, mode="duck", recordings=(), speech=(), kept=())
        try:
            source, dub_only = source_path(library.grants, project.settings.source), self.listening == "dub"
        except DubroomError:
            if not plan.recordings:
                return Reply(None)
            # A mixer needs a file, but plays none of it for the dub alone.
            source, dub_only = plan.recordings[0].path, True
        plan = replace(plan, source=source, background=None)
        if self.listening == "mix" and not dub_only:
            plan = replace(plan, background=background_of(library.grants, project.settings))
            plan = with_background(plan, project, library.models)
        return Reply(PreviewMix(Mixer(plan), dub_only))


class ReadHistory(Command[HistoryState]):
    project_id: ProjectRef
    with_entries: bool

    def run(self, context: Context) -> Reply[HistoryState]:
        library = context.library
        undo_id, redo_id = library.history.ends(self.project_id)
        entries = library.history.entries(self.project_id) if self.with_entries else []
        project = library.projects.get(self.project_id)
        return Reply(HistoryState(project, undo_id is not None, redo_id is not None, entries))
