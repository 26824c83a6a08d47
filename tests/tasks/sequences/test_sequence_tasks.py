import numpy as np
import pandas as pd
import pytest

from leakybayes.errors import ParameterError
from leakybayes.tasks import ChangePoint, ChangingVolatility, VisualSearch


@pytest.mark.parametrize("prior", [(1, 1), (0.2, 0.5, 1.3)])
def test_change_point_outcomes_have_the_models_mean_and_autocorrelation(prior):
    trials = ChangePoint(alpha=0.8, prior=prior).sample(200_000, seed=1)
    np.testing.assert_allclose(
        np.bincount(trials.outcome) / len(trials), np.array(prior) / sum(prior), atol=0.007
    )
    for lag in 1, 2, 5:
        correlation = (trials.outcome == 1).astype(float).autocorr(lag)
        assert correlation == pytest.approx(0.8**lag / (sum(prior) + 1), abs=0.01)


def test_probabilities_move_exactly_at_the_marked_changes():
    trials = ChangePoint().sample(1000, seed=1)
    np.testing.assert_array_equal(trials.p_true_1.diff() != 0, trials.change)
    assert ChangePoint(alpha=0).sample(50, seed=1).change.all()
    assert ChangePoint(alpha=1).sample(50, seed=1).change.sum() == 1


def test_a_tiny_prior_gives_valid_probabilities():
    trials = ChangePoint(prior=(1e-4,) * 3).sample(5000, seed=1)
    np.testing.assert_allclose(trials.filter(like="p_true").sum(axis=1), 1)
    assert set(trials.outcome) == {0, 1, 2}


def test_onsets_fill_the_spacing():
    gaps = np.diff(ChangePoint(spacing=(500, 3000)).sample(2000, seed=1).onset)
    assert 500 <= gaps.min() < 520
    assert 2980 < gaps.max() <= 3000


def test_volatility_follows_the_stretches():
    trials = ChangingVolatility(alphas=(0.3, 0.9), stretch=10_000).sample(30_000, seed=1)
    stayed = 1 - trials.change.to_numpy().reshape(3, -1).mean(axis=1)
    np.testing.assert_allclose(stayed, [0.3, 0.9, 0.3], atol=0.015)
    np.testing.assert_array_equal(trials.alpha_true, np.repeat([0.3, 0.9, 0.3], 10_000))


def test_visual_search_gives_each_subject_every_layout_in_an_order_of_their_own():
    trials = VisualSearch(subjects=11).sample(1080, seed=1)
    blocks = trials.groupby(["subject", "block"]).layout
    assert (blocks.size() == 90).all()
    assert (blocks.nunique() == 1).all()
    rounds = blocks.first().to_numpy().reshape(22, 6)
    assert all(len(set(layouts)) == 6 for layouts in rounds)
    assert len({tuple(layouts) for layouts in rounds}) > 15


def test_visual_search_targets_follow_their_layout():
    trials = VisualSearch().sample(54_000, seed=1)
    for layout, rows in trials.groupby("layout"):
        expected = np.array(layout.split(":"), float) / 13
        np.testing.assert_allclose(np.bincount(rows.outcome) / len(rows), expected, atol=0.02)
        np.testing.assert_allclose(rows.filter(like="p_true").mean(), expected)


@pytest.mark.parametrize("task", [ChangePoint(), ChangingVolatility(), VisualSearch()])
def test_a_stored_seed_repeats_the_trials(task):
    trials = task.sample(100)
    pd.testing.assert_frame_equal(task.sample(100, seed=trials.attrs["seed"]), trials)
    assert len(task.sample(1)) == 1


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: ChangePoint(alpha=2), "alpha"),
        (lambda: ChangePoint(spacing=(3000, 500)), "spacing"),
        (lambda: ChangingVolatility(alphas=(0.5, -1)), "alphas"),
        (lambda: ChangingVolatility(stretch=0), "stretch"),
        (lambda: VisualSearch(odds=(1, 0)), "odds"),
        (lambda: VisualSearch(subjects=10**6).sample(540), "subjects"),
    ],
)
def test_an_impossible_parameter_is_named(make, named):
    with pytest.raises(ParameterError, match=named):
        make()
