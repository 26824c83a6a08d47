import ast
import os
import runpy
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leakybayes as lb
from leakybayes.circuits import ExpCircuit, Group, Network, Steps, start
from leakybayes.circuits.engines.fast import cache
from leakybayes.circuits.engines.fast.cache import kernel_for
from leakybayes.circuits.engines.fast.collect import collected
from leakybayes.errors import ParameterError, UnsupportedError

expressions = st.recursive(
    st.sampled_from(["v", "w", "a", "b", "2.0"]),
    lambda parts: st.one_of(
        st.builds("({} {} {})".format, parts, st.sampled_from("+-*"), parts),
        st.builds("({} / (1.0 + abs({})))".format, parts, parts),
    ),
)


@given(expressions)
def test_collecting_keeps_the_value(code):
    names = {"v": 0.3, "w": -1.7, "a": 2.9, "b": 0.11, "fma": lambda x, y, z: x * y + z}
    source = collected(ast.parse(code, mode="eval").body, {"v", "w"}, {"v"})
    assert eval(source, names) == pytest.approx(eval(code, names), rel=1e-9, abs=1e-9)


def test_values_and_sizes_compile_nothing():
    first = ExpCircuit().describe(1)
    other = ExpCircuit(
        recurrent_gain=0.3, input_gain=0.4, neurons=123, dt=0.5, noise=0.2, lesion=0.1
    )
    assert kernel_for(other.describe(2)) is kernel_for(first)
    assert kernel_for(ExpCircuit(noise=0).describe(1)) is not kernel_for(first)


@pytest.mark.parametrize(
    ("group", "named"),
    [
        (Group("cells", 2, "x : 1", each_step="x = poisson(2)"), "poisson"),
        (Group("cells", 2, "x : 1 (shared)", each_step="x = 1"), "shared variable x"),
        (Group("cells", 2, "x = rand() : 1 (constant over dt)"), "constant over dt"),
        (Group("cells", 2, "dx/dt = -x/ms : 1", method="gsl_rk2"), "gsl_rk2"),
    ],
)
def test_what_it_cannot_run_is_refused_by_name(group, named):
    with pytest.raises(UnsupportedError, match=f"cells.*{named}.*brian2"):
        start(Network([group]), seed=0)


@pytest.mark.parametrize(
    ("group", "named"),
    [
        (Group("cells", 2, "dx/dt = -x / (tua*ms) : 1"), "tua"),
        (Group("cells", 2, "dx/dt = -x : 1"), "expected unit"),
        (Group("cells", 2, "x : 1", values={"X": 1}), "'X'"),
        (Group("cells", 2, "x : volt", values={"x": 1}), "unit"),
        (Group("cells", 2, "x : 1", threshold="x + 1"), "not a boolean"),
        (Group("cells", 2, "dx/dt = spikes/ms : 1", threshold="x > 1"), "spikes"),
    ],
)
def test_faulty_equations_name_their_group(group, named):
    with pytest.raises(ParameterError, match=f"(?s)'cells'.*{named}"):
        start(Network([group]), seed=0)


def test_resting_skips_steps_without_changing_the_result():
    unit = Group("unit", 1, "dx/dt = gate * (1 - x) / (10*ms) : 1")
    network, gate = Network([unit], inputs=["gate"]), {"gate": Steps([5, 15, 3000], [1, 0, 1])}
    skipping, stepping = start(network, seed=0), start(network, seed=0, record=["unit.x"])
    skipping.run(3005, gate)
    stepping.run(3005, gate)
    assert skipping["unit.x"] == stepping["unit.x"] == pytest.approx(1 - 0.9**15)


def test_a_stream_of_noise_does_not_depend_on_what_came_before():
    ends = []
    for wait in (10, 25):
        simulator = start(ExpCircuit(neurons=50).describe(1), seed=1)
        simulator.run(wait)
        simulator.restart()
        simulator.reseed(7)
        simulator.run(100)
        ends.append(simulator["memory1.v"])
    np.testing.assert_array_equal(*ends)


SIMULATE = """
import signal, sys, threading
import leakybayes as lb
handlers = sys.excepthook, signal.getsignal(signal.SIGINT)
trials = lb.tasks.ChangePoint().sample(5, seed=1)
circuit = lb.circuits.ExpCircuit(level="rate")
work = threading.Thread(target=lambda: print(lb.simulate(circuit, trials).prediction.values[-1, 1]))
work.start()
work.join()
print("brian2" in sys.modules, handlers == (sys.excepthook, signal.getsignal(signal.SIGINT)))
"""


def launch(cache):
    environment = os.environ | {"LEAKYBAYES_CACHE": str(cache)}
    command = [sys.executable, "-c", SIMULATE]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_cache_is_shared_by_cold_processes_and_spares_later_ones_brian2(tmp_path):
    trials = lb.tasks.ChangePoint().sample(5, seed=1)
    expected = str(lb.simulate(ExpCircuit(level="rate"), trials).prediction.values[-1, 1])
    (tmp_path / "file").touch()
    cold = [
        launch(tmp_path / "cache"),
        launch(tmp_path / "cache"),
        launch(tmp_path / "file" / "no"),
    ]
    for process in cold:
        assert process.communicate()[0].split()[::2] == [expected, "True"]
    assert launch(tmp_path / "cache").communicate()[0].split() == [expected, "False", "True"]


def test_a_cache_file_that_was_cut_short_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    network = Network([Group("cell", 1, "dx/dt = 1/ms : 1")])

    def run():
        monkeypatch.setattr(cache, "_loaded", {})
        simulator = start(network, seed=0)
        simulator.run(3)
        return simulator["cell.x"].item(), kernel_for(network).advance.cache_hits

    assert run() == (3, 0)
    for pattern in ("*.py", "*.nbi", "*.nbc"):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert run()[0] == 3
    assert run() == (3, 1)


def test_a_compiled_function_whose_cache_was_emptied_is_compiled_again(tmp_path):
    source = tmp_path / "doubling.py"
    source.write_text("from leakybayes.jit import jit\n@jit()\ndef double(x): return 2 * x")
    assert runpy.run_path(str(source))["double"](2) == 4
    assert [path.write_bytes(b"") for path in tmp_path.rglob("*.nbi")] == [0]
    assert runpy.run_path(str(source))["double"](2) == 4
