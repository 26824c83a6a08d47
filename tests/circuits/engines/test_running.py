"""Times, inputs, recordings and interruptions, against their closed forms on both engines."""

import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import leakybayes as lb
from leakybayes.circuits import (
    Circuit,
    Group,
    Network,
    PoissonInput,
    Signal,
    SpikeTimes,
    Steps,
    TimeCourse,
    poisson_cells,
    pulses,
    spike_source,
    start,
    to_brian2,
)
from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.errors import ParameterError
from leakybayes.model import Output

ms, mV = brian2.ms, brian2.mV
both_engines = pytest.mark.parametrize("engine", ["fast", "brian2"])

#: x is the integral of the inputs, v counts steps in mV, and cell i fires every i + 1 steps.
COUNTERS = Group(
    "cells",
    12,
    "dx/dt = (cue + drive) / ms : 1\ndv/dt = mV / dt : volt\nage : 1",
    each_step="age += 1",
    threshold="age > i",
    reset="age = 0",
    values={"drive": np.zeros(12)},
)
NETWORK = Network([COUNTERS], inputs=["cue"])


def recorded(simulator):
    simulator.recording.write(output := Output())
    return output


@pytest.mark.parametrize(("duration", "total"), [(0.4, 4), (1.5, 15), (0.7 * ms, 7)])
def test_rounding_does_not_accumulate(duration, total):
    simulator = start(NETWORK, seed=0)
    for _ in range(10):
        simulator.run(duration)
    assert simulator.time == total
    assert simulator["cells.v"][0] == pytest.approx(total / 1000)


@both_engines
def test_brief_and_overlapping_pulses_deliver_their_area(engine):
    simulator = start(NETWORK, seed=0, engine=engine)
    for course, area in [(pulses([2, 4.3, 6.8], 0.4, 5), 6), (pulses([3, 1], 4, [1, 2]), 12)]:
        simulator.restart()
        simulator.run(10, {"cue": course})
        assert simulator["cells.x"][0] == pytest.approx(area)
        assert simulator["cue"] == 0


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-5, 5)), min_size=1, max_size=20))
def test_no_value_is_lost_between_runs_shorter_than_a_step(pieces):
    simulator = start(NETWORK, seed=0)
    for tenths, value in pieces:
        simulator.run(tenths / 10, {"cue": Steps([0], [value])})
    simulator.run(5, {"cue": Steps([0], [0])})
    area = sum(tenths / 10 * value for tenths, value in pieces)
    assert simulator["cells.x"][0] == pytest.approx(area, abs=1e-9)


def test_brian2_quantities_are_times():
    simulator = start(replace(NETWORK, dt=0.5 * ms), seed=0)
    cue = {"cue": pulses(10 * ms, 0.05 * brian2.second)}
    for at in ([10, 50, 70] * ms, [10 * ms, 50 * ms, 70]):
        simulator.restart()
        x = simulator.run(100 * ms, cue, read=["cells.x[0]"], at=at)["cells.x[0]"]
        np.testing.assert_allclose(x[:, 0], [0, 40, 50])
    simulator.run(10, {"cue": Steps([2, 5] * ms, [1, 0])})
    assert simulator["cells.x"][0] == pytest.approx(53)
    link = Signal("pool", "cells", synapse=5 * ms, delay=2 * ms)
    assert (link.synapse, link.delay, replace(COUNTERS, refractory=3 * ms).refractory) == (5, 2, 3)


@both_engines
def test_each_cell_takes_its_own_course(engine):
    simulator = start(NETWORK, seed=0, engine=engine)
    rows = np.outer([1, 10, 0], np.arange(12))
    simulator.run(9, {"cells.drive": Steps([1, 4, 4.5], rows), "cue": pulses(0, 1)})
    np.testing.assert_allclose(simulator["cells.x"], 1 + 8 * np.arange(12))


@pytest.mark.parametrize(
    ("inputs", "named"),
    [
        ({"cue": np.ones(10)}, "'cue' should be Steps.*ndarray"),
        ({"cue": Steps([0, 1], [1, 2, 3])}, "'cue'.*shape"),
        ({"cue": Steps([0], [np.nan])}, "'cue'.*NaN"),
        ({"cue": Steps([1] * mV, [1])}, "'cue'.*in ms"),
        ({"cells.drive": Steps([0], np.ones((1, 5)))}, r"\(1, 12\)"),
        ({"cells": SpikeTimes([0], [1])}, "spike_source"),
        (pulses(0, 1), "map each input"),
    ],
)
def test_a_bad_input_is_named_and_changes_nothing(inputs, named):
    simulator = start(NETWORK, seed=0)
    with pytest.raises(ParameterError, match=named):
        simulator.run(10.4, inputs)
    simulator.run(0.2)
    assert simulator.time == 0


