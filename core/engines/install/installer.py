"""Installing and removing models.

A package's folder appears by one rename, complete and past its trial, so an install can be killed at any moment. What
was downloaded by then waits in `.partial` for the next attempt. One process at a time changes a package.
"""

import errno
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path

import httpx2
from filelock import FileLock

from core.engines.install.archives import is_archive, unpack
from core.engines.install.download import ByteProgress, checksum_of, connect, download, download_failed
from core.engines.install.firefox_index import FirefoxIndex, read_index, with_files
from core.engines.install.layouts import UnusableModel, identify, locate, prepare
from core.engines.install.trials import passes_trial
from core.engines.models.catalog import ModelInfo, is_supported
from core.engines.models.failures import failed_trial
from core.engines.models.firefox_pairs import learn_pairs
from core.engines.models.folder import ModelFolder, known_model, unsupported_voice
from core.engines.models.manifest import is_sound, write_manifest
from core.engines.models.packages import ModelPackage, RemoteFile
from core.errors import Code, DubroomError, invalid
from core.files import rename, write_error
from core.messages import tr

# A download and what is made from it lie side by side until the install ends.
_ROOM_PER_BYTE = 1.5


def install(models: ModelFolder, model_id: str, progress: ByteProgress = lambda done, total: None) -> None:
    """Download what is missing or damaged. `progress` hears bytes done and in all."""
    if not is_supported(model_id):
        raise unsupported_voice(model_id)
    model = known_model(model_id)
    with closing(_Downloader(models.root, model, progress)) as downloader:
        for part in _parts(model):
            with ExitStack() as stack:
                staged = {}
                for package in part.packages:
                    work = stack.enter_context(_workspace(models.root, package.name))
                    if version := downloader.stage(package, work):
                        staged[package] = _staged(work, version)
                if not _publish(models, part, staged):
                    _set_aside(models, part)
                    raise failed_trial(part.id)


class _Downloader:
    """Brings one model's packages to their workspaces, and reports on them as one download."""

    def __init__(self, root: Path, model: ModelInfo, progress: ByteProgress) -> None:
        self._root, self._model, self._progress = root, model, progress
        self._files = {package.name: dict.fromkeys(package.files, (0, 0)) for package in model.packages}
        self._closing = ExitStack()

    def stage(self, package: ModelPackage, work: Path) -> str | None:
        """Fill the workspace's `staged` and return its version, or None if the installed package is sound."""
        downloads = work / "downloads"
        if is_sound(self._root / package.name, thorough=True):
            _delete(downloads)
            for file in package.files:
                self._report(package, file, file.size_bytes, file.size_bytes)
            return None
        if package.layout == "firefox":
            package = with_files(package, self._index, self._model.id)
            self._files[package.name] = dict.fromkeys(package.files, (0, 0))
        downloads.mkdir(exist_ok=True)
        _check_room(downloads, package)
        # Files with a checksum come first, so that a Wi-Fi sign-in page is noticed before it passes for a small file.
        for file in sorted(package.files, key=lambda file: not file.checksum):
            download(self._client, file, downloads, self._model.id, partial(self._report, package, file))
        try:
            source = unpack(downloads / package.weights.name, work) if package.layout == "argos" else downloads
            source = downloads / package.files[0].name if package.layout == "firefox" else source
            prepare(package, locate(package, source), work / "staged")
        except UnusableModel as error:
            # A file that matched its checksum would only arrive the same again, so it stays for the next attempt.
            for file in package.files:
                if not file.checksum:
                    (downloads / file.name).unlink(missing_ok=True)
            raise download_failed(self._model.id, str(error)) from error
        return package.version

    def close(self) -> None:
        self._closing.close()

    @cached_property
    def _client(self) -> httpx2.Client:
        return self._closing.enter_context(connect())

    @cached_property
    def _index(self) -> FirefoxIndex:
        return read_index(self._client, self._root, self._model.id)

    def _report(self, package: ModelPackage, file: RemoteFile, done: int, size: int) -> None:
        self._files[package.name][file] = done, size
        counts = [
            (done, size or one.size_bytes) for files in self._files.values() for one, (done, size) in files.items()
        ]
        self._progress(sum(done for done, _ in counts), sum(size for _, size in counts))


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
            for part in _parts(model):
                _install_found(models, part, {package: found[package] for package in part.packages if package in found})
            return model.id
    except UnusableModel as error:
        message = tr(
            "{name} can't be installed: {cause}. Choose the model's folder or archive as its publisher offers it.",
            name=path.name,
            cause=error,
        )
        raise DubroomError(Code.UNSUPPORTED_FORMAT, message) from error


