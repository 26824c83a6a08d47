import numpy as np
import pytest

import leakybayes as lb
from leakybayes.circuits import ExpCircuit
from leakybayes.circuits.engines.fast.lanes import kernels, running
from leakybayes.validation.sweeps import runner

TRIALS = lb.tasks.ChangePoint().sample(12, seed=1).assign(block=np.arange(12) // 7)
GAINS = {"recurrent_gain": [0.0, 0.4, 0.8], "input_gain": [0.0, 0.1, 0.3, 0.6]}
SPIKING = ExpCircuit(neurons=200)

pytestmark = pytest.mark.filterwarnings("ignore::leakybayes.errors.LeakyBayesWarning")


@pytest.fixture(autouse=True)
def tiles(monkeypatch):
    """Compile at once, and count the tiles that run."""
    monkeypatch.setattr(kernels, "COMPILE_SECONDS", 0)
    made, tile = [], running.Tile
    monkeypatch.setattr(running, "Tile", lambda *given: made.append(1) or tile(*given))
    return made


def one_by_one(monkeypatch, *given, **named):
    with monkeypatch.context() as patch:
        patch.setattr(runner.Runner, "_needs_own_runs", lambda self, run: True)
        return lb.sweep(*given, **named)


@pytest.mark.parametrize(
    "circuit", [SPIKING, SPIKING.replace(lesion=0.2, damage_at=3), ExpCircuit(level="rate")]
)
def test_a_batch_gives_the_numbers_and_faults_of_lone_runs(monkeypatch, tiles, circuit):
    alone = one_by_one(monkeypatch, circuit, TRIALS, GAINS, seed=3)
    assert not tiles
    assert lb.sweep(circuit, TRIALS, GAINS, seed=3).equals(alone)
    assert tiles
    assert 0 < (alone.status == "ok").mean() < 1


def test_a_cell_fires_as_simulate_does():
    def rate(run):
        return run["firing_rate"] @ np.arange(12)

    grid = lb.sweep(SPIKING, TRIALS, GAINS, metrics=rate, seed=3)
    cell = {"recurrent_gain": 0.4, "input_gain": 0.3}
    alone = lb.simulate(SPIKING.replace(**cell), TRIALS, seed=3, record="spikes")
    assert grid.rate.sel(cell).item() == alone.firing_rate.values @ np.arange(12)


def test_a_subclass_keeps_its_own_run_and_is_batched(monkeypatch, tiles):
    class Damped(ExpCircuit):
        def run(self, trials, options):
            if self.input_gain == 0.1:
                raise ValueError("not this one")
            output = super().run(trials, options)
            output.arrays["prediction"] = 0.25 + output["prediction"] / 2
            return output

    circuit = Damped(neurons=200)
    grid = lb.sweep(circuit, TRIALS, GAINS, seed=3)
    assert tiles
    assert grid.equals(one_by_one(monkeypatch, circuit, TRIALS, GAINS, seed=3))
    assert (grid.status == "failed: ValueError: not this one").sum() == 3
    assert not grid.log_loss.equals(lb.sweep(SPIKING, TRIALS, GAINS, seed=3).log_loss)


def test_a_small_sweep_compiles_nothing_new(monkeypatch, tiles):
    monkeypatch.setattr(kernels, "COMPILE_SECONDS", 1e9)
    circuit = ExpCircuit(level="rate", prior=(1, 1, 2))
    grid = lb.sweep(circuit, TRIALS, GAINS, seed=3)
    assert not tiles
    assert grid.equals(one_by_one(monkeypatch, circuit, TRIALS, GAINS, seed=3))


def test_a_fit_scans_its_starts_as_one_batch(tiles):
    person = TRIALS.assign(choice=np.roll(TRIALS.outcome, 1))
    lb.fit(SPIKING, person, simulations=2, seed=1)
    assert tiles
