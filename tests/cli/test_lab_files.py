"""`leakybayes fit` on invented files, each in the shape of a lab's."""

import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import leakybayes as lb
from leakybayes.cli.main import app
from leakybayes.errors import LeakyBayesError

CASES = Path(__file__).parents[1] / "tasks" / "reading" / "cases"
RT = "--column outcome=side --column reaction_time=rt --unit ms"
BIDS = "--column outcome=trial_type --column reaction_time=response_time --unit s"


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Run the command, and return what it printed and what it saved."""
    monkeypatch.chdir(CASES)

    def fit(line):
        words = ["fit", *shlex.split(line), "--seed", "1", "-o", str(tmp_path / "fit.nc")]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output, lb.load(tmp_path / "fit.nc")

    return fit


@pytest.mark.parametrize(
    "files", [f"'bids/sub-*/func/*_events.tsv' {BIDS}", f"bids {BIDS}", "bids"]
)
def test_bids_runs_are_not_participants(fit, files):
    _, result = fit(f"{files} -m EXP")
    assert result.n_trials.to_series().to_dict() == {"01": 90, "02": 90}


def test_bids_runs_can_be_fitted_apart(fit):
    assert fit("bids -m EXP --by subject,run")[1].n_trials.values.tolist() == [[30] * 3] * 2


def test_orientations_need_their_period(fit):
    with pytest.raises(LeakyBayesError, match="the angles seem to wrap at 180°"):
        fit("orientations.csv --unit deg")
    _, result = fit("orientations.csv --unit deg --period 180 --folds 0")
    best = result.bic.idxmin("model")
    assert (best == "RotationObserver").sum() == 1  # They were made with no prior.


def test_one_tap_is_a_lapse_but_a_wrong_unit_is_refused(fit):
    printed, result = fit("one_tap.csv --unit s -m BLS")
    assert "lapses: 1, the first one_tap.csv, row 13" in printed
    assert result.n_trials.item() == 30
    assert result.lapse.item() == pytest.approx(1 / 30, abs=0.01)
    with pytest.raises(LeakyBayesError, match="is it in s"):
        fit("one_tap.csv --unit ms")


@pytest.mark.parametrize(
    "files",
    [
        "unused_twin_columns.csv",
        "unused_response_flag.csv",
        "zipped.csv.gz",
        "one_aborted_file --skip-bad-files",
        "no_header --header trial,side,rt",
        "no_header/s1.dat --header trial,side,rt",
    ],
)
def test_the_same_trials_give_the_same_fit(fit, files):
    clean = pd.read_csv(CASES / "one_aborted_file" / "a.csv")
    trials = pd.DataFrame({"outcome": (clean.side == "R").astype(int), "reaction_time": clean.rt})
    expected = lb.fit(lb.observers.EXP(), trials, seed=1).log_likelihood.item()
    assert fit(f"{files} {RT} -m EXP")[1].log_likelihood.item() == pytest.approx(expected)


def test_one_message_lists_every_aborted_file(fit, tmp_path):
    (tmp_path / "c.csv").write_text("side,rt\n")
    with pytest.raises(LeakyBayesError, match=r"(?s)2 of 3.*b\.csv.*c\.csv.*--skip-bad-files"):
        fit(f"one_aborted_file {tmp_path / 'c.csv'} {RT}")
    assert "b.csv: left out whole" in fit(f"one_aborted_file {RT} --skip-bad-files -m EXP")[0]


@pytest.mark.parametrize("files", ["no_header", f"no_header/s1.dat {RT}"])
def test_a_missing_header_is_named(fit, files):
    with pytest.raises(LeakyBayesError, match="there is no header"):
        fit(files)


def test_rows_out_of_order_are_refused_or_sorted(fit, tmp_path):
    table = pd.read_csv(CASES / "one_aborted_file" / "a.csv").rename_axis("trial")
    table[::-1].to_csv(tmp_path / "p1_run1.csv")
    line = f"{tmp_path / 'p1_run1.csv'} {RT} -m EXP --filename p{{subject}}_run{{run}}"
    with pytest.raises(LeakyBayesError, match="'trial' runs backwards"):
        fit(line)
    expected = fit(f"one_aborted_file/a.csv {RT} -m EXP")[1].log_likelihood.item()
    assert fit(f"{line} --sort-by trial")[1].log_likelihood.sel(subject=1) == expected
