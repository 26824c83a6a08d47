import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.errors import FileFormatError
from leakybayes.observers import EXP
from leakybayes.tasks import ChangePoint
from leakybayes.validation.sweeps import open_sweep

TRIALS = ChangePoint().sample(50, seed=1)
ALPHAS = {"alpha": np.arange(40) / 40}


def counting(seen, stop_at=()):
    def level(run):
        if len(seen) in stop_at:
            raise KeyboardInterrupt
        seen.append(run.model.alpha)
        return run["prediction"][:, 1].mean() + run.seed % 7

    return level


def test_ctrl_c_keeps_the_finished_batches_and_an_unseeded_call_resumes(tmp_path):
    seen, stop_at = [], [20]
    metric = counting(seen, stop_at)
    with pytest.raises(KeyboardInterrupt):
        lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metric, store=tmp_path)
    partial = open_sweep(tmp_path)
    kept = int(partial.level.count())
    assert 0 < kept <= 20
    assert partial.attrs["status"] == f"{40 - kept} of 40 cells pending"

    seen.clear()
    stop_at.clear()
    resumed = lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metric, store=tmp_path)
    assert seen[kept - 40 :] == list(ALPHAS["alpha"][kept:])
    whole = lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metric, seed=partial.attrs["seed"])
    xr.testing.assert_identical(resumed, whole)
    xr.testing.assert_identical(open_sweep(tmp_path), whole)


def test_a_full_disk_loses_no_finished_batch(tmp_path, monkeypatch):
    def until_full(path, **arrays):
        if arrays["start"] > 5:
            path.write_bytes(b"PK")
            raise OSError(errno.ENOSPC, "No space left on device")
        savez(path, **arrays)

    savez = np.savez_compressed
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez_compressed", until_full)
        with pytest.raises(OSError, match=r"No space left.*will resume") as raised:
            lb.sweep(EXP(), TRIALS, ALPHAS, seed=1, store=tmp_path)
    kept = int(open_sweep(tmp_path).log_loss.count())
    assert kept > 5
    assert f"keeps {kept} finished" in str(raised.value)
    assert not list(tmp_path.rglob(".partial*"))
    resumed = lb.sweep(EXP(), TRIALS, ALPHAS, seed=1, store=tmp_path)
    xr.testing.assert_identical(resumed, lb.sweep(EXP(), TRIALS, ALPHAS, seed=1))


SCRIPT = """
import os, time, leakybayes as lb
def slow(run):
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return run["prediction"][-1, 0]
trials = lb.tasks.ChangePoint().sample(50, seed=1)
lb.simulate(lb.observers.EXP(), trials)
alphas = {"alpha": [k / 400 for k in range(400)]}
result = lb.sweep(lb.observers.EXP(), trials, alphas, metrics=slow, seed=1, **options)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGINT"])
def test_a_killed_script_leaves_no_worker_and_resumes_to_the_same_numbers(tmp_path, signal_name):
    script, store = tmp_path / "unguarded.py", tmp_path / "store"
    script.write_text(f"options = dict(store={str(store)!r}, workers=2)\n{SCRIPT}")
    process = subprocess.Popen(
        [sys.executable, script],
        env=os.environ | {"PAUSE": "0.2"},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while len(list(store.glob("batches/[!.]*"))) < 2:
        assert process.poll() is None
        time.sleep(0.05)
    send = os.killpg if signal_name == "SIGINT" else os.kill  # A terminal signals the whole group.
    send(process.pid, getattr(signal, signal_name))
    process.communicate(timeout=60)  # The workers share this pipe, so it ends only when they do.
    assert 2 <= open_sweep(store).slow.count() < 400

    resumed, whole = {"options": {"store": store}}, {"options": {}}
    for names in (resumed, whole):
        exec(SCRIPT, names)
    xr.testing.assert_identical(resumed["result"], whole["result"])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model": EXP(gains="optimal")}, "model"),
        ({"trials": TRIALS.assign(outcome=TRIALS["outcome"].to_numpy()[::-1])}, "trials"),
        ({"parameters": {"alpha": [0.5, 0.7]}}, "parameters"),
        ({"seed": 2}, "seed"),
        ({"repeats": 2}, "repeats"),
        ({"metrics": "log_loss"}, "metrics"),
    ],
)
def test_a_store_of_another_sweep_is_refused_and_untouched(tmp_path, change, named):
    call = {"model": EXP(), "trials": TRIALS, "parameters": {"alpha": [0.5, 0.6]}, "seed": 1}
    call |= {"metrics": {"mine": lambda run: run["prediction"].min()}, "store": tmp_path}
    lb.sweep(**call)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.n*")}
    with pytest.raises(FileFormatError, match=f"different sweep.*{named}"):
        lb.sweep(**call | change)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.n*")} == before


def test_failed_cells_and_damaged_batches_run_again(tmp_path):
    def flaky(run):
        if run.model.alpha in broken:
            raise MemoryError("for now")
        return run.model.alpha

    broken = [0.5]
    with pytest.warns(lb.LeakyBayesWarning, match="MemoryError: for now"):
        lb.sweep(EXP(), TRIALS, ALPHAS, metrics=flaky, store=tmp_path)
    assert "1 of 40 cells failed" in open_sweep(tmp_path).attrs["status"]
    broken.clear()
    first = min(tmp_path.glob("batches/*"))
    first.write_bytes(first.read_bytes()[:100])
    with pytest.warns(lb.LeakyBayesWarning, match="damaged"):
        result = lb.sweep(EXP(), TRIALS, ALPHAS, metrics=flaky, store=tmp_path)
    assert (result.flaky == result.alpha).all()
    xr.testing.assert_identical(open_sweep(tmp_path), result)


def test_what_is_not_a_store_is_refused(tmp_path):
    with pytest.raises(FileFormatError, match="not a sweep's store"):
        open_sweep(tmp_path)
    (tmp_path / "file").write_text("mine")
    with pytest.raises(FileFormatError, match="should be a folder"):
        lb.sweep(EXP(), TRIALS, ALPHAS, store=tmp_path / "file")


def test_a_store_of_format_1_still_opens():
    """The folder is a sweep stopped part of the way, and must never be written again."""
    result = open_sweep(Path(__file__).parent / "store_format_1")
    assert result.log_loss.sizes == {"input_gain": 2, "alpha": 3, "repeat": 2}
    assert result.status.sel(input_gain=0.2, alpha=1.5, repeat=0).item().startswith("failed: ")
    assert (result.status.sel(repeat=1) == "pending").any()
    trials = ChangePoint().sample(3, seed=1).assign(outcome=[1, 1, 0])
    again = lb.sweep(EXP(alpha=0.6, input_gain=0.1), trials, {})
    cell = result.sel(input_gain=0.1, alpha=0.6, repeat=0)
    assert cell.log_loss == pytest.approx(again.log_loss.item())
