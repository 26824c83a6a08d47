"""Built-in metrics of models that reproduce an interval or a rotation, and where the best lies."""

import functools
from typing import Any

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.model import RunOptions
from leakybayes.observers.timing import BLS, MagnitudeObserver, RotationObserver
from leakybayes.tasks.timing import QuadraticCost, Reproduction, Rotation, payoffs
from leakybayes.validation.sweeps.runs import Metric, Run, rms


def exact_observer(run: Run) -> MagnitudeObserver | None:
    """Return the observer with the model's noise that knows the task's prior and cost.

    For a table, those are each subject's stimuli and `cost_shift`, provided that it is constant.
    A quadratic cost's floor is ignored, which makes this the least-squares observer.
    """
    if run.exact is not None:
        return run.exact if isinstance(run.exact, MagnitudeObserver) else None
    kind: Any = RotationObserver if hasattr(run.model, "sigma_m") else BLS
    noise = {name: getattr(run.model, name, None) for name in kind.noise_names}
    if None in noise.values():
        return None
    if isinstance(run.task, Reproduction):
        cost = run.task.cost
        cost = QuadraticCost(shift=cost.shift) if isinstance(cost, QuadraticCost) else cost
        return kind(run.task.prior, cost=cost, **noise)
    shifts = run.share("shifts", lambda: np.unique(_shifts(run)))
    if len(shifts) > 1 or "cost_function" in run.trials:
        return None
    return kind(cost=QuadraticCost(shift=shifts[0]) if shifts[0] else None, **noise)


def optimum(run: Run, swept: list[str]) -> dict[str, dict[str, float]]:
    """Return the swept beliefs that would make an observer the exact one, if any do."""
    model, exact = run.model, exact_observer(run)
    if not isinstance(model, MagnitudeObserver) or exact is None:
        return {}
    if any(name.startswith("task.") or name in ("prior", "cost") for name in swept):
        return {}
    true: dict[str, Any] = {
        name: functools.reduce(_attribute, name.split("."), exact)
        for name in swept
        if name == "offset" or name.startswith(("prior.", "cost."))
    }
    try:
        best = model.replace(**true)
    except ParameterError:  # The exact observer's prior or cost is of another kind.
        return {}
    beliefs = [(o.prior, o.offset, o.cost.shift if o.cost else 0) for o in (best, exact)]
    found = {name: value for name, value in true.items() if isinstance(value, float)}
    return {"rmse_to_exact": found} if found and beliefs[0] == beliefs[1] else {}


def metrics(run: Run) -> dict[str, Metric]:
    """Return the metrics, in this run's unit. All but `missed` leave out missed responses."""
    angular = isinstance(run.task, Rotation) or hasattr(run.model, "sigma_m")
    unit = "degrees" if angular else "ms"
    return {
        "rmse_to_exact": Metric(_rmse_to_exact, "RMSE to the ideal policy", unit, "least", _exact),
        "efficiency": Metric(_efficiency, "Efficiency", "", "greatest", _exact),
        "rmse": Metric(lambda run: rms(_errors(run)), "RMSE of responses", unit, "least"),
        "bias": Metric(lambda run: _errors(run).mean(), "Mean error", unit),
        "slope": Metric(lambda run: _regression(run)[0], "Slope of response on stimulus"),
        "variability": Metric(lambda run: _regression(run)[1], "SD of responses", unit),
        "reward": Metric(_reward, "Mean reward", "", "greatest", _rewarded),
        "missed": Metric(lambda run: np.isnan(run["response"]).mean(), "Fraction missed"),
    }


def _attribute(part: Any, name: str) -> Any:
    return getattr(part, name, None)


def _exact(run: Run) -> bool:
    return exact_observer(run) is not None


def _required_exact(run: Run) -> MagnitudeObserver:
    observer = exact_observer(run)
    if observer is None:
        raise ParameterError("no one observer is ideal here: give exact=BLS(...)")
    return observer


def _shifts(run: Run) -> np.ndarray:
    return run.trials.numbers("cost_shift") if "cost_shift" in run.trials else np.zeros(1)


def _answered(values: np.ndarray) -> np.ndarray:
    kept = values[~np.isnan(values)]
    return kept if kept.size else values


def _errors(run: Run, responses: np.ndarray | None = None) -> np.ndarray:
    responses = run["response"] if responses is None else responses
    return _answered(responses - run.trials.numbers("stimulus") - _shifts(run))


def _rmse_to_exact(run: Run) -> float:
    errors = []
    for rows, observer in _required_exact(run).by_subject(run.trials):
        measured = run["measurement"][rows]
        if (made := np.isfinite(measured)).any():
            errors.append(run["estimate"][rows][made] - observer.policy(measured[made]))
    return rms(_answered(np.concatenate(errors or [[np.nan]])))


def _efficiency(run: Run) -> float:
    observer = _required_exact(run)
    ideal = run.share(
        (observer, run.seed),
        lambda: rms(_errors(run, observer.run(run.trials, RunOptions(run.seed))["response"])),
    )
    return np.square(ideal / np.float64(rms(_errors(run))))


def _regression(run: Run) -> tuple[float, float]:
    """Return the slope of the least-squares line, and the SD about it."""
    answered = ~np.isnan(run["response"])
    if not answered.any():
        return np.nan, np.nan
    x, y = run.trials.numbers("stimulus")[answered], run["response"][answered]
    if np.ptp(x) == 0:
        return np.nan, float(y.std())
    x, y = x - x.mean(), y - y.mean()
    slope = x @ y / (x @ x)
    return slope, rms(y - slope * x)


def _rewarded(run: Run) -> bool:
    return "cost_shift" in run.trials


def _reward(run: Run) -> float:
    if isinstance(run.task, Reproduction):
        earned = run.task.cost.reward(run["response"], run.trials.numbers("stimulus"))
        return np.nan_to_num(earned).mean()
    if "reward" in run.output.arrays:
        return run["reward"].mean()
    return payoffs(run.trials).reward(run["response"]).mean()
