"""A model together with the way it is to be fitted."""

import importlib
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.model import Model
from leakybayes.simulation import check_model
from leakybayes.trials import Trials
from leakybayes.validation.fitting.free import choose
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood

#: The first entry whose classes a model has names its likelihood, which loads only then.
LIKELIHOODS = {
    "Circuit SequenceModel": ("circuits", "SequenceCircuitLikelihood"),
    "Circuit": ("circuits", "TimingCircuitLikelihood"),
    "SequenceModel": ("sequences", "SequenceLikelihood"),
    "Line": ("baselines", "LineLikelihood"),
    "MagnitudeObserver": ("timing", "TimingLikelihood"),
}


def likelihood_class(model: Model) -> type[Likelihood]:
    """Return the likelihood that fits this model."""
    ancestors = {ancestor.__name__ for ancestor in type(model).__mro__}
    for needed, (module, name) in LIKELIHOODS.items():
        if ancestors >= set(needed.split()):
            return getattr(importlib.import_module(f"{__package__}.{module}"), name)
    raise UnsupportedError(
        f"{type(model).__name__} has no likelihood; give fit one of your own with likelihood="
    )


@dataclass(frozen=True)
class Candidate:
    """A model with the way it is to be fitted."""

    model: Model
    options: FitOptions
    kind: type[Likelihood]

    def likelihood(self, trials: Trials) -> Likelihood:
        """Return the likelihood on these trials, with the user's bounds in force."""
        likelihood = self.kind(self.model, trials, self.options)
        narrowed = {}
        for free in choose(likelihood.parameters, list(self.options.bounds), "bounds"):
            low, high = self.options.bounds[free.name]
            if not free.low <= low < high <= free.high:
                raise ParameterError(
                    f"bounds: {free.name} should be (low, high) within "
                    f"{free.low:g} to {free.high:g} (got {(low, high)})"
                )
            narrowed[free.name] = free.narrowed(low, high)
        likelihood.parameters = tuple(narrowed.get(f.name, f) for f in likelihood.parameters)
        return likelihood

    def settings(self) -> dict[str, Any]:
        """Return the arguments of `fit` that made this candidate, for a result's provenance."""
        options = self.options
        built_in = self.kind.__module__.startswith(f"{__package__}.")
        return {
            "free": options.free,
            "coding": options.coding,
            "bounds": dict(options.bounds),
            "simulations": options.simulations,
            "likelihood": None if built_in else self.kind,
        }


def candidate(
    model: Model,
    *,
    free: str | Sequence[str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    likelihood: type[Likelihood] | None = None,
    **options: Any,
) -> Candidate:
    """Check the arguments of `fit` that say what is fitted, and bundle them."""
    names = (free,) if isinstance(free, str) else None if free is None else tuple(free)
    checked = FitOptions(free=names, bounds=dict(bounds or {}), **options)
    check_model(model, checked.engine)
    runs = checked.simulations
    if runs is not None and (not isinstance(runs, numbers.Integral) or runs < 2):
        raise ParameterError(f"simulations should be a whole number, 2 or more (got {runs!r})")
    return Candidate(model, checked, likelihood or likelihood_class(model))
