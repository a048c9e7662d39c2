"""Separating: the voice is taken out from under the lines, once for all languages. `auto` never fails for it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.access.grants import Grants
from core.access.sources import source_path
from core.dubbing.destinations import holds_sound
from core.dubbing.inventory import Inventory
from core.dubbing.separation import separate_request, wants_separation
from core.dubbing.stages.base import Handover, Stage, Step, Use
from core.engines.engine import SEPARATOR
from core.engines.models.packages import SPLEETER
from core.engines.providers.answers import Answers
from core.engines.separate.interface import voice_lowered
from core.errors import Code, DubroomError, Notice
from core.jobs.run import Run
from core.messages import tr
from core.model.change import Change
from core.model.job import ENCODING, Order
from core.model.project import Project
from core.store.recordings import Recordings

_SOURCE_FAULTS = (Code.VIDEO_NOT_FOUND, Code.SOURCE_CHANGED, Code.PATH_ACCESS_REQUIRED)
"""The model is not to blame for these, and the export reports them itself."""
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Separate(Stage):
    reported_as = "separating"
    share = 5
    per_language = False

    grants: Grants
    recordings: Recordings
    answers: Callable[[str], Answers]
    inventory: Callable[[], Inventory]

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        """A whole dub asks for it, and so does any export of sound: a stem is limited as the whole mix is."""
        settings = project.settings
        is_heard = any(map(holds_sound, order.exports))
        if not (wants_separation(settings) and (is_heard or (order.fit and not order.exports))):
            return None
        info = inventory.media(settings.source.path)
        audio = info.audio_track(settings.audio_track) if info else None
        if not audio:
            return None
        engine = inventory.engines.get(SEPARATOR, SPLEETER)
        if not (obstacle := inventory.obstacle(engine, order)):
            # An export by itself has a worker of its own, and doesn't wait for another project's dub.
            return Step(project, uses={"": Use(engine if order.processes else replace(engine, resource=ENCODING))})
        if audio.has_centre:
            return None
        if settings.audio_mode == "auto":
            return Step(project, warnings=(voice_lowered(SPLEETER),))
        message = tr("The audio mode separate needs a model. The mode auto lowers the voice if there is none.")
        raise DubroomError(obstacle.code, f"{message} {obstacle.message}", **obstacle.details)

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        self.in_draft(run, step)

    def in_draft(self, run: Run, step: Step) -> tuple[Change, tuple[Notice, ...]]:
        project = step.project
        for use in step.uses.values():
            try:
                source = source_path(self.grants, project.settings.source)
                request = separate_request(
                    project, source, self.recordings.cache(project.id), self.inventory().allowance
                )
                for done in use.engine.run(request, run, self.answers(project.id)):
                    run.report(done)
            except DubroomError as error:
                if project.settings.audio_mode != "auto" or error.code is Code.CANCELLED:
                    raise
                log.warning("Separation failed with %s.", error.code.value)
                if error.code not in _SOURCE_FAULTS:
                    run.warn(voice_lowered(SPLEETER))
        return Change(), ()
