"""Circuits written outside the package get every verb through what they declare."""

import json

import numpy as np
import pandas as pd
import pytest

import leakybayes as lb
from leakybayes import circuits, observers, tasks
from leakybayes.circuits import Group, Network, Signal, pulses
from leakybayes.errors import ParameterError
from leakybayes.observers.sequences.base import prediction_output
from leakybayes.validation import simulate_responses
from leakybayes.validation.measures import Run, timing
from leakybayes.validation.report import at_most
from leakybayes.validation.suites import Bench, SuiteOptions, Topic, probe
from leakybayes.validation.suites import circuits as suite
from leakybayes.validation.suites.circuits import any_circuit


class Sticky(circuits.SequenceCircuit):
    """One rate unit that computes EXP, with a name of its own for α."""

    stickiness: float = lb.parameter(0.6, gt=0, le=1, fit=lb.Search(scale="logit", by_default=True))

    least_gap = property(lambda self: 100.0)
    readouts = property(lambda self: ["unit.y"])
    persistent_groups = property(lambda self: [])

    def formula(self):
        return observers.EXP(alpha=self.stickiness)

    def describe(self, seed):
        beta, kappa = self.formula().effective_gains
        values = {"rate": -np.log(beta) / 50, "goal": kappa / (1 - beta)}
        equations = "dy/dt = gate * rate * (goal * news - y) / ms : 1"
        unit = Group("unit", 1, equations, values=values, method="exponential_euler")
        return Network([unit], inputs=["gate", "news"], dt=self.dt)

    def stimulus(self, outcomes, onsets):
        return {"gate": pulses(onsets, 50), "news": circuits.Steps(onsets, outcomes - 0.5)}

    def decode(self, before, after):
        rows = (self.probabilities([0.5 + at["unit.y"][:, 0]]) for at in (before, after))
        return prediction_output(*rows)


class Hourglass(circuits.Circuit):
    """Fills from Ready to Set and then drains, at speeds that vary from trial to trial."""

    wobble: float = lb.parameter(0.1, ge=0.02, le=0.3, fit=lb.Search(scale="log", by_default=True))
    gain: float = lb.parameter(80.0, "Percent of the interval that is kept", ge=10, le=100)
    dt: float = lb.parameter(4.0, ge=1, le=4, fit=False)

    def exact(self, task=None):
        return observers.BLS(wm=0.1, wp=self.wobble).knowing(task)

    def describe(self, seed):
        step = """
        speed += ready * (1 + wobble * randn() - speed)
        sand += ready * 750 * (1 - kept) + (filling * kept - (1 - filling) * speed) * dt / ms
        """
        values = {"wobble": self.wobble, "kept": self.gain / 100}
        glass = Group("glass", 1, "sand : 1\nspeed : 1", values=values, each_step=step)
        go = Signal("go", "glass", "int(sand < 0)")
        return Network([glass], [go], inputs=["ready", "filling"], response="go", dt=self.dt)

    def run(self, trials, options):
        simulator, starts, responses = self.start(options), [], []
        for interval in trials.numbers("stimulus"):
            simulator.restart()
            starts.append(simulator.time)
            cues = {"ready": pulses(0, self.dt), "filling": pulses(0, interval)}
            simulator.run(interval + 4000, cues, until_response=True)
            responses.append(simulator.time - starts[-1] - interval)
        output = lb.Output().add("response", np.array(responses), unit="ms")
        return self.finish(simulator, output, np.array(starts))


class Racer(circuits.Circuit):
    """Does a task that leakybayes knows nothing about."""

    drive: float = lb.parameter(2.0, gt=0)

    def describe(self, seed):
        equations = "dv/dt = (drive * cue - v) / (20*ms) + 0.1 * xi / sqrt(10*ms) : 1"
        cells = Group(
            "cells", 50, equations, threshold="v > 1", reset="v = 0", values={"drive": self.drive}
        )
        return Network([cells], [Signal("rate", "cells", synapse=50)], inputs=["cue"], dt=self.dt)

    def run(self, trials, options):
        simulator, cues = self.start(options), trials.numbers("strength")
        starts = 200.0 * np.arange(cues.size)
        inputs = {"cue": circuits.Steps(starts, cues)}
        read = simulator.run(starts[-1] + 200, inputs, read=["rate"], at=starts + 200)
        return self.finish(simulator, lb.Output().add("vigour", read["rate"], unit="Hz"), starts)


