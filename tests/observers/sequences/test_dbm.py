import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, logsumexp, roots_jacobi

import leakybayes as lb
from leakybayes.errors import UnsupportedError
from leakybayes.observers import DBM, FBM, AdaptiveDBM
from leakybayes.observers.sequences import run_lengths
from leakybayes.tasks import ChangePoint


def run(model, outcomes):
    return lb.simulate(model, pd.DataFrame({"outcome": outcomes}))


def by_segments(outcomes, alpha, prior):
    """Predictions from the marginal likelihood of every last segment, in logs, none dropped."""
    prior = np.array(prior, float)
    seen = np.vstack([np.zeros(prior.size), np.eye(prior.size)[outcomes].cumsum(axis=0)])
    with np.errstate(divide="ignore"):
        log_stay, log_change = max(np.log(alpha), -1e4), np.log1p(-alpha)
    log_opening, rows = [0.0], []
    for t in range(1, len(outcomes) + 1):
        posterior = prior + (seen[t] - seen[:t])
        log_weight = (
            np.array(log_opening)
            + np.arange(t)[::-1] * log_stay
            + (gammaln(posterior) - gammaln(prior)).sum(axis=1)
            - (gammaln(posterior.sum(axis=1)) - gammaln(prior.sum()))
        )
        log_evidence = logsumexp(log_weight)
        log_opening.append(log_evidence + log_change)
        mean = np.exp(log_weight - log_evidence) @ (posterior / posterior.sum(axis=1)[:, None])
        rows.append(alpha * mean + (1 - alpha) * prior / prior.sum())
    return np.array(rows)


def test_reference_values(reference):
    for case in reference("dbm")["cases"]:
        result = run(DBM(alpha=case["alpha"], prior=case["prior"]), case["x"])
        np.testing.assert_allclose(result.prediction, case["P"][:-1], rtol=0, atol=1e-13)
        np.testing.assert_allclose(result.updated_prediction, case["P"][1:], rtol=0, atol=1e-13)


@pytest.mark.parametrize("alpha", [0, 1e-9, 0.3, 0.7, 0.95, 0.999, 1 - 1e-12, 1])
@pytest.mark.parametrize(
    "prior", [(1, 1), (1e-6, 0.02), (0.5, 0.5), (200, 50), (0.2, 1, 6), (0.1,) * 8, (1,) * 8]
)
def test_exact_on_changing_and_constant_outcomes(alpha, prior):
    changing = ChangePoint(alpha=0.9, prior=(1,) * len(prior)).sample(120, seed=1).outcome
    outcomes = np.r_[changing, [0] * 200, changing[:30], [1] * 50]
    result = run(DBM(alpha=alpha, prior=prior), outcomes).updated_prediction
    np.testing.assert_allclose(result, by_segments(outcomes, alpha, prior), rtol=0, atol=1e-10)


def test_a_run_of_negligible_weight_revives():
    """The first run falls below 1e-30 under this strong prior, and later takes over."""
    outcomes, prior = np.ones(1800, int), (400, 400)
    result = run(DBM(alpha=0.7, prior=prior), outcomes).updated_prediction.values
    assert result[-1, 1] > 0.55
    np.testing.assert_allclose(result, by_segments(outcomes, 0.7, prior), rtol=0, atol=1e-10)


@pytest.mark.parametrize(("alpha", "prior"), [(0.7, (1, 1)), (0.9, (0.5, 2)), (0.99, (2, 3))])
def test_long_sequences_agree_with_quadrature_over_gamma(alpha, prior):
    drawn = ChangePoint(alpha=alpha, prior=prior).sample(4000, seed=2).outcome
    outcomes = np.r_[drawn, [1] * 3000, drawn[:1000]]
    nodes, weights = roots_jacobi(400, prior[0] - 1, prior[1] - 1)
    gamma, fresh = (nodes + 1) / 2, weights / weights.sum()
    belief, rows = fresh, []
    for x in outcomes:
        p, likelihood = belief @ gamma, gamma if x else 1 - gamma
        changed = (1 - alpha) * (fresh @ likelihood) / (belief @ likelihood)
        rows.append((p, belief @ (gamma - p) ** 2 / (p * (1 - p)), changed))
        belief = alpha * belief * likelihood / (belief @ likelihood) + (1 - alpha) * fresh
    p, gain, changed = np.array(rows).T
    result = run(DBM(alpha=alpha, prior=prior), outcomes)
    np.testing.assert_allclose(result.prediction[:, 1], p, rtol=0, atol=1e-10)
    np.testing.assert_allclose(result.learning_rate, gain, rtol=0, atol=1e-10)
    np.testing.assert_allclose(result.change_probability, [1, *changed[1:]], rtol=0, atol=1e-10)


