import json

import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes.errors import LeakyBayesError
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
    circuit, record = lb.circuits.ExpCircuit(neurons=100), ["spikes", "traces", "error.v"]
    lb.save(lb.simulate(circuit, TRIALS, seed=1, record=record), path)
    return lb.load(path)


def spikes_of(run, neuron):
    return run.spike_time.values[run.spike_neuron.values == neuron]


def test_neo_holds_every_spike_trace_and_trial(run):
    segment = to_neo(run).segments[0]
    assert len(segment.spiketrains) == 100
    for neuron, train in enumerate(segment.spiketrains):
        np.testing.assert_array_equal(train.rescale("ms").magnitude, spikes_of(run, neuron))
        assert train.annotations["group"] == run.neuron_group.values[neuron]
    held = segment.filter(name="held")[0]
    np.testing.assert_array_equal(held.magnitude[:, 0], run["held"])
    np.testing.assert_allclose(held.times.rescale("ms").magnitude, run.time)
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
        assert file.acquisition["error.v"].rate == 1000
        assert json.loads(file.notes)["seed"] == 1


def test_an_observers_blocks_are_laid_end_to_end():
    trials = pd.DataFrame({"block": [1, 1, 2, 2], "outcome": 1, "onset": [50, 550, 0, 700]})
    epoch = to_neo(lb.simulate(lb.observers.EXP(), trials)).segments[0].epochs[0]
    assert list(epoch.times.magnitude) == [0, 500, 1500, 2200]


def test_only_simulations_are_exported(run, tmp_path):
    with pytest.raises(LeakyBayesError, match="only a result of simulate"):
        to_nwb(run.assign_attrs(kind="sweep"), tmp_path / "sweep.nwb")
    with pytest.raises(LeakyBayesError, match=r"\.nwb"):
        to_nwb(run, tmp_path / "run.nc")
    assert not list(tmp_path.iterdir())
