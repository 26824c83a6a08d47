"""A store never resumes with numbers that the user's code no longer gives."""

import importlib
import sys
import time

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.errors import FileFormatError

FILES = {
    "lab_cfg.py": "K = 1\ndef helper(x): return x + 1\n",
    "lab_weight.txt": "1",
    "lab_study.py": """
from pathlib import Path
from typing import ClassVar
import numpy as np, pandas as pd, leakybayes as lb, lab_cfg as cfg
from lab_cfg import helper
from leakybayes.parameters import Parameters
from numpy import mean as summary
DICT, LIST, SERIES, FRAME = {"k": 1}, [1.0], pd.Series([1]), pd.DataFrame({"w": [1]})
def metric(run):
    weight = DICT["k"] * LIST[0] * SERIES[0] * FRAME.w[0] * cfg.K
    weight *= float(Path("lab_weight.txt").read_text())
    return helper(weight * summary(run["response"])) + (run.model.drive > 99)

class Neuron(Parameters):
    tau: float = 20.0
NEURON = Neuron()
class Ramp(lb.circuits.Circuit):
    drive: float = 1.0
    gain: ClassVar[float] = 1.0
    @staticmethod
    def duration(): return 10
    def describe(self, seed):
        values = {"rate": self.drive * self.gain / NEURON.tau}
        ramp = lb.circuits.Group("ramp", 1, "dx/dt = rate / ms : 1", values=values)
        return lb.circuits.Network([ramp])
    def run(self, trials, options):
        simulator, ends = self.start(options), []
        for _ in range(len(trials)):
            simulator.run(self.duration())
            ends.append(simulator["ramp.x"].item())
        return lb.Output().add("response", np.array(ends))
""",
}
TRIALS = pd.DataFrame({"stimulus": [1, 2]})


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Return a function that edits the user's files, and imports them afresh."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(old="", new=""):
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            whole = name.endswith(".txt") == (old == "1")
            (tmp_path / name).write_text(text.replace(old, new) if whole else text)
            sys.modules.pop(name.removesuffix(".py"), None)
        return importlib.import_module("lab_study")

    return load


def sweep(module, metrics=None, **options):
    metrics = metrics or module.metric
    return lb.sweep(module.Ramp(), TRIALS, {"drive": [1, 2, 3, 4]}, metrics=metrics, **options)


@pytest.mark.parametrize(
    ("old", "new", "metrics"),
    [
        ('{"k": 1}', '{"k": 2}', None),
        ("[1.0]", "[2.0]", None),
        ("Series([1])", "Series([2])", None),
        ('"w": [1]', '"w": [2]', None),
        ("K = 1", "K = 2", None),
        ("1", "2", None),
        ("x + 1", "x + 2", None),
        ("import mean", "import max", None),
        ("drive > 99", "drive > 3", None),
        ("ClassVar[float] = 1.0", "ClassVar[float] = 2.0", "response"),
        ("return 10", "return 20", "response"),
        ("NEURON = Neuron()", "NEURON = Neuron(tau=10)", "response"),
        ("def helper(x)", "def helper()", None),
    ],
)
def test_an_edit_that_changes_the_numbers_is_refused(study, old, new, metrics):
    first = sweep(study(), metrics, store="store")
    with pytest.raises(FileFormatError, match=r"a stored .*(is|has) now"):
        sweep(study(old, new), metrics, store="store")
    xr.testing.assert_identical(lb.open_sweep("store"), first)


def test_an_edit_that_keeps_the_numbers_resumes(study):
    first = sweep(study(), store="store")
    np.testing.assert_allclose(first.metric.squeeze(), 1 + 0.75 * first.drive)
    xr.testing.assert_identical(sweep(study("x + 1", "1 + x"), store="store"), first)


def test_resuming_repeats_few_cells_of_a_long_sweep(tmp_path, monkeypatch):
    def level(run):
        seen.append(run.model.alpha)
        return run.model.alpha

    seen, call = (
        [],
        (lb.observers.EXP(), pd.DataFrame({"outcome": [0, 1]}), {"alpha": np.arange(200) / 200}),
    )
    lb.sweep(*call, metrics=level, store=tmp_path)
    seen.clear()
    monkeypatch.setattr(time, "monotonic", lambda: 60.0 * len(seen))  # A minute for each cell.
    lb.sweep(*call, metrics=level, store=tmp_path)
    assert len(seen) == 4
