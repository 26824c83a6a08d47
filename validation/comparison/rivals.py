"""The models to be compared, by name, and their fits to one group."""

import contextlib
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import xarray as xr

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.model import Model
from leakybayes.parameters import unknown_name
from leakybayes.provenance import stored
from leakybayes.trials import Trials
from leakybayes.validation.fitting.candidates import Candidate, as_dict, candidate
from leakybayes.validation.fitting.likelihood import Likelihood, stem

#: A model, alone or with arguments of `fit` that are its own: ``(EXP(), {"free": "alpha"})``.
Entry: TypeAlias = Model | tuple[Model, Mapping[str, Any]]
Models: TypeAlias = Mapping[str, Entry] | Sequence[Entry] | Model

MAX_MODELS = 100
OWN_ARGUMENTS = (
    "free",
    "coding",
    "bounds",
    "fixed",
    "vary",
    "covariates",
    "simulations",
    "likelihood",
)
_BY_PARAMETER = ("fixed", "vary")


def rivals(models: Models, **shared: Any) -> dict[str, Candidate]:
    """Check the models and name those that have no name. `shared` are arguments of `fit`.

    A shared `fixed` or `vary` holds for each model that has the parameter and says nothing of it.
    """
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
        arguments, lent = shared | dict(own), set[str]()
        said = {name for key in _BY_PARAMETER for name in as_dict(key, own.get(key))}
        for argument in _BY_PARAMETER:
            others = {
                k: v for k, v in as_dict(argument, shared.get(argument)).items() if k not in said
            }
            arguments[argument] = others | as_dict(argument, own.get(argument))
            lent |= others.keys()
        chosen = dataclasses.replace(candidate(model, **arguments), shared=frozenset(lent))  # type: ignore[arg-type]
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


def check_shared(candidates: Mapping[str, Candidate], groups: Iterable[Trials]) -> None:
    """Refuse a name in a shared `fixed` or `vary` that no model has as a free parameter."""
    if not (names := {name for chosen in candidates.values() for name in chosen.shared}):
        return
    for trials in groups:
        with contextlib.suppress(TrialsError):  # Another group may do.
            found = (c.kind(c.model, trials, c.options) for c in candidates.values())
            known = [free.name for likelihood in found for free in likelihood.parameters]
            for name in names - {*known, *map(stem, known)}:
                raise ParameterError(unknown_name("free parameter", name, dict.fromkeys(known)))
            return


def to_stored(candidates: Mapping[str, Candidate]) -> list[Any]:
    """Describe the models for a result's provenance."""
    return [(name, chosen.model, chosen.settings()) for name, chosen in candidates.items()]


def from_stored(result: xr.Dataset) -> dict[str, Entry]:
    """Rebuild the `models` argument that made a result."""
    return {name: (model, own) for name, model, own in stored(result, "model")}
