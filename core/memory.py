"""Tunes glibc's allocator, which otherwise keeps tens of freed megabytes. On other systems this does nothing."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_heaps(count: int) -> None:
    """Let all threads share this many malloc arenas, so that one reuses what another freed. Call it first."""
    _glibc("mallopt", _M_ARENA_MAX, count)


def give_back_freed_memory() -> None:
    _glibc("malloc_trim", 0)


def _glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
