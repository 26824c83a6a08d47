"""A model together with the way it is to be fitted."""

import functools
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leakybayes.circuits import Circuit, SequenceCircuit
from leakybayes.errors import ParameterError, UnsupportedError
from leakybayes.model import Model
from leakybayes.observers import SequenceModel
from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.search import choose
from leakybayes.simulation import check_model
from leakybayes.trials import Trials
from leakybayes.validation.fitting.baselines import Line, LineLikelihood
from leakybayes.validation.fitting.circuits import (
    SequenceCircuitLikelihood,
    TimingCircuitLikelihood,
)
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood
from leakybayes.validation.fitting.sequences import SequenceLikelihood
from leakybayes.validation.fitting.timing import TimingLikelihood


@functools.singledispatch
def likelihood_of(model: Model) -> type[Likelihood]:
    """Return the likelihood that fits a model. ``likelihood_of.register`` adds one for a class."""
    raise UnsupportedError(
        f"{type(model).__name__} has no likelihood; give fit one of your own with likelihood="
    )


likelihood_of.register(SequenceModel, lambda model: SequenceLikelihood)
likelihood_of.register(SequenceCircuit, lambda model: SequenceCircuitLikelihood)
likelihood_of.register(Circuit, lambda model: TimingCircuitLikelihood)
likelihood_of.register(MagnitudeObserver, lambda model: TimingLikelihood)
likelihood_of.register(Line, lambda model: LineLikelihood)


@dataclass(frozen=True)
class Candidate:
    """A model with the way it is to be fitted."""

    model: Model
    options: FitOptions
    #: The likelihood that the user gave in place of the model's.
    given_kind: type[Likelihood] | None = None

    @property
    def kind(self) -> type[Likelihood]:
        return self.given_kind or likelihood_of(self.model)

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
        return {
            "free": options.free,
            "coding": options.coding,
            "bounds": dict(options.bounds),
            "simulations": options.simulations,
            "likelihood": self.given_kind,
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
    return Candidate(model, checked, likelihood)
