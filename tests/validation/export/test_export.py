import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.circuits import Circuit, Group, Network, pulses
from leakybayes.errors import LeakyBayesError, LeakyBayesWarning
from leakybayes.validation.export import to_neo, to_nwb

pynwb = pytest.importorskip("pynwb")
pytest.importorskip("neo")

TRIALS = pd.DataFrame(
    {
        "subject": ["<script>", "=1+1"] * 3,
        "outcome": [1, 0, 1, 0, 0, 1],
        "start_time": range(6),
        "name": list("abcdeé"),
        "when:day": pd.date_range("2020-01-01", periods=6),
        "kept": True,
    }
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "run.nc"
    circuit, record = lb.circuits.ExpCircuit(neurons=100), ["spikes", "traces"]
    lb.save(lb.simulate(circuit, TRIALS, seed=1, record=record), path)
    return lb.load(path)


class Burst(Circuit):
    """One cell, which fires every 10 ms from 100 to 250 ms in each trial of 400 ms."""

    def describe(self, seed):
        equations = "dv/dt = cue * volt / second : volt"
        cell = Group("cell", 1, equations, threshold="v > 9.9 * mV", reset="v = 0 * mV")
        return Network([cell], inputs=["cue"], dt=self.dt)

    def run(self, trials, options):
        simulator, starts = self.start(options), 400.0 * np.arange(len(trials))
        for _ in starts:
            simulator.run(400, {"cue": pulses(100, 150)})
        rewards = np.where(trials.numbers("outcome") > 0, starts + 300, np.nan)
        output = lb.Output().add_events(cue=starts + 100, reward=rewards)
        return self.finish(simulator, output, starts)


@pytest.fixture(scope="module")
def bursts():
    trials = pd.DataFrame({"outcome": [1, 0, 1]})
    return lb.simulate(Burst(dt=0.5), trials, seed=1, record=["spikes", "cell.v"])


def spikes_of(run, neuron):
    return run.spike_time.values[run.spike_neuron.values == neuron]


def test_neo_holds_every_spike_trace_and_trial(run):
    (segment,) = to_neo(run, by_trial=False).segments
    assert len(segment.spiketrains) == 100
    for neuron, train in enumerate(segment.spiketrains):
        np.testing.assert_array_equal(train.rescale("ms").magnitude, spikes_of(run, neuron))
        assert train.annotations["group"] == run.neuron_group.values[neuron]
    trace = segment.analogsignals[0]
    np.testing.assert_array_equal(trace.magnitude[:, 0], run[trace.name])
    np.testing.assert_allclose(trace.times.rescale("ms").magnitude, run.time)
    trials = segment.epochs[0]
    np.testing.assert_array_equal(trials.times.magnitude, np.sort(run.trial_time))
    assert list(trials.array_annotations["outcome"]) == [1, 1, 0, 0, 0, 1]


@pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning")
def test_nwb_passes_the_validator_and_reads_back_in_seconds(run, tmp_path):
    to_nwb(run, tmp_path / "run.nwb")
    assert pynwb.validate(path=tmp_path / "run.nwb") == []
    with pynwb.NWBHDF5IO(tmp_path / "run.nwb") as reader:
        file = reader.read()
        for neuron in (0, 57, 99):
            np.testing.assert_allclose(
                file.units["spike_times"][neuron], spikes_of(run, neuron) / 1e3
            )
        trials = file.trials.to_dataframe()
        np.testing.assert_allclose(trials.start_time, np.sort(run.trial_time) / 1e3)
        assert (trials.stop_time > trials.start_time).all()
        assert list(trials.subject) == ["<script>"] * 3 + ["=1+1"] * 3
        assert list(trials.input_start_time) == [0, 2, 4, 1, 3, 5]
        assert {trace.rate for trace in file.acquisition.values()} == {1000}
        assert json.loads(file.notes)["seed"] == 1


def test_an_observers_blocks_are_laid_end_to_end():
    trials = pd.DataFrame({"block": [1, 1, 2, 2], "outcome": 1, "onset": [50, 550, 0, 700]})
    run = lb.simulate(lb.observers.EXP(), trials)
    epoch = to_neo(run, by_trial=False).segments[0].epochs[0]
    assert list(epoch.times.magnitude) == [0, 500, 1500, 2200]
    assert [segment.t_stop.item() for segment in to_neo(run).segments] == [500, 1000, 700, 1000]


def test_neo_has_a_segment_for_each_trial_which_together_hold_every_spike(run):
    segments = to_neo(run).segments
    assert [segment.annotations["outcome"] for segment in segments] == [1, 1, 0, 0, 0, 1]
    assert [segment.annotations["trial"] for segment in segments] == [0, 2, 4, 1, 3, 5]
    assert segments[0].spiketrains[0].annotations == {"group": run.neuron_group.values[0]}
    for neuron in (0, 57, 99):
        parts = [s.spiketrains[neuron].magnitude + s.annotations["trial_time"] for s in segments]
        own = spikes_of(run, neuron)
        np.testing.assert_array_equal(
            np.concatenate(parts), own[own >= run.trial_time.min().item()]
        )


def test_neo_segments_are_timed_from_the_named_event(bursts):
    first, second, _ = to_neo(bursts, "cue", (-50, 250)).segments
    assert list(first.events[0].labels) == ["cue", "reward"]
    assert list(first.events[0].magnitude) == [0, 200]
    assert list(second.events[0].labels) == ["cue"]
    train, trace = second.spiketrains[0], second.analogsignals[0]
    np.testing.assert_allclose(train.magnitude, 9.5 + 10 * np.arange(15))
    assert (train.t_start, train.t_stop) == (trace.t_start, trace.t_stop) == (-50, 250)
    np.testing.assert_array_equal(trace.magnitude, bursts["cell.v"].sel(time=slice(450, 749.9)))
    with pytest.warns(LeakyBayesWarning, match="1 trials have no 'reward'"):
        assert len(to_neo(bursts, "reward").segments) == 2


def test_a_run_ends_when_it_ended_and_not_at_its_last_spike(bursts, tmp_path):
    spikes_only = bursts.drop_dims("time")
    for by_trial in (True, False):
        train = to_neo(spikes_only, by_trial=by_trial).segments[-1].spiketrains[0]
        assert (len(train) / train.duration).rescale("Hz").item() == pytest.approx(37.5)
    to_nwb(spikes_only, tmp_path / "run.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "run.nwb") as reader:
        file = reader.read()
        assert file.trials["stop_time"][-1] == 1.2
        assert file.units["obs_intervals"][0].tolist() == [[0, 1.2]]


@pytest.mark.parametrize(
    ("unit", "same"), [("V", "V"), ("m^2 kg s^-4 A^-1", "V/s"), ("", "dimensionless")]
)
def test_neo_traces_keep_their_unit(bursts, unit, same):
    stated = bursts.assign({"cell.v": bursts["cell.v"].assign_attrs(units=unit)})
    trace = to_neo(stated).segments[0].analogsignals[0]
    assert trace.rescale(same).max().item() == pytest.approx(0.0095)


def test_a_potential_is_exported_in_volts(bursts, tmp_path):
    trace = to_neo(bursts).segments[0].analogsignals[0]
    assert trace.rescale("mV").max().item() == pytest.approx(9.5)
    to_nwb(bursts, tmp_path / "run.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "run.nwb") as reader:
        assert reader.read().acquisition["cell.v"].unit == "V"


def test_nwb_has_a_subject_a_resolution_and_the_events(bursts, tmp_path):
    to_nwb(bursts, tmp_path / "run.nwb")
    assert pynwb.validate(path=tmp_path / "run.nwb") == []
    with pynwb.NWBHDF5IO(tmp_path / "run.nwb") as reader:
        file = reader.read()
        assert (file.subject.subject_id, file.units.resolution) == ("Burst", 0.0005)
        np.testing.assert_allclose(file.trials["reward_time"][:], [0.3, np.nan, 1.1])


def test_a_part_of_a_group_says_which_cells_it_holds(tmp_path):
    record = "memory1.spikes[7:9]"
    part = lb.simulate(lb.circuits.ExpCircuit(neurons=100), TRIALS[:1], seed=1, record=record)
    assert to_neo(part).segments[0].spiketrains[1].annotations == {"group": "memory1", "cell": 8}
    to_nwb(part, tmp_path / "part.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "part.nwb") as reader:
        assert list(reader.read().units["cell"][:]) == [7, 8]


def test_a_file_without_its_duration_says_that_the_end_is_a_guess(tmp_path):
    old = lb.load(Path(__file__).parents[1] / "results_format_1" / "spikes.nc")
    with pytest.warns(LeakyBayesWarning, match="does not say when its run ended"):
        (segment,) = to_neo(old, by_trial=False).segments
    assert sum(map(len, segment.spiketrains)) == old.sizes["spike"]
    to_nwb(old.assign_attrs(duration=3100), tmp_path / "old.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "old.nwb") as reader:
        assert reader.read().units.resolution == 0.001


def test_only_simulations_are_exported(run, tmp_path):
    with pytest.raises(LeakyBayesError, match="only a result of simulate"):
        to_nwb(run.assign_attrs(kind="sweep"), tmp_path / "sweep.nwb")
    with pytest.raises(LeakyBayesError, match=r"\.nwb"):
        to_nwb(run, tmp_path / "run.nc")
    assert not list(tmp_path.iterdir())
