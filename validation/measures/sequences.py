"""Measures of models that predict categories."""

import functools
from typing import Any

import numpy as np

from leakybayes.circuits import Circuit
from leakybayes.errors import ParameterError
from leakybayes.model import Model, RunOptions
from leakybayes.observers import DBM
from leakybayes.tasks import ChangePoint
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.measures.measure import has_exact, measure
from leakybayes.validation.measures.run import Run

LEAST_PROBABILITY = 1e-9


def predictions(observer: Model, trials: TrialsLike) -> np.ndarray:
    """Return a noise-free observer's predictions, in the order of the given rows."""
    trials = Trials.of(trials)
    predicted = observer.run(trials, RunOptions(seed=0))["prediction"]
    moved = trials.given_positions
    return predicted if moved is None else predicted[np.argsort(moved)]


def errors_to(observer: Model | None, run: Run, output: str = "prediction") -> np.ndarray:
    """Return one of a run's outputs less an observer's, on the same trials."""
    if observer is None:
        raise ParameterError(
            f"{type(run.model).__name__} declares no such observer: give exact=DBM(alpha=...), "
            "or define its formula() and exact()"
        )
    return run[output] - run.beside(observer)[output]


def _knowing_the_task(run: Run) -> DBM | None:
    task = run.task
    return DBM(alpha=task.alpha, prior=task.prior) if isinstance(task, ChangePoint) else None


def _implements_a_formula(run: Run) -> bool:
    return isinstance(run.model, Circuit) and run.model.formula() is not None


def _has_true_probabilities(run: Run) -> bool:
    return "p_true_0" in run.trials and "p_true_1" in run.trials


def _rms(errors: np.ndarray) -> Any:
    """Return the root mean square over trials and categories, for each model of a stack."""
    rows = errors.reshape(*errors.shape[:-2], -1)
    return np.sqrt(np.vecdot(rows, rows) / rows.shape[-1])


_of_stacks = functools.partial(measure, stacks=True)


@_of_stacks("RMSE to exact Bayes", best="least", applies=has_exact, truth=lambda run: run.ideal)
def rmse_to_exact(run: Run) -> float:
    return _rms(errors_to(run.ideal, run))


@_of_stacks("Largest error to exact Bayes", best="least", applies=has_exact)
def max_error_to_exact(run: Run) -> float:
    errors = errors_to(run.ideal, run)
    return np.abs(errors, out=errors).max(axis=(-2, -1))


@_of_stacks("RMSE to its formula", best="least", applies=_implements_a_formula)
def rmse_to_formula(run: Run) -> float:
    return _rms(errors_to(run.model.formula(), run))


@_of_stacks(
    "RMSE to the true probability",
    best="least",
    applies=_has_true_probabilities,
    truth=_knowing_the_task,
)
def rmse_to_true(run: Run) -> float:
    def true() -> np.ndarray:
        names = [f"p_true_{k}" for k in range(count)]
        never = np.zeros(len(run.trials))  # A category that the model knows and the task lacks.
        known = [n for n in names if n in run.trials or n in names[:2]]
        return np.column_stack([run.trials.numbers(n) if n in known else never for n in names])

    count = run["prediction"].shape[-1]
    return _rms(run["prediction"] - run.share(("p_true", count), true))


@_of_stacks("Log loss", unit="nats a trial", best="least", truth=_knowing_the_task)
def log_loss(run: Run) -> float:
    return -np.log(_given_to_outcome(run).clip(LEAST_PROBABILITY, 1)).mean(axis=-1)


@_of_stacks("Fraction of outcomes predicted", best="greatest")
def accuracy(run: Run) -> float:
    """A tie for the likeliest category counts as a fair guess among them."""
    by_category = np.ascontiguousarray(np.moveaxis(run["prediction"], -1, 0))
    greatest = by_category.max(axis=0)
    tied = (by_category == greatest).sum(axis=0, dtype=np.int32)
    return ((_given_to_outcome(run) == greatest) / tied).mean(axis=-1)


@measure("Slope of predictions on the formula's", applies=lambda run: False)
def memory(run: Run) -> float:
    """1 if the predictions vary as the formula's do, and 0 if they keep nothing of the past."""
    found = run["prediction"] - run["prediction"].mean(axis=0)
    wanted = run["prediction"] - errors_to(run.model.formula(), run)
    wanted -= wanted.mean(axis=0)
    return float(np.sum(wanted * found) / np.sum(wanted**2))


def _given_to_outcome(run: Run) -> np.ndarray:
    *stack, count, categories = run["prediction"].shape
    places = np.arange(count) * categories + run.trials.categories("outcome", categories)
    return run["prediction"].reshape(*stack, -1).take(places, axis=-1)


#: In the order of a sweep's variables.
MEASURES = {
    "rmse_to_exact": rmse_to_exact,
    "max_error_to_exact": max_error_to_exact,
    "rmse_to_exp": rmse_to_formula,
    "rmse_to_true": rmse_to_true,
    "log_loss": log_loss,
    "accuracy": accuracy,
    "memory": memory,
}
