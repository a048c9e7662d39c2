"""`dubroom dub` and `dubroom transcribe`: each video in turn, whatever became of the one before.

A command that writes several files can be run again. It skips each that is finished, and doesn't take its own outputs
for videos to dub.
"""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from app.cli import finished
from app.cli.outputs import Request, full_path, is_folder, request_for, target_languages
from app.cli.report import Outcomes, Report, show, skipped
from app.cli.runs import Runs
from app.cli.series import SharedSettings
from app.cli.terminal import complain, tell
from core.commands.bus import Bus
from core.errors import DubroomError, invalid
from core.files import same_file
from core.jobs.worker import Worker
from core.logs import explained
from core.messages import tr


def run(bus: Bus, options: Namespace, worker: Worker) -> int:
    is_batch = len(options.videos) > 1
    if is_batch and options.output and not is_folder(options.output):
        raise invalid("output", tr("With several videos, -o must be a folder."))
    videos = _without_own_outputs(options.videos) if is_batch else options.videos
    shared = SharedSettings.of(bus, options)
    runs, languages, status = Runs(worker, shared), _languages_to_report(options), 0
    claimed = set[Path]()
    for video in videos:
        if is_batch:
            tell(video)
        outcomes: Outcomes = {}
        error = None
        try:
            request = shared.applied_to(request_for(bus, full_path(video), options), options)
            _check_series_file(request, shared.series_file)
            _claim(request, claimed, videos)
            _make(runs, request, outcomes, may_skip=is_batch or request.writes_several)
        except Exception as fault:
            error = explained(fault)
        ordered = {language: outcome for language in languages if (outcome := outcomes.get(language, error))}
        show(video, ordered, options.json, is_batch)
        if error and error not in ordered.values():  # Every dub was written, but the project file was not.
            complain(error)
        if error or any(isinstance(outcome, DubroomError) for outcome in ordered.values()):
            status = 1
    runs.prune()
    finished.prune_records()
    return status


def _languages_to_report(options: Namespace) -> Sequence[str]:
    """The target languages. If one is not valid, they stay as typed, and each video reports the error."""
    with suppress(DubroomError):
        return target_languages(options)
    return list(options.targets)


def _make(runs: Runs, request: Request, outcomes: Outcomes, may_skip: bool) -> None:
    def already_done(path: Path | None, languages: Sequence[str]) -> Report | None:
        """The report of an earlier run that wrote this very file, from the same inputs and options."""
        if request.overwrite or not (
            path and may_skip and (record := finished.made_by(path, request.recipe(languages)))
        ):
            return None
        tell(tr("{name} is already done.", name=record.path.name))
        return skipped(record.report) | {"targetLanguage": languages[0]}

    for output in request.outputs:
        has_the_rest = all(finished.made_by(path, request.recipe(output.languages)) for path in output.paths[1:])
        if has_the_rest and (report := already_done(output.path, output.languages)):
            outcomes[output.languages[0]] = report
    save_project = bool(request.project_file) and not already_done(request.project_file, request.languages)
    if save_project or len(outcomes) < len(request.languages):
        runs.make(request, outcomes, save_project)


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


def _check_series_file(request: Request, series_file: Path | None) -> None:
    if series_file and series_file in (request.project_file, *(path for one in request.outputs for path in one.paths)):
        raise invalid("output", tr("--series names one of the files to write. Give the series file another name."))


def _claim(request: Request, claimed: set[Path], videos: Sequence[str]) -> None:
    """Refuses a name that another of the command's outputs, or any of its inputs, has."""
    paths = [path for output in request.outputs for path in output.paths]
    if claimed.intersection(paths):
        raise invalid("output", tr("Another of these videos has the same name. Dub this one on its own, with -o."))
    if any(same_file(path, given) for path in paths for given in (*map(str, request.inputs), *videos)):
        raise invalid("output", tr("The output would replace a source file. Choose another name."))
    claimed.update(paths)
