"""The fast engine's own mathematical functions, against NumPy's."""

import numpy as np
import pytest
from scipy import special

from leakybayes.circuits import Group, Network, start

NAMES = "exp expm1 exprel log log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan sign"
CASES = {f"{name}(x)": getattr(np, name, special.exprel) for name in NAMES.split()}
PAIRS = {"x**y": np.power, "x % y": np.remainder, "x // y": np.floor_divide}
SPECIAL = [0.0, 1.0, -1.0, 2.0, -3.0, 0.5, 1e-300, 709.7, 720, -800, np.inf, -np.inf, np.nan]


def evaluate(x, y):
    """Return each expression for a group of cells, and for a lone cell with the first values."""
    expressions = [*CASES, *PAIRS]
    equations = "\n".join(["x : 1", "y : 1", *(f"f{k} : 1" for k in range(len(expressions)))])
    code = "\n".join(f"f{k} = {expression}" for k, expression in enumerate(expressions))
    groups = [Group(name, n, equations, each_step=code) for name, n in (("a", len(x)), ("b", 1))]
    simulator = start(Network(groups), seed=0)
    for name, values in {"a.x": x, "a.y": y, "b.x": x[0], "b.y": y[0]}.items():
        simulator[name] = values
    simulator.run(1)
    return ({e: simulator[f"{g}.f{k}"] for k, e in enumerate(expressions)} for g in "ab")


@pytest.mark.parametrize("scale", [1e-9, 1, 30, 700, 1e12])
def test_functions_are_within_four_rounding_errors_and_the_same_for_one_cell(scale):
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 20_000)) * [[scale], [5]]
    many, one = evaluate(x, y)
    with np.errstate(all="ignore"):
        expected = {code: f(x) for code, f in CASES.items()} | {
            c: f(x, y) for c, f in PAIRS.items()
        }
    for code, values in expected.items():
        np.testing.assert_allclose(many[code], values, rtol=4 * 2.0**-52, atol=1e-307, err_msg=code)
        np.testing.assert_array_equal(one[code], many[code][0], err_msg=code)


def test_special_values():
    x, y = (grid.ravel() for grid in np.meshgrid(SPECIAL, SPECIAL))
    many, _ = evaluate(x, y)
    with np.errstate(all="ignore"):
        for code, function in CASES.items():
            np.testing.assert_allclose(many[code], function(x), rtol=1e-15, err_msg=code)
        for code, function in PAIRS.items():
            wanted = function(x, y)
            np.testing.assert_allclose(many[code], wanted, rtol=1e-13, atol=1e-307, err_msg=code)


def test_whole_results_are_exact():
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(-20.0, 21), np.arange(12.0)))
    np.testing.assert_array_equal(next(evaluate(x, y))["x**y"], x**y)
    powers = np.arange(23.0)
    np.testing.assert_array_equal(next(evaluate(10**powers, powers))["log10(x)"], powers)
