"""Putting a model to the test: what a check measures, and what it applies to."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from numpy.typing import ArrayLike

from leakybayes.circuits import Circuit
from leakybayes.claims import Claim
from leakybayes.model import Model, RunOptions
from leakybayes.tasks.task import Task
from leakybayes.trials import TrialsLike
from leakybayes.validation.measures import Run
from leakybayes.validation.report import Check, Figure, Section, Table, Threshold
from leakybayes.validation.suites.contract import SuiteOptions

Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")
Blocks = list[str | Figure | Table]


class Need(NamedTuple):
    """What must hold for a check to apply, and the sentence that says why it does not."""

    met: Callable[["Bench"], Any]
    otherwise: str
    #: Whether it asks something of the options, not of the model.
    of_options: bool = False


@dataclass(frozen=True)
class Probe:
    """A check with its measure and what it applies to. `limit` suits the threshold to a model."""

    check: Check
    measure: Callable[..., ArrayLike]
    needs: Sequence[Need] = ()
    limit: Callable[["Bench"], Threshold] | None = None

    def variant(self, case: str, *needs: Need, **settings: Any) -> "Probe":
        """Return this probe for one case, with further needs and settings of its measure."""
        check = replace(self.check, name=f"{self.check.name}, {case}")
        measure = functools.partial(self.measure, **settings)
        return Probe(check, measure, (*self.needs, *needs), self.limit)


def probe(
    name: str,
    threshold: Threshold,
    *needs: Need,
    limit: Callable[["Bench"], Threshold] | None = None,
    **check: Any,
) -> Callable[[Callable[..., ArrayLike]], Probe]:
    """Make a `Probe` of a function of a `Bench`, whose docstring says what a pass shows."""

    def decorate(measure: Callable[..., ArrayLike]) -> Probe:
        meaning = " ".join((measure.__doc__ or "").split())
        return Probe(Check(name, threshold, meaning, **check), measure, needs, limit)

    return decorate


@dataclass
class Bench:
    """A model under test. It keeps its experiments, and the faults that their runs report."""

    model: Any
    options: SuiteOptions
    #: Stands before the names of its checks.
    name: str = ""
    faults: list[str] = field(default_factory=list)
    experiments: dict[Any, Any] = field(default_factory=dict)

    @functools.cached_property
    def spiking(self) -> bool:
        circuit = isinstance(self.model, Circuit)
        return circuit and bool(self.model.describe(self.options.seed).spiking_groups)

    def on(self, model: Model, *, faults_count: bool = True) -> "Bench":
        """Return the bench of a variant of the model, whose faults may be expected."""
        return replace(self, model=model, faults=self.faults if faults_count else [])

    def run(self, trials: TrialsLike, seed: int, task: Task | None = None, **options: Any) -> Run:
        """Run the model once. `options` are those of `RunOptions`."""
        how = replace(RunOptions(seed, self.options.engine), **options)
        run = Run.simulate(self.model, trials, how, task=task)
        self.faults += [f"Fault: {fault}." for fault in run.output.faults]
        return run

    def unmet(self, needs: Sequence[Need]) -> Need | None:
        return next((need for need in needs if not need.met(self)), None)

    def score(self, probe: Probe) -> Check:
        """Measure and score a check, or say why it does not apply. A fault in its runs fails it."""
        name = probe.check.name
        check = replace(probe.check, name=f"{self.name}: {name}" if self.name else name)
        if need := self.unmet(probe.needs):
            return check.skip(need.otherwise)
        self.faults.clear()
        values = probe.measure(self)
        check = replace(check, threshold=probe.limit(self)) if probe.limit else check
        return check.score(values, fault=next(iter(self.faults), ""))


def experiment(
    work: Callable[Concatenate[Bench, Arguments], Found],
) -> Callable[Concatenate[Bench, Arguments], Found]:
    """Do this work once for each model and arguments, however many checks and figures use it."""

    @functools.wraps(work)
    def remembered(bench: Bench, /, *values: Arguments.args, **named: Arguments.kwargs) -> Found:
        key = (work.__qualname__, repr((bench.model, bench.options.quick, values, named)))
        if key not in bench.experiments:
            own = replace(bench, faults=[])
            bench.experiments[key] = work(own, *values, **named), own.faults
        found, faults = bench.experiments[key]
        bench.faults += faults
        return found

    return remembered


def claiming(claim: Claim) -> Need:
    return Need(lambda bench: claim in bench.model.claims(), f"It does not claim {claim.value}.")


SPIKING = Need(lambda bench: bench.spiking, "The model has no spiking cells.")
FAST_ENGINE = Need(
    lambda bench: bench.options.engine == "fast",
    "It takes thousands of trials, which is hours in Brian2.",
    of_options=True,
)


@dataclass(frozen=True)
class Topic:
    """One section of a report: the checks of one class of model, with their text and figures."""

    title: str
    kind: type
    probes: Sequence[Probe]
    #: Takes one bench, or each of those that `built_in` sets side by side.
    illustrate: Callable[..., Blocks] = lambda *benches: []
    needs: Sequence[Need] = ()
    #: The built-in models to check when the user gives none, or else their whole section.
    built_in: Callable[[SuiteOptions], Sequence[Bench] | Section] = lambda options: ()

    def __call__(self, options: SuiteOptions) -> list[Section]:
        """Return the section for the user's model, or else for the built-in ones."""
        own = options.model is not None
        of_kind = Need(
            lambda bench: isinstance(bench.model, self.kind),
            f"The model is not a {self.kind.__name__}.",
        )
        needs = [of_kind, *self.needs] if own else [n for n in self.needs if n.of_options]
        bench = Bench(options.model, options)
        if need := bench.unmet(needs):
            checks = [probe.check.skip(need.otherwise) for probe in self.probes]
            return [Section(self.title, checks=checks)]
        benches = [bench] if own else self.built_in(options)
        if isinstance(benches, Section):
            return [benches]
        checks = [
            bench.score(probe)
            for bench in benches
            for probe in self.probes
            if own or not bench.unmet([need for need in probe.needs if not need.of_options])
        ]
        models = [bench.model for bench in benches]
        return [Section(self.title, self.illustrate(*benches), checks, models)] if benches else []
