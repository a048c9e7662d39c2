"""Downloads and providers behind a proxy. Every address here is on the loopback interface."""

import os
import select
import socket
import socketserver
import threading
from dataclasses import replace

import pytest

from core.engines.install.download import connect, download
from core.engines.models.packages import RemoteFile
from core.engines.providers.address import parse_address
from core.engines.providers.connection import Connection
from core.engines.providers.registry import PROVIDERS
from core.errors import Code, DubroomError
from tests.support.models import download_server


class Socks5(socketserver.BaseRequestHandler):
    """Takes requests for IPv4 addresses, without a password, and carries them to that port of this computer."""

    def handle(self):
        client = self.request
        client.recv(3)
        client.sendall(b"\5\0")
        port = int.from_bytes(client.recv(10)[8:])
        self.server.ports.append(port)
        with socket.create_connection(("127.0.0.1", port)) as server:
            client.sendall(b"\5\0\0\1" + bytes(6))
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                (server if source is client else client).sendall(data)


@pytest.fixture(autouse=True)
def _no_inherited_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def socks():
    with socketserver.TCPServer(("127.0.0.1", 0), Socks5) as proxy:
        proxy.ports, proxy.host = [], f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture
def server():
    with download_server({"weights": b"numbers"}) as server:
        server.port = int(server.url.rpartition(":")[2])
        yield server


def fetch(server, folder):
    with connect() as client:
        download(client, RemoteFile("weights", (f"{server.url}/weights",), 7, ""), folder, "a-model", lambda *_: None)
    return (folder / "weights").read_bytes()


@pytest.mark.parametrize("address", ["socks5://{}", "socks5h://{}", "socks://{}/"])
def test_a_download_goes_through_a_socks_proxy(socks, server, tmp_path, monkeypatch, address):
    monkeypatch.setenv("ALL_PROXY", address.format(socks.host))
    assert fetch(server, tmp_path) == b"numbers"
    assert socks.ports == [server.port]


def test_a_provider_is_asked_for_through_a_socks_proxy(socks, server, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks://{socks.host}/")
    provider = PROVIDERS["server"]
    address = replace(parse_address(provider, f"https://127.0.0.1:{server.port}"), is_loopback=False)
    link = Connection(provider, address, "", lambda: None, threading.Event())
    with link.client, pytest.raises(DubroomError, match="can't be reached"):  # the server speaks no TLS
        link.get("models")
    assert socks.ports == [server.port]


@pytest.mark.parametrize(
    "address",
    [
        "socks4://me:secret@127.0.0.1:1",
        "http://me:secret@127.0.0.1:port",
        "http://[::1",
    ],
)
def test_a_bad_proxy_setting_is_named_and_not_bypassed(server, tmp_path, monkeypatch, address):
    monkeypatch.setenv("ALL_PROXY", address)
    with pytest.raises(DubroomError, match="computer's proxy") as caught:
        fetch(server, tmp_path)
    assert caught.value.code is Code.DOWNLOAD_FAILED
    assert "secret" not in caught.value.message
    assert not server.requests


def test_a_proxy_that_is_not_running_is_named(server, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(DubroomError, match="can't be reached through this computer's proxy"):
        fetch(server, tmp_path)
