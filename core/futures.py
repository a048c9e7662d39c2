"""Work on several threads whose results are wanted in order."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def results_in_order(futures: Iterator[Future[T]], most_pending: int) -> Iterator[T]:
    """`futures` submits each task as it is asked for one, so that only a few tasks' inputs are in memory at once."""
    pending = deque[Future[T]]()
    while True:
        pending.extend(islice(futures, most_pending - len(pending)))
        if not pending:
            return
        yield pending.popleft().result()
