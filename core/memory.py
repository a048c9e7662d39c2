"""Tunes glibc's allocator, which otherwise keeps tens of freed megabytes. On other systems this does nothing."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Give all threads one malloc arena, which suits a process whose threads mostly wait. Call it before they start."""
    _glibc("mallopt", _M_ARENA_MAX, 1)


def give_back_freed_memory() -> None:
    _glibc("malloc_trim", 0)


def _glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
