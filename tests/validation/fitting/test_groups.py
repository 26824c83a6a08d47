import concurrent.futures

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes import observers, tasks
from leakybayes.errors import ParameterError, TrialsError
from leakybayes.validation.fitting import Line, rerun_fit, simulate_responses

MODEL = observers.EXP(alpha=0.8)


@pytest.fixture(scope="module")
def people():
    trials = tasks.ChangePoint().sample(900, seed=1)
    trials = trials.assign(
        subject=np.repeat(["007", "b", "c"], 300), session=trials.index // 150 % 2
    )
    return simulate_responses(MODEL, trials, response="report", report_sd=0.05, seed=1)


def test_each_subject_is_fitted_as_if_alone(people):
    together, alone = lb.fit(MODEL, people), lb.fit(MODEL, people[300:600].drop(columns="subject"))
    assert together.subject.values.tolist() == ["007", "b", "c"]
    assert together.alpha.sel(subject="b") == alone.alpha.sel(subject="all")


def test_interleaved_subjects_give_the_same_fits(people):
    mixed = people.take(np.argsort(people.index % 300, kind="stable"))
    xr.testing.assert_equal(lb.fit(MODEL, mixed), lb.fit(MODEL, people))


def test_groups_form_a_grid_with_gaps(people):
    found = lb.fit(MODEL, people[:750], by=("subject", "session"))
    assert found.n_trials.values.tolist() == [[150, 150], [150, 150], [150, 0]]
    assert found.status.sel(subject="c", session=1) == "no trials"
    assert lb.fit(MODEL, people, by=()).n_trials.item() == 900


def test_a_condition_within_a_sequence_does_not_cut_it():
    trials = tasks.ChangePoint().sample(600, seed=2).assign(cue=["a", "b"] * 300)
    a, b = (lb.simulate(observers.EXP(alpha=x), trials).prediction[:, 1] for x in (0.4, 0.9))
    found = lb.fit(MODEL, trials.assign(report=np.where(trials.cue == "a", a, b)), by="cue")
    assert found.alpha.values == pytest.approx([0.4, 0.9], abs=1e-5)


def test_one_unfittable_subject_loses_no_other(people):
    broken = people.assign(report=people.report.mask(people.subject == "b", 0.5))
    with pytest.warns(lb.LeakyBayesWarning, match="1 of 3 not fitted. subject b: every"):
        found = lb.fit(MODEL, broken)
    assert "constant responses" in found.status.sel(subject="b").item()
    assert np.isnan(found.alpha.sel(subject="b"))
    xr.testing.assert_equal(
        found.drop_sel(subject="b"), lb.fit(MODEL, people).drop_sel(subject="b")
    )


@pytest.mark.parametrize("model", [MODEL, observers.BLS(), Line()])
def test_one_trial_is_too_few(model):
    trial = pd.DataFrame({"outcome": [1], "report": 0.5, "stimulus": 600, "response": 700})
    with pytest.raises(TrialsError, match="too few trials: 1"):
        lb.fit(model, trial)


def test_an_executor_changes_nothing(people):
    with concurrent.futures.ThreadPoolExecutor(2) as executor:
        found = lb.fit(MODEL, people, seed=1, executor=executor)
    xr.testing.assert_identical(found, lb.fit(MODEL, people, seed=1))


def test_a_saved_fit_reruns_on_its_own_trials_only(people, tmp_path):
    lb.save(lb.fit(MODEL, people, bounds={"alpha": (0.1, 0.7)}), tmp_path / "fit.nc")
    saved = lb.load(tmp_path / "fit.nc")
    xr.testing.assert_equal(rerun_fit(saved, people), saved)
    with pytest.raises(TrialsError, match="not the trials"):
        rerun_fit(saved, people[1:])
    with pytest.raises(ParameterError, match="give the same trials"):
        rerun_fit(saved)
    assert [axes.get_ylabel() for axes in lb.plot(saved).axes] == ["alpha", "report_sd", "lapse"]


def test_a_line_with_constant_noise_is_least_squares():
    run = lb.simulate(Line(slope=0.8, offset=3, sd=4), tasks.Rotation().sample(400, seed=1), seed=1)
    found = lb.fit(Line(), run, free=("slope", "offset", "sd"))
    expected = np.polyfit(run.stimulus, run.response, 1)
    assert [found.slope.item(), found.offset.item()] == pytest.approx(expected, rel=1e-3)


def test_no_lapses_is_not_a_flag():
    trials = pd.DataFrame({"stimulus": 800, "response": np.linspace(700, 900, 50)})
    found = lb.fit(Line(), trials, free=("wp", "lapse"))
    assert found.lapse == 0
    assert found.status == "ok"
