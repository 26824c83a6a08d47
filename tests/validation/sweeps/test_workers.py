import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.parallel import connect

MODEL = lb.observers.EXP()
PARAMETERS = {"task.alpha": [0.5, 0.9], "alpha": np.arange(20) / 20}


def sweep(**options):
    return lb.sweep(MODEL, lb.tasks.ChangePoint(), PARAMETERS, repeats=2, seed=3, **options)


def fatal_once(marker):
    """A metric that ends the first worker to reach one cell."""
    parent = os.getpid()

    def last(run):
        if run.model.alpha == 0.5 and os.getpid() != parent and not marker.exists():
            marker.touch()
            os._exit(1)
        return run["prediction"][-1, 0]

    return last


def test_a_noisy_circuits_cell_equals_a_lone_run_in_threads_too():
    circuit, trials = lb.circuits.ExpCircuit(neurons=100), lb.tasks.ChangePoint().sample(9, seed=1)
    metrics = ["rmse_to_exp", "mean_rate", lambda run: run["prediction"][-1, 0]]
    call = (circuit, trials, {"input_gain": [0.1, 0.2], "neurons": [100, 200]})
    result = lb.sweep(*call, metrics=metrics, repeats=2, seed=1)
    cell = result.sel(input_gain=0.2, neurons=200, repeat=1)
    lone = lb.simulate(circuit.replace(input_gain=0.2, neurons=200), trials, seed=int(cell.seed))
    assert (cell.metric, cell.mean_rate) == (lone.prediction[-1, 0], lone.attrs["mean_rate"])
    assert 0 < cell.rmse_to_exp < 0.03
    with ThreadPoolExecutor(3) as threads:
        threaded = lb.sweep(*call, metrics=metrics, repeats=2, seed=1, executor=threads)
    xr.testing.assert_identical(threaded, result)


def test_threads_do_not_share_brian2s_noise():
    call = (lb.circuits.ExpCircuit(neurons=40), lb.tasks.ChangePoint(), {"input_gain": [0.1, 0.2]})
    options = {"n_trials": 1, "engine": "brian2", "seed": 1, "metrics": "mean_rate"}
    with ThreadPoolExecutor(2) as threads:
        threaded = lb.sweep(*call, executor=threads, **options)
    xr.testing.assert_identical(threaded, lb.sweep(*call, **options))


def test_two_workers_give_the_same_numbers_and_a_cell_that_kills_them_fails_alone():
    def fatal(run):
        if (run.model.alpha, run.task.alpha, run.seed) == (0.5, 0.9, 3) and os.getpid() != parent:
            os._exit(1)
        return 0

    parent, metrics = os.getpid(), ["rmse_to_exact", fatal]
    with pytest.warns(lb.LeakyBayesWarning, match=r"1 of 80 cells failed.*killed each worker"):
        result = sweep(metrics=metrics, workers=2)
    expected = sweep(metrics=metrics).rmse_to_exact
    expected.loc[{"alpha": 0.5, "task.alpha": 0.9, "repeat": 0}] = np.nan
    xr.testing.assert_identical(result.rmse_to_exact, expected)


def test_dask_gives_the_same_numbers_though_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("distributed")
    metrics = ["rmse_to_exact", fatal_once(tmp_path / "died")]
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path / "dask",
    ) as cluster:
        with connect(cluster.scheduler_address) as executor:
            through_address = sweep(metrics=metrics, executor=executor)
        assert (tmp_path / "died").exists()
        with distributed.Client(cluster) as client:
            through_client = sweep(metrics=metrics, executor=client, store=tmp_path / "store")
            client.wait_for_workers(2, timeout=120)  # Closing is quick once it has restarted.
    for result in (through_address, through_client):
        xr.testing.assert_identical(result, sweep(metrics=metrics))
