"""Installing and removing models.

A package's folder appears by one rename, complete and checked, so an install can be killed at any moment. What was
downloaded by then waits in `.partial` for the next attempt. One process at a time changes a package.
"""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock

from core.engines.install.archives import is_archive, unpack
from core.engines.install.download import Progress, checksum_of, connect, download, download_failed
from core.engines.install.layouts import UnusableModel, identify, locate, prepare
from core.engines.models.catalog import is_supported
from core.engines.models.folder import ModelFolder, known_model, unsupported_voice
from core.engines.models.manifest import is_sound, write_manifest
from core.engines.models.packages import Package, RemoteFile
from core.errors import Code, DubroomError, invalid
from core.files import rename, write_error
from core.messages import tr

# A download and what is made from it lie side by side until the install ends.
_ROOM_PER_BYTE = 1.5


def install(models: ModelFolder, model_id: str, progress: Progress = lambda done, total: None) -> None:
    """Download what is missing or damaged. `progress` hears bytes done and in all."""
    if not is_supported(model_id):
        raise unsupported_voice(model_id)
    root, model = models.root, known_model(model_id)
    sizes = {file: file.size_bytes for package in model.packages for file in package.files}
    done = dict.fromkeys(sizes, 0)

    def report(file: RemoteFile, file_done: int, file_size: int) -> None:
        done[file], sizes[file] = file_done, file_size
        progress(sum(done.values()), sum(sizes.values()))

    for package in model.packages:
        with _workspace(root, package.name) as work:
            downloads = work / "downloads"
            if is_sound(root / package.name, thorough=True):
                _delete(downloads)
                for file in package.files:
                    report(file, file.size_bytes, file.size_bytes)
                continue
            downloads.mkdir(exist_ok=True)
            _check_room(downloads, package)
            with connect() as client:
                # Checked files first, so that a hotel's sign-in page is noticed before it is kept as a small one.
                for file in sorted(package.files, key=lambda file: not file.checksum):
                    download(client, file, downloads, model.id, partial(report, file))
            try:
                source = unpack(downloads / package.weights.name, work) if package.layout == "argos" else downloads
                prepare(package, locate(package, source), work / "staged")
            except UnusableModel as error:
                # A file that matched its checksum would only arrive the same again, so it stays for the next attempt.
                for file in package.files:
                    if not file.checksum:
                        (downloads / file.name).unlink(missing_ok=True)
                raise download_failed(model.id, str(error)) from error
            _publish(work, root / package.name, package.version)


def install_from(models: ModelFolder, path: Path, model_id: str | None = None) -> str:
    """Install a folder, archive or file, and return the model's id: `model_id`, or what the files say they are."""
    root, model = models.root, known_model(model_id) if model_id else None
    if not path.exists():
        raise invalid("path", tr("There is no such file or folder. Check the path of the model."))
    if model and not model.packages:
        raise invalid("model", tr("{model} is built in, so there is nothing to install.", model=model.id))
    try:
        with _workspace(root, "local") as scratch:
            source = unpack(path, scratch) if is_archive(path) else path
            model = model or identify(source)
            found = {}
            for package in model.packages:
                try:
                    found[package] = locate(package, source)
                except UnusableModel:
                    if not is_sound(root / package.name) or (package == model.packages[-1] and not found):
                        raise
            for package, weights in found.items():
                with _workspace(root, package.name) as work:
                    prepare(package, weights, work / "staged")
                    _publish(work, root / package.name, _local_version(package, weights))
            return model.id
    except UnusableModel as error:
        message = tr(
            "{name} can't be installed: {cause}. Choose the model's folder or archive as its publisher offers it.",
            name=path.name,
            cause=error,
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message) from error


def remove(models: ModelFolder, model_id: str) -> None:
    """Also clears an unfinished download. The Kokoro model goes with the last of its voices."""
    model = known_model(model_id)
    if not model.packages:
        raise invalid("model", tr("{model} is built in, so it can't be removed.", model=model_id))
    own, shared = (model.packages[:1], model.packages[1:]) if model.kind == "voice" else (model.packages, ())
    for package in own:
        _remove_package(models.root, package)
    for package in shared:
        if not any(other.kind == "voice" and package in other.packages for other in models.installed()):
            _remove_package(models.root, package)


def _remove_package(root: Path, package: Package) -> None:
    with _workspace(root, package.name) as work:
        _delete(work / "downloads")
        if (root / package.name).exists():
            rename(root / package.name, work / "replaced")


@contextmanager
def _workspace(root: Path, name: str) -> Iterator[Path]:
    """The package's scratch folder, held against other processes. Only its downloads outlive the block."""
    work = root / ".partial" / name
    try:
        (root / ".locks").mkdir(parents=True, exist_ok=True)
        with FileLock(root / ".locks" / name):
            _tidy(work)
            work.mkdir(parents=True, exist_ok=True)
            try:
                yield work
            finally:
                _tidy(work)
    except OSError as error:
        raise write_error(error, root / name) from error


def _tidy(work: Path) -> None:
    for leftover in ("unpacked", "staged", "replaced"):
        _delete(work / leftover)
    for folder in (work / "downloads", work):
        with suppress(OSError):
            folder.rmdir()


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _check_room(downloads: Path, package: Package) -> None:
    present = sum(file.stat().st_size for file in downloads.iterdir())
    if shutil.disk_usage(downloads).free < _ROOM_PER_BYTE * package.size_bytes - present:
        raise OSError(errno.ENOSPC, "")


def _local_version(package: Package, weights: Path) -> str:
    """Other weights than the publisher's must not pass for them: recordings are addressed by version."""
    return checksum_of(weights, like=package.weights.checksum or "sha256:")


def _publish(work: Path, folder: Path, version: str) -> None:
    write_manifest(work / "staged", version)
    # Before the rename: once a package is installed, nothing comes back to clear them.
    _delete(work / "downloads")
    _delete(work / "unpacked")
    if folder.exists():
        rename(folder, work / "replaced")
    rename(work / "staged", folder)
