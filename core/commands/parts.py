"""The parts of a library that commands work with. `core/library.py` makes them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.access.access_requests import AccessRequests
from core.access.grants import Grants
from core.access.leases import Leases
from core.access.outputs import Outputs
from core.dubbing.service import Dubbing
from core.engines.engine import Engines
from core.engines.models.folder import ModelFolder
from core.engines.providers.answers import Answers
from core.engines.providers.service import Providers
from core.events import Events
from core.jobs.queue import JobQueue
from core.settings import SettingsFile
from core.store.database import Database
from core.store.dub_states import DubStates
from core.store.history import History
from core.store.leftovers import Leftovers
from core.store.projects import Projects
from core.store.recent_changes import RecentChanges
from core.store.recordings import Recordings
from core.store.requests import Requests
from core.store.results import Results
from core.store.series import SeriesStore


@dataclass(eq=False, init=False, repr=False)
class LibraryParts:
    folder: Path
    events: Events
    settings: SettingsFile
    database: Database
    projects: Projects
    history: History
    recent_changes: RecentChanges
    series: SeriesStore
    dub_states: DubStates
    recordings: Recordings
    requests: Requests
    results: Results
    answers: Callable[[str], Answers]
    """Where the paid answers for a project are kept."""
    leftovers: Leftovers
    grants: Grants
    outputs: Outputs
    access_requests: AccessRequests
    leases: Leases
    models: ModelFolder
    providers: Providers
    engines: Engines
    jobs: JobQueue
    dubbing: Dubbing
    connections: dict[str, dict[object, Any]]
    """What belongs to one assistant's connection and ends with it, such as its plans."""
