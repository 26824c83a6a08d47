import warnings

import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.circuits import BayesCircuit, effective_weights
from leakybayes.errors import LeakyBayesWarning, ParameterError
from leakybayes.validation.measures.sequences import predictions

CIRCUIT = BayesCircuit(alpha=0.9, neurons=1200)
RATE = BayesCircuit(alpha=0.9, level="rate")
TRIALS = lb.tasks.ChangePoint(alpha=0.9, spacing=(320, 700)).sample(40, seed=1)


def error(circuit, trials=TRIALS):
    with warnings.catch_warnings(action="ignore", category=LeakyBayesWarning):
        found = lb.simulate(circuit, trials, seed=1).prediction.values
    return np.sqrt(np.mean((found - predictions(circuit.formula(), trials)) ** 2))


@pytest.mark.parametrize("changes", [{}, {"prior": (3, 1)}, {"alpha": 0}], ids=str)
def test_both_levels_follow_the_flow(changes):
    trials = TRIALS.assign(block=TRIALS.index // 20)
    assert error(RATE.replace(**changes), trials) < 0.001
    assert error(CIRCUIT.replace(**changes), trials) < 0.008


def test_the_engines_agree():
    runs = [lb.simulate(RATE, TRIALS[:2], engine=engine) for engine in ("fast", "brian2")]
    np.testing.assert_allclose(*(run.updated_prediction for run in runs), atol=1e-12)


def test_an_update_pool_fires_only_while_its_outcome_is_shown():
    trials = pd.DataFrame({"outcome": [1, 0], "onset": [0, 1000]})
    run = lb.simulate(CIRCUIT, trials, seed=1, record="spikes")
    spikes = lb.activity.Spikes.of(run)
    for x in (0, 1):
        counts = spikes.select(neurons=f"update{x}").counts("outcome", (0, 900), bin=300)
        fired = counts.sum("neuron").values > 0
        np.testing.assert_array_equal(fired, np.outer(trials["outcome"] == x, [1, 0, 0]))


def test_alpha_is_in_the_weights_and_not_the_read_out():
    networks = [CIRCUIT.replace(alpha=alpha).describe(seed=1) for alpha in (0.7, 0.9)]
    decoders = [network.group("update1").values["decoder_memory1"] for network in networks]
    assert not np.allclose(*decoders, atol=0)
    held = {"held": np.array([0.2])}
    for alpha in (0.7, 0.9):
        assert CIRCUIT.replace(alpha=alpha).decode(held, held)["prediction"][0, 1] == 0.7


@pytest.mark.parametrize("dale", [True, False])
def test_under_dales_law_no_cell_has_outputs_of_both_signs(dale):
    network = CIRCUIT.replace(neurons=201, dimensions=1, dale=dale).describe(seed=1)
    assert sum(group.size for group in network.spiking_groups) == 201
    weights = effective_weights(network)
    for name in ("memory1", "update1"):
        sent = np.hstack([matrix for (source, _), matrix in weights.items() if source == name])
        assert ((sent > 0).any(axis=1) & (sent < 0).any(axis=1)).any() != dale


def test_silence_erases_the_memory():
    trials = pd.DataFrame({"outcome": [1] * 6, "onset": 1500 * np.arange(6)})
    with warnings.catch_warnings(action="ignore", category=LeakyBayesWarning):
        run = lb.simulate(CIRCUIT.silenced(every=6).replace(silence=600), trials, seed=1)
    assert run.prediction[-1, 1] > 0.8
    assert run.updated_prediction[-1, 1] == pytest.approx(0.5, abs=0.05)


def test_solving_the_decoders_again_mends_a_lesion():
    damaged = CIRCUIT.replace(lesion=0.3, damage_at=5)
    assert error(damaged.replace(retune=True)) < 0.012 < error(damaged)


def test_the_rate_level_is_fitted_to_reports():
    trials = lb.tasks.ChangePoint(alpha=0.9).sample(300, seed=2)
    noise = np.random.default_rng(0).normal(0, 0.03, 300)
    reports = predictions(lb.observers.DBM(alpha=0.83), trials)[:, 1] + noise
    fitted = lb.fit(RATE, trials.assign(report=reports))
    assert fitted["alpha"].item() == pytest.approx(0.83, abs=0.015)
    with pytest.raises(ParameterError, match="prior_strength"):
        lb.fit(RATE, trials.assign(report=reports), free=["prior_strength"])
