import numpy as np
import pytest

from leakybayes.errors import ParameterError
from leakybayes.observers.sequences.choice import choice_log_probabilities, draw_choices

PREDICTION = np.array([[1, 3, 9], [6, 5, 2]]) / 13


@pytest.mark.parametrize("exponent", [0, 1, 2.5])
def test_choice_probabilities_are_normalised_powers(exponent):
    powers = PREDICTION**exponent
    found = np.exp(choice_log_probabilities(PREDICTION, exponent))
    np.testing.assert_allclose(found, powers / powers.sum(axis=1, keepdims=True))


def test_extreme_exponents_and_predictions_keep_the_likelihood_finite():
    found = choice_log_probabilities(np.array([[0.0, 1.0], [-0.1, 1.1], [0.4, 0.6]]), 1e5)
    assert np.isfinite(found).all()
    np.testing.assert_array_equal(np.exp(found), [[0, 1]] * 3)


def test_choices_follow_the_rule():
    choices = draw_choices(np.tile(PREDICTION[0], (50_000, 1)), 2, np.random.default_rng(1))
    np.testing.assert_allclose(np.bincount(choices) / 50_000, np.array([1, 9, 81]) / 91, atol=0.005)


@pytest.mark.parametrize("exponent", [-1, np.inf, np.nan])
def test_an_impossible_exponent_is_refused(exponent):
    with pytest.raises(ParameterError, match="exponent"):
        choice_log_probabilities(PREDICTION, exponent)
