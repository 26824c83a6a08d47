"""Trained weights in netCDF files, which hold numbers and text and never code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from leakybayes.errors import FileFormatError
from leakybayes.files import PathLike, cache_folder, load, save
from leakybayes.provenance import versions

Weights = dict[str, np.ndarray]


def write_weights(weights: Weights, attrs: dict[str, Any], path: PathLike) -> None:
    """Save weights with the provenance of their agent."""
    variables = {
        name: ([f"{name}_{axis}" for axis in range(values.ndim)], values)
        for name, values in weights.items()
    }
    save(xr.Dataset(variables, attrs=attrs), path)


def read_agent_file(path: PathLike) -> xr.Dataset:
    """Load a file that `write_weights` wrote."""
    saved = load(path)
    if saved.attrs.get("kind") != "agent":
        raise FileFormatError(f"{path} holds no trained agent")
    return saved


def read_weights(path: PathLike, like: Weights) -> Weights:
    """Load weights, which must have the names and shapes of `like`."""
    saved = read_agent_file(path)
    for name, values in like.items():
        if name not in saved or saved[name].shape != values.shape:
            raise FileFormatError(f"{path} has no weights {name!r} of shape {values.shape}")
    return {name: saved[name].to_numpy().astype(values.dtype) for name, values in like.items()}


def cache_path(recipe: dict[str, Any]) -> Path:
    """Return where the result of this training is kept between runs."""
    text = json.dumps([recipe, versions()["leakybayes"]], sort_keys=True)
    name = f"{recipe['type']}-{hashlib.sha256(text.encode()).hexdigest()[:20]}.nc"
    return cache_folder() / "agents" / name
