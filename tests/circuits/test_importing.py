"""Brian2 scripts, imported and run on the fast engine, against Brian2 itself."""

import numpy as np
import pytest

from leakybayes.circuits import from_brian2, start
from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.model import Output

ms, mV, Hz = brian2.ms, brian2.mV, brian2.Hz


@pytest.fixture(autouse=True)
def _numpy_target(monkeypatch):
    monkeypatch.setitem(brian2.prefs, "codegen.target", "numpy")
    state = np.random.get_state()  # noqa: NPY002
    brian2.seed(1)
    yield
    np.random.set_state(state)  # noqa: NPY002


def cuba():
    """Benchmark 2 of Brette et al. (2007), here with delays and by Euler's method."""
    cells = brian2.NeuronGroup(
        4000,
        """dv/dt = (excitation + inhibition + rest - v) / tau : volt (unless refractory)
        dexcitation/dt = -excitation / (5*ms) : volt
        dinhibition/dt = -inhibition / (10*ms) : volt""",
        threshold="v > -50*mV",
        reset="v = -60*mV",
        refractory=5 * ms,
        method="euler",
        name="cells",
    )
    cells.v = "(-60 + 10 * rand()) * mV"
    exciting = brian2.Synapses(cells[:3200], cells, on_pre="excitation += w", name="exciting")
    inhibiting = brian2.Synapses(cells[3200:], cells, on_pre="inhibition -= 9*mV", delay=0.5 * ms)
    exciting.connect(p=0.02)
    inhibiting.connect(p=0.02)
    exciting.delay = "3 * ms * rand()"
    constants = {"tau": 20 * ms, "rest": -49 * mV, "w": 1.62 * mV}
    return brian2.Network(cells, exciting, inhibiting), constants


def stdp():
    """Song, Miller & Abbott (2000), with given spikes, a stimulus and sums onto subgroups."""
    rng = np.random.default_rng(0)
    given = np.nonzero(rng.random((200, 700)) < 0.003)
    inputs = brian2.SpikeGeneratorGroup(200, given[0], given[1] * 0.1 * ms, period=70 * ms)
    cells = brian2.NeuronGroup(
        10,
        """dv/dt = (-70*mV - v - g * v + drive(t, i) + gap) / (20*ms) : volt
        dg/dt = -g / (5*ms) : 1
        gap : volt""",
        threshold="v > -54*mV",
        reset="v = -60*mV",
        refractory="(1 + i % 3) * ms",
        method="rk2",
        name="cells",
    )
    cells.v = -60 * mV
    learning = brian2.Synapses(
        inputs,
        cells[1:],
        """w : 1
        dP/dt = -P / tau_pre : 1 (event-driven)
        dM/dt = -M / (20*ms) : 1 (event-driven)""",
        on_pre="g += w * (1 + j / N_incoming); P += 0.005; w = clip(w + most * M, 0, most)",
        on_post="M -= 0.00525; w = clip(w + most * P, 0, most)",
        name="learning",
    )
    learning.connect(p=0.8)
    learning.w = "0.04 * rand()"
    coupled = "gap_post = 0.05 * (v_pre - v_post) : volt (summed)"
    junctions = [brian2.Synapses(cells, part, coupled) for part in (cells[:4], cells[4:])]
    for link in junctions:
        link.connect(p=0.5)
    drive = brian2.TimedArray(rng.uniform(0, 20, (12, 10)) * mV, 20 * ms)
    constants = {"tau_pre": 20 * ms, "most": 0.04, "drive": drive}
    return brian2.Network(inputs, cells, learning, junctions), constants


def run_ours(network, duration, engine="fast"):
    simulator = start(network, seed=0, engine=engine, record=["cells.spikes"])
    simulator.run(duration)
    simulator.recording.write(output := Output())
    return simulator, output


