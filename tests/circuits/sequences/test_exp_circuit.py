import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.circuits import ExpCircuit, Neuron, effective_weights
from leakybayes.errors import LeakyBayesWarning, ParameterError, TrialsError
from leakybayes.observers import DBM, EXP
from leakybayes.tasks import ChangePoint

IRREGULAR = (500, 3000)
REGULAR = (1000, 1000)


def rmse(one, other):
    return float(np.sqrt(((one.prediction - other.prediction) ** 2).mean()))


def error_to_exp(circuit, spacing=IRREGULAR, n_trials=150):
    trials = ChangePoint(alpha=circuit.alpha, prior=circuit.prior, spacing=spacing).sample(
        n_trials, seed=11
    )
    run = lb.simulate(circuit, trials, seed=11)
    assert run.attrs.get("mean_rate", 0) < 40
    np.testing.assert_allclose(run.prediction.sum("category"), 1)
    formula = EXP(**{name: getattr(circuit, name) for name in EXP.model_fields})
    return rmse(run, lb.simulate(formula, trials))


@given(
    alpha=st.floats(0, 0.99),
    prior=st.lists(st.floats(0.05, 20), min_size=2, max_size=3),
    gains=st.sampled_from(["paper", "optimal"]),
    dt=st.sampled_from([0.3, 1, 2]),
)
def test_rate_circuit_is_exp(alpha, prior, gains, dt):
    circuit = ExpCircuit(level="rate", alpha=alpha, prior=prior, gains=gains, dt=dt)
    assert error_to_exp(circuit, n_trials=40) < 1e-9


@pytest.mark.parametrize("dt", [1, 0.5])
@pytest.mark.parametrize(
    ("alpha", "prior", "limit"),
    [
        (0.3, (1, 1), 0.010),
        (0.9, (1, 1), 0.010),
        (0.7, (1, 4), 0.010),
        (0.9, (0.5, 0.2), 0.010),
        (0.9, (1, 2, 3), 0.015),
        (0.9, (1, 1, 1, 1), 0.015),
    ],
)
def test_spiking_circuit_is_near_exp(alpha, prior, limit, dt):
    assert error_to_exp(ExpCircuit(alpha=alpha, prior=prior, dt=dt)) < limit


@pytest.mark.parametrize(("alpha", "limit"), [(0.7, 0.013), (0.9, 0.033)])
def test_optimal_gains_beat_the_papers_formula(alpha, limit):
    trials = ChangePoint(alpha=alpha).sample(1500, seed=2)
    exact = lb.simulate(DBM(alpha=alpha), trials)
    run = lb.simulate(ExpCircuit(alpha=alpha, gains="optimal"), trials, seed=2)
    assert rmse(run, exact) < limit < rmse(lb.simulate(EXP(alpha=alpha), trials), exact)


def test_engines_agree_spike_for_spike_without_noise():
    trials = ChangePoint(spacing=(200, 400)).sample(14, seed=1)
    fast, brian = (
        lb.simulate(ExpCircuit(noise=0), trials, seed=1, engine=engine, record="spikes")
        for engine in ("fast", "brian2")
    )
    assert fast.sizes["spike"] > 100_000
    xr.testing.assert_equal(
        fast[["spike_time", "spike_neuron"]], brian[["spike_time", "spike_neuron"]]
    )
    xr.testing.assert_allclose(fast, brian, rtol=1e-9)


def test_engines_agree_statistically_with_noise():
    trials = ChangePoint(spacing=(200, 400)).sample(12, seed=1)
    fast, brian = (
        lb.simulate(ExpCircuit(), trials, seed=1, engine=engine) for engine in ("fast", "brian2")
    )
    assert 0 < rmse(fast, brian) < 0.007
    assert fast.mean_rate == pytest.approx(brian.mean_rate, rel=0.02)


@pytest.mark.parametrize("level", ["spiking", "rate"])
def test_silence_erases_the_memory(level):
    trials = pd.DataFrame({"outcome": [1] * 8})
    run = lb.simulate(ExpCircuit(level=level, silence=500, silence_every=4), trials, seed=1)
    held = run.updated_prediction.sel(category=1).values
    np.testing.assert_allclose(held[[3, 7]], 0.5, atol=0.02)
    assert (held[[2, 6]] > 0.67).all()


@pytest.mark.filterwarnings("ignore::leakybayes.errors.LeakyBayesWarning")
@pytest.mark.parametrize(("level", "limit"), [("spiking", 0.01), ("rate", 1e-9)])
def test_clock_leak_is_right_only_at_its_period(level, limit):
    circuit = ExpCircuit(leak="clock", level=level, prior=(1, 2))
    assert error_to_exp(circuit, REGULAR) < limit
    assert error_to_exp(circuit, IRREGULAR) > 0.04


