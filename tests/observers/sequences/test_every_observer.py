import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers import DBM, EXP, FBM, AdaptiveDBM, AdaptiveEXP, DeltaRule
from leakybayes.tasks import ChangePoint

PRIOR = (0.5, 1, 2)

every_observer = pytest.mark.parametrize(
    "model",
    [kind(prior=PRIOR) for kind in (DBM, FBM, EXP, DeltaRule, AdaptiveEXP, AdaptiveDBM)],
    ids=lambda model: type(model).__name__,
)


@every_observer
def test_each_block_is_as_if_run_alone(model):
    block = np.repeat(np.arange(7), [300, 1, 32, 33, 31, 200, 64])
    trials = ChangePoint(prior=PRIOR).sample(block.size, seed=1)[["outcome"]].assign(block=block)
    together = lb.simulate(model, trials)
    for _, rows in trials.groupby("block"):
        alone = lb.simulate(model, rows)
        np.testing.assert_allclose(alone.prediction[0], model.prior_mean)
        np.testing.assert_array_equal(alone.prediction[1:], alone.updated_prediction[:-1])
        for name, values in alone.items():
            np.testing.assert_allclose(together[name][rows.index], values, rtol=0, atol=1e-14)


@every_observer
def test_a_prediction_does_not_see_its_outcome(model):
    one, other = (pd.DataFrame({"outcome": [0, 2, 2, 1, last]}) for last in (0, 1))
    xr.testing.assert_equal(
        lb.simulate(model, one).prediction, lb.simulate(model, other).prediction
    )


@every_observer
def test_results_save_and_rerun(model, tmp_path):
    result = lb.simulate(model, ChangePoint(prior=PRIOR).sample(50, seed=1))
    lb.save(result, tmp_path / "run.nc")
    xr.testing.assert_equal(lb.rerun(lb.load(tmp_path / "run.nc")), result)


@every_observer
@pytest.mark.parametrize("outcome", [3, -1, 0.5, np.nan])
def test_an_outcome_that_is_no_category_is_refused(model, outcome):
    with pytest.raises(TrialsError, match="'outcome', row 1"):
        lb.simulate(model, pd.DataFrame({"outcome": [0, outcome]}))


def test_too_many_probabilities_are_refused_at_once():
    prior = (1,) * 1000
    with pytest.raises(TrialsError, match="1,000,000 trials × 1,000 categories"):
        lb.simulate(DBM(prior=prior), pd.DataFrame({"outcome": np.zeros(1_000_000)}))
    with pytest.raises(TrialsError, match="past the limit"):
        ChangePoint(prior=prior).sample(1_000_000)


@pytest.mark.parametrize(
    ("kind", "parameters", "named"),
    [
        (DBM, {"alpha": 1.01}, "alpha"),
        (DBM, {"alpha": np.nan}, "alpha"),
        (DBM, {"prior": (1,)}, "prior"),
        (DBM, {"prior": (1e308, 1e308)}, "prior"),
        (DBM, {"prior": (1e-320, 1)}, "prior"),
        (FBM, {"prior": (1, 0)}, "prior"),
        (FBM, {"alpha": 0.5}, "alpha"),
        (EXP, {"alpha": 1, "gains": "optimal"}, "alpha"),
        (EXP, {"gains": "best"}, "gains"),
        (EXP, {"recurrent_gain": 1}, "recurrent_gain"),
        (DeltaRule, {"rate": -0.1}, "rate"),
        (AdaptiveEXP, {"learning_rate": -1}, "learning_rate"),
        (AdaptiveDBM, {"alphas": ()}, "alphas"),
        (AdaptiveDBM, {"alphas": (0.5, 2)}, "alphas"),
    ],
)
def test_an_impossible_parameter_is_named(kind, parameters, named):
    with pytest.raises(ParameterError, match=named):
        kind(**parameters)