STRENGTHS = pd.DataFrame({"strength": [0.8, 1.0, 1.2]})


def statuses(report):
    return {check.name: check.status for check in report.checks if not check.skipped}


def test_a_new_sequence_circuit_is_swept_fitted_plotted_and_validated():
    task = tasks.ChangePoint(alpha=0.8)
    trials = task.sample(400, seed=1)
    grid = lb.sweep(Sticky(), trials, {"stickiness": [0.5, 0.8]}, seed=1)
    formula = lb.sweep(observers.EXP(), trials, {"alpha": [0.5, 0.8]}, seed=1)
    np.testing.assert_allclose(grid.rmse_to_exact, formula.rmse_to_exact, rtol=1e-6)
    assert grid.rmse_to_exp.max() < 1e-9

    person = simulate_responses(
        observers.EXP(alpha=0.8), trials, response="report", report_sd=0.01, seed=1
    )
    assert lb.fit(Sticky(), person).stickiness.item() == pytest.approx(0.8, abs=0.01)

    panel = lb.plot(lb.simulate(Sticky(stickiness=0.8), trials)).axes[1]
    assert panel.get_title() == f"RMSE {grid.rmse_to_exact.sel(stickiness=0.8).item():.4f}"

    found = statuses(lb.validate(Sticky(), quick=True))
    assert set(found.values()) == {"pass"}
    assert "RMSE to its formula, 0.5 to 3 s apart" in found


def test_a_new_timing_circuit_is_swept_fitted_plotted_and_validated():
    task = tasks.ReadySetGo()
    grid = lb.sweep(Hourglass(), task, {"gain": [40, 80]}, metrics=["slope", "efficiency"], seed=1)
    np.testing.assert_allclose(grid.slope.values.ravel(), [0.4, 0.8], atol=0.07)
    assert grid.efficiency.sel(gain=40) < grid.efficiency.sel(gain=80)

    run = lb.simulate(Hourglass(wobble=0.15), task.sample(500, seed=2), seed=2)
    fitted = lb.fit(Hourglass(), run, seed=1)
    assert fitted.attrs["parameters"] == "wobble offset lapse"
    assert fitted.wobble.item() == pytest.approx(0.15, rel=0.15)
    assert lb.plot(run).axes[1].get_ylabel() == "Response (ms)"

    found = statuses(lb.validate(Hourglass(), quick=True))
    assert found["slope of response on stimulus"] == "pass"
    assert found["fitted over true, wp"] == "fail"  # It declares two noises, and has one.
    assert found["Change in an answer when dt is halved"] == "pass"


def test_a_declared_range_is_searched_whatever_the_parameter_is_called():
    run = lb.simulate(Hourglass(gain=60), tasks.ReadySetGo().sample(500, seed=1), seed=1)
    assert lb.fit(Hourglass(), run, free="gain", seed=1).gain.item() == pytest.approx(60, abs=6)


def test_a_parameter_declared_again_keeps_its_search_unless_it_has_a_new_range():
    class Steadier(observers.EXP):
        alpha: float = 0.9

    class Louder(circuits.EggerCircuit):
        gain: float = lb.parameter(60, ge=10, le=100)

    trials = lb.Trials(tasks.ChangePoint().sample(5, seed=1))
    assert Steadier().free_parameters(trials, None) == observers.EXP().free_parameters(trials, None)
    (gain,) = Louder().free_parameters(trials, ["gain"])
    assert (gain.low, gain.high) == (10, 100)
    assert "gain" in Louder().usual_free(trials)


def test_exact_bayes_is_one_observer_in_sweeps_and_plots():
    trials = tasks.ChangePoint(alpha=0.9).sample(2000, seed=1)
    model = observers.AdaptiveEXP(alpha=0.3, gains="optimal")
    errors = lb.sweep(model, trials, {"learning_rate": [0, 0.05]}, seed=1).rmse_to_exact.squeeze()
    assert errors[1] < errors[0]
    for error in errors:
        run = lb.simulate(model.replace(learning_rate=error.learning_rate.item()), trials)
        assert lb.plot(run).axes[1].get_title() == f"RMSE {error.item():.4f}"


