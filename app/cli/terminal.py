"""What the command line shows on stderr: progress, warnings, errors and questions."""

import sys
from contextlib import closing
from typing import NoReturn

from tqdm import tqdm

from core.commands.bus import Bus
from core.commands.command_line import AwaitJob
from core.errors import Code, DubroomError
from core.messages import tr
from core.model.job import Job

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
_FLAGS = {
    **{name: f"--{name}" for name in ("model", "translator", "voice")},
    "targetLanguage": "--to",
    "sourceLanguage": "--from",
    "audioMode": "--audio",
    "audioTrack": "--audio-track",
    "speakerCount": "--speakers",
    "subtitleEncoding": "--subtitle-encoding",
}
_forewarned: set[str] = set()


def watch(bus: Bus, job_id: str) -> Job:
    """Show a job's progress until it ends."""
    with closing(_ProgressBars()) as bars:
        return bus.call(AwaitJob(job_id=job_id), progress=bars.show).data


class _ProgressBars:
    """A bar for each stage at a terminal. A log gets one line for each, however often a download interrupts it."""

    def __init__(self) -> None:
        self._title = ""
        self._logged: set[str] = set()
        self._bar: tqdm[NoReturn] | None = None

    def show(self, fraction: float, title: str) -> None:
        if title != self._title:
            self.close()
            self._title = title
            if sys.stderr.isatty():
                self._bar = tqdm(total=1.0, desc=title, bar_format=_BAR, leave=False, dynamic_ncols=True)
            elif title not in self._logged:
                self._logged.add(title)
                print(f"{title}...", file=sys.stderr, flush=True)
        if self._bar is not None:
            self._bar.update(fraction - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._title, self._bar = "", None


def tell(text: str) -> None:
    print(text, file=sys.stderr)


def forewarn(message: str) -> None:
    """Show a plan's warning before the work begins. The finished job has it too, and it is not shown again then."""
    _forewarned.discard(message)
    warn(message)
    _forewarned.add(message)


def warn(message: str) -> None:
    if message in _forewarned:
        _forewarned.remove(message)
    else:
        tell(tr("warning: {message}", message=message))


def complain(error: DubroomError, subject: str = "", may_download: bool = False) -> None:
    """`may_download` says that the command has the option `--installed-only`."""
    message, field = " ".join(error.message.split()), error.details.get("field", "")
    if field in _FLAGS and message.startswith(f"{field} "):
        message = _FLAGS[field] + message.removeprefix(field)
    if error.code is Code.INVALID_INPUT and message.startswith(("--model ", "--translator ", "--voice ")):
        message += " (dubroom models list)"
    if field == "backgroundOffsetMs":
        message += " (--background-offset SECONDS)"
    if error.code is Code.OUTPUT_EXISTS:
        message += " (--overwrite)"
    if error.code is Code.DOWNLOAD_FAILED and may_download:
        message += " " + tr("To go on with what is installed, add --installed-only.")
    tell(f"dubroom: {subject + ': ' if subject else ''}{message}")


def agrees(text: str) -> bool:
    """Ask for consent, which only a person at a terminal can give."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(text, tr("Allow this? [y/N] "), sep="\n", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes", "s", "sí", "si")
