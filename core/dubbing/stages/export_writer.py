"""Writing the files of one job. What several of them have in common is made once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from core.access.backgrounds import unchanged_background
from core.access.grants import Grants
from core.access.outputs import Outputs
from core.access.sources import unchanged_source
from core.dubbing.captions import aspect_of, caption_track
from core.dubbing.clips import cut_notices, span_of
from core.dubbing.credits import credits_text
from core.dubbing.destinations import credits_path, export_format
from core.dubbing.inventory import Inventory
from core.dubbing.mix_plan import mix_plan
from core.dubbing.separation import with_background
from core.dubbing.stages.export_checks import UNNOTICED_MS, check_unblocked, flaws
from core.engines.in_worker import in_worker
from core.errors import Notice
from core.files import file_stamp
from core.jobs.run import Run
from core.jobs.worker import Relay
from core.media.formats import MIME_TYPES, SCRIPT_FORMATS, SUBTITLE_FORMATS, VIDEO_FORMATS
from core.media.plans import DubTrack, ExportPlan, Level, MixPlan, Span, VideoFormat
from core.messages import tr
from core.model.caption_style import PRESETS
from core.model.captions.track import CaptionTrack
from core.model.job import Destination, Loudness, SubtitleText
from core.model.project import OwnBackground, Project
from core.store.recordings import Recordings
from core.store.results import OwnedResults

_LOUDNESS_SHARE = 0.35
"""The share of a file's progress that finding its levels takes."""
_CLOSE_ENOUGH_LU = 0.3


