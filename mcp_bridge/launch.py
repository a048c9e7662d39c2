"""Starting a closed app for an assistant, and the record that the app keeps for that purpose.

The record holds the desktop session in which the app last ran, since hosts strip it from a proxy's environment, and a
mark that is new each time the person quits. A proxy starts no app if the mark appeared during its own life. So a quit
holds for the assistants that were running then, and lapses when the person opens the app or connects an assistant anew.

Standard library only: the proxy imports this.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_SESSION = (
    *_DISPLAY,
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "XDG_CURRENT_DESKTOP",
    "DBUS_SESSION_BUS_ADDRESS",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "DUBROOM_MODELS",
)
_FROZEN: bool = getattr(sys, "frozen", False)

# Has the desktop's own Explorer start the program. The values come from the environment, so they stay text.
_THROUGH_EXPLORER = (
    "(New-Object -ComObject Shell.Application).Windows().FindWindowSW(0, 0, 8, [ref]0, 1)"
    ".Document.Application.ShellExecute($env:DUBROOM_PROGRAM, '--background', '', 'open', 4)"
)


def record_file(library: Path) -> Path:
    return library / "launch.json"


def record(quit_by_person: bool) -> str:
    """The record's text for the running app."""
    session = {name: os.environ[name] for name in _SESSION if name in os.environ}
    return json.dumps({"session": session, "quit": os.urandom(8).hex() if quit_by_person else ""})


def _read_record(library: Path) -> tuple[dict[str, str], str]:
    try:
        saved = json.loads(record_file(library).read_bytes())
        return {name: str(saved["session"][name]) for name in _SESSION if name in saved["session"]}, saved["quit"]
    except (OSError, ValueError, KeyError, TypeError):
        return {}, ""


def quit_mark(library: Path) -> str:
    """Empty unless the person quit the app's last run."""
    return _read_record(library)[1]


def this_install() -> tuple[list[str], dict[str, str]]:
    """The command that runs this copy of Dubroom from any folder, and the variables that it needs."""
    variables = {}
    for name in ("DUBROOM_HOME", "DUBROOM_MODELS"):
        if os.environ.get(name):
            variables[name] = str(Path(os.environ[name]).expanduser().resolve())
    if _FROZEN:
        # A terminal on Windows runs the console twin, dubroom.com, which would open a console for an assistant.
        return [sys.executable[:-3] + "exe" if sys.executable.lower().endswith(".com") else sys.executable], variables
    name = "dubroom.exe" if sys.platform == "win32" else "dubroom"
    started = Path(sys.argv[0]).absolute()
    for script in (
        started.with_name(name) if started.stem == "dubroom" else None,
        Path(sys.executable).with_name(name),
    ):
        if script and script.is_file():
            return [str(script)], variables
    # Without -P, a folder named `app` in the host's working directory would be run instead.
    return [sys.executable, "-P", "-m", "app"], {**variables, "PYTHONPATH": str(Path(__file__).parents[1])}


def start_app(library: Path) -> None:
    """Start the app with no window, out of reach of whatever ends the proxy's process tree."""
    program, variables = this_install()
    session = _read_record(library)[0]
    own = dict(os.environ)
    if any(name in session for name in _DISPLAY):
        own = {name: value for name, value in own.items() if name not in _DISPLAY}
    environment = {**own, **session, **variables, "PYINSTALLER_RESET_ENVIRONMENT": "1"}

    def run(*command: str) -> int:
        null = subprocess.DEVNULL
        return subprocess.call(
            command, env=environment, cwd=library, stdin=null, stdout=null, stderr=null, start_new_session=True
        )

    if sys.platform == "win32":
        _start_on_windows(program, environment, library, through_explorer=_FROZEN and not variables)
    elif sys.platform == "darwin" and _FROZEN:
        run("/usr/bin/open", "-g", "-n", "-a", str(Path(sys.executable).parents[2]), "--args", "--background")
    else:
        # The shell forks a second time and exits, so the app is no descendant of the proxy.
        run("/bin/sh", "-c", '"$@" &', "sh", *program, "--background")


if sys.platform == "win32":

    def _start_on_windows(
        program: list[str], environment: dict[str, str], folder: Path, through_explorer: bool
    ) -> None:
        """Hosts put their children in a job that is killed on close. Explorer is outside it, but takes no variables."""

        def start(command: list[str], flags: int = 0) -> subprocess.Popen[bytes]:
            null = subprocess.DEVNULL
            flags |= subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            variables = {**environment, "DUBROOM_PROGRAM": program[0]}
            return subprocess.Popen(
                command, env=variables, cwd=folder, stdin=null, stdout=null, stderr=null, creationflags=flags
            )

        with suppress(OSError):  # A host may strip PowerShell from the path.
            if through_explorer and start(["powershell", "-NoProfile", "-Command", _THROUGH_EXPLORER]).wait() == 0:
                return
        try:
            start([*program, "--background"], subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # The host's job object forbids leaving it, so the app will end with the host.
            start([*program, "--background"])
