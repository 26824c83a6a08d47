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
from leakybayes.parameters import is_whole, unknown_name
from leakybayes.search import choose
from leakybayes.simulation import check_model
from leakybayes.trials import Trials
from leakybayes.validation.fitting.baselines import Line, LineLikelihood
from leakybayes.validation.fitting.circuits import (
    SequenceCircuitLikelihood,
    TimingCircuitLikelihood,
)
from leakybayes.validation.fitting.likelihood import FitOptions, Likelihood, stem
from leakybayes.validation.fitting.sequences import SequenceLikelihood
from leakybayes.validation.fitting.tied import Conditions, Tied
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
    #: Names in `fixed` and `vary` that were given for all models, and that this one may lack.
    shared: frozenset[str] = frozenset()

    @property
    def kind(self) -> type[Likelihood]:
        return self.given_kind or likelihood_of(self.model)

    def likelihood(self, trials: Trials) -> Likelihood:
        """Return the likelihood on these trials, with `bounds`, `fixed` and `vary` in force."""
        if self.options.covariates and not self.kind.takes_covariates:
            raise ParameterError(
                f"covariates: {type(self.model).__name__} is fitted with none; they add to a "
                "choice, a report or a reaction time"
            )
        likelihood = self.kind(self.model, trials, self.options)
        narrowed, bounds = {}, likelihood.usual_bounds() | dict(self.options.bounds)
        for free in choose(likelihood.parameters, list(bounds), "bounds"):
            low, high = bounds[free.name]
            if not free.low <= low < high <= free.high:
                raise ParameterError(
                    f"bounds: {free.name} should be (low, high) within "
                    f"{free.low:g} to {free.high:g} (got {(low, high)})"
                )
            narrowed[free.name] = free.narrowed(low, high)
        likelihood.parameters = tuple(narrowed.get(f.name, f) for f in likelihood.parameters)
        fixed = self._by_parameter(likelihood, self.options.fixed, "fixed") | likelihood.idle()
        for free in likelihood.parameters:
            value = fixed.get(free.name, free.low)
            if not (isinstance(value, numbers.Real) and free.low <= float(value) <= free.high):
                raise ParameterError(
                    f"fixed: {free.name} should be from {free.low:g} to {free.high:g} "
                    f"(got {value!r})"
                )
        vary = {
            name: Conditions.of(trials, column, likelihood.responses)
            for name, column in self._by_parameter(likelihood, self.options.vary, "vary").items()
            if name not in fixed
        }
        return Tied(likelihood, fixed, vary) if fixed or vary else likelihood

    def _by_parameter(
        self, likelihood: Likelihood, given: Mapping[str, Any], argument: str
    ) -> dict[str, Any]:
        """Return what `given` says of each parameter; `intercept` stands for ``intercept[1]``."""
        if not given:
            return {}
        names = [free.name for free in likelihood.parameters]
        for name in given.keys() - {*names, *map(stem, names), *self.shared}:
            raise ParameterError(f"{argument}: {unknown_name('free parameter', name, names)}")
        return {name: given[key] for name in names for key in (stem(name), name) if key in given}

    def settings(self) -> dict[str, Any]:
        """Return the arguments of `fit` that made this candidate, for a result's provenance."""
        options = self.options
        return {
            "free": options.free,
            "coding": options.coding,
            "bounds": dict(options.bounds),
            "covariates": options.covariates,
            "fixed": {k: v for k, v in options.fixed.items() if k not in self.shared},
            "vary": {k: v for k, v in options.vary.items() if k not in self.shared},
            "simulations": options.simulations,
            "likelihood": self.given_kind,
        }


def candidate(
    model: Model,
    *,
    free: str | Sequence[str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    covariates: str | Sequence[str] = (),
    fixed: Mapping[str, float] | None = None,
    vary: Mapping[str, str] | None = None,
    likelihood: type[Likelihood] | None = None,
    **options: Any,
) -> Candidate:
    """Check the arguments of `fit` that say what is fitted, and bundle them."""
    names = (free,) if isinstance(free, str) else None if free is None else tuple(free)
    columns = (covariates,) if isinstance(covariates, str) else tuple(dict.fromkeys(covariates))
    fixed, vary = as_dict("fixed", fixed), as_dict("vary", vary)
    for name in fixed.keys() & vary.keys():
        raise ParameterError(f"{name} cannot both be fixed and vary")
    options |= {"covariates": columns, "fixed": fixed, "vary": vary}
    checked = FitOptions(free=names, bounds=as_dict("bounds", bounds), **options)
    check_model(model, checked.engine)
    runs = checked.simulations
    if runs is not None and (not is_whole(runs) or runs < 2):
        raise ParameterError(f"simulations should be a whole number, 2 or more (got {runs!r})")
    return Candidate(model, checked, likelihood)


def as_dict(argument: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return an argument that says something of some parameters."""
    if given and not isinstance(given, Mapping):
        raise ParameterError(f"{argument} should be a dict by parameter (got {given!r:.80})")
    return dict(given or {})
