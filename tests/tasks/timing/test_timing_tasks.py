import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leakybayes import tasks
from leakybayes.catalog import from_plain, to_plain
from leakybayes.errors import ParameterError, TrialsError, UnsupportedError
from leakybayes.tasks.timing import payoffs

PRIORS = [
    (tasks.Gaussian(750, 100), 750, 100),
    (tasks.Gaussian(750, 100, truncate=1), 750, 53.956009),
    (tasks.Uniform(500, 1100), 800, 600 / 12**0.5),
    (tasks.Mixture([1, 1], [600, 1000], [30, 30]), 800, np.hypot(200, 30)),
    (tasks.Empirical([600, 900, 5000], [2, 1, 0]), 700, 20_000**0.5),
]
METAMER = tasks.ReadySetGo(
    tasks.Gaussian(1100, 150), tasks.QuadraticCost(-150, scale=0.5, truncate=True)
)


@pytest.mark.parametrize(("prior", "mean", "sd"), PRIORS)
def test_quadrature_masses_and_draws_have_the_priors_moments(prior, mean, sd):
    assert prior.moments() == pytest.approx((mean, sd), rel=1e-7)
    stimuli, weights = prior.quadrature(0.05, relative=True)
    assert weights @ stimuli == pytest.approx(mean, rel=1e-7)
    grid = np.linspace(*prior.support, 1000)
    assert prior.masses(grid) @ grid == pytest.approx(mean, rel=1e-6)
    drawn = prior.draw(40_000, np.random.default_rng(0))
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, sd), rel=0.02)
    assert from_plain(json.loads(json.dumps(to_plain(prior)))) == prior


@pytest.mark.parametrize("prior", [prior for prior, _, _ in PRIORS[:4]])
def test_densities_integrate_to_one(prior):
    grid = np.linspace(*prior.support, 5001)
    assert np.trapezoid(prior.density(grid), grid) == pytest.approx(1, abs=1e-6)


def test_many_stimuli_shrink_to_a_few_without_changing_an_average():
    values = np.random.default_rng(1).lognormal(7, 0.5, 100_000)
    stimuli, weights = tasks.Empirical(values).quadrature(0.15, relative=True)
    bump = lambda x: np.exp(-0.5 * (np.log(x / 1000) / 0.15) ** 2)  # noqa: E731
    assert len(stimuli) < 600
    assert weights @ bump(stimuli) == pytest.approx(bump(values).mean(), rel=1e-6)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tasks.Uniform(900, 500), "low should be below high"),
        (lambda: tasks.Gaussian(750, 0), "sd"),
        (lambda: tasks.Mixture([1], [1, 2], [1]), "each component"),
        (lambda: tasks.Mixture([-1, 2], [1, 2], [1, 1]), "weights"),
        (lambda: tasks.Empirical([]), "values"),
        (lambda: tasks.Empirical([1, np.nan]), "finite"),
        (lambda: tasks.ReadySetGo(tasks.Gaussian(-12, 7)), "above 0"),
        (lambda: tasks.MetamerSchedule(tasks.Rotation(), METAMER), "same kind"),
        (lambda: tasks.MetamerSchedule(tasks.ReadySetGo(), METAMER).sample(100), "switch_after"),
        (
            lambda: tasks.CustomCost(lambda response, stimulus: 1.0).reward([1, 2], 1),
            "each response",
        ),
    ],
)
def test_impossible_parameters_are_named(build, message):
    with pytest.raises(ParameterError, match=message):
        build()


def test_intervals_are_never_negative():
    assert tasks.ReadySetGo(tasks.Gaussian(100, 200)).sample(2000, seed=1).stimulus.min() > 0


@given(st.floats(-1500, 1500), st.floats(10, 600), st.booleans())
def test_expected_quadratic_reward_matches_a_sum_over_responses(error, sd, truncate):
    cost = tasks.QuadraticCost(-150, scale=0.7, truncate=truncate)
    summed = tasks.CustomCost(cost.reward)
    arguments = np.array(800 + error), np.array(sd), np.array(800.0)
    assert cost.expected(*arguments) == pytest.approx(summed.expected(*arguments), abs=0.01)


def test_schedule_alternates_its_covert_switch():
    trials = tasks.MetamerSchedule(tasks.ReadySetGo(), METAMER, subjects=2).sample(300, seed=1)
    for (_, session), own in trials.groupby(["subject", "session"]):
        shifts = {1: (0, 0), 2: (0, -150), 3: (-150, 0), 4: (0, -150), 5: (-150, 0)}[session]
        assert own.cost_shift.tolist() == [shifts[0]] * 170 + [shifts[1]] * 130
    means = trials.groupby("condition").stimulus.mean()
    assert means.to_dict() == pytest.approx({"original": 750, "metamer": 1100}, abs=15)


def test_a_table_pays_what_its_cost_pays():
    trials, responses = METAMER.sample(50, seed=1), np.linspace(0, 4000, 50)
    paid = payoffs(trials).reward(responses)
    np.testing.assert_allclose(paid, METAMER.cost.reward(responses, trials.stimulus))
    assert paid.min() == 0
    assert payoffs(trials).reward(np.nan, 3) == 0


def test_a_table_that_cannot_pay_says_why():
    with pytest.raises(UnsupportedError, match="CustomCost"):
        payoffs(tasks.ReadySetGo(cost=tasks.CustomCost(np.subtract)).sample(5))
    with pytest.raises(TrialsError, match="'reward_curvature', row 1"):
        payoffs(pd.DataFrame({"stimulus": [1, 2], "reward_curvature": [1, -1]}))
