import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

from leakybayes.errors import ParameterError
from leakybayes.validation.comparison import random_effects


def test_certain_subjects_give_the_closed_form():
    found = random_effects([[0, -100]] * 7 + [[-100, 0]] * 2)
    assert found.frequency == pytest.approx([8 / 11, 3 / 11])
    assert found.exceedance[0] == pytest.approx(stats.beta(8, 3).sf(0.5), abs=1e-5)
    risk = 0.5**9 / (0.5**9 + special.beta(8, 3))
    assert found.omnibus_risk == pytest.approx(risk)
    assert found.protected_exceedance == pytest.approx((1 - risk) * found.exceedance + risk / 2)


def test_exceedance_agrees_with_sampling():
    found = random_effects(np.repeat(100 * np.eye(3), [6, 4, 1], axis=0))
    winners = np.random.default_rng(0).dirichlet([7, 5, 2], 200_000).argmax(axis=1)
    assert found.exceedance == pytest.approx(np.bincount(winners) / winners.size, abs=0.004)


def test_one_extreme_subject_does_not_carry_the_group():
    assert random_effects([[5, 0]] * 11 + [[0, 10_000]]).protected_exceedance[0] > 0.9


def test_no_evidence_gives_chance():
    found = random_effects(np.zeros((20, 4)))
    assert found.protected_exceedance == pytest.approx([0.25] * 4)
    assert found.omnibus_risk > 0.5


@given(arrays(float, (5, 3), elements=st.floats(-50, 50)), st.floats(-1e4, 1e4))
def test_only_differences_within_a_subject_matter(evidence, shift):
    found = random_effects(evidence).protected_exceedance
    moved = random_effects(evidence[:, ::-1] + shift * np.arange(5)[:, None])
    assert found.sum() == pytest.approx(1)
    assert moved.protected_exceedance[::-1] == pytest.approx(found, abs=1e-5)


def test_missing_evidence_is_refused():
    with pytest.raises(ParameterError, match="table of numbers"):
        random_effects([[0, np.nan]])
