import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes import tasks
from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers import BLS, RotationObserver
from leakybayes.trials import Trials
from leakybayes.validation.fitting.likelihood import FitOptions
from leakybayes.validation.fitting.timing import TimingLikelihood

RSG, VMR = tasks.ReadySetGo(), tasks.Rotation()
WIDE = tasks.ReadySetGo(tasks.Empirical(np.geomspace(300, 16_000, 9)))


def session(observer, task, n_trials, seed=1):
    run = lb.simulate(observer, task.sample(n_trials, seed=seed), seed=seed)
    return run[["stimulus", "response"]].to_dataframe()


@pytest.mark.parametrize(
    ("observer", "task", "extra"),
    [
        (BLS(RSG.prior, offset=20, lapse=0.05), RSG, ("prior.mean", "prior.sd")),
        (BLS(RSG.prior, lapse=0.05, linear_outside=(600, 900)), RSG, ()),
        (BLS(RSG.prior, lapse=0.05, cost=tasks.CustomCost(lambda r, s: -abs(r - s))), RSG, ()),
        (BLS(lapse=0.05), WIDE, ()),
        (RotationObserver(VMR.prior, lapse=0.05), VMR, ()),
    ],
)
def test_scores_are_the_derivatives_of_the_observers_likelihood(observer, task, extra):
    trials, names = session(observer, task, 60), (*observer.noise_names, "offset", "lapse", *extra)
    likelihood = TimingLikelihood(observer, Trials(trials), FitOptions(free=names))
    values = np.array(
        [getattr(observer.prior if "." in n else observer, n.split(".")[-1]) for n in names]
    )
    log_p, scores = likelihood.with_scores(values)
    np.testing.assert_allclose(log_p, observer.log_likelihood(trials))
    for name, value, score in zip(names, values, scores.T, strict=True):
        step = 0.002 * (abs(value) or 1)
        below, above = (
            observer.replace(**{name: value + s}).log_likelihood(trials) for s in (-step, step)
        )
        np.testing.assert_allclose(
            score, (above - below) / (2 * step), atol=0.01 * abs(score).max()
        )


@pytest.mark.parametrize(
    ("truth", "start", "task"),
    [
        (BLS(RSG.prior, wm=0.2, wp=0.07, offset=-30, lapse=0.03), BLS(RSG.prior), RSG),
        (BLS(WIDE.prior, wm=0.25, wp=0.15, offset=60, lapse=0.03), BLS(), WIDE),
        (RotationObserver(VMR.prior, sigma_m=10, offset=2, lapse=0.03), RotationObserver(), VMR),
    ],
)
def test_parameters_are_recovered(truth, start, task):
    fits = lb.fit(start, session(truth, task, 4000)).squeeze()
    for name in (*truth.noise_names, "offset", "lapse"):
        standard_error = (fits[f"{name}_high"] - fits[f"{name}_low"]) / 3.92
        assert abs(fits[name] - getattr(truth, name)) < 3.5 * standard_error
        assert standard_error < 0.2 * abs(getattr(truth, name))


@pytest.mark.parametrize("wild", [(0, 5000), (5000, 1e6), (-100, 100)])
def test_wild_responses_do_not_move_the_noise(wild):
    clean = pd.concat(
        session(BLS(RSG.prior), RSG, 800, seed).assign(subject=seed) for seed in range(5)
    )
    spoilt = clean.reset_index(drop=True)
    spoilt.loc[::100, "response"] = np.random.default_rng(0).uniform(*wild, 40)
    before, after = (
        lb.fit(BLS(RSG.prior), table)[["wm", "wp"]].to_array() for table in (clean, spoilt)
    )
    assert abs(after / before - 1).max() < 0.05
    unguarded = lb.fit(BLS(RSG.prior), spoilt[:800], free=("wm", "wp", "offset"))
    assert abs(unguarded.wp[0] / before[1, 0] - 1) > 0.05


def test_parameters_left_out_stay_as_set_and_missed_responses_drop_out():
    truth = BLS(RSG.prior, offset=50)
    trials = session(truth, RSG, 300)
    trials.loc[::3, "response"] = np.nan
    fits = lb.fit(truth, trials, free=("wm",))
    expected = np.nansum(truth.replace(wm=fits.wm.item()).log_likelihood(trials))
    assert (fits.log_likelihood.item(), fits.n_trials.item()) == pytest.approx((expected, 200))
    with pytest.raises(ParameterError, match="did you mean 'wm'"):
        lb.fit(truth, trials, free=("w_m",))


def test_responses_in_seconds_are_refused():
    trials = session(BLS(RSG.prior), RSG, 50)
    with pytest.raises(TrialsError, match="both should be in ms"):
        lb.fit(BLS(), trials.assign(response=trials.response / 1000))