@dataclass(slots=True)
class ExportWriter:
    run: Run
    project: Project
    recordings: Recordings
    grants: Grants
    outputs: Outputs
    inventory: Inventory
    results: OwnedResults
    _originals: dict[Span | None, float | None] = field(default_factory=dict)
    _levels: dict[tuple[object, ...], Level | None] = field(default_factory=dict)
    _pictures: dict[tuple[object, ...], tuple[Path, tuple[int, int] | None]] = field(default_factory=dict)
    """The files whose picture had to be encoded, each with its stamp."""

    def write(self, destination: Destination) -> dict[str, Any]:
        """Write one file, and return its entry for the job's result."""
        run, path = self.run, Path(destination.path)
        check_unblocked(self.project, destination, self.inventory)
        chosen = export_format(self.project.settings.source, path)
        dubs = [self.project.in_language(language) for language in destination.languages]
        with (
            self._credits(dubs, destination) as credited,
            self.outputs.writing(path, run.job.actor, destination.overwrite) as partial,
        ):
            if chosen in SUBTITLE_FORMATS:
                from core.dubbing.exported_subtitles import remember_export  # deferred: most dubs write no subtitles
                from core.media.subtitles.caption_files import render_captions

                track = self._captions(dubs[0], destination, destination.subtitle_text, destination.follows_dub)
                if span := span_of(self.project, destination):
                    track = track.clipped(span.start_ms, span.end_ms)
                line_height = None
                if chosen == "ass" and track.style.font:
                    line_height = run.call(in_worker, "core.media.burning.fonts", "line_height", track.style)
                partial.write_text(render_captions(track, chosen, line_height), encoding="utf-8")
                remember_export(self.results, dubs[0], destination.subtitle_text, partial, span.start_ms if span else 0)
            elif chosen in SCRIPT_FORMATS:
                from core.dubbing.script_export import write_script  # deferred: most dubs write no script

                write_script(dubs[0], self.inventory.recordings(dubs[0]).voicing, chosen, partial)
            else:
                self._encode(dubs, destination, cast(VideoFormat, chosen), partial)
            run.check()
        for dub in dubs if chosen not in SCRIPT_FORMATS else ():
            run.warn(*(run.order.about(dub.language, notice) for notice in flaws(dub, destination, self.inventory)))
        return {"path": str(path), "mimeType": MIME_TYPES[chosen], "sizeBytes": path.stat().st_size} | credited

    @contextmanager
    def _credits(self, dubs: Sequence[Project], destination: Destination) -> Iterator[dict[str, str]]:
        """The credits appear only if the block succeeds. It yields what the job's result says of them."""
        if not destination.credits:
            yield {}
            return
        inventory = self.inventory
        path, heard = credits_path(Path(destination.path)), [(dub, inventory.recordings(dub)) for dub in dubs]
        with self.outputs.writing(path, self.run.job.actor, destination.overwrite) as partial:
            partial.write_text(credits_text(heard, inventory.engines.models, inventory.allowance), encoding="utf-8")
            yield {"creditsPath": str(path)}

    def _captions(self, dub: Project, destination: Destination, text: SubtitleText, with_dub: bool) -> CaptionTrack:
        """The source's text is always timed to the original."""
        follows_dub = with_dub and text != "source" and destination.stem != "background"
        info = self.inventory.media(dub.settings.source.path)
        aspect = aspect_of(info.picture if info else None, destination.crop)
        style = PRESETS[destination.caption_style] if destination.caption_style else None
        voicing = self.inventory.recordings(dub).voicing if follows_dub else None
        return caption_track(dub, text, voicing, aspect, style, span_of(self.project, destination))

    def _encode(self, dubs: Sequence[Project], destination: Destination, chosen: VideoFormat, partial: Path) -> None:
        run, settings = self.run, self.project.settings
        # A player would show the project's usual subtitle track over the burned captions.
        usual = "none" if destination.burn else settings.subtitle_tracks
        wanted = (destination.subtitle_tracks or usual) if chosen in VIDEO_FORMATS else "none"
        texts: list[tuple[Project, SubtitleText]] = [
            (dub, "translated") for dub in dubs if wanted in ("translated", "both")
        ]
        texts += [(dubs[0], "source")] if wanted in ("source", "both") else []
        measured = 0.0 if destination.loudness is None else _LOUDNESS_SHARE
        keep = destination.keep_original_track
        with (
            unchanged_source(self.grants, settings.source) as source,
            unchanged_background(self.grants, settings) as background,
        ):
            plan = ExportPlan(
                tuple(self._tracks(dubs, destination, chosen, source, background)),
                chosen,
                settings.source_language,
                settings.keep_original_track if keep is None else keep,
                tuple(self._captions(dub, destination, text, True) for dub, text in texts),
                destination.stem,
                span_of(self.project, destination),
                destination.crop,
                self._captions(dubs[0], destination, destination.burn, True) if destination.burn else None,
                wants_other_tracks=destination.wants_other_tracks,
            )
            picture = plan.format, plan.span, plan.crop, plan.burned
            if (earlier := self._pictures.get(picture)) and file_stamp(earlier[0]) == earlier[1]:
                plan = replace(plan, picture_from=earlier[0])
            report = Relay(lambda done: run.report(measured + (1 - measured) * done))
            notices: tuple[Notice, ...] = run.call(in_worker, "core.media.export", "export", plan, partial, report)
        run.warn(*notices, *cut_notices(self.project, destination, self.inventory))
        if plan.crop or plan.burned or any(notice.code == "pictureEncoded" for notice in notices):
            self._pictures[picture] = Path(destination.path), file_stamp(partial)

    def _tracks(
        self,
        dubs: Sequence[Project],
        destination: Destination,
        chosen: VideoFormat,
        source: Path,
        background: OwnBackground | None,
    ) -> Iterator[DubTrack]:
        run, span, wanted = self.run, span_of(self.project, destination), destination.loudness
        for number, dub in enumerate(dubs):
            mix = replace(mix_plan(dub, source, self.recordings, self.inventory.allowance), background=background)
            mix = with_background(mix, dub, self.inventory.engines.models, run)
            if span and span.end_ms == mix.duration_ms:
                mix = self._ending_in_time(mix, dub.language)
            key = dub.language, chosen, span, wanted
            if wanted is not None and key not in self._levels:
                report = Relay(lambda done, number=number: run.report((number + done) / len(dubs) * _LOUDNESS_SHARE))
                self._levels[key] = self._level(mix, dub.language, chosen, span, wanted, report)
            yield DubTrack(dub.language, mix, self._levels.get(key))

    def _ending_in_time(self, mix: MixPlan, language: str) -> MixPlan:
        moved: MixPlan = self.run.call(in_worker, "core.media.clip_edges", "ending_in_time", mix)
        if sum(one.start_ms for one in mix.recordings) - sum(one.start_ms for one in moved.recordings) > UNNOTICED_MS:
            message = tr(
                "The last line runs past the end of the video, so it starts earlier in this export. Shorten the line "
                "to avoid it."
            )
            self.run.warn(self.run.order.about(language, Notice("lastLineMoved", message)))
        return moved

    def _level(
        self, mix: MixPlan, language: str, chosen: VideoFormat, span: Span | None, wanted: Loudness, report: Relay
    ) -> Level | None:
        run, module = self.run, "core.media.mastering"
        if wanted == "original" and span not in self._originals:
            self._originals[span] = run.call(in_worker, module, "original_loudness", mix, span)
        if (lufs := self._originals[span] if wanted == "original" else wanted) is None:
            run.warn(Notice("loudnessNotReached", tr("The original is silent, so the dub keeps its own loudness.")))
            return None
        level: Level | None = run.call(in_worker, module, "level_for", mix, chosen, span, lufs, report)
        if not level or abs(level.lufs - lufs) > _CLOSE_ENOUGH_LU:
            message = (
                tr(
                    "The sound can't reach {wanted} LUFS without clipping, and is {reached} LUFS. Choose a quieter "
                    "loudness.",
                    wanted=round(lufs, 1),
                    reached=round(level.lufs, 1),
                )
                if level
                else tr("The export is silent, so it has no loudness to set.")
            )
            run.warn(run.order.about(language, Notice("loudnessNotReached", message)))
        return level
