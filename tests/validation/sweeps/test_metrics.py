import json

import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.model import Output
from leakybayes.observers import BLS, DBM, EXP, FBM, DeltaRule, RotationObserver
from leakybayes.tasks import ChangePoint, Gaussian, QuadraticCost, ReadySetGo, Rotation


def measure(model, trials, **options):
    return lb.sweep(model, trials, {}, seed=1, **options).squeeze("repeat")


def test_sequence_metrics_against_values_worked_by_hand():
    trials = pd.DataFrame({"outcome": [1, 1, 0], "p_true_0": 0.4, "p_true_1": 0.6})
    result = measure(EXP(alpha=0.6), trials)  # P(1) = 0.5, 0.6, 0.64; exactly, the last is 19/30.
    assert result.max_error_to_exact == pytest.approx(0.64 - 19 / 30)
    assert result.rmse_to_exact == pytest.approx((0.64 - 19 / 30) / np.sqrt(3))
    assert result.rmse_to_true == pytest.approx(np.sqrt((0.1**2 + 0.04**2) / 3))
    assert result.log_loss == pytest.approx(-np.log(0.5 * 0.6 * 0.36) / 3)
    assert result.accuracy == pytest.approx((0.5 + 1 + 0) / 3)


def test_which_observer_counts_as_exact():
    task = ChangePoint(alpha=0.9)
    assert measure(DBM(alpha=0.5), task).rmse_to_exact == 0
    assert measure(FBM(), task).rmse_to_exact == 0
    assert measure(DBM(alpha=0.5), task, exact=DBM(alpha=0.9)).rmse_to_exact > 0.05
    against_task = measure(DeltaRule(), task, exact=DBM(alpha=0.9)).rmse_to_exact
    assert measure(DeltaRule(), task).rmse_to_exact == against_task
    assert "rmse_to_exact" not in measure(DeltaRule(), task.sample(9, seed=1))


def test_timing_metrics_against_the_gaussian_closed_form():
    prior = Gaussian(0, 10)
    task = Rotation(prior=prior, cost=QuadraticCost(shift=4, curvature=0.1))
    result = measure(RotationObserver(prior, sigma_m=10, sigma_p=3), task, n_trials=20_000)
    assert result.rmse_to_exact == pytest.approx(4)
    assert result.slope == pytest.approx(0.5, abs=0.015)
    assert result.variability == pytest.approx(np.hypot(5, 3), rel=0.02)
    assert result.bias == pytest.approx(-4, abs=0.2)
    assert result.rmse == pytest.approx(np.sqrt(50 + 9 + 16), rel=0.02)
    assert result.efficiency == pytest.approx(59 / 75, rel=0.02)
    assert result.reward == pytest.approx(100 - 0.1 * result.rmse**2)
    assert result.rmse.attrs["units"] == "degrees"


def test_missed_responses_are_counted_and_left_out_of_the_errors():
    class Forgetful(lb.Model):
        def run(self, trials, options):
            return Output().add("response", np.array([510, np.nan, 710, np.nan]))

    result = measure(Forgetful(), pd.DataFrame({"stimulus": [500, 600, 700, 800]}))
    assert (result.missed, result.bias, result.slope) == (0.5, 10, 1)


@pytest.mark.parametrize(
    ("model", "task", "parameters", "metric", "expected"),
    [
        (DBM(), ChangePoint(alpha=0.8), {"alpha": [0.5]}, "log_loss", {"alpha": 0.8}),
        (DBM(), ChangePoint(), {"alpha": [0.5]}, "rmse_to_exact", None),
        (EXP(), ChangePoint(), {"alpha": [0.5]}, "log_loss", None),
        (DBM(prior=(1, 3)), ChangePoint(), {"alpha": [0.5]}, "log_loss", None),
        (
            EXP(),
            ChangePoint(),
            {"recurrent_gain": [0.5], "input_gain": [0.2], "alpha": [0.5]},
            "rmse_to_exact",
            None,
        ),
        (
            BLS(Gaussian(600, 90)),
            ReadySetGo(prior=Gaussian(800, 90)),
            {"prior.mean": [700], "offset": [5]},
            "rmse_to_exact",
            {"prior.mean": 800, "offset": 0},
        ),
        (
            BLS(Gaussian(600, 50)),
            ReadySetGo(prior=Gaussian(800, 90)),
            {"prior.mean": [700]},
            "rmse_to_exact",
            None,
        ),
    ],
)
def test_an_optimum_is_given_only_where_theory_has_one(model, task, parameters, metric, expected):
    result = lb.sweep(model, task, parameters, n_trials=20)
    assert json.loads(result[metric].attrs.get("optimum", "null")) == expected
