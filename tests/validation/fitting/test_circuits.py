import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes import circuits, observers, tasks
from leakybayes.errors import ParameterError
from leakybayes.validation.fitting import Free, Line, simulate_responses
from leakybayes.validation.fitting.circuits import TimingCircuitLikelihood
from leakybayes.validation.fitting.lattice import Lattice

PRIOR = tasks.ReadySetGo().prior
TIMING = circuits.TimingCircuit(level="rate", dt=5, prior=PRIOR, cost_rate=0)


@pytest.fixture(scope="module")
def reports():
    trials = tasks.ChangePoint().sample(150, seed=1)
    model = observers.EXP(alpha=0.75)
    return simulate_responses(model, trials, response="report", report_sd=0.05, seed=1)


def test_the_lattice_follows_a_smooth_function_and_runs_each_node_once():
    calls = []

    def simulate(values, seed):
        calls.append((*values, seed))
        return np.array([values[0] * values[1]])

    parameters = [Free("a", 0, 1, scale="logit"), Free("b", 0.1, 10, scale="log")]
    lattice = Lattice(parameters, simulate, runs=2, seed=1, nodes={})
    for a, b in [(0, 0.1), (0.3, 1), (0.31, 1.01), (0.999, 9.9), (1, 10)]:
        assert lattice.mean(np.array([a, b])) == pytest.approx(a * b, rel=0.01, abs=1e-9)
    assert len(set(calls)) == len(calls)
    assert len({call[-1] for call in calls}) == 2


def test_the_rate_circuit_lands_on_its_observer(reports):
    found = lb.fit(circuits.ExpCircuit(level="rate"), reports)
    assert found.alpha.item() == pytest.approx(lb.fit(observers.EXP(), reports).alpha.item(), 1e-4)
    assert found.alpha_simulation_error == found.log_likelihood_simulation_error == 0


def test_a_spiking_circuit_lands_near_its_observer(reports):
    circuit, options = circuits.ExpCircuit(neurons=200), {"simulations": 3, "seed": 1}
    found, exact = lb.fit(circuit, reports, **options), lb.fit(observers.EXP(), reports)
    assert 0 < abs(found.alpha - exact.alpha) < 0.02
    assert 0 < found.alpha_simulation_error < 0.02
    xr.testing.assert_identical(found, lb.fit(circuit, reports, **options))


def test_it_is_the_circuit_that_is_fitted(reports):
    sound = circuits.ExpCircuit(level="rate")
    leaky = lb.fit(sound.replace(mistuning=-0.1), reports)
    assert leaky.log_likelihood < lb.fit(sound, reports).log_likelihood - 10


def test_the_simulation_error_is_the_spread_over_seeds():
    class Simulated(Line):
        def searches(self, trials):
            return [Free("wp", 0.002, 1.5, (0.05, 0.1, 0.2), "log")]

    run = lb.simulate(Line(wp=0.1), tasks.ReadySetGo().sample(200, seed=1), seed=1)
    options = {"free": ("wp", "offset"), "likelihood": TimingCircuitLikelihood, "intervals": "none"}
    fits = xr.concat([lb.fit(Simulated(), run, seed=seed, **options) for seed in range(60)], "seed")
    for name in ("wp", "offset"):
        assert 0.6 < fits[f"{name}_simulation_error"].mean() / fits[name].std() < 1.6
    exact = lb.fit(Line(), run, free=("wp", "offset"))
    assert fits.wp.mean().item() == pytest.approx(exact.wp.item(), rel=0.03)


def test_too_many_simulated_parameters_are_refused(reports):
    free = ("alpha", "noise", "synapse", "mistuning")
    with pytest.raises(ParameterError, match="3 free parameters at most"):
        lb.fit(circuits.ExpCircuit(), reports, free=free)


def test_the_timing_circuit_recovers_an_observer():
    trials = tasks.ReadySetGo().sample(500, seed=1)
    run = lb.simulate(observers.BLS(PRIOR, wm=0.2, wp=0.07), trials, seed=1)
    found, exact = lb.fit(TIMING, run, simulations=2, seed=1), lb.fit(observers.BLS(PRIOR), run)
    for name in ("wm", "wp"):
        assert found[name].item() == pytest.approx(exact[name].item(), rel=0.2)


def test_rate_circuits_land_near_the_observers_of_real_people(human_data):
    person = pd.read_csv(human_data / "foucault2024" / "trials.csv").query("subject == 1")
    found = lb.fit(circuits.ExpCircuit(level="rate"), person)
    assert found.alpha.item() == pytest.approx(lb.fit(observers.EXP(), person).alpha.item(), 1e-4)

    columns = {"stimulus": "ts", "response": "tp"}
    path, where = human_data / "sohn2021" / "rsg_trials.csv", {"subject": 1, "session": 1}
    person = lb.read_trials(path, columns=columns, unit="ms", where=where)
    found, exact = lb.fit(TIMING, person, seed=1), lb.fit(observers.BLS(PRIOR), person)
    for name in ("wm", "wp", "offset"):
        assert exact[f"{name}_low"] < found[name] < exact[f"{name}_high"]
