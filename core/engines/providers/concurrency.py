"""Several requests in flight at once, none of whose results is lost."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import TypeVar

from core.engines.providers.connection import Connection, Halted

T = TypeVar("T")
R = TypeVar("R")

_POLL_S = 0.05
_GRACE_S = 0.3


def concurrently(
    connection: Connection, tasks: Iterable[T], work: Callable[[T], Iterable[R]], late: Callable[[R], None]
) -> Generator[R, None, None]:
    """Yields what `work` yields, as it arrives, and closes the connection afterwards.

    After a failure no request starts, but those in flight are awaited before it is raised. After a stop they are not
    awaited: they are paid for all the same, so their results go to `late`, on their own thread.
    """
    pending = iter(tasks)
    results: queue.SimpleQueue[R] = queue.SimpleQueue()
    failures: list[Exception] = []
    taking, delivering = threading.Lock(), threading.Lock()
    listening, working = True, connection.provider.parallel

    def serve() -> None:
        nonlocal working
        try:
            while True:
                with taking:
                    connection.check_wanted()
                    task = next(pending, None)
                if task is None:
                    break
                for result in work(task):
                    with delivering:
                        (results.put if listening else late)(result)
        except Halted:
            pass
        except Exception as error:
            failures.append(error)
            connection.halted.set()
        finally:
            with delivering:
                working -= 1
                if not working:
                    connection.client.close()

    # The threads are daemons, so that quitting doesn't wait for a provider.
    threads = [threading.Thread(target=serve, name="provider request", daemon=True) for _ in range(working)]
    for thread in threads:
        thread.start()
    deadline = float("inf")
    try:
        while (working and time.monotonic() < deadline) or not results.empty():
            if connection.stop.is_set():
                connection.halted.set()
                deadline = min(deadline, time.monotonic() + _GRACE_S)
            with suppress(queue.Empty):
                yield results.get(timeout=_POLL_S)
    finally:
        connection.halted.set()
        connection.stragglers.extend(threads if working else ())
        with delivering:
            listening = False
            while not results.empty():
                late(results.get())
    if failures and not connection.stop.is_set():
        raise failures[0]
