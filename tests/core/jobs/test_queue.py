"""The queue's own rules, with tasks that only hold their resources."""

import random
import shutil
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from core.commands.models import RemoveModel
from core.commands.queue import ClearQueue, MoveJob, PauseQueue, ReadQueue
from core.errors import Code, DubroomError
from core.events import JobChanged, QueueChanged
from core.jobs import queue
from core.jobs.queue import new_job
from core.library import Library
from core.model.history import PERSON
from core.model.job import ENCODING, MODELS
from tests.support.jobs import DUB, Held, ended, full_disk, occupied


def submit(library, task, *resources, order=DUB, **options):
    return library.jobs.submit(new_job("test", PERSON, order=order), task, resources, **options).id


def noting(library, ran, names):
    return [submit(library, lambda run, name=name: ran.append(name), MODELS) for name in names]


def test_jobs_that_share_a_resource_run_in_order_and_others_beside_them(library):
    ran = []
    with occupied(library):
        ids = noting(library, ran, "abc")
        assert ended(library, submit(library, lambda run: ran.append("provider"), "provider")).state == "succeeded"
        assert [library.jobs.position(job_id) for job_id in ids] == [1, 2, 3]
        assert {library.jobs.get(job_id).state for job_id in ids} == {"accepted"}
    ended(library, ids[-1])
    assert ran == ["provider", "a", "b", "c"]


def test_a_job_that_needs_two_resources_is_not_overtaken_for_one_of_them(library):
    ran = []
    with occupied(library):
        submit(library, lambda run: ran.append("both"), MODELS, "provider")
        last = submit(library, lambda run: ran.append("one"), "provider")
        assert library.jobs.position(last) == 2
    ended(library, last)
    assert ran == ["both", "one"]


def test_eight_jobs_encode_at_once_however_many_dubs_wait_to(library):
    with occupied(library):
        dubs = [submit(library, lambda run: None, MODELS, ENCODING) for _ in range(9)]
        *running, ninth = (Held(library, ENCODING, order=None) for _ in range(9))
        assert all(one.began.wait(60) for one in running)
        assert library.jobs.waiting() == (*dubs, ninth.id)
        running[0].release()
        assert ninth.began.wait(60)


def test_the_order_holds_when_the_clock_is_set_back(library, monkeypatch):
    with occupied(library), monkeypatch.context() as patch:
        (first,) = noting(library, [], "a")
        patch.setattr(queue.time, "time", lambda: 1000.0)
        later = noting(library, [], "bc")
        assert library.jobs.waiting() == (first, *later)


def test_a_moved_job_runs_in_its_new_place_and_the_window_is_told(library):
    ran, told = [], []
    with occupied(library) as running:
        a, b, c, d = noting(library, ran, "abcd")
        library.events.subscribe(lambda event: isinstance(event, QueueChanged) and told.append(event.waiting))
        library.bus.call(MoveJob(job_id=c, position=1))
        library.bus.call(MoveJob(job_id=a, position=99))
        assert told == [(c, a, b, d), (c, b, d, a)]
        state = library.bus.call(ReadQueue()).data
        assert [job.id for job in (*state.running, *state.waiting)] == [running.id, c, b, d, a]
        with pytest.raises(DubroomError, match="no longer waiting"):
            library.bus.call(MoveJob(job_id=running.id, position=1))
    ended(library, a)
    assert ran == list("cbda")


def test_a_pause_lets_the_running_job_finish_and_holds_only_dubs(library):
    ran = []
    with occupied(library) as running:
        (dub,) = noting(library, ran, ["dub"])
        library.bus.call(PauseQueue())
    assert library.jobs.get(running.id).state == "succeeded"
    ended(library, submit(library, lambda run: ran.append("export"), ENCODING, order=None))
    assert (ran, library.jobs.waiting()) == (["export"], (dub,))
    library.bus.call(PauseQueue(paused=False))
    assert ended(library, dub).state == "succeeded"


def test_a_model_can_be_removed_while_the_queue_is_paused_but_not_while_a_dub_needs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBROOM_MODELS", str(tmp_path / "models"))
    with Library(tmp_path / "library") as library:
        with occupied(library), pytest.raises(DubroomError, match="busy"):
            library.bus.call(RemoveModel(model_id="argos-en-de"))
        library.bus.call(PauseQueue())
        assert library.bus.call(RemoveModel(model_id="argos-en-de")).status == "ok"


def test_a_job_cancelled_while_waiting_never_runs_and_makes_way(library):
    ran = []
    with occupied(library):
        both = submit(library, lambda run: ran.append("both"), MODELS, "provider")
        behind = submit(library, lambda run: ran.append("behind"), "provider")
        assert library.jobs.cancel(both).state == "cancelled"
        ended(library, behind)
        cleared = noting(library, ran, "ab")
        library.bus.call(ClearQueue())
    assert (ran, [library.jobs.rows.get(one).state for one in (both, *cleared)]) == (["behind"], ["cancelled"] * 3)


