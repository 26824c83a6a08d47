import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.circuits import AdaptiveCircuit, Neuron, effective_weights
from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.observers import AdaptiveEXP
from leakybayes.tasks import ChangePoint

IRREGULAR = (500, 3000)
both_rules = pytest.mark.parametrize("gains", ["paper", "optimal"])


def with_its_rule(circuit, trials):
    rule = AdaptiveEXP(**{name: getattr(circuit, name) for name in AdaptiveEXP.model_fields})
    return lb.simulate(circuit, trials, seed=11), lb.simulate(rule, trials)


def rms(difference):
    return float(np.sqrt((difference**2).mean()))


@given(
    alpha=st.floats(0, 0.99),
    counts=st.tuples(*[st.floats(0.05, 20)] * 3),
    case=st.sampled_from([("paper", 2), ("optimal", 2), ("optimal", 3)]),
    learning_rate=st.floats(0, 0.5),
    dt=st.sampled_from([0.3, 1, 1.9]),
)
def test_rate_circuit_is_its_rule(alpha, counts, case, learning_rate, dt):
    gains, prior = case[0], counts[: case[1]]
    circuit = AdaptiveCircuit(
        level="rate", alpha=alpha, prior=prior, gains=gains, learning_rate=learning_rate, dt=dt
    )
    task = ChangePoint(alpha=0.9, prior=prior, spacing=(circuit.least_gap, circuit.least_gap + 20))
    run, rule = with_its_rule(circuit, task.sample(40, seed=11))
    for name in ("alpha", "prediction", "updated_prediction", "eligibility"):
        np.testing.assert_allclose(run[name], rule[name], atol=1e-7)


