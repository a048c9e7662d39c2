"""A short run of the fault harness. `python -m tests.benchmarks.faults` is the long one."""

import pytest

from tests.support.crowd import crowd
from tests.support.faults import Kills


@pytest.mark.slow
def test_killing_the_app_a_worker_a_proxy_or_an_install_loses_nothing(tmp_path):
    tally = Kills(tmp_path, seed=1).run(10)
    assert tally["edits acknowledged"] > 0
    assert tally["installer", "install"] == tally["app", "transcribe"] == tally["app", "queue"] == 1
    assert tally["jobs resumed"] > 0


def test_eight_assistants_and_a_person_lose_no_update(tmp_path):
    assert crowd(tmp_path / "library", seconds=3) > 8
