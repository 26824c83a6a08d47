"""The models to be compared, by name, and their fits to one group."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import xarray as xr

from leakybayes.errors import ParameterError
from leakybayes.model import Model
from leakybayes.parameters import unknown_name
from leakybayes.provenance import stored
from leakybayes.trials import Trials
from leakybayes.validation.fitting.candidates import Candidate, candidate
from leakybayes.validation.fitting.likelihood import Likelihood

#: A model, alone or with arguments of `fit` that are its own: ``(EXP(), {"free": "alpha"})``.
Entry: TypeAlias = Model | tuple[Model, Mapping[str, Any]]
Models: TypeAlias = Mapping[str, Entry] | Sequence[Entry] | Model

MAX_MODELS = 100
OWN_ARGUMENTS = ("free", "coding", "bounds", "simulations", "likelihood")


def rivals(models: Models, **shared: Any) -> dict[str, Candidate]:
    """Check the models and name those that have no name. `shared` are arguments of `fit`."""
    models = [models] if isinstance(models, Model) else models
    if not isinstance(models, Mapping | list | tuple) or not 0 < len(models) <= MAX_MODELS:
        raise ParameterError(f"models should be a list or a dict of 1 to {MAX_MODELS} models")
    found: dict[str, Candidate] = {}
    for key, entry in models.items() if isinstance(models, Mapping) else enumerate(models):
        is_pair = isinstance(entry, tuple | list) and len(entry) == 2
        model, own = entry if is_pair else (entry, {})
        if not isinstance(own, Mapping):
            raise ParameterError(
                "a model's own arguments should be a dict, as in {'free': 'alpha'}"
            )
        for argument in own.keys() - OWN_ARGUMENTS:
            raise ParameterError(unknown_name("argument for one model", argument, OWN_ARGUMENTS))
        chosen = candidate(model, **shared | dict(own))  # type: ignore[arg-type]
        name = str(key) if isinstance(models, Mapping) else type(model).__name__
        if name in found:
            raise ParameterError(f"two models are called {name}: name them in a dict")
        found[name] = chosen
    return found


def likelihoods(candidates: Mapping[str, Candidate], trials: Trials) -> list[Likelihood]:
    """Return each model's likelihood. They must explain the same responses to be comparable."""
    found = [chosen.likelihood(trials) for chosen in candidates.values()]
    columns = dict.fromkeys(likelihood.column for likelihood in found)
    if len(columns) > 1:
        raise ParameterError(f"the models explain different columns: {' and '.join(columns)}")
    return found


def to_stored(candidates: Mapping[str, Candidate]) -> list[Any]:
    """Describe the models for a result's provenance."""
    return [(name, chosen.model, chosen.settings()) for name, chosen in candidates.items()]


def from_stored(result: xr.Dataset) -> dict[str, Entry]:
    """Rebuild the `models` argument that made a result."""
    return {name: (model, own) for name, model, own in stored(result, "model")}
