#!/usr/bin/env python3
"""Sets up whatever is missing, then runs Dubroom or its checks. Needs only Python 3.11 or later.

python dev.py run [ARGS]    dubroom ARGS
python dev.py test [ARGS]   the tests, with ARGS for pytest
python dev.py check         ruff, mypy and import-linter
"""

import ctypes.util
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"

# What Qt's wheels expect of a Linux system: each library, and its package on Debian and Ubuntu.
QT_LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
    "gssapi_krb5": "libgssapi-krb5-2",
    "pulse": "libpulse0",
    "va": "libva2",
    "va-drm": "libva-drm2",
    "wayland-cursor": "libwayland-cursor0",
    "Xrandr": "libxrandr2",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-randr": "libxcb-randr0",
    "xcb-shape": "libxcb-shape0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}


def call(*command: str | Path) -> int:
    """Set-up talks on stderr, because stdout may be someone's JSON or MCP stream."""
    return subprocess.call([str(part) for part in command], stdin=subprocess.DEVNULL, stdout=sys.stderr, cwd=ROOT)


def install_system_packages(packages: list[str]) -> bool:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return False
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if as_root and not shutil.which("sudo"):
        return False
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    print("Installing", *packages, file=sys.stderr)
    call(*apt, "update")
    return call(*apt, "install", "-y", "--no-install-recommends", *packages) == 0


def set_up_qt() -> None:
    if sys.platform == "linux":
        missing = [package for library, package in QT_LIBRARIES.items() if not ctypes.util.find_library(library)]
        if missing and not install_system_packages(missing):
            print("The window needs these libraries (Debian's names):", *missing, file=sys.stderr)


def set_up_python(extras: str) -> None:
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()).hexdigest()
    stamp = VENV / "installed.txt"
    if stamp.exists() and stamp.read_text() in (wanted + extras, wanted + "[dev]"):
        return
    print("Setting up .venv, which takes a minute or two.", file=sys.stderr)
    make = (sys.executable, "-m", "venv", VENV)
    # Debian's own Python comes without the venv module.
    if (
        not shutil.which("pip", path=PROGRAMS)
        and call(*make)
        and not (install_system_packages(["python3-venv"]) and not call(*make))
    ):
        sys.exit("Could not create .venv. Install your Python's venv module, and try again.")
    if call(PROGRAMS / "python", "-m", "pip", "install", "-q", "-c", CONSTRAINTS, "-e", f".{extras}"):
        sys.exit("Could not install the dependencies. Check the network and the messages above, and try again.")
    stamp.write_text(wanted + extras)


def hand_over(program: str, *arguments: str) -> int:
    command = [str(PROGRAMS / program), *arguments]
    if os.name == "posix":
        os.execv(command[0], command)  # so that signals reach the program itself
    return subprocess.call(command)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is how an older Python is met
        sys.exit("Dubroom needs Python 3.11 or later.")
    action, *arguments = sys.argv[1:] or [""]
    if action not in ("run", "test", "check"):
        print(__doc__, file=sys.stderr)
        return 2
    set_up_python("" if action == "run" else "[dev]")
    if action == "check":
        checks = ("ruff check .", "ruff format --check .", "mypy", "lint-imports")
        return max(call(PROGRAMS / program, *rest) for program, *rest in map(str.split, checks))
    set_up_qt()
    if action == "run":
        return hand_over("dubroom", *arguments)
    os.chdir(ROOT)
    return hand_over("python", "-m", "pytest", *(arguments or ["-n", "2", "--dist", "loadfile"]))


if __name__ == "__main__":
    sys.exit(main())
