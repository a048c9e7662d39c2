#!/usr/bin/env python3
"""Sets up whatever is missing, then runs Dubroom or its checks. Dubroom needs Python 3.11 to 3.14.

python dev.py run [ARGS]    dubroom ARGS
python dev.py test [ARGS]   the tests but the slowest, or pytest with ARGS, such as -m slow
python dev.py check         ruff, mypy and import-linter
python dev.py setup         only set up, with the system libraries that the window needs
python dev.py setup --dev   the same, with all that the tests and the checks need
"""

from __future__ import annotations  # An older Python runs this file too, to find a suitable one.

import ctypes.util
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from app.main import opens_editor

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"

# Each of two processes takes whole files, in their own order. By default xdist starts with the files that have the most
# tests, which leaves the long end-to-end files for last, and one process idle.
USUAL_TESTS = ["-n", "2", "--dist", "loadfile", "--no-loadscope-reorder", "-m", "not slow"]

PYTHON_VERSIONS = ("3.11", "3.12", "3.13", "3.14")
# This script prints its Python's version, unless the engines have no wheels for that kind of Python.
PROBE = """
import platform, sys, sysconfig
intel_mac = sys.platform == "darwin" and platform.machine() != "arm64"
free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")
if platform.python_implementation() == "CPython" and sys.maxsize > 2**32 and not intel_mac and not free_threaded:
    print("%d.%d" % sys.version_info[:2])
"""
INSTALL_PYTHON = {
    "win32": "winget install Python.Python.3.13",
    "darwin": "brew install python@3.13",
}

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
    "va-x11": "libva-x11-2",
    "wayland-cursor": "libwayland-cursor0",
    "Xrandr": "libxrandr2",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-randr": "libxcb-randr0",
    "xcb-shape": "libxcb-shape0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}
# What the tests of burned captions draw with: a file of each font, and its package.
TEST_FONTS = {
    "DejaVuSans.ttf": "fonts-dejavu-core",
    "Lohit-Devanagari.ttf": "fonts-lohit-deva",
    "Loma.otf": "fonts-tlwg-loma-otf",
    "wqy-microhei.ttc": "fonts-wqy-microhei",
    "NotoColorEmoji.ttf": "fonts-noto-color-emoji",
}


def call(*command: str | Path, folder: str | Path = ROOT) -> int:
    """Run a set-up command. Its output goes to stderr, because stdout may be someone's JSON or MCP stream."""
    return subprocess.call([str(part) for part in command], stdin=subprocess.DEVNULL, stdout=sys.stderr, cwd=folder)


def output(*command: str | Path) -> str:
    """What a command prints, or nothing if there is no such program."""
    try:
        return subprocess.run(list(map(str, command)), input="", capture_output=True, text=True).stdout.strip()
    except OSError:
        return ""


def version_of(*python: str | Path) -> str:
    return output(*python, "-c", PROBE)


def installed_pythons() -> Iterator[list[str]]:
    """A command for each Python that may be here, starting with the one that is running."""
    yield [sys.executable]
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for version in reversed(PYTHON_VERSIONS):
        yield ["py", f"-{version}"] if os.name == "nt" else [f"python{version}"]
        yield [output("uv", "python", "find", "--no-project", "--system", version)]
        yield from ([str(path)] for path in pyenv.glob(f"versions/{version}.*/bin/python"))


def suitable_python() -> list[str]:
    for python in installed_pythons():
        if version_of(*python) in PYTHON_VERSIONS:
            return python
    sys.exit(
        f"Dubroom needs a 64-bit Python {PYTHON_VERSIONS[0]} to {PYTHON_VERSIONS[-1]} that is not free-threaded, and "
        f"on a Mac one for Apple silicon. None was found: this is Python {sys.version.split()[0]}.\n"
        "Install Python 3.13 beside it, then run the same command again. For example:\n"
        f"    {INSTALL_PYTHON.get(sys.platform, 'uv python install 3.13    # or your package manager, or pyenv')}"
    )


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


def set_up_test_fonts() -> None:
    """A test whose script has no font is skipped."""
    installed = {path.name for path in Path("/usr/share/fonts").rglob("*")}
    if missing := [package for font, package in TEST_FONTS.items() if font not in installed]:
        install_system_packages(missing)