@both_engines
def test_chosen_cells_are_recorded_at_the_chosen_interval_with_their_unit(engine):
    record = ["cells.v[3, 8:10]", "cells.age", "cells.spikes[4, 9]", "every 5 ms"]
    simulator = start(NETWORK, seed=0, engine=engine, record=record)
    simulator.run(7)
    simulator.run(14)
    output = recorded(simulator)
    np.testing.assert_array_equal(output["time"], [0, 5, 10, 15, 20])
    np.testing.assert_allclose(output["cells.v"], np.outer(output["time"], [0.001] * 3))
    np.testing.assert_array_equal(output["cells.v_cell"], [3, 8, 9])
    assert (output.units["cells.v"], output.units["cells.age"]) == ("V", "")
    np.testing.assert_array_equal(output["spike_time"], [4, 9, 9, 14, 19, 19])
    assert list(output["neuron_cell"][output["spike_neuron"]]) == [4, 4, 9, 4, 4, 9]


@pytest.mark.parametrize("entry", ["cells.v[12]", "cells.v[a]", "every 1.5 ms", "cells.u"])
def test_a_bad_recording_is_named(entry):
    with pytest.raises(ParameterError, match="record: .*" + entry.replace("[", r"\[")):
        start(NETWORK, seed=0, record=[entry])


@both_engines
def test_ctrl_c_leaves_time_state_and_recording_in_step(engine):
    simulator = start(NETWORK, seed=0, engine=engine, record=["cells.spikes[0]"])
    timer = signal.signal(signal.SIGVTALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        simulator.run(1)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.03)
        with pytest.raises(KeyboardInterrupt):
            simulator.run(1e8)
    finally:
        signal.signal(signal.SIGVTALRM, timer)
        assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    simulator.run(3)
    assert 4 < simulator.time < 1e8
    assert simulator["cells.v"][0] * 1000 == pytest.approx(simulator.time, abs=0.1)
    assert recorded(simulator)["spike_time"].size == simulator.time


class Counter(Circuit):
    stated: float = 1.0

    def describe(self, seed):
        return replace(NETWORK, dt=self.stated)

    def run(self, trials, options):
        simulator = self.start(options)
        simulator.run(10)
        steps = simulator["cells.v"][:1] * 1000
        return self.finish(simulator, Output().add("steps", steps), np.zeros(1))


def test_a_circuit_runs_at_its_dt_or_says_why_not():
    trials = pd.DataFrame({"x": [0]})
    for circuit, dt in [(Counter(dt=0.05), 0.05), (Counter(), 1), (Counter(stated=0.1), 0.1)]:
        run = lb.simulate(circuit, trials, seed=1)
        assert (run["steps"].item(), run.attrs["dt"]) == pytest.approx((10 / dt, dt))
    assert to_brian2(Counter(dt=0.05))["cells"].dt_ == pytest.approx(0.05e-3)
    with pytest.raises(ParameterError, match=r"dt=self\.dt"):
        lb.simulate(Counter(stated=0.1, dt=1), trials)


def driven():
    drives = [
        PoissonInput("few", 100, 1, sources=20),
        PoissonInput("many", 200, 2 * mV, sources=1000, cells=range(1000, 3000)),
    ]
    ramps = TimeCourse(np.outer([1, 2, 4], np.arange(3000)), dt=2)
    equations = "few : 1\nmany : volt\ndx/dt = ramp(t, i) / ms : 1"
    return Network(
        [
            Group("cells", 3000, equations, poisson=drives, values={"ramp": ramps}),
            poisson_cells("noisy", 3000, "50 + cue"),
            spike_source("given", 3, SpikeTimes([2, 0, 2], [0, 1.2, 3]), period=5),
        ],
        inputs=["cue"],
    )


@both_engines
def test_poisson_drive_is_binomial_and_given_spikes_and_courses_are_on_time(engine):
    simulator = start(driven(), seed=1, engine=engine, record=["given.spikes"])
    simulator.run(1, {"cue": Steps([0], [50])})
    counts = np.bincount(np.minimum(simulator["cells.few"], 6).astype(int))
    chances = np.diff([0, *stats.binom.cdf(range(6), 20, 0.1), 1])
    assert stats.chisquare(counts, 3000 * chances).pvalue > 1e-4
    unreached, reached = np.split(simulator["cells.many"] / 0.002, [1000])
    assert not unreached.any()
    assert (reached.mean(), reached.var()) == (
        pytest.approx(200, abs=1.2),
        pytest.approx(160, abs=20),
    )

    simulator.run(9, {"given": SpikeTimes([1], [3])})
    assert simulator["noisy.spike_count"] == pytest.approx(3000, abs=210)
    np.testing.assert_allclose(simulator["cells.x"], (2 + 4 + 24) * np.arange(3000))
    output = recorded(simulator)
    np.testing.assert_array_equal(output["spike_time"], [0, 1, 3, 4, 5, 6, 8])
    np.testing.assert_array_equal(output["spike_neuron"], [2, 0, 2, 1, 2, 0, 2])


@both_engines
def test_without_noise_poisson_inputs_keep_their_means(engine):
    simulator = start(driven().without_noise(), seed=1, engine=engine)
    simulator.run(10)
    np.testing.assert_allclose(simulator["cells.few"], 20)
    np.testing.assert_allclose(simulator["cells.many"][1000:], 4)
    assert simulator["noisy.spike_count"] == pytest.approx(1500, abs=3)
