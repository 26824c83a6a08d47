import subprocess
import sys

import numpy as np
import pytest

from leakybayes.errors import FileFormatError
from leakybayes.validation import plots


def test_drawing_loads_no_pyplot_and_changes_no_setting():
    script = (
        "import sys, matplotlib; before = matplotlib.rcParams.copy()\n"
        "from leakybayes.validation import plots\n"
        "plots.new_figure()[0].to_svg()\n"
        "assert 'matplotlib.pyplot' not in sys.modules\n"
        "assert dict.__eq__(before, matplotlib.rcParams)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_log_axes_have_plain_labels():
    figure, axes = plots.new_figure()
    axes.loglog([50, 3200], [1e-5, 1])
    svg = figure.to_svg()
    assert ">500<" in svg
    assert "mathdefault" not in svg


def test_the_band_is_one_standard_error_and_skips_missing_values():
    _, axes = plots.new_figure()
    plots.mean_band(axes, [0, 1], [[1, 1], [3, 3], [np.nan, np.nan]])
    assert list(axes.lines[0].get_ydata()) == [2, 2]
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((1, 3))


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(FileFormatError, match=r"\.svg"):
        plots.new_figure()[0].save(tmp_path / "figure.doc")
