import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.circuits import PolicyCircuit, TimingCircuit
from leakybayes.observers import BLS
from leakybayes.tasks import ReadySetGo, Uniform

FIXED = TimingCircuit(dt=2, prior_rate=0, cost_rate=0)
PRIOR = Uniform(400, 800)


def steady(circuit, count=12, **options):
    return lb.simulate(circuit, pd.DataFrame({"stimulus": [500] * count}), seed=1, **options)


def spikes(run, group, start, stop):
    """The times of a group's spikes in a window, and the cells' places in the group."""
    times, cells = run.spike_time.values, np.flatnonzero(run.neuron_group.values == group)
    own = np.isin(run.spike_neuron, cells) & (start <= times) & (times <= stop)
    return times[own], run.spike_neuron.values[own] - cells[0]


def policy_error(run):
    return np.sqrt(np.mean((run.estimate - BLS(PRIOR, wm=0.16).policy(run.measurement)) ** 2))


def test_the_spikes_themselves_give_the_measurement_the_estimate_and_go():
    run, code = steady(FIXED, 3, record="spikes"), FIXED.time_code
    for trial, (_, set_time, go) in enumerate(run.event_time.values):
        count = np.unique(spikes(run, "latches", go - 50, go)[1]).size
        assert code.decode(count * code.share) == pytest.approx(run.measurement[trial].item())
        samples = run.preferred.values[spikes(run, "posterior", set_time, go)[1] // 4]
        assert samples.mean() == pytest.approx(run.estimate[trial].item(), rel=0.02)
        times, gates = spikes(run, "gates", set_time, go)
        assert times[gates >= 25].min() == go
    seconds = run.attrs["duration"] / 1000
    assert run.attrs["mean_rate"] == pytest.approx(
        run.sizes["spike"] / run.sizes["neuron"] / seconds
    )
    assert (steady(FIXED, 3).response == run.response).all()


def test_between_trials_nothing_is_held_and_the_layer_samples_its_prior():
    run = steady(FIXED.replace(prior=PRIOR, pause=2000), 2, record="spikes")
    go, ready = run.event_time.values.ravel()[2:4]
    for group in ("gates", "latches", "counters", "explorers", "ramp3"):
        assert not spikes(run, group, go + 5, ready - 1)[0].size
    samples = run.preferred.values[spikes(run, "posterior", go + 100, ready)[1] // 4]
    assert (samples.mean(), samples.std()) == pytest.approx(PRIOR.moments(), abs=15)


def test_the_prior_is_learned_and_reward_moves_the_responses():
    trials = ReadySetGo(PRIOR).sample(400, seed=1).assign(cost_shift=-150)
    run = lb.simulate(TimingCircuit(dt=2, pause=150), trials, seed=1).isel(trial=slice(300, None))
    assert policy_error(run.assign(estimate=run.estimate - run.learned_shift)) < 25
    assert (run.response - run.stimulus).mean() == pytest.approx(-150, abs=45)


def test_a_single_policy_spikes_through_the_same_stages_and_learns_where_it_is_active():
    circuit = PolicyCircuit(dt=2, prior=PRIOR)
    trials = ReadySetGo(PRIOR).sample(150, seed=1)
    assert policy_error(lb.simulate(circuit.replace(policy_rate=0), trials[:30], seed=1)) < 5
    run = lb.simulate(circuit, trials.assign(cost_shift=200), seed=1)
    moved = run.learned_policy[0] - BLS(PRIOR, wm=0.16).policy(run.preferred.values)
    assert moved.sel(preferred=slice(500, 700)).mean() > 15
    assert abs(moved.sel(preferred=slice(2000, None))).max() < 1


@pytest.mark.parametrize(
    ("stage", "changes", "factor"),
    [
        ("drive", {"mistuning": 0.25}, 0.8),
        ("posterior", {"mistuning": 0.25}, 1.25),
        # A quorum of 60% of the cells is 75% of those that are left.
        ("ramp", {"lesion": 0.2}, np.log(0.25) / np.log(0.4)),
        ("gates", {"lesion": 0.2}, 1),
        ("drive", {"silence": 250}, 1.5),
    ],
)
def test_each_stage_can_be_manipulated_alone(stage, changes, factor):
    intact, changed = steady(FIXED), steady(FIXED.replace(stage=stage, **changes))
    assert (changed.measurement == intact.measurement).all()
    assert changed.response.mean() / intact.response.mean() == pytest.approx(factor, rel=0.1)


def test_the_measurement_is_held_in_the_latches_firing():
    brief, long = (steady(FIXED.replace(stage="measurement", silence=s)) for s in (5, 150))
    assert (brief.measurement == steady(FIXED).measurement).all()
    assert long.measurement.max() < 100


def test_without_its_explorers_the_circuit_learns_nothing_from_reward():
    learning = FIXED.replace(cost_rate=0.01)
    assert steady(learning).learned_shift[-1] != 0
    assert (steady(learning.replace(stage="exploration", mistuning=-1)).learned_shift == 0).all()


def test_damage_strikes_at_its_trial():
    intact = steady(FIXED).response
    struck = steady(FIXED.replace(stage="ramp", lesion=0.2, damage_at=6)).response
    assert (struck[:6] == intact[:6]).all()
    assert (struck[6:] > intact[6:]).all()