@pytest.mark.parametrize(
    ("gains", "prior", "changes"),
    [
        ("paper", (1, 1), {"lesion": 0.2, "damage_at": 50}),
        ("paper", (0.5, 1.5), {"dt": 0.5}),
        ("optimal", (1, 1), {"lesion": 0.2, "damage_at": 50}),
        ("optimal", (1, 1), {"lesion": 0.2, "retune": True}),
        ("optimal", (2, 1, 0.5), {}),
    ],
)
def test_spiking_circuit_follows_its_rule_at_irregular_onsets(gains, prior, changes):
    circuit = AdaptiveCircuit(alpha=0.3, gains=gains, prior=prior, learning_rate=0.2, **changes)
    trials = ChangePoint(spacing=IRREGULAR).sample(200, seed=11)
    run, rule = with_its_rule(circuit, trials.assign(outcome=trials.index // 5 % len(prior)))
    assert rms(rule.alpha - circuit.alpha) > 0.1
    assert rms(run.alpha - rule.alpha) < 0.05
    assert rms(run.prediction - rule.prediction) < 0.015
    np.testing.assert_allclose(run.prediction.sum("category"), 1)
    np.testing.assert_allclose(run.eligibility.sum("category"), 0, atol=1e-12)


@both_rules
@pytest.mark.parametrize("learning_rate", [0.05, 100])
def test_extreme_outcomes_reach_the_bounds_of_alpha_without_a_fault(gains, learning_rate):
    circuit = AdaptiveCircuit(alpha=0.3, gains=gains, learning_rate=learning_rate)
    outcomes = np.r_[np.tile([1, 0], 100), np.repeat([1, 0, 1, 0], [400, 40, 40, 40])]
    onsets = circuit.least_gap * np.arange(outcomes.size)
    trials = pd.DataFrame({"outcome": outcomes, "onset": onsets})
    run = lb.simulate(circuit, trials, seed=11)
    assert (run.alpha.min(), run.alpha.max()) == pytest.approx((0, 0.99))
    assert run.attrs["status"] == "ok"
    assert run.firing_rate.max() < 20


def test_engines_agree_spike_for_spike_while_alpha_changes():
    circuit = AdaptiveCircuit(gains="optimal", noise=0, learning_rate=0.5)
    trials = pd.DataFrame({"outcome": [1, 1, 0], "onset": [0, 250, 560]})
    fast, brian = (
        lb.simulate(circuit, trials, seed=11, engine=engine, record="spikes")
        for engine in ("fast", "brian2")
    )
    assert fast.sizes["spike"] > 20_000
    assert fast.alpha[-1] > circuit.alpha + 0.01
    np.testing.assert_array_equal(fast.spike_time, brian.spike_time)
    np.testing.assert_array_equal(fast.spike_neuron, brian.spike_neuron)
    np.testing.assert_allclose(fast.alpha, brian.alpha, atol=1e-12)


def test_rate_circuit_runs_on_brian2():
    circuit = AdaptiveCircuit(level="rate", gains="optimal", learning_rate=0.5, dt=2)
    trials = pd.DataFrame({"outcome": [1, 1, 0], "onset": [0, 250, 560]})
    brian = lb.simulate(circuit, trials, seed=11, engine="brian2")
    _, rule = with_its_rule(circuit, trials)
    np.testing.assert_allclose(brian.updated_prediction, rule.updated_prediction, atol=1e-12)


@both_rules
def test_silence_erases_the_eligibility_and_so_stops_learning(gains):
    circuit = AdaptiveCircuit(alpha=0.3, gains=gains, learning_rate=0.1, silence=700)
    with pytest.warns(LeakyBayesWarning, match="lost"):
        run, rule = with_its_rule(circuit, ChangePoint(alpha=0.95).sample(150, seed=11))
    assert rule.alpha[-1] > 0.5
    assert abs(run.alpha - 0.3).max() < 0.02
    assert abs(run.prediction - 0.5).max() < 0.02


def test_alpha_changes_only_through_the_error_cells():
    circuit = AdaptiveCircuit(alpha=0.3, learning_rate=0.5)
    simulator = lb.circuits.start(circuit.describe(11), seed=11)
    inputs = circuit.stimulus(np.ones(5), 100 + 500 * np.arange(5))
    simulator.run(2600, inputs)
    assert simulator["synapse.alpha"] > 0.4
    simulator.restart()
    simulator["error0.alive"] = simulator["error1.alive"] = 0
    simulator.run(2600, inputs)
    assert simulator["synapse.alpha"] == 0.3


def test_every_weight_between_cells_is_inhibitory():
    weights = effective_weights(AdaptiveCircuit(neurons=100).describe(11))
    assert ("eligibility0", "eligibility1") in weights
    assert max(matrix.max() for matrix in weights.values()) < 0


@both_rules
def test_each_block_starts_afresh(gains):
    circuit = AdaptiveCircuit(level="rate", gains=gains, learning_rate=0.3)
    trials = pd.DataFrame({"outcome": [1] * 20, "block": [0] * 10 + [1] * 10})
    alpha = lb.simulate(circuit, trials, seed=11).alpha.values
    assert alpha[9] > alpha[0]
    np.testing.assert_array_equal(alpha[:10], alpha[10:])


def test_the_seed_fixes_the_result_whatever_is_recorded(tmp_path):
    trials = ChangePoint().sample(10, seed=11)
    plain = lb.simulate(AdaptiveCircuit(), trials, seed=11)
    record = ["spikes", "traces", "synapse.alpha"]
    recorded = lb.simulate(AdaptiveCircuit(), trials, seed=11, record=record)
    xr.testing.assert_equal(plain, recorded[list(plain.data_vars)])
    assert not plain.alpha.equals(lb.simulate(AdaptiveCircuit(), trials, seed=12).alpha)
    lb.save(recorded, tmp_path / "run.nc")


class Altered(AdaptiveCircuit):
    """Once its tuning has been measured, an eligibility pool gets other values."""

    name: str
    factor: float

    def describe(self, seed):
        network = super().describe(seed)
        values = network.group("eligibility1").values
        values[self.name] = values[self.name] * self.factor
        return network


@pytest.mark.parametrize(
    ("name", "factor", "fault"),
    [("tonic", 1.5, "saturated"), ("tau", 1e9, "silent"), ("tau", 0, "diverged")],
)
def test_a_broken_circuit_reports_its_fault(name, factor, fault):
    with pytest.warns(LeakyBayesWarning, match=fault):
        run = lb.simulate(
            Altered(name=name, factor=factor), ChangePoint().sample(5, seed=1), seed=1
        )
    assert fault in run.attrs["status"]


def test_a_neuron_of_ones_own_learns_too():
    class Brisk(AdaptiveCircuit):
        @property
        def neuron(self):
            return Neuron(super().neuron.equations, values={"tau": 10, "noise": self.noise})

    trials = ChangePoint(alpha=0.95).sample(150, seed=11)
    run, rule = with_its_rule(Brisk(alpha=0.3, learning_rate=0.1), trials)
    assert rms(run.alpha - rule.alpha) < 0.05 < rms(rule.alpha - 0.3)


def test_impossible_requests_name_their_cause():
    with pytest.raises(TrialsError, match="250 ms"):
        lb.simulate(AdaptiveCircuit(gains="optimal"), ChangePoint(spacing=(249, 249)).sample(3))
    with pytest.raises(ParameterError, match="alpha"):
        AdaptiveCircuit(alpha=1)
