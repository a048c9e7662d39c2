"""`dubroom dub` and `dubroom transcribe`.

Each video gets a private library, named by its source and options and kept until it succeeds. So a run never waits for
the editor or leaves it a grant, and the same command takes up an interrupted run where it stopped.
"""

import json
import os
import shutil
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from app.cli.arguments import track_number
from app.cli.terminal import ProgressBars, agrees, complain, warn
from core.access.grants import same_file
from core.commands.access import GrantPath
from core.commands.envelope import notice_json
from core.commands.processing import ContinueJob
from core.commands.starting import StartDub
from core.errors import Code, DubroomError, invalid
from core.files import unicode_path
from core.fingerprint import fingerprint
from core.home import library_folder
from core.jobs.worker import Worker
from core.languages import normalise_language
from core.library import Library
from core.logs import explained
from core.media.formats import SUBTITLE_FORMATS, default_format, format_of
from core.media.probe import probe
from core.messages import tr
from core.model.history import PERSON
from core.model.job import Job, stage_title
from core.model.project import Project
from core.model.timing import timing


def run(options: Namespace, worker: Worker) -> int:
    many = len(options.videos) > 1
    if many and options.output and not _is_folder(options.output):
        raise invalid("output", tr("With several videos, -o must be a folder."))
    status = 0
    written: set[Path] = set()
    for video in options.videos:
        if many:
            print(video, file=sys.stderr)
        try:
            report = _process(_full(video), options, worker, written)
        except Exception as fault:
            error, status = explained(fault), 1
            complain(error, video if many else "")
            if options.json:
                print(json.dumps({"videoPath": video, "error": {"code": error.code, "message": error.message}}))
        else:
            _print(report, options)
    return status


def _process(video: Path, options: Namespace, worker: Worker, written: set[Path]) -> dict[str, Any]:
    arguments = _arguments(video, options)
    inputs = [Path(path) for key in ("videoPath", "transcriptPath", "translationPath") if (path := arguments.get(key))]
    kind = None
    if output := _output(video, options):
        if output in written:
            raise invalid("output", tr("Another of these videos has the same name. Dub this one on its own, with -o."))
        if any(same_file(output, given) for given in (*inputs, *options.videos)):
            raise invalid("output", tr("The output would replace a source file. Choose another name."))
        written.add(output)
        kind = "subtitles" if format_of(output) in SUBTITLE_FORMATS else "dub"
    # The output's name is left out, so that a run which couldn't write it goes on with another.
    folder = library_folder() / "runs" / fingerprint(arguments, kind, [_stamp(path) for path in inputs])
    arguments |= {"outputPath": output and str(output), "overwrite": options.overwrite}
    worth_keeping = folder.exists()
    try:
        with _private_library(folder, worker) as library:
            if project_file := getattr(options, "save_project", None):
                library.outputs.check(_full(project_file), PERSON, options.overwrite, inputs)
            job_id = _start(library, arguments, inputs)
            worth_keeping = True
            job = _follow(library, job_id)
            project = library.projects.get(job.project_id or "")
            if project_file:
                from core.commands.project_files import SaveProjectFile  # deferred: few runs need it

                path = str(_full(project_file))
                library.bus.call(SaveProjectFile(project_id=project.id, path=path, overwrite=options.overwrite))
            for notice in job.warnings:
                warn(notice)
            worth_keeping = False
            return _report(library, project, job)
    except DubroomError as error:
        worth_keeping = (worth_keeping and error.code is not Code.NO_SPEECH) or error.code is Code.LIBRARY_IN_USE
        raise
    finally:
        if not worth_keeping:
            shutil.rmtree(folder, ignore_errors=True)


def _private_library(folder: Path, worker: Worker) -> Library:
    try:
        return Library(folder, beside=library_folder(), worker=worker)
    except DubroomError as error:
        if error.code not in (Code.LIBRARY_DAMAGED, Code.LIBRARY_TOO_NEW):
            raise
    shutil.rmtree(folder)  # it held only a run that can be made again
    return Library(folder, beside=library_folder(), worker=worker)


def _start(library: Library, arguments: dict[str, Any], inputs: list[Path]) -> str:
    bus = library.bus
    for path in inputs:
        bus.call(GrantPath(path=str(path)))
    earlier = next((job for job in library.jobs.recent(limit=1) if job.can_continue), None)
    while True:
        try:
            if earlier:
                again = ContinueJob(
                    job_id=earlier.id, output_path=arguments["outputPath"], overwrite=arguments["overwrite"]
                )
                return bus.call(again).data.job_id
            return bus.call(bus.parse(StartDub, arguments)).data.job_id
        except DubroomError as error:
            if error.code is not Code.EXTERNAL_AI_CONSENT_REQUIRED:
                raise
            from core.commands.providers import GiveConsent  # deferred: few runs need it

            if not agrees(library.providers.consent_text(error.details["provider"])):
                raise
            bus.call(GiveConsent(provider=error.details["provider"]))


