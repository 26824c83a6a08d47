import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.observers import DBM, EXP
from leakybayes.observers.sequences.gains import optimal_gains
from leakybayes.tasks import ChangePoint
from leakybayes.validation.sweeps import Range, Sweep, rerun_sweep
from leakybayes.validation.sweeps.batching import Batcher
from leakybayes.validation.sweeps.runner import Batch

TRIALS = ChangePoint().sample(200, seed=1)


def rmse(model, exact, trials, seed=0):
    ours, theirs = (lb.simulate(m, trials, seed=seed).prediction for m in (model, exact))
    return float(np.sqrt(((ours - theirs) ** 2).mean()))


def test_each_cell_equals_a_lone_simulation_whatever_order_the_cells_ran_in():
    parameters = {"input_gain": [0.1, 0.2], "alpha": [0.9, 0.5, 0.7], "task.alpha": [0.3, 0.8]}
    result = lb.sweep(EXP(), ChangePoint(), parameters, n_trials=60, repeats=2, seed=5)
    assert result.rmse_to_exact.dims == ("input_gain", "alpha", "task.alpha", "repeat")
    assert result.seed[0] == 5
    for (gain, alpha, task_alpha, _), cell in result.to_dataframe().iterrows():
        trials = ChangePoint(alpha=task_alpha).sample(60, seed=cell["seed"])
        expected = rmse(EXP(alpha=alpha, input_gain=gain), DBM(alpha=alpha), trials)
        assert cell["rmse_to_exact"] == pytest.approx(expected, rel=1e-12)


def test_a_noisy_cell_equals_a_lone_simulation_with_its_stored_seed():
    model, task = lb.observers.BLS(lb.tasks.Gaussian(750, 100)), lb.tasks.ReadySetGo()
    last = {"last": lambda run: run["response"][-1]}
    result = lb.sweep(model, task, {"prior.mean": [700, 800]}, n_trials=9, repeats=2, metrics=last)
    assert np.unique(result["last"]).size == 4
    seed = int(result.seed[1])
    lone = lb.simulate(model.replace(**{"prior.mean": 800}), task.sample(9, seed=seed), seed=seed)
    assert result["last"].sel({"prior.mean": 800, "repeat": 1}) == lone.response[-1]


def test_the_gain_sweep_finds_the_closed_form_optimum():
    gains = {"recurrent_gain": np.arange(40, 61) / 100, "input_gain": np.arange(14, 27) / 100}
    result = lb.sweep(EXP(), ChangePoint(), gains, n_trials=20_000, metrics="rmse_to_exact", seed=1)
    best = result.rmse_to_exact.mean("repeat").to_series().idxmin()
    assert best == pytest.approx(optimal_gains(0.7, 1 / 3), abs=0.01)


def test_names_in_a_tuple_move_together():
    gap = {"gap": lambda run: run.model.alpha - run.task.alpha}
    result = lb.sweep(DBM(), ChangePoint(), {("alpha", "task.alpha"): [0.2, 0.9]}, metrics=gap)
    assert result["gap"].sizes == {"alpha": 2, "repeat": 1}
    assert (result["gap"] == 0).all()


def test_sobol_samples_fill_each_range_evenly_and_cross_a_grid():
    ranges = {"alpha": Range(0, 0.8), "input_gain": Range(0.001, 0.1, log=True)}
    used = {"used": lambda run: run.model.alpha}
    result = lb.sweep(
        EXP(), TRIALS, ranges | {"gains": ["paper"]}, samples=16, metrics=used, seed=2
    )
    assert result.used.dims == ("sample", "gains", "repeat")
    assert sorted((result.alpha.values / 0.05).astype(int)) == list(range(16))
    assert sorted((np.log10(result.input_gain.values / 0.001) * 8).astype(int)) == list(range(16))
    assert (result.used == result.alpha).all()


