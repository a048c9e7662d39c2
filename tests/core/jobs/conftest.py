from contextlib import closing

import pytest

from core.jobs.worker import Worker


@pytest.fixture(scope="module")
def worker():
    with closing(Worker()) as shared:
        yield shared
