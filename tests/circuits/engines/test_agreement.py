"""The fast engine against Brian2, on networks that use every part of the description."""

import os

import numpy as np
import pytest
from scipy import sparse

from leakybayes.circuits import Group, Network, Projection, Signal, Steps, pulses, start
from leakybayes.circuits.engines.brian.library import brian2
from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.model import Output

ENGINES = ("fast", "brian2")


def recorded(simulator):
    output = Output()
    simulator.recording.write(output)
    return output.arrays


def plastic_network():
    """Sizes that are no multiple of a vector, an autapse, normalisation and a response."""
    rng = np.random.default_rng(0)
    sensory = Group(
        "sensory",
        37,
        """dv/dt = (bias + encoder*(held + cue) + autapse - v) / (10*ms) : 1 (unless refractory)
        dautapse/dt = -autapse / (30*ms) : 1""",
        threshold="v > 1",
        reset="v = 0; autapse += 0.1",
        refractory=2,
        each_step="v = clip(v, -1 + cue, inf)",
        values={
            "bias": rng.uniform(0, 2, 37),
            "encoder": rng.normal(size=37),
            "decoder": rng.normal(size=37) / 1000,
        },
    )
    tuned = Group(
        "tuned", 13, "dr/dt = (exp(-(held - i/N)**2) / (1 + pool) - r) / (5*ms) : 1", method="rk2"
    )
    motor = Group(
        "motor",
        13,
        "dv/dt = (1.05 + learned + paired - v) / (20*ms) : 1",
        threshold="v > 1",
        reset="v -= 1",
    )
    ramp = Group("ramp", 1, "dx/dt = drive / second : 1", threshold="x > 100", reset="x = 0")
    return Network(
        [sensory, tuned, motor, ramp],
        [
            Signal("held", "sensory", "decoder * spikes * (1 + cue)", synapse=100, initial=0.2),
            Signal("pool", "tuned", "r"),
            Signal("drive", "motor", synapse=5),
            Signal("go", "ramp"),
        ],
        [
            Projection(
                "learned",
                "sensory",
                "motor",
                rng.normal(size=(37, 13)) / 1000,
                synapse=5,
                plasticity="dw/dt = rate * reward * spikes_pre * (v_post - 0.5) / second : 1",
                values={"rate": 1e-4},
            ),
            Projection("paired", "tuned", "motor", rng.random(13), activity="r"),
        ],
        inputs=["cue", "reward"],
        response="go",
        dt=0.5,
    )


def do_two_trials(engine):
    simulator = start(plastic_network(), seed=1, engine=engine, record=["spikes", "traces"])
    results = {}
    for trial in range(2):
        simulator.restart(keep=["learned.w"])
        read = ["held", "motor.v", "sensory.spike_count"]
        cue = {"cue": pulses(10, 50)}
        readings = simulator.run(900, cue, read=read, at=[0, 60, 900], until_response=True)
        results |= {f"{name} {trial}": values for name, values in readings.items()}
        results[f"response {trial}"] = simulator.time
        simulator.run(30, {"reward": Steps([0, 20], [simulator.time / 100, 0])})
    return results | recorded(simulator) | {"weights": simulator["learned.w"]}


def test_plastic_network_with_responses_and_reward():
    fast, brian = map(do_two_trials, ENGINES)
    assert fast.keys() == brian.keys()
    assert fast["spike_time"].size > 500
    assert 60 < fast["response 0"] < 900
    assert np.isnan(fast["held 0"][-1])
    assert np.abs(fast["weights"] - plastic_network().projections[0].weights).max() > 1e-5
    np.testing.assert_array_equal(fast.pop("neuron_group"), brian["neuron_group"])
    for name, values in fast.items():
        np.testing.assert_allclose(values, brian[name], rtol=1e-9, atol=1e-12, err_msg=name)


EXPRESSIONS = [
    "exp(30*x) + expm1(x) + exprel(x)",
    "log(2 + x) + log10(2 + x) + log1p(x) + sqrt(1 + x)",
    "sin(x) + cos(x) + tan(x) + sinh(x) + cosh(x) + tanh(x)",
    "arcsin(x) + arccos(x) + arctan(x)",
    "floor(5*x) + 10*ceil(5*x) + 100*int(5*x) + abs(x) + sign(x)",
    "x % 0.3 + x // 0.3 + x**3 + (1 + x)**1.7 + (1 + x)**0.5 - -x",
    "int(x > 0 and not x >= 0.5 or x < -0.5) + 2*int(x != 0) + 4*int(flag) + pi",
    "clip(x, -0.2, 0.3) + timestep((1 + x)*second, dt) + t/ms + whole",
]


