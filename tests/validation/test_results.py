"""Every kind of result can be saved, drawn and repeated."""

import contextlib
from pathlib import Path

import pytest

import leakybayes as lb
from leakybayes.errors import LeakyBayesError, ModelChangedError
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


def of_another_version(result):
    return result.assign_attrs(versions='{"leakybayes": "0.0.1"}')


def test_a_result_of_another_version_repeats_or_says_that_the_model_has_changed():
    old = of_another_version(MAKERS["sequence"](None)).drop_vars("updated_prediction")
    old["prediction"] *= 1 + 1e-12
    assert rerun(old).prediction.values == pytest.approx(old.prediction.values)
    old["prediction"] += 0.01
    said = r"changed since leakybayes 0.0.1.*prediction \(by up to 0.01\)"
    with pytest.raises(ModelChangedError, match=said) as raised:
        rerun(old)
    assert raised.value.repeat.prediction.values == pytest.approx(old.prediction.values - 0.01)
    with pytest.raises(ModelChangedError, match=r"unknown parameter 'gone'.*changed since"):
        rerun(old.assign_attrs(model='{"type": "EXP", "gone": 1}'))


def test_a_repeat_warns_if_the_users_own_code_now_gives_other_numbers():
    class Steady(lb.Model):
        def run(self, trials, options):
            return lb.Output().add("response", trials.numbers("stimulus") * gain)

    gain = 1
    run = lb.simulate(Steady(), lb.tasks.ReadySetGo().sample(5))
    gain = 2
    with pytest.warns(lb.LeakyBayesWarning, match="your own code.*differs in response"):
        assert (rerun(run).response == 2 * run.stimulus).all()


def test_the_cells_that_a_store_has_not_run_do_not_count_as_changed():
    whole = MAKERS["sweep"](None)
    partial = of_another_version(whole.where(whole.alpha < 0.6))
    partial["status"] = partial.status.fillna("pending")
    assert rerun(partial).equals(whole)


@pytest.mark.parametrize("name", ["spikes", "timing"])
def test_a_result_in_format_1_never_silently_gives_other_numbers(name):
    saved = of_another_version(lb.load(SAVED / f"{name}.nc"))
    answer = "response" if name == "timing" else "prediction"
    with contextlib.suppress(ModelChangedError):
        assert rerun(saved)[answer].values == pytest.approx(saved[answer].values, rel=1e-5)


def test_a_learnt_alpha_is_drawn_beside_the_true_one():
    run = lb.simulate(lb.observers.AdaptiveEXP(), lb.tasks.ChangingVolatility().sample(300, seed=1))
    true, learnt = lb.plot(run).axes[-1].lines
    assert list(true.get_ydata()) == list(run.alpha_true.values)
    assert list(learnt.get_ydata()) == list(run.alpha.values)