@pytest.mark.parametrize(("leak", "spacing"), [("gated", IRREGULAR), ("clock", REGULAR)])
def test_dale_circuit_has_one_sign_for_each_cell_and_still_works(leak, spacing):
    def mixed_cells(circuit):
        weights = effective_weights(circuit.describe(seed=11))
        rows = [
            np.hstack([matrix for (source, _), matrix in weights.items() if source == name])
            for name in {source for source, _ in weights}
        ]
        assert sum(map(len, rows)) == circuit.neurons
        return sum(((row > 0).any(axis=1) & (row < 0).any(axis=1)).sum() for row in rows)

    assert mixed_cells(ExpCircuit(leak=leak)) > 700
    assert mixed_cells(ExpCircuit(leak=leak, dale=True)) == 0
    assert error_to_exp(ExpCircuit(leak=leak, dale=True), spacing) < 0.015


@pytest.mark.parametrize("level", ["spiking", "rate"])
def test_a_lesion_hurts_until_the_weights_are_solved_again(level):
    assert error_to_exp(ExpCircuit(level=level, lesion=0.2)) > 0.1
    assert error_to_exp(ExpCircuit(level=level, lesion=0.2, retune=True)) < 0.01


class Adapting(ExpCircuit):
    @property
    def neuron(self):
        return Neuron(
            """dv/dt = (current - a - v) / (20*ms) + 0.1 * xi / sqrt(10*ms) : 1 (unless refractory)
            da/dt = -a / (30*ms) : 1""",
            reset="v = 0; a += 0.1",
        )


def test_a_users_own_neuron_is_tuned_like_the_built_in_one():
    assert error_to_exp(Adapting()) < 0.010


class Comatose(ExpCircuit):
    def stimulus(self, outcomes, onsets):
        return super().stimulus(outcomes, onsets) | {"silence": lb.circuits.Steps([0], [1])}


@pytest.mark.parametrize(
    ("circuit", "fault"),
    [
        (ExpCircuit(mistuning=0.1), "saturated"),
        (ExpCircuit(mistuning=0.1, level="rate"), "saturated"),
        (ExpCircuit(mistuning=1, level="rate", synapse=20), "diverged"),
        (Comatose(), "silent"),
        (ExpCircuit(recurrent_gain=0.8, input_gain=0.8, level="rate"), "leave 0 to 1"),
    ],
)
def test_a_failing_circuit_says_so(circuit, fault):
    with pytest.warns(LeakyBayesWarning, match=fault):
        run = lb.simulate(circuit, ChangePoint().sample(30, seed=1), seed=1)
    assert fault in run.status


def test_noise_cannot_take_a_prediction_below_zero():
    run = lb.simulate(ExpCircuit(alpha=1), pd.DataFrame({"outcome": [1] * 40}), seed=1)
    assert run.status == "ok"
    assert 0 <= run.prediction.min() < 0.01


def test_one_seed_gives_one_result_whatever_is_recorded():
    trials, circuit = ChangePoint().sample(12, seed=1), ExpCircuit(neurons=203)
    plain = lb.simulate(circuit, trials, seed=5)
    full = lb.simulate(circuit, trials, seed=5, record=["spikes", "traces", "error.v"])
    np.testing.assert_array_equal(plain.prediction, full.prediction)
    assert full["error.v"].dims == ("time", "error_cell")
    in_trials = (full.spike_time >= full.trial_time[0]).sum()
    assert in_trials == pytest.approx(plain.mean_rate * 203 * 12)
    assert rmse(plain, lb.simulate(circuit, trials, seed=6)) > 0


def test_each_block_starts_from_the_prior():
    trials = pd.DataFrame(
        {"outcome": 1, "block": np.repeat([1, 2], 5), "onset": np.arange(10) % 5 * 700 + 1e9}
    )
    held = lb.simulate(ExpCircuit(prior=(3, 1)), trials, seed=1).prediction.sel(category=1)
    np.testing.assert_allclose(held[[0, 5]], 0.25, atol=0.01)
    assert held[4] > 0.4


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ({"outcome": [0, 2]}, "'outcome', row 1.*0 to 1"),
        ({"outcome": [0, 1, 1], "onset": [0, 1000, 1100]}, "'onset', row 2.*150 ms"),
        ({"outcome": [0, 1], "onset": [500, 0]}, "'onset', row 1"),
        ({"outcome": [0, 1], "onset": [0, 1e12]}, "1 hour"),
    ],
)
def test_bad_trials_name_column_and_row(trials, message):
    with pytest.raises(TrialsError, match=message):
        lb.simulate(ExpCircuit(), pd.DataFrame(trials))


@pytest.mark.parametrize(
    "parameters",
    [
        {"neurons": 5},
        {"neurons": 60, "prior": (1, 1, 1, 1)},
        {"prior": (1,) * 17},
        {"noise": -1},
        {"dale": True, "level": "rate"},
        {"leak": "clock", "alpha": 0},
        {"nuerons": 100},
    ],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ParameterError, match=next(iter(parameters))):
        ExpCircuit(**parameters)


@pytest.mark.parametrize(
    ("circuit", "record", "message"),
    [
        (ExpCircuit(), "spike", "did you mean 'spikes'"),
        (ExpCircuit(level="rate"), "spikes", "no spikes"),
        (ExpCircuit(), "memory.v", "limit"),
    ],
)
def test_impossible_recordings_are_refused(circuit, record, message):
    with pytest.raises(ParameterError, match=message):
        lb.simulate(circuit, ChangePoint().sample(5000, seed=1), record=record)
