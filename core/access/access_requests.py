"""An assistant's request that the person pick a file or a folder. The app shows one at a time."""

import threading
from concurrent.futures import Future

from core.access.grants import Grant
from core.events import AccessRequested, Events
from core.model.history import Actor


class AccessRequests:
    def __init__(self, events: Events) -> None:
        self.pending: AccessRequested | None = None
        self._events = events
        self._lock = threading.Lock()
        self._answer: Future[Grant | None] = Future()
        self._asker: tuple[Actor, str] | None = None

    def ask(self, request: AccessRequested) -> Future[Grant | None]:
        """Asking again joins the open request, or fetches an answer that came between two calls."""
        with self._lock:
            same_asker = self._asker is not None and self._asker[0] == request.actor
            is_new = self._asker != (request.actor, request.kind) and (self.pending is None or same_asker)
            if is_new:
                if self.pending:
                    self._answer.set_result(None)  # The same assistant now asks for something else.
                self.pending, self._answer, self._asker = request, Future(), (request.actor, request.kind)
            answer = self._answer
        if is_new:
            self._events.publish(request)
        return answer

    def collected(self, answer: Future[Grant | None]) -> None:
        """The assistant has taken this answer, so its next request opens a new picker."""
        with self._lock:
            if answer is self._answer:
                self._asker = None

    def answer(self, grant: Grant | None) -> None:
        with self._lock:
            if self.pending:
                self.pending = None
                self._answer.set_result(grant)
