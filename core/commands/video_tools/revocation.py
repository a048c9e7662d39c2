"""Stopping a video tool as soon as one of its inputs is no longer granted."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.access.grants import access_required
from core.commands.base import Context
from core.errors import Code, DubroomError
from core.events import Event, GrantsChanged, SettingsChanged


@contextmanager
def while_granted(context: Context, inputs: Sequence[Path], field: str, stop: threading.Event) -> Iterator[None]:
    """Sets `stop` when an input loses its grant. The block's cancellation then becomes `pathAccessRequired`."""
    revoked = threading.Event()

    def check(event: Event) -> None:
        may_matter = isinstance(event, GrantsChanged | SettingsChanged)  # The exports folder is a grant too.
        if may_matter and not all(map(context.library.grants.covers, set(inputs))):
            revoked.set()
            stop.set()

    unsubscribe = context.library.events.subscribe(check)
    try:
        check(GrantsChanged())  # A grant may have gone between the call and the start of its work.
        if revoked.is_set():
            raise access_required(field)
        yield
    except DubroomError as error:
        if revoked.is_set() and error.code is Code.CANCELLED:
            raise access_required(field) from None
        raise
    finally:
        unsubscribe()
