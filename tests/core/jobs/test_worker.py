import logging
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from core.errors import Code, DubroomError, Notice
from core.jobs import worker as worker_module
from core.jobs.queue import new_job
from core.jobs.worker import Relay, Worker
from core.model.history import PERSON
from core.model.job import MODELS
from core.notices import notify

GO_ON = threading.Event()


def count_slowly(progress):
    for number in range(10_000):
        progress(number)
        yield number
        time.sleep(0.01)


def fail_with(text):
    raise KeyError(text)


def notice_twice(code):
    with ThreadPoolExecutor(1) as pool:
        list(pool.map(notify, [Notice(code, "Look at this.")] * 2))
    yield code


def log_about(text):
    logging.getLogger("core.engines.example").warning("The engine fell back on %s.", "the CPU")
    try:
        fail_with(text)
    except KeyError:
        logging.getLogger("piper.voice").exception("Can't say %s", text)


def test_a_task_streams_results_and_progress_until_it_is_cancelled(worker):
    pid, stop, heard, seen = worker.call(GO_ON, os.getpid), threading.Event(), [], []
    with pytest.raises(DubroomError, match="cancelled"):
        for number in worker.stream(stop, count_slowly, Relay(heard.append)):
            seen.append(number)
            if number == 2:
                stop.set()
    assert seen == heard == [0, 1, 2]
    assert not psutil.pid_exists(pid)


def test_a_native_crash_fails_one_task_and_the_next_gets_a_new_process(worker):
    with pytest.raises(DubroomError) as caught:
        worker.call(GO_ON, os._exit, 139)
    assert caught.value.code is Code.WORKER_CRASHED
    assert worker.call(GO_ON, os.getpid) == worker.call(GO_ON, os.getpid) != os.getpid()


def test_an_unexpected_fault_reveals_none_of_its_text(worker, caplog):
    secret = "words " + "from a transcript"
    with pytest.raises(DubroomError, match=r"unexpected fault \(KeyError\)") as caught:
        worker.call(GO_ON, fail_with, secret)
    assert caplog.text.count("in fail_with") == 1
    assert secret not in caplog.text + caught.value.message


def test_warnings_reach_the_log_and_a_librarys_lose_their_text(worker, caplog):
    secret = "words " + "from a transcript"
    worker.call(GO_ON, log_about, secret)
    assert "The engine fell back on the CPU." in caplog.text
    assert "A message from piper.voice, at test_worker.py:" in caplog.text
    assert "KeyError" in caplog.text
    assert secret not in caplog.text


def test_an_idle_worker_gives_its_memory_back(monkeypatch):
    monkeypatch.setattr(worker_module, "IDLE_SECONDS", 0.05)
    with closing(Worker()) as worker:
        pid, deadline = worker.call(GO_ON, os.getpid), time.monotonic() + 30
        while psutil.pid_exists(pid) and time.monotonic() < deadline:
            time.sleep(0.02)
        assert not psutil.pid_exists(pid)


def test_a_notice_reaches_the_job_whose_task_raised_it_once(library):
    def warnings_of(task):
        job = library.jobs.submit(new_job("test", PERSON), task, [MODELS])
        return library.jobs.wait(job.id, 60).warnings

    def streams(run):
        list(run.stream(notice_twice, "first"))

    def calls(run):
        run.call(notice_twice, "second")

    assert warnings_of(streams) == (Notice("first", "Look at this."),)
    assert warnings_of(calls) == (Notice("second", "Look at this."),)
