"""`dubroom dub` and `dubroom transcribe`: each video in turn, whatever became of the one before.

A batch can be run again. It skips each output that is finished, and doesn't take its own outputs for videos to dub.
"""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from app.cli import finished, runs
from app.cli.outputs import Output, full_path, is_folder, output_for
from app.cli.report import Report, show
from app.cli.terminal import complain, tell
from core.access.grants import same_file
from core.errors import invalid
from core.jobs.worker import Worker
from core.logs import explained
from core.messages import tr


def run(options: Namespace, worker: Worker) -> int:
    is_batch = len(options.videos) > 1
    if is_batch and options.output and not is_folder(options.output):
        raise invalid("output", tr("With several videos, -o must be a folder."))
    videos = _without_own_outputs(options.videos) if is_batch else options.videos
    status = 0
    claimed: set[Path] = set()
    for video in videos:
        if is_batch:
            tell(video)
        try:
            output = output_for(full_path(video), options)
            _claim(output, claimed, videos)
            report = (_already_done(output) if is_batch else None) or runs.make(output, worker)
        except Exception as fault:
            error, status = explained(fault), 1
            complain(error, video if is_batch else "")
            if options.json:
                print(json.dumps({"videoPath": video, "error": {"code": error.code, "message": error.message}}))
        else:
            show(report, options.json)
    runs.prune_runs(worker)
    finished.prune_records()
    return status


def _without_own_outputs(videos: Sequence[str]) -> list[str]:
    """`*.mp4` also matches the dubs that an earlier run put beside the videos."""
    kept = []
    for video in videos:
        record = finished.record_of(video)
        if record and any(same_file(record.video, other) for other in videos if other != video):
            tell(tr("Skipped {name}, which is the dub of {video}.", name=video, video=record.video.name))
        else:
            kept.append(video)
    return kept


def _claim(output: Output, claimed: set[Path], videos: Sequence[str]) -> None:
    """Refuses a name that another of the command's outputs, or any of its inputs, has."""
    if output.path is None:
        return
    if output.path in claimed:
        raise invalid("output", tr("Another of these videos has the same name. Dub this one on its own, with -o."))
    if any(same_file(output.path, given) for given in (*map(str, output.inputs), *videos)):
        raise invalid("output", tr("The output would replace a source file. Choose another name."))
    claimed.add(output.path)


def _already_done(output: Output) -> Report | None:
    """The report of an earlier run that wrote this very file, from the same inputs and options."""
    record = finished.record_of(output.path) if output.path and not output.overwrite else None
    if not record or record.recipe != output.recipe():
        return None
    tell(tr("{name} is already done.", name=record.path.name))
    return record.report | {"skipped": True, "stageSeconds": {}}
