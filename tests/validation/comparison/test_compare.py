import numpy as np
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes import observers, tasks
from leakybayes.errors import ParameterError
from leakybayes.validation import comparison
from leakybayes.validation.fitting import simulate_responses

PRIOR = (1, 1, 1)
MODELS = [
    observers.DBM(alpha=0.75, prior=PRIOR),
    observers.EXP(alpha=0.75, prior=PRIOR),
    observers.DeltaRule(rate=0.2, prior=PRIOR),
    observers.FBM(prior=PRIOR),
]
SEARCH = tasks.VisualSearch(subjects=11).sample(540, seed=1)


def choosers(model, subjects=11):
    trials = SEARCH[: 540 * subjects]
    return simulate_responses(model, trials, response="choice", exponent=3, seed=1)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_visual_search_names_the_generating_model(model):
    found = lb.compare(MODELS, choosers(model), folds=None)
    own = found.sel(model=type(model).__name__)
    assert found.attrs["best"] == own.model
    assert own.protected_exceedance > 0.9


@pytest.mark.parametrize("model", MODELS[:2], ids=["DBM", "EXP"])
def test_visual_search_recovers_alpha(model):
    found = lb.recover(model, SEARCH, response="choice", values={"exponent": 3}, seed=1)
    alpha = found.sel(parameter="alpha")
    assert alpha.sd <= 0.05
    assert abs(alpha.bias) < 0.02
    assert alpha.coverage > 0.88


def test_a_comparison_holds_each_fit_and_reruns(tmp_path):
    people = choosers(MODELS[0], subjects=2)
    models = {"free": MODELS[0], "fixed": (MODELS[0], {"free": ()})}
    found = lb.compare(models, people, criterion="cross_validation", folds=3)
    alone = lb.fit(MODELS[0], people)
    xr.testing.assert_equal(found[list(alone)].sel(model="free", drop=True), alone)
    assert found.alpha.sel(model="fixed").isnull().all()
    assert (found.log_evidence == found.held_out_log_likelihood).all()
    assert (found.held_out_log_likelihood < found.log_likelihood).all()
    lb.save(found, tmp_path / "found.nc")
    xr.testing.assert_equal(
        comparison.rerun_comparison(lb.load(tmp_path / "found.nc"), people), found
    )


def test_a_held_out_block_is_predicted_from_the_others_alone():
    person = choosers(MODELS[1], subjects=1)
    held = comparison.cross_validate(MODELS[1], person)
    assert (held.fold.values == person.block - person.block.min()).all()
    rest = lb.fit(MODELS[1], person[90:])
    p = lb.simulate(MODELS[1].replace(alpha=rest.alpha.item()), person[:90]).prediction
    q = p ** rest.exponent.item()
    lapse = max(rest.lapse.item(), 0.5 / 450)
    q = (1 - lapse) * q / q.sum("category") + lapse / 3
    assert held.choice_probability[:90].values == pytest.approx(q.values, 1e-4)
    assert held.held_out_log_likelihood.item() == pytest.approx(held.trial_log_likelihood.sum())


def test_one_held_out_stray_is_a_lapse():
    times = {"rt_base": 400, "rt_slope": -200, "rt_sd": 40}
    person = simulate_responses(MODELS[1], SEARCH[:180], response="reaction_time", seed=1, **times)
    person.loc[0, "reaction_time"] = 5000
    assert comparison.cross_validate(MODELS[1], person, folds=2).trial_log_likelihood[0] > -20


def test_with_few_blocks_folds_are_stretches():
    person = choosers(MODELS[1], subjects=1)[:120]
    assert (comparison.cross_validate(MODELS[1], person).fold == np.arange(120) // 20).all()


def test_recovery_of_a_planned_study():
    options = {"response": "choice", "values": {"alpha": (0.6, 0.9), "exponent": 3}, "seed": 1}
    found = lb.recover(MODELS[1::2], SEARCH[:2160], repeats=5, **options)
    alpha = found.sel(model="EXP", parameter="alpha")
    assert ((alpha.true > 0.6) & (alpha.true < 0.9)).all()
    assert alpha.correlation > 0.8
    assert alpha.coverage >= 0.8
    assert (found.group_confusion == np.eye(2, 3)).all()
    xr.testing.assert_equal(comparison.rerun_recovery(found, SEARCH[:2160]), found)


def test_a_design_too_short_cannot_tell():
    short = SEARCH[SEARCH.index % 540 < 15]
    found = lb.recover(
        MODELS[:2], short, response="choice", values={"exponent": 3}, repeats=3, seed=1
    )
    assert np.diag(found.confusion).mean() < 0.7


def test_recovery_starts_from_each_subjects_fit():
    people = choosers(MODELS[1], subjects=2)
    found = lb.recover(MODELS[1], people, repeats=2, seed=1).sel(parameter="alpha", model="EXP")
    assert (found.true == lb.fit(MODELS[1], people).alpha).all()
    assert len(np.unique(found.recovered)) == 4


@pytest.mark.parametrize(
    ("verb", "models", "options", "message"),
    [
        ("compare", MODELS[:1] * 2, {}, "two models are called DBM"),
        ("compare", [], {}, "list or a dict"),
        ("compare", [(MODELS[0], {"fre": ()})], {}, "did you mean 'free'"),
        ("compare", MODELS, {"folds": 1}, "folds should be"),
        ("compare", MODELS, {"criterion": "waic"}, "unknown criterion"),
        ("recover", MODELS, {"repeats": 0}, "repeats should be"),
        ("recover", MODELS, {"values": {}}, "give a value for exponent"),
        ("recover", MODELS, {"values": {"exponnent": 3}}, "did you mean 'exponent'"),
        ("recover", MODELS, {"values": {"exponent": 3, "alpha": 2}}, "alpha should be"),
    ],
)
def test_bad_requests_name_their_cause(verb, models, options, message):
    with pytest.raises(ParameterError, match=message):
        getattr(lb, verb)(models, choosers(MODELS[0], subjects=1), **options)
