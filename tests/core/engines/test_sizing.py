import pytest

from core.engines.sizing import shared_threads, workers_that_fit
from core.engines.transcribe.batches import batch_sizes

GB = 1 << 30


@pytest.mark.parametrize(
    ("cores", "free_bytes", "workers"),
    [(2, 20 * GB, 2), (16, 100 * GB, 16), (16, 3 * GB, 6), (16, GB // 10, 1), (1, 100 * GB, 1)],
)
def test_each_core_gets_a_worker_while_half_of_the_free_memory_holds_them(cores, free_bytes, workers):
    assert workers_that_fit(cores, free_bytes, GB // 4) == workers


@pytest.mark.parametrize(("cores", "workers"), [(2, 1), (2, 2), (16, 1), (16, 8), (16, 16)])
def test_workers_and_their_shared_threads_fill_the_cores_exactly(cores, workers):
    assert workers + shared_threads(cores, workers) - 1 == cores


@pytest.mark.parametrize("workers", [1, 2, 8])
@pytest.mark.parametrize("windows", [1, 3, 7, 50, 431])
def test_batches_hold_every_window_and_leave_no_worker_without_one(windows, workers):
    sizes = batch_sizes(windows, workers, 3)
    assert sum(sizes) == windows
    assert set(sizes) <= {1, 2, 3}
    assert sizes[:workers] == [1] * min(windows, workers)
