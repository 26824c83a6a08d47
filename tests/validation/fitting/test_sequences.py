import numpy as np
import pandas as pd
import pytest
from scipy import stats

import leakybayes as lb
from leakybayes import observers, tasks
from leakybayes.errors import ParameterError, TrialsError
from leakybayes.validation.fitting import simulate_responses

NOISE = {
    "choice": {"exponent": 3},
    "updated_choice": {"exponent": 3},
    "report": {"report_sd": 0.1},
    "updated_report": {"report_sd": 0.1},
    "reaction_time": {"rt_base": 400, "rt_slope": -200, "rt_sd": 40},
}
TRIALS = tasks.ChangePoint(alpha=0.8).sample(3000, seed=1).assign(block=np.arange(3000) // 100)
GAINS = ("recurrent_gain", "input_gain")


def person(model, response, trials=TRIALS, **options):
    return simulate_responses(model, trials, response=response, seed=1, **NOISE[response] | options)


def assert_recovered(found, truth):
    for name, value in truth.items():
        width = (found[f"{name}_high"] - found[f"{name}_low"]).item()
        assert abs(found[name].item() - value) < width < 0.6 * abs(value), name


@pytest.mark.parametrize("response", NOISE)
@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (observers.DBM(), {"alpha": 0.85}),
        (observers.EXP(), {"alpha": 0.85}),
        (observers.EXP(gains="optimal"), {"alpha": 0.85}),
        (observers.DeltaRule(), {"rate": 0.25}),
        (observers.FBM(), {}),
    ],
)
def test_recovers_each_model_from_each_response(model, truth, response):
    found = lb.fit(model, person(model.replace(**truth), response))
    assert found.status.item() == "ok"
    assert_recovered(found, truth | NOISE[response])


@pytest.mark.parametrize(
    ("model", "truth", "free"),
    [
        (observers.EXP(), {"recurrent_gain": 0.7, "input_gain": 0.15}, GAINS),
        (observers.AdaptiveEXP(), {"alpha": 0.4, "learning_rate": 0.2}, None),
    ],
)
def test_recovers_two_parameters(model, truth, free):
    assert_recovered(lb.fit(model, person(model.replace(**truth), "report"), free=free), truth)


def test_recovers_the_prior_and_leaves_the_rest_as_set():
    trials = person(observers.DBM(alpha=0.9, prior=(1, 3)), "report")
    found = lb.fit(observers.DBM(alpha=0.9), trials, free=("prior_mean", "prior_strength"))
    assert_recovered(found, {"prior_mean": 0.75, "prior_strength": 4})
    assert "alpha" not in found


def test_each_likelihood_is_its_formula():
    model = observers.EXP(alpha=0.8, prior=(1, 1, 1))
    trials = tasks.VisualSearch(subjects=1).sample(180, seed=1)
    rows, p = np.arange(180), lb.simulate(model, trials).prediction.values

    choices = person(model, "choice", trials)
    found = lb.fit(model, choices, free=(), fixed={"lapse": 0})
    q = p ** found.exponent.item()
    expected = np.log(q[rows, choices.choice.astype(int)] / q.sum(axis=1)).sum()
    assert found.log_likelihood.item() == pytest.approx(expected)

    times = person(model, "reaction_time", trials)
    line = stats.linregress(p[rows, trials.outcome] - 1 / 3, times.reaction_time)
    found = lb.fit(model, times, free=(), fixed={"lapse": 0, "rt_skew": 0})
    assert found.rt_slope.item() == pytest.approx(line.slope, rel=1e-4)
    assert found.rt_base.item() == pytest.approx(line.intercept, rel=1e-4)
    assert found.bic.item() == pytest.approx(3 * np.log(180) - 2 * found.log_likelihood.item())


def test_a_report_before_the_outcome_is_not_one_after_it():
    after = person(observers.DBM(), "updated_report")
    before = after.rename(columns={"updated_report": "report"})
    right, wrong = (lb.fit(observers.DBM(), t).log_likelihood.item() for t in (after, before))
    assert right > wrong + 100


