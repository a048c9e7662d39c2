"""Where Dubroom keeps things. Standard library only: the proxy imports this and must start in milliseconds.

Assistants' hosts strip most of the environment, so the defaults depend on the home folder alone.
"""

import os
import sys
from pathlib import Path


def _data_folder() -> Path:
    if sys.platform == "win32":
        # Not AppData: packaged hosts redirect it for their children, which would then see another library.
        return Path.home() / ".dubroom"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Dubroom"
    return Path.home() / ".local" / "share" / "dubroom"


def library_folder() -> Path:
    """The database, recordings, settings and endpoint descriptor."""
    return Path(os.environ.get("DUBROOM_HOME") or _data_folder() / "library").expanduser().resolve()


def models_folder() -> Path:
    return Path(os.environ.get("DUBROOM_MODELS") or _data_folder() / "models").expanduser().resolve()


def settings_file(library: Path) -> Path:
    return library / "settings.json"
