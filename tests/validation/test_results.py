"""Every kind of result can be saved, drawn and repeated."""

from pathlib import Path

import pytest

import leakybayes as lb
from leakybayes.errors import LeakyBayesError
from leakybayes.observers import BLS, EXP, DeltaRule
from leakybayes.validation.fitting import simulate_responses
from leakybayes.validation.results import differences, rerun

SAVED = Path(__file__).parent / "results_format_1"


@pytest.fixture(scope="module")
def choices():
    trials = lb.tasks.ChangePoint().sample(150, seed=1)
    return simulate_responses(EXP(), trials, response="choice", exponent=3, seed=1)


MAKERS = {
    "sequence": lambda _: lb.simulate(DeltaRule(), lb.tasks.ChangePoint().sample(50)),
    "timing": lambda _: lb.simulate(BLS(), lb.tasks.ReadySetGo().sample(50)),
    "sweep": lambda _: lb.sweep(EXP(), lb.tasks.ChangePoint(), {"alpha": [0.5, 0.7]}),
    "fit": lambda trials: lb.fit(EXP(), trials),
    "compare": lambda trials: lb.compare({"EXP": EXP(), "delta": DeltaRule()}, trials),
}


@pytest.mark.filterwarnings("ignore::leakybayes.errors.LeakyBayesWarning")
@pytest.mark.parametrize("kind", MAKERS)
def test_an_unseeded_result_is_drawn_and_repeated_from_its_file(kind, choices, tmp_path):
    result = MAKERS[kind](choices)
    lb.save(result, tmp_path / "result.nc")
    figure = lb.plot(tmp_path / "result.nc")
    assert figure.axes[0].has_data()
    repeat = rerun(tmp_path / "result.nc", choices if kind in ("fit", "compare") else None)
    assert differences(lb.load(tmp_path / "result.nc"), repeat) == []


def test_what_does_not_apply_is_refused(choices):
    run = MAKERS["sequence"](None)
    with pytest.raises(LeakyBayesError, match="its own trials"):
        rerun(run, choices)
    with pytest.raises(LeakyBayesError, match="--define"):
        rerun(run.assign_attrs(model='{"type": "NotDefinedHere"}'))
    with pytest.raises(LeakyBayesError, match="within 0 to 50"):
        lb.plot(run, trials=(50, 60))
    with pytest.raises(LeakyBayesError, match="does not apply"):
        lb.plot(MAKERS["sweep"](None), trials=(0, 5))
    with pytest.raises(LeakyBayesError, match="did not make it"):
        lb.plot(run.drop_attrs())


@pytest.mark.parametrize("name", ["spikes", "timing", "fit"])
def test_results_in_format_1_still_open(name):
    assert lb.plot(SAVED / f"{name}.nc").axes[0].has_data()


def test_a_result_in_format_1_still_reruns():
    saved = lb.load(SAVED / "timing.nc")
    assert rerun(saved).response.values == pytest.approx(saved.response.values, rel=1e-3)


def test_a_learnt_alpha_is_drawn_beside_the_true_one():
    run = lb.simulate(lb.observers.AdaptiveEXP(), lb.tasks.ChangingVolatility().sample(300, seed=1))
    true, learnt = lb.plot(run).axes[-1].lines
    assert list(true.get_ydata()) == list(run.alpha_true.values)
    assert list(learnt.get_ydata()) == list(run.alpha.values)
