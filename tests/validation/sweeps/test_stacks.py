import numpy as np
import pytest

import leakybayes as lb
from leakybayes.observers import EXP
from leakybayes.validation.sweeps import runner

TRIALS = lb.tasks.ChangePoint().sample(60, seed=1).assign(block=np.arange(60) // 25)
GAINS = {"recurrent_gain": np.linspace(0, 0.9, 7), "input_gain": np.linspace(0, 0.8, 5)}

pytestmark = pytest.mark.filterwarnings("ignore::leakybayes.errors.LeakyBayesWarning")


def last_prediction(run):
    return run["prediction"][-1, 1] + run.model.input_gain


@pytest.mark.parametrize("metrics", [None, ["log_loss", last_prediction]])
@pytest.mark.parametrize("model", [EXP(), EXP(prior=(1, 2, 0.5))])
def test_a_stack_gives_the_numbers_and_faults_of_lone_runs(monkeypatch, model, metrics):
    swept = {**GAINS, "alpha": [0.5, 0.8]}
    stacked = lb.sweep(model, TRIALS, swept, metrics=metrics, seed=1)
    monkeypatch.setattr(runner, "FEWEST_STACKED", 10**9)
    assert stacked.equals(lb.sweep(model, TRIALS, swept, metrics=metrics, seed=1))
    assert 0 < (stacked.status == "ok").mean() < 1


def test_gains_are_run_as_one_stack(monkeypatch):
    sizes, run = [], EXP.run

    def counted(self, trials, options):
        sizes.append(np.size(self.input_gain))
        return run(self, trials, options)

    monkeypatch.setattr(EXP, "run", counted)
    lb.sweep(EXP(), TRIALS, GAINS, seed=1)
    assert sizes == [35]


def test_a_bad_value_fails_only_its_own_cells():
    grid = lb.sweep(EXP(), TRIALS, GAINS | {"input_gain": [0.1, None, 7, 0.05]}, seed=1)
    failed = grid.status.astype(str).str.startswith("failed")
    assert failed.mean(["recurrent_gain", "repeat"]).values.tolist() == [0, 0, 1, 0]


def test_a_subclass_is_not_stacked():
    class Doubled(EXP):
        def run(self, trials, options):
            return EXP(input_gain=min(2 * self.input_gain, 0.3)).run(trials, options)

    swept = {"input_gain": np.linspace(0.01, 0.15, 10)}
    twice = {"input_gain": 2 * swept["input_gain"]}
    found = lb.sweep(Doubled(), TRIALS, swept).log_loss.values
    assert np.array_equal(found, lb.sweep(EXP(), TRIALS, twice).log_loss.values)
