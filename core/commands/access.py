"""Access to files. An assistant can only ask; a person decides."""

import time
from contextlib import suppress

from pydantic import Field

from core.access.grants import Grant
from core.commands.base import Command, Context, Reply, Tool
from core.commands.fields import FilePath, WaitMs
from core.commands.paging import Item
from core.events import AccessKind, AccessRequested
from core.messages import tr


class GrantPath(Command[Grant]):
    """What picking or dropping a file or a folder sends. With `answers`, it is the pick that an assistant asked for."""

    exclusive, in_order = False, True

    path: FilePath
    answers: bool = False

    def run(self, context: Context) -> Reply[Grant]:
        library = context.library
        grant = library.grants.add(self.path)
        if self.answers:
            library.access_requests.answer(grant)
        return Reply(grant)


class DeclineAccess(Command[None]):
    def run(self, context: Context) -> Reply[None]:
        context.library.access_requests.answer(None)
        return Reply(None)


class RevokeGrant(Command[None]):
    path: FilePath

    def run(self, context: Context) -> Reply[None]:
        context.library.grants.revoke(self.path)
        return Reply(None)


class ListGrants(Command[list[Grant]]):
    def run(self, context: Context) -> Reply[list[Grant]]:
        return Reply(context.library.grants.all())


class RequestAccess(Command[Item]):
    """Ask the user to pick a file to read, or a folder to read and write. Tools take only full paths that they have
    picked in Dubroom: one typed in chat grants nothing.

    The state is granted, with the path that they picked, declined, or pending if they haven't answered within waitMs;
    then call again to go on waiting. exportsFolder can always be written to.
    """

    tool = Tool("request_access", "Ask for a file or folder", idempotent=False)
    exclusive = False

    kind: AccessKind = "file"
    reason: str = Field(default="", max_length=300)
    """One sentence for the user, saying what you need and why."""
    wait_ms: WaitMs = 45_000

    def run(self, context: Context) -> Reply[Item]:
        library = context.library
        answer = library.access_requests.ask(AccessRequested(self.kind, self.reason, context.actor))
        deadline = time.monotonic() + self.wait_ms / 1000
        while not answer.done() and not context.abandoned.is_set() and (left := deadline - time.monotonic()) > 0:
            with suppress(TimeoutError):
                answer.result(min(left, 0.25))
        data: Item = {"state": "pending", "path": None, "exportsFolder": str(library.grants.exports_folder())}
        if not answer.done():
            advice = tr("Tell the user to look at Dubroom's window, then call request_access again.")
            return Reply(data, tr("The user has not answered yet."), next=advice)
        library.access_requests.collected(answer)
        if grant := answer.result():
            data |= {"state": "granted", "path": grant.path, "isFolder": grant.is_folder}
            return Reply(data, tr("Access is granted."), next=tr("Use this path in your next call."))
        return Reply(
            data | {"state": "declined"}, tr("The user declined."), next=tr("Don't ask again unless they say so.")
        )
