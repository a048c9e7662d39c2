"""An empty library for the commands that come before a video's own library is known, or that need no video.

It shares the editor's settings, keys and models, but not its library, which the editor may have open.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from core.commands.bus import Bus
from core.home import library_folder
from core.library import Library


@contextmanager
def scratch_bus() -> Iterator[Bus]:
    with (
        TemporaryDirectory(prefix="dubroom-", ignore_cleanup_errors=True) as folder,
        Library(Path(folder), beside=library_folder()) as library,
    ):
        yield library.bus
