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

    assert sizes(wm=0.16, wp=0.1) == {"latches": 184, "pacers": 200}
    assert sizes(wm=0.08, wp=0.05) == {"latches": 737, "pacers": 800}
    assert sizes(level="rate") == {}


@pytest.mark.parametrize(
    ("level", "dt", "wm", "wp", "interval"),
    [
        ("rate", 5, 0.08, 0.15, 400),
        ("rate", 0.5, 0.25, 0.05, 400),
        ("rate", 5, 0.16, 0.1, 8000),
        ("spiking", 1, 0.25, 0.05, 400),
        ("spiking", 2, 0.08, 0.15, 1600),
        ("spiking", 0.5, 0.16, 0.1, 400),
    ],
)
def test_both_stages_are_on_time_with_the_stated_noise(level, dt, wm, wp, interval):
    circuit = TimingCircuit(
        level=level, dt=dt, wm=wm, wp=wp, prior_rate=0, interval_range=(100, 3 * interval)
    )
    run = lb.simulate(circuit, pd.DataFrame({"stimulus": [interval] * 1000}), seed=1)
    for ratio, weber in ((run.measurement / interval, wm), (run.response / run.estimate, wp)):
        assert ratio.mean() == pytest.approx(1, abs=0.02)
        assert ratio.std() == pytest.approx(weber, rel=0.1)


def test_the_spikes_themselves_give_the_measurement_and_go():
    circuit = TimingCircuit()
    run = lb.simulate(circuit, pd.DataFrame({"stimulus": [900, 500]}), seed=1, record="spikes")
    times, groups = run.spike_time.values, run.neuron_group.values[run.spike_neuron]
    for trial in (0, 1):
        row = run.isel(trial=trial)
        set_time = (row.trial_time + row.stimulus).item()
        go = set_time + row.response.item()
        holding = (groups == "latches") & (go - 50 < times) & (times < go)
        count = np.unique(run.spike_neuron[holding]).size
        code = circuit.time_code
        assert code.decode(count * code.share) == pytest.approx(row.measurement.item())
        paced = times[(groups == "pacers") & (set_time < times) & (times < go)]
        assert paced[99] == go - 2
