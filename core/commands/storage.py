"""Settings → Storage: what belongs to no project."""

from core.commands.base import Command, Context, Reply
from core.errors import Code, DubroomError
from core.messages import tr
from core.store.leftovers import LeftoverSizes


class MeasureLeftovers(Command[LeftoverSizes]):
    exclusive = False

    def run(self, context: Context) -> Reply[LeftoverSizes]:
        return Reply(context.library.leftovers.sizes())


class ClearLeftovers(Command[LeftoverSizes]):
    """The reply has what is left. Projects, exports and models stay."""

    exclusive = False

    def run(self, context: Context) -> Reply[LeftoverSizes]:
        library = context.library
        if any(job.source_path for job in library.jobs.active()):
            raise DubroomError(Code.BUSY, tr("Dubroom is busy with another job. Wait until it ends, or cancel it."))
        library.leftovers.clear()
        return Reply(library.leftovers.sizes())
