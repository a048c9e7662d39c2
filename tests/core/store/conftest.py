import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from core.commands.providers import SetProviderAddress
from tests.support.providers import stand_in

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(scope="session")
def expected():
    """What version 0.1.0 answered about its library. tests/support/released_library.py tells how both were made."""
    return json.loads((RELEASED / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def released_ids(expected):
    return {name: project["id"] for name, project in expected["projects"].items()}


@pytest.fixture
def released(tmp_path):
    """The folder of a library that 0.1.0 wrote, and that nothing has opened since. Its videos/ lie beside it."""
    shutil.unpack_archive(RELEASED / "library.zip", tmp_path / "released")
    return tmp_path / "released" / "library"


@pytest.fixture
def old_database(released):
    """Runs a statement on the released library, straight on its file, and returns the rows."""

    def execute(statement, *values):
        with closing(sqlite3.connect(released / "library.sqlite")) as database, database:
            return database.execute(statement, values).fetchall()

    return execute


@pytest.fixture
def serve():
    """Points a library's `server` provider at a stand-in, which it returns."""

    def point(library):
        library.bus.call(SetProviderAddress(provider="server", address=server.url))
        return server

    with stand_in("server") as server:
        yield point
