"""The one way in. People, assistants and the command line send the same commands, which pass the same checks.

Exclusive commands run one at a time, each as one transaction, so a refusal changes nothing. Every exception leaves as
a `DubroomError`.
"""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from core.commands.base import Command, Context, Reply
from core.commands.conflicts import add_project_details
from core.commands.parts import LibraryParts
from core.commands.validation import check_given, parse
from core.errors import Code, DubroomError
from core.logs import explained
from core.messages import tr
from core.model.history import PERSON, Actor

T = TypeVar("T")
C = TypeVar("C", bound=Command[Any])
Progress = Callable[[float, str], None]


class Bus:
    def __init__(self, library: LibraryParts) -> None:
        self._library = library
        self._in_order = ThreadPoolExecutor(1, "edits")
        self._beside = ThreadPoolExecutor(128, "reads")  # Most of these threads only wait, as for a job to end.
        self._waiting: set[threading.Event] = set()

    def parse(self, command: type[C], arguments: Mapping[str, Any]) -> C:
        return parse(command, arguments)

    def call(
        self,
        command: Command[T],
        actor: Actor = PERSON,
        abandoned: threading.Event | None = None,
        progress: Progress | None = None,
    ) -> Reply[T]:
        """This blocks, so never call it on the window's thread."""
        library = self._library
        context = Context(library, actor, abandoned or threading.Event(), progress or (lambda fraction, message: None))
        self._waiting.add(context.abandoned)
        try:
            if actor.kind != "person":
                if command.tool is None:
                    raise DubroomError(Code.PERSON_REQUIRED, tr("Only a person can do this, in Dubroom itself."))
                check_given(command)
            with library.database.transaction() if command.exclusive else nullcontext():
                return command.run(context)
        except Exception as fault:
            error = explained(fault)
            if project_id := getattr(command, "project_id", None):
                with suppress(DubroomError):
                    add_project_details(library, project_id, error)
            raise error from None
        finally:
            self._waiting.discard(context.abandoned)

    def submit(
        self,
        command: Command[T],
        actor: Actor = PERSON,
        abandoned: threading.Event | None = None,
        progress: Progress | None = None,
    ) -> Future[Reply[T]]:
        """Commands that are `exclusive` or `in_order` run in the order in which they were submitted."""
        pool = self._in_order if command.exclusive or command.in_order else self._beside
        return pool.submit(self.call, command, actor, abandoned, progress)

    def disconnected(self, actor: Actor) -> None:
        self._library.connections.pop(actor.connection, None)

    def close(self) -> None:
        """Finish the edits that were already submitted, and abandon the reads."""
        self._in_order.shutdown()
        self._beside.shutdown(wait=False, cancel_futures=True)
        for abandoned in list(self._waiting):
            abandoned.set()
        self._beside.shutdown()
