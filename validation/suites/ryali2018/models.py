"""The paper's models, and how the suite runs and fits them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from leakybayes.circuits import AdaptiveCircuit, ExpCircuit
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences import (
    DBM,
    EXP,
    FBM,
    AdaptiveDBM,
    AdaptiveEXP,
    DeltaRule,
    SequenceModel,
)
from leakybayes.seeds import derive_seed
from leakybayes.tasks import ChangePoint, Task
from leakybayes.trials import Trials
from leakybayes.validation.fitting import fit
from leakybayes.validation.measures.sequences import predictions
from leakybayes.validation.plots import BLACK, COLOURS, GREY
from leakybayes.validation.report import Check
from leakybayes.validation.suites.contract import SuiteOptions

EXACT, FORMULA, FITTED, DELTA, FIXED = "DBM", "EXP", "EXP, fitted", "Delta rule", "FBM"
CIRCUIT = "Spiking circuit"
COLOUR = {
    EXACT: BLACK,
    CIRCUIT: COLOURS[0],
    FORMULA: COLOURS[1],
    FITTED: COLOURS[2],
    DELTA: COLOURS[4],
    FIXED: GREY,
}

#: G for the binary uniform prior of the paper's simulations.
PRIOR_GAIN = 1 / 3

Found = TypeVar("Found")  #: The paper's response models have none.
NO_LAPSES = {"lapse": 0.0}

#: Builds a model from parameters given by name.
Role = Callable[..., SequenceModel]


@dataclass(frozen=True)
class PaperModels:
    """The paper's models. Replace one to see which claims depend on it."""

    exact: Role = DBM
    formula: Role = EXP
    delta: Role = DeltaRule
    fixed: Role = FBM
    circuit: Role = ExpCircuit
    adaptive: Role = AdaptiveEXP
    adaptive_circuit: Role = AdaptiveCircuit
    adaptive_exact: Role = AdaptiveDBM
    participant: Role = DBM


@dataclass
class Replication:
    """Runs the paper's models under the suite's options, and keeps the faults of its circuits."""

    options: SuiteOptions
    paper: PaperModels = field(default_factory=PaperModels)
    faults: list[str] = field(default_factory=list)

    @property
    def fault(self) -> str:
        return "; ".join(dict.fromkeys(self.faults))

    def length(self, full: int, quick: int) -> int:
        return quick if self.options.quick else full

    def trials(self, task: Task, n_trials: int, purpose: str = "") -> Trials:
        """Draw trials whose seed depends on the task and the purpose."""
        return Trials(
            task.sample(n_trials, seed=derive_seed(self.options.seed, repr(task), purpose))
        )

    def run_circuit(self, circuit: SequenceModel, trials: Trials) -> Output:
        seed = derive_seed(self.options.seed, repr(circuit))
        output = circuit.run(trials, RunOptions(seed, self.options.engine))
        self.faults += output.faults
        return output

    def observers(self, alpha: float) -> dict[str, SequenceModel]:
        """Return the binary observers; the fitted ones match the DBM on trials of their own."""
        paper, task = self.paper, ChangePoint(alpha=alpha)
        training = self.trials(task, self.length(100_000, 40_000), "training")
        exact = paper.exact(alpha=alpha)
        reports = training.table[["outcome"]].assign(report=predictions(exact, training)[:, 1])

        def fitted(model: SequenceModel, *free: str) -> SequenceModel:
            found = fit(
                model, reports, free=free, fixed=NO_LAPSES, intervals="none", progress=False
            )
            return model.replace(**{name: found[name].item() for name in free})

        return {
            EXACT: exact,
            FORMULA: paper.formula(alpha=alpha),
            FITTED: fitted(EXP(), "recurrent_gain", "input_gain"),
            DELTA: fitted(paper.delta(), "rate"),
            FIXED: paper.fixed(),
        }


def repeated(
    options: SuiteOptions,
    measure: Callable[[Replication], Found],
    checks: Callable[[Found], list[Check]],
) -> tuple[Found, list[Check]]:
    """Measure with several seeds. Return what the first found, and the checks over all of them."""
    seeds = [options.seed, *options.seeds("replication", 1 if options.quick else 2)]
    found = [measure(Replication(replace(options, seed=seed))) for seed in seeds]
    return found[0], [
        same[0].score([v for c in same for v in c.values], fault=max(c.fault for c in same))
        for same in zip(*map(checks, found), strict=True)
    ]


def observe(observer: SequenceModel, trials: Trials) -> Output:
    """Run a model that draws no random numbers."""
    return observer.run(trials, RunOptions(seed=0))
