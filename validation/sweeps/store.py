"""A folder that keeps a sweep's finished batches.

``layout.nc`` says which sweep it is. Each file in ``batches/`` holds a run of cells, and is named
after that sweep, so that two sweeps started in one folder at the same moment still cannot mix.
"""

import json
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from leakybayes.errors import FileFormatError, LeakyBayesWarning
from leakybayes.files import BATCHES, LAYOUT, PathLike, atomic_path, load, save
from leakybayes.validation.sweeps.curves import Curves
from leakybayes.validation.sweeps.results import Results
from leakybayes.validation.sweeps.runner import Batch


def open_sweep(store: PathLike) -> xr.Dataset:
    """Return what a sweep has stored so far, even while it runs.

    Cells not yet run are NaN, with the `status` ``"pending"``. No model is loaded or run.
    """
    folder = Store(store)
    layout = folder.layout()
    if layout is None:
        raise FileFormatError(f"{store} is not a sweep's store: it has no {LAYOUT}")
    return folder.read(layout).to_dataset()


class Store:
    """The files of one sweep."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise FileFormatError(f"the store {folder} should be a folder, but it is a file")

    def layout(self) -> xr.Dataset | None:
        """Return the layout of the stored sweep, or None if there is none yet."""
        if not (self.folder / LAYOUT).exists():
            return None
        layout = load(self.folder / LAYOUT)
        if "layout" not in layout.attrs:
            raise FileFormatError(f"{self.folder / LAYOUT} does not describe a sweep")
        return layout

    def resume(self, layout: xr.Dataset) -> Results:
        """Return this sweep's stored results, writing nothing. Another sweep's are refused."""
        found = self.layout()
        if found is None:
            return Results(layout)
        if found.attrs["sweep_id"] != layout.attrs["sweep_id"]:
            raise FileFormatError(
                f"the store {self.folder} holds a different sweep ({_differences(found, layout)}). "
                "Name another folder; open_sweep still reads this one"
            )
        return self.read(found)

    def create(self, layout: xr.Dataset) -> None:
        """Claim the folder for this sweep, unless it holds it already."""
        if not (self.folder / LAYOUT).exists():
            save(layout, self.folder / LAYOUT)
            (self.folder / BATCHES).mkdir(exist_ok=True)

    def write(self, layout: xr.Dataset, batch: Batch) -> None:
        """Add a batch, whole or not at all."""
        name = f"{layout.attrs['sweep_id']}-{batch.cells.start}-{batch.cells.stop}.npz"
        reasons, codes = np.unique(batch.status, return_inverse=True)
        with atomic_path(self.folder / BATCHES / name) as temporary:
            np.savez_compressed(
                temporary,
                start=batch.cells.start,
                values=batch.values,
                reasons=reasons,
                codes=codes.astype(np.int32),
                **_packed(batch.curves),
            )

    def read(self, layout: xr.Dataset) -> Results:
        """Gather the batches. The cells of a damaged one count as not yet run."""
        results = Results(layout)
        for path in sorted((self.folder / BATCHES).glob(f"{layout.attrs['sweep_id']}-*.npz")):
            try:
                with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                    start, values = int(arrays["start"]), arrays["values"]
                    status = arrays["reasons"][arrays["codes"]].tolist()
                    curves = tuple(_unpacked(arrays))
                results.add(Batch(range(start, start + len(values)), values, status, 0, curves))
            except (zipfile.BadZipFile, EOFError, ValueError, LookupError):
                message = f"{path} is damaged and can be deleted; a resumed sweep reruns its cells"
                warnings.warn(message, LeakyBayesWarning, stacklevel=2)
        return results


def _packed(parts: Sequence[Curves]) -> dict[str, Any]:
    arrays = {}
    for k, part in enumerate(parts):
        arrays[f"names_{k}"] = np.array([part.metric, *part.labels])
        arrays |= {f"cells_{k}": part.cells, f"values_{k}": part.values}
        arrays |= {f"labels_{k}_{j}": labels for j, labels in enumerate(part.labels.values())}
    return arrays


def _unpacked(arrays: Mapping[str, np.ndarray]) -> Iterator[Curves]:
    for k in range(sum(name.startswith("names_") for name in arrays)):
        metric, *dims = arrays[f"names_{k}"].tolist()
        labels = {dim: arrays[f"labels_{k}_{j}"] for j, dim in enumerate(dims)}
        yield Curves(metric, arrays[f"cells_{k}"], labels, arrays[f"values_{k}"])


def identity(attrs: dict[Any, Any]) -> dict[str, Any]:
    """Return what two sweeps must have in common to share a store."""
    return json.loads(attrs["settings"]) | {
        "model": json.loads(attrs["model"]),
        "seed": int(attrs["seed"]),
        "engine": attrs["engine"],
        "leakybayes version": json.loads(attrs["versions"])["leakybayes"],
    }


def _differences(found: xr.Dataset, wanted: xr.Dataset) -> str:
    theirs, ours = identity(found.attrs), identity(wanted.attrs)
    names = [name for name in ours if ours[name] != theirs.get(name)]
    return f"it differs in {', '.join(names or ['its sampled values'])}"
