"""Every model on one change-point task: what Figures 1 and 2 both measure and draw."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from leakybayes.observers.sequences import SequenceModel
from leakybayes.tasks import ChangePoint
from leakybayes.trials import Trials
from leakybayes.validation import plots
from leakybayes.validation.measures import rmse
from leakybayes.validation.measures.sequences import predictions
from leakybayes.validation.suites.ryali2018.models import (
    CIRCUIT,
    COLOUR,
    EXACT,
    FORMULA,
    Replication,
)


@dataclass(frozen=True)
class Comparison:
    """Each model's probability of outcome 1. The circuit's covers only the first trials."""

    trials: Trials
    models: Mapping[str, SequenceModel]
    predictions: Mapping[str, np.ndarray]
    fault: str

    def error(self, name: str, against: str = EXACT) -> float:
        own = self.predictions[name]
        return rmse(own, self.predictions[against][: own.size])

    def accuracy(self, name: str) -> float:
        """The expected fraction correct of picking the likelier outcome.

        The circuit's is EXP's plus their difference on the trials that both did, which removes
        most of the sampling error from its short run.
        """
        own, formula = self._chance_correct(name), self._chance_correct(FORMULA)
        return float(formula.mean() + (own - formula[: own.size]).mean())

    def _chance_correct(self, name: str) -> np.ndarray:
        side = np.sign(self.predictions[name] - 0.5)
        return 0.5 + side * (self.trials.numbers("p_true_1")[: side.size] - 0.5)


def compare_at(replication: Replication, alpha: float, *, circuit: bool = False) -> Comparison:
    """Run the observers, and on request the circuit, on trials drawn at this α."""
    trials = replication.trials(ChangePoint(alpha=alpha), replication.length(200_000, 50_000))
    models = replication.observers(alpha)
    by_model = {name: predictions(model, trials)[:, 1] for name, model in models.items()}
    if circuit:
        models[CIRCUIT] = replication.paper.circuit(alpha=alpha)
        first = Trials(trials.table.head(replication.length(2000, 200)))
        by_model[CIRCUIT] = replication.run_circuit(models[CIRCUIT], first)["prediction"][:, 1]
    return Comparison(trials, models, by_model, replication.fault)


def error_table(comparisons: Mapping[float, Comparison], names: Iterable[str]) -> pd.DataFrame:
    """Return each model's RMSE to the DBM, one row for each α."""
    errors = {name: [found.error(name) for found in comparisons.values()] for name in names}
    return pd.DataFrame({"α": list(comparisons)} | errors)


def draw_example(axes: Axes, found: Comparison, names: Iterable[str], shown: int) -> None:
    """Draw the first trials' predictions under a tick for each outcome 1."""
    for name in names:
        style: dict[str, Any] = (
            {"ls": "", "marker": ".", "ms": 4} if name == CIRCUIT else {"lw": 1.2}
        )
        axes.plot(found.predictions[name][:shown], color=COLOUR[name], label=name, **style)
    ones = np.flatnonzero(found.trials.numbers("outcome")[:shown])
    axes.plot(ones, np.full(ones.size, 1.03), "|", color=plots.GREY, ms=5)
    axes.set_ylim(0, 1.07)
    plots.label(axes, "Trial", "Probability of 1", above=True)


def draw_accuracy(axes: Axes, comparisons: Mapping[float, Comparison]) -> None:
    """Draw each model's accuracy against the keys of `comparisons`."""
    for name, colour in COLOUR.items():
        has = {x: found.accuracy(name) for x, found in comparisons.items() if name in found.models}
        style: dict[str, Any] = (
            {"ls": "", "marker": "o", "ms": 4, "zorder": 3} if name == CIRCUIT else {}
        )
        width = 3 if name == EXACT else 1.2
        axes.plot(list(has), list(has.values()), color=colour, label=name, lw=width, **style)
