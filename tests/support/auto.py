"""For tests of the audio mode `auto` that need the separator to be present, or absent, for certain."""

import shutil
from contextlib import contextmanager

from core.engines.models.packages import SPLEETER
from tests.support.models import download_server, real_models


@contextmanager
def models_folder_for_auto(tmp_path, monkeypatch, *other_ids, spleeter):
    """Points Dubroom at a models folder of the test's own, and yields a stand-in for the hub that has no files."""
    shared = real_models(*other_ids)
    for model_id in (*other_ids, SPLEETER) if spleeter else other_ids:
        for folder in shared.paths(model_id):
            shutil.copytree(folder, tmp_path / "models" / folder.name, dirs_exist_ok=True)
    with download_server() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("DUBROOM_MODELS", str(tmp_path / "models"))
        yield hub
