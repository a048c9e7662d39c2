"""Voicing that never waits for a job: auditions, and the line that a person has just edited. On the device only."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from core.engines.providers.registry import is_remote
from core.engines.voice.interface import Utterance
from core.events import RecordingsChanged
from core.jobs import tasks, voicing
from core.jobs.worker import Worker
from core.model.project import ProjectId

if TYPE_CHECKING:
    from core.library import Library

MOST_LINES = 50
"""A larger edit leaves its lines for a job, which shows progress and can be cancelled."""


class QuickVoices:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.worker = Worker()
        self._queue = ThreadPoolExecutor(1, "quick voices")
        self._closed = threading.Event()

    def say(self, utterance: Utterance, stop: threading.Event) -> bytes:
        (spoken,) = self.worker.stream(stop, tasks.speak, [utterance], self._library.models)
        return spoken.wav

    def voice_soon(self, project_id: ProjectId, segment_ids: Iterable[int]) -> None:
        """If this fails the lines still need a voice, and the job that voices them will say why."""
        if 0 < len(ids := tuple(segment_ids)) <= MOST_LINES:
            self._queue.submit(self._voice, project_id, ids)

    def close(self) -> None:
        self._closed.set()
        self._queue.shutdown(cancel_futures=True)
        self.worker.close()

    def _voice(self, project_id: ProjectId, segment_ids: tuple[int, ...]) -> None:
        library = self._library
        project = library.projects.get(project_id)
        recordings = library.recordings.of(project)
        for segment_id, utterance in voicing.missing(recordings, voicing.selected(project, segment_ids)).items():
            if utterance.voice and not is_remote(utterance.voice) and library.models.is_installed(utterance.voice):
                recordings.save(utterance.key, self.say(utterance, self._closed))
                library.events.publish(RecordingsChanged(project_id, (segment_id,)))
