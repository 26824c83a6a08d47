"""Running a peer on one core, in the environment that holds the other simulators."""

import importlib
import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Timing

CHECKOUT = Path(__file__).parents[2]
ENVIRONMENT = CHECKOUT / "benchmarks" / ".peers"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")

Job = Mapping[str, Any]


def run_peer(function: str, job: Job) -> Timing:
    """Call ``"module:function"`` of this folder with a job of arrays, numbers and text.

    The function returns its own `Timing`, with an array as the result. It cannot import leakybayes.
    """
    with tempfile.TemporaryDirectory() as folder:
        given, returned = Path(folder, "job.npz"), Path(folder, "timing.npz")
        np.savez(given, **job)
        command = [_python(), "-m", __name__, function, given, returned]
        subprocess.run(command, cwd=CHECKOUT, check=True, stdout=sys.stderr)
        with np.load(returned) as timing:
            return Timing(float(timing["seconds"]), timing["result"])


def _python() -> Path:
    """Return the peers' interpreter, installing them from PyPI on first use."""
    python = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
    installed = ENVIRONMENT / REQUIREMENTS.name
    if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
        print(f"Installing the other simulators in {ENVIRONMENT}", file=sys.stderr)
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
        install = [python, "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS]
        subprocess.run(install, check=True, stdout=sys.stderr)
        installed.write_text(REQUIREMENTS.read_text())
    return python


def stay_on_one_core() -> None:
    """Hold this process to one core, for libraries whose threads no setting limits."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def _main(function: str, given: str, returned: str) -> None:
    module, _, name = function.partition(":")
    with np.load(given) as arrays:
        job = {key: value if value.ndim else value.item() for key, value in arrays.items()}
    timing = getattr(importlib.import_module(f"benchmarks.peers.{module}"), name)(job)
    np.savez(returned, seconds=timing.seconds, result=timing.result)


if __name__ == "__main__":
    _main(*sys.argv[1:])
