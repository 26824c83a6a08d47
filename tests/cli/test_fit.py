from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import leakybayes as lb
from leakybayes.cli.main import app
from leakybayes.errors import ParameterError
from leakybayes.files import cache_folder
from leakybayes.observers import EXP
from leakybayes.validation.fitting import simulate_responses, verb

CASES = Path(__file__).parents[1] / "tasks" / "reading" / "cases"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def lab(tmp_path):
    trials = lb.tasks.ChangePoint().sample(450, seed=1)[["outcome"]]
    rows, angle = np.arange(450), np.random.default_rng(1).normal(size=450).round(3)
    trials = trials.assign(subject=rows // 150, cond=rows // 75 % 2, valid=rows % 10, angle=angle)
    noise = {"report_sd": 0.05, "coding": "repetition"}
    simulate_responses(EXP(), trials, response="report", seed=1, **noise).round(3).to_csv(
        tmp_path / "lab.csv", index=False
    )
    return tmp_path / "lab.csv"


def test_coin_flips_have_no_winner():
    assert "No model beats no learning" in run("fit", CASES / "coin_flips.csv", "--folds", 0)


def test_six_conditions_of_two_people_are_two_participants():
    options = ["--unit", "ms", "--by", "subject,cond", "-m", "BLS", "-m", "Line", "--folds", 0]
    printed = run("fit", CASES / "two_people_six_conditions.csv", *options)
    assert "of 2 participants" in printed
    assert "No model is a clear winner" in printed


def test_a_guess_at_the_next_outcome_follows_this_one(tmp_path):
    options = ["--column", "updated_choice=next_guess", "-m", "DeltaRule", "-o", tmp_path / "a.nc"]
    run("fit", CASES / "guess_next.csv", *options)
    found = lb.load(tmp_path / "a.nc")
    assert found.rate.item() == pytest.approx(0.47, abs=0.02)
    assert found.exponent.item() == pytest.approx(2.7, abs=0.2)


def test_options_mean_what_they_do_in_python_and_rerun(lab, tmp_path):
    options = ["--covariates", "angle", "--vary", "alpha=cond", "--skip", "valid == 0"]
    options += ["--hierarchical", "-m", "EXP --coding repetition --fixed lapse=0"]
    printed = run("fit", lab, *options, "-o", tmp_path / "a.nc")
    assert "Skipped: 45 trials" in printed
    assert "Mean low" in printed
    same = {"covariates": "angle", "vary": {"alpha": "cond"}, "skip": "valid == 0"}
    same |= {"hierarchical": True, "coding": "repetition", "fixed": {"lapse": 0}}
    xr.testing.assert_equal(lb.load(tmp_path / "a.nc"), lb.fit(EXP(), lb.read_trials(lab), **same))
    assert "Identical" in run("rerun", tmp_path / "a.nc", "--trials", lab)


def test_each_model_has_its_own_options(lab):
    models = ["-m", "EXP --free prior_mean", "-m", "EXP --coding=repetition"]
    printed = run("fit", lab, *models, "--folds", 0)
    assert printed.splitlines()[1].split()[:2] == ["EXP", "--coding=repetition"]
    with pytest.raises(ParameterError, match="did you mean 'coding'"):
        run("fit", lab, "-m", "EXP --codin repetition")


def test_the_same_command_goes_on_after_an_interruption(lab, monkeypatch):
    seen, fit_group = [], verb._fit_group

    def watched(chosen, intervals, group):
        seen.append(int(group.labels[0]))
        if len(seen) == 3:
            raise KeyboardInterrupt
        return fit_group(chosen, intervals, group)

    monkeypatch.setattr(verb, "_fit_group", watched)
    before = set(cache_folder().glob("fits/*"))
    assert "finished subjects are kept" in run("fit", lab, "-m", "EXP")
    run("fit", lab, "-m", "EXP")
    assert seen == [0, 1, 2, 1, 2]
    assert set(cache_folder().glob("fits/*")) == before
