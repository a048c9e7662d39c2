"""Running and watching jobs in an open library.

A subscriber runs on the job's own thread, which lets a test act at an exact moment.
"""

import threading
from contextlib import contextmanager

import pytest

from core.commands.segments.editing import EditSegments
from core.events import PendingChanged
from core.jobs.queue import new_job
from core.model.history import PERSON
from core.model.job import MODELS, Order

DUB = Order(("de",), translate="missing")


def started(library, command, actor=PERSON):
    return library.bus.call(command, actor).data.job_id


def ended(library, job_id):
    job = library.jobs.wait(job_id, 300)
    assert not job.active
    return job


def finished(library, command, actor=PERSON):
    return ended(library, started(library, command, actor))


def succeeded(library, command, actor=PERSON):
    job = finished(library, command, actor)
    assert job.state == "succeeded", job.error
    return job


def at_first(library, matches, action):
    def listen(event):
        if matches(event):
            unsubscribe()
            action()

    unsubscribe = library.events.subscribe(listen)


def translations_arrive(event):
    return isinstance(event, PendingChanged) and event.translations


def edit(library, project_id, *operations, language=None):
    return library.bus.call(EditSegments(project_id=project_id, language=language, operations=list(operations)))


def targets(library, project_id, language="de"):
    return [row.target_text for row in library.projects.get(project_id).in_language(language).segments]


def warned(job):
    return {notice.code: notice.segment_ids for notice in job.warnings}


class Held:
    """A job that keeps its resources until it is released or cancelled."""

    def __init__(self, library, *resources, order=DUB):
        self._library = library
        self._released = threading.Event()
        self.began = threading.Event()
        self.id = library.jobs.submit(new_job("held", PERSON, order=order), self._task, resources).id

    def _task(self, run):
        self.began.set()
        while not self._released.wait(0.005):
            run.check()

    def release(self):
        self._released.set()
        return ended(self._library, self.id)


@contextmanager
def occupied(library, *resources):
    """Meanwhile another dub has the models, or else these resources."""
    held = Held(library, *(resources or [MODELS]))
    assert held.began.wait(60)
    try:
        yield held
    finally:
        held.release()


@contextmanager
def full_disk():
    """Meanwhile this process can write to no file, so SQLite's commits fail as they do on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
