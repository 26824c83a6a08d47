"""Built-in metrics of models that predict categories, and where the best of them lies."""

import numpy as np

from leakybayes.circuits.circuit import Circuit
from leakybayes.errors import ParameterError
from leakybayes.model import Model, RunOptions
from leakybayes.observers.sequences import DBM, FBM
from leakybayes.observers.sequences.gains import LeakyIntegrator, optimal_gains
from leakybayes.tasks.sequences import ChangePoint
from leakybayes.validation.references import formula_and_exact
from leakybayes.validation.sweeps.runs import Metric, Run, rms

LEAST_PROBABILITY = 1e-9


def exact_observer(run: Run) -> Model | None:
    """Return the DBM with the model's prior and α or, for a model with no α, the task's."""
    if run.exact is not None:
        return run.exact
    alpha = getattr(run.model, "alpha", getattr(run.task, "alpha", None))
    alpha = 1.0 if isinstance(run.model, FBM) else alpha
    if alpha is None:
        return None
    prior = run.model.prior  # type: ignore[attr-defined]
    return run.share((DBM, alpha, prior), lambda: DBM(alpha=alpha, prior=prior))


def optimum(run: Run, swept: list[str]) -> dict[str, dict[str, float]]:
    """Return the swept values at which theory puts the least of each metric, where it can say."""
    model, exact = run.model, exact_observer(run)
    gains = {"recurrent_gain", "input_gain"}
    if any(name.startswith("task.") or name == "prior" for name in swept):
        return {}
    found: dict[str, dict[str, float]] = {}
    truths = {"rmse_to_exact": exact, "log_loss": run.task, "rmse_to_true": run.task}
    for metric, truth in truths.items():
        if not isinstance(truth, DBM | ChangePoint) or truth.prior != getattr(model, "prior", None):
            continue
        if "alpha" in swept and truth is exact and run.exact is None:
            continue  # The exact observer moves with each cell.
        if isinstance(model, LeakyIntegrator) and gains <= set(swept) and truth.alpha < 1:
            best = optimal_gains(truth.alpha, model.prior_gain)
            found[metric] = {"recurrent_gain": best.recurrent, "input_gain": best.input}
        elif "alpha" in swept and not {"gains", *gains} & set(swept) and _best_at_truth(model):
            found[metric] = {"alpha": truth.alpha}
    return found


def _best_at_truth(model: Model) -> bool:
    if isinstance(model, LeakyIntegrator):
        return model.gains == "optimal" and model.recurrent_gain is model.input_gain is None
    return isinstance(model, DBM)


def _errors_to_exact(run: Run) -> np.ndarray:
    observer = exact_observer(run)
    if observer is None:
        raise ParameterError(f"{type(run.model).__name__} has no alpha: give exact=DBM(alpha=...)")
    exact = run.share(observer, lambda: observer.run(run.trials, RunOptions(seed=0))["prediction"])
    return run["prediction"] - exact


def _rmse_to_exp(run: Run) -> float:
    formula, _ = formula_and_exact(dict(run.model))
    return rms(run["prediction"] - formula.run(run.trials, RunOptions(seed=0))["prediction"])


def _rmse_to_true(run: Run) -> float:
    def true() -> np.ndarray:
        names = [f"p_true_{k}" for k in range(count)]
        never = np.zeros(len(run.trials))  # A category that the model knows and the task lacks.
        known = [n for n in names if n in run.trials or n in names[:2]]
        return np.column_stack([run.trials.numbers(n) if n in known else never for n in names])

    count = run["prediction"].shape[1]
    return rms(run["prediction"] - run.share(("p_true", count), true))


def _given_to_outcome(run: Run) -> np.ndarray:
    prediction = run["prediction"]
    outcomes = run.trials.categories("outcome", prediction.shape[1])
    return prediction[np.arange(outcomes.size), outcomes]


def _log_loss(run: Run) -> float:
    return -np.log(_given_to_outcome(run).clip(LEAST_PROBABILITY, 1)).mean()


def _accuracy(run: Run) -> float:
    """A tie for the likeliest category counts as a fair guess among them."""
    by_category = np.ascontiguousarray(run["prediction"].T)
    greatest = by_category.max(axis=0)
    return ((_given_to_outcome(run) == greatest) / (by_category == greatest).sum(axis=0)).mean()


def _has_exact(run: Run) -> bool:
    return exact_observer(run) is not None


def metrics(run: Run) -> dict[str, Metric]:
    """Return the metrics, in the order of a result's variables."""
    return {
        "rmse_to_exact": Metric(
            lambda run: rms(_errors_to_exact(run)), "RMSE to exact Bayes", "", "least", _has_exact
        ),
        "max_error_to_exact": Metric(
            lambda run: np.abs(_errors_to_exact(run)).max(),
            "Largest error to exact Bayes",
            best="least",
            applies=_has_exact,
        ),
        "rmse_to_exp": Metric(
            _rmse_to_exp,
            "RMSE to EXP",
            best="least",
            applies=lambda run: isinstance(run.model, Circuit) and hasattr(run.model, "alpha"),
        ),
        "rmse_to_true": Metric(
            _rmse_to_true,
            "RMSE to the true probability",
            best="least",
            applies=lambda run: "p_true_0" in run.trials and "p_true_1" in run.trials,
        ),
        "log_loss": Metric(_log_loss, "Log loss", "nats a trial", "least"),
        "accuracy": Metric(_accuracy, "Fraction of outcomes predicted", best="greatest"),
    }
