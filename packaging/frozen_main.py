"""The frozen app's entry point. It makes the process look like an ordinary Python's, then runs Dubroom."""

import os
import sys

from app.main import main

# On Windows, a program with no console has no standard streams, unless its parent passed them.
for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
    if getattr(sys, name) is None:
        setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115

if sys.platform == "linux":
    # PyInstaller puts the bundle on LD_LIBRARY_PATH, which the loader has read by now. A file manager or browser that
    # inherited it would load our libraries in place of its own. The last variable has our own workers set it again.
    if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is None:
        os.environ.pop("LD_LIBRARY_PATH", None)
    else:
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

sys.exit(main())
