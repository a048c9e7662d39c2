"""Real models for tests, and a download server on the loopback interface.

`python -m tests.support.models ID...` installs models of the catalog into DUBROOM_MODELS. For Spleeter and for
Firefox's English and Portuguese it falls back on test copies when the publishers' files can't be had.
"""

import argparse
import hashlib
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from core.engines.install import installer
from core.engines.models.folder import ModelFolder, known_model
from core.engines.models.packages import SPLEETER
from core.errors import DubroomError
from core.home import models_folder
from tests.support.firefox import TEST_COPIES, install_firefox
from tests.support.spleeter import install_spleeter

# Read once, so that a test which points DUBROOM_MODELS elsewhere doesn't download everything again.
_SHARED = ModelFolder(models_folder())


def real_models(*model_ids):
    """The default models folder, with these models installed, and the separator that every dub uses by default."""
    for model_id in (SPLEETER, *model_ids):
        if _SHARED.is_installed(model_id):
            continue
        if model_id == SPLEETER:
            install_spleeter(_SHARED)
        elif model_id in TEST_COPIES:
            install_firefox(_SHARED, model_id)
        else:
            installer.install(_SHARED, model_id)
    return _SHARED


@dataclass
class DownloadServer:
    """Point a mirror's variable, such as HF_ENDPOINT, at `url`. Files are found by the last part of their path."""

    url: str = ""
    files: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    """The path and first byte of each request."""
    statuses: list = field(default_factory=list)
    """Answered to the next requests, in place of their files."""
    drop_after: int | None = None
    """Hang up after this many bytes of each reply."""
    stall_after: int | None = None
    """Send this many bytes of each reply, then nothing until the server closes."""
    ranges: bool = True
    closed: threading.Event = field(default_factory=threading.Event)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server.state
        body = server.files.get(self.path.rpartition("/")[2])
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        server.requests.append((self.path, start))
        if server.statuses or body is None:
            return self.send_error(server.statuses.pop(0) if server.statuses else 404)
        etag = f'"{hashlib.sha1(body).hexdigest()}"'
        if not server.ranges or self.headers.get("If-Range", etag) != etag:
            start = 0
        if start >= len(body):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("ETag", etag)
        self.end_headers()
        stall_after = server.stall_after
        self.wfile.write(body[start:][: server.drop_after or stall_after])
        if stall_after and len(body) - start > stall_after:
            server.closed.wait()
        return None

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """Clients hang up on purpose here."""


@contextmanager
def download_server(files=None):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.state = DownloadServer(f"http://127.0.0.1:{server.server_port}", dict(files or {}))
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.state
        finally:
            server.state.closed.set()
            server.shutdown()
            thread.join()


def main():
    parser = argparse.ArgumentParser(description="Install models into DUBROOM_MODELS, unless they are there.")
    parser.add_argument("ids", nargs="+", metavar="ID")
    try:
        real_models(*[known_model(model_id).id for model_id in parser.parse_args().ids])
    except DubroomError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