def test_a_job_whose_command_fails_afterwards_is_not_run(library):
    ran = []
    with pytest.raises(KeyError), library.database.transaction():
        noting(library, ran, ["refused"])
        raise KeyError
    ended(library, *noting(library, ran, ["next"]))
    assert (ran, len(library.jobs.recent())) == (["next"], 1)


def test_closing_interrupts_running_and_waiting_jobs_and_restarts_none(tmp_path):
    ran = []
    with Library(tmp_path) as library:
        running = Held(library, MODELS)
        assert running.began.wait(60)
        a, b = noting(library, ran, "ab")
        library.bus.call(MoveJob(job_id=b, position=1))
    with Library(tmp_path) as library:
        state = library.bus.call(ReadQueue()).data
    assert (ran, state.running, state.waiting) == ([], [], [])
    assert [(job.id, job.error.code) for job in state.interrupted] == [
        (job_id, Code.INTERRUPTED) for job_id in (running.id, b, a)
    ]


def test_a_brief_job_is_shown_only_if_it_fails(library):
    shown = []
    library.events.subscribe(lambda event: isinstance(event, JobChanged) and shown.append(event.job))
    submit(library, lambda run: None, "brief", brief=True)
    failing = submit(library, lambda run: 1 / 0, "brief", brief=True)
    assert ended(library, failing).error.code is Code.INTERNAL_ERROR
    assert library.jobs.recent() == shown == [library.jobs.get(failing)]


def test_on_a_full_disk_jobs_are_refused_or_end_and_the_queue_goes_on(library):
    running = Held(library, MODELS)
    assert running.began.wait(60)
    cancelled, failing = noting(library, [], "ab")
    with full_disk():
        with pytest.raises(DubroomError) as caught:
            noting(library, [], ["refused"])
        states = [library.jobs.cancel(cancelled).state, running.release().state]
        error = ended(library, failing).error
    assert (caught.value.code, states, error.code) == (Code.DISK_FULL, ["cancelled", "succeeded"], Code.DISK_FULL)
    assert [job.state for job in library.jobs.recent()] == ["failed", "cancelled", "succeeded"]
    assert ended(library, *noting(library, [], ["next"])).state == "succeeded"


def test_a_move_that_could_not_be_saved_changes_nothing(library):
    with occupied(library):
        a, b = noting(library, [], "ab")
        with full_disk(), pytest.raises(DubroomError):
            library.bus.call(MoveJob(job_id=b, position=1))
        assert library.jobs.waiting() == (a, b)


def test_jobs_that_a_crash_left_open_read_as_interrupted_even_if_that_cannot_be_saved(library, tmp_path):
    with occupied(library) as running, library.database.transaction():
        shutil.copytree(library.folder, tmp_path / "killed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(queue.JobQueue, "recover", lambda jobs, salvage: None)
        reopened = Library(tmp_path / "killed")
    with reopened:
        with full_disk(), pytest.raises(DubroomError):
            reopened.jobs.recover(lambda run: None)
        assert reopened.jobs.get(running.id).state == "interrupted"


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_of_callers_neither_deadlocks_nor_shares_a_resource_nor_strands_a_job(library, seed):
    using, runs, clashes, lock = Counter(), Counter(), [], threading.Lock()

    def work(run, resources, pause_s, fails):
        with lock:
            runs[run.job.id] += 1
            clashes.extend(name for name in resources if using[name])
            using.update(resources)
        try:
            time.sleep(pause_s)
            run.report(0.5)
            assert not fails
        finally:
            with lock:
                using.subtract(resources)

    def caller(number):
        choices, ids = random.Random(f"{seed} {number}"), []
        for _ in range(40):
            how = choices.sample("abcd", choices.randint(1, 2)), choices.uniform(0, 0.004), choices.random() < 0.1
            ids.append(submit(library, lambda run, how=how: work(run, *how), *how[0]))
            job_id, action = choices.choice(ids[-5:]), choices.randrange(6)
            with suppress(DubroomError):
                if action == 0:
                    library.jobs.cancel(job_id)
                elif action == 1:
                    library.bus.call(MoveJob(job_id=job_id, position=choices.randint(1, 9)))
                elif action == 2:
                    library.bus.call(PauseQueue())
                    library.bus.call(ReadQueue())
                    library.bus.call(PauseQueue(paused=False))
            if action == 3:
                brief = new_job("brief", PERSON)
                assert library.jobs.call(brief, lambda run: number, ["brief"], threading.Event()) == number
        return ids

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            jobs = [ended(library, job_id) for ids in pool.map(caller, range(4)) for job_id in ids]
    finally:
        sys.setswitchinterval(interval)
    assert (clashes, library.jobs.active(), set(runs.values())) == ([], [], {1})
    assert {job.state for job in jobs} == {"succeeded", "failed", "cancelled"}
    assert all(job.id in runs for job in jobs if job.state != "cancelled")
    assert [library.jobs.rows.get(job.id) for job in jobs] == jobs
