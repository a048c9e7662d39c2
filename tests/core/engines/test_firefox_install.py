"""Installing Firefox's real English and Portuguese models, from a stand-in for Mozilla's index and from disk."""

import json
import shutil
import socket

import pytest

from core.engines.install import firefox_index, installer
from core.engines.models.catalog import find_model, translators_for
from core.engines.models.failures import FailedDownloads
from core.engines.models.folder import ModelFolder
from core.engines.translate.device import translate
from core.engines.translate.interface import SourceLine, TranslateRequest
from core.errors import Code, DubroomError
from tests.support.firefox import TEST_COPIES, gzipped, publish
from tests.support.models import download_server, real_models

MODEL = "firefox-en-pt"


@pytest.fixture(scope="module")
def copies():
    return {model_id.removeprefix("firefox-"): real_models(model_id).path(model_id) for model_id in TEST_COPIES}


@pytest.fixture
def models(tmp_path, monkeypatch, copies):
    monkeypatch.setenv("DUBROOM_MODELS", str(tmp_path / "模型 a"))
    return ModelFolder(tmp_path / "模型 a")


@pytest.fixture
def server(monkeypatch, copies):
    with download_server() as server:
        monkeypatch.setenv("DUBROOM_FIREFOX_INDEX", f"{server.url}/db/models.json")
        yield server


def translated(models, text="The house is big.", pair="en-pt"):
    [[line]] = translate(TranslateRequest(f"firefox-{pair}", *pair.split("-"), (SourceLine(1, text),)), models)
    return line.text


def refusal(wording, call, *arguments, code=Code.DOWNLOAD_FAILED):
    with pytest.raises(DubroomError, match=wording) as raised:
        call(*arguments)
    assert raised.value.code == code
    assert arguments[0].installed() == list(arguments[0].root.glob(".partial/*")) == []
    return raised.value


@pytest.mark.parametrize("two_vocabularies", [False, True])
def test_the_released_model_is_downloaded_unpacked_and_used(server, models, copies, two_vocabularies):
    for status in (None, "Nightly", "Release Android"):
        publish(server, "en-pt", copies["pt-en"], status=status)
    entry, heard = publish(server, "en-pt", copies["en-pt"], two_vocabularies=two_vocabularies), []
    installer.install(models, MODEL, lambda *both: heard.append(both))
    paths = [f"/bucket/{file['path']}" for file in entry["files"].values()]
    assert [path for path, _ in server.requests] == ["/db/models.json", *paths]
    assert heard[-1][0] == heard[-1][1]
    assert models.version(MODEL) == f"sha256:{entry['files']['model']['uncompressedHash']}"
    assert translated(models) == "A casa é grande."
    server.requests.clear()
    installer.install(models, MODEL)
    assert server.requests == []


def test_a_pair_without_english_reads_the_index_once_and_goes_through_english(server, models, copies):
    # Galician is near enough to Portuguese for this model to read it.
    publish(server, "gl-en", copies["pt-en"])
    publish(server, "en-pt", copies["en-pt"])
    installer.install(models, "firefox-gl-pt")
    assert [model.id for model in models.installed()] == [MODEL, "firefox-gl-en"]
    assert [path for path, _ in server.requests].count("/db/models.json") == 1
    assert translated(models, "Teño 25 libros.", "gl-pt").endswith("25 livros.")


def test_pairs_that_the_index_has_gained_are_offered_from_then_on(server, models, copies):
    for pair in ("en-pt", "en-yo", "es-fr", "en-../x"):
        publish(server, pair, copies["en-pt"])
    publish(server, "en-zu", copies["en-pt"], status="Nightly")
    assert translators_for("en", "yo") == []
    installer.install(models, MODEL)
    assert [model.id for model in translators_for("de", "yo") + translators_for("en", "zu")] == ["firefox-de-yo"]
    assert [package.name for package in find_model("firefox-es-fr").packages] == ["firefox-es-fr"]


def test_a_key_of_another_shape_does_not_spoil_the_index(server, models, copies):
    publish(server, "en-pt", copies["en-pt"])
    index = json.loads(server.files["models.json"])
    odd = {"baseUrl": None, "models": index["models"] | {"generated": {"by": "a tool"}, "en-zu": None}}
    server.files["models.json"] = json.dumps(odd).encode()
    installer.install(models, MODEL)
    assert models.is_installed(MODEL)


