import os

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leakybayes as lb
from leakybayes.errors import FileFormatError
from leakybayes.files import atomic_path


@pytest.fixture
def run():
    trials = pd.DataFrame(
        {
            "outcome": [0, 1, 1],
            "subject": ["007", "007", "=1+1"],
            "hand": pd.Categorical(["left", None, "é"]),
            "correct": [True, False, True],
            "count": pd.array([1, None, 3], dtype="Int64"),
            "day": pd.to_datetime(["2020-01-01"] * 3),
            "@note": [-1.5, 0, 1],
        }
    )
    circuit = lb.circuits.ExpCircuit(neurons=200)
    return lb.simulate(circuit, trials, seed=2**63 - 1, record=["spikes", "traces"])


def test_netcdf_keeps_everything(run, tmp_path):
    lb.save(run, tmp_path / "new folder" / "run.nc")
    xr.testing.assert_identical(lb.load(tmp_path / "new folder" / "run.nc"), run)


def test_csv_has_a_row_a_trial_and_keeps_text_inert(run, tmp_path):
    lb.save(run, tmp_path / "run.csv")
    table = pd.read_csv(tmp_path / "run.csv", dtype={"subject": str})
    assert list(table.subject) == ["007", "007", "'=1+1"]
    assert list(table["'@note"]) == [-1.5, 0, 1]
    np.testing.assert_allclose(table.prediction_1, run.prediction[:, 1])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half(path):
        with atomic_path(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    path = tmp_path / "result.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_unusable_files_are_explained(run, tmp_path):
    with pytest.raises(FileFormatError, match=r"\.nc or \.csv"):
        lb.save(run, tmp_path / "run.pkl")
    (tmp_path / "text.nc").write_text("not netCDF")
    with pytest.raises(FileFormatError, match=r"text\.nc"):
        lb.load(tmp_path / "text.nc")
    lb.save(run.assign_attrs(format_version=99), tmp_path / "future.nc")
    with pytest.raises(FileFormatError, match="version 99"):
        lb.load(tmp_path / "future.nc")


def test_durations_and_half_precision_come_back_with_their_values(tmp_path):
    wait, gain = pd.to_timedelta([1.5, None], unit="ms"), np.float16([0.1, 2])
    trials = pd.DataFrame({"outcome": [0, 1], "wait": wait, "gain": gain, "rest": [1, 2]})
    run = lb.simulate(lb.observers.EXP(), trials)
    run["rest"].attrs["units"] = "seconds"
    lb.save(run, tmp_path / "run.nc")
    loaded = lb.load(tmp_path / "run.nc")
    xr.testing.assert_identical(loaded, run)
    assert loaded["wait"].values[0] == np.timedelta64(1500, "us")
    assert (loaded["gain"].dtype, loaded["rest"].dtype) == (np.float32, np.int64)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path, mode):
    path, link = tmp_path / "private.csv", tmp_path / "link.csv"
    path.touch()
    path.chmod(mode)
    link.symlink_to(path)
    with atomic_path(link) as temporary:
        temporary.write_text("new")
        assert temporary.stat().st_mode & 0o777 == 0o600
    assert (path.stat().st_mode & 0o777, path.read_text(), link.is_symlink()) == (mode, "new", True)
