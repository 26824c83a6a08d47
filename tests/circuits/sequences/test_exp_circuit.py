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


def error_to_exp(circuit, spacing=IRREGULAR, n_trials=60, skip=0):
    trials = ChangePoint(alpha=circuit.alpha, prior=circuit.prior, spacing=spacing).sample(
        n_trials, seed=11
    )
    run = lb.simulate(circuit, trials, seed=11)
    assert run.attrs.get("mean_rate", 0) < 30
    np.testing.assert_allclose(run.prediction.sum("category"), 1)
    formula = EXP(**{name: getattr(circuit, name) for name in EXP.model_fields})
    return rmse(*(r.isel(trial=slice(skip, None)) for r in (run, lb.simulate(formula, trials))))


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
        (0.3, (1, 1), 0.005),
        (0.9, (1, 1), 0.005),
        (0.7, (1, 4), 0.005),
        (0.9, (0.5, 0.2), 0.005),
        (0.9, (1, 2, 3), 0.010),
    ],
)
def test_spiking_circuit_is_near_exp(alpha, prior, limit, dt):
    assert error_to_exp(ExpCircuit(alpha=alpha, prior=prior, dt=dt)) < limit


@pytest.mark.parametrize(("alpha", "limit"), [(0.7, 0.012), (0.9, 0.033)])
def test_optimal_gains_beat_the_papers_formula(alpha, limit):
    trials = ChangePoint(alpha=alpha, spacing=(200, 400)).sample(1500, seed=2)
    exact = lb.simulate(DBM(alpha=alpha), trials)
    run = lb.simulate(ExpCircuit(alpha=alpha, gains="optimal"), trials, seed=2)
    assert rmse(run, exact) < limit < rmse(lb.simulate(EXP(alpha=alpha), trials), exact)


def test_engines_agree_spike_for_spike_without_noise():
    trials = ChangePoint(spacing=(200, 400)).sample(6, seed=1)
    fast, brian = (
        lb.simulate(ExpCircuit(noise=0), trials, seed=1, engine=engine, record="spikes")
        for engine in ("fast", "brian2")
    )
    assert fast.sizes["spike"] > 40_000
    xr.testing.assert_equal(
        fast[["spike_time", "spike_neuron"]], brian[["spike_time", "spike_neuron"]]
    )
    xr.testing.assert_allclose(fast, brian, rtol=1e-9)


def test_engines_agree_statistically_with_noise():
    trials = ChangePoint(spacing=(200, 400)).sample(6, seed=1)
    fast, brian = (
        lb.simulate(ExpCircuit(), trials, seed=1, engine=engine) for engine in ("fast", "brian2")
    )
    assert 0 < rmse(fast, brian) < 0.007
    assert fast.mean_rate == pytest.approx(brian.mean_rate, rel=0.02)


@pytest.mark.filterwarnings("ignore::leakybayes.errors.LeakyBayesWarning")
@pytest.mark.parametrize("level", ["spiking", "rate"])
def test_silence_erases_the_memory(level):
    trials = pd.DataFrame({"outcome": [1] * 8, "onset": 1500 * np.arange(8)})
    run = lb.simulate(ExpCircuit(level=level, silence=750, silence_every=4), trials, seed=1)
    held = run.updated_prediction.sel(category=1).values
    np.testing.assert_allclose(held[[3, 7]], 0.5, atol=0.02)
    assert (held[[2, 6]] > 0.67).all()


@pytest.mark.filterwarnings("ignore::leakybayes.errors.LeakyBayesWarning")
@pytest.mark.parametrize(("level", "limit"), [("spiking", 0.01), ("rate", 1e-9)])
def test_clock_leak_is_right_only_at_its_period(level, limit):
    circuit = ExpCircuit(leak="clock", level=level, prior=(1, 2))
    assert error_to_exp(circuit, REGULAR) < limit
    assert error_to_exp(circuit, IRREGULAR) > 0.04


def test_each_cell_has_one_sign_unless_told_otherwise():
    def mixed_cells(circuit):
        weights = effective_weights(circuit.describe(seed=11))
        rows = [
            np.hstack([matrix for (source, _), matrix in weights.items() if source == name])
            for name in {source for source, _ in weights}
        ]
        assert sum(map(len, rows)) == circuit.neurons
        return sum(((row > 0).any(axis=1) & (row < 0).any(axis=1)).sum() for row in rows)

    assert mixed_cells(ExpCircuit(dale=False)) == 800
    assert mixed_cells(ExpCircuit()) == mixed_cells(ExpCircuit(prior=(1, 2, 3))) == 0
    assert error_to_exp(ExpCircuit(dale=False)) < 0.005


