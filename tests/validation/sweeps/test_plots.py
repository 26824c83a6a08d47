from pathlib import Path

import numpy as np
import pytest

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.observers.sequences.gains import optimal_gains
from leakybayes.validation.sweeps import Range, open_sweep
from leakybayes.validation.sweeps.plots import plot_sweep

MODEL, TASK = lb.observers.EXP(), lb.tasks.ChangePoint()


def marked(axes):
    (line,) = (line for line in axes.lines if line.get_label() == "analytic optimum")
    return line.get_xydata()[0]


def test_a_gain_sweep_draws_its_values_and_the_optimum():
    gains = {"recurrent_gain": [0.6, 0.4, 0.5], "input_gain": [0.1, 0.2]}
    result = lb.sweep(MODEL, TASK, gains, repeats=2, seed=1)
    heat, marginal, *_ = lb.plot(result).axes
    mean = result.rmse_to_exact.mean("repeat").sortby("recurrent_gain")
    np.testing.assert_allclose(heat.collections[0].get_array(), mean.T)
    np.testing.assert_allclose(marginal.lines[1].get_ydata(), mean.min("input_gain"))
    assert marked(heat) == pytest.approx(optimal_gains(0.7, 1 / 3))
    assert marked(marginal)[0] == marked(heat)[0]


def test_samples_text_values_and_a_users_metric_are_drawn():
    parameters = {"alpha": Range(0, 1), "input_gain": Range(1e-3, 0.1, log=True)}
    parameters |= {"prior": [(1, 1), (2, 5)]}
    result = lb.sweep(MODEL, TASK, parameters, samples=8, metrics={"mine": lambda run: 1}, seed=1)
    figure = plot_sweep(result)
    assert figure.axes[0].get_yscale() == "log"
    assert "(2, 5)" in figure.to_svg()


def test_a_partial_store_and_a_slice_are_drawn():
    partial = open_sweep(Path(__file__).parent / "store_format_1")
    assert plot_sweep(partial, "log_loss").axes[0].collections[0].get_array().mask.any()
    assert plot_sweep(partial.sel(alpha=0.6, repeat=0)).axes[0].get_xlabel() == "input_gain"
    with pytest.raises(ParameterError, match="did you mean 'log_loss'"):
        plot_sweep(partial, "logloss")
    with pytest.raises(ParameterError, match="no cell"):
        plot_sweep(partial.sel(alpha=1.5))