def test_a_pair_with_no_released_model_is_refused(server, models, copies):
    publish(server, "en-pt", copies["en-pt"], status="Nightly")
    index = json.loads(server.files["models.json"])
    index["models"]["en-pt"] += [{"releaseStatus": "Release", "files": {"model": {"path": "a.gz"}}}, "unknown"]
    server.files["models.json"] = json.dumps(index).encode()
    refusal("Mozilla has released no firefox-en-pt model", installer.install, models, MODEL)


@pytest.mark.parametrize("spoil", [lambda data, other: other, lambda data, other: data[:-9], lambda *_: b"<html>"])
def test_weights_that_are_not_the_published_ones_are_refused(server, models, copies, spoil):
    name = publish(server, "en-pt", copies["en-pt"])["files"]["model"]["path"].rpartition("/")[2]
    server.files[name] = spoil(server.files[name], gzipped(copies["pt-en"] / "model.bin"))
    refusal("damaged, or are not those of firefox-en-pt", installer.install, models, MODEL)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (None, "HTTP status 404"),
        (b"<html>Sign in", "not a list of Firefox's"),
        (b'{"baseUrl": "http://[", "models": {}}', "not a list of Firefox's"),
    ],
)
def test_an_index_that_cannot_be_read_counts_for_every_pair_and_for_no_other_publisher(server, models, body, cause):
    server.files["models.json"], failed = body, FailedDownloads()
    failed.note(find_model(MODEL), error := refusal(cause, installer.install, models, MODEL), seconds=100)
    assert (failed.error(find_model("firefox-de-fr")), failed.error(find_model("argos-en-pt"))) == (error, None)


def test_an_index_that_kept_silent_is_not_waited_for_again(server, models, copies, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent, monkeypatch.context() as patch:
        patch.setenv("DUBROOM_FIREFOX_INDEX", f"http://127.0.0.1:{silent.getsockname()[1]}/models.json")
        for first_wait, later_wait in ((0.05, 3600), (3600, 0.05)):
            patch.setattr(firefox_index, "_ANSWER_SECONDS", first_wait)
            patch.setattr(firefox_index, "_SECOND_CHANCE_SECONDS", later_wait)
            refusal("127.0.0.1 doesn't answer", installer.install, models, MODEL)
    monkeypatch.setattr(firefox_index, "_SECOND_CHANCE_SECONDS", 60)
    publish(server, "en-pt", copies["en-pt"])
    installer.install(models, MODEL)
    assert models.is_installed(MODEL)


@pytest.mark.parametrize("wrong", ["direction", "vocabulary"])
def test_a_model_that_loads_but_cannot_translate_is_set_aside_until_it_is_mended(server, models, copies, wrong):
    if wrong == "direction":
        publish(server, "en-pt", copies["pt-en"])
    else:
        publish(server, "en-pt", copies["en-pt"], vocab=real_models("t5-small").path("t5-small") / "spiece.model")
    refusal("firefox-en-pt was set aside, because it failed the trial", installer.install, models, MODEL)
    assert models.is_set_aside(find_model("firefox-de-pt"))
    publish(server, "en-pt", copies["en-pt"], status="Release Desktop")
    installer.install(models, MODEL)
    assert (models.is_set_aside(find_model(MODEL)), translated(models)) == (False, "A casa é grande.")


@pytest.mark.parametrize("vocabularies", [["vocab.enpt.spm"], ["srcvocab.enpt.spm.gz", "trgvocab.enpt.spm.gz"]])
def test_the_publishers_files_install_from_a_folder(models, copies, tmp_path, vocabularies):
    (folder := tmp_path / "brought").mkdir()
    (folder / "model.enpt.intgemm.alphas.bin.gz").write_bytes(gzipped(copies["en-pt"] / "model.bin"))
    refusal(r"vocab\.enpt\.spm is missing", installer.install_from, models, folder, code=Code.UNSUPPORTED_FORMAT)
    for name in vocabularies:
        path = copies["en-pt"] / "source.spm"
        (folder / name).write_bytes(gzipped(path) if name.endswith(".gz") else path.read_bytes())
    assert installer.install_from(models, folder) == MODEL
    assert translated(models) == "A casa é grande."


def test_another_computers_copy_installs_and_one_that_fails_its_trial_replaces_nothing(models, copies, tmp_path):
    assert installer.install_from(models, copies["en-pt"]) == MODEL
    shutil.copytree(copies["pt-en"], tmp_path / MODEL)
    with pytest.raises(DubroomError, match="in a trial, firefox-en-pt couldn't translate"):
        installer.install_from(models, tmp_path / MODEL)
    assert translated(models) == "A casa é grande."
