"""Exporting. It uses the recordings that exist, and never translates or voices."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from core.access.backgrounds import background_of, coverage_notices, unchanged_background
from core.access.grants import Grants
from core.access.outputs import Outputs
from core.access.sources import source_path, unchanged_source
from core.dubbing.captions import subtitle_track
from core.dubbing.credits import credits_text
from core.dubbing.destinations import credits_path, export_format
from core.dubbing.inventory import Inventory
from core.dubbing.separation import with_background
from core.dubbing.stages.base import Handover, Stage, Step
from core.dubbing.stages.translate import failure_notice
from core.dubbing.tracks import mix_plan
from core.engines.in_worker import in_worker
from core.errors import Code, DubroomError, Notice, invalid
from core.jobs.run import Run
from core.jobs.worker import Relay
from core.languages import language_name
from core.media.channels import losses
from core.media.formats import MIME_TYPES, SUBTITLE_FORMATS, check_holds_dubs, format_of
from core.media.plans import DubTrack, ExportPlan, VideoFormat
from core.messages import tr
from core.model.job import ENCODING, Destination, Order, Stem
from core.model.project import Project
from core.model.review import lack, take_is_outdated, translation_problem
from core.model.speech import speakable
from core.model.timing import timing
from core.store.database import Database
from core.store.projects import Projects
from core.store.recordings import Recordings

_LISTED_IDS = 2000


@dataclass(frozen=True, slots=True)
class Export(Stage):
    reported_as = "exporting"
    share = 6
    per_language = False

    database: Database
    projects: Projects
    recordings: Recordings
    grants: Grants
    outputs: Outputs
    inventory: Callable[[], Inventory]

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        if not order.exports:
            return None
        for destination in order.exports:
            if destination.credits and (destination.stem == "background" or not holds_sound(destination)):
                raise invalid("credits", tr("This export holds no voices to credit. Export it without credits."))
            if holds_sound(destination):
                chosen = export_format(project.settings.source, Path(destination.path))
                check_holds_dubs(cast(VideoFormat, chosen), len(destination.languages))
            elif destination.stem != "mix":
                raise invalid("stem", tr("A subtitle file holds no sound. Export a stem as a video or a sound file."))
            elif len(destination.languages) > 1:
                raise invalid("outputPath", tr("A subtitle file holds one language. Export each to a file of its own."))
        dubs = any(map(holds_sound, order.exports))
        warnings = allowance_notice(project, inventory.allowance, order.require_full_dub) if dubs else ()
        warnings += tuple(one for each in order.exports for one in sound_notices(project, each, inventory))
        return Step(project, warnings=tuple(dict.fromkeys(warnings)), resources=(ENCODING,))

    def check(self, step: Step, order: Order) -> None:
        if any(map(holds_sound, order.exports)):
            source_path(self.grants, step.project.settings.source)
            background_of(self.grants, step.project.settings)

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        """Each file is struck from the order once it is written. With several, the result lists them as `files`."""
        project = step.project
        destinations = [one for one in run.order.exports if handover.failures.keys().isdisjoint(one.languages)]
        files: list[dict[str, Any]] = list((run.job.result or {}).get("files", ()))
        for index, destination in enumerate(destinations):
            run.work_on("", index, len(destinations))
            written = self._write(run, project, destination)
            files.append(written | {"languages": list(destination.languages)})
            is_one = len(files) == len(run.order.exports) == 1
            with self.database.transaction():
                run.update(result=written if is_one else written | {"files": list(files)})
                run.narrow(exports=tuple(one for one in run.order.exports if one != destination))
                if holds_sound(destination):
                    self.projects.mark(project.id, completed=True)

    def _write(self, run: Run, project: Project, destination: Destination) -> dict[str, Any]:
        path, inventory = Path(destination.path), self.inventory()
        check_unblocked(project, destination, inventory)
        chosen = export_format(project.settings.source, path)
        dubs = [project.in_language(language) for language in destination.languages]
        with (
            self._credits(run, dubs, destination, inventory) as credited,
            self.outputs.writing(path, run.job.actor, destination.overwrite) as partial,
        ):
            if chosen in SUBTITLE_FORMATS:
                from core.media.subtitles import render_cues  # deferred: most dubs write no subtitles

                track = subtitle_track(dubs[0], destination.subtitle_text)
                partial.write_text(render_cues(track.cues, chosen, track.language), encoding="utf-8")
            else:
                self._encode(run, dubs, cast(VideoFormat, chosen), destination.stem, partial, inventory)
            run.check()
        for dub in dubs:
            run.warn(*(run.order.about(dub.language, notice) for notice in _flaws(dub, destination, inventory)))
        return {"path": str(path), "mimeType": MIME_TYPES[chosen], "sizeBytes": path.stat().st_size} | credited

    @contextmanager
    def _credits(
        self, run: Run, dubs: Sequence[Project], destination: Destination, inventory: Inventory
    ) -> Iterator[dict[str, str]]:
        """The credits appear only if the block succeeds. It yields what the job's result says of them."""
        if not destination.credits:
            yield {}
            return
        path, heard = credits_path(Path(destination.path)), [(dub, inventory.recordings(dub)) for dub in dubs]
        with self.outputs.writing(path, run.job.actor, destination.overwrite) as partial:
            partial.write_text(credits_text(heard, inventory.engines.models, inventory.allowance), encoding="utf-8")
            yield {"creditsPath": str(path)}

    def _encode(
        self, run: Run, dubs: Sequence[Project], chosen: VideoFormat, stem: Stem, partial: Path, inventory: Inventory
    ) -> None:
        settings = dubs[0].settings
        wanted = settings.subtitle_tracks
        subtitles = [subtitle_track(dub, "translated") for dub in dubs if wanted in ("translated", "both")]
        subtitles += [subtitle_track(dubs[0], "source")] if wanted in ("source", "both") else []
        with (
            unchanged_source(self.grants, settings.source) as source,
            unchanged_background(self.grants, settings) as background,
        ):
            tracks = []
            for dub in dubs:
                mix = replace(mix_plan(dub, source, self.recordings, inventory.allowance), background=background)
                tracks.append(DubTrack(dub.language, with_background(mix, dub, inventory.engines.models, run)))
            keeps_original = settings.keep_original_track
            plan = ExportPlan(tuple(tracks), chosen, settings.source_language, keeps_original, tuple(subtitles), stem)
            run.warn(*run.call(in_worker, "core.media.export", "export", plan, partial, Relay(run.report)))


