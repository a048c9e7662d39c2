"""`dubroom models`."""

import json
from argparse import Namespace
from contextlib import closing
from functools import partial
from pathlib import Path

from app.cli.terminal import ProgressBars
from core.engines.models import catalog
from core.engines.models.folder import ModelFolder, known_model
from core.home import models_folder
from core.languages import normalise_language
from core.messages import tr


def run(options: Namespace) -> int:
    folder = ModelFolder(models_folder())
    if options.action == "list":
        _list(folder, options)
        return 0
    from core.engines.install import installer  # deferred: listing needs no HTTP client

    if options.action == "remove":
        installer.remove(folder, options.id)
        print(tr("Removed {model}.", model=options.id))
    elif options.path:
        model_id = installer.install_from(folder, Path(options.path), options.ids[0] if options.ids else None)
        print(tr("Installed {model}.", model=model_id))
    else:
        for model in [known_model(model_id) for model_id in options.ids]:
            with closing(ProgressBars()) as bars:
                installer.install(folder, model.id, partial(_show_download, bars, model.id))
            print(tr("Installed {model}.", model=model.id))
    return 0


def _show_download(bars: ProgressBars, model_id: str, done: int, total: int) -> None:
    bars.show(model_id, done / max(total, 1))


def _list(folder: ModelFolder, options: Namespace) -> None:
    language = normalise_language(options.language, "--language") if options.language else ""
    for model in catalog.all_models():
        installed = folder.is_installed(model.id)
        if (language and not model.serves(language)) or (options.installed and not (installed and model.size_bytes)):
            continue
        if options.json:
            facts = {"id": model.id, "kind": model.kind, "name": model.name, "languages": model.languages}
            print(json.dumps(facts | {"sizeBytes": model.size_bytes, "installed": installed}))
        else:
            state = tr("built in") if not model.size_bytes else tr("installed") if installed else ""
            print(f"{model.id:44} {model.kind:10} {model.size_bytes / 1e6:6.0f} MB  {state:10} {model.name}")
