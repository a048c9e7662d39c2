"""A process for models and other long native work.

It starts on first use, stays warm, and ends when it is idle or its parent dies. It has no database and no keys.
Cancelling kills it, so a task needs no cancel logic, and must write only to names that its caller cleans up.
What it logs reaches the parent's log, and what a task passes to `notices.notify` reaches that task's caller.
"""

import importlib
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any, ParamSpec, Protocol, TypeVar

from core import notices
from core.engines.visual_cpp import check_visual_cpp
from core.errors import Code, DubroomError, Notice
from core.logs import explained, forward_log
from core.memory import share_heaps
from core.messages import current_language, tr, use_language

P = ParamSpec("P")
R = TypeVar("R")

IDLE_SECONDS = 60
log = logging.getLogger(__name__)


class _Pipe(Protocol):
    def send(self, value: Any, /) -> None: ...
    def recv(self) -> Any: ...
    def poll(self, timeout: float, /) -> bool: ...
    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Relay:
    """Wraps a callback among a task's positional arguments, so that the task's calls to it reach this process."""

    callback: Callable[..., object] | None

    def __call__(self, *values: object) -> None:
        if self.callback:
            self.callback(*values)


def cancelled() -> DubroomError:
    return DubroomError(Code.CANCELLED, tr("The job was cancelled."))


class Worker:
    """Runs one task at a time. A task is a module-level function, and its arguments and results can be pickled."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._state = threading.RLock()
        self._child: tuple[BaseProcess, _Pipe] | None = None
        self._idle_timer: threading.Timer | None = None

    def call(self, stop: threading.Event, task: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        (result,) = self.exchange(stop, task, args, kwargs)
        return result  # type: ignore[no-any-return]

    def stream(
        self, stop: threading.Event, task: Callable[P, Iterator[R]], *args: P.args, **kwargs: P.kwargs
    ) -> Generator[R, None, None]:
        return self.exchange(stop, task, args, kwargs)

    def warm(self, task: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        """Run a task beside the current one and drop its result and errors, as for loading a model early."""
        with self._state, suppress(OSError):
            self._start().send((True, current_language(), task, args, kwargs))
            self._end_when_idle()

    def preload(self, module: str) -> None:
        self.warm(importlib.import_module, module)

    def close(self) -> None:
        with self._state:
            if self._idle_timer:
                self._idle_timer.cancel()
            if self._child:
                (process, pipe), self._child = self._child, None
                process.kill()
                process.join()
                pipe.close()

    def close_if_idle(self) -> None:
        if self._turn.acquire(blocking=False):
            try:
                self.close()
            finally:
                self._turn.release()

    def exchange(
        self,
        stop: threading.Event,
        task: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        warn: Callable[[Notice], None] | None = None,
        enough: threading.Event | None = None,
    ) -> Generator[Any, None, None]:
        """Yield the task's result, or each one if it returns an iterator. `warn` hears the task's notices.

        Once `enough` is set, the iterator is closed after its next result, and the process and its models live on.
        """
        with self._turn:
            finished = False
            try:
                with self._state:
                    pipe = self._start()
                    sent = tuple(Relay(None) if isinstance(arg, Relay) else arg for arg in args)
                    _piped(pipe.send, (False, current_language(), task, sent, kwargs))
                while not finished:
                    if stop.is_set():
                        raise cancelled()
                    if enough and enough.is_set():
                        with self._state:
                            _piped(pipe.send, None)
                        enough = None
                    if not _piped(pipe.poll, 0.05):
                        continue
                    kind, value = _piped(pipe.recv)
                    finished = kind in ("done", "error")
                    if kind == "item":
                        yield value
                    elif kind == "relay":
                        args[value[0]](*value[1])
                    elif kind == "notice" and warn:
                        warn(value)
                    elif kind == "log":
                        log.handle(value)
                    elif kind == "error":
                        raise value
            finally:
                if finished:
                    self._end_when_idle()
                else:
                    self.close()

    def _start(self) -> _Pipe:
        if self._child and not self._child[0].is_alive():
            self.close()
        if not self._child:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), name="Dubroom worker", daemon=True)
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]

    def _end_when_idle(self) -> None:
        with self._state:
            if self._idle_timer:
                self._idle_timer.cancel()
            self._idle_timer = threading.Timer(IDLE_SECONDS, self.close_if_idle)
            self._idle_timer.daemon = True
            self._idle_timer.start()


def _piped(operation: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    try:
        return operation(*args, **kwargs)
    except (EOFError, OSError):
        message = tr("Processing stopped unexpectedly, perhaps for lack of memory. Try again, or with a smaller model.")
        raise DubroomError(Code.WORKER_CRASHED, message) from None


def _serve(pipe: _Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches every process, and the parent acts on it.
    if sys.platform != "win32":
        os.nice(5)  # The window stays responsive while models use every core.
    share_heaps(max(1, (os.cpu_count() or 1) // 2))  # With fewer, the models' threads would wait for each other.
    sending, enough = threading.Lock(), threading.Event()

    def send(kind: str, value: object) -> None:
        with sending:
            pipe.send((kind, value))

    def relay(position: int, *values: object) -> None:
        send("relay", (position, values))

    def run(task: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        try:
            check_visual_cpp()
            with notices.listening(partial(send, "notice")):
                result = task(
                    *(partial(relay, at) if isinstance(arg, Relay) else arg for at, arg in enumerate(args)), **kwargs
                )
                for item in result if isinstance(result, Iterator) else [result]:
                    send("item", item)
                    if enough.is_set() and isinstance(result, Generator):
                        result.close()
        except Exception as error:
            send("error", explained(error))
        else:
            send("done", None)

    forward_log(partial(send, "log"))
    tasks, warming = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
    try:
        while True:
            if (message := pipe.recv()) is None:
                enough.set()
                continue
            beside, language, task, args, kwargs = message
            if language != current_language():
                use_language(language)
            if beside:
                warming.submit(task, *args, **kwargs)
            else:
                enough.clear()
                tasks.submit(run, task, args, kwargs)
    finally:
        os._exit(0)  # The pipe has closed, so the parent is gone and no model's result is wanted.
