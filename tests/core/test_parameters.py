import json
import pickle

import numpy as np
import pytest

import leakybayes as lb
from leakybayes.catalog import find_class, from_plain, to_plain
from leakybayes.errors import ParameterError
from leakybayes.observers import BLS, EXP
from leakybayes.tasks import Uniform


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: EXP(alpah=0.5), "EXP: unknown parameter 'alpah'; did you mean 'alpha'"),
        (lambda: EXP(alpha=1.5), r"alpha should be less than or equal to 1 \(got 1.5\)"),
        (lambda: EXP(alpha=float("nan")), "alpha"),
        (lambda: EXP(prior=(0, 1)), r"^EXP: prior should be greater [^;]*\(got 0\)$"),
        (lambda: EXP(0.5), "by name"),
        (lambda: Uniform(1, 2, low=1), "once"),
        (lambda: Uniform(1), "high is required"),
        (lambda: EXP().replace(alpha=2), "alpha"),
        (lambda: EXP().replace(**{"alpha.mean": 2}), "alpha.mean"),
    ],
)
def test_errors_name_the_class_and_parameter(build, message):
    with pytest.raises(ParameterError, match=message):
        build()


def test_models_are_frozen_values():
    model = EXP(alpha=0.5, prior=[1, 2])
    with pytest.raises(ValueError, match="frozen"):
        model.alpha = 0.6
    assert {model: 1}[pickle.loads(pickle.dumps(model))] == 1


def test_nested_parameters_can_be_replaced_and_stored():
    model = BLS(prior=Uniform(500, 900)).replace(wm=0.2, **{"prior.high": 1000})
    assert (model.wm, model.prior) == (0.2, Uniform(500, 1000))
    assert from_plain(json.loads(json.dumps(to_plain(model)))) == model


@pytest.mark.parametrize("name", ["os.system", "read_trials", "Group"])
def test_a_stored_name_finds_only_parameter_classes(name):
    with pytest.raises(ParameterError, match="unknown model"):
        find_class(name)


def test_a_users_class_is_not_mistaken_for_its_built_in_namesake():
    own = type("EXP", (EXP,), {"__module__": "lab"})
    assert type(from_plain(to_plain(own()))) is own
    assert type(from_plain(to_plain(EXP()))) is EXP
    with pytest.raises(ParameterError, match="'DBM'"):
        from_plain({"type": "DBM", "user_defined": True})


def test_a_function_cannot_be_rebuilt():
    with pytest.raises(ParameterError, match="len is not stored"):
        from_plain(to_plain(len))


@pytest.mark.parametrize(
    "call",
    [
        lambda: lb.observers.EXP(alpha=True),
        lambda: lb.observers.EXP().replace(alpha=np.False_),
        lambda: lb.observers.DBM(prior=(1, True)),
        lambda: lb.observers.DBM(prior=np.array([True, True])),
        lambda: lb.circuits.ExpCircuit(dt=True),
        lambda: lb.tasks.ChangePoint().sample(True),
        lambda: lb.tasks.ChangePoint().sample(5, seed=True),
        lambda: lb.sweep(lb.observers.EXP(), lb.tasks.ChangePoint(), {}, workers=True),
    ],
)
def test_true_is_not_a_number(call):
    with pytest.raises(ParameterError, match=r"number.*(True|False)"):
        call()


def test_a_brian2_quantity_is_read_in_the_declared_unit():
    from brian2 import Hz, Quantity, kHz, ms, mV, second

    class Cell(lb.observers.EXP):
        tau: float = lb.parameter(20 * ms, unit="ms")
        rest: float = lb.parameter(-70, unit="mV")
        rate: float = lb.parameter(1, unit="Hz")
        delay: float = 0
        kept: Quantity | None = None

    cell = Cell(rest=-65 * mV, rate=2 * kHz, delay=0.3 * ms, kept=3 * ms)
    assert (cell.tau, cell.rest, cell.rate, cell.delay, cell.kept) == (20, -65, 2000, 0.3, 3 * ms)
    assert lb.circuits.ExpCircuit(dt=0.5 * ms).dt == 0.5
    assert lb.tasks.Uniform(500 * ms, 1.2 * second) == lb.tasks.Uniform(500, 1200)
    for spacing in ([500, 900] * ms, (0.5 * second, 900)):
        assert lb.tasks.ChangePoint(spacing=spacing).spacing == (500, 900)
    taus = {"tau": [5, 10] * ms}
    swept = lb.sweep(Cell(), lb.tasks.ChangePoint(), taus, metrics=lambda run: run.model.tau)
    assert swept.tau.values.tolist() == swept.metric.values.ravel().tolist() == [5, 10]
    with pytest.raises(ParameterError, match="Cell: tau should be in ms"):
        Cell(tau=5 * Hz)
