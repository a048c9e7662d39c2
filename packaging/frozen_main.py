"""The frozen app's entry point. It makes the process look like an ordinary Python's, then runs Dubroom."""

import os
import sys

from app.main import main

# A program with no console has none of these on Windows, unless its parent passed them.
for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
    if getattr(sys, name) is None:
        setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115

if sys.platform == "linux":
    # The loader has read the bundle's path already. A file manager or browser that inherited it would load our
    # libraries in place of its own. Our own workers are told to set it up again.
    if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is None:
        os.environ.pop("LD_LIBRARY_PATH", None)
    else:
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

sys.exit(main())
