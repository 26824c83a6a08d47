import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import leakybayes as lb
from leakybayes import tasks
from leakybayes.catalog import from_plain
from leakybayes.cli.main import app
from leakybayes.errors import FileFormatError, ParameterError, UnsupportedError
from leakybayes.observers import BLS, RotationObserver, design_metamer
from leakybayes.observers.metamers import NoMetamerError


def posterior_means(prior, wm, measurements):
    """By brute force, sharing nothing with the observer."""
    stimuli = np.linspace(max(prior.support[0], 20), prior.support[1], 4000)
    z = (measurements[:, None] / stimuli - 1) / wm
    joint = prior.density(stimuli) * np.exp(-0.5 * z**2) / stimuli
    return np.trapezoid(joint * stimuli) / np.trapezoid(joint)


@pytest.mark.parametrize("shift", [-150, -200])
@pytest.mark.parametrize("wm", [0.08, 0.11, 0.15, 0.19, 0.25])
def test_policies_agree_within_half_a_millisecond(wm, shift):
    design, rng = design_metamer(BLS(wm=wm), shift), np.random.default_rng(0)
    priors = design.original.prior, design.metamer.prior
    drawn = [prior.draw(200_000, rng) * rng.normal(1, wm, 200_000) for prior in priors]
    ends = np.quantile(drawn, [0.005, 0.995], axis=1)
    assert design.measurements == pytest.approx((ends.min(), ends.max()), abs=8)
    measurements = np.linspace(*design.measurements, 200)
    old, new = (posterior_means(prior, wm, measurements) for prior in priors)
    assert np.abs(new + shift - old).max() < 0.5
    assert np.abs(new + shift - old).max() == pytest.approx(design.policy_error, abs=0.05)


def test_k_matches_the_reward_that_a_simulation_earns():
    design = design_metamer(BLS(wm=0.14, wp=0.08), -150)
    losses = [
        100
        - float(lb.simulate(design.observer, task.sample(100_000, seed=1), seed=1).reward.mean())
        for task in (design.original, design.metamer)
    ]
    assert losses[1] == pytest.approx(losses[0], rel=0.02)
    assert design.metamer.cost.scale == design.k < 0.8


def test_rotation_follows_equation_11():
    design = design_metamer(RotationObserver(sigma_m=10), -10 * 10**2 / (7.5**2 + 10**2))
    assert design.metamer.prior.mean == pytest.approx(-2)
    assert (design.k, design.policy_error) == pytest.approx((1, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("observer", "shift"),
    [
        (BLS(tasks.Uniform(600, 1000)), -100),
        (BLS(tasks.Gaussian(5000, 1000)), -800),
        (BLS(wm=0.16), -20),
        (BLS(wm=0.16), 50),
        (RotationObserver(tasks.Uniform(-20, 0)), -5),
    ],
)
def test_other_priors_and_shifts(observer, shift):
    design = design_metamer(observer, shift)
    adapted = design.observer.replace(prior=design.metamer.prior, offset=shift)
    measurements, sd = np.linspace(*design.measurements, 50), design.original.prior.moments()[1]
    np.testing.assert_allclose(
        adapted.policy(measurements), design.observer.policy(measurements), atol=sd / 300
    )


@pytest.mark.parametrize(
    ("observer", "shift", "error", "message"),
    [
        (BLS(wm=0.16), 150, NoMetamerError, "no metamer .* ms apart"),
        (BLS(), 5000, NoMetamerError, "possible stimuli"),
        (BLS(), 0, ParameterError, "shift"),
        (BLS(tasks.Empirical([800])), -50, ParameterError, "SD of the prior"),
        (BLS(cost=tasks.CustomCost(np.subtract)), -50, UnsupportedError, "QuadraticCost"),
    ],
)
def test_impossible_designs_say_why(observer, shift, error, message):
    with pytest.raises(error, match=message):
        design_metamer(observer, shift)


def test_the_command_writes_trials_that_its_record_reproduces(tmp_path):
    arguments = ["metamer", "BLS(wm=0.16)", "--shift", "-150", "-n", "200", "-o"]
    result = CliRunner().invoke(app, [*arguments, str(tmp_path / "list.csv")])
    assert "k = 0.63" in result.output
    record = from_plain(json.loads((tmp_path / "list.design.json").read_text()))
    again = record["schedule"].sample(record["n_trials"], seed=record["seed"])
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "list.csv")[again.columns], again, check_dtype=False
    )
    refused = CliRunner().invoke(app, [*arguments, str(tmp_path / "list.xlsx")])
    assert isinstance(refused.exception, FileFormatError)