def test_failed_and_faulty_cells_are_recorded_while_the_rest_go_on():
    with pytest.warns(lb.LeakyBayesWarning, match="1 of 3 cells failed.*1 of 3 cells faulty"):
        result = lb.sweep(EXP(input_gain=0.5), TRIALS, {"recurrent_gain": [1.5, 0.9, 0.4]})
    failed, faulty, sound = result.status.values.ravel()
    assert failed.startswith("failed: EXP: recurrent_gain should be less than 1")
    assert "leave 0 to 1" in faulty
    assert sound == "ok"
    assert result.rmse_to_exact.notnull().values.ravel().tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("parameters", "options", "message"),
    [
        ({"alhpa": [0.5]}, {}, "did you mean 'alpha'"),
        ({"alpha.x": [0.5]}, {}, "unknown parameter 'x'"),
        ({"task.alpha": [0.5]}, {}, "give a task"),
        ({"alpha": []}, {}, "empty"),
        ({"alpha": 0.5}, {}, "list of values"),
        ({"gains": "paper"}, {}, "list of values"),
        ({"alpha": [0.5, 0.5]}, {}, "listed twice"),
        ({"alpha": [0.5], ("input_gain", "alpha"): [0.1]}, {}, "swept twice"),
        ({"seed": [1, 2]}, {}, "repeats"),
        ({"alpha": Range(0, 1)}, {}, "samples"),
        ({"alpha": (0, 1)}, {"samples": 8}, "Range"),
        ({"alpha": [0.5]}, {"repeats": 0}, "repeats"),
        ({"alpha": [0.5]}, {"repeats": 10**9}, "are allowed"),
        ({"alpha": [0.5]}, {"workers": 0}, "workers"),
        ({"alpha": [0.5]}, {"executor": "dask"}, "executor"),
        ({"alpha": [0.5]}, {"n_trials": 5}, "n_trials"),
        ({"alpha": [0.5]}, {"metrics": "logloss"}, "did you mean 'log_loss'"),
        ({"alpha": [0.5]}, {"metrics": {"alpha": len}}, "already has"),
        ({"alpha": [0.5]}, {"metrics": [lambda run: 1, lambda run: 2]}, "share a name"),
        ({"alpha": [0.5]}, {"metrics": lambda run: run["prediction"]}, "one number"),
        ({"alpha": [0.5]}, {"metrics": lambda run: run["predicton"]}, "mean 'prediction'"),
        ({"alpha": [2, 3]}, {}, "no result.*alpha should be"),
    ],
)
def test_bad_requests_name_their_cause(parameters, options, message):
    with pytest.raises(ParameterError, match=message):
        lb.sweep(EXP(), TRIALS, parameters, **options)


def test_a_result_saves_loads_and_reruns(tmp_path):
    parameters = {"prior": [(1, 1), (2, 5)], "gains": ["paper", "optimal"], "alpha": Range(0, 0.9)}
    result = lb.sweep(EXP(), ChangePoint(), parameters, samples=3, n_trials=30, repeats=2)
    lb.save(result, tmp_path / "sweep.nc")
    lb.save(result, tmp_path / "sweep.csv")
    loaded = lb.load(tmp_path / "sweep.nc")
    xr.testing.assert_identical(loaded, result)
    xr.testing.assert_identical(lb.rerun(loaded), result)
    assert set(pd.read_csv(tmp_path / "sweep.csv")["prior"]) == {"(1, 1)", "(2, 5)"}


def test_values_that_read_alike_still_get_their_own_labels():
    priors = [lb.tasks.Empirical.of(np.arange(500.0, last)) for last in (800, 900)]
    result = lb.sweep(lb.observers.BLS(), lb.tasks.ReadySetGo(), {"prior": priors}, n_trials=5)
    first, second = result.prior.values
    assert first != second
    assert len(second) < 70


def test_a_sweep_over_a_table_reruns_only_on_that_table():
    result = lb.sweep(EXP(), TRIALS, {"alpha": [0.5]})
    xr.testing.assert_identical(rerun_sweep(result, TRIALS.copy()), result)
    with pytest.raises(ParameterError, match="very trials"):
        rerun_sweep(result, TRIALS.assign(outcome=0))


def test_an_estimate_counts_cells_scales_memory_and_writes_nothing(tmp_path):
    def estimate(n_trials):
        alphas = {"alpha": [0.3, 0.5, 2.0]}
        plan = Sweep(EXP(), ChangePoint(), alphas, n_trials=n_trials, repeats=2, store=tmp_path)
        return plan.estimate()

    small, large = estimate(100), estimate(500_000)
    assert (small.cells, small.stored) == (6, 0)
    assert "alpha should be" in str(small)
    assert large.bytes - small.bytes > 500_000 * 2 * 8
    assert not any(tmp_path.iterdir())


@given(st.lists(st.booleans(), min_size=1, max_size=200), st.integers(1, 4), st.randoms())
def test_the_schedule_runs_every_cell_left_once_though_batches_stop_early(done, width, random):
    schedule, ran = Batcher(np.array(done), 1, width), []
    for job in schedule:
        cells = job.cells[: random.randint(1, len(job.cells))]
        ran += cells
        schedule.report(job, Batch(cells, np.empty(0), [], random.uniform(1e-4, 3)))
    assert sorted(ran) == [cell for cell, finished in enumerate(done) if not finished]