def has_pip() -> bool:
    return shutil.which("pip", path=str(PROGRAMS)) is not None


def borrow_debians_pip() -> bool:
    """Install pip in .venv from Debian's package of its wheel, which any user may download and unpack."""
    with tempfile.TemporaryDirectory() as folder:
        if not shutil.which("apt-get") or call("apt-get", "-qq", "download", "python3-pip-whl", folder=folder):
            return False
        call("dpkg-deb", "--extract", *Path(folder).glob("*.deb"), folder)
        wheels = Path(folder).rglob("pip-*.whl")
        return any(call(PROGRAMS / "python", wheel / "pip", "install", "-q", wheel) == 0 for wheel in wheels)


def make_venv() -> None:
    python = suitable_python()
    if call(*python, "-m", "venv", "--clear", "--without-pip", VENV):
        sys.exit(f"Could not create {VENV}. The messages above say why.")

    def ensure_pip() -> bool:
        output(PROGRAMS / "python", "-m", "ensurepip", "--default-pip")
        return has_pip()

    # Debian and Ubuntu keep ensurepip in a package of its own, which only root can install.
    package = f"python{version_of(*python)}-venv"
    if not (ensure_pip() or borrow_debians_pip() or (install_system_packages([package]) and ensure_pip())):
        sys.exit(f"This Python has no ensurepip module. Install it (Debian's name is {package}), and try again.")


def compile_source(*folders: str | Path) -> None:
    """Failures are ignored: some packages hold templates that are named like Python and don't parse."""
    output(PROGRAMS / "python", "-m", "compileall", "-qq", "-j", "0", *(ROOT / folder for folder in folders))


def set_up_python(extras: str) -> None:
    """Install the dependencies in .venv, unless its stamp shows that the same ones are there."""
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()).hexdigest()
    stamp = VENV / "installed.txt"
    if stamp.exists() and stamp.read_text() in (wanted + extras, wanted + "[dev]"):
        return
    print("Setting up .venv, which takes a minute or two.", file=sys.stderr)
    if not has_pip() or version_of(PROGRAMS / "python") not in PYTHON_VERSIONS:
        make_venv()
    if call(PROGRAMS / "python", "-m", "pip", "install", "-q", "--no-compile", "-c", CONSTRAINTS, "-e", f".{extras}"):
        sys.exit(
            "Could not install the dependencies. If pip says above that it can't connect, check the network. If it "
            "finds no matching distribution, check the system: Dubroom needs Linux with glibc 2.34, macOS 14 on Apple "
            "silicon, or Windows 10 on x64, or later ones."
        )
    compile_source(VENV)  # pip would do this on one core.
    stamp.write_text(wanted + extras)


def set_up_tests() -> None:
    set_up_test_fonts()
    # The tests start hundreds of processes. Where PYTHONDONTWRITEBYTECODE is set, each would compile the source.
    compile_source("app", "core", "mcp_bridge", "resources", "tests/support")


def hand_over(program: str, *arguments: str) -> int:
    """Run one of .venv's programs in place of this script."""
    command = [str(PROGRAMS / program), *arguments]
    if os.name == "posix":
        os.execv(command[0], command)  # Signals then reach the program itself.
    return subprocess.call(command)


def main() -> int:
    action, *arguments = sys.argv[1:] or [""]
    if action not in ("run", "test", "check", "setup"):
        print(__doc__, file=sys.stderr)
        return 2
    for_tests = action == "test" or (action == "setup" and "--dev" in arguments)
    set_up_python("[dev]" if for_tests or action == "check" else "")
    if action == "check":
        checks = ("ruff check .", "ruff format --check .", "mypy", "lint-imports")
        return max(call(PROGRAMS / program, *rest) for program, *rest in map(str.split, checks))
    burns = any(argument.startswith("--burn-subtitles") for argument in arguments)
    if action != "run" or opens_editor(arguments) or burns:  # This may ask for sudo, and other commands load no Qt.
        set_up_qt()
    if for_tests:
        set_up_tests()
    if action == "setup":
        return 0
    if action == "run":
        return hand_over("dubroom", *arguments)
    os.chdir(ROOT)
    return hand_over("python", "-m", "pytest", *(arguments or USUAL_TESTS))


if __name__ == "__main__":
    sys.exit(main())
