"""Processing an existing project."""

from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import Field

from core.commands.base import Context, Reply, Tool
from core.commands.dubs.acceptance import Accepted, accept, as_ordered_by
from core.commands.fields import Queue, SegmentRef
from core.commands.idempotency import OnDub, once, replay
from core.commands.jobs import JOB_KEYS
from core.commands.segments.reading import existing
from core.dubbing.plan import Plan
from core.dubbing.stages.translate import written_by_hand
from core.errors import Notice, invalid
from core.fingerprint import fingerprint
from core.jobs.run import LISTED_IDS
from core.messages import tr
from core.model.job import Order
from core.model.project import Project
from core.model.review import awaits_translator, translation_problem
from core.model.segment import Segment


class Process(OnDub[Accepted]):
    """A command that turns into an order for one project."""

    exclusive = False  # The checks may wait for a disk or a keyring.
    operation: ClassVar[str] = ""
    """What the job is called, if the command is no tool."""

    queue: Queue = False

    def order(self, context: Context, project: Project) -> Order:
        raise NotImplementedError

    def ordered(self, context: Context, project: Project) -> Order:
        return as_ordered_by(context, self.order(context, project))

    def check(self, context: Context, planned: Plan) -> None:
        """Refuse what only this command cares about."""

    def notices(self, context: Context, project: Project) -> tuple[Notice, ...]:
        return ()

    def follows_others(self, context: Context) -> bool:
        """Whether it is to wait for other jobs on its project, which will change what the lines lack."""
        return self.queue and bool(context.library.dubbing.orders_ahead(self.project_id))

    def run(self, context: Context) -> Reply[Accepted]:
        if earlier := replay(context, self.request_key, self.inputs(), Accepted):
            return earlier
        project = self.project(context)
        planned = context.library.dubbing.prepare(project, self.ordered(context, project))
        self.check(context, planned)
        operation, notices = self.tool.name if self.tool else self.operation, self.notices(context, project)

        def start() -> Reply[Accepted]:
            now = replace(planned, project=self.project(context))
            return accept(context, operation, now, notices, queue=self.queue, after_others=self.queue)

        return once(context, self.request_key, self.inputs(), Accepted, start)


class _ProcessLines(Process):
    ids: Annotated[list[SegmentRef], Field(min_length=1, max_length=100_000)] | None = None
    """Give exactly one of ids, all and missing."""
    all: bool = False
    missing: bool = False

    def inputs(self) -> str:
        selection = sorted(set(self.ids or ())), self.all, self.missing
        return fingerprint(
            type(self).__name__, self.project_id, self.expected_revision, selection, *filter(None, [self.language])
        )

    def chosen(self, project: Project) -> list[Segment]:
        if sum((self.ids is not None, self.all, self.missing)) != 1:
            raise invalid("ids", tr("Give exactly one of ids, all: true and missing: true."), rule="exactlyOne")
        return existing(project, self.ids) if self.ids else list(project.segments)


class RetranslateSegments(_ProcessLines):
    """Translate lines with the project's translator, as a job. Select as in revoice_segments: missing is the
    untranslated, and an engine's outdated lines. Only when asked: providers may charge.

    A line edited while the job runs keeps its edit. The new translations are one history entry, and need
    revoice_segments.
    """

    tool = Tool("retranslate_segments", "Translate lines", destructive=True, open_world=True, top_level=JOB_KEYS)

    def order(self, context: Context, project: Project) -> Order:
        ids = tuple(one.id for one in self.chosen(project) if not self.missing or awaits_translator(one))
        ahead = context.library.dubbing.orders_ahead(project.id)
        # After a transcription, all of the lines are those that lack a translation.
        if self.follows_others(context) and (self.missing or (self.all and any(one.transcribe for one in ahead))):
            return Order((project.language,), translate="missing")
        replaceable = None if self.missing else written_by_hand(self.chosen(project))
        return Order((project.language,), translate=ids, again=not self.missing, replaceable=replaceable)

    def notices(self, context: Context, project: Project) -> tuple[Notice, ...]:
        ids = () if self.missing else tuple(one.id for one in self.chosen(project) if one.approved)
        message = tr("Approved lines stay as they are. To translate one again, withdraw its approval.")
        return (Notice("approvedLinesKept", message, ids[:LISTED_IDS]),) if ids else ()


class RevoiceSegments(_ProcessLines):
    """Voice lines, as a job. Give one of ids, all or missing (translated, with no recording). Matching recordings are
    kept. Only when asked: providers may charge.

    For another reading, first use edit_segments' new_take. The revision doesn't change.
    """

    tool = Tool("revoice_segments", "Voice lines", open_world=True, top_level=JOB_KEYS)

    def order(self, context: Context, project: Project) -> Order:
        segments = self.chosen(project)
        if self.follows_others(context):
            return Order((project.language,), voice=tuple(self.ids) if self.ids else "missing")
        return Order((project.language,), voice=tuple(context.library.recordings.of(project).missing(segments)))

    def notices(self, context: Context, project: Project) -> tuple[Notice, ...]:
        segments = () if self.follows_others(context) else self.chosen(project)
        ids = tuple(one.id for one in segments if not one.has_words and translation_problem(one))
        message = tr("Some of these lines have no translation yet, so they have nothing to say.")
        return (Notice("nothingToVoice", message, ids[:LISTED_IDS]),) if ids else ()


class RetranscribeProject(Process):
    """Recognise the video again, as a job. It erases all translations and the history. Only when asked: providers may
    charge.

    An edited project is first kept as an archived copy. Approved lines and those with an own take stay.
    """

    tool = Tool("retranscribe_project", "Transcribe again", destructive=True, open_world=True, top_level=JOB_KEYS)

    def order(self, context: Context, project: Project) -> Order:
        return Order((), transcribe=True)


class DubProject(Process):
    """A person's Dub button: whatever the project still lacks of transcript, translations and voices, then the fit."""

    operation = "dub_project"

    every_language: bool = False
    installed_only: bool = False
    """Download nothing, and use the best installed model in place of any that is missing."""

    def order(self, context: Context, project: Project) -> Order:
        others = project.languages if self.every_language else []
        languages = tuple(dict.fromkeys([project.language, *others]))
        return Order(languages, not project.is_transcribed, "missing", voice="missing", fit=True)

    def ordered(self, context: Context, project: Project) -> Order:
        return as_ordered_by(context, self.order(context, project), self.installed_only)
