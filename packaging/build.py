"""Freeze Dubroom, and wrap it as this system's installer in dist/. See docs/installers.md.

python packaging/build.py
"""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from notices import NAME as NOTICES
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import resources
from core import __version__

HERE = Path(__file__).resolve().parent
BUILD, DIST = HERE.parent / "build", HERE.parent / "dist"
FROZEN = DIST / "dubroom"
ICON = resources.FOLDER / "icons" / "dubroom.svg"
STEM = f"Dubroom-{__version__}"
NOTARY_OPTIONS = {"--apple-id": "APPLE_ID", "--team-id": "APPLE_TEAM_ID", "--password": "APPLE_APP_PASSWORD"}


def run(*command: str | Path) -> None:
    """Exit if the command fails. The message leaves out its arguments, which may hold a password."""
    if status := subprocess.call(command):
        sys.exit(f"{Path(command[0]).name} failed with status {status}.")


def draw_icons() -> None:
    canvas = QImage(1024, 1024, QImage.Format.Format_RGBA8888)
    canvas.fill(0)
    with QPainter(canvas) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    picture = Image.frombytes("RGBA", (1024, 1024), bytes(canvas.constBits()))
    BUILD.mkdir(exist_ok=True)
    picture.save(BUILD / "dubroom.ico")
    picture.save(BUILD / "dubroom.icns")


def freeze() -> None:
    os.environ["PYINSTALLER_STRICT_BUNDLE_CODESIGN_ERROR"] = "1"  # By default a failed signature is only a warning.
    options = ("--noconfirm", "--distpath", DIST, "--workpath", BUILD)
    run(sys.executable, "-m", "PyInstaller", *options, HERE / "dubroom.spec")


def windows_installer() -> Path:
    # Typing `dubroom` finds a .com before an .exe.
    (FROZEN / "dubroom-console.exe").replace(FROZEN / "dubroom.com")
    shutil.copy(BUILD / "dubroom" / NOTICES, FROZEN)
    installer = DIST / f"{STEM}-windows-x64-setup.exe"
    values = {"VERSION": __version__, "FROZEN": FROZEN, "ICON": BUILD / "dubroom.ico", "INSTALLER": installer}
    usual_folder = os.path.expandvars(r"%ProgramFiles(x86)%\NSIS")
    if not (makensis := shutil.which("makensis") or shutil.which("makensis", path=usual_folder)):
        sys.exit("makensis was not found. Install NSIS 3.")
    definitions = (f"-D{name}={value}" for name, value in values.items())
    run(makensis, "-V2", "-WX", "-INPUTCHARSET", "UTF8", *definitions, HERE / "windows/installer.nsi")
    return installer


def macos_image() -> Path:
    image, contents = DIST / f"{STEM}-macos-{platform.machine()}.dmg", BUILD / "image"
    shutil.rmtree(contents, ignore_errors=True)
    run("ditto", DIST / "Dubroom.app", contents / "Dubroom.app")
    shutil.copy(BUILD / "dubroom" / NOTICES, contents)
    (contents / "Applications").symlink_to("/Applications")
    options = ("-ov", "-volname", "Dubroom", "-fs", "HFS+", "-format", "ULMO")
    run("hdiutil", "create", *options, "-srcfolder", contents, image)
    if not (identity := os.environ.get("MACOS_SIGNING_IDENTITY")):
        print("Not signed: MACOS_SIGNING_IDENTITY is not set.")
        return image
    run("codesign", "--sign", identity, "--timestamp", image)
    if lacking := [name for name in NOTARY_OPTIONS.values() if not os.environ.get(name)]:
        print("Not notarised. These are not set:", *lacking)
        return image
    credentials = [word for option, name in NOTARY_OPTIONS.items() for word in (option, os.environ[name])]
    run("xcrun", "notarytool", "submit", image, "--wait", *credentials)
    run("xcrun", "stapler", "staple", image)  # This step fails if Apple refused the image.
    return image


def linux_archive() -> Path:
    for path in (ICON, BUILD / "dubroom" / NOTICES, *(HERE / "linux").iterdir()):
        shutil.copy(path, FROZEN)
    archive = DIST / f"{STEM}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(FROZEN, FROZEN.name, filter=lambda file: file.replace(uid=0, gid=0, uname="", gname="", deep=False))
    return archive


if __name__ == "__main__":
    draw_icons()
    freeze()
    result = {"win32": windows_installer, "darwin": macos_image, "linux": linux_archive}[sys.platform]()
    print(f"{result}: {result.stat().st_size / 1e6:.0f} MB")
