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


def test_threads_give_the_same_numbers():
    with ThreadPoolExecutor(3) as threads:
        xr.testing.assert_identical(sweep(executor=threads), sweep())


def test_two_workers_give_the_same_numbers_though_one_dies(tmp_path):
    metrics = ["rmse_to_exact", fatal_once(tmp_path / "died")]
    xr.testing.assert_identical(sweep(metrics=metrics, workers=2), sweep(metrics=metrics))
    assert (tmp_path / "died").exists()


def test_a_cell_that_always_kills_its_worker_fails_alone():
    def fatal(run):
        return os._exit(1) if run.model.alpha == 0.5 else run.model.alpha

    with pytest.warns(lb.LeakyBayesWarning, match="1 of 2 cells failed.*killed each worker"):
        result = lb.sweep(
            MODEL, lb.tasks.ChangePoint(), {"alpha": [0.4, 0.5]}, metrics=fatal, workers=2
        )
    np.testing.assert_array_equal(result.fatal.squeeze(), [0.4, np.nan])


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
