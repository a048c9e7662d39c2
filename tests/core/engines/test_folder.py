import io
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from core.engines.install import archives, installer
from core.engines.models.catalog import find_model
from core.engines.models.folder import ModelFolder
from core.errors import Code, DubroomError
from tests.support.argos import argos_package, zipped
from tests.support.models import download_server, real_models

MODEL = "argos-de-en"
VOICE = "piper:en_US-ljspeech-medium"


@pytest.fixture(scope="module")
def package():
    return argos_package("de", "en", {"Hallo": "Hello"})


@pytest.fixture
def server(package, monkeypatch):
    with download_server({file_name(MODEL): package}) as server:
        monkeypatch.setenv("DUBROOM_ARGOS_ENDPOINT", server.url)
        monkeypatch.setenv("HF_ENDPOINT", server.url + "/")
        yield server


@pytest.fixture
def models(tmp_path):
    return ModelFolder(tmp_path / "模型 a")


def file_name(model_id):
    return find_model(model_id).packages[0].weights.name


def litter(models):
    return list(models.root.glob(".partial/*"))


def refusal(code, wording, call, *arguments):
    with pytest.raises(DubroomError, match=wording) as raised:
        call(*arguments)
    assert raised.value.code == code


def test_a_model_is_installed_listed_and_removed(server, models, package):
    refusal(Code.MODEL_NOT_INSTALLED, f"dubroom models install {MODEL}", models.path, MODEL)
    version, heard = models.version(MODEL), []
    installer.install(models, MODEL, lambda *both: heard.append(both))
    assert heard[-1] == (len(package), len(package))
    assert [model.id for model in pickle.loads(pickle.dumps(models)).installed()] == [MODEL]
    assert not (models.path(MODEL) / "stanza").exists()
    assert (models.version(MODEL), litter(models)) == (version, [])
    installer.remove(models, MODEL)
    assert (models.installed(), litter(models)) == ([], [])


def test_built_in_and_unknown_models(models):
    assert models.is_installed("espeak:de")
    assert not models.is_installed("../..")
    refusal(Code.INVALID_INPUT, "built in", installer.remove, models, "espeak:de")
    refusal(Code.INVALID_INPUT, "dubroom models list", installer.remove, models, "../..")


def test_installs_at_once_download_once(server, models):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(installer.install, [models] * 3, [MODEL] * 3))
    assert len(server.requests) == 1


def test_a_killed_install_is_not_installed_and_resumes(server, models):
    server.stall_after = 100_000
    code = (
        "import sys, pathlib; from core.engines.models.folder import ModelFolder;"
        "from core.engines.install.installer import install;"
        "install(ModelFolder(pathlib.Path(sys.argv[1])), sys.argv[2], lambda done, _: print(done, flush=True))"
    )
    with subprocess.Popen([sys.executable, "-c", code, models.root, MODEL], stdout=subprocess.PIPE) as process:
        assert any(int(line) == 100_000 for line in process.stdout)
        process.kill()
    assert not models.is_installed(MODEL)
    server.stall_after = None
    installer.install(models, MODEL)
    assert server.requests[-1][1] > 50_000
    assert (models.is_installed(MODEL), litter(models)) == (True, [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes()[:-4] + b"oops"),
        lambda file: (file.parent.parent / "dubroom-package.json").write_text("{"),
    ],
)
def test_damage_is_named_and_installing_again_repairs_it(server, models, damage):
    installer.install(models, MODEL)
    file = models.path(MODEL) / "model" / "model.bin"
    sound = file.read_bytes()
    damage(file)
    refusal(Code.MODEL_DAMAGED, "Install it again", models.path, MODEL)
    installer.install(models, MODEL)
    assert file.read_bytes() == sound


def test_a_copied_model_is_not_taken_for_damaged(server, models):
    installer.install(models, MODEL)
    os.utime(models.path(MODEL) / "model" / "model.bin", (1, 1))
    assert models.path(MODEL).is_dir()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda package: package[: len(package) // 2], "damaged or incomplete"),
        (lambda package: package[:50_000] + b"oops" + package[50_004:], "damaged or incomplete"),
        (lambda package: b"<html>Sign in</html>", "damaged or incomplete"),
        (lambda package: argos_package("fr", "en", {"a": "b"}), "doesn't hold the weights of argos-de-en"),
    ],
)
def test_a_wrong_package_is_refused_without_litter(server, models, package, spoil, cause):
    server.files[file_name(MODEL)] = spoil(package)
    refusal(Code.DOWNLOAD_FAILED, cause, installer.install, models, MODEL)
    assert (models.installed(), litter(models)) == ([], [])


def test_an_unreachable_host_is_named(models, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
        refusal(Code.DOWNLOAD_FAILED, ": 127.0.0.1 can't be reached", installer.install, models, VOICE)
    assert litter(models) == []


def test_a_full_disk_is_reported_before_downloading(server, models, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 20))
    refusal(Code.DISK_FULL, "Free some space", installer.install, models, MODEL)
    assert server.requests == []


