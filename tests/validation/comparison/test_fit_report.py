import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import leakybayes as lb
from leakybayes import observers, tasks
from leakybayes.cli.main import app
from leakybayes.errors import FileFormatError, TrialsError
from leakybayes.trials import Trials
from leakybayes.validation.comparison import findings, usual_models
from leakybayes.validation.comparison.report.signatures import (
    MagnitudeSignatures,
    SequenceSignatures,
)
from leakybayes.validation.fitting import simulate_responses
from leakybayes.validation.fitting.responses import RESPONSE_MODELS
from leakybayes.validation.fitting.subsets import split


def run(*arguments):
    return CliRunner().invoke(app, ["fit", *map(str, arguments)], catch_exceptions=False).output


def measure(signatures, trials, column):
    return signatures.measure(split(Trials(trials), (), learns=True)[0], trials[column].to_numpy())


def test_a_labs_file_goes_to_a_report(tmp_path):
    trials = tasks.VisualSearch(subjects=4).sample(270, seed=1)
    model = observers.EXP(prior=(1, 1, 1))
    people = simulate_responses(model, trials, response="choice", exponent=4, seed=1)
    people.loc[people.subject == 2, "choice"] = 0
    names = dict(enumerate(["left", "<b>up", "right"]))
    people = people.assign(outcome=people.outcome.map(names), choice=people.choice.map(names))
    people.loc[5, "choice"] = None
    people.to_csv(tmp_path / "lab.csv", sep=";", index=False)

    models = ["-m", "EXP", "-m", "FBM(prior=(1,1,1))"]
    options = ["-o", tmp_path / "out", "--repeats", 2, "--seed", 1, "--where", "block < 3"]
    with pytest.warns(lb.LeakyBayesWarning, match="subject 2") as warned:
        printed = run(tmp_path / "lab.csv", *models, *options)
    page = (tmp_path / "out" / "index.html").read_text()
    assert len(warned) == 1
    for sentence in ("1 more could not be fitted", "The design could have told"):
        assert sentence in printed
        assert sentence in page
    assert "constant responses" in page
    assert "1 had no choice" in page
    assert "<b>up" not in page + "".join(f.read_text() for f in tmp_path.glob("out/figures/*"))
    assert lb.load(tmp_path / "out" / "comparison.nc").attrs["best"].startswith("EXP")
    assert (
        pd.read_csv(tmp_path / "out" / "excluded.csv")["count"].sum() == (people.block >= 3).sum()
    )


def test_seconds_and_milliseconds_give_the_same_fit(tmp_path):
    trials = tasks.ReadySetGo().sample(300, seed=1)
    table = lb.simulate(observers.BLS(), trials, seed=1)[["stimulus", "response"]].to_dataframe()
    for unit, scale in (("ms", 1), ("s", 1000)):
        (table / scale).to_csv(tmp_path / f"{unit}.csv", index=False)
        run(tmp_path / f"{unit}.csv", "--unit", unit, "-m", "BLS", "-o", tmp_path / f"{unit}.nc")
    names = ["wm", "wp", "offset", "log_likelihood"]
    xr.testing.assert_allclose(*(lb.load(tmp_path / f"{u}.nc")[names] for u in ("ms", "s")), 1e-4)


def test_the_ren_data_go_to_a_report_untouched(human_data, tmp_path):
    columns = ("subject=sub", "stimulus=duration", "response=reproduction")
    options = [part for column in columns for part in ("--column", column)]
    options += ["--unit", "s", "--where", "sub < 24", "--repeats", 0, "--folds", 0, "-o", tmp_path]
    assert "of 3 participants" in run(human_data / "ren2021" / "vdata.csv", *options)
    assert (tmp_path / "figures" / "data-against-simulations.svg").exists()


def test_a_report_never_replaces_its_input(tmp_path):
    (tmp_path / "fits.csv").write_text("outcome,choice\n0,1\n1,0\n")
    with pytest.raises(FileFormatError, match="also an input"):
        run(tmp_path / "fits.csv", "-o", tmp_path)


def test_the_usual_models_suit_the_trials():
    assert "BLS" in usual_models(tasks.ReadySetGo().sample(9, seed=1))
    assert "RotationObserver" in usual_models(tasks.Rotation().sample(9, seed=1))
    three = pd.DataFrame({"outcome": [0, 1, 2], "choice": 0})
    assert usual_models(three)["DBM"].prior == (1, 1, 1)
    with pytest.raises(TrialsError, match="never holds 0"):
        usual_models(three[1:])


@pytest.mark.parametrize("column", ["report", "updated_report"])
def test_sequence_signatures_show_the_leak(column):
    model = observers.EXP(recurrent_gain=0.5, input_gain=0.3)
    trials = tasks.ChangePoint(alpha=0).sample(4000, seed=1)
    trials = simulate_responses(model, trials, response=column, report_sd=0.01, seed=1)
    signatures = SequenceSignatures(Trials(trials), RESPONSE_MODELS[column])
    _, _, weights, given_last = measure(signatures, trials, column)
    assert weights == pytest.approx(0.3 * 0.5 ** np.arange(8), abs=0.002)
    assert given_last == pytest.approx([0.35, 0.65], abs=0.01)


def test_magnitude_signatures_show_bias_noise_and_carry_over():
    rng = np.random.default_rng(1)
    stimuli = rng.choice([600.0, 800.0, 1000.0], 20_000)
    responses = rng.normal(0.8 * stimuli + 0.1 * np.roll(stimuli, 1), 0.1 * stimuli)
    trials = pd.DataFrame({"stimulus": stimuli, "response": responses})
    _, bias, sd, weights = measure(MagnitudeSignatures(Trials(trials), "ms"), trials, "response")
    assert bias == pytest.approx([-40, -80, -120], abs=4)
    assert sd == pytest.approx(np.hypot([60, 80, 100], 16.3), rel=0.05)
    assert weights == pytest.approx([0.1] + [0] * 7, abs=0.012)


def test_a_confusable_design_is_said_to_be():
    shares = (("model", "selected"), [[1.0, 0.0], [0.7, 0.3]])
    recovery = xr.Dataset(
        {"group_confusion": shares},
        {"model": ["A", "B"], "selected": ["A", "B"], "repeat": range(10)},
    )
    finding = findings.recovery_finding(recovery, best="A")
    assert "cannot tell" in finding
    assert "B was found in 30% and most often taken for A" in finding
    assert "No other model" not in finding
