"""`dubroom models`: listing, installing and removing models, with the commands that Settings sends."""

import json
import os
from argparse import Namespace

from app.cli.terminal import watch
from core.commands.bus import Bus
from core.commands.command_line import AwaitJob, CatalogModels, ExplainFailure
from core.commands.models import InstallFromDisk, InstallModels, RemoveModel
from core.files import unicode_path
from core.languages import normalise_language
from core.messages import tr
from core.model.job import Job


def run(bus: Bus, options: Namespace) -> int:
    if options.action == "list":
        _list(bus, options)
        return 0
    # Every id is checked before anything is downloaded.
    models = bus.call(CatalogModels(ids=[options.id] if options.action == "remove" else options.ids)).data
    ids = [model.id for model, _ in models]
    if options.action == "remove":
        bus.call(RemoveModel(model_id=ids[0]))
        print(tr("Removed {model}.", model=ids[0]))
    elif options.path:
        arguments = {"path": unicode_path(os.path.abspath(options.path)), "modelId": next(iter(ids), "")}
        job = bus.call(bus.parse(InstallFromDisk, arguments)).data
        job = _succeeded(bus, bus.call(AwaitJob(job_id=job.id)).data)
        print(tr("Installed {model}.", model=(job.result or {})["modelId"]))
    else:
        for model_id in ids:
            _succeeded(bus, watch(bus, bus.call(InstallModels(model_ids=[model_id])).data.id))
            print(tr("Installed {model}.", model=model_id))
    return 0


def _succeeded(bus: Bus, job: Job) -> Job:
    if job.state != "succeeded":
        raise bus.call(ExplainFailure(job_id=job.id, languages=[])).data
    return job


def _list(bus: Bus, options: Namespace) -> None:
    language = normalise_language(options.language, "--language") if options.language else ""
    for model, installed in bus.call(CatalogModels()).data:
        if (language and not model.serves(language)) or (options.installed and not (installed and model.size_bytes)):
            continue
        if options.json:
            facts = {"id": model.id, "kind": model.kind, "name": model.name, "languages": model.languages}
            print(json.dumps(facts | {"sizeBytes": model.size_bytes, "installed": installed}))
        else:
            state = tr("built in") if not model.size_bytes else tr("installed") if installed else ""
            print(f"{model.id:44} {model.kind:10} {model.size_bytes / 1e6:6.0f} MB  {state:10} {model.name}")
