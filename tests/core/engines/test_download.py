import hashlib
import random

import pytest

from core.engines.install.download import connect, download
from core.engines.models.packages import RemoteFile
from core.errors import Code, DubroomError
from tests.support.models import download_server

DATA = random.Random(1).randbytes(300_000)
CHECKSUM = f"sha256:{hashlib.sha256(DATA).hexdigest()}"


@pytest.fixture
def server():
    with download_server({"weights": DATA}) as server:
        yield server


@pytest.fixture
def fetch(server, tmp_path):
    def fetch(checksum=CHECKSUM, names=("weights",), progress=lambda done, total: None):
        file = RemoteFile("weights", tuple(f"{server.url}/{name}" for name in names), len(DATA), checksum)
        with connect() as client:
            download(client, file, tmp_path, "a-model", progress)
        assert [path.name for path in tmp_path.iterdir()] == ["weights"]
        return (tmp_path / "weights").read_bytes()

    return fetch


def interrupt(done, total):
    raise KeyboardInterrupt


def test_a_dropped_connection_carries_on_where_it_stopped(server, fetch):
    server.drop_after, heard = 100_000, []
    assert fetch(progress=lambda *both: heard.append(both)) == DATA
    assert [start for _, start in server.requests] == [0, 100_000, 200_000]
    assert heard == sorted(heard)
    assert heard[-1] == (len(DATA), len(DATA))


def test_a_server_without_ranges_starts_the_file_again(server, fetch, tmp_path):
    (tmp_path / "weights.part").write_bytes(DATA[:1000])
    server.ranges = False
    assert fetch() == DATA


@pytest.mark.parametrize("size", [1000, len(DATA), len(DATA) + 1])
def test_bad_bytes_from_an_earlier_run_are_fetched_again(fetch, tmp_path, size):
    (tmp_path / "weights.part").write_bytes(bytes(size))
    assert fetch() == DATA


def test_a_file_that_changed_on_the_server_is_not_spliced(server, fetch):
    with pytest.raises(KeyboardInterrupt):
        fetch(checksum="", progress=interrupt)
    server.files["weights"] = DATA[::-1]
    assert fetch(checksum="") == DATA[::-1]


def test_a_mirror_without_the_revision_is_asked_for_its_main_branch(fetch):
    assert fetch(names=("missing", "weights")) == DATA


def test_one_server_error_is_tried_again(server, fetch):
    server.statuses = [503]
    assert fetch() == DATA


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        ({"statuses": [403]}, "127.0.0.1 answered with HTTP status 403", 1),
        ({"statuses": [500] * 9}, "HTTP status 500", 2),
        ({"files": {"weights": DATA[::-1]}}, "not the one that was published", 1),
        ({"files": {"weights": DATA * 2}}, "larger than the one that was published", 1),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(server, fetch, tmp_path, fault, cause, requests):
    vars(server).update(fault)
    with pytest.raises(DubroomError, match=f"a-model couldn't be downloaded: .*{cause}.*from a file") as refusal:
        fetch()
    assert (refusal.value.code, len(server.requests)) == (Code.DOWNLOAD_FAILED, requests)
    assert list(tmp_path.iterdir()) == []


def test_a_server_that_never_gets_further_is_given_up(server, fetch):
    server.ranges, server.drop_after = False, 1000
    with pytest.raises(DubroomError, match="keeps dropping"):
        fetch()
