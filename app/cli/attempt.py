"""One attempt at a video's outputs, as commands to its private library. It goes on from what earlier ones left."""

import os
from pathlib import Path
from typing import Any

from app.cli import finished
from app.cli.outputs import Request, RequestedOutput, languages_of
from app.cli.report import Outcomes, report_of, skipped
from app.cli.terminal import agrees, forewarn, watch
from core.commands.access import GrantPath
from core.commands.base import Command
from core.commands.bus import Bus
from core.commands.command_line import AwaitJob, CheckOutput, ConsentText, ExplainFailure, FinalPath, StandInNotices
from core.commands.dubs.acceptance import Accepted, OutputFile
from core.commands.dubs.new_projects import StartDub
from core.commands.jobs import CancelJob, RecentJobs
from core.errors import Code, DubroomError, invalid
from core.files import file_stamp
from core.messages import tr
from core.model.job import Destination, Job

_STOPPING_SECONDS = 10.0


class Attempt:
    def __init__(self, bus: Bus, request: Request, outcomes: Outcomes, save_project: bool) -> None:
        self._bus = bus
        self._request = request
        self._outcomes = outcomes
        self._project_file = request.project_file if save_project else None
        self._final = {path: self._final_path(path) for output in request.outputs for path in output.paths}
        self._written: set[tuple[str, int]] = set()
        """The path and the size of each file that a job of this run has written."""
        # Only `--installed-only` swaps an engine that was named, and never silently.
        named = [request.choices.get(key, "") for key in ("model", "translator", "voice") if request.installed_only]
        self._warnings = bus.call(StandInNotices(engine_ids=named)).data
        self._job: Job | None = None

    def start(self) -> None:
        """Make every check that can be made early, then start or continue a job unless an earlier one did it all."""
        self._check_project_file()
        self._note_finished_files()
        earlier = self._bus.call(RecentJobs()).data
        for job in earlier:
            # A run may be killed between writing a file and recording it.
            self._collect(job, as_skipped=self._request.writes_several)
        # A project file holds every language, also those whose files are finished.
        languages = self._request.languages if self._project_file else languages_of(self._remaining())
        last = next((job for job in earlier[:1] if job.order and set(job.order.languages) >= set(languages)), None)
        if last and last.order and last.can_continue and bool(last.order.exports) == bool(self._files()):
            self._continue(last)
        elif last and last.state == "succeeded" and not self._remaining():
            self._job = last
        elif languages:
            self._send(StartDub, self._request.choices_in(languages) | self._destinations())

    def finish(self) -> None:
        """Wait for the job. A language that has nothing to export doesn't hold back the files after it."""
        while self._job and (job := self._follow(self._job)).state != "succeeded":
            left = self._remaining()
            error = self._bus.call(ExplainFailure(job_id=job.id, languages=list(languages_of(left[:1])))).data
            if error.code is not Code.EXPORT_BLOCKED or len(left) < 2:
                raise error
            self._outcomes.update(dict.fromkeys(left[0].languages, error))
            self._continue(job)
        if self._job and self._project_file:
            self._save_project(self._job, self._project_file)

    def _note_finished_files(self) -> None:
        """Note the files that earlier runs finished, since a package may lack only some of a language's files."""
        for output in self._remaining():
            recipe = self._request.recipe(output.languages)
            may_keep = len(output.paths) > 1 and not self._request.overwrite
            records = (finished.made_by(self._final[path], recipe) for path in output.paths if may_keep)
            self._written.update((str(one.path), one.stamp[0]) for one in records if one)

    def _remaining(self) -> list[RequestedOutput]:
        return [output for output in self._request.outputs if output.languages[0] not in self._outcomes]

    def _files(self) -> list[Destination]:
        return [file for output in self._remaining() for file in output.files if not self._is_written(Path(file.path))]

    def _is_written(self, path: Path) -> bool:
        return (str(self._final[path]), (file_stamp(self._final[path]) or [None])[0]) in self._written

    def _destinations(self) -> dict[str, Any]:
        outputs = [OutputFile.of(file).model_dump(mode="json") for file in self._files()]
        return {"overwrite": self._request.overwrite, "outputs": outputs}

    def _continue(self, job: Job) -> None:
        from core.commands.dubs.stopped_jobs import ContinueJob  # deferred: few runs need it

        self._send(ContinueJob, {"jobId": job.id} | self._destinations())

    def _send(self, kind: type[Command[Accepted]], arguments: dict[str, Any]) -> None:
        """Start a job, asking for each provider's consent that it lacks."""
        bus = self._bus
        for path in self._request.inputs:
            bus.call(GrantPath(path=str(path)))
        command = bus.parse(kind, arguments | {"installedOnly": self._request.installed_only})
        while True:
            try:
                accepted = bus.call(command)
                break
            except DubroomError as error:
                if error.code is not Code.EXTERNAL_AI_CONSENT_REQUIRED:
                    raise
                from core.commands.providers import GiveConsent  # deferred: few runs need it

                if not agrees(bus.call(ConsentText(provider=error.details["provider"])).data):
                    raise
                bus.call(GiveConsent(provider=error.details["provider"]))
        for notice in accepted.warnings:
            forewarn(notice.message)
        self._job = bus.call(AwaitJob(job_id=accepted.data.job_id, seconds=0.0)).data

    def _follow(self, job: Job) -> Job:
        """Show a job until it ends, and collect the files that it wrote, however it ends."""
        try:
            self._collect(job := watch(self._bus, job.id))
        except KeyboardInterrupt:
            # The job may have put a file in place just now, and the next run must know that file for its own.
            self._bus.call(CancelJob(job_id=job.id))
            self._collect(job := self._bus.call(AwaitJob(job_id=job.id, seconds=_STOPPING_SECONDS)).data)
            for account in (one for one in job.warnings if one.code == "partlyWritten"):
                forewarn(account.message)
            raise
        return job

    def _collect(self, job: Job, as_skipped: bool = False) -> None:
        """Report and record each remaining output that this job made."""
        files = job.result.get("files", [job.result]) if job.result else []
        self._written.update((file["path"], file["sizeBytes"]) for file in files)
        for output in self._remaining():
            paths = [self._final[path] for path in output.paths]
            is_made = all(map(self._is_written, output.paths)) if paths else job.state == "succeeded"
            if is_made:
                reports = {
                    language: report_of(self._bus, job, self._request, language, paths, self._warnings)
                    for language in output.languages
                }
                for path in paths:
                    recipe = self._request.recipe(output.languages)
                    finished.remember(path, self._request.video, recipe, reports[output.languages[0]])
                self._outcomes.update({key: skipped(one) if as_skipped else one for key, one in reports.items()})

    def _final_path(self, path: Path) -> Path:
        request = self._request
        return self._bus.call(FinalPath(path=path, video_path=request.video, has_picture=request.has_picture)).data

    def _check_project_file(self) -> None:
        if not self._project_file:
            return
        # Neither file need exist yet, so names are compared, and without case, which many file systems ignore.
        dubs = [*self._final.values(), *self._final]
        if os.path.realpath(self._project_file).casefold() in {os.path.realpath(path).casefold() for path in dubs}:
            raise invalid("output", tr("--save-project names the same file as the dub. Give the project another name."))
        inputs = [*self._request.inputs, *self._final.values()]
        self._bus.call(CheckOutput(path=self._project_file, overwrite=self._request.overwrite, inputs=inputs))

    def _save_project(self, job: Job, path: Path) -> None:
        from core.commands.projects.files import SaveProjectFile  # deferred: few runs need it

        request = self._request
        self._check_project_file()
        self._bus.call(SaveProjectFile(project_id=job.project_id or "", path=str(path), overwrite=request.overwrite))
        finished.remember(path, request.video, request.recipe(request.languages), {})
