"""The number of workers changes no result, whatever the user has done to their own modules."""

import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.parallel import run_jobs

FILES = {
    "lab/__init__.py": "from lab import cfg",
    "lab/cfg.py": "import lab, os\nSKIP, LOG = 0, open(os.devnull, 'w')",
    "lab_later.py": "SKIP = 0",
    "lab_metrics.py": """
import functools, numba, leakybayes as lb, lab.cfg
SKIP, TABLE = 0, {"skip": 0}
class Settings:
    skip = 0
    @functools.cached_property
    def kept(self): return self.skip
@functools.singledispatch
def same(x): return x
class Unused(lb.observers.EXP): ...
class Shrunk(lb.observers.EXP):
    def run(self, trials, options):
        output = super().run(trials, options)
        shrunk = 0.5 + (output["prediction"] - 0.5) * (1 - SKIP / 100)
        return output.add("prediction", shrunk, ("trial", "category"))
@functools.cache
def remembered(): return SKIP
@numba.njit
def twice(x): return 2 * x
def own_variable(run): return SKIP
def in_a_dict(run): return TABLE["skip"]
def of_a_class(run): return same(Settings().kept)
def cached(run): return remembered()
def compiled(run): return twice(SKIP) / 2
def other_module(run):
    print("measured", file=lab.cfg.LOG)
    return lab.cfg.SKIP
def late_import(run):
    import lab_later
    return lab_later.SKIP
def edited_on_disk(run): return 90
""",
}
METRICS = ["own_variable", "in_a_dict", "of_a_class", "cached", "compiled", "other_module"]
METRICS += ["late_import", "edited_on_disk"]
TRIALS = lb.tasks.ChangePoint().sample(60, seed=1)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    metrics, later = map(importlib.import_module, ["lab_metrics", "lab_later"])
    metrics.SKIP = metrics.TABLE["skip"] = metrics.Settings.skip = 90
    metrics.lab.cfg.SKIP = later.SKIP = 90
    (tmp_path / "lab_metrics.py").write_text(FILES["lab_metrics.py"].replace("90", "1"))
    yield metrics
    metrics.lab.cfg.LOG.close()
    for name in ("lab", "lab.cfg", "lab_later", "lab_metrics"):
        del sys.modules[name]


def test_sweeps_fits_and_reports_see_what_was_set_after_import(lab):
    metrics = [getattr(lab, name) for name in METRICS]
    swept = lb.sweep(lab.Shrunk(), TRIALS, {"alpha": [0.5, 0.6]}, metrics=metrics, workers=2)
    assert {name: set(swept[name].values.flat) for name in METRICS} == {n: {90} for n in METRICS}

    people = TRIALS.assign(subject=TRIALS.index // 30, choice=TRIALS.outcome.shift(fill_value=0))
    people["choice"] ^= people.index % 4 == 0
    one, two = (lb.fit(lab.Shrunk(), people, free=["alpha"], seed=1, workers=n) for n in (1, 2))
    xr.testing.assert_identical(one, two)

    one, two = (lb.validate(lab.Shrunk(), quick=True, workers=n) for n in (1, 2))
    assert one.to_plain() == two.to_plain()

    model = lab.Shrunk()
    ((_, back),) = run_jobs(lambda job: (model, lab.Unused()), [0], workers=2)
    assert back == (model, lab.Unused())
    lab.SKIP = 100  # The class that went there and back still reads its own module.
    assert (lb.simulate(model, TRIALS).prediction == 0.5).all()


def test_threads_leave_the_users_classes_as_they_were(lab):
    with ThreadPoolExecutor(2) as threads:
        lb.sweep(lab.Shrunk(), TRIALS, {"alpha": [0.5, 0.6]}, executor=threads)
    lab.SKIP = 100
    assert (lb.simulate(lab.Shrunk(), TRIALS).prediction == 0.5).all()


def test_what_cannot_travel_is_a_plain_error():
    counter = (k for k in range(9))
    with pytest.raises(lb.LeakyBayesError, match=r"cannot send your code.*generator"):
        list(run_jobs(lambda job: next(counter), [0], workers=2))
