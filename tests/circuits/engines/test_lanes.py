import functools
import signal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leakybayes.circuits import Group, Network, Signal, pulses, start
from leakybayes.circuits.engines.fast.lanes import kernels, running
from leakybayes.circuits.engines.fast.lanes.together import Copy, run_together

READ = ["rate", "mean", "cells.spike_count", "ramp.spike_count", "ramp.x"]
STATE = ["cells.v", "cells.a", "cells.lastspike", "units.r", "units.high", "ramp.x", "cue"]


@pytest.fixture(autouse=True)
def tiles(monkeypatch):
    """Compile at once, at one width, and count the tiles that run."""
    monkeypatch.setattr(kernels, "COMPILE_SECONDS", 0)
    monkeypatch.setattr(kernels, "widest", lambda network: 8)
    made, tile = [], running.Tile
    monkeypatch.setattr(running, "Tile", lambda *given: made.append(1) or tile(*given))
    return made


def network(gain, size=21):
    """Noisy spiking cells in single precision, rate units in double, and one spiking cell."""
    spread = np.linspace(0, 1, size)
    cells = Group(
        "cells",
        size,
        """
        dv/dt = (drive - a - v) / (20*ms) + xi / sqrt(80*ms) : 1 (unless refractory)
        drive = bias + gain*cue - rate/500 : 1
        da/dt = -a * exp(-bias) / (30*ms) : 1
        """,
        threshold="v > 1 and bias > 0.55",
        reset="v = 0; a += rand() * jump",
        refractory=3,
        values={"bias": 0.5 + spread, "gain": gain, "jump": gain * spread, "weight": spread},
        single_precision=True,
    )
    units = Group(
        "units",
        11,
        "dr/dt = (tanh(rate / 200) + 0.1 * int(high) - r) / (10*ms) : 1\nhigh : boolean",
        each_step="high = r + 0.1 * randn() > 0.5",
    )
    ramp = Group(
        "ramp", 1, "dx/dt = exp(mean/9) / (50*ms) : 1", threshold="x > 1", reset="x = rand()/2"
    )
    signals = [
        Signal("rate", "cells", "weight * spikes", synapse=20),
        Signal("mean", "units", "r", synapse=5),
    ]
    return Network([cells, units, ramp], signals, inputs=["cue"])


def play(begin, gain, size=21, seed=1):
    simulator = begin(network(gain, size), seed=seed, record=())
    cue = {"cue": pulses([50, 390], 100, 1 + min(abs(gain), 1))}
    found = [*simulator.run(400, cue, read=READ, at=[0, 200, 400]).values()]
    found += simulator.run(20, read=["cells.v"], at=[10]).values()
    found += [simulator[name] for name in STATE]
    simulator.restart(keep=["cells.a"])
    found += simulator.run(300, cue, read=READ, at=[300]).values()
    return [*found, *(simulator[name] for name in STATE), simulator.diverged]


def assert_as_alone(cases):
    together = run_together(functools.partial(play, Copy, *case) for case in cases)
    for case, found in zip(cases, together, strict=True):
        if isinstance(found, Exception):
            raise found
        for one, other in zip(found, play(start, *case), strict=True):
            np.testing.assert_array_equal(one, other)
    return together


@settings(max_examples=8)
@given(st.integers(4, 19), st.integers(2, 40), st.integers(0, 99))
def test_each_copy_equals_a_lone_run_to_the_last_bit(count, size, seed):
    assert_as_alone([(gain, size, seed) for gain in np.linspace(0, 0.9, count)])


def test_copies_run_as_one_tile_and_differ(tiles):
    together = assert_as_alone([(gain,) for gain in np.linspace(0, 0.9, 6)])
    assert len(tiles) == 2
    assert len({found[2][-1] for found in together}) > 3


def test_a_copy_that_diverges_leaves_its_neighbours_alone(tiles):
    together = assert_as_alone([(0.1,), (0.2,), (1e39,), (0.3,), (0.4,)])
    assert [found[-1] for found in together] == [False, False, True, False, False]
    assert tiles


def test_unlike_copies_run_alone(tiles):
    assert_as_alone([(0.5, size, seed) for size in (9, 10, 11) for seed in (1, 2)])
    assert not tiles


def test_an_error_belongs_to_its_job():
    jobs = [functools.partial(play, Copy, gain) for gain in (0.1, 0.2, "strong", 0.3, 0.4)]
    failed = [isinstance(found, Exception) for found in run_together(jobs)]
    assert failed == [False, False, True, False, False]


def test_ctrl_c_ends_every_job_and_keeps_its_handler():
    def interrupted():
        play(Copy, 0.5)
        signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_together([interrupted, *(functools.partial(play, Copy, g) for g in (0, 0.1, 0.2))])
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
