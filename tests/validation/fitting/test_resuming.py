import numpy as np
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.observers import EXP, FBM
from leakybayes.validation.fitting import simulate_responses, verb

TRIALS = (
    lb.tasks.ChangePoint().sample(600, seed=1)[["outcome"]].assign(subject=np.arange(600) // 100)
)
PEOPLE = simulate_responses(EXP(), TRIALS, response="report", report_sd=0.05, seed=1)


@pytest.fixture
def fitted(monkeypatch):
    """List the subjects who are fitted; the fifth fit is interrupted."""
    seen, fit_group = [], verb._fit_group

    def watched(chosen, intervals, group):
        seen.append(group.labels[0])
        if len(seen) == 5:
            raise KeyboardInterrupt
        return fit_group(chosen, intervals, group)

    monkeypatch.setattr(verb, "_fit_group", watched)
    return seen


def test_an_interrupted_fit_goes_on_where_it_stopped(fitted, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        lb.fit(EXP(), PEOPLE, store=tmp_path)
    found = lb.fit(EXP(), PEOPLE, store=tmp_path)
    assert fitted[5:] == [3, 4, 5]
    xr.testing.assert_identical(found, lb.fit(EXP(), PEOPLE, seed=found.attrs["seed"]))


@pytest.mark.parametrize(
    ("model", "people", "options"),
    [
        (EXP(gains="optimal"), PEOPLE, {}),
        (EXP(), PEOPLE.assign(report=PEOPLE.report.mask(PEOPLE.index == 0, 0.4)), {}),
        (EXP(), PEOPLE, {"fixed": {"lapse": 0.1}}),
        (EXP(), PEOPLE, {"skip": "subject == 0 and outcome == 1"}),
    ],
)
def test_another_request_gets_no_stale_result(model, people, options, tmp_path):
    lb.fit(EXP(), PEOPLE, store=tmp_path)
    found = lb.fit(model, people, store=tmp_path, **options)
    xr.testing.assert_equal(found, lb.fit(model, people, **options))


def test_a_change_in_the_users_code_is_noticed(tmp_path):
    settings = {"share": 1.0}

    class Own(EXP):
        def run(self, trials, options):
            return EXP(alpha=self.alpha * settings["share"]).run(trials, options)

    lb.fit(Own(), PEOPLE, store=tmp_path)
    settings["share"] = 0.9
    with pytest.warns(lb.LeakyBayesWarning, match="code has changed"):
        found = lb.fit(Own(), PEOPLE, store=tmp_path)
    xr.testing.assert_equal(found, lb.fit(Own(), PEOPLE))


@pytest.mark.parametrize(
    ("work", "options"), [("compare", {"folds": 2}), ("recover", {"repeats": 1})]
)
def test_comparisons_and_recoveries_come_back_whole(work, options, tmp_path):
    first, again = (
        getattr(lb, work)([EXP(), FBM()], PEOPLE[:200], store=tmp_path, **options) for _ in range(2)
    )
    assert len(list(tmp_path.iterdir())) == 3
    xr.testing.assert_identical(first, again)