@pytest.mark.slow
def test_a_voice_comes_from_a_mirror(server, models):
    folder, name = real_models(VOICE).path(VOICE), file_name(VOICE)
    server.files |= {name: (folder / "voice.onnx").read_bytes(), f"{name}.json": (folder / "voice.json").read_bytes()}
    installer.install(models, VOICE)
    assert server.requests[0][0].startswith("/rhasspy/piper-voices/resolve/")
    assert models.version(VOICE) == real_models().version(VOICE)


def test_a_voice_that_piper_cannot_load_is_refused_before_downloading(server, models):
    for call in (partial(installer.install, models), models.path):
        refusal(Code.INVALID_INPUT, "needs a newer Piper", call, "piper:lt_LT-reginute1-medium")
    assert server.requests == []


def test_checked_weights_are_not_downloaded_again_when_their_settings_are_unusable(server, models):
    folder, name = real_models(VOICE).path(VOICE), file_name(VOICE)
    server.files |= {name: (folder / "voice.onnx").read_bytes(), f"{name}.json": b'{"phoneme_type": "newer"}'}
    for _ in range(2):
        refusal(Code.DOWNLOAD_FAILED, "choose another", installer.install, models, VOICE)
    assert [path.endswith(".onnx") for path, _ in server.requests] == [True, False, False]
    installer.remove(models, VOICE)
    assert litter(models) == []


@pytest.mark.parametrize("form", ["de.argosmodel", "de.tar.gz", "folder"])
def test_a_package_installs_from_an_archive_or_a_folder(models, package, tmp_path, form):
    zipfile.ZipFile(io.BytesIO(package)).extractall(tmp_path / "folder")
    (tmp_path / "de.argosmodel").write_bytes(package)
    shutil.make_archive(tmp_path / "de", "gztar", tmp_path / "folder")
    assert installer.install_from(models, tmp_path / form) == MODEL
    assert (models.path(MODEL).is_dir(), litter(models)) == (True, [])


def test_an_already_converted_model_is_known_by_its_folder(models, tmp_path):
    source = real_models("whisper-tiny").path("whisper-tiny")
    shutil.copytree(source, tmp_path / "faster-whisper-tiny", ignore=shutil.ignore_patterns("*.onnx", "*.weights"))
    assert installer.install_from(models, tmp_path / "faster-whisper-tiny") == "whisper-tiny"
    assert (models.path("whisper-tiny") / "model.bin").stat().st_size == (source / "model.bin").stat().st_size


def test_other_weights_get_another_version(models, tmp_path):
    versions = {models.version(MODEL)}
    for dictionary in ({"Hallo": "Hello"}, {"Hallo": "Hello", "Welt": "world"}):
        (tmp_path / "de.zip").write_bytes(argos_package("de", "en", dictionary))
        installer.install_from(models, tmp_path / "de.zip")
        versions.add(models.version(MODEL))
    assert len(versions) == 3


@pytest.mark.parametrize(
    "name", ["../../../../out", "a/../../../../../out", "..\\..\\..\\..\\out", "C:out", "{tmp}/out"]
)
def test_an_archive_cannot_write_outside_its_folder(models, tmp_path, name):
    (tmp_path / "bad.zip").write_bytes(zipped({name.format(tmp=tmp_path): "x"}))
    refusal(Code.UNSUPPORTED_FORMAT, "outside its own folder", installer.install_from, models, tmp_path / "bad.zip")
    assert (list(tmp_path.rglob("out")), litter(models)) == ([], [])


def test_links_in_an_archive_are_left_out(tmp_path):
    with tarfile.open(tmp_path / "bad.tar", "w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("link/out"), io.BytesIO())
    assert (archives.unpack(tmp_path / "bad.tar", tmp_path / "work") / "link" / "out").is_file()
    assert not (tmp_path / "out").exists()


def test_an_archive_past_the_limit_is_refused(models, tmp_path):
    (tmp_path / "many.zip").write_bytes(zipped({str(number): "" for number in range(archives.MAX_FILES + 1)}))
    refusal(
        Code.UNSUPPORTED_FORMAT, "more than 16 GB or 2000 files", installer.install_from, models, tmp_path / "many.zip"
    )


def test_files_that_are_no_model_say_why_and_keep_what_is_installed(server, models, tmp_path):
    installer.install(models, MODEL)
    (source := tmp_path / "source").mkdir()
    refusal(Code.INVALID_INPUT, "no such file", installer.install_from, models, source / "absent")
    refusal(Code.UNSUPPORTED_FORMAT, "give the model's id", installer.install_from, models, source)
    (voice := source / file_name(VOICE)).write_text("no network")
    refusal(Code.UNSUPPORTED_FORMAT, r"onnx\.json is missing", installer.install_from, models, voice)
    (source / "metadata.json").write_text('{"from_code": "de", "to_code": "en"}')
    refusal(Code.UNSUPPORTED_FORMAT, "several models", installer.install_from, models, source)
    (source / "model").mkdir()
    (source / "model" / "model.bin").write_text("no network")
    refusal(Code.UNSUPPORTED_FORMAT, "is missing|damaged", installer.install_from, models, source, MODEL)
    assert ([model.id for model in models.installed()], litter(models)) == ([MODEL], [])
    assert models.path(MODEL).is_dir()
