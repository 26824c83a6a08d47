from pathlib import Path

import numpy as np
import pytest

import leakybayes as lb
from leakybayes.errors import ParameterError
from leakybayes.observers.sequences.gains import optimal_gains
from leakybayes.validation.sweeps import Range, open_sweep
from leakybayes.validation.sweeps.plots import plot_sweep
from leakybayes.validation.sweeps.results import best_cells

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


@pytest.fixture(scope="module")
def with_faults():
    """Faults in the best cell of all, and in every cell at the last recurrent gain."""
    gains = {"recurrent_gain": [0.4, 0.5, 0.6], "input_gain": [0, 0.1, 0.2], "alpha": [0.6, 0.7]}
    result = lb.sweep(MODEL, TASK, gains, n_trials=50, repeats=2, seed=1).copy(deep=True)
    result.rmse_to_exact.values[:] = 0.5 + np.arange(36).reshape(3, 3, 2, 2) / 100
    result.rmse_to_exact.values[1, 1, 0] = 0.1
    result.status.values[1, 1, 0, 1] = result.status.values[2] = "saturated"
    return result


def test_a_faulty_cell_is_the_best_only_where_none_is_sound(with_faults):
    figure = plot_sweep(with_faults)
    heat, marginal = figure.axes[0], figure.axes[3]
    means = with_faults.rmse_to_exact.mean("repeat").values
    expected = means[:, :, 0].copy()
    expected[1, 1] = means[1, 1, 1]
    np.testing.assert_allclose(heat.collections[0].get_array(), expected.T)
    (crosses,) = (line for line in heat.lines if line.get_label() == "fault")
    assert list(crosses.get_xdata()) == [0.6] * 3
    np.testing.assert_allclose(marginal.lines[1].get_ydata(), means[:, 0, 0])


def test_the_best_cells_put_faulty_ones_last(with_faults):
    first, every = best_cells(with_faults, 3), best_cells(with_faults, 18)
    assert list(first.rmse_to_exact) == pytest.approx([0.505, 0.525, 0.545])
    assert "status" not in first
    assert list(every.status) == ["ok"] * 11 + ["faulty"] * 7
    assert every.rmse_to_exact.iloc[11] == pytest.approx(0.1)


def test_axes_stay_within_the_sampled_range():
    gains = {"recurrent_gain": [0, 0.1, 0.2], "input_gain": [0, 0.05]}
    heat, first, second, _ = plot_sweep(lb.sweep(MODEL, TASK, gains, n_trials=50, seed=1)).axes
    assert heat.get_xlim() == first.get_xlim() == (0, 0.2)
    assert heat.get_ylim() == second.get_xlim() == (0, 0.05)
    assert "analytic optimum" not in heat.figure.to_svg()
