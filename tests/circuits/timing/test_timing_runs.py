import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.circuits import EggerCircuit, PolicyCircuit, TimingCircuit
from leakybayes.model import RunOptions
from leakybayes.tasks import ReadySetGo, Uniform
from leakybayes.trials import Trials

RATE = TimingCircuit(level="rate", dt=5)
TRIALS = ReadySetGo().sample(200, seed=1)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"interval_range": (900, 600)}, "interval_range should rise"),
        ({"interval_range": (0.3, 2)}, "within 50 to 30,000 ms"),
        ({"prior": Uniform(2000, 3000)}, "outside interval_range"),
        ({"dt": 5}, "dt should be at most 2"),
        ({"wm": 0}, "wm"),
        ({"pause": 100}, "pause should be at least 150"),
        ({"level": "rate", "lesion": 0.1}, "lesion needs level='spiking'"),
        ({"stage": "cortex"}, "stage"),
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


@pytest.mark.parametrize("circuit", [RATE.replace(pause=200), TimingCircuit(), EggerCircuit()])
def test_ready_set_and_go_are_events(circuit):
    run = lb.simulate(circuit, pd.DataFrame({"stimulus": [600, 900]}), seed=1)
    ready, set_time, go = run.event_time.sel(event=["ready", "set", "go"]).values.T
    flash = circuit.dt * isinstance(circuit, EggerCircuit)
    assert (ready == run.trial_time).all()
    assert (set_time - ready - flash == run.stimulus).all()
    assert (go - set_time - flash == run.response).all()
    assert ready[1] - go[0] >= 200


def test_ready_comes_at_its_onset_unless_the_last_trial_is_not_over():
    trials = pd.DataFrame({"stimulus": 500, "onset": [7000, 10_000, 10_600, 14_000]})
    run = lb.simulate(RATE.replace(pause=100), trials, seed=1)
    ready, _, go = run.event_time.values.T
    assert (ready - ready[0])[[1, 3]].tolist() == [3000, 7000]
    assert (ready[2], run.attrs["late_onsets"]) == (go[1] + 105, 1)
    with pytest.raises(ValueError, match="'onset', row 2"):
        lb.simulate(RATE, trials.assign(onset=[0, 3000, 3400, 6000]))


@pytest.mark.parametrize("circuit", [RATE, PolicyCircuit(level="rate", dt=5), EggerCircuit()])
def test_without_noise_the_engines_agree_exactly(circuit):
    trials = pd.DataFrame({"stimulus": [300, 200], "cost_shift": 100})
    fast, reference = (
        circuit.run(Trials(trials), RunOptions(1, engine, noise=False))
        for engine in ("fast", "brian2")
    )
    assert fast["response"] == pytest.approx(reference["response"], rel=1e-9)
    assert np.isfinite(fast["response"]).all()


def test_with_noise_brian2_spikes_to_the_same_effect():
    circuit = TimingCircuit(wm=0.05, wp=0.04, dt=2, prior_rate=0, pause=150)
    run = lb.simulate(circuit, pd.DataFrame({"stimulus": [200] * 2}), seed=1, engine="brian2")
    assert run.measurement.mean() == pytest.approx(200, rel=2.5 * 0.05)
    assert run.response.mean() == pytest.approx(run.measurement.mean().item(), rel=2.5 * 0.04)


def test_egger_circuit_matches_the_published_model():
    trials = pd.DataFrame({"stimulus": np.repeat([600, 800, 1000], [2000, 8000, 30_000])})
    responses = lb.simulate(EggerCircuit(), trials, seed=1).response.to_series()
    by_interval = responses.groupby(trials.stimulus)
    assert by_interval.mean().tolist() == pytest.approx([677.9, 823.2, 933.8], abs=3)
    assert by_interval.std().tolist() == pytest.approx([34.6, 68.9, 110.3], abs=3)