@given(
    st.floats(0, 1),
    st.lists(st.floats(0.01, 50), min_size=3, max_size=3),
    st.lists(st.integers(0, 2), min_size=1, max_size=80),
)
def test_dbm_is_a_delta_rule_at_its_own_learning_rate(alpha, prior, outcomes):
    model = DBM(alpha=alpha, prior=prior)
    result, seen = run(model, outcomes), (np.arange(len(outcomes)), outcomes)
    p, gain = result.prediction.values[seen], result.learning_rate.values
    expected = (1 - alpha) * model.prior_mean[outcomes] + alpha * (p + gain * (1 - p))
    np.testing.assert_allclose(result.updated_prediction.values[seen], expected, atol=1e-12)
    np.testing.assert_allclose(result.prediction.sum("category"), 1, atol=1e-12)
    assert ((gain > 0) & (gain < 1)).all()


def test_fbm_counts_and_is_the_dbm_that_never_changes():
    outcomes = ChangePoint(alpha=1, prior=(1, 1, 1)).sample(300_000, seed=1).outcome
    counted = np.eye(3)[outcomes].cumsum(axis=0) + np.array([0.5, 1, 2])
    for model in FBM(prior=(0.5, 1, 2)), DBM(alpha=1, prior=(0.5, 1, 2)):
        result = run(model, outcomes)
        expected = counted / counted.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(result.updated_prediction, expected, rtol=1e-13)
        np.testing.assert_allclose(result.learning_rate, 1 / counted.sum(axis=1))
        assert result.change_probability.values.nonzero()[0].tolist() == [0]


def test_work_resumed_for_the_progress_bar_loses_nothing():
    outcomes, steps = np.ones(40_000, np.int64), []
    beliefs = run_lengths.infer(outcomes, np.array([0, 40_000]), 0.8, np.ones(2), steps.append)
    assert len(steps) > 1
    assert sum(steps) == outcomes.size
    assert np.ptp(beliefs.after[5000:, 1]) < 1e-12


def test_what_cannot_be_exact_is_refused():
    with pytest.raises(UnsupportedError, match=r"row \d+: the prior is so strong"):
        run(DBM(alpha=0.7, prior=(1e4, 1e4)), [1] * 50_000)


def test_too_long_a_memory_is_refused(monkeypatch):
    monkeypatch.setattr(run_lengths, "MAX_RUNS", 1000)
    run(DBM(alpha=0.99), [1] * 1000)
    with pytest.raises(UnsupportedError, match="row 1024: more than 1,000 past trials"):
        run(DBM(alpha=0.99), [1] * 2000)


def test_adaptive_dbm_agrees_with_a_sum_over_every_pattern_of_changes():
    alphas, prior, outcomes = np.array([0, 0.4, 0.9, 1]), np.array([0.5, 1, 2]), [2, 2, 0, 0, 0, 1]

    def joint(sequence):
        total = 0
        for changes in itertools.product([False, True], repeat=len(sequence) - 1):
            p = alphas ** changes.count(False) * (1 - alphas) ** changes.count(True)
            for x, change in zip(sequence, (True, *changes), strict=True):
                if change:
                    counts = prior.copy()
                p = p * counts[x] / counts.sum()
                counts[x] += 1
            total = total + p
        return total

    result = run(AdaptiveDBM(alphas=alphas, prior=prior), outcomes)
    for t in range(len(outcomes)):
        ahead = np.array([joint([*outcomes[:t], k]) for k in range(3)])
        ahead /= ahead.sum()
        mean = ahead.sum(axis=0) @ alphas
        np.testing.assert_allclose(result.prediction[t], ahead.sum(axis=1))
        np.testing.assert_allclose(result.alpha[t], mean)
        np.testing.assert_allclose(result.alpha_sd[t] ** 2, ahead.sum(0) @ (alphas - mean) ** 2)


@pytest.mark.parametrize("alpha", [0.3, 0.9])
def test_adaptive_dbm_finds_alpha_and_then_predicts_as_the_dbm(alpha):
    trials = ChangePoint(alpha=alpha).sample(20_000, seed=1)
    result, known = lb.simulate(AdaptiveDBM(), trials), lb.simulate(DBM(alpha=alpha), trials)
    assert abs(result.alpha[-1] - alpha) < 3 * result.alpha_sd[-1] < 0.07
    assert abs(result.prediction - known.prediction)[-1000:].mean() < 0.01
