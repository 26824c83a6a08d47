"""The fitted flows, kept on disk for each prior and joined smoothly along α."""

import contextlib
import functools
import hashlib
import json
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from leakybayes.circuits.bayes import fit
from leakybayes.circuits.bayes.examples import Prior
from leakybayes.circuits.bayes.flow import FITTED, Flow
from leakybayes.files import cache_folder, write_text
from leakybayes.provenance import versions


@functools.lru_cache(maxsize=256)
def flow_for(alpha: float, prior: Prior, dimensions: int) -> Flow:
    """Return the fitted flow. A new prior or number of dimensions takes some seconds, once."""
    row = _spline(prior, dimensions)(fit.position(max(alpha, fit.ALPHAS[0])))
    flow = fit.unpacked(row, alpha)
    for array in flow:
        array.flags.writeable = False  # Every model at this α shares it.
    return flow


@functools.lru_cache(maxsize=256)
def _spline(prior: Prior, dimensions: int) -> CubicSpline:
    return CubicSpline(fit.position(fit.ALPHAS), _rows(prior, dimensions))


def _rows(prior: Prior, dimensions: int) -> np.ndarray:
    path = _path(prior, dimensions)
    with contextlib.suppress(OSError, ValueError):  # Missing, or cut short.
        return np.reshape(json.loads(path.read_bytes()), (len(fit.ALPHAS), FITTED + 1))
    rows = fit.fit_flows(prior, dimensions)
    with contextlib.suppress(OSError):
        write_text(json.dumps(rows.tolist()), path)
    return rows


def _path(prior: Prior, dimensions: int) -> Path:
    """The name covers all that a fit rests on, so that a changed package never reads an old one."""
    digest = hashlib.sha256(repr((prior, dimensions, versions())).encode())
    for name in ("examples.py", "fit.py", "flow.py"):
        digest.update(Path(__file__).with_name(name).read_bytes())
    return cache_folder() / f"leakybayes_flow_{digest.hexdigest()[:24]}.json"