def test_a_missed_response_still_teaches():
    model = observers.EXP(alpha=0.8)
    trials = TRIALS.assign(report=lb.simulate(model, TRIALS).prediction[:, 1].values)
    trials.loc[::2, "report"] = np.nan
    found = lb.fit(observers.EXP(), trials)
    assert found.n_trials.item() == 1500
    assert found.alpha.item() == pytest.approx(0.8, abs=1e-5)


def test_repetition_coding_by_hand():
    trials = pd.DataFrame({"outcome": [1, 1, 1, 0, 0, 1], "block": [1, 1, 1, 1, 2, 2]})
    options = {"coding": "repetition", "report_sd": 1e-4, "seed": 1}
    before = simulate_responses(observers.FBM(), trials, response="report", **options)
    after = simulate_responses(observers.FBM(), trials, response="updated_report", **options)
    assert before.report.values == pytest.approx(
        [1 / 2, 1 / 2, 2 / 3, 3 / 4, 1 / 2, 1 / 2], abs=1e-3
    )
    assert after.updated_report.values == pytest.approx(
        [1 / 2, 2 / 3, 3 / 4, 2 / 5, 1 / 2, 1 / 3], abs=1e-3
    )


def test_repetition_coding_is_told_from_outcome_coding():
    trials = person(observers.DBM(alpha=0.8), "reaction_time", coding="repetition")
    right = lb.fit(observers.DBM(), trials, coding="repetition")
    assert_recovered(right, {"alpha": 0.8})
    assert right.log_likelihood > lb.fit(observers.DBM(), trials).log_likelihood + 50


def test_gains_that_overshoot_are_flagged():
    model = observers.EXP(recurrent_gain=0.9, input_gain=0.2)
    assert "leave 0 to 1" in lb.fit(model, person(model, "report")).status.item()


@pytest.mark.parametrize(
    ("columns", "options", "error", "message"),
    [
        ({}, {}, TrialsError, "need one of the columns choice"),
        ({"report": 55.0}, {}, TrialsError, "row 0: expected a probability"),
        ({"report": "high"}, {}, TrialsError, "'report', row 0.*found 'high'"),
        ({"choice": 2}, {}, TrialsError, "a category from 0 to 1"),
        ({"reaction_time": 0.4}, {}, TrialsError, "look like seconds"),
        ({"report": 0.5}, {}, TrialsError, "constant responses"),
        ({"report": np.nan}, {}, TrialsError, "too few trials: 0"),
        ({"report": 0.5, "choice": 1}, {}, ParameterError, "choice and report"),
        ({"report": 0.5}, {"free": "alpah"}, ParameterError, "did you mean 'alpha'"),
        ({"report": 0.5}, {"free": ("alpha", *GAINS)}, ParameterError, "alpha has no effect"),
        ({"report": 0.5}, {"coding": "repeat"}, ParameterError, "unknown coding"),
        ({"report": 0.5}, {"bounds": {"alpha": (0.5, 2)}}, ParameterError, "within 0 to 1"),
    ],
)
def test_bad_requests_name_their_cause(columns, options, error, message):
    with pytest.raises(error, match=message):
        lb.fit(observers.EXP(), TRIALS[:50].assign(**columns), **options)


@pytest.mark.parametrize(
    ("name", "model", "free"),
    [
        ("DBM", observers.DBM(), None),
        ("EXP", observers.EXP(), None),
        ("EXPfree", observers.EXP(), GAINS),
        ("RL", observers.DeltaRule(), None),
        ("FBM", observers.FBM(), None),
    ],
)
def test_meets_the_reference_fits_of_96_people(human_data, name, model, free):
    folder = human_data / "foucault2024"
    reference = pd.read_csv(folder / "reference_fits.csv").query("model == @name")
    found = lb.fit(model, pd.read_csv(folder / "trials.csv"), free=free, fixed={"lapse": 0})
    gain = (
        found.log_likelihood.sel(subject=reference.subject.values) - reference.log_likelihood.values
    )
    assert gain.min() > -0.01
    assert abs(gain.median()) < 1e-4