@pytest.mark.parametrize("script", [cuba, stdp])
def test_a_network_that_has_already_run_goes_on_spike_for_spike(script):
    network, constants = script()
    network.run(30 * ms, namespace=constants)
    network.add(monitor := brian2.SpikeMonitor(network["cells"]))
    imported = from_brian2(network, constants)
    simulator, output = run_ours(imported, 200)
    network.run(200 * ms, namespace=constants)

    assert monitor.num_spikes > 100
    np.testing.assert_array_equal(output["spike_neuron"], monitor.i[:])
    np.testing.assert_allclose(output["spike_time"], monitor.t / ms, rtol=1e-12)
    np.testing.assert_allclose(simulator["cells.v"], network["cells"].v_[:], rtol=1e-8)
    if script is stdp:
        np.testing.assert_allclose(simulator["learning.w"], network["learning"].w[:], rtol=1e-9)
    again = run_ours(imported, 15, "brian2")[1]["spike_neuron"]
    np.testing.assert_array_equal(again, monitor.i[monitor.t < 44.95 * ms])


def test_poisson_groups_and_inputs_keep_their_rates_and_the_callers_constants():
    peak = 80 * Hz
    sources = brian2.PoissonGroup(1000, "peak * i / N", name="sources")
    cells = brian2.NeuronGroup(1000, "v : volt", name="cells")
    drive = brian2.PoissonInput(cells[500:], "v", 100, 50 * Hz, 0.1 * mV)
    simulator = start(from_brian2(brian2.Network(sources, cells, drive)), seed=0)
    simulator.run(500)
    assert simulator["sources.spike_count"] == pytest.approx(1000 * peak / Hz / 4, rel=0.03)
    assert not simulator["cells.v"][:500].any()
    assert simulator["cells.v"][500:].mean() == pytest.approx(0.25, rel=0.005)


def changed(part, **attributes):
    for name, value in attributes.items():
        setattr(part, name, value)


def joined(cells, **options):
    link = brian2.Synapses(cells, cells, name="Link", **options)
    link.connect()
    return link


@pytest.mark.parametrize(
    ("extend", "named"),
    [
        (
            lambda cells: brian2.NetworkOperation(lambda: None, name="hook"),
            "NetworkOperation 'hook'",
        ),
        (lambda cells: cells.run_regularly("v = 0", name="zero") and None, "CodeRunner 'zero'"),
        (lambda cells: brian2.NeuronGroup(1, "", dt=1 * ms, name="slow"), "'slow'.*dt"),
        (lambda cells: changed(cells.thresholder["spike"], when="end"), "when='end'"),
        (lambda cells: changed(cells, active=False), "not active"),
        (lambda cells: brian2.NeuronGroup(1, "x : 1 (linked)"), "linked variable x"),
        (lambda cells: brian2.NeuronGroup(1, "x : 1", dtype=np.float32), "x as float32"),
        (lambda cells: brian2.NeuronGroup(1, "x = own(1) : 1"), r"own\(\)"),
        (lambda cells: joined(cells, on_pre={"early": "v += 1"}), "'Link_early'"),
        (lambda cells: joined(cells, on_post="v += 1", delay={"post": ms}), "delay of on_post"),
        (lambda cells: joined(cells, model="dx/dt = v/ms : 1", on_pre="v += x"), "order=1"),
    ],
)
def test_anything_else_is_refused_by_name(extend, named):
    cells = brian2.NeuronGroup(2, "dv/dt = -v/ms : 1", threshold="v > 1", name="cells")
    network = brian2.Network(cells, extend(cells) or [])
    own = brian2.Function(abs, arg_units=[1], return_unit=1)
    with pytest.raises(UnsupportedError, match=named):
        from_brian2(network, {"own": own})


def test_a_missing_constant_and_a_wrong_argument_are_named():
    cells = brian2.NeuronGroup(2, "dv/dt = -v/tau : 1", name="cells")
    with pytest.raises(ParameterError, match=r"'cells'.*tau"):
        from_brian2(brian2.Network(cells), {})
    with pytest.raises(ParameterError, match="not NeuronGroup"):
        from_brian2(cells)
    with pytest.raises(ParameterError, match=r"cells\.tau should have the unit second"):
        from_brian2(brian2.Network(cells), {"tau": ms}).with_values({"cells.tau": 5})
