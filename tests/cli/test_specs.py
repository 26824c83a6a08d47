import pytest

import leakybayes as lb
from leakybayes.cli.specs import parse_model, parse_task
from leakybayes.errors import ParameterError
from leakybayes.parallel import run_jobs

OWN_FILE = """
from __future__ import annotations
import leakybayes as lb

class Mine(lb.observers.EXP):
    extra: float = 1.0

ready = Mine(alpha=0.2)
"""


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("EXP(alpha=0.8, prior=(2, 1), gains='optimal')", []),
        (" observers.EXP(alpha=0.8, prior=[2, 1], gains=optimal) ", []),
        ("EXP", ["alpha=0.8", "prior=2,1", "gains=optimal"]),
        ("EXP(alpha=5, prior=(2, 1))", ["alpha = 0.8", "gains='optimal'"]),
    ],
)
def test_spellings_of_one_model(text, changes):
    assert parse_model(text, changes) == lb.observers.EXP(alpha=0.8, prior=(2, 1), gains="optimal")


def test_nested_parameters():
    model = parse_model("BLS(prior=Uniform(500, 1700), offset=-5)", ["prior.high=900"])
    assert model == lb.observers.BLS(prior=lb.tasks.Uniform(500, 900), offset=-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("EXPP", "did you mean 'EXP'"),
        ("EXP(alpa=0.7)", "did you mean 'alpha'"),
        ("EXP(alpha=0.7", "cannot read"),
        ("EXP(alpha=0.1, alpha=0.2)", "twice"),
        ("EXP(alpha=1/2)", "not a plain value"),
        ("EXP(alpha=print('run'))", "unknown model or task 'print'"),
        ("__import__('os').getcwd()", "expected Name"),
        ("ChangePoint", "not a model"),
        ("SequenceModel", "base class"),
        ("", "cannot read"),
    ],
)
def test_bad_models_are_named(text, message):
    with pytest.raises(ParameterError, match=message):
        parse_model(text)


def test_a_model_is_not_a_task():
    with pytest.raises(ParameterError, match="not a task"):
        parse_task("EXP")


@pytest.mark.parametrize("pairs", [["alpha"], ["=1"], ["alpha=1", "alpha=0"]])
def test_bad_pairs_are_refused(pairs):
    with pytest.raises(ParameterError):
        parse_model("EXP", pairs)


def test_a_model_from_a_file_reaches_workers(tmp_path):
    path = tmp_path / "tasks.py"
    path.write_text(OWN_FILE)
    assert parse_model(f"{path}:ready", ["extra=2"]).alpha == 0.2
    with pytest.raises(ParameterError, match="did you mean 'Mine'"):
        parse_model(f"{path}:Mime")
    model = parse_model(f"{path}:Mine(extra=3)")
    assert dict(run_jobs(repr, [model], workers=2)) == {0: repr(model)}
