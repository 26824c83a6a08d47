"""simulate, plot, rerun, export, models and validate, as a user types them."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import leakybayes as lb
from leakybayes.cli.main import app
from leakybayes.errors import LeakyBayesError

PEEKING = """
import leakybayes as lb

class Peeking(lb.observers.DBM):
    def run(self, trials, options):
        output = super().run(trials, options)
        return output.add("prediction", output["updated_prediction"], ("trial", "category"))
"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    return run


def test_the_version_is_the_one_that_results_carry(shell):
    run = lb.simulate(lb.observers.EXP(), pd.DataFrame({"outcome": [1]}))
    assert shell("--version").split()[1] == json.loads(run.attrs["versions"])["leakybayes"]


def test_simulate_equals_python_and_prints_both_errors(shell):
    said = shell("simulate 'ExpCircuit(neurons=200)' --task ChangePoint -n 30 --seed 4 -o run.nc")
    trials = lb.tasks.ChangePoint().sample(30, seed=4)
    run = lb.simulate(lb.circuits.ExpCircuit(neurons=200), trials, seed=4)
    assert lb.load("run.nc").equals(run)
    for name, observer in {
        "its formula": lb.observers.EXP(),
        "exact Bayes": lb.observers.DBM(),
    }.items():
        error = ((run.prediction - lb.simulate(observer, trials).prediction) ** 2).mean() ** 0.5
        assert f"RMSE to {name}: {float(error):.4g}" in said


def test_simulate_reads_a_labs_file_and_says_what_it_left_out(shell):
    Path("lab.csv").write_text("ID;side;phase\n=1+1;R;practice\n=1+1;L;test\n=1+1;R;test\n")
    said = shell(
        "simulate EXP --set alpha=0.6 --trials lab.csv --column subject=ID --column outcome=side "
        "--where 'phase == test' --categories R,L -o out.csv"
    )
    assert "left out 1 row" in said
    assert "0 = R, 1 = L" in said
    table = pd.read_csv("out.csv")
    assert list(table.prediction_1) == pytest.approx([0.5, 0.6])
    assert set(table.subject) == {"'=1+1"}


def test_a_fault_is_saved_and_said_with_exit_status_1(shell):
    said = shell(
        "simulate ExpCircuit(level=rate,mistuning=0.3) --task ChangePoint --seed 1 -o run.nc", 1
    )
    assert "Fault: lost" in said
    assert "lost" in lb.load("run.nc").attrs["status"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate EXP", "give either"),
        ("simulate EXP --trials lab.csv -n 5", "give either"),
        ("simulate EXP --task ChangePoint --unit s", "do not apply"),
        ("simulate EXP --task ChangePoint -o run.txt", "ends in .nc or .csv"),
        ("simulate EXP --trials lab.csv -o ./lab.csv", "also an input"),
        ("simulate EXP --trials . -o lab.csv", "also an input"),
        ("simulate ExpCircuit --task ChangePoint --record spikes -o run.csv", "holds no spikes"),
        ("plot lab.csv", "save results as .nc"),
        ("export run.nc -o run.mat", "ends in .nwb or .csv"),
        ("validate --set alpha=0.5", "needs a model"),
        ("models ExpCircut", "did you mean 'ExpCircuit'"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(shell, line, message):
    Path("lab.csv").write_text("outcome\n1\n0\n")
    with pytest.raises(LeakyBayesError, match=message):
        shell(line)
    assert [path.read_text() for path in Path().iterdir()] == ["outcome\n1\n0\n"]


def test_a_saved_run_is_drawn_exported_and_repeated(shell):
    shell("simulate ExpCircuit --task ChangePoint -n 4 --record spikes --record traces -o run.nc")
    shell("plot run.nc --trials 1 3 --variable held")
    assert ">held<" in Path("run.svg").read_text(encoding="utf-8")
    shell("export run.nc -o run.csv")
    assert len(pd.read_csv("run.csv")) == 4
    assert "Identical" in shell("rerun run.nc")
    changed = lb.load("run.nc")
    changed["prediction"] += 0.25
    lb.save(changed, "run.nc")
    assert "Differs in prediction (by up to 0.25)" in shell("rerun run.nc", 1)
    lb.save(changed.assign_attrs(versions='{"leakybayes": "0.0.1"}'), "run.nc")
    assert "has changed since leakybayes 0.0.1" in shell("rerun run.nc", 1)


def test_models_lists_parameters_with_units_and_defaults(shell):
    listed = shell("models")
    for expected in ("circuits.ExpCircuit", "observers.BLS", "tasks.ChangePoint", "dt = 1.0 ms"):
        assert expected in listed


def test_validate_fails_a_users_wrong_model(shell):
    Path("validation.py").write_text(PEEKING)
    assert "1 failed" in shell("validate validation.py:Peeking -o wrong", 1)
    results = json.loads(Path("wrong/results.json").read_text())
    assert {check["status"] for check in results["checks"]} == {"pass", "fail", "not applicable"}
    assert results["settings"]["model"]["type"] == "Peeking"
    assert "0 failed" in shell("validate DBM -o right")
