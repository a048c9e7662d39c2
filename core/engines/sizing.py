"""How many workers and threads run a model, given the computer's cores and free memory."""

import psutil


def usable_cores() -> int:
    """Physical cores, since a second thread on one gains nothing for matrix products."""
    process = psutil.Process()
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(process.cpu_affinity())) if hasattr(process, "cpu_affinity") else cores


def worker_count(bytes_each: int) -> int:
    """How many workers this computer has room for now, if each needs this much memory."""
    return workers_that_fit(usable_cores(), psutil.virtual_memory().available, bytes_each)


def workers_that_fit(cores: int, free_bytes: int, bytes_each: int) -> int:
    """One for each core, as that beats one worker with as many threads, within half of the free memory."""
    return max(1, min(cores, free_bytes // (2 * bytes_each)))


def shared_threads(cores: int, workers: int) -> int:
    """The thread count of an ONNX Runtime session that this many workers call at once.

    The count includes the calling thread, and the session's other threads serve all callers. With more of those than
    there are spare cores, the workers would wait for threads that have no core to run on.
    """
    return max(1, cores - workers + 1)
