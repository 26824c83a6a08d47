import numpy as np
import pandas as pd
import pytest
from scipy import stats

import leakybayes as lb
from leakybayes import tasks
from leakybayes.observers import BLS, TrackingBLS, TrackingRotationObserver
from leakybayes.validation.comparison import usual_models

TRIALS = tasks.ReadySetGo().sample(600, seed=1)[["stimulus"]]


def test_at_a_rate_of_zero_it_is_bls():
    run = lb.simulate(TrackingBLS(prior_rate=0), TRIALS, seed=1)
    assert (run.response == lb.simulate(BLS(), TRIALS, seed=1).response).all()
    assert TrackingBLS(prior_rate=0).log_likelihood(run) == pytest.approx(BLS().log_likelihood(run))


def test_rotations_follow_the_closed_form_and_restart_with_a_session():
    trials = pd.DataFrame({"stimulus": [10, 20, -5, 8], "response": 6, "session": [1, 1, 1, 2]})
    observer = TrackingRotationObserver(tasks.Gaussian(2, 4), sigma_m=4, sigma_p=3, prior_rate=0.5)
    means = (np.array([2, 6, 13, 2]) + trials.stimulus) / 2
    expected = stats.norm.logpdf(6, means, np.hypot(2, 3))
    assert observer.log_likelihood(trials) == pytest.approx(expected, abs=1e-5)


def test_intervals_are_those_of_bls_under_the_stretched_prior():
    trials = pd.DataFrame({"stimulus": [1600, 1100], "response": 1200})
    found = TrackingBLS(tasks.Empirical([400, 1600]), prior_rate=0.5).log_likelihood(trials)
    stretched = BLS(tasks.Empirical([400 * 2**0.5, 1600 * 2**0.5]))
    assert found[1] == pytest.approx(stretched.log_likelihood(trials)[1], abs=1e-5)


@pytest.mark.parametrize(("rate", "best"), [(0, "BLS"), (0.3, "TrackingBLS")])
def test_the_usual_rivals_tell_whether_the_prior_moves(rate, best):
    run = lb.simulate(TrackingBLS(wm=0.2, wp=0.05, prior_rate=rate), TRIALS, seed=1)
    rivals = {name: model for name, model in usual_models(run).items() if "BLS" in name}
    found = lb.compare(rivals, run, folds=0)
    assert found.attrs["best"] == best
    assert found.log_likelihood[0, 1] >= found.log_likelihood[0, 0] - 1e-6
    assert found.prior_rate.sel(model="TrackingBLS").item() == pytest.approx(rate, abs=0.07)