def _follow(library: Library, job_id: str) -> Job:
    """Show a job until it ends, and raise its error if it fails."""
    bars = ProgressBars()

    def show(job: Job) -> None:
        if job.stage != "waiting":
            bars.show(f"{stage_title(job.stage)} {job.detail}".strip(), job.stage_progress)

    try:
        job = library.jobs.wait(job_id, float("inf"), watch=show)
    finally:
        bars.close()
    if job.error:
        raise DubroomError(job.error.code, job.error.message)
    return job


def _arguments(video: Path, options: Namespace) -> dict[str, Any]:
    arguments = {
        "videoPath": str(video),
        "sourceLanguage": None if options.source is None else normalise_language(options.source, "--from"),
        "model": options.model,
        "speakerCount": options.speakers,
        "audioTrack": options.audio_track,
    }
    if options.command == "transcribe":
        return arguments | {"transcriptOnly": True, "subtitleText": "source"}
    for role in ("transcript", "translation"):
        if (track := track_number(given := getattr(options, role))) is not None:
            arguments |= {"embeddedSubtitles": track, "embeddedSubtitlesAre": role}
        elif given is not None:
            arguments[f"{role}Path"] = str(_full(given))
    return arguments | {
        "targetLanguage": normalise_language(options.target, "--to"),
        "translator": options.translator,
        "voice": options.voice,
        "audioMode": options.audio,
        "keepOriginalTrack": options.keep_original,
        "subtitleTracks": options.subtitles,
        "subtitleText": {"source": "source", "both": "bilingual"}.get(options.subtitles, "translated"),
    }


def _output(video: Path, options: Namespace) -> Path | None:
    has_picture = probe(video).picture is not None
    given = _full(options.output) if options.output else None
    in_folder = given is not None and _is_folder(options.output)
    if given and in_folder:
        with suppress(OSError):  # the check of the output then says why
            given.mkdir(parents=True, exist_ok=True)
    if options.command == "transcribe":
        if given and not in_folder and format_of(given) not in SUBTITLE_FORMATS:
            raise invalid("output", tr("A transcript is a subtitle file. End its name in .srt, .vtt or .ass."))
        return given / f"{video.stem}.srt" if given and in_folder else given
    if given and not in_folder:
        return given
    language = normalise_language(options.target, "--to")
    return (given or video.parent) / f"{video.stem}.{language}.{default_format(video, has_picture)}"


def _stamp(path: Path) -> tuple[int, int] | None:
    """None for a file that isn't there, which the command itself then refuses."""
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def _is_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or _full(output).is_dir()


def _full(path: str) -> Path:
    return Path(unicode_path(path)).expanduser().absolute()


def _report(library: Library, project: Project, job: Job) -> dict[str, Any]:
    voicing = library.recordings.of(project).voicing
    segments = []
    for row in project.segments:
        fit = timing(row, voicing(row).duration_ms or 0)
        segments.append(
            {
                "id": row.id,
                "startMs": row.start_ms,
                "endMs": row.end_ms,
                "spokenStartMs": row.spoken_start_ms,
                "spokenEndMs": row.spoken_end_ms,
                "speakerName": project.speakers[row.speaker_id].name,
                "voice": project.speakers[row.speaker_id].voice or None,
                "sourceText": row.source_text,
                "targetText": row.target_text,
                "appliedAcceleration": round(fit.applied_acceleration, 4),
                "overrunMs": fit.overrun_ms,
            }
        )
    return {
        "outputPath": job.result["path"] if job.result else None,
        "sourceLanguage": project.settings.source_language or None,
        "warnings": [notice_json(notice) for notice in job.warnings],
        "segments": segments,
        "stageSeconds": {stage: round(seconds, 2) for stage, seconds in job.stage_seconds.items()},
    }


def _print(report: dict[str, Any], options: Namespace) -> None:
    if options.json:
        print(json.dumps(report), flush=True)
    elif report["outputPath"]:
        print(report["outputPath"], flush=True)
    else:
        for line in report["segments"]:
            minutes, milliseconds = divmod(line["startMs"], 60_000)
            print(f"[{minutes:02}:{milliseconds / 1000:04.1f}] {line['speakerName']}: {line['sourceText']}")