def test_every_function_and_operator():
    declarations = [f"y{k} : 1" for k in range(len(EXPRESSIONS))]
    equations = "\n".join([*declarations, "flag : boolean", "whole : integer"])
    statements = ["flag = not flag and x > 0", "whole += 2"]
    statements += [f"y{k} = {expression}" for k, expression in enumerate(EXPRESSIONS)]
    groups = [
        Group(name, len(x), equations, each_step="\n".join(statements), values={"x": np.array(x)})
        for name, x in (("many", [-0.93, -0.41, 0, 0.17, 0.5, 0.77]), ("one", [-0.41]))
    ]
    fast, brian = (start(Network(groups), seed=0, engine=engine) for engine in ENGINES)
    fast.run(3)
    brian.run(3)
    assert fast.shapes == brian.shapes
    for name in fast.shapes:
        np.testing.assert_allclose(fast[name], brian[name], rtol=1e-13, err_msg=name)


@pytest.mark.parametrize("engine", ENGINES)
def test_physical_units_and_exact_integration_match_the_closed_form(engine):
    cells = Group(
        "cells",
        3,
        "dv/dt = (rest - v) / tau : volt",
        values={"rest": -70 * brian2.mV, "tau": [5, 10, 20] * brian2.ms, "v": -50 * brian2.mV},
        method="exact",
    )
    simulator = start(Network([cells]), seed=0, engine=engine)
    simulator.run(10)
    expected = -0.07 + 0.02 * np.exp(-10 / np.array([5, 10, 20]))
    np.testing.assert_allclose(simulator["cells.v"], expected, rtol=1e-12)


@pytest.mark.parametrize("engine", ENGINES)
def test_noise_has_the_stated_size_and_leaves_numpy_alone(engine):
    cells = Group(
        "cells",
        20_000,
        "dv/dt = -v / (20*ms) + 0.1 * sqrt(2 / (20*ms)) * xi : 1\nu : 1",
        each_step="u = rand()",
    )
    users_state = np.random.get_state()[1].copy()  # noqa: NPY002
    simulator = start(Network([cells]), seed=3, engine=engine)
    simulator.run(100)
    # Euler's method widens the stationary SD by 1/sqrt(1 - dt/2τ).
    assert simulator["cells.v"].std() == pytest.approx(0.1 / np.sqrt(1 - 1 / 40), rel=0.02)
    assert simulator["cells.u"].mean() == pytest.approx(0.5, abs=0.01)
    np.testing.assert_array_equal(np.random.get_state()[1], users_state)  # noqa: NPY002


@pytest.mark.parametrize("engine", ENGINES)
def test_divergence_is_noticed(engine):
    runaway = Group("cell", 1, "dv/dt = v**2 / ms : 1", values={"v": 2})
    simulator = start(Network([runaway]), seed=0, engine=engine)
    simulator.run(2)
    assert not simulator.diverged
    simulator.run(30)
    assert simulator.diverged


EDGES = Group(
    "cells",
    2,
    """tiny : 1
    late : 1
    ticks : 1
    odd : 1
    whole : integer
    dv/dt = 1 / (7*ms) : 1""",
    each_step="""tiny = small * 1e300
    late += int(t >= 9*ms)
    ticks += int(t % (100*ms) < dt/2) + (t/ms) // 0.9
    odd = sign(sqrt(-1 - v))
    whole = whole * factor""",
    threshold="v > 1",
    reset="v = 0",
    refractory="v < 0.5",
    values={"small": 1e-300, "whole": [1.7, -3.9], "factor": 1},
)


@pytest.mark.parametrize("dt", [0.9, 0.1])
def test_time_remainders_tiny_numbers_and_integers(dt):
    fast, brian = (start(Network([EDGES], dt=dt), seed=0, engine=engine) for engine in ENGINES)
    fast.run(2100 * dt)
    brian.run(2100 * dt)
    for name in ("late", "ticks", "odd", "whole", "tiny", "spike_count"):
        np.testing.assert_array_equal(fast[f"cells.{name}"], brian[f"cells.{name}"], err_msg=name)
    assert list(fast["cells.whole"]) == [1, -3]
    assert fast["cells.tiny"][0] == pytest.approx(1)


