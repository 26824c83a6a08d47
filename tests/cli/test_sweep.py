import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import leakybayes as lb
from leakybayes.cli.main import app
from leakybayes.cli.sweep_values import parse_parameters
from leakybayes.errors import LeakyBayesError

SWEEP_FILE = """
model = "EXP"
task = "ChangePoint(alpha=0.8)"
n-trials = 40
seed = 1
metrics = ["log_loss", "mine.py:last"]
output = "out.nc"
[set]
gains = "optimal"
[vary]
alpha = "0.1:0.3:3"
prior = [[1, 1], [2, 5]]
task.spacing = [[500, 900]]
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sweep(*arguments):
    return CliRunner().invoke(app, ["sweep", *arguments], catch_exceptions=False)


def test_the_command_gives_what_python_does(tmp_path):
    trials = lb.tasks.ChangePoint().sample(50, seed=1)[["outcome"]]
    trials.to_csv("trials.csv", index=False)
    varied = ["--vary", "recurrent_gain=0.3:0.5:3", "--vary", "input_gain=0.1,0.2"]
    ran = sweep("EXP", "--trials", "trials.csv", *varied, "--seed=4", "-oout.nc", "--plot=out.svg")
    gains = {"recurrent_gain": [0.3, 0.4, 0.5], "input_gain": [0.1, 0.2]}
    xr.testing.assert_equal(lb.load("out.nc"), lb.sweep(lb.observers.EXP(), trials, gains, seed=4))
    assert ran.exit_code == 0
    assert ran.stdout.splitlines()[2].split()[:2] == ["0.5", "0.2"]
    assert "analytic optimum" in (tmp_path / "out.svg").read_text()


def test_a_file_describes_a_sweep_and_the_command_line_overrules_it(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "sweep.toml").write_text(SWEEP_FILE, encoding="utf-8-sig")
    (folder / "mine.py").write_text("def last(run):\n    return run['prediction'][-1, 0]\n")
    assert "Cells:  12 " in sweep("study/sweep.toml", "--dry-run", "--repeats", "2").stdout
    assert not (folder / "out.nc").exists()

    sweep("study/sweep.toml", "--vary", "alpha=0.5")
    result = lb.load(folder / "out.nc")
    assert result["last"].sizes == {"prior": 2, "task.spacing": 1, "alpha": 1, "repeat": 1}
    trials = lb.tasks.ChangePoint(alpha=0.8, spacing=(500, 900)).sample(40, seed=1)
    lone = lb.simulate(lb.observers.EXP(alpha=0.5, prior=(2, 5), gains="optimal"), trials)
    assert result["last"].sel(prior="(2, 5)").item() == lone.prediction[-1, 0]


def test_a_file_says_how_to_read_its_trials(tmp_path):
    (tmp_path / "lab.csv").write_text("side\nup\nup\ndown\n")
    (tmp_path / "sweep.toml").write_text(
        'model = "EXP"\ntrials = "lab.csv"\nmetric = "prediction"\noutput = "out.nc"\n'
        'columns.outcome = "side"\ncategories.outcome = ["up", "down"]\nvary.alpha = 0.6'
    )
    assert "0.58" in sweep("sweep.toml").stdout
    np.testing.assert_allclose(lb.load("out.nc").prediction.squeeze(), [0.58, 0.42])


def test_a_failed_cell_sets_the_exit_status_and_the_rest_are_saved():
    ran = sweep("EXP", "--task", "ChangePoint", "--vary", "alpha=0.5,1.5", "-o", "out.nc")
    assert ran.exit_code == 1
    assert "1 of 2 cells failed" in ran.stderr
    assert lb.load("out.nc").log_loss.count() == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('model = "EXP"\nrepeets = 2', "did you mean 'repeats'"),
        ('model = "EXP"\nrepeats = "many"', "repeats should be a valid integer"),
        ('[vary]\nalpha = [0.5]\nmodel = "EXP"', "above any"),
        ('model = "EXP"\nn_trials = "many"', "bad.toml: n_trials should be a valid integer"),
        ("model = EXP", "not TOML.*line 1"),
        ('model = "EXP"\ntask = "ChangePoint"', "what to sweep"),
        ('model = "EXP"\ntask = "ChangePoint"\nvary.alpha = "0:1:0.1"', "FIRST:LAST:COUNT"),
        ('model = "EXP"\ntask = "ChangePoint"\nvary.alpha = "0:1:5:log"', "above 0"),
        ('model = "EXP"\noutput = "out.txt"', "cannot save"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(LeakyBayesError, match=message):
        sweep("bad.toml")


def test_steps_are_the_numbers_that_one_would_type():
    parsed = parse_parameters(
        {"a": "50:800:5:log", "b": "-0.3:0.1:5", "c": "Range(1, 9, log=True)"}
    )
    assert parsed["a",] == [50, 100, 200, 400, 800]
    assert parsed["b",] == [-0.3, -0.2, -0.1, 0, 0.1]
    assert parsed["c",].at(np.array([0.5])) == [3]
