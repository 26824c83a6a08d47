import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import leakybayes as lb
from leakybayes.circuits import QuadraticFlow
from leakybayes.circuits.bayes import fit, store
from leakybayes.circuits.bayes.flow import FITTED, Flow
from leakybayes.errors import LeakyBayesWarning, ParameterError
from leakybayes.observers import DBM, EXP
from leakybayes.validation.measures.sequences import predictions

UNIFORM = (1.0, 1.0)


def random_flow(reach=5.0):
    return Flow.of(np.append(np.random.default_rng(0).normal(0, 0.2, FITTED), [reach] * 3))


def error(model, trials):
    return np.sqrt(np.mean((predictions(model, trials) - predictions(model.exact(), trials)) ** 2))


@pytest.mark.parametrize("reach", [5.0, 0.2])
def test_following_a_flow_solves_its_equation(reach):
    flow, z = random_flow(reach), random_flow().start
    for x in (1, 0):
        z = solve_ivp(lambda _, z, x=x: flow.velocity(x, z), (0, 1), z, rtol=1e-9).y[:, -1]
    found = flow.follow(np.array([1, 0]), np.array([0, 2]))
    np.testing.assert_allclose(found[-1, :, 0], z, atol=1e-4 if reach > 1 else 0.01)


@pytest.mark.parametrize("reach", [5.0, 0.2])
def test_slopes_are_those_of_finite_differences(reach):
    numbers, shown = random_flow(reach).numbers, (np.array([1, 0, 0, 1]), np.array([0, 3, 4]))
    found = Flow.of(numbers).follow(*shown, kept=0.9, slopes=True)
    for index, nudge in enumerate(1e-7 * np.eye(numbers.size)[:FITTED]):
        moved = Flow.of(numbers + nudge).follow(*shown, kept=0.9)[..., 0]
        np.testing.assert_allclose((moved - found[..., 0]) / 1e-7, found[..., 1 + index], atol=1e-5)


@pytest.mark.parametrize(
    ("alpha", "prior", "factor"),
    [(0.7, UNIFORM, 8), (0.873, UNIFORM, 4), (0.97, UNIFORM, 2.5), (0.9, (3, 1), 3)],
)
def test_it_beats_the_best_linear_filter(alpha, prior, factor):
    model = QuadraticFlow(alpha=alpha, prior=prior)
    trials, linear = model.usual_task().sample(5000, seed=1), EXP(alpha=alpha, prior=prior)
    assert factor * error(model, trials) < error(linear.replace(gains="optimal"), trials)


def test_one_dimension_is_no_better_than_the_best_linear_filter():
    model = QuadraticFlow(alpha=0.9, dimensions=1)
    trials = model.usual_task().sample(5000, seed=1)
    assert error(model, trials) / error(EXP(alpha=0.9, gains="optimal"), trials) == pytest.approx(
        1, abs=0.15
    )


@given(st.floats(0, fit.MAX_ALPHA), st.lists(st.tuples(st.integers(0, 1), st.integers(1, 80))))
def test_any_runs_leave_it_symmetric_and_near_the_dbm(alpha, runs):
    outcomes = np.concatenate([[1], *([x] * length for x, length in runs)])
    trials, swapped = pd.DataFrame({"outcome": outcomes}), pd.DataFrame({"outcome": 1 - outcomes})
    found = predictions(QuadraticFlow(alpha=alpha), trials)
    np.testing.assert_allclose(found[:, ::-1], predictions(QuadraticFlow(alpha=alpha), swapped))
    assert np.abs(found - predictions(DBM(alpha=alpha), trials)).mean() < 0.01 + 0.1 * alpha**10


@pytest.mark.parametrize("alpha", [0.3, fit.ALPHAS[4], 0.9, 0.96])
def test_predictions_have_a_slope_in_alpha_which_is_about_the_dbms(alpha):
    trials = lb.tasks.ChangePoint(alpha=0.9).sample(50, seed=1)

    def slope(kind, step):
        moved, at = (predictions(kind(alpha=a), trials) for a in (alpha + step, alpha))
        return (moved - at)[:, 1] / step

    np.testing.assert_allclose(slope(QuadraticFlow, 1e-7), slope(QuadraticFlow, -1e-5), atol=0.005)
    assert np.corrcoef(slope(QuadraticFlow, 1e-7), slope(DBM, 1e-7))[0, 1] > 0.9


def test_a_flow_that_strays_says_so(monkeypatch):
    monkeypatch.setattr(QuadraticFlow, "flow", QuadraticFlow(alpha=0.3).flow)
    with pytest.warns(LeakyBayesWarning, match="strayed"):
        lb.simulate(QuadraticFlow(alpha=0.95), pd.DataFrame({"outcome": [1] * 50}))


def test_another_process_fits_the_same_flow(tmp_path):
    code = "from leakybayes.circuits.bayes.fit import *; print(fit_flows((1., 1.), 1).tolist())"
    threads = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=threads)
    assert json.loads(printed) == store._rows(UNIFORM, 1).tolist()


def test_a_kept_flow_is_used_only_if_whole_and_current(monkeypatch, tmp_path):
    fits = []

    def fit_flows(*settings):
        fits.append(settings)
        return np.full((len(fit.ALPHAS), FITTED + 1), 0.1 * len(fits))

    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(fit, "fit_flows", fit_flows)
    np.testing.assert_array_equal(store._rows(UNIFORM, 3), store._rows(UNIFORM, 3))
    assert len(fits) == 1
    (kept,) = tmp_path.iterdir()
    kept.write_text(kept.read_text()[:50])
    store._rows(UNIFORM, 3), store._rows(UNIFORM, 2), store._rows((1.0, 2.0), 3)
    monkeypatch.setattr(store, "versions", lambda: {"leakybayes": "another"})
    store._rows(UNIFORM, 3)
    assert len(fits) == 5


@pytest.mark.parametrize(
    ("settings", "named"),
    [({"prior": (1, 1, 1)}, "prior.*2 categories"), ({"dimensions": 4}, "dimensions")],
)
@pytest.mark.parametrize("kind", [QuadraticFlow, lb.circuits.BayesCircuit])
def test_what_it_cannot_do_is_refused_by_name(kind, settings, named):
    with pytest.raises(ParameterError, match=named):
        kind(**settings)
