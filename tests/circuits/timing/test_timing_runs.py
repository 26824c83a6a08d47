from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.circuits import EggerCircuit, PolicyCircuit, TimingCircuit
from leakybayes.tasks import ReadySetGo, Uniform

RATE = TimingCircuit(level="rate", dt=5)
TRIALS = ReadySetGo().sample(200, seed=1)


def with_values(circuit, **changes):
    """Return the circuit with some of its groups' constants changed."""

    class Changed(type(circuit)):
        def describe(self, seed=0):
            network = super().describe(seed)
            groups = [
                replace(g, values={**g.values, **changes.get(g.name, {})}) for g in network.groups
            ]
            return replace(network, groups=groups)

    return Changed(**dict(circuit))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"interval_range": (900, 600)}, "interval_range should rise"),
        ({"interval_range": (0.3, 2)}, "within 50 to 30,000 ms"),
        ({"prior": Uniform(2000, 3000)}, "outside interval_range"),
        ({"dt": 5}, "dt should be at most 2"),
        ({"wm": 0}, "wm"),
        ({"prior_rate": -1}, "prior_rate"),
    ],
)
def test_impossible_parameters_are_named(changes, named):
    with pytest.raises(ValueError, match=named):
        TimingCircuit(**changes)


@pytest.mark.parametrize("circuit", [RATE, PolicyCircuit(level="rate"), EggerCircuit()])
@pytest.mark.parametrize("interval", [0.8, 40_000, np.nan])
def test_an_interval_out_of_range_is_refused_by_row(circuit, interval):
    with pytest.raises(ValueError, match="'stimulus', row 1"):
        lb.simulate(circuit, pd.DataFrame({"stimulus": [800, interval]}))


@pytest.mark.parametrize("circuit", [RATE.replace(prior_rate=0), EggerCircuit()])
def test_a_trial_with_no_go_is_missed_and_spoils_no_other(circuit):
    trials = pd.DataFrame({"stimulus": [500, 2400, 500]})
    run = lb.simulate(circuit.replace(deadline=900), trials, seed=1)
    assert run.missed.values.tolist() == np.isnan(run.response).values.tolist() == [0, 1, 0]
    assert run.attrs["missed"] == 1
    assert 300 < run.response[2] < 800


def test_a_missed_trial_earns_and_teaches_nothing():
    run = lb.simulate(RATE.replace(deadline=50), TRIALS[:5], seed=1)
    assert (run.reward == 0).all()
    assert (run.learned_shift == 0).all()
    assert np.ptp(run.learned_prior.values) == 0


def test_a_seed_gives_one_result_that_saves_and_reruns(tmp_path):
    circuit = RATE.replace(prior=Uniform(300, 1300), prior_rate=0.01)
    run = lb.simulate(circuit, TRIALS[:20], seed=1)
    traced = lb.simulate(circuit, TRIALS[:20], seed=1, record="ramp")
    assert (traced.response == run.response).all()
    lb.save(run, tmp_path / "run.nc")
    xr.testing.assert_equal(lb.rerun(lb.load(tmp_path / "run.nc")), run)


@pytest.mark.parametrize("change", [{"wm": 0.161}, {"wp": 0.101}])
def test_nearby_rate_circuits_share_their_noise(change):
    one, other = (lb.simulate(c, TRIALS, seed=1).response for c in (RATE, RATE.replace(**change)))
    assert 0 < (one - other).std() < 0.05 * one.std()


def test_without_its_autapses_the_circuit_cannot_measure():
    circuit = TimingCircuit(prior_rate=0, cost_rate=0)
    trials = pd.DataFrame({"stimulus": [400, 1600] * 10})
    intact, lesioned = (
        lb.simulate(each, trials, seed=1).response.values.reshape(-1, 2).mean(axis=0)
        for each in (circuit, with_values(circuit, latches={"autapse": 0}))
    )
    assert intact[1] / intact[0] > 3
    assert lesioned[1] / lesioned[0] < 1.3


@pytest.mark.parametrize(
    "circuit",
    [
        with_values(RATE, pools={"quantum": 0}, integrator={"quantum": 0}),
        with_values(
            PolicyCircuit(level="rate", dt=5), pools={"quantum": 0}, integrator={"quantum": 0}
        ),
        EggerCircuit(noise=0),
    ],
)
def test_without_noise_the_engines_agree_exactly(circuit):
    trials = pd.DataFrame({"stimulus": [300, 200, 250], "cost_shift": 100})
    fast, reference = (lb.simulate(circuit, trials, engine=e) for e in ("fast", "brian2"))
    xr.testing.assert_allclose(fast, reference, rtol=1e-9)


def test_with_noise_brian2_spikes_to_the_same_effect():
    circuit = TimingCircuit(wm=0.04, wp=0.03, dt=2, prior_rate=0)
    run = lb.simulate(circuit, pd.DataFrame({"stimulus": [300] * 4}), seed=1, engine="brian2")
    assert run.measurement.mean() == pytest.approx(300, rel=3 * 0.04 / 2)
    assert (run.response / run.estimate).mean() == pytest.approx(1, rel=3 * 0.03 / 2)


def test_egger_circuit_matches_the_published_model():
    trials = pd.DataFrame({"stimulus": np.repeat([600, 800, 1000], [2000, 8000, 30_000])})
    responses = lb.simulate(EggerCircuit(), trials, seed=1).response.to_series()
    by_interval = responses.groupby(trials.stimulus)
    assert by_interval.mean().tolist() == pytest.approx([677.9, 823.2, 933.8], abs=3)
    assert by_interval.std().tolist() == pytest.approx([34.6, 68.9, 110.3], abs=3)
