import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import erfcx

import leakybayes as lb
from leakybayes.circuits import TimingCircuit
from leakybayes.circuits.timing.escape import escape_times


def test_escape_times_match_siegerts_formula():
    dt, tau, noise = 0.1, 10, 0.3
    table = escape_times(dt)
    # Stepping raises the effective threshold, and Euler's rule the variance, by known amounts.
    threshold = 1 + 0.5826 * noise * np.sqrt(2 * dt / tau)
    scale = noise * np.sqrt(2 / (1 - dt / tau / 2))
    for bias, mean in zip(table.bias[::10], table.mean[::10], strict=True):
        integral = quad(lambda x: erfcx(-x), -bias / scale, (threshold - bias) / scale)[0]
        assert mean == pytest.approx(tau * np.sqrt(np.pi) * integral, rel=0.03)


@given(st.floats(0.04, 0.4), st.sampled_from(["rate", "spiking"]), st.floats(50, 3000))
def test_decoding_undoes_the_time_code(wm, level, shortest):
    code = TimingCircuit(wm=wm, level=level, interval_range=(shortest, 10 * shortest)).time_code
    times = np.geomspace(shortest, 10 * shortest, 7)
    assert code.decode(code.activity(times)) == pytest.approx(times, rel=1e-3)


def test_noise_sets_the_numbers_of_spiking_cells():
    def sizes(**noise):
        return {g.name: g.size for g in TimingCircuit(**noise).describe().spiking_groups}

    usual, precise = sizes(wm=0.16, wp=0.1), sizes(wm=0.08, wp=0.05)
    assert (usual["latches"], precise["latches"]) == (184, 737)
    assert precise["ramp0"] / usual["ramp0"] == pytest.approx(4, rel=0.02)
    assert sizes(level="rate") == {}


@pytest.mark.parametrize(
    ("level", "dt", "wm", "wp", "interval"),
    [
        ("rate", 5, 0.08, 0.15, 400),
        ("rate", 0.5, 0.25, 0.05, 400),
        ("rate", 5, 0.16, 0.1, 8000),
        ("spiking", 1, 0.25, 0.05, 200),
        ("spiking", 2, 0.25, 0.15, 1200),
    ],
)
def test_both_stages_are_on_time_with_the_stated_noise(level, dt, wm, wp, interval):
    circuit = TimingCircuit(
        level=level, dt=dt, wm=wm, wp=wp, prior_rate=0, interval_range=(100, 3 * interval)
    )
    count = 1000 if level == "rate" else 400
    run = lb.simulate(circuit, pd.DataFrame({"stimulus": [interval] * count}), seed=1)
    for ratio, weber in ((run.measurement / interval, wm), (run.response / run.estimate, wp)):
        assert ratio.mean() == pytest.approx(1, abs=max(0.02, 3 * weber / count**0.5))
        assert ratio.std() == pytest.approx(weber, rel=0.1)