def test_a_timing_model_has_one_ideal_observer_and_one_efficiency():
    task, model = tasks.ReadySetGo(), circuits.TimingCircuit(level="rate", dt=5)
    swept = lb.sweep(model, task, {}, n_trials=200, seed=1).efficiency.item()
    run = Run.simulate(model, task.sample(200, seed=1), lb.RunOptions(1), task=task)
    assert timing.efficiency(run) == swept
    assert timing.ideal_observer(run) == model.exact(task)


def test_a_saved_run_is_plotted_against_its_observer_without_its_class():
    run = lb.simulate(Sticky(), tasks.ChangePoint().sample(20, seed=1))
    run.attrs["model"] = run.attrs["model"].replace("Sticky", "Unheard")
    assert lb.plot(run).axes[1].get_xlabel() == "Exact (DBM)"


def test_a_report_that_checks_nothing_is_not_a_pass(tmp_path):
    assert not lb.validate(Racer(), output=tmp_path).passed
    assert json.loads((tmp_path / "results.json").read_text())["passed"] is False


def test_any_circuit_is_checked_on_the_users_trials():
    report = lb.validate(Racer(dt=0.25), STRENGTHS)
    assert report.passed
    assert statuses(report).keys() >= {probe.check.name for probe in any_circuit.TOPIC.probes[:6]}


class PerStep(Racer):
    def describe(self, seed):
        return Racer(drive=self.drive * self.dt, dt=self.dt).describe(seed)


class Exploding(Racer):
    def describe(self, seed):
        cells = Group("cells", 1, "dv/dt = v**2 / ms : 1", values={"v": 1})
        return Network([cells], [Signal("rate", "cells", "v")], inputs=["cue"], dt=self.dt)


@pytest.mark.parametrize(
    ("model", "failing"),
    [
        (PerStep(), any_circuit.converged),
        (Exploding(), any_circuit.finite),
        (Racer(drive=0.01), any_circuit.firing),
        (Racer(drive=50), any_circuit.firing),
    ],
)
def test_a_wrong_circuit_fails_the_checks_of_any_circuit(model, failing):
    bench = Bench(model, SuiteOptions(trials=lb.Trials(STRENGTHS)))
    assert bench.score(failing).status == "fail"


def test_a_class_can_be_given_checks_of_its_own(monkeypatch):
    @probe("Vigour", at_most(10))
    def calm(bench):
        """It stays calm."""
        return bench.run(STRENGTHS, seed=1)["vigour"]

    monkeypatch.setattr(
        suite, "SUITE", type(suite.SUITE)("", "", [Topic("Mood", Racer, [calm])], ["model"])
    )
    assert statuses(lb.validate(Racer())) == {"Vigour": "fail"}
    assert statuses(lb.validate(Sticky())) == {}


def test_any_output_is_a_metric_and_any_circuits_spikes_are_drawn():
    grid = lb.sweep(Racer(), STRENGTHS, {"drive": [2.0]}, metrics="vigour", seed=1)
    run = lb.simulate(Racer(), STRENGTHS, seed=1, record="spikes")
    assert grid.vigour.item() == pytest.approx(run.vigour.mean().item())
    labels = [axes.get_ylabel() for axes in lb.plot(run).axes]
    assert labels == ["vigour (Hz)", "Trials", "Neuron (sorted)"]
    with pytest.raises(ParameterError, match="did you mean 'vigour'"):
        lb.sweep(Racer(), STRENGTHS, {}, metrics="vigor")


def test_a_parameter_without_effect_is_not_swept():
    task, circuit = tasks.ChangePoint(), circuits.ExpCircuit(level="rate")
    with pytest.raises(ParameterError, match=r"'neurons' would change nothing.*rate level"):
        lb.sweep(circuit, task, {"neurons": [100, 200]})
    both = {"neurons": [100], "level": ["rate", "spiking"]}
    assert lb.sweep(circuit, task, both, n_trials=3, seed=1).sizes["level"] == 2