def _install_found(models: ModelFolder, part: ModelInfo, found: dict[ModelPackage, Path]) -> None:
    with ExitStack() as stack:
        staged = {}
        for package, weights in found.items():
            work = stack.enter_context(_workspace(models.root, package.name))
            prepare(package, weights, work / "staged")
            staged[package] = _staged(work, _local_version(package, weights))
        if not _publish(models, part, staged):
            raise UnusableModel(
                tr("in a trial, {model} couldn't say its language's letters and digits", model=part.id)
                if part.kind == "voice"
                else tr("in a trial, {model} couldn't translate a few plain sentences", model=part.id)
            )


def _parts(model: ModelInfo) -> list[ModelInfo]:
    """What is tried and installed as one. Each leg of a pair through English is a translator of its own."""
    return [known_model(package.name) for package in model.packages] if model.kind == "translator" else [model]


def remove(models: ModelFolder, model_id: str) -> None:
    """Delete a model, or its unfinished download. The Kokoro model goes with the last of its voices."""
    model = known_model(model_id)
    if not model.packages:
        raise invalid("model", tr("{model} is built in, so it can't be removed.", model=model_id))
    own, shared = (model.packages[:1], model.packages[1:]) if model.kind == "voice" else (model.packages, ())
    for package in own:
        _remove_package(models.root, package)
    for package in shared:
        if not any(other.kind == "voice" and package in other.packages for other in models.installed()):
            _remove_package(models.root, package)


def _remove_package(root: Path, package: ModelPackage) -> None:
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


def _check_room(downloads: Path, package: ModelPackage) -> None:
    present = sum(file.stat().st_size for file in downloads.iterdir())
    if shutil.disk_usage(downloads).free < _ROOM_PER_BYTE * package.size_bytes - present:
        raise OSError(errno.ENOSPC, "")


def _local_version(package: ModelPackage, weights: Path) -> str:
    """Other weights than the publisher's must not pass for them: recordings are addressed by version."""
    return checksum_of(weights, like=package.weights.checksum or "sha256:")


def _staged(work: Path, version: str) -> Path:
    write_manifest(work / "staged", version)
    return work / "staged"


def _publish(models: ModelFolder, model: ModelInfo, staged: dict[ModelPackage, Path]) -> bool:
    """Put the staged packages in place, unless the model fails its trial with them."""
    if staged and not passes_trial(model.id, models.root, staged):
        return False
    for package, folder in staged.items():
        if package.layout == "firefox":
            learn_pairs(models.root, [package.name.removeprefix("firefox-")])
        models.set_aside_mark(package.name).unlink(missing_ok=True)
        # The downloads go before the rename, because nothing would clear them once the package is installed.
        _delete(folder.with_name("downloads"))
        _delete(folder.with_name("unpacked"))
        if (models.root / package.name).exists():
            rename(models.root / package.name, folder.with_name("replaced"))
        rename(folder, models.root / package.name)
    return True


def _set_aside(models: ModelFolder, model: ModelInfo) -> None:
    """Plans pass the model over from now on. Only its own package is blamed, not one that other voices share."""
    name = model.packages[0].name
    _delete(models.root / ".partial" / name / "downloads")
    models.set_aside_mark(name).parent.mkdir(exist_ok=True)
    models.set_aside_mark(name).touch()
