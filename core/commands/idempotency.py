"""Commands that carry a request key and a revision.

A person's commands need neither: they act on what is on screen, and their replies are never lost.
"""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar, cast

from pydantic import TypeAdapter

from core.commands.base import Command, Context, Reply
from core.commands.fields import DubLanguage, ProjectRef, RequestKey, Revision
from core.errors import Code, DubroomError, Notice, invalid
from core.fingerprint import fingerprint
from core.languages import normalise_language
from core.messages import tr
from core.model.project import Project
from core.store.recent_changes import RevisionOutline

T = TypeVar("T")


def replay(context: Context, key: str, inputs: str, result: type[T], former_inputs: str = "") -> Reply[T] | None:
    """`former_inputs` stand for the same request as it was stored before one of its defaults changed."""
    try:
        saved = context.library.requests.find(key, inputs) if key else None
    except DubroomError as error:
        if error.code is not Code.REQUEST_CONFLICT or not former_inputs:
            raise
        saved = context.library.requests.find(key, former_inputs)
    return None if saved is None else Reply(*_adapter(cast(Hashable, result)).validate_json(saved))


def once(context: Context, key: str, inputs: str, result: type[T], work: Callable[[], Reply[T]]) -> Reply[T]:
    """Do the work and save its reply in one transaction, unless this key already has a reply."""
    with context.library.database.transaction():
        if earlier := replay(context, key, inputs, result):
            return earlier
        reply = work()
        if key:
            saved = (reply.data, reply.summary, reply.status, reply.revision, reply.warnings, reply.next)
            text = _adapter(cast(Hashable, result)).dump_json(saved).decode()
            context.library.requests.save(key, inputs, text, getattr(reply.data, "project_id", ""))
        return reply


class Keyed(Command[T], Generic[T]):
    assistants_must_give: ClassVar[tuple[str, ...]] = ("request_key",)

    request_key: RequestKey = ""

    def inputs(self) -> str:
        return fingerprint(type(self).__name__, self.model_dump(mode="json", exclude={"request_key"}))


class OnProject(Keyed[T], Generic[T]):
    assistants_must_give = ("expected_revision", "request_key")

    project_id: ProjectRef
    expected_revision: Revision = -1

    def project(self, context: Context) -> Project:
        return expect(context, context.library.projects.get(self.project_id), self.expected_revision)


class OnDub(OnProject[T], Generic[T]):
    language: DubLanguage = None

    def project(self, context: Context) -> Project:
        return seen_in(super().project(context), self.language)


def seen_in(project: Project, language: str | None, field: str = "language") -> Project:
    """The project in a language that a caller named, or else in its current one."""
    if language is None:
        return project
    if (tag := normalise_language(language, field)) not in project.dubs:
        message = tr(
            "The project has no such language. It has: {languages}. To add one, set it as the targetLanguage.",
            languages=", ".join(project.languages) or "—",
        )
        raise invalid(field, message, rule="missingLanguage", operationIndex=None, languages=project.languages)
    return project.in_language(tag)


def expect(context: Context, project: Project, revision: int) -> Project:
    """Refuse a caller who has missed a change.

    The portions of a first dub don't count. They change nothing that the caller has seen, and they come faster than an
    assistant can read and answer.
    """
    if revision in (-1, project.revision):
        return project
    missed = context.library.recent_changes.between(project.id, revision, project.revision)
    if missed and all(map(_is_portion, missed)):
        return project
    message = tr("The project has changed, and is now at revision {revision}.", revision=project.revision)
    raise DubroomError(Code.REVISION_CONFLICT, message, field="expectedRevision", sinceRevision=revision)


def _is_portion(missed: RevisionOutline) -> bool:
    only_adds = set(missed.transcript_ids) == set(missed.created_ids) and not missed.lost_names
    return missed.actor == "job" and "unfinished" in missed.settings and only_adds


@cache
def _adapter(result: Any) -> TypeAdapter[Any]:
    """Reads and writes the stored form of a reply whose data has this type."""
    return TypeAdapter(tuple[result, str, str, int | None, tuple[Notice, ...], str])
