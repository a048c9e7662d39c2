"""Installing a model as part of a job."""

from core.engines.in_worker import in_worker
from core.engines.models.folder import ModelFolder
from core.events import Events, ModelsChanged
from core.jobs.run import Run
from core.jobs.worker import Relay, Worker


def install(run: Run, worker: Worker, models: ModelFolder, model_id: str, events: Events) -> None:
    run.enter("installing", model_id)
    progress = Relay(lambda done, total: run.report(done / max(total, 1)))
    worker.call(run.stop, in_worker, "core.engines.install.installer", "install", models, model_id, progress)
    events.publish(ModelsChanged())
