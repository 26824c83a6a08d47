import importlib
import itertools
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import threadpoolctl

from leakybayes.errors import ParameterError
from leakybayes.parallel import WorkerDiedError, connect, run_jobs


def test_results_carry_their_positions_and_a_users_executor_stays_open():
    with ThreadPoolExecutor(3) as threads:
        finished = run_jobs(lambda job: time.sleep(job) or job, [0.03, 0, 0.01], executor=threads)
        assert dict(finished) == {0: 0.03, 1: 0, 2: 0.01}
        assert threads.submit(abs, -1).result() == 1


def test_jobs_are_read_only_as_room_comes_free():
    jobs = itertools.count()
    with ThreadPoolExecutor(2) as threads:
        assert len(list(itertools.islice(run_jobs(abs, jobs, executor=threads), 10))) == 10
    assert next(jobs) <= 10 + 2 * 2


@pytest.mark.parametrize("workers", [1, 2])
def test_jobs_get_one_blas_thread_and_errors_come_back(workers):
    def threads(job):
        import numpy  # noqa: F401

        return {pool["num_threads"] // job for pool in threadpoolctl.threadpool_info()}

    with threadpoolctl.threadpool_limits(2):
        assert list(run_jobs(threads, [1], workers=workers)) == [(0, {1})]
        with pytest.raises(ZeroDivisionError):
            list(run_jobs(threads, [0], workers=workers))


def test_a_job_that_kills_every_worker_is_named():
    with pytest.raises(WorkerDiedError, match="job 1"):
        list(run_jobs(lambda job: job and os._exit(1), [0, 1], workers=2))


def test_a_malformed_scheduler_address_is_a_plain_error():
    pytest.importorskip("distributed")
    with pytest.raises(ParameterError, match="scheduler"), connect("nonsense://"):
        pass


def test_workers_serve_again_until_the_users_code_is_edited(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = tmp_path / "edited_by_user.py"
    source.write_text("import os\ndef work(job): return 'old', os.getpid()")
    module = importlib.import_module(source.stem)

    def answers():
        return {answer for _, answer in run_jobs(module.work, range(4), workers=2)}

    assert len(answers() | answers() | answers()) <= 2
    source.write_text("def work(job): return 'edited'")
    importlib.reload(module)
    assert answers() == {"edited"}


def test_a_child_process_takes_its_idle_workers_with_it():
    script = """
import multiprocessing
from leakybayes.parallel import pools, run_jobs
pools.IDLE_SECONDS = None  # So that waiting for them would never end.
work = lambda: list(run_jobs(abs, [-1], workers=2))
child = multiprocessing.get_context("fork").Process(target=work)
child.start()
child.join()
print(child.exitcode)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=100)
    assert ended.stdout.split() == [b"0"]