def holds_sound(destination: Destination) -> bool:
    return format_of(Path(destination.path)) not in SUBTITLE_FORMATS


def sound_notices(project: Project, destination: Destination, inventory: Inventory) -> Iterator[Notice]:
    """What the file will lack of the sound."""
    settings = project.settings
    if holds_sound(destination) and (info := inventory.media(settings.source.path)):
        own = inventory.media(settings.background.path) if settings.background else None
        chosen = cast(VideoFormat, export_format(settings.source, Path(destination.path)))
        yield from losses(info, settings.audio_track, own, chosen, destination.stem)
        if own and destination.stem != "dub":
            yield from coverage_notices(settings, own.duration_ms)


def allowance_notice(project: Project, allowance: int | None, require_full_dub: bool) -> tuple[Notice, ...]:
    if allowance is None or len(project.transcript) <= allowance:
        return ()
    counts = {"allowance": allowance, "count": len(project.transcript)}
    if require_full_dub:
        message = tr("A full dub was required, but this edition dubs only {allowance} of the {count} lines.", **counts)
        raise DubroomError(Code.FREE_TIER_LIMITED, message)
    message = tr("This edition dubs only the first {allowance} of the {count} lines.", **counts)
    return (Notice(Code.FREE_TIER_LIMITED.value, message),)


def blocked_ids(project: Project, destination: Destination, inventory: Inventory) -> list[int]:
    """The lines of `project`'s language that keep it from being exported.

    A line whose translation failed keeps its original and blocks nothing, unless no line has a translation at all.
    """
    if holds_sound(destination):
        segments, voicing = project.segments.rows(0, inventory.allowance), inventory.recordings(project).voicing
        lacks = [lack(project, segment, voicing) for segment in segments]
    else:
        segments = list(project.segments) if destination.subtitle_text != "source" else []
        lacks = list(map(translation_problem, segments))
    says_something = any(one.own_take or speakable(one.spoken_text or one.target_text) for one in segments)
    passing = (None, "translationFailed") if says_something else (None,)
    return [segment.id for segment, lacking in zip(segments, lacks, strict=True) if lacking not in passing]


def check_unblocked(project: Project, destination: Destination, inventory: Inventory) -> None:
    if not project.transcript:
        raise DubroomError(Code.EXPORT_BLOCKED, tr("There are no lines yet. Transcribe first."), blockedSegmentIds=[])
    for dub in map(project.in_language, destination.languages):
        has_text = (
            one.source_text.strip() or one.has_words or one.keep_original or one.own_take for one in dub.segments
        )
        if holds_sound(destination) and not any(has_text):
            message = tr(
                "The lines have no source text to translate. Write their translations, or transcribe the video."
            )
            raise DubroomError(Code.EXPORT_BLOCKED, message, blockedSegmentIds=list(project.transcript)[:_LISTED_IDS])
        if blocked := blocked_ids(dub, destination, inventory):
            rows, voicing = filter(None, map(dub.segments.get, blocked)), inventory.recordings(dub).voicing
            lacks = [lack(dub, one, voicing) if holds_sound(destination) else translation_problem(one) for one in rows]
            outdated, lost = lacks.count("outdated"), lacks.count("takeMissing")
            lacking = len(blocked) - outdated - lost
            sentences = (
                f"{language_name(dub.language)}:" if len(project.dubs) > 1 else "",
                lacking
                and tr("Lines that lack a translation or a voice: {count}. Translate and voice them.", count=lacking),
                outdated
                and tr(
                    "Lines whose translation is outdated: {count}. Correct, confirm or translate them.", count=outdated
                ),
                lost
                and tr(
                    "Lines whose own take is missing: {count}. Record or import it again, or remove it.", count=lost
                ),
            )
            message = " ".join(map(str, filter(None, sentences)))
            raise DubroomError(Code.EXPORT_BLOCKED, message, blockedSegmentIds=blocked[:_LISTED_IDS])


def _flaws(project: Project, destination: Destination, inventory: Inventory) -> list[Notice]:
    """What whoever gets the file should know of it."""
    is_dub, notices = holds_sound(destination), []
    segments = project.segments.rows(0, inventory.allowance if is_dub else None)
    failed = tuple(segment.id for segment in segments if translation_problem(segment) == "translationFailed")
    if failed and (is_dub or destination.subtitle_text != "source"):
        notices.append(failure_notice(failed))
    if is_dub and (stale := tuple(one.id for one in segments if take_is_outdated(one))):
        message = tr("Some lines have changed since their own takes were made, so their sound and text may differ.")
        notices.append(Notice("takesOutdated", message, stale))
    voicing = inventory.recordings(project).voicing
    lengths = ((segment, voicing(segment).duration_ms) for segment in segments if is_dub)
    if late := tuple(segment.id for segment, length in lengths if length and timing(segment, length).overrun_ms):
        message = tr("Some lines are too long for their time, and run over what follows. Shorten their translations.")
        notices.append(Notice("linesOverrun", message, late))
    return notices