@pytest.mark.filterwarnings("ignore::leakybayes.errors.LeakyBayesWarning")
def test_a_lesion_hurts_a_rate_unit_until_its_weight_is_solved_again():
    assert error_to_exp(ExpCircuit(level="rate", lesion=0.2)) > 0.1
    assert error_to_exp(ExpCircuit(level="rate", lesion=0.2, retune=True)) < 1e-9


def test_surviving_cells_fire_faster_unless_their_weights_are_solved_again():
    trials = ChangePoint().sample(3, seed=1)
    whole, hurt, solved = (
        lb.simulate(ExpCircuit(**harm), trials, seed=1).mean_rate
        for harm in ({}, {"lesion": 0.5}, {"lesion": 0.5, "retune": True})
    )
    assert [hurt, solved] == pytest.approx([whole, whole / 2], rel=0.05)


@pytest.mark.parametrize(
    "harm", [{"lesion": 0.5}, {"mistuning": 0.05}, {"mistuning": -0.05}, {"noise": 0}]
)
def test_feedback_and_self_tuning_absorb_damage(harm):
    assert error_to_exp(ExpCircuit(**harm), skip=20) < 0.006


def test_a_lesion_strikes_at_its_trial_and_lasts_through_restarts():
    trials = ChangePoint().sample(12, seed=1).assign(block=np.repeat([0, 1, 2], 4))
    whole, hurt = (
        lb.simulate(ExpCircuit(lesion=lesion, damage_at=6), trials, seed=1, record="spikes")
        for lesion in (0, 0.5)
    )
    np.testing.assert_array_equal(whole.prediction[:7], hurt.prediction[:7])
    assert 0 < rmse(whole, hurt) < 0.005
    late = hurt.spike_time > hurt.trial_time[6]
    assert np.unique(hurt.spike_neuron[late]).size == 400
    assert np.unique(hurt.spike_neuron[~late]).size == 800


@pytest.mark.parametrize("gain", ["recurrent_gain", "input_gain"])
def test_each_gain_changes_the_spikes_and_not_the_read_out(gain):
    circuits = [ExpCircuit(**{gain: value}) for value in (0.1, 0.4)]
    trials = pd.DataFrame({"outcome": [1] * 6})
    runs = [lb.simulate(circuit, trials, seed=1, record="spikes") for circuit in circuits]
    favoured = [float((run.spike_neuron >= 400).mean()) for run in runs]
    assert favoured[1] > favoured[0] + 0.02
    held = {"held": np.array([0.1])}
    assert [c.decode(held, held)["prediction"][0, 1] for c in circuits] == pytest.approx([0.6] * 2)


def test_a_rate_unit_drifts_by_the_noise_asked_for():
    circuit = ExpCircuit(level="rate", alpha=0, rate_noise=0.01)
    trials = ChangePoint(spacing=(1100, 1100)).sample(1000, seed=1)
    run = lb.simulate(circuit, trials, seed=1)
    assert float(run.prediction[1:, 1].std()) == pytest.approx(0.01, rel=0.07)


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
        (ExpCircuit(mistuning=0.1, self_tuning=False), "saturated"),
        (ExpCircuit(noise=0, feedback=150), "oscillating"),
        (ExpCircuit(lesion=0.8, feedback=0, self_tuning=False), "lost"),
        (ExpCircuit(mistuning=0.1, level="rate"), "lost"),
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
    full = lb.simulate(circuit, trials, seed=5, record=["spikes", "traces", "memory1.v"])
    np.testing.assert_array_equal(plain.prediction, full.prediction)
    assert full["memory1.v"].dims == ("time", "memory1_cell")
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
        ({"outcome": [0, 1], "onset": [500, 0]}, "'onset'.*row 1"),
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
        {"feedback": -1},
        {"period": 300, "leak": "clock", "synapse": 1000},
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
        (ExpCircuit(), "memory0.v", "limit"),
    ],
)
def test_impossible_recordings_are_refused(circuit, record, message):
    with pytest.raises(ParameterError, match=message):
        lb.simulate(circuit, ChangePoint().sample(5000, seed=1), record=record)