def test_an_integer_that_would_wrap_is_refused():
    simulator = start(Network([EDGES]).with_values({"cells.factor": 1000}), seed=0)
    with pytest.raises(UnsupportedError, match=r"integer cells\.whole"):
        simulator.run(5)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("equations", "options", "named"),
    [
        ("spike_count : 1", {"threshold": "False"}, "spike_count"),
        ("n : integer", {"values": {"n": 2**53 + 1}}, r"cells\.n is an integer"),
        ("dx/dt = kick/ms : 1\nkick = randn() : 1", {}, "kick"),
    ],
)
def test_both_engines_refuse_what_they_would_run_differently(engine, equations, options, named):
    with pytest.raises(ParameterError, match=named):
        start(Network([Group("cells", 2, equations, **options)]), seed=0, engine=engine).run(1)


def test_brian2_runs_silenced_noise_and_subexpressions_of_signals():
    cells = Group(
        "cells",
        3,
        "dv/dt = 1/ms : 1 (unless refractory)\nz : 1\nkept = 0.5 - cue : 1",
        each_step="v *= kept; z = z + cue*randn()",
        threshold="v > 2",
    )
    simulator = start(Network([cells], inputs=["cue"]).without_noise(), seed=0, engine="brian2")
    simulator.run(2)
    assert list(simulator["cells.v"] + simulator["cells.z"]) == [0.75] * 3


def random_expression(rng, depth):
    """A smooth, bounded function of the cells' variables, a signal and time."""
    if not depth:
        return rng.choice(["a", "b", "bias", "pool", "near", "(t / (7*ms))", "(i / N)", "0.3"])
    forms = [
        *("({} + {})", "({} - {})", "({} * tanh({}))", "({} / (2 + cos({})))", "sin({})"),
        *("exp(-({})**2)", "arctan({})", "clip({}, -0.4, {}**2)", "abs({})", "(-{})"),
        *("log1p({}**2)", "(1 + abs({}))**sin({})", "({} * int({} > 0.37))"),
    ]
    return rng.choice(forms).format(*(random_expression(rng, depth - 1) for _ in range(2)))


def random_network(seed):
    rng = np.random.default_rng(seed)
    sizes = {"one": int(rng.integers(1, 20)), "other": int(rng.integers(1, 20))}

    def code():
        return random_expression(rng, 2)

    groups = [
        Group(
            name,
            size,
            f"""da/dt = (bias + tanh({code()}) - a) / (4*ms) : 1 (unless refractory)
            db/dt = ({code()} / 5 - b) / (9*ms) : 1
            near = {"link" if name == "other" else "b"} / 2 : 1""",
            threshold="a > 1",
            reset=f"a = sin({code()}) / 2",
            refractory=rng.uniform(0, 3),
            method=str(rng.choice(["euler", "rk2"])),
            values={"bias": rng.uniform(2, 3, size), "a": rng.random(size)},
        )
        for name, size in sizes.items()
    ]
    weights = rng.normal(size=tuple(sizes.values())) / 20
    weights = sparse.csr_array(weights * (weights > -0.02))
    links = [
        Projection("link", "one", "other", weights, activity=f"sin({code()})", synapse=2, delay=1),
        Projection(
            "back",
            "other",
            "one",
            weights.T,
            on_pre=f"b_post += w * sin({code().replace('N', 'N_pre')}); a_post -= w",
            delay=rng.uniform(0, 3, weights.nnz),
        ),
    ]
    pool = Signal("pool", "other", f"tanh({code()}) / N", synapse=3, delay=int(rng.integers(3)))
    return Network(groups, [pool], links, dt=float(rng.choice([0.25, 0.9])))


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_NETWORKS", 1))))
def test_random_equations_and_networks(seed):
    """Each seed compiles a new kernel, so set RANDOM_NETWORKS to try many."""
    results = []
    for engine in ENGINES:
        simulator = start(random_network(seed), seed=0, engine=engine, record=["spikes", "traces"])
        simulator.run(30)
        results.append(recorded(simulator) | {name: simulator[name] for name in simulator.shapes})
    fast, brian = results
    assert fast.keys() == brian.keys()
    assert fast.pop("neuron_group").size < fast["spike_time"].size
    for name, values in fast.items():
        np.testing.assert_allclose(values, brian[name], rtol=1e-9, atol=1e-11, err_msg=name)
