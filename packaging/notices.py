"""The licences of everything in a frozen build, as one text file."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

NAME = "LICENCES.txt"

_HERE = Path(__file__).resolve().parent
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def write_notices(folder: Path, sources: Iterable[Path]) -> Path:
    """`sources` are the files that the build was made from."""
    shipped = set(map(os.path.normpath, sources))
    python = [*Path(sysconfig.get_path("stdlib")).glob("LICENSE*"), *Path(sys.base_prefix).glob("LICENSE*")]
    sections = [
        ("Dubroom and its parts", _read(_HERE / "licences/parts.txt")),
        ("GNU General Public License 3", _read(_HERE.parent / "LICENSE")),
        ("GNU Lesser General Public License 3", _read(_HERE / "licences/LGPL-3.0.txt")),
        ("Mozilla Public License 2.0", _read(_HERE / "licences/MPL-2.0.txt")),
        ("Apache License 2.0", _read(_HERE.parent / "resources/voice_encoder/LICENSE")),
        (f"Python {sys.version.split()[0]}", _read(*python)),
        *sorted(_python_packages(shipped), key=lambda section: section[0].casefold()),
        *_debian_packages(shipped),
    ]
    path = folder / NAME
    path.write_text("".join(f"{title}\n{'=' * 79}\n\n{text}\n\n\n" for title, text in sections), encoding="utf-8")
    return path


def _python_packages(shipped: set[str]) -> Iterator[tuple[str, str]]:
    for package in distributions():
        files = [Path(os.path.normpath(file.locate())) for file in package.files or ()]
        if package.name != "dubroom" and not shipped.isdisjoint(map(str, files)):
            texts = [file for file in files if _LICENCE_FILE.search(file.name) and file.suffix not in (".py", ".pyc")]
            yield f"{package.name} {package.version}", f"{_declared(package)}\n\n{_read(*texts)}".strip()


def _declared(package: Distribution) -> str:
    fields = ("License-Expression", "License", "Author", "Home-page", "Project-URL")
    return "\n".join(f"{field}: {value}" for field in fields for value in package.metadata.get_all(field, ()))


def _debian_packages(shipped: set[str]) -> Iterator[tuple[str, str]]:
    """The system libraries that a Linux build takes along."""
    if libraries := sorted(f"*/{Path(path).name}" for path in shipped if re.match(r"(/usr)?/lib/.*\.so", path)):
        if not shutil.which("dpkg-query"):
            sys.exit(
                "Build on Debian or Ubuntu: the licences of the bundled system libraries come from their packages."
            )
        owners = subprocess.check_output(["dpkg-query", "--search", *libraries], text=True)
        for name in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            yield name, _read(Path("/usr/share/doc", name, "copyright"))


def _read(*paths: Path) -> str:
    return "\n\n".join(dict.fromkeys(path.read_text(encoding="utf-8", errors="replace").strip("\n") for path in paths))
