"""Accepting an order as a job. A command checks all that it can, then answers at once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from core.commands.advice import waiting_advice
from core.commands.base import Context, Data, Reply
from core.commands.fields import FilePath, Language
from core.commands.jobs import waiting_summary
from core.dubbing.destinations import credits_path, final_path
from core.dubbing.plan import Plan
from core.errors import Notice, invalid
from core.languages import normalise_language
from core.messages import tr
from core.model.job import Destination, JobState, Order, Stem, SubtitleText
from core.model.project import Project


class Accepted(Data):
    job_id: str
    operation: str
    project_id: str
    accepted_revision: int
    state: JobState = "accepted"
    queue_position: int | None = Field(default=None, exclude_if=lambda position: position is None)
    """Its place among the jobs that are waiting, counted from 1. It is left out if the job starts at once."""


class OutputFile(Data):
    path: FilePath
    languages: list[Language | Literal[""]] = Field(min_length=1)
    """Each becomes an audio track of the file. A project that is only a transcript has one with no name."""
    like: Destination | None = None
    """All of the file's other options, in place of the command's."""

    @classmethod
    def of(cls, destination: Destination) -> "OutputFile":
        return cls(path=destination.path, languages=list(destination.languages), like=destination)

    def destination(
        self, overwrite: bool, subtitle_text: SubtitleText = "translated", stem: Stem = "mix"
    ) -> Destination:
        languages = tuple(dict.fromkeys(tag and normalise_language(tag) for tag in self.languages))
        like = self.like or Destination("", subtitle_text=subtitle_text, stem=stem)
        return replace(like, path=self.path, overwrite=overwrite, languages=languages)


def as_ordered_by(context: Context, order: Order, installed_only: bool = False) -> Order:
    """Only a person's job may download models, and they may choose to go on with what is installed instead."""
    return replace(order, install=context.actor.kind == "person" and not installed_only, substitute=installed_only)


def accept(
    context: Context,
    operation: str,
    planned: Plan,
    warnings: tuple[Notice, ...] = (),
    *,
    queue: bool = False,
    after_others: bool = False,
) -> Reply[Accepted]:
    """A person's job always waits its turn. An assistant's is refused as busy, unless it asked to be queued."""
    library, project = context.library, planned.project
    warnings = tuple(dict.fromkeys((*warnings, *planned.warnings)))
    with library.database.transaction():
        library.projects.card(project.id)  # The project may have been deleted while the plan was being checked.
        # Even an order with nothing to do is refused, since the job that is running may be about to give it work.
        only_exports = planned.order.exports and not planned.order.processes
        if context.actor.kind != "person" and not (queue or only_exports):
            library.jobs.check_free()
        job = library.dubbing.start(operation, context.actor, planned, warnings, after_others=after_others)
        position = library.jobs.position(job.id)
    data = Accepted(
        job_id=job.id,
        operation=operation,
        project_id=project.id,
        accepted_revision=project.revision,
        queue_position=position,
    )
    summary = waiting_summary(position) if position else tr("The job is accepted.")
    return Reply(data, summary, "accepted", project.revision, warnings, waiting_advice(library, position))


def checked_destinations(
    context: Context, project: Project, wanted: Sequence[Destination], inputs: Sequence[Path] = ()
) -> tuple[Destination, ...]:
    """Each with its final name, once it is known that it can be written."""
    outputs, source = context.library.outputs, project.settings.source
    checked = []
    for destination in wanted:
        path = final_path(outputs, source, destination.path, context.actor)
        path = outputs.check(path, context.actor, destination.overwrite, [Path(source.path), *inputs])
        if destination.credits:
            outputs.check(credits_path(path), context.actor, destination.overwrite, [Path(source.path), *inputs])
        checked.append(replace(destination, path=str(path)))
    if len({destination.path.casefold() for destination in checked}) < len(checked):
        raise invalid("outputPath", tr("Two of the files would have the same name. Give each its own."))
    return tuple(checked)
