"""Metrics that return a labelled array."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.errors import FileFormatError, ParameterError
from leakybayes.observers import EXP
from leakybayes.validation.sweeps import curves
from leakybayes.validation.sweeps.results import best_cells

TRIALS = pd.DataFrame({"outcome": [1, 1, 0], "side": ["right", "left", "right"]})
ALPHAS = {"alpha": [0.0, 0.6]}  # P(1) is always 0.5; and 0.5, 0.6, 0.64.


def learning(run):
    return xr.DataArray(run["prediction"][:, 1], dims="trial")


def by_side(run):
    return pd.Series(run["prediction"][:, 1]).groupby(run.trials.table["side"]).mean()


def test_arrays_keep_their_labels_through_a_store_and_files(tmp_path):
    metrics = [learning, by_side, "prediction", "accuracy"]
    result = lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metrics, repeats=2, store=tmp_path / "s")
    assert result.learning.dims == ("alpha", "repeat", "trial")
    cell = result.sel(alpha=0.6, repeat=1)
    np.testing.assert_allclose(cell.learning, [0.5, 0.6, 0.64])
    assert cell.by_side.to_series().to_dict() == pytest.approx({"left": 0.6, "right": 0.57})
    np.testing.assert_allclose(cell.prediction.sel(category=[1, 0]), [0.58, 0.42])
    assert list(best_cells(result, 9)) == ["alpha", "accuracy"]

    xr.testing.assert_identical(lb.open_sweep(tmp_path / "s"), result)
    again = lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metrics, repeats=2, store=tmp_path / "s")
    xr.testing.assert_identical(again, result)
    lb.save(result, tmp_path / "all.nc")
    xr.testing.assert_identical(lb.load(tmp_path / "all.nc"), result)
    lb.save(result, tmp_path / "all.csv")
    table = pd.read_csv(tmp_path / "all.csv")
    assert len(table) == 4 * (3 + 2 + 2)
    np.testing.assert_allclose(table.query("alpha > 0 and side == 'right'").by_side, [0.57, 0.57])


def test_a_label_that_a_cell_lacks_is_nan_and_a_failed_cell_has_none():
    def binned(run):
        p = pd.Series(run["prediction"][:, 1], name="p")
        return p.groupby(pd.cut(p, [0.45, 0.55, 0.65]), observed=True).size()

    with pytest.warns(lb.LeakyBayesWarning, match="1 of 3 cells failed"):
        result = lb.sweep(EXP(), TRIALS, {"alpha": [2, 0, 0.6]}, metrics=binned)
    np.testing.assert_allclose(result.p, [0.5, 0.6])
    np.testing.assert_equal(result.binned.values[:, 0], [[np.nan] * 2, [3, np.nan], [1, 2]])


def test_a_store_is_refused_if_a_curve_changes(tmp_path):
    scale, metrics = [1], {"curve": lambda run: learning(run) * scale[0]}
    lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metrics, store=tmp_path)
    scale[0] = [1, 1, 2]
    with pytest.raises(FileFormatError, match=r"curve\[2\] of 0.64 is now 1.28"):
        lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metrics, store=tmp_path)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda run: learning(run).rename(trial="alpha"), "already has a 'alpha'"),
        (lambda run: pd.Series([1, 2], ["a", "a"]), "label a twice"),
        (lambda run: learning(run).rename(trial=f"a{run.model.alpha}"), "in one cell"),
        (lambda run: pd.Series(np.zeros(51)), "bin it"),
    ],
)
def test_an_array_that_cannot_be_kept_names_the_cause(metric, message, monkeypatch):
    monkeypatch.setattr(curves, "MAX_VALUES", 100)
    with pytest.raises(ParameterError, match=message):
        lb.sweep(EXP(), TRIALS, ALPHAS, metrics=metric)


def test_curves_are_drawn_for_each_value_and_numbers_as_before():
    result = lb.sweep(EXP(), TRIALS, ALPHAS, metrics=[learning, "accuracy"], repeats=2)
    (axes,) = lb.plot(result).axes
    assert [line.get_label() for line in axes.lines] == ["0", "0.6"]
    np.testing.assert_allclose(axes.lines[1].get_xydata(), [[0, 0.5], [1, 0.6], [2, 0.64]])
    assert [axes.get_xlabel() for axes in lb.plot(result, variable="accuracy").axes] == ["alpha"]
    assert len(lb.plot(result.sel(alpha=0.6, repeat=0)).axes[0].lines) == 1
