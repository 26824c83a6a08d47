import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from leakybayes.observers.sequences.choice import Choice
from leakybayes.observers.sequences.reaction_time import ReactionTime
from leakybayes.observers.sequences.report import ProbabilityReport
from leakybayes.trials import Trials

CASES = {
    "two choices": (Choice, 2, [2.0, 0.3, -0.5, 0.02]),
    "three choices": (Choice, 3, [2.0, 0.3, -0.5, 0.1, 0.4, 0.02]),
    "report": (ProbabilityReport, 2, [0.1, 0.02, 0.05, 0.1]),
    "time": (ReactionTime, 2, [400, -150, 60, 1.2, 20, 0.05]),
}


def build(kind, count, responses, covariate):
    trials = Trials(pd.DataFrame({kind.column: responses}))
    covariates = {} if covariate is None else {"x": covariate}
    return kind(trials, np.arange(len(trials)) % count, count, covariates)


def drawn(case, size, seed):
    kind, count, values = CASES[case]
    rng, values = np.random.default_rng(seed), np.array(values, float)
    covariate = rng.normal(size=size)
    blank = build(kind, count, np.full(size, np.nan), covariate)
    belief = blank.read(rng.dirichlet(np.full(count, 5), size))
    return build(kind, count, blank.draw(belief, values, rng), covariate), belief, values


@pytest.mark.parametrize("case", CASES)
@settings(max_examples=10)
@given(seed=st.integers(0, 1000))
def test_scores_are_the_derivatives(case, seed):
    model, belief, values = drawn(case, 40, seed)
    change = np.random.default_rng(seed).normal(size=belief.shape)
    rows, step = model.rows(belief, values, [change]), 1e-6
    moves = [(change, 0)] + [(0, axis) for axis in np.eye(values.size)]
    for score, (along, axis) in zip(rows[1:], moves, strict=True):
        above, below = (model.rows(belief + s * along, values + s * axis)[0] for s in (step, -step))
        assert score == pytest.approx((above - below) / (2 * step), rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_draws_follow_the_likelihood(case):
    model, belief, values = drawn(case, 20_000, seed=1)
    scores = model.rows(belief, values)[1:]
    assert np.abs(scores.sum(axis=1) / np.sqrt((scores**2).sum(axis=1))).max() < 3.5


@pytest.mark.parametrize("skew", [0, 2e-5, 0.5, 1.9])
def test_reaction_times_have_the_stated_mean_sd_and_skewness(skew):
    times, tail = np.linspace(250, 900, 30), 60 * (skew / 2) ** (1 / 3)
    sigma = np.sqrt(60**2 - tail**2)
    known = stats.exponnorm(tail / sigma, 400 - tail, sigma) if skew else stats.norm(400, 60)
    assert known.stats("mvs") == pytest.approx((400, 3600, skew))
    found = build(ReactionTime, 2, times, None).rows(np.zeros(30), np.array([400, 0, 60, skew, 0]))
    assert found[0] == pytest.approx(known.logpdf(times), abs=1e-6)


def test_a_covariate_adds_to_the_log_odds():
    model = build(Choice, 2, [0, 1], np.array([-1.0, 2.0]))
    belief = model.read(np.array([[0.5, 0.5], [0.2, 0.8]]))
    chances = model.probabilities(belief, np.array([3, 0.25, 0.5, 0]))
    assert np.log(chances[:, 1] / chances[:, 0]) == pytest.approx([-0.25, 3 * np.log(4) + 1.25])
