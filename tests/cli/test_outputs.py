"""An output never lands where it would be read as an input, or break a store."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import leakybayes as lb
from leakybayes.cli.main import app
from leakybayes.errors import LeakyBayesError


def shell(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _with_data_and_a_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    trials = pd.DataFrame({"outcome": [0, 1, 1], "choice": [0, 0, 1]})
    trials.to_csv("data/a.csv", index=False)
    lb.sweep(lb.observers.EXP(), trials, {"alpha": [0.5]}, store="old")


SWEEP = "sweep EXP --trials data --vary alpha=0.5"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate EXP --trials data -o data/model.csv", "inside the input"),
        ("simulate EXP --trials data/*.csv -o old/../data/model.csv", "inside the input"),
        ("simulate EXP --trials data -o data/a.csv", "also an input"),
        ("fit data -o data", "inside the input"),
        ("fit data -o data/fits.nc", "inside the input"),
        ("validate EXP --trials data -o data", "inside the input"),
        (f"{SWEEP} --store new -o new/layout.nc", "store"),
        (f"{SWEEP} --store new --plot new/batches/plot.svg", "store"),
        (f"{SWEEP} --store data", "also an input"),
        (f"{SWEEP} -o old/layout.nc", "store"),
        ("rerun old --trials data -o old/again.nc", "store"),
        ("export old -o old/cells.csv", "store"),
        ("plot old -o old/plot.svg", "store"),
    ],
)
def test_a_harmful_output_is_refused(line, message):
    before = contents()
    with pytest.raises(LeakyBayesError, match=message):
        shell(line)
    assert contents() == before


def test_an_output_that_no_input_takes_in_is_written():
    for line in ("data/a.csv -o data/model.nc", "data/*.csv -o data/b.nc", "data/*.csv -o c.csv"):
        assert shell(f"simulate EXP --trials {line}").exit_code == 0


def test_python_cannot_save_over_a_store_either():
    with pytest.raises(LeakyBayesError, match="store"):
        lb.save(lb.open_sweep("old"), "old/layout.nc")


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_full_disk_is_one_line_and_status_2_and_keeps_the_old_file():
    shell("simulate DeltaRule --task ChangePoint -n 5 -o run.nc")
    before = contents()
    script = """
import resource
from leakybayes.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
main()
"""
    line = "simulate DeltaRule --task ChangePoint -n 20000 -o run.nc"
    done = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"run.nc" in done.stderr
    assert contents() == before
